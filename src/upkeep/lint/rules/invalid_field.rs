//! A skill's field has a value that the spec, or the agent that defines it, does not allow.

use crate::base::text;
use crate::base::text::yaml::{YamlNode, YamlValue};
use crate::upkeep::lint::{LintRule, LintScope, RuleCheck, RuleViolation, Severity};

/// ```text
/// disable-model-invocation: maybe
/// ```
pub const RULE: LintRule = LintRule {
    name: "invalid-field",
    severity: Severity::Error,
    why: "The field is ignored, or the skill is refused.",
    fix: "correct the value, or remove the field",
    check: RuleCheck::Whole(check),
};

// The spec's limits.
const DESCRIPTION_CHARS: usize = 1024;
const COMPATIBILITY_CHARS: usize = 500;

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let mut violations = Vec::new();
    for skill in scope.skills() {
        for (key, value) in skill.document.fields.entries() {
            if let Some(name) = key.text()
                && let Some(fault) = fault(name, value)
            {
                let message = format!("`{name}` {fault}");
                violations.push(RuleViolation::new(&skill.file, Some(key.line), message));
            }
        }
    }
    violations
}

fn fault(name: &str, value: &YamlNode) -> Option<String> {
    if value.is_empty() {
        return None;
    }
    let is_map = matches!(value.value, YamlValue::Map(_));
    match name {
        "name" | "license" | "when_to_use" | "compatibility" if value.text().is_none() => {
            Some("must be text".to_owned())
        }
        "description" => over_limit(value, DESCRIPTION_CHARS),
        "compatibility" => over_limit(value, COMPATIBILITY_CHARS),
        "metadata" if !is_map => Some("must be a map of `key: value`".to_owned()),
        "disable-model-invocation" | "user-invocable" | "background" if value.flag().is_none() => {
            Some("must be true or false".to_owned())
        }
        _ => None,
    }
}

fn over_limit(value: &YamlNode, cap: usize) -> Option<String> {
    let used = text::chars(value.text()?.trim());
    if used <= cap {
        return None;
    }
    Some(format!("has {used} characters, and the spec allows {cap}"))
}
