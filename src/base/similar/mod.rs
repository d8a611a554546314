//! Groups texts that ask for the same kind of thing, with no model.
//!
//! The thresholds were chosen on labelled requests and checked on other samples;
//! `benches/grouping.rs` scores them.

mod group;
mod link;
mod neighbours;
mod normalize;
mod vector;
mod words;

pub use normalize::normalize;
pub use words::{TopicWords, is_chatter, keywords, split, topic_stem};

use rustc_hash::FxHashMap;

use neighbours::Neighbour;
use vector::SparseVector;

/// How many texts `Corpus::near` gives.
const NEAREST: usize = 16;

/// Texts weighed against each other: a word counts for less the more of them hold it.
pub struct Corpus {
    /// One for each distinct normalized text, so a request pasted 50 times does not drown its kin.
    vectors: Vec<SparseVector>,
    /// The texts behind each vector.
    copies: Vec<Vec<usize>>,
    /// The vector of each text.
    vector_of: Vec<usize>,
}

impl Corpus {
    pub fn new<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        let keys: Vec<String> = texts
            .into_iter()
            .map(|text| words::split(&normalize(text.as_ref())).join(" "))
            .collect();
        let mut numbers = FxHashMap::default();
        let mut copies = Vec::<Vec<usize>>::new();
        let mut vector_of = Vec::new();
        for (text, key) in keys.iter().enumerate() {
            let vector = *numbers.entry(key).or_insert(copies.len());
            copies.resize_with(numbers.len(), Vec::new);
            copies[vector].push(text);
            vector_of.push(vector);
        }
        let different: Vec<&str> = copies.iter().map(|texts| &*keys[texts[0]]).collect();
        Self {
            vectors: vector::weigh(&different),
            copies,
            vector_of,
        }
    }

    /// The cosine of two texts, by position: 0 for nothing shared, 1 for the same words.
    pub fn similarity(&self, a: usize, b: usize) -> f32 {
        self.vectors[self.vector_of[a]].dot(&self.vectors[self.vector_of[b]])
    }

    /// Positions of texts of one kind, two or more to a group, the most typical first.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = group::find(&self.vectors);
        let mut is_alone = vec![true; self.vectors.len()];
        for &vector in groups.iter().flatten() {
            is_alone[vector] = false;
        }
        for (vector, copies) in self.copies.iter().enumerate() {
            let has_words = !self.vectors[vector].features.is_empty();
            if is_alone[vector] && copies.len() > 1 && has_words {
                groups.push(vec![vector]);
            }
        }
        groups.iter().map(|group| self.texts_of(group)).collect()
    }

    fn texts_of(&self, vectors: &[usize]) -> Vec<usize> {
        let texts = vectors.iter().flat_map(|&vector| &self.copies[vector]);
        texts.copied().collect()
    }

    /// The texts closest to `group` that are `wanted` and not in it, closest first.
    pub fn near(&self, group: &[usize], wanted: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut inside: Vec<usize> = group.iter().map(|&text| self.vector_of[text]).collect();
        inside.sort_unstable();
        inside.dedup();
        let centre = SparseVector::sum(inside.iter().map(|&vector| &self.vectors[vector]));
        let mut found = Vec::new();
        for (vector, copies) in self.copies.iter().enumerate() {
            if inside.binary_search(&vector).is_err() && wanted(copies[0]) {
                found.push(Neighbour::new(copies[0], self.vectors[vector].dot(&centre)));
            }
        }
        found.retain(|text| text.closeness > 0.0);
        neighbours::keep_best(&mut found, NEAREST);
        found.iter().map(Neighbour::at).collect()
    }
}
