//! What the estimate costs for a large library: 1,000 skills of 200 cases.

mod common;

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    let dir = scratch.path();
    std::fs::create_dir(dir.join("evals")).unwrap();
    for n in 0..1000 {
        std::fs::create_dir_all(dir.join(format!("skills/s{n}"))).unwrap();
        let skill = format!("---\ndescription: Use for topic {n}\n---\nBe good.\n");
        std::fs::write(dir.join(format!("skills/s{n}/SKILL.md")), skill).unwrap();
        let case = |m| {
            format!(
                "- {{request: Question {m} on {n}, expect: [{{contains: good}}, {{judge: It is kind.}}]}}\n"
            )
        };
        let cases = format!(
            "should_trigger:\n{}should_not_trigger: [Hello]\n",
            String::from_iter((0..200).map(case))
        );
        std::fs::write(dir.join(format!("evals/s{n}.yaml")), cases).unwrap();
    }
    let args = [
        "run",
        "--dry-run",
        "--json",
        "--model",
        "anthropic/claude-opus-5-5",
    ];
    let measured = common::median(3, || common::skillsift(dir, &args));
    let estimate: serde_json::Value = serde_json::from_str(&measured.stdout).unwrap();
    assert_eq!(estimate["skills"].as_array().map(Vec::len), Some(1000));
    println!(
        "{measured}; {} trials expected",
        estimate["expected_trials"]
    );
}
