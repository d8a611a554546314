//! A plain table for the terminal that fits its width and lines up with Korean text.

use std::collections::BTreeMap;
use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::base::text::one_line;
use crate::base::text::terminal::{WIDTH, safe};

pub struct Grid {
    right_aligned: Vec<bool>,
    /// Whether each column may be narrowed.
    yields: Vec<bool>,
    rows: Vec<Vec<String>>,
    /// Titles, by the row that they stand over.
    sections: BTreeMap<usize, String>,
}

struct Layout {
    widths: Vec<usize>,
    /// Between two columns.
    gap: usize,
}

impl Grid {
    /// A heading that starts with `>` aligns its column to the right. Such a column, or one whose
    /// heading starts with `=`, is never narrowed.
    pub fn new(headings: &[&str]) -> Self {
        Self {
            right_aligned: headings
                .iter()
                .map(|heading| heading.starts_with('>'))
                .collect(),
            yields: headings
                .iter()
                .map(|heading| !heading.starts_with(['>', '=']))
                .collect(),
            rows: vec![
                headings
                    .iter()
                    .map(|heading| heading.trim_start_matches(['>', '=']).to_owned())
                    .collect(),
            ],
            sections: BTreeMap::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells = cells.into_iter().map(|cell| safe(&one_line(cell.as_ref())));
        self.rows.push(
            cells
                .chain(std::iter::repeat(String::new()))
                .take(self.right_aligned.len())
                .collect(),
        );
    }

    /// Sets the rows that follow apart, under a title.
    pub fn section(&mut self, title: String) {
        self.sections.insert(self.rows.len(), title);
    }

    /// Whether at most one name in ten needs a line of its own.
    pub fn has_room_for_most_names(&self) -> bool {
        let room = self.layout().widths[0];
        10 * self.rows.iter().filter(|row| row[0].width() > room).count() < self.rows.len()
    }

    /// Where the grid is too wide, the widest column that may gives way.
    fn layout(&self) -> Layout {
        let columns = 0..self.yields.len();
        let widest_cell = |at: usize| {
            self.rows
                .iter()
                .map(|row| row[at].width())
                .max()
                .unwrap_or(0)
                .min(WIDTH)
        };
        let mut widths: Vec<usize> = columns.clone().map(widest_cell).collect();
        let fits = |widths: &[usize], gap: usize| {
            widths.iter().map(|width| width + gap).sum::<usize>() <= WIDTH + gap
        };
        // With no prose to wrap, closing the gaps is better than pushing names onto their own lines.
        let gap = if fits(&widths, 2) || self.yields[1..].contains(&true) {
            2
        } else {
            1
        };
        while !fits(&widths, gap) {
            let yielding = columns
                .clone()
                .filter(|&at| self.yields[at] && widths[at] > 5);
            let Some(widest) = yielding.max_by_key(|&at| widths[at] * if at == 0 { 2 } else { 3 })
            else {
                break;
            };
            widths[widest] -= 1;
        }
        Layout { widths, gap }
    }
}

impl fmt::Display for Grid {
    /// Names are never cut: one that is too long for the first column gets a line of its own.
    /// Other cells wrap.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Layout { widths, gap } = self.layout();
        let mut lines = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            lines.extend(self.sections.get(&index).map(|title| format!("\n{title}")));
            let mut cells: Vec<_> = row
                .iter()
                .zip(&widths)
                .map(|(cell, &width)| textwrap::wrap(cell, width.max(1)))
                .collect();
            if row[0].width() > widths[0] {
                lines.push(row[0].clone());
                cells[0].clear();
            }
            for line in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let padded = cells.iter().enumerate().map(|(at, cell)| {
                    let cell = cell.get(line).map_or("", AsRef::as_ref);
                    let padding = " ".repeat(widths[at].saturating_sub(cell.width()));
                    if self.right_aligned[at] {
                        padding + cell
                    } else {
                        format!("{cell}{padding}")
                    }
                });
                lines.push(
                    padded
                        .collect::<Vec<_>>()
                        .join(&" ".repeat(gap))
                        .trim_end()
                        .to_owned(),
                );
            }
        }
        f.write_str(&lines.join("\n"))
    }
}
