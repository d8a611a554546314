//! Takes out the thinking that a server with no reasoning parser leaves in a reply's text.

/// What opens and closes the thinking of each family of models, in lower case.
const TOKENS: &[(&str, &str)] = &[
    ("<think>", "</think>"),
    ("<seed:think>", "</seed:think>"),
    ("<mm:think>", "</mm:think>"),
    ("[think]", "[/think]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|start_thinking|>", "<|end_thinking|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
    ("assistantanalysis", "assistantfinal"),
];
/// The same, but an answer in XML may use these too, and a skill may ask for them.
const PLAIN_TAGS: &[(&str, &str)] = &[
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
];
/// The same, but their closing words are common, so they count only around the start of a reply.
const PREAMBLES: &[(&str, &str)] = &[
    ("here is my thought process:", "here is my response:"),
    ("<details type=\"reasoning\"", "</details>"),
    ("<|think|>", "<|end|>"),
];
/// What some of those models put around the answer itself.
const WRAPPERS: &[&str] = &[
    "<|start|>assistant",
    "<|return|>",
    "<|begin_of_solution|>",
    "<|end_of_solution|>",
    "<|START_RESPONSE|>",
    "<|END_RESPONSE|>",
];

/// Whether this model's thinking blocks can be set to hold only what it says to the user between tool calls. Those of
/// Claude 3 and 4, and of other vendors' models, hold reasoning.
pub fn gives_updates_as_thinking(model: &str) -> bool {
    let Some((_, name)) = model.split_once("claude-") else {
        return false;
    };
    let generation = name
        .split(['-', '.', '['])
        .find_map(|part| part.parse::<u32>().ok());
    generation.is_none_or(|generation| generation >= 5)
}

/// The answer in `text`. A tag that the prompt holds too may be what the answer is about.
pub fn without_thinking(text: &str, prompt_holds: &dyn Fn(&str) -> bool) -> String {
    let wrappers = WRAPPERS
        .iter()
        .filter(|wrapper| text.contains(*wrapper) && !prompt_holds(wrapper));
    let mut answer = wrappers.fold(text.to_owned(), |text, wrapper| text.replace(wrapper, ""));
    // Each pass copies the text, so their number must not grow with it.
    for _ in 0..16 {
        let lower = answer.to_ascii_lowercase();
        let tags = TOKENS
            .iter()
            .map(|pair| (pair, false))
            .chain(PLAIN_TAGS.iter().map(|pair| (pair, true)));
        let found =
            tags.filter_map(|(&pair, is_plain)| thinking_in(&lower, pair, is_plain, prompt_holds));
        let opened = PREAMBLES
            .iter()
            .filter(|(open, _)| lower.trim_start().starts_with(open) && !prompt_holds(open));
        let found = found.chain(
            opened
                .map(|(_, close)| 0..lower.find(close).map_or(lower.len(), |at| at + close.len())),
        );
        let Some(thinking) = found.min_by_key(|thinking| thinking.start) else {
            break;
        };
        answer = format!(
            "{}{}",
            &answer[..thinking.start],
            answer[thinking.end..].trim_start()
        );
    }
    if answer.len() == text.len() {
        answer
    } else {
        answer.trim().to_owned()
    }
}

fn thinking_in(
    text: &str,
    (open, close): (&str, &str),
    is_plain: bool,
    prompt_holds: &dyn Fn(&str) -> bool,
) -> Option<std::ops::Range<usize>> {
    let is_the_topic = || prompt_holds(open) || prompt_holds(close);
    let block_from = |start: usize| {
        start
            ..text[start..]
                .find(close)
                .map_or(text.len(), |at| start + at + close.len())
    };
    if text.trim_start().starts_with(open) {
        return (!is_plain || !is_the_topic()).then(|| block_from(0));
    }
    match (first_unquoted(text, open), first_unquoted(text, close)) {
        // Some templates put the opening tag in the prompt.
        (start, Some(end)) if start.is_none_or(|start| start > end) => {
            let is_alone = !is_plain
                && text[..end].ends_with('\n')
                && text[end + close.len()..].starts_with('\n');
            (is_alone || !is_the_topic()).then_some(0..end + close.len())
        }
        (Some(start), _) if !is_plain && !is_the_topic() => {
            // In a sentence about the tag, a space comes before it.
            (!text[..start].ends_with(' ')).then(|| block_from(start))
        }
        _ => None,
    }
}

fn first_unquoted(text: &str, tag: &str) -> Option<usize> {
    text.match_indices(tag)
        .map(|(at, _)| at)
        .take(64)
        .find(|&at| !is_quoted(text, at..at + tag.len()))
}

/// Whether that part of `text` is in Markdown's code, or between quotation marks.
pub fn is_quoted(text: &str, part: std::ops::Range<usize>) -> bool {
    let before = &text[..part.start];
    let after = &text[part.end..];
    (before.matches('`').count() % 2 == 1 && after.contains('`'))
        || ['"', '\'']
            .into_iter()
            .any(|mark| before.ends_with(mark) && after.starts_with(mark))
}

#[cfg(test)]
mod tests {
    use super::{gives_updates_as_thinking, without_thinking};

    #[test]
    fn only_claude_from_its_fifth_generation_gives_updates_as_thinking() {
        for model in ["claude-opus-5-5[1m]", "global.anthropic.claude-fable-5"] {
            assert!(gives_updates_as_thinking(model), "{model}");
        }
        for model in ["claude-sonnet-4-5", "claude-3-7-sonnet", "deepseek-v4-pro"] {
            assert!(!gives_updates_as_thinking(model), "{model}");
        }
    }

    #[test]
    fn thinking_is_taken_out_in_each_of_its_forms() {
        for text in [
            "\n<think>Is it `80?</think>\n\n7443",
            "<THINK>80</THINK>7443",
            "<think>80</think><think>81</think>7443",
            "Is it 80?</think>7443",
            "A tag, `</think>`, ends this.\n</think>\n7443",
            "7443\n<think>Or 80?</think>",
            "<thinking>80</thinking>\n7443",
            "[THINK]80[/THINK]7443",
            "Here is my thought process: 80? Here is my response: 7443",
            "<details type=\"reasoning\" done=\"true\">80</details>\n7443",
            "◁think▷80◁/think▷7443",
            "<|begin_of_thought|>80<|end_of_thought|><|begin_of_solution|>7443<|end_of_solution|>",
            "<|channel|>analysis<|message|>80<|end|><|start|>assistant<|channel|>final<|message|>7443<|return|>",
            "analysisIs it 80?assistantfinal7443",
        ] {
            assert_eq!(without_thinking(text, &|_| false), "7443", "{text}");
        }
        assert_eq!(without_thinking("<think>Is it 7443, or", &|_| false), "");
    }

    #[test]
    fn an_answer_about_the_tags_stays_whole() {
        for text in [
            "Split at `</think>`.",
            "```\n<think>\nhm\n</think>\n```",
            "text.split(\"</think>\")",
            "It writes <think> and then </think>. ",
            "<case>\n<reasoning>Because.</reasoning>\n</case>",
        ] {
            assert_eq!(without_thinking(text, &|_| false), text);
        }
        for text in [
            "<thinking>As asked.</thinking> 7443",
            "It ends at </think> as you say.",
        ] {
            assert_eq!(without_thinking(text, &|_| true), text);
        }
        assert_eq!(without_thinking("<think>80</think>7443", &|_| true), "7443");
    }
}
