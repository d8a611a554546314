//! Picks from a text the few words that could hold a wanted term, so that the rest are never cut or stemmed.

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

use super::words::{ScriptRun, is_syllable, words};

/// The table for more terms than this takes longer to build than it saves.
const MOST_TERMS: usize = 2000;

/// Lets every word through if it has no table.
pub struct Prefilter(Option<AhoCorasick>);

impl Prefilter {
    pub fn new<'a>(terms: impl ExactSizeIterator<Item = &'a str>) -> Self {
        let mut builder = AhoCorasick::builder();
        builder
            .ascii_case_insensitive(true)
            .match_kind(MatchKind::LeftmostFirst)
            .kind(Some(AhoCorasickKind::DFA));
        // Its prefilter stops at every one of a few letters, which in prose is slower than not skipping.
        builder.prefilter(false);
        if terms.len() > MOST_TERMS {
            return Self(None);
        }
        Self(builder.build(terms.flat_map(traces)).ok())
    }

    /// Gives `each` at least the words that have one of the terms among their keys.
    pub fn sift<'a>(&self, text: &'a str, mut each: impl FnMut(ScriptRun<'a>)) {
        let Some(table) = &self.0 else {
            for word in words(text) {
                each(word);
            }
            return;
        };
        let mut done = 0;
        while let Some(found) = table.find(&text[done..]) {
            let at = done + found.start();
            let (word, span) = ScriptRun::at(text, at);
            if span.start == at || matches!(word, ScriptRun::Syllables(_)) {
                each(word);
            }
            done = span.end.max(done + found.end());
        }
    }
}

/// Spellings of which one is in every word that has `term` as a key: at its start, unless it is of syllables.
fn traces(term: &str) -> Vec<String> {
    let Some(first) = term.chars().next() else {
        return Vec::new();
    };
    if is_syllable(first) {
        return vec![term.to_owned()];
    }
    // The one capital whose small form is two characters.
    if term.starts_with("i\u{307}") {
        return vec!["i".to_owned(), "İ".to_owned()];
    }
    if !first.is_ascii() {
        let capital = first.to_uppercase().take(1).collect();
        return vec![first.into(), capital];
    }
    let ascii = term.split(|c: char| !c.is_ascii()).next().unwrap_or(term);
    // Stemming cuts letters off, and adds only these: `hoping` gives `hope`, and `skies` gives `sky`.
    let kept = ascii.trim_end_matches(['e', 'i', 'l', 'y']).len().max(1);
    vec![ascii[..kept].to_owned()]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const WORD: &str = "([a-zA-Z0-9]{0,5}(|ies|ied|ying|ing|ed|y|ly|bility|ational|ization|ency|ably|ivity|ator|s)\
        |skies|dying|early|ugly|[éÉжЖİa]{1,4}|[가나다을]{1,4})[ .-]?";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn no_word_that_has_a_term_is_sifted_out(parts in prop::collection::vec(WORD, 1..12), step in 1..4_usize) {
            let text = parts.concat();
            let terms: Vec<String> = words(&text).flat_map(ScriptRun::keys).step_by(step).collect();
            let has_one = |word: &ScriptRun| word.keys().iter().any(|key| terms.contains(key));
            let mut sifted = Vec::new();
            Prefilter::new(terms.iter().map(String::as_str)).sift(&text, |word| sifted.push(word));
            prop_assert_eq!(
                sifted.into_iter().filter(has_one).map(ScriptRun::as_str).collect::<Vec<_>>(),
                words(&text).filter(has_one).map(ScriptRun::as_str).collect::<Vec<_>>()
            );
        }
    }
}
