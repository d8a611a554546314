//! Where other tools keep a skill's case files.

use std::path::{Path, PathBuf};

use super::{places, strays};
use crate::base::text::folder::{children, stays_inside};
use crate::base::text::{self, Diagnostic};
use crate::library::cases::CaseOwner;

pub struct CaseFile {
    pub path: PathBuf,
    pub claim: CaseFileClaim,
}

#[derive(Clone, Copy, PartialEq)]
pub enum CaseFileClaim {
    /// Its name says that it holds this skill's cases, so a verdict without it would mislead.
    Named,
    /// It lies among the cases, and may be one's input or another tool's settings.
    Nearby,
    /// It serves a whole repository, and says which skill each case is for.
    Shared,
}

const ENDINGS: &[&str] = &["json", "jsonl", "csv", "tsv", "yaml", "yml"];
/// Beside SKILL.md. A trial is not given these files.
const AT_THE_TOP: &[&str] = &[
    "evals.json",
    "trigger_tests.yaml",
    "eval_queries.json",
    "train_queries.json",
    "validation_queries.json",
    "eval_set.json",
];
const CASE_WORDS: &[&str] = &[
    "evals", "trigger", "prompts", "queries", "cases", "eval_set", "eval-set",
];
/// Folders among the cases that hold their inputs, graders and results.
pub const NOT_CASES: &[&str] = &[
    "results",
    "mocks",
    "files",
    "fixtures",
    "fixture",
    "graders",
    "node_modules",
];
/// What other tools write beside the cases.
const OUTPUT_WORDS: &[&str] = &[
    "result", "grading", "timing", "metadata", "schema", "feedback",
];

/// `tests` are the folders that may hold cases for several skills, the workspace's first.
pub fn cases(owner: CaseOwner, tests: &[PathBuf]) -> Result<FoundCases, Diagnostic> {
    let names = names_of(owner);
    let mut found = FoundCases::default();
    for entry in children(owner.dir)? {
        let name = entry.file_name().and_then(|name| name.to_str());
        match name.unwrap_or_default() {
            "evaluations" => {
                for file in files_in(&entry, &names)? {
                    found.add(file.path, CaseFileClaim::Named);
                }
            }
            "evals" => found.add_evals(&entry, &names)?,
            "tests" => found.add_tests(&entry, &names)?,
            "eval.yaml" | "eval.yml" => found.add(entry, CaseFileClaim::Nearby),
            name if AT_THE_TOP.contains(&name) => found.add(entry, CaseFileClaim::Named),
            // A skill's own text may well be about evals or triggers.
            _ if ENDINGS.contains(&&*ending(&entry)) && looks_like_cases(&entry, &names) => {
                found.lookalikes.push(entry)
            }
            _ => {}
        }
    }
    for dir in tests.iter().filter(|dir| dir.is_dir()) {
        let holds_only_cases = Some(dir) == tests.first() || dir.ends_with("evals");
        if holds_only_cases {
            for name in &names {
                found.add_named(dir, name, &["prompts.csv", "csv", "json"]);
                found.add_named(&dir.join("cases"), name, ENDINGS);
            }
        }
        for folder in places::named_for(dir, owner.dir, &names) {
            if holds_only_cases {
                // Such a folder may as well be the fixture of a case in our own format.
                for file in files_in(&folder, &names)? {
                    if file.claim == CaseFileClaim::Named {
                        found.files.push(file);
                    }
                }
            }
            found.add_tests(&folder, &names)?;
            found.add_evals(&folder.join("evals"), &names)?;
            found.folders.push(folder);
        }
        let shared = dir.join("evals.json");
        if shared.exists() {
            found.add(shared, CaseFileClaim::Shared);
        }
    }
    let mut searched = found.folders.clone();
    searched.extend(["evals", "evaluations", "tests"].map(|name| owner.dir.join(name)));
    for dir in searched {
        lookalikes(&dir, &names, strays::DEPTH, &mut found.lookalikes);
    }
    // Such as `evals-extra`, beside a plugin's `evals`.
    let plugin = places::project_of(owner.dir).filter(|dir| dir.join(".claude-plugin").is_dir());
    let beside = plugin
        .and_then(|dir| children(dir).ok())
        .unwrap_or_default();
    found.lookalikes.extend(
        beside
            .into_iter()
            .filter(|dir| stem(dir).starts_with("evals-") && dir.is_dir()),
    );
    Ok(found)
}

