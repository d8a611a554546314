//! What `init` found, as text: the bill first, with a next step for each of its largest items.

use super::Findings;
use crate::base::text::{count, some_of};
use crate::cli::{listings, monthly, out};
use crate::history::usage::{BillItem, ItemKind};
use crate::library::{Skill, is_memory_doc};
use crate::upkeep::propose::tidy::unused::Stay;

const LARGEST: usize = 5;

pub fn findings(findings: &Findings) {
    monthly::print(findings.bill.as_ref(), LARGEST);
    if let Some(bill) = &findings.bill
        && !bill.items.is_empty()
    {
        for item in bill.items.iter().take(LARGEST) {
            out::say(format!("{}: {}", item.name, next_step(item, findings)));
        }
        out::print("");
    }
    listings::print_turns(&findings.inventory.turns());
    listings::print(&findings.inventory.library.lists.today());
    out::say(never_used(findings));
    if !findings.without_cases.is_empty() {
        out::say(format!(
            "Without cases, so not measurable yet: {}.",
            some_of(&findings.without_cases)
        ));
    }
    out::print("");
}

fn next_step(item: &BillItem, findings: &Findings) -> String {
    if item.kind == ItemKind::Memory {
        return memory_step(&item.name);
    }
    let Some(review) = &findings.unused else {
        return "whether it is in use is unknown.".to_owned();
    };
    let mut all_unused = review.unused.iter();
    let unused = all_unused.find(|it| it.name == item.name && it.kind == item.kind);
    match unused.map(|unused| &unused.stays) {
        None => match skill_to_test(item, findings) {
            Some(skill) => format!("it is in use. Test it with `{}`.", trial(skill, findings)),
            None => "it is in use, and has no skill to test.".to_owned(),
        },
        Some(None) => "not in use. `skillsift tidy --unused` takes it out.".to_owned(),
        Some(Some(Stay::NoLogs)) => "no log can tell whether it is in use.".to_owned(),
        Some(Some(Stay::TooSoon)) => {
            "not used so far, but the logs are too short to tell.".to_owned()
        }
        Some(Some(_)) => {
            "no log shows a use. `skillsift tidy --unused` says why it stays.".to_owned()
        }
    }
}

fn memory_step(file: &str) -> String {
    if !is_memory_doc(file) {
        return "every call carries all of it, so cut what your agent can do without.".to_owned();
    }
    let file = shlex::try_quote(file).unwrap_or_default();
    format!("every call carries all of it. `skillsift trim {file}` finds what can go.")
}

/// The item itself or, for a plugin, its dearest skill.
fn skill_to_test<'a>(item: &BillItem, findings: &'a Findings) -> Option<&'a Skill> {
    let library = &findings.inventory.library;
    if item.kind == ItemKind::Skill {
        return library.get(&item.name);
    }
    let traffic = findings.traffic.as_ref()?;
    library
        .skills
        .iter()
        .filter(|skill| skill.plugin.as_ref() == Some(&item.name))
        .max_by_key(|skill| traffic.skill(skill).map(|cost| cost.tokens))
}

fn trial(skill: &Skill, findings: &Findings) -> String {
    let name = shlex::try_quote(&skill.id).unwrap_or_default();
    if findings.without_cases.contains(&skill.id) {
        format!("skillsift run {name} --draft")
    } else {
        format!("skillsift run {name}")
    }
}

fn never_used(findings: &Findings) -> String {
    let Some(usage) = &findings.usage else {
        return "No session logs were found, so what goes unused is unknown. --logs PATH names some."
            .to_owned();
    };
    let sessions = count(usage.sessions, "session");
    if usage.never_used.is_empty() {
        return format!("No skill went unused in {sessions}.");
    }
    let chars = usage.never_used_weight(&findings.inventory.library).chars();
    format!(
        "Never used in {sessions}, at {chars} characters a turn: {}.",
        some_of(&usage.never_used)
    )
}
