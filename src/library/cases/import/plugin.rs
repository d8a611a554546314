//! `claude plugin eval` cases: a folder each, under the skill's `evals/` or its plugin's.

use std::path::{Path, PathBuf};

use super::fields::filled;
use super::find::{NOT_CASES, ending, stem};
use super::grader::ImportedGrader;
use super::inputs::{self, SCAFFOLD_DIR};
use super::suite::{SuiteImport, bare, left_out};
use super::{label, mocks};
use crate::base::record::CaseKind;
use crate::base::text::folder::{children, stays_inside};
use crate::base::text::frontmatter::Document;
use crate::base::text::yaml::{self, YamlNode};
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::cases::{Case, resolve_inside};

const PROMPT: &str = "prompt.md";
const CASE: [&str; 2] = ["case.yaml", "case.yml"];
const MAX_DEPTH: usize = 6;
/// How many folders are looked at for a manifest, from the skill's own upwards.
const LEVELS_TO_PLUGIN: usize = 4;
/// Fields that are read here, or that are only for people.
const TAKEN: &[&str] = &[
    "schema_version",
    "name",
    "description",
    "tags",
    "plugins",
    "expected_outcome",
    "execution",
    "context",
    "graders",
    "prompt",
    "scaffold_script",
    "add_dirs",
    "max_turns",
    "should_trigger",
];

/// Adds the cases in the skill's `evals`, in `folders` that bear its name and in its plugin's, and returns their folders.
pub fn load(import: &mut SuiteImport, folders: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let own = import.owner.dir.join("evals");
    let plugin = PluginEvals::of(import.owner.dir);
    let name = plugin.as_ref().map(|plugin| &*plugin.name);
    let shared = plugin.as_ref().filter(|plugin| plugin.evals != own);
    let is_apart = |dir: &&PathBuf| shared.is_none_or(|plugin| !dir.starts_with(&plugin.evals));
    let mut read = Vec::new();
    for evals in [&own].into_iter().chain(folders.iter().filter(is_apart)) {
        let alone = PluginEvals {
            name: name.unwrap_or_default().to_owned(),
            evals: evals.clone(),
            skills: 1,
        };
        for dir in case_dirs(evals, 0)? {
            match CaseFolder::read(&dir) {
                Ok(folder) => folder.add_to(import, &alone)?,
                Err(problem) if *evals != own => import.suite.notes.push(left_out("case", problem)),
                Err(problem) => return Err(problem),
            }
            read.push(dir);
        }
    }
    let Some(plugin) = shared else {
        return Ok(read);
    };
    for dir in case_dirs(&plugin.evals, 0)? {
        match CaseFolder::read(&dir) {
            Ok(folder) => folder.add_to(import, plugin)?,
            // It may be another skill's case.
            Err(problem) if plugin.skills > 1 => import.suite.notes.push(left_out("case", problem)),
            Err(problem) => return Err(problem),
        }
        read.push(dir);
    }
    Ok(read)
}

/// A folder of cases, and how many skills it serves.
struct PluginEvals {
    /// The plugin's, or empty outside one.
    name: String,
    evals: PathBuf,
    skills: usize,
}

impl PluginEvals {
    fn of(skill: &Path) -> Option<Self> {
        let has_manifest = |root| Some((root, manifest_in(root)?));
        let (root, manifest) = skill
            .ancestors()
            .take(LEVELS_TO_PLUGIN)
            .find_map(has_manifest)?;
        let manifest: serde_json::Value = text::read(&manifest, SizeLimit::SETTINGS)
            .ok()
            .and_then(|json| serde_json::from_str(&json).ok())
            .unwrap_or_default();
        let evals = manifest["experimental"]["evals"]
            .as_str()
            .filter(|dir| stays_inside(Path::new(dir)));
        let evals = root.join(evals.unwrap_or("evals"));
        let skills = if root == skill || !evals.is_dir() {
            1
        } else {
            children(skill.parent()?)
                .ok()?
                .iter()
                .filter(|dir| dir.is_dir())
                .count()
        };
        Some(Self {
            name: manifest["name"].as_str().unwrap_or("plugin").to_owned(),
            evals,
            skills,
        })
    }
}

fn manifest_in(root: &Path) -> Option<PathBuf> {
    let places = [".claude-plugin/plugin.json", "plugin.json"].map(|name| root.join(name));
    places.into_iter().find(|file| file.is_file())
}

fn case_dirs(dir: &Path, depth: usize) -> Result<Vec<PathBuf>, Diagnostic> {
    let inside = children(dir)?;
    let is_case_file =
        |path: &PathBuf| path.ends_with(PROMPT) || CASE.iter().any(|name| path.ends_with(name));
    if depth > 0 && inside.iter().any(is_case_file) {
        return Ok(vec![dir.to_owned()]);
    }
    let mut found = Vec::new();
    for path in inside {
        let is_other = NOT_CASES.iter().any(|name| path.ends_with(name));
        let is_folder = path
            .symlink_metadata()
            .is_ok_and(|kind| kind.is_dir() || (depth == 0 && kind.is_symlink()));
        if depth < MAX_DEPTH && is_folder && !is_other {
            found.extend(case_dirs(&path, depth + 1)?);
        }
    }
    Ok(found)
}

