//! Seeded damage to each kind of file that is imported or linted.

use crate::support::Scratch;

const SKILLS: usize = 600;
const PIECES: &[&str] = &[
    "\"", "\\", ",", ";", "\n", "[", "]", "{", "}", ":", "#", "%", "(", ")", "`", "한", "—",
    "\u{a0}", "---\n", "skill", "",
];
const SAMPLES: &[(&str, &str)] = &[
    (
        "SKILL.md",
        "---\nname: a\ndescription: When 한 #1\nrelated_skills: [b]\n---\n## Hand-off\n- A:\n[a](%ED%95.md) Task(prompt=\"\")\n",
    ),
    (
        "evals/prompts.csv",
        "Title\nid,should_trigger,prompt\n1,true, \"한, \"\"b\"\"\"\n\n2,false,c\n",
    ),
    (
        "evals/evals.json",
        "[{\"prompt\": \"한\", \"files\": [\"a/b\"]},\n {\"task\": \"b\", \"assertions\": [\"The skill is not 스킬을 a.md를\", \"\"]}]",
    ),
    (
        "evals/evals.jsonl",
        "{\"query\": \"한\", \"expected_output\": \"Should not. It does.\"}\n{\"query\": \"b\"}\n",
    ),
    (
        "evals/one/case.yaml",
        "execution: {prompt: a}\ngraders: [{type: regex, pattern: '[^]\\b[\\w-한]', match: 'count:2'}]\n",
    ),
];

#[test]
fn no_damage_crashes_a_reader_or_hides_another_skill() {
    let scratch = Scratch::new();
    let mut random = fastrand::Rng::with_seed(8);
    for n in 0..SKILLS {
        let (file, sample) = SAMPLES[n % SAMPLES.len()];
        let mut chars: Vec<char> = sample.chars().collect();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..chars.len());
            let end = chars.len().min(at + random.usize(..4));
            chars.splice(at..end, PIECES[random.usize(..PIECES.len())].chars());
        }
        scratch.skill(&format!("s{n}"), "Use when asked.", "Go.");
        scratch.write(
            format!("skills/s{n}/{file}"),
            chars.into_iter().collect::<String>(),
        );
    }
    let report = scratch.run(&["lint", "--json"]).exits(1).json();
    assert_eq!(report["checked"]["skills"], SKILLS);
    let findings = report["findings"].as_array().unwrap();
    assert!(
        findings
            .iter()
            .any(|finding| finding["path"].as_str().unwrap().ends_with("prompts.csv"))
    );
    assert!(
        findings
            .iter()
            .all(|finding| finding["line"] != 0 && finding["fix"] != "")
    );
}
