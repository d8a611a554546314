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

/// All that was found of one skill's cases.
#[derive(Default)]
pub struct FoundCases {
    pub files: Vec<CaseFile>,
    /// The folders outside the skill that bear its name.
    pub folders: Vec<PathBuf>,
    /// What is named as cases are, whether or not it can be read.
    pub lookalikes: Vec<PathBuf>,
}

/// `tests` are the folders that may hold cases for several skills, the workspace's first.
pub fn cases(owner: CaseOwner, tests: &[PathBuf]) -> Result<FoundCases, Diagnostic> {
    let mut names: Vec<String> = [
        Some(owner.id.replace(':', "-")),
        owner.alias.map(str::to_owned),
    ]
    .into_iter()
    .flatten()
    .chain(
        owner
            .dir
            .file_name()
            .map(|name| name.to_string_lossy().into_owned()),
    )
    .filter(|name| !name.contains(['/', '\\']) && !name.starts_with('.'))
    .collect();
    names.dedup();
    let mut found = FoundCases::default();
    for entry in children(owner.dir)? {
        match entry
            .file_name()
            .and_then(|name| name.to_str())
            .unwrap_or_default()
        {
            "evaluations" => {
                found.add(files_in(&entry, &names)?.map(|(path, _)| (path, CaseFileClaim::Named)))
            }
            "evals" => found.add_evals(&entry, &names)?,
            "tests" => found.add_tests(&entry, &names)?,
            "eval.yaml" | "eval.yml" => found.add([(entry, CaseFileClaim::Nearby)]),
            name if AT_THE_TOP.contains(&name) => found.add([(entry, CaseFileClaim::Named)]),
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
                found.add(
                    files_in(&folder, &names)?.filter(|(_, claim)| *claim == CaseFileClaim::Named),
                );
            }
            found.add_tests(&folder, &names)?;
            found.add_evals(&folder.join("evals"), &names)?;
            found.folders.push(folder);
        }
        found.add(
            Some(dir.join("evals.json"))
                .filter(|path| path.exists())
                .map(|path| (path, CaseFileClaim::Shared)),
        );
    }
    for dir in found
        .folders
        .iter()
        .cloned()
        .chain(["evals", "evaluations", "tests"].map(|name| owner.dir.join(name)))
    {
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

impl FoundCases {
    fn add(&mut self, files: impl IntoIterator<Item = (PathBuf, CaseFileClaim)>) {
        self.files.extend(
            files
                .into_iter()
                .map(|(path, claim)| CaseFile { path, claim }),
        );
    }

    fn add_named(&mut self, dir: &Path, name: &str, endings: &[&str]) {
        for ending in endings {
            let path = dir.join(format!("{name}.{ending}"));
            if path.exists() {
                self.add([(path, CaseFileClaim::Named)]);
            }
        }
    }

    /// A folder that holds nothing but cases and their inputs.
    fn add_evals(&mut self, dir: &Path, names: &[String]) -> Result<(), Diagnostic> {
        self.add(files_in(dir, names)?.chain(files_in(&dir.join("tasks"), names)?));
        Ok(())
    }

    /// A folder that may hold tests of any sort, so a file must say by its name that it is for an agent.
    fn add_tests(&mut self, dir: &Path, names: &[String]) -> Result<(), Diagnostic> {
        let is_for_an_agent =
            |path: &Path| ["eval", "trigger"].iter().any(|word| has_word(path, word));
        self.add(files_in(dir, names)?.filter(|(path, _)| is_for_an_agent(path)));
        self.add(
            files_in(&dir.join("tasks"), names)?.map(|(path, _)| (path, CaseFileClaim::Nearby)),
        );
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
    let rest = names.iter().fold(stem(path), |rest, name| {
        without(&rest, &name.to_lowercase())
    });
    is_data
        && ["eval", "trigger", "cases", "scenarios", "prompts"]
            .iter()
            .any(|word| has_word(Path::new(&(rest.clone() + ".x")), word))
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

fn files_in<'a>(
    dir: &Path,
    names: &'a [String],
) -> Result<impl Iterator<Item = (PathBuf, CaseFileClaim)> + use<'a>, Diagnostic> {
    Ok(children(dir)?.into_iter().filter_map(move |path| {
        let ending = ending(&path);
        let whole = stem(&path);
        let is_the_skills = |name: &String| whole == text::nfc(name).to_lowercase();
        let is_ours =
            ending.starts_with('y') && (whole == "cases" || names.iter().any(is_the_skills));
        // A skill may itself be called `json-schema`.
        let rest = names.iter().fold(whole.clone(), |rest, name| {
            without(&rest, &name.to_lowercase())
        });
        let has = |words: &[&str]| words.iter().any(|word| rest.contains(word));
        // Editors leave `.#x` and `~$x` beside an open file.
        let is_junk = whole.starts_with(['.', '~']);
        let is_output = has(OUTPUT_WORDS)
            && !path
                .parent()
                .is_some_and(|dir| dir.ends_with("evaluations"));
        let claim = if has(CASE_WORDS) || rest.is_empty() {
            CaseFileClaim::Named
        } else {
            CaseFileClaim::Nearby
        };
        (ENDINGS.contains(&ending.as_str()) && !is_ours && !is_junk && !is_output)
            .then_some((path, claim))
    }))
}

/// `stem` less `name` where that stands as a word: a skill called `eval` takes nothing from `evals`.
fn without(stem: &str, name: &str) -> String {
    let sides = stem
        .match_indices(name)
        .map(|(at, _)| (&stem[..at], &stem[at + name.len()..]));
    let mut apart = sides.filter(|(before, after)| {
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric)
    });
    apart.next().map_or_else(
        || stem.to_owned(),
        |(before, after)| [before, after].concat(),
    )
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
