//! Ranks entries for a situation described in plain words, by BM25.
//!
//! No index is stored, so none can go stale: one pass over the entries counts the
//! terms of every query that is asked.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::RefEntry;
use super::prefilter::Prefilter;
use super::words::{ScriptRun, SearchTerm, query_terms};

const SATURATION: f32 = 1.6;
const LENGTH_PENALTY: f32 = 0.6;

// What a word counts for in each field, where one in prose of average length counts for 1.
const TITLE_WEIGHT: f32 = 3.0;
const LABEL_WEIGHT: f32 = 2.0;
const CONCEPT_WEIGHT: f32 = 1.5;
/// These words describe when the entry does not apply.
const NOT_FOR_WEIGHT: f32 = 0.1;

#[derive(Clone, Copy, Default)]
struct EntryScore {
    score: f32,
    /// It holds a term that is not doubtful.
    is_hit: bool,
}

/// For each query, the entries that share a word with it and their scores, best first.
pub fn rank<'a>(entries: &'a [RefEntry], queries: &[&str]) -> Vec<Vec<(&'a RefEntry, f32)>> {
    let queries: Vec<Vec<SearchTerm>> = queries.iter().map(|query| query_terms(query)).collect();
    let mut wanted = FxHashMap::default();
    for term in queries.iter().flatten() {
        let next = wanted.len();
        wanted.entry(term.text.as_str()).or_insert(next);
    }
    let postings = postings(entries, &wanted);
    let hits = |terms: &Vec<SearchTerm>| {
        let mut scores = vec![EntryScore::default(); entries.len()];
        for term in terms {
            let holders = &postings[wanted[term.text.as_str()]];
            let all = entries.len() as f32;
            let some = holders.len() as f32;
            let rarity = (1.0 + (all - some + 0.5) / (some + 0.5)).ln();
            for &(entry, count) in holders {
                let so_far = &mut scores[entry];
                so_far.score +=
                    term.weight * rarity * count * (SATURATION + 1.0) / (count + SATURATION);
                so_far.is_hit |= !term.doubtful;
            }
        }
        let mut hits = Vec::new();
        for (entry, scored) in entries.iter().zip(scores) {
            if scored.is_hit {
                hits.push((entry, scored.score));
            }
        }
        hits.sort_by(|a, b| b.1.total_cmp(&a.1));
        hits
    };
    queries.par_iter().map(hits).collect()
}

/// For each wanted term, the entries that hold it, with a weighted count.
fn postings(entries: &[RefEntry], wanted: &FxHashMap<&str, usize>) -> Vec<Vec<(usize, f32)>> {
    let total: usize = entries.iter().map(|entry| entry.prose.len()).sum();
    let mean = (total as f32 / entries.len().max(1) as f32).max(1.0);
    let prefilter = Prefilter::new(wanted.keys().copied());
    let share = entries.len().div_ceil(rayon::current_num_threads()).max(1);
    let counted: Vec<FxHashMap<usize, f32>> = (entries.par_chunks(share))
        .flat_map_iter(|entries| {
            let mut counter = TermCounter {
                wanted,
                prefilter: &prefilter,
                seen: FxHashMap::default(),
            };
            entries.iter().map(move |entry| counter.count(entry, mean))
        })
        .collect();
    let mut postings = vec![Vec::new(); wanted.len()];
    for (entry, counts) in counted.into_iter().enumerate() {
        for (term, count) in counts {
            postings[term].push((entry, count));
        }
    }
    postings
}

struct TermCounter<'a> {
    wanted: &'a FxHashMap<&'a str, usize>,
    prefilter: &'a Prefilter,
    /// Stemming is the slow part, and most words repeat.
    seen: FxHashMap<&'a str, Vec<usize>>,
}

impl<'a> TermCounter<'a> {
    fn count(&mut self, entry: &'a RefEntry, mean_length: f32) -> FxHashMap<usize, f32> {
        let length = entry.prose.len() as f32 / mean_length;
        let prose = 1.0 / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
        let fields = [
            (&entry.title, TITLE_WEIGHT),
            (&entry.id, LABEL_WEIGHT),
            (&entry.labels, LABEL_WEIGHT),
            (&entry.prose, prose),
            (&entry.not_for, NOT_FOR_WEIGHT * prose),
        ];
        let concepts = entry
            .concepts
            .iter()
            .map(|concept| (&concept.name, CONCEPT_WEIGHT));
        let mut counts = FxHashMap::default();
        let prefilter = self.prefilter;
        for (text, weight) in fields.into_iter().chain(concepts) {
            prefilter.sift(text, |word| {
                for &term in self.terms(word) {
                    *counts.entry(term).or_default() += weight;
                }
            });
        }
        counts
    }

    fn terms(&mut self, word: ScriptRun<'a>) -> &[usize] {
        self.seen.entry(word.as_str()).or_insert_with(|| {
            word.keys()
                .iter()
                .filter_map(|key| self.wanted.get(key.as_str()).copied())
                .collect()
        })
    }
}
