//! Which rules are off, and which are stricter or milder than usual.

use std::collections::HashMap;

use anyhow::{Result, anyhow};

use super::{LintRule, RULES, Severity};
use crate::base::config::{Settings, WrittenSetting};
use crate::base::text;

pub struct RuleLevels(HashMap<&'static str, Option<Severity>>);

impl RuleLevels {
    /// `lint.off`, `lint.warn` and `lint.error` in the settings, then the rules in `off`.
    pub fn load(settings: &Settings, off: &[String]) -> Result<Self> {
        const FIX: &str = "`skillsift lint --rules` lists them";
        let mut levels = HashMap::new();
        let lint = settings.values.lint.group();
        let lists = [
            (&lint.error, Some(Severity::Error)),
            (&lint.warn, Some(Severity::Warning)),
            (&lint.off, None),
        ];
        let mut lists: Vec<_> = lists
            .iter()
            .flat_map(|(list, level)| list.written.iter().map(|written| (written, *level)))
            .collect();
        // The user's own file comes first, so that the workspace's overrules it.
        lists.sort_by_key(|(written, _)| !written.personal);
        for (WrittenSetting { path, node, .. }, level) in lists {
            for node in node.items() {
                for name in node.expect_text(path, "a rule's name")?.split(',') {
                    let rule = known(name).map_err(|why| node.problem(path, why).fix(FIX))?;
                    levels.insert(rule, level);
                }
            }
        }
        for name in off {
            let rule = known(name).map_err(|why| anyhow!("{why}\n fix: {FIX}"))?;
            levels.insert(rule, None);
        }
        Ok(Self(levels))
    }

    /// `None` if the rule is off.
    pub fn of(&self, rule: &LintRule) -> Option<Severity> {
        self.0
            .get(rule.name)
            .copied()
            .unwrap_or(Some(rule.severity))
    }
}

fn known(name: &str) -> Result<&'static str, String> {
    let name = name.trim();
    let names = || RULES.iter().map(|rule| rule.name);
    names()
        .find(|known| *known == name)
        .ok_or_else(|| format!("unknown rule `{name}`{}", text::did_you_mean(name, names())))
}
