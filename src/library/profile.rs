//! A profile: which skills and memory docs an agent is given.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use globset::{Glob, GlobMatcher};

use super::is_memory_doc;
use super::skill::Skill;
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};

const BUILT_IN: [(&str, &str); 4] = [
    ("no-skills", include_str!("../../profiles/no-skills.yaml")),
    (
        "this-skill-only",
        include_str!("../../profiles/this-skill-only.yaml"),
    ),
    ("all", include_str!("../../profiles/all.yaml")),
    (
        "all-but-this",
        include_str!("../../profiles/all-but-this.yaml"),
    ),
];

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// The whole file, for what `profile save` adds: `model`, `run` and `evidence`.
    pub fields: YamlNode,
    skills: Vec<SkillPattern>,
    except: Vec<SkillPattern>,
    /// If there is such a list, a skill that no list names stays where it is.
    drop: Option<Vec<SkillPattern>>,
    preload: Vec<SkillPattern>,
    /// Only trials are given these. No profile moves a memory doc.
    pub memory: Vec<ProfileDoc>,
}

/// An entry under `memory`.
#[derive(Clone, Debug)]
pub struct ProfileDoc {
    /// Its path from the workspace.
    pub name: String,
    place: Diagnostic,
}

impl ProfileDoc {
    fn parse(file: &Path, node: &YamlNode) -> Result<Self, Diagnostic> {
        let entry = Self {
            name: node
                .expect_text(file, "a memory doc's path")?
                .trim()
                .to_owned(),
            place: node.problem(file, ""),
        };
        if !is_memory_doc(&entry.name) {
            return Err(entry.problem("this is not the name of a memory doc"));
        }
        Ok(entry)
    }

    /// The entry names no file.
    pub fn missing(&self) -> Diagnostic {
        self.problem("there is no such memory doc")
    }

    pub fn problem(&self, message: &str) -> Diagnostic {
        let problem = Diagnostic {
            message: message.to_owned(),
            ..self.place.clone()
        };
        problem.fix("give the path of the project's CLAUDE.md or AGENTS.md, from the workspace")
    }
}

impl Profile {
    /// The workspace's `profiles/<name>.yaml`, else the built-in profile of that name.
    pub fn load(workspace: &Path, name: &str) -> Result<Self> {
        let files = Self::files(workspace);
        let name = text::nfc(name);
        if let Some(file) = files.iter().find(|file| stem(file) == name) {
            return Ok(Self::read(file)?);
        }
        if let Some((_, source)) = BUILT_IN.iter().find(|(known, _)| *known == name) {
            return Ok(Self::parse(
                Path::new(&format!("profiles/{name}.yaml")),
                source,
            )?);
        }
        // A folder that cannot be listed is the likelier cause.
        text::folder::children(&workspace.join("profiles"))?;
        let mut known: Vec<String> = BUILT_IN
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .chain(files.iter().map(|file| stem(file)))
            .collect();
        known.sort();
        known.dedup();
        bail!(
            "no profile is named `{name}`{}\n fix: write profiles/{name}.yaml, or use one of: {}",
            text::did_you_mean(&name, known.iter().map(String::as_str)),
            known.join(", ")
        )
    }

    /// The workspace's profile files, sorted.
    pub fn files(workspace: &Path) -> Vec<PathBuf> {
        let mut files = text::folder::children(&workspace.join("profiles")).unwrap_or_default();
        files.retain(|file| {
            file.extension()
                .is_some_and(|ending| ending == "yaml" || ending == "yml")
        });
        files
    }

    /// The profiles that a library can be switched to, and the files that cannot be read.
    pub fn usable(workspace: &Path) -> Result<(Vec<Self>, Vec<Diagnostic>)> {
        let (mut saved, problems) =
            Diagnostic::sift(Self::files(workspace).iter().map(|file| Self::read(file)));
        saved.retain(|profile| {
            !Self::is_built_in(&profile.name)
                && !profile.is_for_trials()
                && !profile.is_silent_on_skills()
        });
        let mut usable = vec![
            Self::load(workspace, "no-skills")?,
            Self::load(workspace, "all")?,
        ];
        usable.extend(saved);
        Ok((usable, problems))
    }

