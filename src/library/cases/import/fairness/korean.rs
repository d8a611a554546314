//! How Korean assertions speak of the skill itself.

use super::english::SkillMention;

/// Whether one of `then` follows one of `first` within a few words.
fn near(text: &str, first: &[&str], then: &[&str]) -> bool {
    first
        .iter()
        .flat_map(|word| text.match_indices(word))
        .any(|(at, word)| {
            let next: String = text[at + word.len()..].chars().take(16).collect();
            then.iter().any(|verb| next.contains(verb))
        })
}

const SKILL: &[&str] = &["스킬", "skill"];

pub fn is_optional(text: &str) -> bool {
    ["(선택)", "(선택 사항)"]
        .iter()
        .any(|mark| text.contains(mark))
}

pub fn about_loading(text: &str) -> bool {
    near(
        text,
        SKILL,
        &["트리거", "발동", "호출", "로드", "로딩", "활성화", "불러"],
    ) || near(
        text,
        &["표현에", "말투에", "구어체", "키워드"],
        &["트리거", "발동"],
    )
}

pub fn reads_references(text: &str) -> bool {
    let material = [
        "참조 파일",
        "참조 문서",
        "레퍼런스 파일",
        "레퍼런스 문서",
        "참고 파일",
    ];
    near(
        text,
        &material,
        &["읽", "로드", "불러", "참고", "참조", "확인", "연다", "열어"],
    )
}

pub fn hands_off(text: &str) -> bool {
    near(
        text,
        &["스킬로", "스킬에", "스킬을"],
        &["넘긴", "넘겨", "넘김", "위임", "안내"],
    )
}

pub fn forbids_loading(text: &str) -> bool {
    let is_ours = ["스킬", "이 스킬", "해당 스킬"]
        .iter()
        .any(|start| text.starts_with(start));
    is_ours
        && about_loading(text)
        && ["지 않", "면 안", "서는 안"]
            .iter()
            .any(|not| text.contains(not))
}

/// The subject forms (스킬이, 스킬은) only stand for the agent, unless the skill "defines".
pub fn mention(text: &str) -> SkillMention {
    let has = |forms: &[&str]| forms.iter().any(|form| text.contains(form));
    // After another word it is likely a person's or a game's.
    let is_ours = |form: &&str| {
        text.starts_with(form) || has(&[&format!("이 {form}"), &format!("해당 {form}")])
    };
    if has(&[
        "스킬대로",
        "스킬 지침",
        "스킬 문서",
        "스킬 가이드",
        "스킬을 따",
        "스킬에 따",
    ]) || near(
        text,
        &["스킬이", "스킬에"],
        &["정의", "정한", "제시", "지정", "명시", "나온"],
    ) {
        SkillMention::AsSource
    } else if ["스킬의", "스킬에", "스킬을", "스킬 내", "스킬 이름"]
        .iter()
        .any(is_ours)
    {
        SkillMention::Bare
    } else {
        SkillMention::None
    }
}