/// The names that a skill's case files and folders may bear.
fn names_of(owner: CaseOwner) -> Vec<String> {
    let mut names = vec![owner.id.replace(':', "-")];
    if let Some(alias) = owner.alias {
        names.push(alias.to_owned());
    }
    if let Some(folder) = owner.dir.file_name() {
        names.push(folder.to_string_lossy().into_owned());
    }
    names.retain(|name| !name.contains(['/', '\\']) && !name.starts_with('.'));
    names.dedup();
    names
}

/// All that was found of one skill's cases.
#[derive(Default)]
pub struct FoundCases {
    pub files: Vec<CaseFile>,
    /// The folders outside the skill that bear its name.
    pub folders: Vec<PathBuf>,
    /// What is named as cases are, whether or not it can be read.
    pub lookalikes: Vec<PathBuf>,
}

impl FoundCases {
    fn add(&mut self, path: PathBuf, claim: CaseFileClaim) {
        self.files.push(CaseFile { path, claim });
    }

    fn add_named(&mut self, dir: &Path, name: &str, endings: &[&str]) {
        for ending in endings {
            let path = dir.join(format!("{name}.{ending}"));
            if path.exists() {
                self.add(path, CaseFileClaim::Named);
            }
        }
    }

    /// A folder that holds nothing but cases and their inputs.
    fn add_evals(&mut self, dir: &Path, names: &[String]) -> Result<(), Diagnostic> {
        self.files.extend(files_in(dir, names)?);
        self.files.extend(files_in(&dir.join("tasks"), names)?);
        Ok(())
    }

    /// A folder that may hold tests of any sort, so a file must say by its name that it is for an agent.
    fn add_tests(&mut self, dir: &Path, names: &[String]) -> Result<(), Diagnostic> {
        for file in files_in(dir, names)? {
            if has_word(&file.path, "eval") || has_word(&file.path, "trigger") {
                self.files.push(file);
            }
        }
        for file in files_in(&dir.join("tasks"), names)? {
            self.add(file.path, CaseFileClaim::Nearby);
        }
        Ok(())
    }
}

/// Whether a word of the file's name is `word`, or `word` and an ending.
fn has_word(path: &Path, word: &str) -> bool {
    let stem = stem(path);
    let mut endings = stem
        .split(|c: char| !c.is_alphabetic())
        .filter_map(|part| part.strip_prefix(word));
    endings.any(|ending| ["", "s", "ing", "uation", "uations"].contains(&ending))
}

/// Whether it is in a format that cases come in, and is not named as a result or a backup is.
pub fn may_hold_cases(path: &Path) -> bool {
    let stem = stem(path);
    ENDINGS.contains(&ending(path).as_str())
        && !stem.starts_with(['.', '~'])
        && !OUTPUT_WORDS.iter().any(|word| has_word(path, word))
}

/// Whether its name is the skill's, alone or with a word for cases, as in `ports.evals.json`.
pub fn is_named_for(path: &Path, skill: &str) -> bool {
    let stem = stem(path);
    let rest = without(&stem, &skill.to_lowercase());
    let mut words = rest.split(|c: char| !c.is_alphanumeric());
    rest != stem
        && words.all(|word| {
            ["", "eval", "triggers", "tests"].contains(&word) || CASE_WORDS.contains(&word)
        })
}