    pub fn is_built_in(name: &str) -> bool {
        BUILT_IN.iter().any(|(known, _)| *known == name)
    }

    pub fn read(file: &Path) -> Result<Self, Diagnostic> {
        Self::parse(file, &text::read(file, SizeLimit::SETTINGS)?)
    }

    fn parse(file: &Path, source: &str) -> Result<Self, Diagnostic> {
        let fields = yaml::tree(file, source)?;
        fields.expect_keys(
            file,
            "key",
            &[
                "skills", "except", "drop", "preload", "memory", "model", "run", "evidence",
            ],
        )?;
        let has_drop = fields.get("drop").is_some();
        if fields.get("skills").is_none() && !has_drop && fields.get("memory").is_none() {
            return Err(fields
                .problem(file, "a profile needs `skills`, `drop` or `memory`")
                .fix("list names or globs, or write `skills: []`"));
        }
        let list = |key| -> Result<Vec<SkillPattern>, Diagnostic> {
            let items = fields.get(key).into_iter().flat_map(YamlNode::items);
            items.map(|node| SkillPattern::parse(file, node)).collect()
        };
        let docs = fields.get("memory").into_iter().flat_map(YamlNode::items);
        let memory = docs
            .map(|node| ProfileDoc::parse(file, node))
            .collect::<Result<_, _>>()?;
        Ok(Self {
            name: stem(file),
            memory,
            skills: list("skills")?,
            except: list("except")?,
            drop: if has_drop { Some(list("drop")?) } else { None },
            preload: list("preload")?,
            fields,
        })
    }

    /// Whether the profile has `skill`, while the skill with the id `under_test` is being tested.
    pub fn includes(&self, skill: &Skill, under_test: Option<&str>) -> bool {
        let is_in = self.says_what_to_drop() || self.lists(skill, under_test);
        is_in && !self.drops(skill) && !matches(&self.except, skill, under_test)
    }

    /// Whether `skill` belongs in the library. An archived one comes back only if it is listed.
    pub fn wants(&self, skill: &Skill, is_archived: bool) -> bool {
        self.includes(skill, None) && (!is_archived || self.lists(skill, None))
    }

    pub fn says_what_to_drop(&self) -> bool {
        self.drop.is_some()
    }

    /// Only an id counts, since a skill that the profile never met may have that as its frontmatter name.
    pub fn drops(&self, skill: &Skill) -> bool {
        self.drop
            .iter()
            .flatten()
            .any(|pattern| pattern.has_id(&skill.id))
    }

    fn lists(&self, skill: &Skill, under_test: Option<&str>) -> bool {
        matches(&self.skills, skill, under_test) || matches(&self.preload, skill, under_test)
    }

    /// Whether the agent starts with the body of `skill` already loaded.
    pub fn preloads(&self, skill: &Skill, under_test: Option<&str>) -> bool {
        matches(&self.preload, skill, under_test) && self.includes(skill, under_test)
    }

    /// Whether it has only `memory`, and so does not say which skills a library is to have.
    pub fn is_silent_on_skills(&self) -> bool {
        self.fields.get("skills").is_none() && !self.says_what_to_drop()
    }

    /// Whether it depends on which skill is under test.
    pub fn is_for_trials(&self) -> bool {
        self.patterns()
            .any(|pattern| matches!(pattern, SkillPattern::UnderTest))
    }

    /// The model that a saved profile was measured on.
    pub fn model(&self) -> Option<&str> {
        self.fields.get("model")?.text()
    }

    /// Why a saved profile holds `skill`.
    pub fn held_as(&self, skill: &Skill) -> Option<&str> {
        self.recorded(&skill.id, "held")
    }

