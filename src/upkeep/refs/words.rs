//! Cuts English and Korean text into the terms that search compares.
//!
//! Korean glues particles and endings to a word, and many of its nouns have two
//! syllables, so neither whole words nor trigrams find them. Pairs of syllables do.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;

use crate::base::text::language::{self, stem};

const KOREAN_FILLER: &str = "것 그 그리고 내 더 등 때 못 수 안 어떻게 왜 이 있는 있다 잘 저 좀";

/// The weight of a pair of syllables that reaches into what looks like an ending.
const DOUBTFUL_WEIGHT: f32 = 0.2;
/// The weight of the one syllable that is left when an ending is cut off.
const CUT_SYLLABLE_WEIGHT: f32 = 0.5;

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

impl SearchTerm {
    fn sure(text: String, weight: f32) -> Self {
        Self {
            text,
            weight,
            doubtful: false,
        }
    }

    fn doubtful(text: String) -> Self {
        Self {
            text,
            weight: DOUBTFUL_WEIGHT,
            doubtful: true,
        }
    }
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
        let gap = text[done..].find(|c| is_spaced(c) || is_syllable(c))?;
        let (word, span) = ScriptRun::at(text, done + gap);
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
            ScriptRun::Spaced(word) => language::is_stop_word(&word.to_ascii_lowercase()),
            ScriptRun::Syllables(word) => {
                language::is_korean_ending(word)
                    || KOREAN_FILLER.split(' ').any(|filler| filler == word)
            }
        }
    }

    fn terms(self) -> Vec<SearchTerm> {
        let ScriptRun::Syllables(word) = self else {
            return vec![SearchTerm::sure(stem(self.as_str()), 1.0)];
        };
        let root = without_ending(word);
        let root_pairs = root.chars().count() - 1;
        // Or a long word would outweigh a short one just by having more pairs.
        let weight = 1.0 / (root_pairs.max(1) as f32).sqrt();
        // What looks like an ending may be part of the word: 평가, 결과, 재시도.
        let whole_word = word.chars().count() == 2;
        let mut terms = Vec::new();
        for (at, pair) in pairs(word).into_iter().enumerate().take(root_pairs + 1) {
            if at < root_pairs || whole_word {
                terms.push(SearchTerm::sure(pair, weight));
            } else {
                terms.push(SearchTerm::doubtful(pair));
            }
        }
        if root_pairs == 0 {
            let weight = if root == word {
                1.0
            } else {
                CUT_SYLLABLE_WEIGHT
            };
            terms.push(SearchTerm::sure(root.to_owned(), weight));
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

fn pairs(word: &str) -> Vec<String> {
    word.chars()
        .zip(word.chars().skip(1))
        .map(|(a, b)| String::from_iter([a, b]))
        .collect()
}

fn without_ending(word: &str) -> &str {
    language::without_korean_ending(word, 1)
}
