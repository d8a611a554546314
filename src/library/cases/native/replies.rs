//! The `replies` of a scripted tool or program.

use std::path::Path;

use super::values::{items, pattern};
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::cases::resolve_inside;
use crate::library::cases::tool::ScriptedReply;

/// The replies among the `fields` of the tool or program `name`. There is at least one.
pub fn read(
    path: &Path,
    name: &YamlNode,
    fields: &YamlNode,
) -> Result<Vec<ScriptedReply>, Diagnostic> {
    let mut replies: Vec<ScriptedReply> = Vec::new();
    for node in items(fields, "replies") {
        if replies.last().is_some_and(|above| above.when.is_none()) {
            let message = "this reply is never given, since the one above it fits every call";
            return Err(node
                .problem(path, message)
                .fix("give that one a `when`, or move it to the end"));
        }
        replies.push(reply(path, node)?);
    }
    if replies.is_empty() {
        let written = name.text().unwrap_or_default().trim();
        return Err(name
            .problem(path, format!("`{written}` has no replies"))
            .fix("add `replies: [{say: TEXT}]`"));
    }
    Ok(replies)
}

fn reply(path: &Path, node: &YamlNode) -> Result<ScriptedReply, Diagnostic> {
    if let Some(say) = node.text() {
        return Ok(ScriptedReply {
            when: None,
            say: say.to_owned(),
            error: false,
        });
    }
    node.expect_keys(path, "key", &["when", "say", "file", "error"])?;
    let say = said(path, node)?;
    let when = match node.get("when") {
        Some(when) => Some(pattern(path, when, "when")?),
        None => None,
    };
    let error = match node.get("error") {
        Some(error) => error.flag().ok_or_else(|| {
            error
                .problem(path, "`error` is neither true nor false")
                .fix("write true, and put the text in `say`")
        })?,
        None => false,
    };
    Ok(ScriptedReply { when, say, error })
}

/// The text of a reply. A list or a map is said as JSON.
fn said(path: &Path, reply: &YamlNode) -> Result<String, Diagnostic> {
    let say = reply.get("say").filter(|say| !say.is_empty());
    match (say, reply.get("file")) {
        (Some(say), None) => Ok(match say.text() {
            Some(text) => text.to_owned(),
            None => say.to_json().to_string(),
        }),
        (None, Some(file)) => {
            let base = path.parent().unwrap_or(Path::new("."));
            let written = file.expect_text(path, "`file`")?.trim();
            let source = resolve_inside(base, written).map_err(|why| {
                file.problem(path, format!("the reply {why}"))
                    .fix("name a file beside or below the case file")
            })?;
            text::read(&source, SizeLimit::CASES)
        }
        _ => Err(reply
            .problem(path, "a reply needs either `say` or `file`")
            .fix(
                "write its text as `say: TEXT` (`say: ''` for none), or name a file that holds it",
            )),
    }
}
