//! A plain table for the terminal that fits its width and lines up with Korean text.

use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::text::one_line;
use crate::text::terminal::{WIDTH, safe};

pub struct Grid {
    right_aligned: Vec<bool>,
    /// Whether each column may be narrowed.
    yields: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Grid {
    /// A heading that starts with `>` aligns its column to the right. Such a column, or one whose
    /// heading starts with `=`, is never narrowed.
    pub fn new(headings: &[&str]) -> Self {
        Self {
            right_aligned: headings.iter().map(|heading| heading.starts_with('>')).collect(),
            yields: headings.iter().map(|heading| !heading.starts_with(['>', '='])).collect(),
            rows: vec![headings.iter().map(|heading| heading.trim_start_matches(['>', '=']).to_owned()).collect()],
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells = cells.into_iter().map(|cell| safe(&one_line(cell.as_ref())));
        self.rows.push(cells.chain(std::iter::repeat(String::new())).take(self.right_aligned.len()).collect());
    }
}

impl fmt::Display for Grid {
    /// Where it is too wide, the widest column gives way. Names are never cut: one that is too long
    /// for the first column gets a line of its own, and other cells wrap.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = 0..self.right_aligned.len();
        let mut widths: Vec<usize> = columns
            .clone()
            .map(|at| self.rows.iter().map(|row| row[at].width()).max().unwrap_or(0).min(WIDTH))
            .collect();
        while widths.iter().map(|width| width + 2).sum::<usize>() > WIDTH + 2 {
            let Some(widest) = columns
                .clone()
                .filter(|&at| self.yields[at] && widths[at] > 5)
                .rev()
                .max_by_key(|&at| widths[at] * if at == 0 { 3 } else { 2 })
            else {
                break;
            };
            widths[widest] -= 1;
        }
        let mut lines = Vec::new();
        for row in &self.rows {
            let mut cells: Vec<_> =
                row.iter().zip(&widths).map(|(cell, &width)| textwrap::wrap(cell, width.max(1))).collect();
            if cells[0].len() > 1 {
                lines.push(row[0].clone());
                cells[0].clear();
            }
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = columns.clone().map(|at| {
                    let cell = cells[at].get(line).map_or("", AsRef::as_ref);
                    let gap = " ".repeat(widths[at].saturating_sub(cell.width()));
                    if self.right_aligned[at] { gap + cell } else { format!("{cell}{gap}") }
                });
                lines.push(padded.collect::<Vec<_>>().join("  ").trim_end().to_owned());
            }
        }
        f.write_str(&lines.join("\n"))
    }
}
