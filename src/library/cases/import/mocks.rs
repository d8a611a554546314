//! The MCP mocks of `claude plugin eval`: `mocks/<server>/<tool>.md`, as scripted tools.

use std::path::Path;

use serde_json::Value;

use super::fields::filled;
use super::find::ending;
use super::json;
use super::suite::SuiteImport;
use crate::base::text::folder::children;
use crate::base::text::frontmatter::Document;
use crate::base::text::yaml::YamlNode;
use crate::base::text::{self, Diagnostic, SizeLimit};
use crate::library::cases::{CheckPattern, ScriptedReply, ScriptedTool, resolve_inside};

/// The tools under `mocks`, named as Claude Code names those of `plugin`.
pub fn read(
    import: &mut SuiteImport,
    mocks: &Path,
    plugin: Option<&str>,
) -> Result<Vec<ScriptedTool>, Diagnostic> {
    let mut tools = Vec::new();
    let prefix = match plugin {
        Some(plugin) => format!("plugin_{plugin}_"),
        None => String::new(),
    };
    for server in children(mocks)?
        .iter()
        .filter(|dir| !name(dir).starts_with('.'))
    {
        let full_name = |tool: &str| format!("mcp__{prefix}{}__{tool}", name(server));
        let listing = tool_listing(mocks, server)?;
        let listed = [&listing["result"]["tools"], &listing["tools"], &listing]
            .into_iter()
            .find_map(Value::as_array);
        for file in children(server)?
            .iter()
            .filter(|file| ending(file) == "md" && name(file) != "README.md")
        {
            let short = file.file_stem().unwrap_or_default().to_string_lossy();
            let mut document = Document::parse(file, &inside(mocks, file)?)?;
            if let Some(problem) = document.sloppy.take() {
                return Err(problem);
            }
            let mut tool = ScriptedTool::named(&full_name(&short));
            if tool.mcp_name().is_none() {
                return Err(Diagnostic::new(file, "this mock's name cannot name a tool")
                    .fix("use ASCII letters, digits, `_` and `-` for the plugin, the server and the tool"));
            }
            let is_fixed = document.text("type") != Some("agent") && short != "_server";
            let error = document.flag("error") == Some(true);
            let fixed = if is_fixed {
                replies(file, document.body.trim(), error)?
            } else {
                None
            };
            let Some(fixed) = fixed else {
                let listed = document.fields.get("tools").into_iter();
                for name in listed.flat_map(YamlNode::items).filter_map(filled) {
                    import.suite.needs.push(full_name(name));
                }
                if short != "_server" {
                    import.suite.needs.push(full_name(&short));
                }
                let what = "mocks that are not fixed";
                import.drop_field(Diagnostic::new(file, ""), what.to_owned());
                continue;
            };
            tool.replies = fixed;
            if let Some(expect) = document.fields.get("expect") {
                import.drop_field(expect.problem(file, ""), "a mock's `expect`".to_owned());
            }
            if let Some(entry) = listed
                .into_iter()
                .flatten()
                .find(|entry| entry["name"] == *short)
            {
                tool.description = entry["description"].as_str().unwrap_or_default().to_owned();
                tool.input_schema = entry
                    .get("inputSchema")
                    .filter(|it| it.is_object())
                    .cloned()
                    .unwrap_or(tool.input_schema);
            }
            tools.push(tool);
        }
    }
    Ok(tools)
}

/// The server's own list of its tools, or null if it has none.
fn tool_listing(mocks: &Path, server: &Path) -> Result<Value, Diagnostic> {
    let file = server.join("_tools.json");
    if !file.exists() {
        return Ok(Value::Null);
    }
    Ok(json::tree(&file, &inside(mocks, &file)?)?.to_json())
}

