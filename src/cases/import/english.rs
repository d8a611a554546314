//! The words of an English assertion, and those that speak of the skill itself.

pub const READING: &[&str] = &[
    "reads",
    "read",
    "loads",
    "load",
    "loaded",
    "opens",
    "consults",
    "consult",
    "consulted",
    "checks",
    "check",
    "looks",
    "references",
    "follows",
    "applies",
    "cites",
];
pub const MAKING: &[&str] = &[
    "creates",
    "create",
    "created",
    "writes",
    "write",
    "written",
    "produces",
    "produced",
    "generates",
    "generated",
    "saves",
    "saved",
    "updates",
    "updated",
    "exists",
];
pub const HANDING: &[&str] =
    &["defers", "defer", "hands", "hand", "redirects", "redirect", "routes", "route", "delegates", "delegate"];
const LOADING: &[&str] = &[
    "trigger",
    "triggers",
    "triggered",
    "activate",
    "activates",
    "activated",
    "fire",
    "fires",
    "fired",
    "invoked",
    "loaded",
];
const PHRASING: &[&str] = &["phrasing", "phrase", "wording", "prompt", "keyword", "keywords", "casual", "implicit"];
pub const PARTS: &[&str] =
    &["guidance", "section", "framework", "workflow", "system", "checklist", "process", "playbook", "procedure"];
pub const HUMAN_SKILL: &[&str] =
    &["level", "levels", "set", "sets", "tree", "gap", "gaps", "points", "matrix", "soft", "hard", "technical"];

pub fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric() && !"-_./'".contains(c))
        .flat_map(split_particle)
        .map(|word| word.trim_end_matches(['.', '\'']).trim_start_matches(['\'', '-']))
        .filter(|word| !word.is_empty())
        .collect()
}

/// Korean glues a particle to a file's name: `rules.md를`.
fn split_particle(word: &str) -> [&str; 2] {
    let at = word.find(|c| ('가'..='힣').contains(&c)).unwrap_or(0);
    [&word[..at], &word[at..]]
}

pub fn without_subject<'w, 't>(mut words: &'w [&'t str]) -> &'w [&'t str] {
    const LEADING: &[&str] = &[
        "the",
        "this",
        "it",
        "agent",
        "model",
        "claude",
        "assistant",
        "response",
        "output",
        "skill",
        "should",
        "must",
        "correctly",
        "first",
    ];
    while let [first, rest @ ..] = words
        && LEADING.contains(first)
    {
        words = rest;
    }
    words
}

pub fn about_loading(all: &[&str], said: &[&str]) -> bool {
    let has_subject = all[..all.len() - said.len()].contains(&"skill");
    let verb =
        said.iter().position(|word| !["is", "was", "be", "does", "did", "not", "doesn't", "gets"].contains(word));
    let Some(rest) = verb.map(|at| &said[at..]) else { return false };
    let passive = has_subject && verb != Some(0) && ["used", "called", "selected", "applied"].contains(&rest[0]);
    let bare = rest[1..].iter().all(|word| ["correctly", "automatically"].contains(word));
    let loads = LOADING.contains(&rest[0]) && (has_subject || bare || rest.iter().any(|word| PHRASING.contains(word)));
    let calls = LOADING.contains(&rest[0]) || ["loads", "load", "invokes", "invoke"].contains(&rest[0]);
    passive || loads || (calls && rest.iter().take(4).any(|word| *word == "skill"))
}

/// `mcp__server__tool`, or `Server:tool-name` as Anthropic's authoring guide writes it.
pub fn is_mcp_tool(word: &str) -> bool {
    let word = word.trim_matches(|c: char| !c.is_alphanumeric());
    let qualified = word.split_once(':').is_some_and(|(server, tool)| {
        server.starts_with(|c: char| c.is_ascii_uppercase())
            && server.chars().all(|c| c.is_ascii_alphabetic())
            && tool.contains(['-', '_'])
            && tool.chars().all(|c| c.is_ascii_lowercase() || c == '-' || c == '_')
    });
    qualified || word.starts_with("mcp__")
}
