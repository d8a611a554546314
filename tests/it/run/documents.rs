//! Documents and images, as checks and the judge see them.

use std::io::{Cursor, Write};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use super::checks::{grades, marks_after};
use super::*;

const RELATIONS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR";

fn zipped(parts: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// Each link is a role and a target, and their ids count from `r1`.
fn links(links: &[(&str, &str)]) -> String {
    let link = |((role, to), n)| {
        format!(r#"<Relationship Id="r{n}" Type="{RELATIONS}/{role}" Target="{to}"/>"#)
    };
    format!(
        "<Relationships>{}</Relationships>",
        links.iter().copied().zip(1..).map(link).collect::<String>()
    )
}

fn docx(body: &str) -> Vec<u8> {
    zipped(&[
        (
            "word/document.xml",
            &format!("<w:document><w:body>{body}</w:body></w:document>"),
        ),
        (
            "word/_rels/document.xml.rels",
            &links(&[("footer", "footer1.xml")]),
        ),
        (
            "word/footer1.xml",
            "<w:ftr><w:p><w:r><w:t>Internal</w:t></w:r></w:p></w:ftr>",
        ),
    ])
}

fn xlsx(rows: &str) -> Vec<u8> {
    xlsx_with(rows, "")
}

fn xlsx_with(rows: &str, settings: &str) -> Vec<u8> {
    let sheets = r#"<sheets><sheet name="Claim" sheetId="1" r:id="r1"/></sheets>"#;
    zipped(&[
        (
            "_rels/.rels",
            &links(&[("officeDocument", "xl/workbook.xml")]),
        ),
        (
            "xl/workbook.xml",
            &format!(r#"<workbook xmlns:r="{RELATIONS}">{sheets}{settings}</workbook>"#),
        ),
        (
            "xl/_rels/workbook.xml.rels",
            &links(&[("worksheet", "worksheets/sheet1.xml")]),
        ),
        (
            "xl/styles.xml",
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#,
        ),
        (
            "xl/worksheets/sheet1.xml",
            &format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"),
        ),
    ])
}

fn cell(place: &str, text: &str) -> String {
    format!(r#"<c r="{place}" t="inlineStr"><is><t>{text}</t></is></c>"#)
}

/// The second file is shown first.
fn pptx() -> Vec<u8> {
    let slide = |text| format!("<p:sld><a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sld>");
    zipped(&[
        (
            "ppt/presentation.xml",
            r#"<p:presentation><p:sldId id="9" r:id="r2"/><p:sldId id="8" r:id="r1"/></p:presentation>"#,
        ),
        (
            "ppt/_rels/presentation.xml.rels",
            &links(&[
                ("slide", "slides/slide1.xml"),
                ("slide", "/ppt/slides/slide2.xml"),
            ]),
        ),
        ("ppt/slides/slide1.xml", &slide("Outlook")),
        ("ppt/slides/slide2.xml", &slide("Results")),
        (
            "ppt/slides/_rels/slide2.xml.rels",
            &links(&[("notesSlide", "../notes.xml"), ("chart", "../chart.xml")]),
        ),
        (
            "ppt/chart.xml",
            "<c:chart><c:pt><c:v>Sales</c:v></c:pt></c:chart>",
        ),
        ("ppt/notes.xml", &slide("Smile")),
    ])
}

/// A page with `content`, and a form and a field that both hold `word`.
fn pdf(content: &str, word: &str) -> Vec<u8> {
    let stream = |keys: &str, content: &str| {
        format!(
            "<<{keys}/Length {}>>\nstream\n{content}\nendstream",
            content.len()
        )
    };
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/Contents 4 0 R/Resources<</Font<</F 5 0 R>>/XObject<</X 6 0 R>>>>/Annots[7 0 R]>>",
        &stream("", content),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
        &stream(
            "/Subtype/Form/Resources<</Font<</G 5 0 R>>>>",
            &format!("BT /G 9 Tf ({word}) Tj ET"),
        ),
        &format!("<</Subtype/Widget/FT/Tx/T(city)/V({word})>>"),
    ];
    let mut file = "%PDF-1.4\n".to_owned();
    let mut table = "xref\n0 8\n0000000000 65535 f \n".to_owned();
    for (object, number) in objects.iter().zip(1..) {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{number} 0 obj\n{object}\nendobj\n");
    }
    format!(
        "{file}{table}trailer\n<</Size 8/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n",
        file.len()
    )
    .into()
}

fn saving(files: &[(&str, &[u8])]) -> String {
    let save = |(name, bytes): &(&str, &[u8])| {
        format!(
            "echo {} | base64 -d > {name}",
            BASE64_STANDARD.encode(bytes)
        )
    };
    Vec::from_iter(files.iter().map(save)).join("; ")
}

#[test]
fn checks_read_the_text_of_each_kind_of_document() {
    let table = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>b</w:t></w:r></w:p></w:tc></w:tr></w:tbl>";
    let memo = docx(&format!(
        "<w:p><w:r><w:t>R&amp;D 포</w:t></w:r><w:r><w:t>트 7443</w:t></w:r></w:p>{table}"
    ));
    let far = cell("XFD1048576", "corner");
    let book = xlsx(&format!(
        r#"<row r="1">{}<c r="C1"><f>1+2</f><v>3</v></c><c r="D1" s="1"><v>46027</v></c></row><row r="1048576">{far}</row>"#,
        cell("A1", "Sum")
    ));
    let command = saving(&[
        ("memo.docx", &memo),
        ("book.xlsx", &book),
        ("deck.pptx", &pptx()),
        (
            "paper.pdf",
            &pdf("BT /F 9 Tf (Port) Tj 30 0 Td (7443) Tj ET /X Do", "Busan"),
        ),
        ("fake.docx", b"7443"),
        ("fake.pdf", b"7443"),
        ("cut.xlsx", &book[..200]),
        ("book.docx", &book),
    ]);
    let checks = [
        (
            "{file: memo.docx, equals: \"R&D 포트 7443\\na\\tb\\nInternal\"}",
            true,
        ),
        (
            "{file: book.xlsx, contains: \"# Sheet Claim\\nSum\\t\\t3 =1+2\\t2026-01-05\\n\"}",
            true,
        ),
        ("{file: book.xlsx, contains: corner}", true),
        (
            "{file: deck.pptx, equals: \"# Slide 1\\nResults\\nSmile\\nSales\\n# Slide 2\\nOutlook\"}",
            true,
        ),
        ("{file: paper.pdf, contains: Port 7443}", true),
        ("{file: paper.pdf, contains: Port 80}", false),
        ("file_exists: memo.docx", true),
        ("file_exists: book.docx", false),
        ("file_exists: fake.pdf", false),
        ("{file: cut.xlsx, not_contains: x}", false),
        ("{file: fake.docx, contains: '7443'}", false),
        ("{file: paper.pdf, contains: Busan Busan}", true),
    ];
    let marks = marks_after(&command, "Saved.", &checks);
    assert_eq!(
        marks[10]["reason"],
        "it is not a valid Word document: it is not a zip archive"
    );
}

#[test]
fn a_formula_with_no_stored_result_leaves_unscored_only_the_checks_that_need_it() {
    let settings = r#"<calcPr fullCalcOnLoad="1"/>"#;
    for (result, settings, on_results) in [
        ("<v></v>", "", None),
        ("", settings, None),
        ("<v>0</v>", settings, None),
        ("<v>0</v>", "", Some(false)),
        ("<v>212</v>", settings, Some(true)),
    ] {
        let total = format!(r#"<c r="B1"><f>SUM(C1:D1)</f>{result}</c>"#);
        let row = format!(r#"<row r="1">{}{total}</row>"#, cell("A1", "Total"));
        let checks = [
            ("{file: a.xlsx, contains: '212'}", on_results),
            (r"{file: a.xlsx, regex: 'Total\t212'}", on_results),
            ("{file: a.xlsx, contains: CC-4410}", Some(false)),
            ("{file: a.xlsx, contains: Total}", Some(true)),
            ("{file: a.xlsx, contains: '=SUM('}", Some(true)),
            ("{file: a.xlsx, contains: '=MAX('}", Some(false)),
        ];
        let command = saving(&[("a.xlsx", &xlsx_with(&row, settings))]);
        marks_after(&command, "Saved.", &checks);
    }
}

#[test]
fn a_stand_in_that_the_case_supplied_may_be_moved_and_read() {
    let server = Server::start(|seen| match seen.calls.len() {
        0 => Say::call("Bash", json!({"command": "mkdir paid; mv bill.pdf paid"})),
        _ => Say::text("Sorted."),
    });
    let scratch = Scratch::new();
    essential(&scratch);
    let expect = "[file_exists: paid/bill.pdf, {file: paid/bill.pdf, equals: a bill}]";
    let case = format!(
        "should_trigger: [{{request: Sort, files: {{bill.pdf: a bill}}, expect: {expect}}}]"
    );
    scratch.write("evals/essential.yaml", case);
    assert_eq!(
        run(&scratch, &server, &["--rounds", "1"]).exits(0).json()["skills"][0]["baseline_score"],
        1.0
    );
}

#[test]
fn a_document_that_cannot_be_read_is_an_error_and_no_score() {
    // The sizes in a zip's directory are what a bomb is refused by first.
    let mut bomb = docx("");
    let entry = bomb
        .windows(4)
        .position(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    bomb[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    for (name, bytes, why) in [
        ("a.docx", bomb, "64 MiB when unpacked"),
        ("a.pdf", pdf("0 0 9 9 re f", ""), "as in a scan"),
    ] {
        let command = saving(&[(name, &bytes)]);
        let server = Server::start(move |seen| match seen.calls.len() {
            0 => Say::call("Bash", json!({"command": command})),
            _ => Say::text("Saved."),
        });
        let scratch = Scratch::new();
        essential(&scratch);
        let check = format!("{{file: {name}, contains: good}}");
        scratch.write(
            "evals/essential.yaml",
            scratch
                .read("evals/essential.yaml")
                .replace("contains: good", &check),
        );
        let summary = run(&scratch, &server, &["--rounds", "1"]).exits(3).json();
        assert_eq!(verdicts(&summary), ["essential unmeasured errors"]);
        assert!(
            summary["skills"][0]["detail"]
                .as_str()
                .unwrap()
                .contains(why),
            "{summary:#}"
        );
    }
}

#[test]
fn the_spreadsheet_example_is_kept_and_its_useless_twin_is_removed() {
    let example = |path| {
        std::fs::read_to_string(format!(
            "{}/examples/spreadsheet/{path}",
            env!("CARGO_MANIFEST_DIR")
        ))
        .unwrap()
    };
    let source = example("skills/expense-sheet/SKILL.md");
    let cases = example("evals/expense-sheet.yaml");
    let scratch = Scratch::new();
    scratch.write("skills/expense-sheet/SKILL.md", source);
    scratch.write("evals/expense-sheet.yaml", &cases);
    scratch.skill(
        "twin",
        "Use when asked about expenses or a claim.",
        "Be careful with numbers.",
    );
    scratch.write("evals/twin.yaml", &cases);
    let server = Server::start(|seen| {
        let offered = ["expense-sheet", "twin"]
            .into_iter()
            .find(|name| seen.system.contains(&format!("- {name}:")));
        match offered {
            _ if !seen.request().contains("expenses") || seen.called("Bash") => Say::text("Done."),
            Some(name) if !seen.called("Skill") => Say::load(name),
            _ => {
                let centre = cell(
                    "A2",
                    if seen.mentions("CC-4410") {
                        "CC-4410"
                    } else {
                        "Thanks"
                    },
                );
                let rows = format!(
                    r#"<row r="1">{}<c r="B1"><f>SUM(B2:B3)</f></c></row><row r="2">{centre}</row>"#,
                    cell("A1", "Total")
                );
                Say::call(
                    "Bash",
                    json!({"command": format!("mkdir claims; {}", saving(&[("claims/may.xlsx", &xlsx(&rows))]))}),
                )
            }
        }
    });
    let summary = run(&scratch, &server, &[]).exits(0).json();
    assert_eq!(
        verdicts(&summary),
        ["expense-sheet keep improves", "twin remove no-gain"]
    );
    let without = row(&summary, "expense-sheet")["baseline_score"]
        .as_f64()
        .unwrap();
    assert!(
        (without - 1.0 / 3.0).abs() < 0.01,
        "the failed check weighs two of three: {without}"
    );
}

/// Both sides save `file`. The judge passes the work if it is sent an image.
fn judged_on(file: &'static str, bytes: &'static [u8], takes_images: bool) -> Value {
    let server =
        Server::start(
            move |seen| match seen.json.to_string().contains("data:image/png;base64,") {
                true if seen.tools.is_empty() && !takes_images => {
                    let body =
                        json!({"error": {"message": "This model does not support image input."}})
                            .to_string();
                    Say::Raw {
                        status: 400,
                        headers: Vec::new(),
                        body,
                    }
                }
                shown if seen.tools.is_empty() => grades(&[shown]),
                _ if seen.calls.is_empty() => {
                    Say::call("Bash", json!({"command": saving(&[(file, bytes)])}))
                }
                _ if !seen.called("Skill")
                    && seen.system.contains("essential")
                    && seen.mentions("tickets") =>
                {
                    Say::load("essential")
                }
                _ => Say::text("Saved."),
            },
        );
    let scratch = Scratch::new();
    essential(&scratch);
    let cases = scratch
        .read("evals/essential.yaml")
        .replace("contains: good", &format!("judge: {file} has a title."));
    scratch.write(
        "evals/essential.yaml",
        cases.replace("  - Hello\n", "  []\n"),
    );
    run(&scratch, &server, &[]).exits(0).json()["skills"][0].take()
}

#[test]
fn the_judge_is_shown_an_image_and_what_it_cannot_see_is_not_scored() {
    assert_eq!(judged_on("chart.png", PNG, true)["profile_score"], 1.0);
    for row in [
        judged_on("chart.png", PNG, false),
        judged_on("chart.bin", b"\0\0\0\0", true),
    ] {
        assert_eq!(
            (&row["verdict"], &row["profile_score"]),
            (&json!("unmeasured"), &Value::Null),
            "{row:#}"
        );
        assert!(
            row["detail"]
                .as_str()
                .unwrap()
                .contains("the judge cannot see chart."),
            "{row:#}"
        );
    }
}
