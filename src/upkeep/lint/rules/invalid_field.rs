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

fn check(scope: &LintScope) -> Vec<RuleViolation> {
    let violations = scope.skills().flat_map(|skill| {
        skill
            .document
            .fields
            .entries()
            .iter()
            .filter_map(|(key, value)| {
                let name = key.text()?;
                Some(RuleViolation::new(
                    &skill.file,
                    Some(key.line),
                    format!("`{name}` {}", fault(name, value)?),
                ))
            })
    });
    violations.collect()
}

fn fault(name: &str, value: &YamlNode) -> Option<String> {
    let at_most = |cap| {
        let used = text::chars(value.text()?.trim());
        (used > cap).then(|| format!("has {used} characters, and the spec allows {cap}"))
    };
    let must = |is_right: bool, what: &str| (!is_right).then(|| format!("must be {what}"));
    match name {
        _ if value.is_empty() => None,
        "description" => at_most(1024),
        "name" | "license" | "when_to_use" => must(value.text().is_some(), "text"),
        "compatibility" => must(value.text().is_some(), "text").or_else(|| at_most(500)),
        "metadata" => must(
            matches!(value.value, YamlValue::Map(_)),
            "a map of `key: value`",
        ),
        "disable-model-invocation" | "user-invocable" | "background" => {
            must(value.flag().is_some(), "true or false")
        }
        _ => None,
    }
}
