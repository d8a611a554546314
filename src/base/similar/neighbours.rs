//! Finds each vector's closest others without comparing all pairs.

use super::vector::SparseVector;
use rayon::prelude::*;

/// Index entries read for one query, rarest features first. It makes the search linear in
/// the number of texts, and exact for a few hundred.
const BUDGET: usize = 3_000;
/// How many of the best partial matches are then compared in full.
const SHORTLIST: usize = 40;
const KEPT: usize = 16;

/// A vector's number and its dot product with the query.
pub type Neighbour = (u32, f32);

/// For each feature, the vectors that hold it, in order.
pub struct FeatureIndex(Vec<Vec<Neighbour>>);

impl FeatureIndex {
    pub fn new(vectors: &[SparseVector]) -> Self {
        let last = vectors
            .iter()
            .filter_map(|vector| vector.0.last())
            .map(|entry| entry.0)
            .max();
        let mut lists = vec![Vec::new(); last.map_or(0, |feature| feature as usize + 1)];
        for (number, vector) in vectors.iter().enumerate() {
            for &(feature, weight) in &vector.0 {
                lists[feature as usize].push((number as u32, weight));
            }
        }
        for list in &mut lists {
            list.shrink_to_fit();
        }
        Self(lists)
    }

    pub fn searcher<'a>(&'a self, vectors: &'a [SparseVector]) -> Searcher<'a> {
        Searcher {
            lists: &self.0,
            vectors,
            scores: vec![0.0; vectors.len()],
            query: vec![0.0; self.0.len()],
        }
    }

    /// The closest others of every indexed vector, closest first.
    pub fn graph(&self, vectors: &[SparseVector]) -> Vec<Vec<Neighbour>> {
        let search = |searcher: &mut Searcher, (own, vector): (usize, &SparseVector)| {
            searcher.closest(vector, own, |other| other != own)
        };
        let all = vectors.par_iter().enumerate().with_min_len(256);
        all.map_init(|| self.searcher(vectors), search).collect()
    }
}

/// Scratch space that is all zeros between queries.
pub struct Searcher<'a> {
    lists: &'a [Vec<Neighbour>],
    vectors: &'a [SparseVector],
    scores: Vec<f32>,
    query: Vec<f32>,
}

impl Searcher<'_> {
    /// A list too long to read is read `around` that vector, so that a family of thousands
    /// of near copies is still chained together.
    pub fn closest(
        &mut self,
        query: &SparseVector,
        around: usize,
        wanted: impl Fn(usize) -> bool,
    ) -> Vec<Neighbour> {
        let mut features = query.0.clone();
        features.sort_by_key(|entry| self.lists[entry.0 as usize].len());
        let mut met = [0_u32; BUDGET + BUDGET / 4 + 1];
        let mut count = 0;
        let mut left = BUDGET;
        for &(feature, weight) in &features {
            let mut list = self.lists[feature as usize].as_slice();
            if list.len() > BUDGET / 4 {
                let middle = list.partition_point(|entry| (entry.0 as usize) < around);
                list =
                    &list[middle.saturating_sub(BUDGET / 8)..list.len().min(middle + BUDGET / 8)];
            }
            for &(other, theirs) in list {
                let score = &mut self.scores[other as usize];
                // Always written and only sometimes kept: a branch here cannot be predicted.
                met[count] = other;
                count += usize::from(*score == 0.0);
                *score += weight * theirs;
            }
            left = left.saturating_sub(list.len());
            if left == 0 {
                break;
            }
        }
        let scored = |&other: &u32| (other, std::mem::take(&mut self.scores[other as usize]));
        let mut found: Vec<Neighbour> = met[..count].iter().map(scored).collect();
        found.retain(|entry| wanted(entry.0 as usize));
        keep_best(&mut found, SHORTLIST);
        for entry in &query.0 {
            self.query[entry.0 as usize] = entry.1;
        }
        for (other, score) in &mut found {
            let theirs = self.vectors[*other as usize].0.iter();
            *score = theirs
                .map(|entry| entry.1 * self.query[entry.0 as usize])
                .sum();
        }
        for entry in &query.0 {
            self.query[entry.0 as usize] = 0.0;
        }
        keep_best(&mut found, KEPT);
        // A copy, because shrinking in place would leave holes all over the heap.
        found.to_vec()
    }
}

fn keep_best(found: &mut Vec<Neighbour>, count: usize) {
    // Best first, then by number. Positive floats are ordered like their bits.
    let order = |entry: &Neighbour| u64::from(!entry.1.to_bits()) << 32 | u64::from(entry.0);
    if found.len() > count {
        found.select_nth_unstable_by_key(count, order);
        found.truncate(count);
    }
    found.sort_unstable_by_key(order);
}
