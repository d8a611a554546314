//! Prompt CSVs, as people save them.

use super::{counts, one_round, row, with_skill};
use crate::support::server::Say;

const CSV: &str = "evals/notes.prompts.csv";
const CLEAN: &str = "id,should_trigger,prompt\n1,true,\"Notes, please\"\n2,true,릴리스 노트를 써 줘\n3,false,Weather\n";

#[test]
fn each_way_of_saving_gives_the_same_requests() {
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        CLEAN.as_bytes(),
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).as_bytes(),
        &utf16,
        "sep=;\nID;Should Trigger;Prompt\n1;TRUE;Notes, please\n2;yes;릴리스 노트를 써 줘\n3;0;Weather".as_bytes(),
        "프롬프트\t트리거\nNotes, please\t예\n릴리스 노트를 써 줘\t예\nWeather\t아니오\n".as_bytes(),
        format!("Prompts, version 2,,\n,,\n\n{}# the end\n", CLEAN.replace('\n', ",,\n\n")).as_bytes(),
        "id, should_trigger, prompt\n1, true, \"Notes, please\" \n2, true, 릴리스 노트를 써 줘\n3, false, Weather"
            .as_bytes(),
    ] {
        let scratch = with_skill();
        scratch.write(CSV, bytes);
        assert_eq!(counts(&row(&scratch, "notes")), [2, 1, 0], "{}", String::from_utf8_lossy(bytes));
        let (seen, _) = one_round(&scratch, |_| Say::text("Done."));
        for request in ["Notes, please", "릴리스 노트를 써 줘", "Weather"] {
            assert!(seen.iter().any(|seen| seen.request().ends_with(request)), "{request}");
        }
    }
}

#[test]
fn a_broken_case_file_is_an_error_whatever_the_skill_is_called() {
    for (skill, file) in [("r", "r.prompts.csv"), ("eval", "evals.json")] {
        let scratch = crate::support::Scratch::new();
        scratch.skill(skill, "Use when asked.", "Answer.");
        scratch.write(format!("skills/{skill}/evals/{file}"), "1,true,No header\n");
        scratch.run(&["verify"]).exits(1).says(file);
    }
}
