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
    let owner = import.owner;
    let beside = path.parent().unwrap_or(path);
    let commands: Vec<_> = fields(entry, &["commands"])
        .flat_map(YamlNode::items)
        .filter_map(filled)
        .collect();
    if dialect == Dialect::Common {
        // Elsewhere the word may mean the commands that are expected.
        for _ in commands.iter() {
            import.drop_field(entry.problem(path, ""), "`commands`".to_owned());
        }
    } else if !commands.is_empty() {
        case.setup = Some(
            Vec::from_iter(commands.iter().map(|command| format!("({command}\n)"))).join(" && "),
        );
        if commands.iter().any(|command| command.contains("://")) {
            let note = entry.problem(
                path,
                "a case's setup commands use the network, which trials lack",
            );
            import.note_once(note.fix("read the commands, and then pass --allow-network"));
        }
    }
    // Beside SKILL.md, this would hand the skill to both sides.
    if fields(entry, &["copytestfiles"]).any(|flag| flag.flag() == Some(true))
        && beside != owner.dir
    {
        case.fixture = FolderListing::of(beside, beside, &|place| {
            Some(place.as_os_str()) == path.file_name()
        })?;
    }
    let Some(files) = fields(entry, &["files"]).next() else {
        return Ok(None);
    };
    let inside = |node: &YamlNode| match filled(node)
        .map(|written| PathBuf::from(written.replace('\\', "/")))
    {
        Some(place) if stays_inside(&place) => Ok(PathBuf::from(slashed(&place))),
        Some(place) => Err(node
            .problem(
                path,
                format!("`{}` leaves the skill's folder", place.display()),
            )
            .fix("use a relative path without `..`")),
        None => Err(node
            .problem(path, "an item of `files` names no file")
            .fix("write its path from the skill's folder")),
    };
    let name_of = |item| fields(item, &["path", "name", "src"]).next();
    let mut copies = Vec::new();
    for item in files.items().iter().filter(|item| item.text() != Some("")) {
        let from = fields(item, &["source", "src"]).find_map(filled);
        if let Some((from, to)) = from.zip(fields(item, &["dest", "path"]).next()) {
            let place = if filled(to).is_some_and(|to| to == "." || to == "./") {
                PathBuf::new()
            } else {
                inside(to)?
            };
            let written = PathBuf::from(from.replace('\\', "/"));
            let bases = [beside.to_owned(), owner.dir.to_owned()];
            let source = locate(&written, &bases, owner.dir)
                .and_then(|(base, within)| base.join(within).canonicalize().ok());
            let Some(source) = source else {
                return Ok(Some(absent(item, path, from)));
            };
            // A path may go round by the repository's top, so long as it ends among the cases or in the skill.
            let bound = [beside, owner.dir].into_iter().find(|base| {
                base.canonicalize()
                    .is_ok_and(|base| source.starts_with(base))
            });
            let leaves = || {
                item.problem(
                    path,
                    format!("`{from}` leaves the skill's folder and that of its cases"),
                )
            };
            copy(
                &source,
                &place,
                bound.ok_or_else(|| leaves().fix("put a copy beside the case file"))?,
                case,
            )?;
            continue;
        }
        match (name_of(item), item.get("content").and_then(YamlNode::text)) {
            (Some(name), Some(content)) => drop(
                case.files
                    .insert(slashed(&inside(name)?), content.to_owned()),
            ),
            (None, _) if item.text().is_none() => {
                for (name, content) in item.entries() {
                    case.files.insert(
                        slashed(&inside(name)?),
                        content.expect_text(path, "a file's content")?.to_owned(),
                    );
                }
            }
            (name, _) => copies.push((item, inside(name.unwrap_or(item))?)),
        }
    }
    // `evals/files/` means nothing in the work dir, unless the request spells it out.
    let first = copies.first().map_or(Path::new(""), |(_, written)| written);
    let common = first.ancestors().skip(1).find(|dir| {
        copies
            .iter()
            .all(|(_, written)| written != dir && written.starts_with(dir))
    });
    let above = beside.with_file_name("");
    let bases = [
        owner.dir.to_owned(),
        beside.to_owned(),
        beside.join("files"),
        beside.join("fixtures"),
        above.join("fixtures"),
        above,
    ];
    let mut unnamed = Vec::new();
    for (item, written) in &copies {
        let Some((base, within)) = locate(written, &bases, owner.dir) else {
            return Ok(Some(absent(item, path, &written.to_string_lossy())));
        };
        let source = resolve_inside(base, &within.to_string_lossy())
            .map_err(|why| item.problem(path, why).fix("replace the link with a copy"))?;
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
        case.fixture
            .executables
            .extend(is_executable(&metadata).then(|| place.to_owned()));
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
