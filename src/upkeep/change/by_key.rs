//! Undoes a change to an agent's settings key by key, since the agent and the user write there too.

use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value, json};

use super::action::FileAction;
use super::content::FileBytes;
use super::proposal::limit_for;
use super::step::ProposalStep;
use super::{Proposal, ProposalQueue};
use crate::base::config::Settings;
use crate::base::{state, text};
use crate::library::{SwitchedOff, deny_rule};

/// `json` with the indent of `source`, so that a diff shows only what changed.
pub fn laid_out_like(source: &str, json: &Value) -> Result<String> {
    let mut indents = source
        .lines()
        .map(|line| &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
    let indent = indents.find(|indent| !indent.is_empty()).unwrap_or("  ");
    let mut bytes = Vec::new();
    let layout = PrettyFormatter::with_indent(indent.as_bytes());
    json.serialize(&mut Serializer::with_formatter(&mut bytes, layout))?;
    Ok(String::from_utf8(bytes)? + "\n")
}

/// Drops from skillsift's record the plugins and skills that the user has switched on again.
pub fn forget_overruled(settings: &Settings) -> Result<()> {
    let ours = SwitchedOff::read(settings)?;
    if ours.without_overruled(settings) == ours {
        return Ok(());
    }
    // Another command may have been half way through a switch.
    let _queue = ProposalQueue::open(settings)?.hold()?;
    let rest = SwitchedOff::read(settings)?.without_overruled(settings);
    state::write_json(&settings.private.join(SwitchedOff::FILE), &rest)
}

impl Proposal {
    /// Whether it switches plugins or their skills, which always changes skillsift's record of them.
    pub(super) fn is_a_switch(&self) -> bool {
        self.paths()
            .iter()
            .any(|path| path.ends_with(SwitchedOff::FILE))
    }

    /// The write that takes back just the keys that `step` set. `None` where the whole file is to
    /// go back: it holds no settings, or nothing else in it has changed.
    pub(super) fn undo_by_key(&self, step: &ProposalStep) -> Option<FileAction> {
        let path = step.path();
        let is_settings = path.ends_with("settings.json") || path.ends_with("settings.local.json");
        if !is_settings && !self.is_a_switch() {
            return None;
        }
        let mut versions = JsonVersions::of(step)?;
        let is_overruled =
            !path.ends_with(SwitchedOff::FILE) && self.leave_overruled(&mut versions);
        if versions.is_as_written && !is_overruled {
            return None;
        }
        let mut json = versions.now;
        take_back(&versions.before, &versions.after, &mut json);
        let text = laid_out_like(&versions.bytes.text(path).ok()?, &json).ok()?;
        Some(FileAction::Write {
            path: path.to_owned(),
            after: FileBytes::like(Some(&versions.bytes), path, &text).ok()?,
            before: Some(versions.bytes),
            executable: false,
        })
    }

    /// What the user has switched on since is no longer ours, so if it is off now, that is their
    /// choice. This takes it out of what the step wrote, and says whether there was any.
    fn leave_overruled(&self, settings: &mut JsonVersions) -> bool {
        let step = self
            .steps
            .iter()
            .find(|step| step.path().ends_with(SwitchedOff::FILE));
        let Some(record) = step.and_then(JsonVersions::of) else {
            return false;
        };
        let forgotten = |list: &str| -> Vec<String> {
            let names = items(&record.after[list]).iter();
            names
                .filter(|name| !items(&record.now[list]).contains(name))
                .filter_map(|name| name.as_str().map(str::to_owned))
                .collect()
        };
        let plugins = forgotten("plugins");
        let rules: Vec<_> = forgotten("skills")
            .iter()
            .map(|id| json!(deny_rule(id)))
            .collect();
        if let Some(Value::Object(choices)) = settings.after.get_mut("enabledPlugins") {
            for key in &plugins {
                match settings.before["enabledPlugins"].get(key) {
                    Some(old) => choices.insert(key.clone(), old.clone()),
                    None => choices.shift_remove(key),
                };
            }
        }
        if let Some(Value::Array(denied)) = settings.after.pointer_mut("/permissions/deny") {
            denied.retain(|rule| !rules.contains(rule));
        }
        !plugins.is_empty() || !rules.is_empty()
    }
}

/// A JSON file as a step found it, as it left it, and as it is now.
struct JsonVersions {
    before: Value,
    after: Value,
    now: Value,
    bytes: FileBytes,
    is_as_written: bool,
}

impl JsonVersions {
    fn of(step: &ProposalStep) -> Option<Self> {
        let ProposalStep::Write {
            path,
            before,
            after,
            ..
        } = step
        else {
            return None;
        };
        let bytes = FileBytes(text::read_bytes(path, limit_for(path)).ok()?);
        Some(Self {
            before: match before {
                Some(before) => parsed(path, before)?,
                None => json!({}),
            },
            after: parsed(path, after)?,
            now: parsed(path, &bytes)?,
            is_as_written: bytes == *after,
            bytes,
        })
    }
}

fn parsed(path: &Path, bytes: &FileBytes) -> Option<Value> {
    let text = bytes.text(path).ok()?;
    if text.trim().is_empty() {
        return Some(json!({}));
    }
    serde_json::from_str(&text).ok().map(Value::Object)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Reverses in `now` what changed from `before` to `after`. A value that has changed again is left alone.
fn take_back(before: &Value, after: &Value, now: &mut Value) {
    if before == after {
        return;
    }
    match now {
        Value::Object(fields) => take_back_fields(before, after, fields),
        Value::Array(list) => {
            list.retain(|item| items(before).contains(item) || !items(after).contains(item));
            for item in items(before) {
                if !items(after).contains(item) && !list.contains(item) {
                    list.push(item.clone());
                }
            }
        }
        _ if now == after => now.clone_from(before),
        _ => {}
    }
}

fn take_back_fields(before: &Value, after: &Value, now: &mut Map<String, Value>) {
    now.retain(|key, value| {
        take_back(&before[key], &after[key], value);
        let was_added = before.get(key).is_none() && after.get(key).is_some();
        let is_empty = [Value::Null, json!({}), json!([])].contains(value);
        !(was_added && is_empty)
    });
    for (key, old) in before.as_object().into_iter().flatten() {
        if after.get(key).is_none() && !now.contains_key(key) {
            now.insert(key.clone(), old.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_the_change_did_is_reversed() {
        let before = json!({"on": {"a": true, "b": true}, "lifted": ["x"]});
        let after = json!({"on": {"a": false, "b": false}, "rules": {"deny": ["y"]}, "new": [1]});
        let mut now = json!({
            "on": {"a": false, "b": "mine", "c": false},
            "rules": {"deny": ["y", "z"]},
            "new": [1],
            "model": "opus",
        });
        take_back(&before, &after, &mut now);
        let expected = json!({
            "on": {"a": true, "b": "mine", "c": false},
            "rules": {"deny": ["z"]},
            "model": "opus",
            "lifted": ["x"],
        });
        assert_eq!(now, expected);
    }
}
