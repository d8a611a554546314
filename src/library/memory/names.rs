//! The names by which a memory doc is told from a skill.

/// One person's doc, although it lies in the project.
pub const LOCAL: &str = "CLAUDE.local.md";

/// What the file of a memory doc can be called.
pub const DOC_NAMES: [&str; 5] = [
    "CLAUDE.md",
    LOCAL,
    "AGENTS.md",
    "AGENTS.override.md",
    "GEMINI.md",
];

/// The docs that a project shares, by their ids.
pub const SHARED_DOCS: [&str; 4] = ["CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md"];

/// Whether an id or a path names a memory doc.
pub fn is_memory_doc(name: &str) -> bool {
    let last = name.rsplit(['/', '\\']).next().unwrap_or(name);
    DOC_NAMES.contains(&last)
}
