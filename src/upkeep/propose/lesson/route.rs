//! Tells from its shape alone where a lesson belongs.

use std::sync::LazyLock;

use regex::Regex;

use super::ban::{Ban, pattern};
use crate::base::text;

/// Longer than this, it is no one-line fact, and too dear for every turn.
const FACT_CHARS: usize = 300;
const BULKY_CHARS: usize = 1_500;
const BULKY_LINES: usize = 30;

static NUMBERED: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?im)(?:^|\s)(?:\(?[0-9]{1,2}[.)]\s|step [0-9]|[0-9]단계|[①-⑳])"));
static SEQUENCE: LazyLock<Regex> = LazyLock::new(|| {
    let english = r"(?:^|[.:,;] )(?:first|next|finally|lastly|afterwards|after that)\b|\bthen\b";
    let korean = r"먼저|우선 |그다음|그 다음|그리고 나서|마지막으로|마지막에|고 나서|[한된낸린친본운은든꾼] (?:다음|뒤|후)|첫째|둘째|셋째";
    pattern(&format!("(?im){english}|{korean}|→|->"))
});
/// An opening that announces steps.
static HOW_TO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)^(?:to|how to|when|before|after)\b|^\w+ing\b[^:.]*: |\b(?:steps|procedure|checklist)\b|절차|순서|방법|려면|때는?[ :,]",
    )
});
/// Marks what is meant to hold from now on, as opposed to a task or a complaint.
static STANDING: LazyLock<Regex> = LazyLock::new(|| {
    let openings = r"remember|note that|keep in mind|from now on|always|never|do not|don['’]?t|stop (?:using|running)";
    let english = r"\b(?:we|(?:this|our) (?:project|repo|team)) (?:always|never|uses?|prefers?)\b|^use \S+,? (?:not|instead of) ";
    let korean = r"항상|앞으로는?|기억해|명심해|금지|지 ?마(?:라|세요|요|십시오)?(?:[ .!,]|$)|지 말 것|우리.*(?:쓴다|사용한다|씁니다|사용합니다)";
    pattern(&format!(
        r"(?i)(?:^|[.,:!] )(?:please )?(?:{openings})\b|{english}|{korean}"
    ))
});

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum LessonKind {
    /// A one-line fact, in the memory doc
    Memory,
    /// A procedure, as a skill with cases
    Skill,
    /// Bulky material, in a skill's references/
    Reference,
    /// A ban that needs no judgement, as a guard rule
    Guard,
}

/// Where `lesson` belongs, and why.
pub fn route(lesson: &str) -> (LessonKind, &'static str) {
    let lines: Vec<_> = lesson
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    let length = text::chars(lesson);
    if length > BULKY_CHARS || lines.len() > BULKY_LINES {
        let steps = lines
            .iter()
            .filter(|line| NUMBERED.find(line).is_some_and(|mark| mark.start() == 0))
            .count();
        return if steps >= 2 && lines.len() <= 4 * BULKY_LINES {
            (LessonKind::Skill, "it has steps")
        } else {
            (
                LessonKind::Reference,
                "it is bulky, so it should load only when it is needed",
            )
        };
    }
    if has_steps(lesson, &lines) {
        return (LessonKind::Skill, "it has steps");
    }
    if lines.iter().filter(|line| line.starts_with('|')).count() > 2 {
        return (LessonKind::Reference, "it is a table to look things up in");
    }
    match Ban::read(lesson) {
        Some(ban) if ban.is_absolute => (
            LessonKind::Guard,
            "it bans something that a program can recognise",
        ),
        _ if length > FACT_CHARS || lines.len() > 3 => {
            (LessonKind::Skill, "it is too long to load on every turn")
        }
        Some(_) => (
            LessonKind::Memory,
            "this ban has a condition, which takes judgement",
        ),
        None => (LessonKind::Memory, "it fits on one line"),
    }
}

/// Whether a typed request states a fact or a ban.
pub fn is_standing(request: &str) -> bool {
    let lower = request.trim().to_lowercase().replace('’', "'");
    let is_idiom = [
        "never mind",
        "don't know",
        "don't understand",
        "don't worry",
        "걱정",
    ]
    .iter()
    .any(|idiom| lower.contains(idiom));
    STANDING.is_match(&lower)
        && !is_idiom
        && !lower.ends_with('?')
        && matches!(route(request).0, LessonKind::Memory | LessonKind::Guard)
}

fn has_steps(lesson: &str, lines: &[&str]) -> bool {
    let announced = HOW_TO.is_match(lesson);
    let links = SEQUENCE.find_iter(lesson).count();
    let bullets = lines
        .iter()
        .filter(|line| line.starts_with("- ") || line.starts_with("* "))
        .count();
    let lesson = &lesson.replace(", and ", ", ");
    let clauses = [", ", "; ", ": ", " and ", "고 "]
        .iter()
        .map(|joint| lesson.matches(joint).count())
        .sum::<usize>()
        + 1;
    let is_conditional = lesson.to_lowercase().starts_with("if ");
    NUMBERED.find_iter(lesson).count() >= 2
        || bullets >= 3
        || links >= 2
        || (links == 1 && (announced || clauses >= 3) && !is_conditional)
        || (announced && (clauses >= 4 || bullets == 2))
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::LessonKind;
    use crate::upkeep::propose::lesson::Lesson;

    #[test]
    fn lessons_are_routed_by_their_shape_in_english_and_korean() {
        let mut expected = None;
        let mut wrong = Vec::new();
        for line in include_str!("labelled-lessons.txt").lines() {
            if line.is_empty() || line.starts_with('#') {
                continue;
            }
            if let Some(heading) = line.strip_prefix('[') {
                expected = LessonKind::from_str(heading.trim_end_matches(']'), false).ok();
                continue;
            }
            let (kind, _) = Lesson::typed(&line.replace('⏎', "\n")).unwrap().route();
            if Some(kind) != expected {
                wrong.push(format!("{line}: {kind:?}, not {expected:?}"));
            }
        }
        assert_eq!(expected, Some(LessonKind::Reference), "the last section");
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
