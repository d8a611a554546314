//! The files that an imported case hands to the agent.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use super::dialects::Dialect;
use super::fields::{fields, filled};
use super::suite::SuiteImport;
use crate::base::text::Diagnostic;
use crate::base::text::folder::{FolderListing, is_executable, slashed, stays_inside};
use crate::base::text::yaml::YamlNode;
use crate::library::cases::{Case, MOST_TURNS, resolve_inside};

/// Where a scaffold script and the files beside it lie in the work dir, until it has run.
pub const SCAFFOLD_DIR: &str = ".skillsift-scaffold";

/// A case's own limit, up to the most that our format allows.
pub fn max_turns(node: &YamlNode) -> Option<u32> {
    filled(node)?
        .parse()
        .ok()
        .filter(|turns| *turns > 0)
        .map(|turns: u32| turns.min(MOST_TURNS))
}

/// Gives `case` the files and commands of `entry`. A file that is not there comes back as `Some`: repositories often
/// leave large inputs out, which spoils that case alone.
pub fn attach(
    import: &mut SuiteImport,
    path: &Path,
    entry: &YamlNode,
    dialect: Dialect,
    case: &mut Case,
) -> Result<Option<Diagnostic>, Diagnostic> {
    add_commands(import, path, entry, dialect, case);
    let inputs = InputPlaces {
        case_file: path,
        beside: path.parent().unwrap_or(path),
        skill: import.owner.dir,
    };
    let copies_all = fields(entry, &["copytestfiles"]).any(|flag| flag.flag() == Some(true));
    // Beside SKILL.md, this would hand the skill to both sides.
    if copies_all && inputs.beside != inputs.skill {
        let is_case_file = |place: &Path| Some(place.as_os_str()) == path.file_name();
        case.fixture = FolderListing::of(inputs.beside, inputs.beside, &is_case_file)?;
    }
    let Some(files) = fields(entry, &["files"]).next() else {
        return Ok(None);
    };
    let mut listed = Vec::new();
    for item in files.items().iter().filter(|item| item.text() != Some("")) {
        if let Some(from) = fields(item, &["source", "src"]).find_map(filled)
            && let Some(to) = fields(item, &["dest", "path"]).next()
        {
            if let Some(missing) = inputs.copy_renamed(item, from, to, case)? {
                return Ok(Some(missing));
            }
            continue;
        }
        let name = fields(item, &["path", "name", "src"]).next();
        let content = item.get("content").and_then(YamlNode::text);
        if let Some(name) = name
            && let Some(content) = content
        {
            case.files
                .insert(slashed(&inputs.relative(name)?), content.to_owned());
        } else if name.is_none() && item.text().is_none() {
            // A map from each file's name to its content.
            for (name, content) in item.entries() {
                let place = slashed(&inputs.relative(name)?);
                let content = content.expect_text(path, "a file's content")?;
                case.files.insert(place, content.to_owned());
            }
        } else {
            let written = inputs.relative(name.unwrap_or(item))?;
            listed.push(ListedFile { item, written });
        }
    }
    inputs.copy_listed(&listed, case)
}

fn add_commands(
    import: &mut SuiteImport,
    path: &Path,
    entry: &YamlNode,
    dialect: Dialect,
    case: &mut Case,
) {
    let commands: Vec<_> = fields(entry, &["commands"])
        .flat_map(YamlNode::items)
        .filter_map(filled)
        .collect();
    if commands.is_empty() {
        return;
    }
    if dialect == Dialect::Common {
        // In these formats the word may mean the commands that are expected.
        import.drop_field(entry.problem(path, ""), "`commands`".to_owned());
        return;
    }
    let subshells: Vec<_> = commands
        .iter()
        .map(|command| format!("({command}\n)"))
        .collect();
    case.setup = Some(subshells.join(" && "));
    if commands.iter().any(|command| command.contains("://")) {
        let note = entry.problem(
            path,
            "a case's setup commands use the network, which trials lack",
        );
        import.note_once(note.fix("read the commands, and then pass --allow-network"));
    }
}

/// An item of `files` that only names a file.
struct ListedFile<'a> {
    item: &'a YamlNode,
    written: PathBuf,
}

/// Where the inputs of one case file are looked for.
struct InputPlaces<'a> {
    case_file: &'a Path,
    /// The case file's folder.
    beside: &'a Path,
    skill: &'a Path,
}

