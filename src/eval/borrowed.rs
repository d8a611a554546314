//! The files that a skill uses in another skill's folder. An edit to one is an edit to both skills.

use std::collections::BTreeMap;
use std::path::Path;

use crate::library::{Pointers, SKILL_FILE, SkillBundle};

/// The places that `pointers` name in a skill, and that differ between its versions. `new` is `None` if it is deleted.
pub fn edited<'a>(
    pointers: &'a Pointers,
    old: &SkillBundle,
    new: Option<&SkillBundle>,
) -> Vec<&'a Path> {
    let differs = |place: &&Path| {
        let now = new.map(|new| files_at(place, new)).unwrap_or_default();
        files_at(place, old) != now
    };
    let places = pointers.places_in(&old.skill);
    places.into_iter().filter(differs).collect()
}

fn files_at<'a>(place: &Path, bundle: &'a SkillBundle) -> BTreeMap<&'a Path, &'a [u8]> {
    let mut files = BTreeMap::from([(Path::new(SKILL_FILE), bundle.skill.source.as_bytes())]);
    for file in &bundle.contents.0 {
        files.insert(&file.place, &file.bytes);
    }
    files.retain(|file, _| file.starts_with(place));
    files
}
