//! Notices a tool call that reached us as text, because the server did not parse it.

use std::sync::LazyLock;

use pulldown_cmark::{Event, Parser, Tag};
use regex::Regex;
use reqwest::Url;

use super::ToolSpec;
use super::thinking::is_quoted;

/// The vendors' own servers, which always parse their models' calls.
const PARSING_HOSTS: [&str; 3] = [
    "api.anthropic.com",
    "api.openai.com",
    "generativelanguage.googleapis.com",
];

/// Each match may search the whole prompt, so only this many are tried.
const MOST_MATCHES: usize = 64;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a built-in pattern")
}

/// The tokens that chat templates put around a call, whatever it calls.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
        < [|｜]? (?:[a-z]+:)? (?:tool|function) [_▁] (?:call|code) [a-z_▁|｜]{0,20} >
        | \[TOOL_(?:CALLS|REQUEST)\] | <\|python_tag\|> | <\|channel\|>\w+\ to=functions\.",
    )
});
/// The forms that are only ever a call. The tool is in whichever group matches.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"<(?:function=|invoke name=")([^">\n]+)|(?m:^)Action: (\w+)\s+Action Input:"#)
});
/// The forms that code has too, as in `<Edit title="…">`. The groups that match hold a tool and its first parameter.
static WITH_PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?mx)
        <(\w+)>\s*<(\w+)> | <(\w+)\ (\w+)="
        | ^[\ \[]*(?:print\()?(?:\w+\.)?(\w+)\ ?(?:\(\s*(\w+)\ ?=|\(?\s*\{\s*["'](\w+))"#,
    )
});
static OBJECT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([^"'\n]+)["']"#)
});
static ARGUMENTS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"["'](?:arguments|args|parameters|params|input|action_input)["']\s*:"#)
});

/// Whether the server at `url` may pass a model's tool call on as text.
pub fn may_lack_parser(url: &Url) -> bool {
    url.host_str()
        .is_none_or(|host| !PARSING_HOSTS.contains(&host))
}

/// Why `text` is no answer, if it holds a call meant for one of `tools`.
pub fn written_call(
    text: &str,
    tools: &[ToolSpec],
    prompt_holds: &dyn Fn(&str) -> bool,
) -> Option<String> {
    if tools.is_empty() {
        return None;
    }
    let text = without_quotations(text);
    let tool_named = |name: &str| tools.iter().find(|tool| tool.name == name);
    let takes = |name: &str, parameter: &str| {
        tool_named(name).is_some_and(|tool| tool.schema["properties"].get(parameter).is_some())
    };
    // Small models also call what the prompt lists, such as a skill, as if it were a tool.
    let is_callable =
        |name: &str| tool_named(name).is_some() || prompt_holds(&format!("\n- {name}:"));

    let has_token = TOKEN
        .find_iter(&text)
        .take(MOST_MATCHES)
        .any(|token| !is_quoted(&text, token.range()) && !prompt_holds(token.as_str()));
    let has_named = groups(&NAMED, &text).any(|found| tool_named(found[0]).is_some());
    let has_parameter = groups(&WITH_PARAMETER, &text).any(|found| takes(found[0], found[1]));
    let has_object =
        ARGUMENTS.is_match(&text) && groups(&OBJECT, &text).any(|found| is_callable(found[0]));
    if !(has_token || has_named || has_parameter || has_object) {
        return None;
    }
    let why = "the model's tool call arrived as text, so the server did not parse it; \
               turn on its tool-call parser, or use a model that is better at tools";
    Some(why.to_owned())
}

/// For each match, the groups that took part in it.
fn groups<'a>(pattern: &'a Regex, text: &'a str) -> impl Iterator<Item = Vec<&'a str>> {
    pattern.captures_iter(text).take(MOST_MATCHES).map(|found| {
        let groups = found.iter().skip(1).flatten();
        groups.map(|group| group.as_str()).collect()
    })
}

/// Markdown less its code and its block quotes.
fn without_quotations(markdown: &str) -> String {
    let mut rest = String::new();
    let mut copied_to = 0;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        let is_quotation = matches!(
            event,
            Event::Code(_) | Event::Start(Tag::CodeBlock(_) | Tag::BlockQuote(_))
        );
        if is_quotation && range.start >= copied_to {
            rest += &markdown[copied_to..range.start];
            copied_to = range.end;
        }
    }
    rest + &markdown[copied_to..]
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn is_call(text: &str) -> bool {
        let tool = |name: &str, parameter: &str| ToolSpec {
            name: name.to_owned(),
            description: String::new(),
            schema: json!({"properties": {parameter: {}}}).into(),
        };
        let tools = [
            tool("Skill", "skill"),
            tool("Bash", "command"),
            tool("Edit", "file_path"),
        ];
        let prompt_holds = |part: &str| "Skills:\n- ports: Ports.".contains(part);
        written_call(text, &tools, &prompt_holds).is_some()
    }

    #[test]
    fn a_call_is_noticed_in_each_models_own_form() {
        for text in [
            "Let me look.\n\n<function=Skill>\n<parameter=skill>\nports",
            "<tool_call>\n{\"name\": \"anything\"",
            "[TOOL_CALLS]Skill[ARGS]{}",
            "<｜tool▁calls▁begin｜>",
            "<|tool_calls_section_begin|>",
            "<|channel|>commentary to=functions.Skill",
            "<invoke name=\"Skill\">",
            "<Skill>\n<skill>ports</skill>\n</Skill>",
            "<Skill skill=\"ports\" />",
            "{'name': 'Bash', 'arguments': {'command': 'ls'}}",
            "Like `this`: {\"name\": \"ports\", \"arguments\": {}}",
            "[Skill(skill=\"ports\")]",
            "Skill({\"skill\": \"ports\"})",
            "Action: Skill\nAction Input: ports",
        ] {
            assert!(is_call(text), "{text}");
        }
    }

    #[test]
    fn an_answer_that_speaks_of_tools_or_shows_code_is_an_answer() {
        for text in [
            "Run this Bash command: ls",
            "Allow `Bash(git status:*)` in the settings:\nBash(npm test)",
            "{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}",
            "{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Seoul\"}}",
            "Qwen wraps a call in `<tool_call>`.",
            "{\"name\": \"ports\", \"version\": \"1.0\"}",
            "<Edit className=\"icon\" />",
            "<Edit>\n  <SimpleForm>",
            "Edit(title=\"Post\")",
            "return message[tool_calls]",
            "```json\n{\"parameters\": {}, \"name\": \"Skill\"}\n```",
            "~~~\n<function=Skill>\n~~~",
            "1. Write:\n\n   ````\n   <tool_call>\n   ````",
            "The log has:\n\n    Bash(command=\"ls\")",
            "> <tool_call>",
        ] {
            assert!(!is_call(text), "{text}");
        }
    }

    #[test]
    fn only_a_vendors_own_server_is_known_to_parse_calls() {
        let may_lack = |url: &str| may_lack_parser(&Url::parse(url).unwrap());
        assert!(!may_lack("https://api.anthropic.com/v1/messages"));
        assert!(may_lack("http://localhost:8000/v1/messages"));
    }
}
