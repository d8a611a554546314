//! Prompt CSVs (`id,should_trigger,prompt`), as spreadsheets and people save them.

use std::path::Path;

use super::fields::scalar;
use super::json::{MAX_VALUES, too_many_values};
use super::shapes::CaseEntries;
use super::{entry, label};
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::base::text::{Diagnostic, clip, count};

/// Rows above the header may hold a title, a date or Excel's `sep=;`.
const ROWS_TO_HEADER: usize = 30;

/// Each row's record repeats the columns' names, and no known one is nearly this long.
const NAME_CHARS: usize = 40;

#[derive(Default)]
struct CsvRow {
    line: usize,
    cells: Vec<String>,
}

pub fn entries(path: &Path, source: &str) -> Result<CaseEntries, Diagnostic> {
    let Some(CsvLayout {
        tidy,
        delimiter,
        rows_above_header,
    }) = CsvLayout::find(source)
    else {
        return Err(Diagnostic::new(
            path,
            "unknown shape for a case file: no row names a `prompt` and a `should_trigger` column",
        )
        .line(1)
        .fix("start the file with the row `id,should_trigger,prompt`"));
    };
    if let Some(line) = tidy.stray_quote {
        return Err(
            Diagnostic::new(path, "a quoted cell is not closed where it ends")
                .line(line)
                .fix("end the cell with `\"`, and write a quote inside it as `\"\"`"),
        );
    }
    let mut rows = rows(&tidy.text, delimiter).skip(rows_above_header);
    let header = rows.next().unwrap_or_default();
    let mut cases = Vec::new();
    for row in rows.filter(|row| row.cells != header.cells) {
        if (cases.len() + 1) * header.cells.len() > MAX_VALUES {
            return Err(too_many_values(path, row.line));
        }
        if row.cells.len() > header.cells.len() {
            let message = format!(
                "this row has {} and the header {}",
                count(row.cells.len(), "cell"),
                header.cells.len()
            );
            return Err(Diagnostic::new(path, message).line(row.line).fix(format!(
                "put a cell that holds {delimiter:?} in double quotes"
            )));
        }
        let is_comment = row.cells[0].starts_with(['#', '`'])
            && !row.cells[1..]
                .iter()
                .any(|cell| label::yes_or_no(cell).is_some());
        if !is_comment {
            cases.push(record(&header, &row));
        }
    }
    Ok(CaseEntries {
        cases,
        ..CaseEntries::default()
    })
}

struct CsvLayout {
    tidy: CleanCsv,
    delimiter: char,
    rows_above_header: usize,
}

impl CsvLayout {
    /// Takes the first delimiter with which some row reads as a header.
    fn find(source: &str) -> Option<Self> {
        for delimiter in [',', ';', '\t', '|'] {
            let tidy = without_padding(source, delimiter);
            let header = rows(&tidy.text, delimiter)
                .take(ROWS_TO_HEADER)
                .position(|row| is_header(&row));
            if let Some(rows_above_header) = header {
                return Some(Self {
                    tidy,
                    delimiter,
                    rows_above_header,
                });
            }
        }
        None
    }
}

fn is_header(row: &CsvRow) -> bool {
    let names = record(row, row);
    entry::has_request(&names) && (label::is_labelled(&names) || entry::has_expectations(&names))
}

/// The rows that hold anything, without their trailing empty cells.
fn rows(source: &str, delimiter: char) -> impl Iterator<Item = CsvRow> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(source.as_bytes());
    reader
        .into_records()
        .map_while(Result::ok)
        .filter_map(move |record| {
            let mut cells: Vec<_> = record.iter().map(|cell| cell.trim().to_owned()).collect();
            cells.truncate(cells.iter().rposition(|cell| !cell.is_empty())? + 1);
            // The reader places a record before the blank lines that it skipped.
            let place = record.position()?;
            let blank = source.as_bytes()[place.byte() as usize..]
                .iter()
                .take_while(|byte| **byte == b'\n')
                .count();
            Some(CsvRow {
                line: place.line() as usize + blank,
                cells,
            })
        })
}

fn record(header: &CsvRow, row: &CsvRow) -> YamlNode {
    let cell = |at| scalar(row.cells.get(at).map_or("", String::as_str), row.line);
    let fields = header
        .cells
        .iter()
        .enumerate()
        .filter(|(_, name)| !name.is_empty());
    let fields = fields.map(|(at, name)| (scalar(&clip(name, NAME_CHARS), header.line), cell(at)));
    YamlNode {
        value: YamlValue::Map(fields.collect()),
        line: row.line,
        column: 1,
    }
}

struct CleanCsv {
    text: String,
    /// The line of the first quoted cell that does not end at a delimiter.
    stray_quote: Option<usize>,
}

/// Drops the spaces that people type before a quoted cell. The `csv` crate would keep that cell's
/// quotes as text, and would let an unclosed quote swallow the rows below without a word.
fn without_padding(source: &str, delimiter: char) -> CleanCsv {
    let mut tidy = CleanCsv {
        text: String::with_capacity(source.len()),
        stray_quote: None,
    };
    let mut rest = source;
    let mut line = 1;
    while !rest.is_empty() {
        rest = rest.trim_start_matches([' ', '\u{a0}']);
        let quoted = if rest.starts_with('"') {
            closing_quote(rest)
        } else {
            Some(0)
        };
        let from = quoted.unwrap_or(rest.len());
        let end = rest[from..]
            .find([delimiter, '\n'])
            .map_or(rest.len(), |at| from + at);
        if quoted.is_none() || from > 0 && !rest[from..end].trim().is_empty() {
            tidy.stray_quote.get_or_insert(line);
        }
        let (cell, after) = rest.split_at(rest.len().min(end + 1));
        line += cell.matches('\n').count();
        tidy.text += cell;
        rest = after;
    }
    tidy
}

/// The offset just past the quote that closes the cell at the start of `text`.
fn closing_quote(text: &str) -> Option<usize> {
    let mut at = 1;
    loop {
        at += text[at..].find('"')? + 1;
        if !text[at..].starts_with('"') {
            return Some(at);
        }
        at += 1;
    }
}
