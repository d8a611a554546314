//! What is known of English and Korean words: which carry no subject, and how they inflect.

use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;

/// Grammar only. Verbs such as `make` and `find` are left out, since people search for them.
const ENGLISH_STOP_WORDS: &str = "a about after all also am an and any are as at be been being but \
    by can could did do does for from had has have having he her his how i if in into is it its \
    me might my of on or our s shall she should so t than that the their them then there these \
    they this those to us was we were what when where which who whom whose why will with would \
    you your";

/// Particles and common verb endings. The longest come first, so that `에서는` is not read as `는`.
const KOREAN_ENDINGS: &str = "해주세요 해줄래 에서는 으로는 에서도 합니다 됩니다 입니다 하려면 하는데 \
    에서 으로 에게 부터 까지 보다 처럼 마다 이나 이랑 에는 에도 하는 하고 하다 한다 하면 해서 해야 해요 \
    해줘 해봐 했다 하기 하지 되는 된다 되면 되지 이다 이 가 은 는 을 를 의 에 로 와 과 도 만 할 한 해 줘";

/// Whether a lower-case English word says nothing of a text's subject.
pub fn is_stop_word(word: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| ENGLISH_STOP_WORDS.split(' ').collect());
    WORDS.contains(word)
}

/// What an English word shares with its plural and its tenses, in lower case.
pub fn stem(word: &str) -> String {
    let stemmer = Stemmer::create(Algorithm::English);
    stemmer.stem(&word.to_lowercase()).into_owned()
}

pub fn is_korean_ending(word: &str) -> bool {
    korean_endings().contains(&word)
}

/// `word` without the longest Korean ending that leaves at least `shortest_root` characters.
pub fn without_korean_ending(word: &str, shortest_root: usize) -> &str {
    korean_endings()
        .iter()
        .filter_map(|ending| word.strip_suffix(ending))
        .find(|root| root.chars().count() >= shortest_root)
        .unwrap_or(word)
}

fn korean_endings() -> &'static [&'static str] {
    static ENDINGS: LazyLock<Vec<&str>> = LazyLock::new(|| KOREAN_ENDINGS.split(' ').collect());
    &ENDINGS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_longest_ending_is_cut() {
        assert_eq!(without_korean_ending("서버에서는", 1), "서버");
        assert_eq!(without_korean_ending("배포해줘", 2), "배포");
    }

    #[test]
    fn an_ending_stays_if_too_little_would_be_left() {
        assert_eq!(without_korean_ending("결과", 2), "결과");
        assert_eq!(without_korean_ending("키를", 1), "키");
    }
}
