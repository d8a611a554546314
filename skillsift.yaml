skills: [evals/skills]
model: local/smollm2-1.7b
