//! Names a skill after what it is for, in ASCII whatever the language.

use std::collections::BTreeSet;

use crate::base::similar;
use crate::base::text::secrets;

const WORDS: usize = 4;
const CHARS: usize = 40;
/// Anthropic's API refuses a skill whose name holds one of these.
const RESERVED: [&str; 2] = ["claude", "anthropic"];

/// The everyday words of software work. Spelt by sound, as in `teseuteu`, a name tells nobody anything.
const KOREAN_VERBS: &str = "작성=write 만들=create 생성=create 추가=add 수정=fix 고쳐=fix 고치=fix 해결=resolve 삭제=delete \
    제거=remove 정리=tidy 요약=summarize 번역=translate 검토=review 리뷰=review 확인=check 실행=run 돌려=run 돌리=run \
    배포=deploy 빌드=build 커밋=commit 푸시=push 푸쉬=push 머지=merge 병합=merge 리베이스=rebase 갱신=update \
    업데이트=update 분석=analyze 변환=convert 설치=install 리팩=refactor 검색=search 답변=answer";
const KOREAN_NOUNS: &str = "테스트=tests 실패=failures 에러=errors 오류=errors 버그=bug 린트=lint 충돌=conflicts 브랜치=branch \
    이슈=issue 코드=code 문서=docs 보고서=report 회의록=minutes 주간=weekly 월간=monthly 릴리스=release 릴리즈=release \
    노트=notes 버전=version 로그=log 메시지=message 코멘트=comments 댓글=comments 서버=server 스테이징=staging \
    마이그레이션=migration 의존성=dependencies 성능=performance 보안=security 메일=email 일정=schedule 데이터=data";

/// A skill name for one text, such as `write-release-notes`.
pub fn name_for(text: &str) -> String {
    let keywords = similar::keywords(&[words(text)]);
    let english = in_english(&keywords.join(" "));
    let words = if english.len() > 1 { english } else { keywords };
    slug(&words[..words.len().min(WORDS - 1)])
}

/// The words of `text` that are in Latin letters or in the glossary. A Korean verb moves to the front.
pub fn in_english(text: &str) -> Vec<String> {
    let mut verbs = Vec::new();
    let mut rest = Vec::new();
    for word in similar::split(text) {
        // Korean attaches its particles to an English word too.
        let latin: String = word.chars().take_while(|&c| c < '\u{250}').collect();
        if !latin.is_empty() {
            rest.push(latin);
        }
        rest.extend(translated(KOREAN_NOUNS, &word));
        verbs.extend(translated(KOREAN_VERBS, &word));
    }
    verbs.append(&mut rest);
    verbs.dedup();
    verbs
}

/// The English for each entry of `glossary` that `word` holds, in their order there.
fn translated(glossary: &str, word: &str) -> Vec<String> {
    let mut found = BTreeSet::new();
    for entry in glossary.split_whitespace() {
        if let Some((korean, english)) = entry.split_once('=')
            && let Some(place) = word.find(korean)
        {
            found.insert((place, english.to_owned()));
        }
    }
    found.into_iter().map(|(_, english)| english).collect()
}

/// What `text` asks for, with nothing private left in it and no mark where that was.
pub fn words(text: &str) -> String {
    similar::normalize(
        &secrets::mask(text)
            .replace("[secret]", " ")
            .replace("[email]", " "),
    )
}

pub fn slug(keywords: &[String]) -> String {
    let spelt = keywords
        .iter()
        .map(|word| any_ascii::any_ascii(word).to_ascii_lowercase())
        .collect::<Vec<_>>()
        .join(" ");
    let parts = spelt.split(|c: char| !c.is_ascii_alphanumeric());
    let allowed =
        parts.filter(|part| !part.is_empty() && !RESERVED.iter().any(|word| part.contains(word)));
    let mut name = allowed.take(WORDS).collect::<Vec<_>>().join("-");
    name.truncate(CHARS);
    match name.trim_end_matches('-') {
        "" => "repeated-request".to_owned(),
        name => name.to_owned(),
    }
}

/// `name`, or else the first of `name-2`, `name-3`… that is free.
pub fn first_free(name: &str, mut is_free: impl FnMut(&str) -> bool) -> String {
    let mut free = name.to_owned();
    let mut number = 1;
    while !is_free(&free) {
        number += 1;
        free = format!("{name}-{number}");
    }
    free
}
