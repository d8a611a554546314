//! What only the side with the skill can know: its name, its text and its files.

use std::cell::OnceCell;
use std::path::Path;

use crate::base::text::folder::slashed;
use crate::base::text::{self, SizeLimit};
use crate::library::SKILL_FILE;
use crate::library::cases::CheckPattern;

/// Folders whose files the output is meant to resemble, or that belong to the cases.
const SAMPLE_FOLDERS: &[&str] = &[
    "evals",
    "evaluations",
    "assets",
    "templates",
    "examples",
    "tests",
    "node_modules",
];

/// Files that any project has, so naming one says nothing about the skill.
const COMMON_FILES: &[&str] = &[
    "readme.md",
    "changelog.md",
    "contributing.md",
    "claude.md",
    "agents.md",
    "package.json",
    "requirements.txt",
    "pyproject.toml",
    "license.txt",
    "index.html",
    "index.js",
    "index.ts",
    "main.py",
    "setup.py",
    "__init__.py",
    "config.json",
];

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

    /// SKILL.md, below its frontmatter.
    pub fn body(&self) -> &str {
        let text = self.text.get_or_init(|| {
            text::read(&self.dir.join(SKILL_FILE), SizeLimit::MARKDOWN)
                .unwrap_or_default()
                .to_lowercase()
        });
        text.splitn(3, "---").last().unwrap_or_default()
    }

    /// The names of its files, but for those that the user's project may have as well.
    pub fn private_files(&self) -> impl Iterator<Item = &str> {
        self.files()
            .iter()
            .filter_map(|path| path.rsplit('/').next())
            .filter(|name| name.contains('.') && !COMMON_FILES.contains(name))
    }

    /// Whether `pattern` picks out one of the skill's files, and not just any file of that type.
    pub fn has_file_matching(&self, pattern: &CheckPattern) -> bool {
        let Ok(pattern) = CheckPattern::new(&format!("(?i){}", pattern.as_str())) else {
            return false;
        };
        let fits = |path: String| pattern.is_match(&path) == Ok(true);
        let mut files = self.files().iter().map(String::as_str).chain(["skill.md"]);
        files.any(|file| {
            let ending = file.rsplit('.').next().unwrap_or_default();
            fits(format!("skills/{}/{file}", self.id)) && !fits(format!("x/y.{ending}"))
        })
    }

    /// Whether the skill is named after something in the world, such as a program, which its text then speaks of.
    pub fn is_named_after_a_thing(&self) -> bool {
        self.body()
            .lines()
            .filter(|line| !line.starts_with('#') && !line.contains("skill"))
            .any(|line| text::find_word(line, self.id).is_some())
    }

    /// The paths of its files, to four levels.
    fn files(&self) -> &[String] {
        self.files.get_or_init(|| {
            let is_its_own = |entry: &walkdir::DirEntry| {
                let name = entry.file_name().to_string_lossy().to_lowercase();
                !SAMPLE_FOLDERS.contains(&name.as_str())
                    && !name.starts_with('.')
                    && name != "skill.md"
            };
            let walk = walkdir::WalkDir::new(self.dir).min_depth(1).max_depth(4);
            let mut paths = Vec::new();
            for entry in walk.into_iter().filter_entry(is_its_own).flatten() {
                if !entry.file_type().is_dir() {
                    let inside = entry.path().strip_prefix(self.dir).unwrap_or(entry.path());
                    paths.push(slashed(inside).to_lowercase());
                }
            }
            paths
        })
    }
}