/// The replies that `body` stands for, with each `{{file:…}}` read in. A file that an argument names gives a reply
/// for each file that it could be. `None` if that takes more than one argument.
fn replies(mock: &Path, body: &str, error: bool) -> Result<Option<Vec<ScriptedReply>>, Diagnostic> {
    let server = mock.parent().unwrap_or(mock);
    let filled = |body: &str| {
        let mut say = String::new();
        let mut rest = body;
        while let Some((before, after)) = rest.split_once("{{file:")
            && let Some((file, after)) = after.split_once("}}")
        {
            let source = resolve_inside(server, file.trim()).map_err(|why| {
                Diagnostic::new(mock, why).fix("name a file beside or below the mock")
            })?;
            say = say + before + &text::read(&source, SizeLimit::MARKDOWN)?;
            SizeLimit::CASES.check(mock, say.len() as u64)?;
            rest = after;
        }
        Ok::<_, Diagnostic>(say + rest)
    };
    let chosen = body.split("{{file:").skip(1).find_map(|rest| {
        let (start, rest) = rest
            .split_once("{input.")
            .filter(|(start, _)| !start.contains("}}"))?;
        let (argument, rest) = rest.split_once('}')?;
        Some((start, argument, rest.split_once("}}")?.0))
    });
    let Some((start, argument, end)) = chosen else {
        return Ok(Some(vec![ScriptedReply {
            when: None,
            say: filled(body)?,
            error,
        }]));
    };
    let (dir, stem) = start
        .trim_start()
        .rsplit_once('/')
        .unwrap_or(("", start.trim_start()));
    if end.contains(['{', '/']) || dir.contains("..") || dir.starts_with('/') {
        return Ok(None);
    }
    let mut replies = Vec::new();
    for file in children(&server.join(dir))?
        .iter()
        .filter(|file| *file != mock && file.is_file())
    {
        let name = name(file);
        let Some(value) = name
            .strip_prefix(stem)
            .and_then(|rest| rest.strip_suffix(end.trim_end()))
        else {
            continue;
        };
        let body = body.replace(
            &format!("{start}{{input.{argument}}}{end}}}}}"),
            &format!("{start}{value}{end}}}}}"),
        );
        let key = fancy_regex::escape(argument.rsplit('.').next().unwrap_or(argument));
        let value = fancy_regex::escape(value);
        let when = CheckPattern::new(&format!(r#""{key}":"?{value}"?[,}}]"#)).ok();
        let Ok(say) = filled(&body) else {
            return Ok(None);
        };
        replies.push(ScriptedReply { when, say, error });
    }
    Ok(Some(replies).filter(|replies| !replies.is_empty()))
}

/// The text of `file`, which no link may lead out of `mocks`.
fn inside(mocks: &Path, file: &Path) -> Result<String, Diagnostic> {
    let source = resolve_inside(
        mocks,
        &file.strip_prefix(mocks).unwrap_or(file).to_string_lossy(),
    );
    text::read(
        &source.map_err(|why| Diagnostic::new(file, why).fix("replace the link with a copy"))?,
        SizeLimit::CASES,
    )
}

fn name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::library::cases::{CaseIndex, CaseOwner};

    #[test]
    fn a_plugins_fixed_mocks_become_tools_and_the_others_needs() {
        let root = tempfile::tempdir().unwrap();
        let grader = "---\ntype: tool_used\ntool: mcp__plugin_kit_desk__get\ninput_match: '\"id\"'\nweight: 3\n---\n";
        for (path, text) in [
            (".claude-plugin/plugin.json", r#"{"name": "kit"}"#),
            ("skills/notes/SKILL.md", "Be brief."),
            (
                "evals/mocks/desk/_tools.json",
                r#"{"tools": [{"name": "get", "description": "Gets one."}]}"#,
            ),
            (
                "evals/mocks/desk/get.md",
                "Ticket {{input.id}}: {{file:fixtures/{input.id}.txt}}",
            ),
            ("evals/mocks/desk/fixtures/7.txt", "open"),
            ("evals/mocks/desk/fixtures/71.txt", "closed"),
            ("evals/mocks/desk/put.md", "Stored."),
            (
                "evals/mocks/desk/search.md",
                "---\ntype: agent\n---\nPlay a search.",
            ),
            (
                "evals/one/mocks/desk/put.md",
                "---\nerror: true\n---\nRead-only.",
            ),
            (
                "evals/one/prompt.md",
                "---\nmax_turns: 25\n---\nLook it up.",
            ),
            ("evals/one/graders/a.md", grader),
        ] {
            std::fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
            std::fs::write(root.path().join(path), text).unwrap();
        }
        let owner = CaseOwner {
            id: "notes",
            alias: None,
            dir: &root.path().join("skills/notes"),
        };
        let suite = CaseIndex::of(&root.path().join("absent"))
            .load(owner)
            .unwrap();
        let case = &suite.should_trigger[0];
        let [get, put] = &case.tools[..] else {
            panic!("{:?}", case.tools)
        };
        assert_eq!(
            (&*get.description, get.answer(&json!({"id": 71}))),
            ("Gets one.", Ok("Ticket 71: closed".into()))
        );
        assert_eq!(put.answer(&json!({})), Err("Read-only.".into()));
        assert_eq!(suite.needs, ["mcp__plugin_kit_desk__search"]);
        assert_eq!(case.max_turns, Some(25));
        assert_eq!(
            case.checks[0].to_string(),
            r#"tool_called: mcp__plugin_kit_desk__get, with: "id", weight: 3"#
        );
    }
}
