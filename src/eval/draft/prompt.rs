//! What a model is told when it writes cases.

use std::collections::BTreeSet;

use serde_json::Value;

use super::references::{self, ReferenceFile};
use crate::base::sandbox::SandboxPolicy;
use crate::base::text::{self, secrets};
use crate::eval::programs;
use crate::library::Skill;
use crate::library::cases::{Case, Suite};

pub const SYSTEM: &str = include_str!("instructions.txt");

const ON_A_MEMORY_DOC: &str = include_str!("memory_doc.txt");

/// The most of a skill's body that a prompt shows.
pub const BODY_CHARS: usize = 24_000;
pub const REQUEST_CHARS: usize = 600;
/// Of each kind, the latest that a prompt shows.
const KNOWN_REQUESTS: usize = 16;

/// What a case is likely to count on, whatever the skill calls.
const COMMON_PROGRAMS: [&str; 24] = [
    "git", "python3", "python", "pytest", "uv", "node", "npm", "tsc", "go", "cargo", "java",
    "dotnet", "ruby", "php", "perl", "gcc", "g++", "make", "jq", "sqlite3", "curl", "gh", "docker",
    "kubectl",
];

/// The skill, its files, and what a trial of it can run.
pub fn material(skill: &Skill, policy: SandboxPolicy) -> String {
    let files = references::of(skill);
    let mut material = format!("<skill name=\"{}\">\n{}\n", skill.id, own_text(skill));
    for ReferenceFile { name, text } in &files {
        material += &match text {
            Some(text) => format!("\n<file path=\"{name}\">\n{text}\n</file>\n"),
            None => format!("\n<file path=\"{name}\" shown=\"no\"/>\n"),
        };
    }
    material += "</skill>\n";
    material += &machine(skill, &files, policy);
    if skill.is_memory_doc() {
        material += ON_A_MEMORY_DOC;
    }
    material
}

fn own_text(skill: &Skill) -> String {
    let mut own = skill.description.clone();
    if let Some(tools) = skill.document.fields.get("allowed-tools") {
        own += &format!("\nallowed-tools: {}", tools.to_json());
    }
    let body = secrets::mask_credentials(skill.document.body.trim());
    let own = secrets::mask_credentials(&own);
    format!("{own}\n\n{}", text::clip(&body, BODY_CHARS))
}

fn machine(skill: &Skill, files: &[ReferenceFile], policy: SandboxPolicy) -> String {
    let mut names = BTreeSet::from(COMMON_PROGRAMS.map(str::to_owned));
    names.extend(programs::in_code_blocks(&skill.document.body));
    for text in files.iter().filter_map(|file| file.text.as_deref()) {
        names.extend(programs::in_code_blocks(text));
    }
    let (installed, missing): (Vec<_>, Vec<_>) = names
        .into_iter()
        .partition(|name| programs::is_installed(name, policy));

    let mut machine = format!(
        "\nInstalled, beside the usual shell utilities: {}\nNot installed: {}\n",
        installed.join(" "),
        missing.join(" ")
    );
    if policy.no_sandbox {
        machine += "There is no sandbox here, so a `command` check is refused.\n";
    }
    machine
}

/// The requests so far. Their checks and scores stay out, or the model would write toward a result.
pub fn known_requests(suite: &Suite) -> String {
    let should = listed(
        "It has these should_trigger requests; write others of another kind",
        &latest_requests(&suite.should_trigger),
    );
    let should_not = listed(
        "It has these should_not_trigger requests",
        &latest_requests(&suite.should_not_trigger),
    );
    should + &should_not
}

fn latest_requests(cases: &[Case]) -> Vec<String> {
    let latest = &cases[cases.len().saturating_sub(KNOWN_REQUESTS)..];
    latest.iter().map(|case| case.request.clone()).collect()
}

/// A paragraph of a prompt, or nothing if there are no requests.
pub fn listed(heading: &str, requests: &[String]) -> String {
    if requests.is_empty() {
        return String::new();
    }
    let mut paragraph = format!("\n{heading}:\n");
    for request in requests {
        let quoted = Value::from(text::clip(request, REQUEST_CHARS));
        paragraph += &format!("- {quoted}\n");
    }
    paragraph
}
