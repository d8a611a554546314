//! A plain table for the terminal that fits its width and lines up with Korean text.

use std::collections::BTreeMap;
use std::fmt;

use unicode_width::UnicodeWidthStr;

use crate::base::text::one_line;
use crate::base::text::terminal::{WIDTH, safe};

/// A column is not narrowed beyond this.
const LEAST_WIDTH: usize = 5;

pub struct Grid {
    columns: Vec<GridColumn>,
    /// The headings come first.
    rows: Vec<Vec<String>>,
    /// Titles, by the row that they stand over.
    sections: BTreeMap<usize, String>,
}

struct GridColumn {
    is_right_aligned: bool,
    may_be_narrowed: bool,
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
        let mut columns = Vec::new();
        let mut names = Vec::new();
        for heading in headings {
            columns.push(GridColumn {
                is_right_aligned: heading.starts_with('>'),
                may_be_narrowed: !heading.starts_with(['>', '=']),
            });
            names.push(heading.trim_start_matches(['>', '=']).to_owned());
        }
        Self {
            columns,
            rows: vec![names],
            sections: BTreeMap::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells = cells.into_iter().map(|cell| safe(&one_line(cell.as_ref())));
        let mut row: Vec<_> = cells.collect();
        row.resize(self.columns.len(), String::new());
        self.rows.push(row);
    }

    /// Sets the rows that follow apart, under a title.
    pub fn section(&mut self, title: String) {
        self.sections.insert(self.rows.len(), title);
    }

    /// Whether at most one name in ten needs a line of its own.
    pub fn has_room_for_most_names(&self) -> bool {
        let room = self.layout().widths[0];
        let too_long = self.rows.iter().filter(|row| row[0].width() > room).count();
        10 * too_long < self.rows.len()
    }

    /// Where the grid is too wide, the widest column that may gives way.
    fn layout(&self) -> Layout {
        let mut widths = vec![0; self.columns.len()];
        for row in &self.rows {
            for (width, cell) in widths.iter_mut().zip(row) {
                *width = cell.width().clamp(*width, WIDTH);
            }
        }
        // With no prose to wrap, closing the gaps is better than pushing names onto their own lines.
        let has_prose = self.columns[1..].iter().any(|it| it.may_be_narrowed);
        let gap = if fits(&widths, 2) || has_prose { 2 } else { 1 };
        while !fits(&widths, gap)
            && let Some(at) = self.next_to_narrow(&widths)
        {
            widths[at] -= 1;
        }
        Layout { widths, gap }
    }

    fn next_to_narrow(&self, widths: &[usize]) -> Option<usize> {
        let may_give_way =
            |&at: &usize| self.columns[at].may_be_narrowed && widths[at] > LEAST_WIDTH;
        // The names may be half as wide again as the prose.
        let burden = |&at: &usize| widths[at] * if at == 0 { 2 } else { 3 };
        (0..widths.len()).filter(may_give_way).max_by_key(burden)
    }

    /// Names are never cut: one that is too long for the first column gets a line of its own.
    /// Other cells wrap.
    fn lines_of(&self, row: &[String], layout: &Layout) -> Vec<String> {
        let mut lines = Vec::new();
        let mut cells = Vec::new();
        for (cell, &width) in row.iter().zip(&layout.widths) {
            cells.push(textwrap::wrap(cell, width.max(1)));
        }
        if row[0].width() > layout.widths[0] {
            lines.push(row[0].clone());
            cells[0].clear();
        }

        let height = cells.iter().map(Vec::len).max().unwrap_or(0);
        for line in 0..height {
            let mut parts = Vec::new();
            for (at, cell) in cells.iter().enumerate() {
                let text = cell.get(line).map_or("", AsRef::as_ref);
                parts.push(self.columns[at].pad(text, layout.widths[at]));
            }
            let joined = parts.join(&" ".repeat(layout.gap));
            lines.push(joined.trim_end().to_owned());
        }
        lines
    }
}

impl GridColumn {
    fn pad(&self, text: &str, width: usize) -> String {
        let padding = " ".repeat(width.saturating_sub(text.width()));
        if self.is_right_aligned {
            format!("{padding}{text}")
        } else {
            format!("{text}{padding}")
        }
    }
}

fn fits(widths: &[usize], gap: usize) -> bool {
    let gaps = gap * widths.len().saturating_sub(1);
    widths.iter().sum::<usize>() + gaps <= WIDTH
}

impl fmt::Display for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = self.layout();
        let mut lines = Vec::new();
        for (at, row) in self.rows.iter().enumerate() {
            if let Some(title) = self.sections.get(&at) {
                lines.push(format!("\n{title}"));
            }
            lines.extend(self.lines_of(row, &layout));
        }
        f.write_str(&lines.join("\n"))
    }
}
