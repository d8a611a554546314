//! How skills are related to each other, and to the references.

use std::collections::{BTreeSet, HashSet};

use crate::base::similar::Corpus;
use crate::library::Library;
use crate::upkeep::refs::Refs;

/// A kind of relation between a skill and something else, as the graph draws it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SkillRelation {
    /// Its SKILL.md names another skill.
    Mentions,
    /// Two descriptions are close enough to compete for a request.
    Resembles,
    /// Its SKILL.md names an entry's file.
    Cites,
    /// Its frontmatter lists a concept.
    Covers,
}

/// Each skill's id, with a relation and the name at its other end.
pub fn relations<'a>(
    library: &'a Library,
    refs: Option<&'a Refs>,
) -> BTreeSet<(&'a str, SkillRelation, &'a str)> {
    let concepts = refs
        .map(|refs| refs.ontology.concepts())
        .unwrap_or_default();
    let mut relations = BTreeSet::new();
    for skill in &library.skills {
        let words: HashSet<&str> = skill
            .source
            .split(|c: char| !c.is_alphanumeric() && !"-_".contains(c))
            .collect();
        let listed = crate::upkeep::lint::related_skills(skill);
        for other in library.skills.iter().filter(|other| other.id != skill.id) {
            let name = other.id.rsplit(':').next().unwrap_or_default();
            let is_named = words.contains(name) && is_meant_as_a_skill(name, &skill.source);
            if is_named || listed.iter().any(|listed| listed == name) {
                relations.insert((
                    skill.id.as_str(),
                    SkillRelation::Mentions,
                    other.id.as_str(),
                ));
            }
        }
        let cited = words.iter().filter_map(|word| refs?.entry(word));
        for entry in cited.filter(|entry| skill.source.contains(&format!("{}.md", entry.id))) {
            relations.insert((&skill.id, SkillRelation::Cites, &entry.id));
        }
        for concept in skill
            .document
            .list("concepts")
            .iter()
            .filter_map(|concept| concepts.get(concept.as_str()))
        {
            relations.insert((&skill.id, SkillRelation::Covers, concept));
        }
    }
    for group in Corpus::new(library.skills.iter().map(|skill| &skill.description)).groups() {
        let id = |at: usize| library.skills[at].id.as_str();
        relations.extend(
            group
                .windows(2)
                .map(|pair| (id(pair[0]), SkillRelation::Resembles, id(pair[1]))),
        );
    }
    relations
}

/// A name of one plain word, such as `pdf`, counts only where it is marked as a skill's.
fn is_meant_as_a_skill(name: &str, text: &str) -> bool {
    let marks = [
        format!("`{name}`"),
        format!("`/{name}`"),
        format!("{name} skill"),
        format!("../{name}/"),
    ];
    name.contains('-') || marks.iter().any(|mark| text.contains(mark))
}
