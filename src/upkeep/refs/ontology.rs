//! `ontology.yaml`: the two-level vocabulary, and the relations that no entry states.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::RefName;
use crate::base::text::yaml::{self, YamlNode, YamlValue};
use crate::base::text::{self, Diagnostic, SizeLimit};

pub struct Ontology {
    pub path: PathBuf,
    /// Each broad concept with its narrower ones, as written.
    pub levels: Vec<(RefName, Vec<RefName>)>,
    pub opposes: Vec<[RefName; 2]>,
    /// New, old.
    pub supersedes: Vec<[RefName; 2]>,
}

impl Ontology {
    pub fn read(path: PathBuf) -> Result<Self, Diagnostic> {
        let root = yaml::tree(&path, &text::read(&path, SizeLimit::SETTINGS)?)?;
        root.expect_keys(&path, "key", &["concepts", "opposes", "supersedes"])?;
        let levels = lists(&path, &root, "concepts", "broad: [narrow, narrow]")?;
        let supersedes = lists(&path, &root, "supersedes", "new: old")?;
        if let Some((new, _)) = supersedes.iter().find(|(_, olds)| olds.is_empty()) {
            let message = format!("`{}` supersedes nothing", new.name);
            return Err(Diagnostic::new(&path, message)
                .line(new.line)
                .fix("write it as `new: old`"));
        }
        let supersedes = supersedes
            .into_iter()
            .flat_map(|(new, olds)| olds.into_iter().map(move |old| [new.clone(), old]))
            .collect();
        let pair = |node: &YamlNode| match node.items() {
            [a, b] => Ok([name(&path, a)?, name(&path, b)?]),
            _ => Err(node
                .problem(&path, "each item of `opposes` must be a pair")
                .fix("write it as `- [one, other]`")),
        };
        let opposes = root
            .get("opposes")
            .into_iter()
            .flat_map(YamlNode::items)
            .map(pair)
            .collect::<Result<_, _>>()?;
        Ok(Self {
            path,
            levels,
            opposes,
            supersedes,
        })
    }

    /// Both levels.
    pub fn concepts(&self) -> BTreeSet<&str> {
        let names = self
            .levels
            .iter()
            .flat_map(|(broad, narrower)| narrower.iter().chain([broad]));
        names.map(|concept| concept.name.as_str()).collect()
    }

    /// `concept` and the narrower ones under it.
    pub fn within(&self, concept: &str) -> anyhow::Result<BTreeSet<&str>> {
        let concept = text::nfc(concept.trim());
        let known = self.concepts();
        let Some(&concept) = known.get(concept.as_str()) else {
            let hint = text::did_you_mean(&concept, known.iter().copied());
            anyhow::bail!(
                Diagnostic::new(&self.path, format!("unknown concept `{concept}`{hint}"))
                    .fix("use one that is listed under `concepts`")
            );
        };
        let below = self
            .levels
            .iter()
            .filter(|(broad, _)| broad.name == concept)
            .flat_map(|(_, narrower)| narrower);
        Ok(below
            .map(|narrow| narrow.name.as_str())
            .chain([concept])
            .collect())
    }
}

/// A section that maps a name to one name or a list of them.
fn lists(
    path: &Path,
    root: &YamlNode,
    key: &str,
    shape: &str,
) -> Result<Vec<(RefName, Vec<RefName>)>, Diagnostic> {
    let Some(section) = root.get(key) else {
        return Ok(Vec::new());
    };
    let misshapen = |node: &YamlNode, message: String| {
        node.problem(path, message)
            .fix(format!("write lines of `{shape}`"))
    };
    if !matches!(section.value, YamlValue::Map(_) | YamlValue::Empty) {
        return Err(misshapen(section, format!("`{key}` must be a map")));
    }
    let item = |node: &YamlNode| match node.value {
        YamlValue::Map(_) | YamlValue::List(_) => {
            Err(misshapen(node, format!("`{key}` has only two levels")))
        }
        _ => name(path, node),
    };
    let line = |(head, list): &(YamlNode, YamlNode)| {
        Ok((
            name(path, head)?,
            list.items().iter().map(item).collect::<Result<_, _>>()?,
        ))
    };
    section.entries().iter().map(line).collect()
}

fn name(path: &Path, node: &YamlNode) -> Result<RefName, Diagnostic> {
    let name = node.expect_text(path, "a name")?.trim();
    if name.contains(',') {
        return Err(node
            .problem(path, format!("`{name}` is read as one name"))
            .fix("put a list in brackets: `[a, b]`"));
    }
    Ok(RefName {
        name: name.to_owned(),
        line: node.line,
    })
}
