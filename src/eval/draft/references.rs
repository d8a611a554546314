//! The files beside a SKILL.md that a drafter is shown, within a limit and without secrets.

use std::path::Path;

use crate::base::text::folder::slashed;
use crate::base::text::{self, SizeLimit, secrets};
use crate::library::{DocParts, Skill};

/// The most that is shown of all the files together, and of any one.
const ALL_CHARS: usize = 40_000;
const FILE_CHARS: usize = 16_000;
/// Less than this of a file would tell nothing.
const LEAST_CHARS: usize = 500;
const MOST_FILES: usize = 60;

const DOCUMENTS: [&str; 4] = ["md", "mdx", "markdown", "rst"];
/// A script shows which calls a scripted program must answer.
const SCRIPTS: [&str; 8] = ["py", "sh", "bash", "js", "mjs", "cjs", "ts", "rb"];
/// Settings with keys in them are kept in these forms too, so they are read only in `DATA_FOLDERS`.
const DATA: [&str; 9] = [
    "txt", "json", "yaml", "yml", "csv", "tsv", "sql", "xml", "html",
];
const DATA_FOLDERS: [&str; 7] = [
    "references",
    "reference",
    "resources",
    "docs",
    "assets",
    "templates",
    "examples",
];

/// No file is shown that has one of these in its path.
const PRIVATE_NAMES: [&str; 4] = ["secret", "credential", "passw", ".local."];
/// Nor one with these, unless it is a document: `auth.md` is a guide, and `auth.json` a login.
const SETTINGS_NAMES: [&str; 8] = [
    "token", "key", "auth", "env", "config", "settings", "cookie", "account",
];

pub struct ReferenceFile {
    pub name: String,
    /// `None` if there was no room for it, or it cannot be read.
    pub text: Option<String>,
}

/// In the order in which they get room.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Document,
    Data,
    Script,
}

/// Those that the skill's text names come first.
pub fn of(skill: &Skill) -> Vec<ReferenceFile> {
    if let Some(doc) = &skill.memory {
        return imports_of(doc);
    }
    // A folder that cannot be listed is reported when the skill is tried.
    let Ok(bundle) = skill.bundle() else {
        return Vec::new();
    };
    let mut files = bundle.files.files;
    files.retain(|(place, source)| kind(place).is_some() && is_what_it_seems(place, source, skill));
    files.sort_by_key(|(place, _)| (!is_cited(place, skill), kind(place)));

    let mut room = ALL_CHARS;
    let mut shown = Vec::new();
    for (place, source) in files.iter().take(MOST_FILES) {
        let text = read(source, room.min(FILE_CHARS));
        room -= text.as_deref().map_or(0, text::chars).min(room);
        let name = slashed(place);
        shown.push(ReferenceFile { name, text });
    }
    shown
}

fn imports_of(doc: &DocParts) -> Vec<ReferenceFile> {
    let mut room = ALL_CHARS;
    let mut shown = Vec::new();
    // A doc's imports often lie in `.claude`, so the folders are not held against them.
    let may_show = |path: &Path| {
        path.file_name()
            .is_some_and(|name| kind(name.as_ref()).is_some())
    };
    let imports = doc.files.iter().skip(1);
    let open =
        imports.filter(|it| !it.is_ignored && may_show(it.label.as_ref()) && may_show(&it.real));
    for file in open.take(MOST_FILES) {
        let text = excerpt(&file.text, room.min(FILE_CHARS));
        room -= text.as_deref().map_or(0, text::chars).min(room);
        let name = file.label.clone();
        shown.push(ReferenceFile { name, text });
    }
    shown
}

fn read(source: &Path, room: usize) -> Option<String> {
    excerpt(&text::read(source, SizeLimit::MARKDOWN).ok()?, room)
}

fn excerpt(whole: &str, room: usize) -> Option<String> {
    if room < LEAST_CHARS {
        return None;
    }
    // Masked before it is cut, since half a key has no shape to be known by.
    Some(text::clip(secrets::mask_credentials(whole).trim(), room))
}

fn is_cited(place: &Path, skill: &Skill) -> bool {
    let name = place.file_name().unwrap_or_default().to_string_lossy();
    skill.document.body.contains(&text::nfc(&name))
}

/// A link is judged by what it leads to as well, or `notes.md` could be a `.env`.
fn is_what_it_seems(place: &Path, source: &Path, skill: &Skill) -> bool {
    [&skill.dir, &skill.root].into_iter().any(|folder| {
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        source
            .strip_prefix(folder)
            .is_ok_and(|target| kind(target) == kind(place))
    })
}

/// What the file at `place` is, or `None` if it is not to be shown.
fn kind(place: &Path) -> Option<Kind> {
    let path = slashed(place).to_lowercase();
    let parts: Vec<&str> = path.split('/').collect();
    let (name, folders) = parts.split_last()?;
    let (stem, ending) = name.rsplit_once('.')?;

    let is_hidden = parts.iter().any(|part| part.starts_with('.'));
    let is_private = PRIVATE_NAMES.iter().any(|word| path.contains(word));
    let is_installed = folders.contains(&"node_modules") || folders.contains(&"site-packages");
    if is_hidden || is_private || is_installed || stem == "license" {
        return None;
    }
    if DOCUMENTS.contains(&ending) {
        return Some(Kind::Document);
    }
    if SETTINGS_NAMES.iter().any(|word| stem.contains(word)) {
        return None;
    }
    let is_in_data_folder = folders.iter().any(|folder| DATA_FOLDERS.contains(folder));
    if DATA.contains(&ending) && is_in_data_folder {
        Some(Kind::Data)
    } else if SCRIPTS.contains(&ending) {
        Some(Kind::Script)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guides_reference_data_and_scripts_are_shown() {
        for (place, expected) in [
            ("FORMS.md", Kind::Document),
            ("references/auth.md", Kind::Document),
            ("references/hosts.csv", Kind::Data),
            ("scripts/fetch_comments.py", Kind::Script),
        ] {
            assert_eq!(kind(place.as_ref()), Some(expected), "{place}");
        }
    }

    #[test]
    fn a_file_in_which_keys_are_kept_is_not_shown() {
        for place in [
            ".env",
            "prod.env",
            "scripts/.env.sh",
            ".private/notes.md",
            "data.json",
            "id_rsa",
            "assets/server.pem",
            "assets/service-account.json",
            "references/api_key.txt",
            "references/Secrets.md",
            "notes.local.md",
            "scripts/config.py",
        ] {
            assert_eq!(kind(place.as_ref()), None, "{place}");
        }
    }
}