impl InputPlaces<'_> {
    /// The path that `node` holds, which may not lead upwards.
    fn relative(&self, node: &YamlNode) -> Result<PathBuf, Diagnostic> {
        let Some(written) = filled(node) else {
            let problem = node.problem(self.case_file, "an item of `files` names no file");
            return Err(problem.fix("write its path from the skill's folder"));
        };
        let place = PathBuf::from(written.replace('\\', "/"));
        if !stays_inside(&place) {
            let message = format!("`{}` leaves the skill's folder", place.display());
            return Err(node
                .problem(self.case_file, message)
                .fix("use a relative path without `..`"));
        }
        Ok(PathBuf::from(slashed(&place)))
    }

    /// Copies an item that says where it goes. As with `attach`, `Some` is a file that is not there.
    fn copy_renamed(
        &self,
        item: &YamlNode,
        from: &str,
        to: &YamlNode,
        case: &mut Case,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let place = match filled(to) {
            Some("." | "./") => PathBuf::new(),
            _ => self.relative(to)?,
        };
        let written = PathBuf::from(from.replace('\\', "/"));
        let bases = [self.beside.to_owned(), self.skill.to_owned()];
        let source = locate(&written, &bases, self.skill)
            .and_then(|(base, within)| base.join(within).canonicalize().ok());
        let Some(source) = source else {
            return Ok(Some(absent(item, self.case_file, from)));
        };
        // A path may go round by the repository's top, so long as it ends among the cases or in the skill.
        let holds_source = |base: &&PathBuf| {
            base.canonicalize()
                .is_ok_and(|base| source.starts_with(base))
        };
        let Some(bound) = bases.iter().find(holds_source) else {
            let message = format!("`{from}` leaves the skill's folder and that of its cases");
            return Err(item
                .problem(self.case_file, message)
                .fix("put a copy beside the case file"));
        };
        copy(&source, &place, bound, case)?;
        Ok(None)
    }

    /// Copies `files`, and adds to the request those that it does not name. `Some` is one that is not there.
    fn copy_listed(
        &self,
        files: &[ListedFile],
        case: &mut Case,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let common = common_folder(files);
        let above = self.beside.with_file_name("");
        let bases = [
            self.skill.to_owned(),
            self.beside.to_owned(),
            self.beside.join("files"),
            self.beside.join("fixtures"),
            above.join("fixtures"),
            above,
        ];
        let mut unnamed = Vec::new();
        for ListedFile { item, written } in files {
            let Some((base, within)) = locate(written, &bases, self.skill) else {
                return Ok(Some(absent(
                    item,
                    self.case_file,
                    &written.to_string_lossy(),
                )));
            };
            let source = resolve_inside(base, &within.to_string_lossy()).map_err(|why| {
                item.problem(self.case_file, why)
                    .fix("replace the link with a copy")
            })?;
            // `evals/files/` means nothing in the work dir, unless the request spells it out.
            let short = common
                .and_then(|dir| written.strip_prefix(dir).ok())
                .unwrap_or(written);
            let place = if case.request.contains(&slashed(written)) {
                written
            } else {
                short
            };
            if !case.request.contains(&slashed(place)) {
                unnamed.push(slashed(place));
            }
            copy(&source, place, base, case)?;
        }
        if !unnamed.is_empty() {
            case.request += &format!("\n\nInput files: {}", unnamed.join(", "));
        }
        Ok(None)
    }
}

/// The deepest folder that holds all of `files`.
fn common_folder<'a>(files: &'a [ListedFile]) -> Option<&'a Path> {
    let mut folders = files.first()?.written.ancestors().skip(1);
    folders.find(|dir| {
        files
            .iter()
            .all(|file| file.written != *dir && file.written.starts_with(dir))
    })
}

/// The one of `bases` in which `written` lies, and its path from there. It may be written from that
/// base or from a folder above, such as the repository's top.
fn locate<'a>(
    written: &'a Path,
    bases: &'a [PathBuf],
    skill: &Path,
) -> Option<(&'a Path, &'a Path)> {
    if let Some(base) = bases.iter().find(|base| base.join(written).exists()) {
        return Some((base, written));
    }
    for lead in written.ancestors().skip(1) {
        let within = written.strip_prefix(lead).ok()?;
        for base in bases {
            // An installed skill keeps its folder's name, but not the folders that were above it.
            let leads_here =
                base.ends_with(lead) || base == skill && lead.file_name() == skill.file_name();
            if leads_here && base.join(within).exists() {
                return Some((base, within));
            }
        }
    }
    None
}

fn absent(item: &YamlNode, path: &Path, file: &str) -> Diagnostic {
    item.problem(path, format!("its file `{file}` does not exist"))
        .fix("add the file, or correct its path from the skill's folder")
}

/// Has the file or folder `source` copied to `place` in the work dir.
pub fn copy(source: &Path, place: &Path, bound: &Path, case: &mut Case) -> Result<(), Diagnostic> {
    if source.is_dir() {
        let listing = FolderListing::of(source, bound, &|_| false)?;
        case.fixture
            .executables
            .extend(listing.executables.iter().map(|inside| place.join(inside)));
        case.fixture.files.extend(
            listing
                .files
                .into_iter()
                .map(|(inside, from)| (place.join(inside), from)),
        );
    } else if let Some(metadata) = source.metadata().ok().filter(Metadata::is_file) {
        if is_executable(&metadata) {
            case.fixture.executables.push(place.to_owned());
        }
        case.fixture.files.retain(|(taken, _)| taken != place);
        case.fixture
            .files
            .push((place.to_owned(), source.to_owned()));
    } else {
        return Err(
            Diagnostic::new(source, "not a regular file").fix("replace it with a file or a folder")
        );
    }
    case.fixture.files.sort();
    case.fixture.executables.sort();
    Ok(())
}
