//! Puts another description in a SKILL.md, and changes nothing else.

use crate::base::text::{self, Diagnostic, yaml};
use crate::library::{Skill, SkillBundle, SkillRoot};

/// Agents list the two as one text, and that text is what was measured.
const REPLACED: [&str; 2] = ["description", "when_to_use"];

/// The skill as it would be with `description`.
pub fn described(bundle: &SkillBundle, description: &str) -> Result<SkillBundle, Diagnostic> {
    let old = &bundle.skill;
    if description == old.description {
        return Ok(bundle.clone());
    }
    let stuck = || {
        Diagnostic::new(
            &old.file,
            "cannot replace the description in this frontmatter",
        )
        .fix("write each field on a line of its own, as `key: value`")
    };
    let field =
        yaml::emit(&serde_json::json!({"description": description})).map_err(|_| stuck())?;
    let root = SkillRoot {
        dir: old.root.clone(),
        plugin: old.plugin.clone(),
    };
    let new = Skill::parse(&old.dir, &root, with_field(old, &field))?;
    let others = |skill: &Skill| {
        let fields = skill.document.fields.entries().iter();
        let others = fields.filter(|(key, _)| !REPLACED.contains(&key.text().unwrap_or_default()));
        others
            .map(|(key, value)| (key.to_json(), value.to_json()))
            .collect::<Vec<_>>()
    };
    if new.description != description
        || new.document.body != old.document.body
        || others(&new) != others(old)
    {
        return Err(stuck());
    }
    Ok(SkillBundle {
        skill: new,
        hash: text::digest(format!("{}{description}", bundle.hash)),
        ..bundle.clone()
    })
}

fn with_field(skill: &Skill, field: &str) -> String {
    let document = &skill.document;
    if document.header_line.is_none() {
        return format!("---\n{field}---\n{}", skill.source);
    }
    let mut lines: Vec<&str> = skill.source.split_inclusive('\n').collect();
    let fence = document.body_line - 2;
    let starts = || {
        document
            .fields
            .entries()
            .iter()
            .map(|(key, _)| key.line - 1)
    };
    for start in REPLACED
        .iter()
        .filter_map(|key| document.line_of(key))
        .map(|line| line - 1)
    {
        let end = starts().find(|next| *next > start).unwrap_or(fence);
        // An unindented comment is not part of the value.
        for line in lines[start..end]
            .iter_mut()
            .filter(|line| !line.starts_with('#'))
        {
            *line = "";
        }
    }
    lines.insert(
        document
            .line_of("description")
            .map_or(fence, |line| line - 1),
        field,
    );
    lines.concat()
}
