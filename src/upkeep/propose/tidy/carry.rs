//! Writes one case file for two skills that become one.

use anyhow::Result;
use serde_json::{Value, json};

use crate::base::text::{self, SizeLimit, yaml};
use crate::library::Skill;
use crate::library::cases::{self, Case, CaseIndex, Suite};
use crate::upkeep::change::Proposal;

/// Adds the step that gives `kept` all the cases of `absorbed`, whatever format they are in.
pub fn cases(
    proposal: &mut Proposal,
    index: &CaseIndex,
    kept: &Skill,
    absorbed: &Skill,
) -> Result<()> {
    let carried = index.load(absorbed.case_owner())?;
    if carried.is_empty() {
        return Ok(());
    }
    let file = index.file_for(kept.case_owner());
    let source = if file.exists() {
        text::read(&file, SizeLimit::CASES)?
    } else {
        String::new()
    };
    let mut suite = if source.is_empty() {
        Suite::default()
    } else {
        cases::parse(&file, &source)?
    };
    let elsewhere = index.load(kept.case_owner())?.should_trigger;
    suite.absorb(carried);
    // One skill's near miss is often the other's very request.
    let wanted = |miss: &Case| {
        suite
            .should_trigger
            .iter()
            .chain(&elsewhere)
            .any(|case| case.request == miss.request)
    };
    let misses = suite.should_not_trigger.iter().filter(|miss| !wanted(miss));
    let mut merged = json!({"should_trigger": written(suite.should_trigger.iter())?, "should_not_trigger": written(misses)?});
    suite
        .requires
        .retain(|name| *name != kept.id && *name != absorbed.id);
    if !suite.requires.is_empty() {
        merged["requires"] = json!(suite.requires);
    }
    let heading: String = source
        .split_inclusive('\n')
        .take_while(|line| line.starts_with('#'))
        .collect();
    let text = format!(
        "{heading}# With the cases of {}.\n{}",
        text::one_line(&absorbed.id),
        yaml::emit(&merged)?
    );
    cases::parse(&file, &text)?;
    proposal.write(
        &file.with_file_name(""),
        file.file_name().unwrap_or_default(),
        text,
    )
}

fn written<'a>(cases: impl Iterator<Item = &'a Case>) -> Result<Vec<Value>> {
    let mut values = Vec::new();
    for case in cases {
        let value = case.written()?;
        if !values.contains(&value) {
            values.push(value);
        }
    }
    Ok(values)
}
