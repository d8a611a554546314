//! What only the side with the skill can know: its text, its headings and its files.

use std::cell::OnceCell;
use std::path::Path;

use crate::base::text::folder::slashed;
use crate::base::text::{self, SizeLimit};
use crate::library::cases::CheckPattern;

/// Everything is in lower case, and is read only if an assertion needs it.
pub struct SkillVocabulary<'a> {
    pub id: &'a str,
    dir: &'a Path,
    text: OnceCell<String>,
    files: OnceCell<Vec<String>>,
}

impl<'a> SkillVocabulary<'a> {
    pub fn new(id: &'a str, dir: &'a Path) -> Self {
        Self {
            id,
            dir,
            text: OnceCell::new(),
            files: OnceCell::new(),
        }
    }

    /// SKILL.md.
    pub fn text(&self) -> &str {
        self.text.get_or_init(|| {
            text::read(&self.dir.join("SKILL.md"), SizeLimit::MARKDOWN)
                .unwrap_or_default()
                .to_lowercase()
        })
    }

    pub fn has_heading_with(&self, words: &[&str]) -> bool {
        let mut headings = self.text().lines().filter(|line| line.starts_with("##"));
        headings.any(|heading| words.iter().all(|word| heading.contains(word)))
    }

    pub fn ships(&self, name: &str) -> bool {
        self.files()
            .iter()
            .any(|file| file.rsplit('/').next() == Some(name))
    }

    /// As `ships`, for a name without its ending.
    pub fn ships_script(&self, stem: &str) -> bool {
        ["py", "sh", "js", "mjs", "ts", "rb", "ps1"]
            .iter()
            .any(|ending| self.ships(&format!("{stem}.{ending}")))
    }

    /// Whether `pattern` picks out one of the skill's files, and not just any file of that type.
    pub fn has_file_matching(&self, pattern: &CheckPattern) -> bool {
        let Ok(pattern) = CheckPattern::new(&format!("(?i){}", pattern.as_str())) else {
            return false;
        };
        let fits = |path: &str| pattern.is_match(path) == Ok(true);
        self.files()
            .iter()
            .map(String::as_str)
            .chain(["skill.md"])
            .any(|file| {
                fits(&format!("skills/{}/{file}", self.id))
                    && !fits(&format!(
                        "x/y.{}",
                        file.rsplit('.').next().unwrap_or_default()
                    ))
            })
    }

    /// Whether the skill is named after something in the world, such as a program, which its text then speaks of.
    pub fn is_named_after_a_thing(&self) -> bool {
        let body = self.text().splitn(3, "---").last().unwrap_or_default();
        let mut prose = body
            .lines()
            .filter(|line| !line.starts_with('#') && !line.contains("skill"));
        prose.any(|line| super::english::words(line).contains(&self.id))
    }

    /// The paths of its files, to four levels.
    fn files(&self) -> &[String] {
        self.files.get_or_init(|| {
            let path = |entry: &walkdir::DirEntry| {
                slashed(entry.path().strip_prefix(self.dir).unwrap_or(entry.path())).to_lowercase()
            };
            let walk = walkdir::WalkDir::new(self.dir)
                .min_depth(1)
                .max_depth(4)
                .into_iter();
            let entries = walk
                .filter_entry(|entry| {
                    !is_sample(&entry.file_name().to_string_lossy().to_lowercase())
                })
                .flatten();
            entries
                .filter(|entry| !entry.file_type().is_dir())
                .map(|entry| path(&entry))
                .filter(|path| !path.ends_with("skill.md"))
                .collect()
        })
    }
}

/// Folders whose files the output is meant to resemble, or that belong to the cases.
fn is_sample(folder: &str) -> bool {
    [
        "evals",
        "evaluations",
        "assets",
        "templates",
        "examples",
        "tests",
        "node_modules",
    ]
    .contains(&folder)
        || folder.starts_with('.')
}