#[derive(Default)]
struct CaseFolder {
    dir: PathBuf,
    /// The file that holds the request.
    source: PathBuf,
    request: String,
    /// The maps of settings, each with its file.
    settings: Vec<(PathBuf, YamlNode)>,
    graders: Vec<ImportedGrader>,
}

impl CaseFolder {
    fn read(dir: &Path) -> Result<Self, Diagnostic> {
        let mut folder = Self {
            dir: dir.to_owned(),
            source: dir.join(PROMPT),
            ..Self::default()
        };
        if let Some(path) = CASE
            .iter()
            .map(|name| dir.join(name))
            .find(|path| path.exists())
        {
            let root = yaml::tree(&path, &text::read(&path, SizeLimit::CASES)?)?;
            for fields in root.get("graders").into_iter().flat_map(YamlNode::items) {
                let name = fields
                    .get("name")
                    .and_then(filled)
                    .unwrap_or("unnamed")
                    .to_owned();
                folder
                    .graders
                    .push(ImportedGrader::new(&path, name, fields.clone(), ""));
            }
            let maps = [root.get("execution"), root.get("context"), Some(&root)]
                .into_iter()
                .flatten();
            folder
                .settings
                .extend(maps.map(|map| (path.clone(), map.clone())));
            folder.request = folder
                .setting("prompt")
                .and_then(|(_, prompt)| filled(prompt))
                .unwrap_or_default()
                .to_owned();
            folder.source = path;
        }
        let prompt = dir.join(PROMPT);
        if prompt.exists() {
            let document = markdown(&prompt)?;
            if !document.body.trim().is_empty() {
                folder.request = text::nfc(document.body.trim());
                folder.source = prompt.clone();
            }
            folder.settings.insert(0, (prompt, document.fields));
        }
        for path in children(&dir.join("graders"))?
            .into_iter()
            .filter(|path| ending(path) == "md" && stem(path) != "readme")
        {
            let document = markdown(&path)?;
            folder.graders.push(ImportedGrader::new(
                &path,
                stem(&path),
                document.fields,
                &document.body,
            ));
        }
        if folder.request.is_empty() {
            return Err(Diagnostic::new(&folder.source, "the case has no prompt")
                .line(1)
                .fix("write it in prompt.md, or as `execution.prompt` in case.yaml"));
        }
        Ok(folder)
    }

    fn setting(&self, key: &str) -> Option<(&Path, &YamlNode)> {
        for (path, map) in &self.settings {
            if let Some(node) = map.get(key)
                && !node.is_empty()
            {
                return Some((path, node));
            }
        }
        None
    }

    fn add_to(&self, import: &mut SuiteImport, plugin: &PluginEvals) -> Result<(), Diagnostic> {
        let Some(kind) = self.kind(import, plugin)? else {
            return Ok(());
        };
        if let Some((path, history)) = self.setting("history_file") {
            let problem = history.problem(
                path,
                "a trial cannot resume the conversation in `history_file`",
            );
            import.suite.notes.push(left_out(
                "case",
                problem.fix("put what the request needs in its prompt"),
            ));
            return Ok(());
        }
        for (path, map) in &self.settings {
            let keys = map.entries().iter().map(|(key, _)| key);
            for key in keys.filter(|key| !TAKEN.contains(&key.text().unwrap_or_default())) {
                import.drop_key(path, key);
            }
        }
        let is_unread = |file: &PathBuf| {
            ending(file) == "md" && !file.ends_with(PROMPT) && stem(file) != "readme"
        };
        let unread = children(&self.dir)?.into_iter().find(is_unread);
        if self.graders.is_empty()
            && let Some(file) = unread
        {
            let problem = Diagnostic::new(
                file,
                "it is no grader, so its case measures only whether the skill loads",
            );
            import.suite.notes.push(left_out(
                "file",
                problem.fix("move it to `graders`, with `type: llm` in its frontmatter"),
            ));
        }
        let mut tools = Vec::new();
        for dir in self
            .dir
            .ancestors()
            .take_while(|dir| dir.starts_with(&plugin.evals))
        {
            tools.extend(mocks::read(
                import,
                &dir.join("mocks"),
                Some(&*plugin.name).filter(|name| !name.is_empty()),
            )?);
        }
        let mut case = import.case(&self.request, tools);
        case.max_turns = self
            .setting("max_turns")
            .and_then(|(_, turns)| inputs::max_turns(turns));
        self.seed(&mut case)?;
        let is_input = |dir: &PathBuf| {
            dir.is_dir()
                && !["graders", "mocks", "results"]
                    .iter()
                    .any(|it| dir.ends_with(it))
        };
        let input = children(&self.dir)?.into_iter().find(is_input);
        if case.fixture.files.is_empty()
            && let Some(dir) = input
        {
            let problem =
                Diagnostic::new(dir, "its case does not name it, so trials lack its files");
            import
                .suite
                .notes
                .push(left_out("folder", problem.fix("list it under `add_dirs`")));
        }
        for grader in &self.graders {
            grader.add_to(import, &mut case)?;
        }
        import.add(&self.source, kind, case);
        Ok(())
    }

