//! Reads the cells of an .xlsx.

use std::io::Cursor;

use calamine::{Data, Reader as _, Xlsx, XlsxError};

use super::{DocumentText, FileFault, broken, check_length, office};

/// As many as a sheet has.
const MOST_COLUMNS: u32 = 1 << 14;

/// A line for each row, with a tab between columns. A formula follows its stored result, if it has one.
pub fn text(bytes: &[u8]) -> Result<DocumentText, FileFault> {
    let computes_on_opening = office::asks_for_computing(bytes)?;
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(broken)?;
    let sheets = book.sheet_names();
    if sheets.is_empty() {
        return Err(broken("it has no sheet"));
    }
    let mut text = String::new();
    let mut lacks_results = false;
    for sheet in sheets {
        text += &format!("# Sheet {sheet}");
        // Cell by cell, since one far corner would make a whole range take gigabytes.
        let mut cells = match book.worksheet_cells_reader(&sheet) {
            Err(XlsxError::NotAWorksheet(_)) => None,
            cells => Some(cells.map_err(broken)?),
        };
        let mut previous = None;
        while let Some(cells) = &mut cells
            && let Some(cell) = cells.next_cell_with_formula().map_err(broken)?
        {
            let value = Data::from(cell.value);
            let content = match cell.formula {
                Some(formula) if is_stand_in(&value, computes_on_opening) => {
                    lacks_results = true;
                    format!("={formula}")
                }
                Some(formula) => format!("{} ={formula}", shown(value)),
                None => shown(value),
            };
            if content.is_empty() {
                continue;
            }
            let (row, column) = cell.pos;
            let tabs = match previous.replace(cell.pos) {
                Some((last_row, last_column)) if last_row == row => {
                    column.saturating_sub(last_column)
                }
                _ => {
                    text.push('\n');
                    column
                }
            };
            text += &"\t".repeat(tabs.min(MOST_COLUMNS) as usize);
            text += content.trim_start();
            check_length(&text)?;
        }
        text.push('\n');
    }
    Ok(DocumentText {
        text,
        lacks_results,
    })
}

/// Libraries that write workbooks compute nothing. For a formula's result, openpyxl stores no value and XlsxWriter 0.
fn is_stand_in(value: &Data, computes_on_opening: bool) -> bool {
    match value {
        Data::Empty => true,
        Data::Float(number) => computes_on_opening && *number == 0.0,
        Data::Int(number) => computes_on_opening && *number == 0,
        Data::DateTime(time) => computes_on_opening && time.as_f64() == 0.0,
        Data::String(text) => computes_on_opening && text.is_empty(),
        _ => false,
    }
}

fn shown(value: Data) -> String {
    match value {
        Data::DateTime(time) if time.is_datetime() => {
            let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
                .replace(" 00:00:00", "")
        }
        other => other.to_string(),
    }
}
