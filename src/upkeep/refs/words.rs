//! Cuts English and Korean text into the terms that search compares.
//!
//! Korean glues particles and endings to a word, and many of its nouns have two
//! syllables, so neither whole words nor trigrams find them. Pairs of syllables do.

use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;

const ENGLISH_FILLER: &str = "a about after all also am an and any are as at be been but by can \
    could did do does for from had has have how i if in into is it its me my of on or our s \
    should so t than that the their them then there these they this to was we were what when \
    where which who why will with would you your";

const KOREAN_FILLER: &str = "것 그 그리고 내 더 등 때 못 수 안 어떻게 왜 이 있는 있다 잘 저 좀";

/// Particles and common verb endings, longest first.
const KOREAN_ENDINGS: &str = "에서는 으로는 에서도 합니다 됩니다 입니다 하려면 하는데 에서 으로 \
    에게 부터 까지 보다 처럼 마다 이나 에는 에도 하는 하고 하다 한다 하면 해서 해야 해요 했다 \
    하기 하지 되는 된다 되면 되지 이다 이 가 은 는 을 를 의 에 로 와 과 도 만 할 한 해";

/// A stretch of one script, as it stands in the text.
#[derive(Clone, Copy)]
pub enum ScriptRun<'a> {
    /// From a script that puts spaces between words.
    Spaced(&'a str),
    /// Hangul, kana or Han.
    Syllables(&'a str),
}

/// One thing to look for.
pub struct SearchTerm {
    pub text: String,
    pub weight: f32,
    /// It may be half a particle, so it can raise a hit but not make one.
    pub doubtful: bool,
}

pub fn is_syllable(c: char) -> bool {
    matches!(c, '가'..='힣' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | 'ー' | '\u{4e00}'..='\u{9fff}')
}

/// Asking std whether a syllable is a letter takes a slow search of its tables, so that comes last.
fn is_spaced(c: char) -> bool {
    if c.is_ascii() {
        c.is_ascii_alphanumeric()
    } else {
        !is_syllable(c) && c.is_alphanumeric()
    }
}

pub fn words(text: &str) -> impl Iterator<Item = ScriptRun<'_>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let (word, span) = ScriptRun::at(
            text,
            done + text[done..].find(|c| is_spaced(c) || is_syllable(c))?,
        );
        done = span.end;
        Some(word)
    })
}

impl<'a> ScriptRun<'a> {
    /// The word that the letter at byte `at` belongs to, and where it stands.
    pub fn at(text: &'a str, at: usize) -> (Self, Range<usize>) {
        let (before, after) = text.split_at(at);
        if after.starts_with(is_syllable) {
            let span = before.trim_end_matches(is_syllable).len()
                ..text.len() - after.trim_start_matches(is_syllable).len();
            (ScriptRun::Syllables(&text[span.clone()]), span)
        } else {
            let span = before.trim_end_matches(is_spaced).len()
                ..text.len() - after.trim_start_matches(is_spaced).len();
            (ScriptRun::Spaced(&text[span.clone()]), span)
        }
    }

    pub fn as_str(self) -> &'a str {
        match self {
            ScriptRun::Spaced(word) | ScriptRun::Syllables(word) => word,
        }
    }

    /// Every term by which a query can find this word.
    pub fn keys(self) -> Vec<String> {
        match self {
            ScriptRun::Spaced(word) => vec![stem(word)],
            ScriptRun::Syllables(word) => {
                let mut keys = pairs(word);
                let root = without_ending(word);
                if root.chars().count() == 1 {
                    keys.push(root.to_owned());
                }
                keys
            }
        }
    }

    fn is_filler(self) -> bool {
        match self {
            ScriptRun::Spaced(word) => ENGLISH_FILLER
                .split(' ')
                .any(|w| w.eq_ignore_ascii_case(word)),
            ScriptRun::Syllables(word) => KOREAN_FILLER
                .split(' ')
                .chain(KOREAN_ENDINGS.split(' '))
                .any(|w| w == word),
        }
    }

    fn terms(self) -> Vec<SearchTerm> {
        let sure = |text, weight| SearchTerm {
            text,
            weight,
            doubtful: false,
        };
        let ScriptRun::Syllables(word) = self else {
            return vec![sure(stem(self.as_str()), 1.0)];
        };
        let root = without_ending(word);
        let root_pairs = root.chars().count() - 1;
        // Or a long word would outweigh a short one just by having more pairs.
        let weight = 1.0 / (root_pairs.max(1) as f32).sqrt();
        // What looks like an ending may be part of the word: 평가, 결과, 재시도.
        let whole_word = word.chars().count() == 2;
        let mut terms: Vec<SearchTerm> = (pairs(word).into_iter().enumerate())
            .take(root_pairs + 1)
            .map(|(at, text)| match at < root_pairs || whole_word {
                true => sure(text, weight),
                false => SearchTerm {
                    text,
                    weight: 0.2,
                    doubtful: true,
                },
            })
            .collect();
        if root_pairs == 0 {
            terms.push(sure(root.to_owned(), if root == word { 1.0 } else { 0.5 }));
        }
        terms
    }
}

/// What to look for. Filler words count only if the query has no others.
pub fn query_terms(query: &str) -> Vec<SearchTerm> {
    let query: String = query.nfc().collect();
    let all_filler = words(&query).all(ScriptRun::is_filler);
    let telling = words(&query).filter(|word| all_filler || !word.is_filler());
    let mut terms: Vec<SearchTerm> = telling.flat_map(ScriptRun::terms).collect();
    terms.sort_by(|a, b| a.text.cmp(&b.text).then(b.weight.total_cmp(&a.weight)));
    terms.dedup_by(|a, b| a.text == b.text);
    terms
}

fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English)
        .stem(&word.to_lowercase())
        .into_owned()
}

fn pairs(word: &str) -> Vec<String> {
    word.chars()
        .zip(word.chars().skip(1))
        .map(|(a, b)| String::from_iter([a, b]))
        .collect()
}

fn without_ending(word: &str) -> &str {
    static ENDINGS: LazyLock<Vec<&str>> = LazyLock::new(|| KOREAN_ENDINGS.split(' ').collect());
    let mut roots = ENDINGS
        .iter()
        .filter_map(|ending| word.strip_suffix(ending));
    roots.find(|root| !root.is_empty()).unwrap_or(word)
}
