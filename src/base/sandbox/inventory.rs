//! The names of the programs and packages that a trial's commands can find.

use std::collections::HashSet;
use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// The programs on `path`, the Python packages beside them, and the Node packages on `NODE_PATH`.
pub fn installed_names(path: &OsStr) -> HashSet<String> {
    let mut names = HashSet::new();
    let mut prefixes = Vec::from_iter(env::home_dir().map(|home| home.join(".local")));
    for dir in env::split_paths(path) {
        for program in entries(&dir) {
            if let Some(name) = name_of(&program) {
                names.insert(name.to_owned());
            }
        }
        if let Some(prefix) = dir.parent() {
            // A version manager's shims stand for the installations beside them.
            if dir.ends_with("shims") {
                prefixes.extend(entries(&prefix.join("versions")));
                prefixes.extend(entries(&prefix.join("installs/python")));
            }
            prefixes.push(prefix.to_owned());
        }
    }
    let node_path = env::var_os("NODE_PATH").unwrap_or_default();
    let mut libraries: Vec<_> = env::split_paths(&node_path).collect();
    libraries.extend(prefixes.iter().flat_map(|prefix| python_libraries(prefix)));
    for package in libraries.iter().flat_map(|library| entries(library)) {
        // Such as `six.py`, or the scope `@acme`.
        let name =
            name_of(&package).and_then(|name| name.trim_start_matches('@').split('.').next());
        names.extend(name.map(str::to_owned));
    }
    names.remove("");
    names
}

fn python_libraries(prefix: &Path) -> Vec<PathBuf> {
    let mut versions = entries(&prefix.join("lib"));
    versions.retain(|dir| name_of(dir).is_some_and(|name| name.starts_with("python")));
    let libraries = versions
        .iter()
        .flat_map(|dir| [dir.join("site-packages"), dir.join("dist-packages")]);
    libraries.collect()
}

fn entries(dir: &Path) -> Vec<PathBuf> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).collect()
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
