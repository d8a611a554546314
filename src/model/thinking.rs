//! Takes out the thinking that a server with no reasoning parser leaves in a reply's text.

use std::ops::Range;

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

/// Each pass copies the text, so their number must not grow with it.
const MOST_PASSES: usize = 16;
/// Telling whether a tag is quoted reads all the text before it, so only this many are tried.
const MOST_TAGS_TRIED: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum TagKind {
    /// One of `TOKENS`.
    Token,
    /// One of `PLAIN_TAGS`.
    Plain,
}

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
    let mut answer = text.to_owned();
    for wrapper in WRAPPERS {
        if text.contains(wrapper) && !prompt_holds(wrapper) {
            answer = answer.replace(wrapper, "");
        }
    }
    for _ in 0..MOST_PASSES {
        let Some(thinking) = first_thinking(&answer, prompt_holds) else {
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

/// Where the earliest block of thinking lies in `text`.
fn first_thinking(text: &str, prompt_holds: &dyn Fn(&str) -> bool) -> Option<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for &tags in TOKENS {
        found.extend(thinking_in(&lower, tags, TagKind::Token, prompt_holds));
    }
    for &tags in PLAIN_TAGS {
        found.extend(thinking_in(&lower, tags, TagKind::Plain, prompt_holds));
    }
    for (open, close) in PREAMBLES {
        if lower.trim_start().starts_with(open) && !prompt_holds(open) {
            found.push(block(&lower, 0, close));
        }
    }
    found.into_iter().min_by_key(|thinking| thinking.start)
}

/// From `start` to the end of the next `close`, or of the text if the model was cut before that.
fn block(text: &str, start: usize, close: &str) -> Range<usize> {
    match text[start..].find(close) {
        Some(at) => start..start + at + close.len(),
        None => start..text.len(),
    }
}

fn thinking_in(
    text: &str,
    (open, close): (&str, &str),
    kind: TagKind,
    prompt_holds: &dyn Fn(&str) -> bool,
) -> Option<Range<usize>> {
    let is_the_topic = || prompt_holds(open) || prompt_holds(close);
    if text.trim_start().starts_with(open) {
        if kind == TagKind::Plain && is_the_topic() {
            return None;
        }
        return Some(block(text, 0, close));
    }
    match (first_unquoted(text, open), first_unquoted(text, close)) {
        // Some templates put the opening tag in the prompt.
        (start, Some(end)) if start.is_none_or(|start| start > end) => {
            let is_on_its_own_line =
                text[..end].ends_with('\n') && text[end + close.len()..].starts_with('\n');
            if (kind == TagKind::Token && is_on_its_own_line) || !is_the_topic() {
                Some(0..end + close.len())
            } else {
                None
            }
        }
        // In a sentence about the tag, a space comes before it.
        (Some(start), _) if text[..start].ends_with(' ') => None,
        (Some(start), _) if kind == TagKind::Token && !is_the_topic() => {
            Some(block(text, start, close))
        }
        _ => None,
    }
}

fn first_unquoted(text: &str, tag: &str) -> Option<usize> {
    text.match_indices(tag)
        .map(|(at, _)| at)
        .take(MOST_TAGS_TRIED)
        .find(|&at| !is_quoted(text, at..at + tag.len()))
}

/// Whether that part of `text` is in Markdown's code, or between quotation marks.
pub fn is_quoted(text: &str, part: Range<usize>) -> bool {
    let before = &text[..part.start];
    let after = &text[part.end..];
    let is_inside = |mark: &str| before.matches(mark).count() % 2 == 1 && after.contains(mark);
    let is_code = is_inside("`") || is_inside("~~~");
    let is_between = |mark: char| before.ends_with(mark) && after.starts_with(mark);
    is_code || is_between('"') || is_between('\'')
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
            "~~~\nhm\n</think>\n~~~",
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
