# The vocabulary, in two levels. An entry names its concepts in its frontmatter.
concepts:
  writing: [descriptions, instructions, structure]
  evaluating: [cases, scoring, noise]
  upkeep: [pruning, cost]

# Entries whose advice pulls in opposite directions.
opposes:
  - [broad-descriptions, narrow-descriptions]
  - [exact-checks, judged-checks]

# new: old
supersedes:
  repeat-until-clear: one-try-each
