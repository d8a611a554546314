//! The source keeps to the map in docs/architecture.md.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use regex::Regex;

use crate::support::files_under;

fn sources() -> BTreeMap<PathBuf, String> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"));
    files
        .into_iter()
        .map(|(file, bytes)| (file, String::from_utf8(bytes).unwrap()))
        .collect()
}

fn captured<'a>(pattern: &Regex, text: &'a str) -> Vec<&'a str> {
    pattern
        .captures_iter(text)
        .map(|found| found.get(1).unwrap().as_str())
        .collect()
}

#[test]
fn a_folder_uses_only_those_listed_before_it() {
    let sources = sources();
    let folders = captured(
        &Regex::new(r"(?m)^mod (\w+);").unwrap(),
        &sources[Path::new("lib.rs")],
    );
    assert_eq!(folders.len(), 9);
    let place = |name: &str| folders.iter().position(|folder| *folder == name);
    let uses = Regex::new(r"crate::(\w*)").unwrap();
    let mut upward = Vec::new();
    for (file, source) in &sources {
        let own = place(file.iter().next().unwrap().to_str().unwrap());
        let wrong = captured(&uses, source)
            .into_iter()
            .filter(|used| place(used).is_none() || place(used) > own);
        upward.extend(wrong.map(|used| format!("{} uses {used}", file.display())));
    }
    assert!(upward.is_empty(), "{upward:#?}");
}

#[test]
fn no_public_type_name_means_two_things() {
    let sources = sources();
    let defines = Regex::new(r"(?m)^pub\S* (?:struct|enum|trait|type) (\w+)").unwrap();
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    for (file, source) in &sources {
        for name in captured(&defines, source) {
            homes.entry(name).or_default().push(file);
        }
    }
    assert!(homes.len() > 100);
    homes.retain(|_, files| files.len() > 1);
    assert!(homes.is_empty(), "{homes:#?}");
}
