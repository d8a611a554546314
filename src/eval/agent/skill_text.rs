//! What a model is shown of a trial's skills: their list, and their bodies with the blanks filled in.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::TrialDirs;
use crate::library::Skill;
use crate::library::listing::{self, Listing};
use crate::model::ModelId;

/// Claude Code's room for the list on a model with a context of 200,000 tokens.
const SHORT_BUDGET: usize = 8_000;

/// How long a list of skills Claude Code sends to `model`. One that it does not serve gets its default model's.
pub fn list_budget(model: &ModelId) -> usize {
    let short = [
        "claude-3", "haiku-4", "sonnet-4", "opus-4-0", "opus-4-1", "opus-4-2", "opus-4-5",
        "opus-4-6",
    ];
    let is_short =
        short.iter().any(|family| model.id.contains(family)) && !model.id.ends_with("[1m]");
    if is_short {
        SHORT_BUDGET
    } else {
        listing::CLAUDE_BUDGET
    }
}

impl TrialDirs {
    pub fn listing(&self, budget: usize) -> Listing {
        let mut skills: Vec<_> = self.skills.iter().map(|bundle| &bundle.skill).collect();
        skills.sort_by_key(|skill| &skill.id);
        listing::as_claude_code(skills, budget)
    }

    /// `request`, after the bodies of the skills that are loaded from the start.
    pub fn opening(&self, preload: &[String], request: &str) -> String {
        let quoted = |skill: &Skill| {
            format!(
                "<skill name=\"{}\">\n{}\n</skill>\n\n",
                skill.id,
                self.body(skill, "")
            )
        };
        preload
            .iter()
            .filter_map(|id| self.skill(id))
            .map(quoted)
            .collect::<String>()
            + request
    }

    /// What loading `skill` gives the model: where its files are, then its body.
    pub fn body(&self, skill: &Skill, arguments: &str) -> String {
        let body = self.with_paths(skill, &skill.document.body);
        let names = skill.document.list("arguments");
        let names: Vec<_> = names
            .iter()
            .flat_map(|name| name.split_whitespace())
            .collect();
        let body = with_arguments(&body, arguments, &names);
        format!(
            "Base directory for this skill: {}\n\n{}",
            self.skill_dir(skill).display(),
            body.trim()
        )
    }

    /// `text` with the paths and variables that name `skill`'s folders pointed at the trial's.
    pub fn with_paths(&self, skill: &Skill, text: &str) -> String {
        let dir = self.skill_dir(skill);
        let mut text = text.to_owned();
        if let Ok(original) = std::path::absolute(&skill.dir) {
            text = text.replace(
                &format!("{}/", original.display()),
                &format!("{}/", dir.display()),
            );
        }
        if self.plugin_dir(skill).is_some() {
            text = with_whole_paths(&text, &dir, &self.plugins());
        }
        if !text.contains("CLAUDE_") {
            return text;
        }
        // Without a plugin folder, the skill is its own plugin or needs none.
        let plugin = self.plugin_dir(skill).unwrap_or_else(|| dir.clone());
        let paths = [
            ("SKILL_DIR", dir),
            ("PLUGIN_ROOT", plugin),
            ("PLUGIN_DATA", self.plugin_data()),
            ("PROJECT_DIR", self.work.clone()),
        ];
        for (name, path) in paths {
            let path = path.to_string_lossy();
            text = text.replace(&format!("${{CLAUDE_{name}}}"), &path);
            text = text.replace(&format!("$CLAUDE_{name}"), &path);
        }
        text
    }
}

/// Spells out each `../` path that leads from `dir` to a file under `bound`. A CLI would start it from the link to `dir`.
fn with_whole_paths(text: &str, dir: &Path, bound: &Path) -> String {
    static UPWARD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)(^|[^\w./}])((?:\.\./)+[\w./-]*\w)").expect("a built-in pattern")
    });
    let whole = |found: &Captures| match dir.join(&found[2]).canonicalize() {
        Ok(path) if path.starts_with(bound) => format!("{}{}", &found[1], path.display()),
        _ => found[0].to_owned(),
    };
    UPWARD.replace_all(text, whole).into_owned()
}

/// Fills in `$ARGUMENTS`, and one argument for `$0`, `$ARGUMENTS[0]` or one of `names`, as Claude Code does.
fn with_arguments(body: &str, arguments: &str, names: &[&str]) -> String {
    static BLANK: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\?\$(?:ARGUMENTS\[([0-9]+)\]|([0-9A-Za-z_]+))").expect("a built-in pattern")
    });
    let words = shlex::split(arguments)
        .unwrap_or_else(|| arguments.split_whitespace().map(str::to_owned).collect());
    let mut was_filled = false;
    let fill = |blank: &Captures| {
        let is_escaped = blank[0].starts_with('\\');
        if is_escaped {
            return blank[0].to_owned();
        }
        let name = blank
            .get(1)
            .or(blank.get(2))
            .map_or("", |name| name.as_str());
        let index = name
            .parse()
            .ok()
            .or_else(|| names.iter().position(|known| *known == name));
        let value = if name == "ARGUMENTS" {
            Some(arguments)
        } else {
            index.and_then(|index| Some(words.get(index)?.as_str()))
        };

        was_filled |= value.is_some();
        value.unwrap_or(&blank[0]).to_owned()
    };
    let body = if body.contains('$') {
        BLANK.replace_all(body, fill).into_owned()
    } else {
        body.to_owned()
    };
    if was_filled || arguments.is_empty() {
        body
    } else {
        format!("{body}\nARGUMENTS: {arguments}")
    }
}

#[cfg(test)]
mod tests {
    use super::with_arguments;

    #[test]
    fn arguments_fill_their_blanks_and_other_dollars_stay() {
        let body = r"$0, $ARGUMENTS[1] and $branch of $ARGUMENTS; $2, $100, $HOME, \$0";
        assert_eq!(
            with_arguments(body, "412 'a b'", &["issue", "branch"]),
            r"412, a b and a b of 412 'a b'; $2, $100, $HOME, \$0"
        );
        assert_eq!(
            with_arguments("It costs $5.", "now", &[]),
            "It costs $5.\nARGUMENTS: now"
        );
    }
}
