//! Notices a tool call that reached us as text, because the server did not parse it.

use std::sync::LazyLock;

use regex::Regex;

use super::thinking::is_quoted;

/// The tokens that chat templates put around a call, whatever it calls.
const TOKEN: &str = r"(?x)
    [<\[][|｜/]?(?:[a-z]+:)?(?i-u:tool|function)[_▁](?i-u:call|use|code|request)[[:word:]▁|｜]{0,20}[>\]]
    | <\|python_tag\|> | to=functions\.";
/// The ways to write a call with no such token. The name is in whichever group matches.
const NAMED: &str = r#"(?mx)
    <(?:function=|invoke\ name=")([^">\n]+)
    | <([[:word:]]+)(?:>\s*<[[:word:]]+>|\ [[:word:]]+=")
    | ^[\ \[`]*(?:print\()?(?:[[:word:]]+\.)?([[:word:]]+)\ ?(?:\(\s*[[:word:]]+\ ?=|\(?\s*\{\s*["'])
    | ^Action:\ ([[:word:]]+)\s+Action\ Input:"#;
const OBJECT: &str = r#"["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([^"'\n]+)["']"#;
const ARGUMENTS: &str = r#"["'](?:arguments|args|parameters|params|input|action_input)["']\s*:"#;

/// Why `text` is no answer, if it holds a call meant for one of `tools`.
pub fn written_call(
    text: &str,
    tools: &[&str],
    prompt_holds: &dyn Fn(&str) -> bool,
) -> Option<String> {
    static PATTERNS: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [TOKEN, NAMED, OBJECT, ARGUMENTS]
            .map(|shape| Regex::new(shape).expect("a built-in pattern"))
    });
    if tools.is_empty() || !text.contains(['<', '[', '{', '=', ':']) {
        return None;
    }
    let [token, named, object, arguments] = &*PATTERNS;
    let names = |pattern: &'static Regex| {
        pattern
            .captures_iter(text)
            .filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.as_str()))
    };
    // Small models also call what the prompt lists, such as a skill, as if it were a tool.
    let is_callable = |name: &str| tools.contains(&name) || prompt_holds(&format!("\n- {name}:"));
    let is_call = token
        .find_iter(text)
        .take(64)
        .any(|hit| !is_quoted(text, hit.range()) && !prompt_holds(hit.as_str()))
        || names(named).any(|name| tools.contains(&name))
        || (arguments.is_match(text) && names(object).take(64).any(is_callable));
    is_call.then(|| {
        "the model's tool call arrived as text, so the server did not parse it; \
         turn on its tool-call parser, or use a model that is better at tools"
            .to_owned()
    })
}

#[cfg(test)]
mod tests {
    fn is_call(text: &str) -> bool {
        super::written_call(text, &["Skill", "Bash"], &|part| {
            "Skills:\n- ports: Ports.".contains(part)
        })
        .is_some()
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
            "{'name': 'Bash', 'arguments': {'command': 'ls'}}",
            "I will use:\n```json\n{\"parameters\": {}, \"name\": \"Skill\"}\n```",
            "Here goes. {\"name\": \"ports\", \"arguments\": {}}",
            "[Skill(skill=\"ports\")]",
            "```tool_code\nprint(default_api.Skill(skill='ports'))\n```",
            "Skill({\"skill\": \"ports\"})",
            "Action: Skill\nAction Input: ports",
        ] {
            assert!(is_call(text), "{text}");
        }
    }

    #[test]
    fn an_answer_that_only_speaks_of_tools_is_an_answer() {
        for text in [
            "Run this Bash command: ls",
            "Allow `Bash(git status:*)` in the settings:\nBash(npm test)",
            "{\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"lint\"}]}",
            "{\"name\": \"get_weather\", \"arguments\": {\"city\": \"Seoul\"}}",
            "Qwen wraps a call in `<tool_call>`.",
            "{\"name\": \"ports\", \"version\": \"1.0\"}",
        ] {
            assert!(!is_call(text), "{text}");
        }
    }
}