    /// What the case is to this skill, or `None` if it is another skill's.
    fn kind(
        &self,
        import: &mut SuiteImport,
        plugin: &PluginEvals,
    ) -> Result<Option<CaseKind>, Diagnostic> {
        let loads: Vec<_> = self
            .graders
            .iter()
            .filter_map(|grader| grader.load().transpose())
            .collect::<Result<_, _>>()?;
        let prefix = if plugin.name.is_empty() {
            "plugin"
        } else {
            &plugin.name
        };
        let names = [bare(import.owner.id)]
            .into_iter()
            .chain(import.owner.alias);
        let calls: Vec<_> = names
            .flat_map(|name| {
                [
                    format!(r#"{{"skill":"{name}"}}"#),
                    format!(r#"{{"skill":"{prefix}:{name}"}}"#),
                ]
            })
            .collect();
        let means_us = |pattern: &crate::library::cases::CheckPattern| {
            calls.iter().any(|call| pattern.is_match(call) == Ok(true))
        };
        let named = loads
            .iter()
            .find(|load| load.input.as_ref().is_some_and(means_us));
        let forbids_any = loads
            .iter()
            .find(|load| load.input.is_none() && !load.wanted);
        if let Some(load) = named.or(forbids_any) {
            return Ok(Some(label::kind(load.wanted)));
        }
        if plugin.skills > 1 && loads.iter().any(|load| load.input.is_some()) {
            return Ok(None);
        }
        let folders = self
            .dir
            .strip_prefix(&plugin.evals)
            .unwrap_or(&self.dir)
            .iter()
            .filter_map(|name| name.to_str());
        let labels: Vec<_> = folders
            .chain(self.settings.iter().flat_map(|(_, map)| label::names(map)))
            .collect();
        if plugin.skills <= 1 || labels.iter().any(|label| import.is_named(label)) {
            for (path, map) in &self.settings {
                if let Some(wanted) = label::stated(import, path, map)? {
                    return Ok(Some(label::kind(wanted)));
                }
            }
            if let Some(load) = loads.iter().find(|load| load.input.is_none()) {
                return Ok(Some(label::kind(load.wanted)));
            }
            let place = Diagnostic::new(&self.source, "");
            let wanted = label::by_name(import, place, false, labels.into_iter());
            return Ok(wanted.map(label::kind));
        }
        if !labels
            .iter()
            .any(|label| import.owner.dir.with_file_name(label).is_dir())
        {
            let problem = Diagnostic::new(
                &self.source,
                "it does not say which of the plugin's skills it is for",
            )
            .fix(
                "add the skill's name to `tags`, or a `tool_used: Skill` grader with `input_match`",
            );
            import.suite.notes.push(left_out("case", problem));
        }
        Ok(None)
    }

    /// Gives `case` the folders of `add_dirs`, and the scaffold script as its setup.
    fn seed(&self, case: &mut Case) -> Result<(), Diagnostic> {
        let resolve = |path: &Path, node: &YamlNode| {
            let written = node.expect_text(path, "a path")?.trim().to_owned();
            let source = resolve_inside(&self.dir, &written).map_err(|why| {
                node.problem(path, why)
                    .fix("name a path inside the case's folder")
            })?;
            Ok::<_, Diagnostic>((written, source))
        };
        if let Some((path, dirs)) = self.setting("add_dirs") {
            for dir in dirs.items() {
                let (written, source) = resolve(path, dir)?;
                inputs::copy(&source, Path::new(&written), &self.dir, case)?;
            }
        }
        if let Some((path, script)) = self.setting("scaffold_script") {
            // The script may copy from beside itself, and the sandbox cannot see the case's folder.
            let (written, _) = resolve(path, script)?;
            for beside in children(&self.dir)? {
                let name = beside.file_name().unwrap_or_default().to_string_lossy();
                if ![PROMPT, CASE[0], CASE[1], "graders", "mocks"].contains(&&*name)
                    && let Ok(source) = resolve_inside(&self.dir, &name)
                {
                    inputs::copy(
                        &source,
                        &Path::new(SCAFFOLD_DIR).join(&*name),
                        &self.dir,
                        case,
                    )?;
                }
            }
            let quoted = shlex::try_quote(&written).unwrap_or_default();
            case.setup = Some(format!(
                r#"d=$(mktemp -d) && mv {SCAFFOLD_DIR} "$d/case" && bash "$d/case/"{quoted} && rm -rf "$d""#
            ));
        }
        Ok(())
    }
}

/// Unlike a skill, a case with broken frontmatter is refused: it would be scored by the wrong rule.
fn markdown(path: &Path) -> Result<Document, Diagnostic> {
    let mut document = Document::parse(path, &text::read(path, SizeLimit::MARKDOWN)?)?;
    match document.sloppy.take() {
        Some(problem) => Err(problem),
        None => Ok(document),
    }
}