    /// A field of what a saved profile knew about the skill `id`.
    pub fn recorded(&self, id: &str, field: &str) -> Option<&str> {
        self.fields.get("evidence")?.get(id)?.get(field)?.text()
    }

    fn patterns(&self) -> impl Iterator<Item = &SkillPattern> {
        self.skills.iter().chain(&self.except).chain(&self.preload)
    }

    /// The plain names in it that none of `skills` has.
    pub fn unknown_names<'a>(&'a self, skills: &[Skill]) -> Vec<&'a str> {
        let names = self.patterns().filter_map(SkillPattern::name);
        names
            .filter(|name| Skill::named(skills, name).is_none())
            .collect()
    }

    /// A warning for each entry under `drop` that looks mistyped. Any other that matches nothing is a teammate's.
    pub fn mistyped_drops(&self, skills: &[Skill]) -> Vec<String> {
        let mut warnings = Vec::new();
        for pattern in self.drop.iter().flatten() {
            let written = match pattern {
                SkillPattern::UnderTest => continue,
                SkillPattern::Name(name) => name,
                SkillPattern::Glob(glob) => glob.glob().glob(),
            };
            let was_saved = self.recorded(written, "verdict").is_some();
            if was_saved || skills.iter().any(|skill| pattern.has_id(&skill.id)) {
                continue;
            }
            let is_meant = |skill: &&Skill| {
                !self.drops(skill) && !self.lists(skill, None) && nearly_names(written, skill)
            };
            let hint = if written.contains(',') && !written.contains('{') {
                format!("\n fix: write a list, as in `drop: [{written}]`")
            } else if let Some(meant) = skills.iter().find(is_meant) {
                format!(" (did you mean `{}`?)", meant.id)
            } else {
                continue;
            };
            warnings.push(format!(
                "the profile {} drops `{written}`, which is no skill's folder{hint}",
                self.name
            ));
        }
        warnings
    }
}

#[derive(Clone, Debug)]
enum SkillPattern {
    /// Written as `$skill`.
    UnderTest,
    Name(String),
    Glob(GlobMatcher),
}

impl SkillPattern {
    fn parse(file: &Path, node: &YamlNode) -> Result<Self, Diagnostic> {
        let written = node.expect_text(file, "a skill's name")?.trim();
        if written == "$skill" {
            return Ok(Self::UnderTest);
        }
        if !written.contains(['*', '?', '[', '{', '\\']) {
            return Ok(Self::Name(written.to_owned()));
        }
        match Glob::new(written) {
            Ok(glob) => Ok(Self::Glob(glob.compile_matcher())),
            Err(error) => Err(node
                .problem(file, error.to_string())
                .fix("use a name, or a glob such as 'golang-*'")),
        }
    }

    fn has_id(&self, id: &str) -> bool {
        match self {
            Self::UnderTest => false,
            Self::Name(name) => text::nfc(name) == id,
            Self::Glob(glob) => glob.is_match(id),
        }
    }

    fn name(&self) -> Option<&str> {
        match self {
            Self::Name(name) => Some(name),
            Self::UnderTest | Self::Glob(_) => None,
        }
    }
}

fn matches(patterns: &[SkillPattern], skill: &Skill, under_test: Option<&str>) -> bool {
    patterns.iter().any(|pattern| match pattern {
        SkillPattern::UnderTest => under_test == Some(&skill.id),
        SkillPattern::Name(name) => skill.is_called(name),
        SkillPattern::Glob(glob) => glob.is_match(&skill.id),
    })
}

/// Stricter than a suggestion, since the names of one family, such as `python-lint` and `python-test`, are alike too.
fn nearly_names(written: &str, skill: &Skill) -> bool {
    let slips = strsim::damerau_levenshtein(&written.to_lowercase(), &skill.id.to_lowercase());
    slips <= 1 || skill.is_called(written)
}

fn stem(file: &Path) -> String {
    text::nfc(&file.file_stem().unwrap_or_default().to_string_lossy())
}