fn looks_like_cases(path: &Path, names: &[String]) -> bool {
    let is_data = ENDINGS
        .iter()
        .chain(&["toml", "xlsx", "txt", "md", "json5", "xml"])
        .any(|known| ending(path) == *known);
    let rest = without_any(stem(path), names);
    // `has_word` drops the last ending, which must not be a part of `rest`.
    let as_file = PathBuf::from(format!("{rest}.x"));
    let has_case_word = ["eval", "trigger", "cases", "scenarios", "prompts"]
        .iter()
        .any(|word| has_word(&as_file, word));
    is_data
        && has_case_word
        && !rest.starts_with(['.', '~'])
        && !OUTPUT_WORDS.iter().any(|word| rest.contains(word))
}

fn lookalikes(dir: &Path, names: &[String], depth: usize, found: &mut Vec<PathBuf>) {
    for path in children(dir).unwrap_or_default() {
        if looks_like_cases(&path, names) || strays::holds_cases(&path) {
            found.push(path);
        } else if depth > 1
            && !NOT_CASES.iter().any(|name| path.ends_with(name))
            && !path.is_symlink()
        {
            lookalikes(&path, names, depth - 1, found);
        }
    }
}

/// The files below `suite`'s folder that one of its `globs` matches.
pub fn tasks(suite: &Path, globs: &[String]) -> Vec<PathBuf> {
    let dir = suite.parent().unwrap_or(suite);
    let mut files = Vec::new();
    for glob in globs
        .iter()
        .map(Path::new)
        .filter(|glob| stays_inside(glob))
    {
        let name = glob.file_name().unwrap_or_default().to_string_lossy();
        let Ok(name) = globset::Glob::new(&name).map(|name| name.compile_matcher()) else {
            continue;
        };
        let inside = children(&dir.join(glob.with_file_name(""))).unwrap_or_default();
        files.extend(
            inside
                .into_iter()
                .filter(|file| file.file_name().is_some_and(|it| name.is_match(it))),
        );
    }
    files
}

/// The files in `dir` that may hold cases in another tool's format, for the skill called `names`.
fn files_in(dir: &Path, names: &[String]) -> Result<Vec<CaseFile>, Diagnostic> {
    let mut files = Vec::new();
    for path in children(dir)? {
        if let Some(claim) = claim_of(&path, names) {
            files.push(CaseFile { path, claim });
        }
    }
    Ok(files)
}

fn claim_of(path: &Path, names: &[String]) -> Option<CaseFileClaim> {
    let ending = ending(path);
    let whole = stem(path);
    let is_the_skills = |name: &String| whole == text::nfc(name).to_lowercase();
    let is_ours = ending.starts_with('y') && (whole == "cases" || names.iter().any(is_the_skills));
    // A skill may itself be called `json-schema`.
    let rest = without_any(whole.clone(), names);
    let has = |words: &[&str]| words.iter().any(|word| rest.contains(word));
    // Editors leave `.#x` and `~$x` beside an open file.
    let is_junk = whole.starts_with(['.', '~']);
    let is_in_evaluations = path
        .parent()
        .is_some_and(|dir| dir.ends_with("evaluations"));
    let is_output = has(OUTPUT_WORDS) && !is_in_evaluations;
    if !ENDINGS.contains(&ending.as_str()) || is_ours || is_junk || is_output {
        None
    } else if has(CASE_WORDS) || rest.is_empty() {
        Some(CaseFileClaim::Named)
    } else {
        Some(CaseFileClaim::Nearby)
    }
}

fn without_any(mut stem: String, names: &[String]) -> String {
    for name in names {
        stem = without(&stem, &name.to_lowercase());
    }
    stem
}

/// `stem` less `name` where that stands as a word: a skill called `eval` takes nothing from `evals`.
fn without(stem: &str, name: &str) -> String {
    for (at, _) in stem.match_indices(name) {
        let before = &stem[..at];
        let after = &stem[at + name.len()..];
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            return [before, after].concat();
        }
    }
    stem.to_owned()
}

pub fn ending(path: &Path) -> String {
    path.extension()
        .unwrap_or_default()
        .to_string_lossy()
        .to_lowercase()
}

pub fn stem(path: &Path) -> String {
    text::nfc(&path.file_stem().unwrap_or_default().to_string_lossy()).to_lowercase()
}
