//! A tool whose replies a case scripts, in place of an MCP server or the web.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::check::CheckPattern;

pub const WEB_FETCH: &str = "WebFetch";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptedTool {
    /// `mcp__server__tool` or `WebFetch`.
    pub name: String,
    pub description: String,
    pub input_schema: Value,
    pub replies: Vec<ScriptedReply>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ScriptedReply {
    /// A pattern for the call's arguments. Without one, the reply fits any call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when: Option<CheckPattern>,
    pub say: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub error: bool,
}

impl ScriptedTool {
    /// A tool with no replies yet, that takes any arguments, or for `WebFetch` those of Claude Code's.
    pub fn named(name: &str) -> Self {
        let (description, input_schema) = if name == WEB_FETCH {
            let properties = json!({"url": {"type": "string"}, "prompt": {"type": "string"}});
            (
                "Fetch the page at a URL.",
                json!({"type": "object", "properties": properties, "required": ["url"]}),
            )
        } else {
            ("", json!({"type": "object"}))
        };
        Self {
            name: name.to_owned(),
            description: description.to_owned(),
            input_schema,
            replies: Vec::new(),
        }
    }

    /// The server and the tool, unless this is `WebFetch`.
    pub fn mcp_name(&self) -> Option<(&str, &str)> {
        let is_name = |part: &str| {
            !part.is_empty()
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        };
        self.name
            .strip_prefix("mcp__")?
            .split_once("__")
            .filter(|(server, tool)| is_name(server) && is_name(tool))
    }

    /// The first reply that fits the call. `Err` is the text of a tool error.
    pub fn answer(&self, arguments: &Value) -> Result<String, String> {
        let fits = |reply: &&ScriptedReply| match &reply.when {
            Some(pattern) => pattern.fits_arguments(arguments) == Ok(true),
            None => true,
        };
        let reply = self
            .replies
            .iter()
            .find(fits)
            .ok_or("Nothing was found for these arguments.")?;
        let text = with_arguments(&reply.say, arguments);
        if reply.error { Err(text) } else { Ok(text) }
    }
}

/// `own`, and those of `shared` that it does not replace, sorted by name.
pub fn merged(own: Vec<ScriptedTool>, shared: &[ScriptedTool]) -> Vec<ScriptedTool> {
    let mut tools = [own, shared.to_vec()].concat();
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools.dedup_by(|later, first| later.name == first.name);
    tools
}

/// Fills in each `{{input.a.b}}`.
fn with_arguments(say: &str, arguments: &Value) -> String {
    let mut filled = String::new();
    let mut rest = say;
    while let Some((before, after)) = rest.split_once("{{input.")
        && let Some((path, after)) = after.split_once("}}")
    {
        filled += before;
        match arguments.pointer(&format!("/{}", path.trim().replace('.', "/"))) {
            Some(Value::String(text)) => filled += text,
            Some(other) => filled += &other.to_string(),
            None => {}
        }
        rest = after;
    }
    filled + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_reply_that_fits_is_given_with_its_arguments_filled_in() {
        let replies = json!([
            {"when": "is:open", "say": "{{input.q}} in {{input.repos.0}}{{input.absent}}: {{input.n}}"},
            {"when": "is:", "say": "no such state", "error": true},
        ]);
        let tool = ScriptedTool {
            replies: serde_json::from_value(replies).unwrap(),
            ..ScriptedTool::named("mcp__a__b")
        };
        assert_eq!(
            tool.answer(&json!({"q": "is:open", "repos": ["app"], "n": 2})),
            Ok("is:open in app: 2".into())
        );
        assert_eq!(
            tool.answer(&json!({"q": "is:lost"})),
            Err("no such state".into())
        );
        assert!(tool.answer(&json!({})).is_err());
    }

    #[test]
    fn a_pattern_fits_an_argument_as_it_was_written_or_the_json_of_all() {
        for (when, arguments) in [
            (r#"cluster="prod""#, json!({"query": r#"cluster="prod" x"#})),
            (r"^C:\\logs$", json!({"path": r"C:\logs"})),
            (r"FROM\s+jobs", json!({"batch": [{"sql": "FROM\njobs"}]})),
            (r#""limit":5"#, json!({"limit": 5})),
        ] {
            let replies = json!([{"when": when, "say": "found"}]);
            let tool = ScriptedTool {
                replies: serde_json::from_value(replies).unwrap(),
                ..ScriptedTool::named("mcp__a__b")
            };
            assert_eq!(tool.answer(&arguments), Ok("found".into()), "{when}");
            assert!(tool.answer(&json!({"query": "other"})).is_err(), "{when}");
        }
    }
}
