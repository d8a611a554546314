//! Finds each vector's closest others without comparing all pairs.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::vector::SparseVector;

/// Index entries read for one query, rarest features first. It makes the search linear in
/// the number of texts, and exact for a few hundred.
const BUDGET: usize = 3_000;
/// The most that is read for one feature.
const FEATURE_BUDGET: usize = BUDGET / 4;
/// How many of the best partial matches are then compared in full.
const SHORTLIST: usize = 40;
const KEPT: usize = 16;
/// Fewer queries than this are not worth a thread's scratch space.
const QUERIES_A_THREAD: usize = 256;

/// A vector, and how close it is to another.
#[derive(Clone, Copy)]
pub struct Neighbour {
    number: u32,
    pub closeness: f32,
}

impl Neighbour {
    pub fn new(at: usize, closeness: f32) -> Self {
        let number = at as u32;
        Self { number, closeness }
    }

    /// The vector's position.
    pub fn at(&self) -> usize {
        self.number as usize
    }

    pub fn closest_first(&self, other: &Self) -> Ordering {
        let by_closeness = other.closeness.total_cmp(&self.closeness);
        by_closeness.then(self.number.cmp(&other.number))
    }
}

/// A vector that has some feature, and that feature's weight in it.
#[derive(Clone, Copy)]
struct Holder {
    number: u32,
    weight: f32,
}

/// The closest others of every vector, closest first.
pub fn graph(vectors: &[SparseVector]) -> Vec<Vec<Neighbour>> {
    let holders = holders_by_feature(vectors);
    let searcher = || Searcher {
        holders: &holders,
        vectors,
        scores: vec![0.0; vectors.len()],
        query: vec![0.0; holders.len()],
    };
    (0..vectors.len())
        .into_par_iter()
        .with_min_len(QUERIES_A_THREAD)
        .map_init(searcher, |searcher, own| searcher.closest(own))
        .collect()
}

/// For each feature, the vectors that hold it, in order.
fn holders_by_feature(vectors: &[SparseVector]) -> Vec<Vec<Holder>> {
    let mut holders: Vec<Vec<Holder>> = Vec::new();
    for (number, vector) in (0..).zip(vectors) {
        for feature in &vector.features {
            if holders.len() <= feature.at() {
                holders.resize_with(feature.at() + 1, Vec::new);
            }
            let weight = feature.weight;
            holders[feature.at()].push(Holder { number, weight });
        }
    }
    holders
}

struct Searcher<'a> {
    holders: &'a [Vec<Holder>],
    vectors: &'a [SparseVector],
    /// By vector. It is all zeros between queries.
    scores: Vec<f32>,
    /// By feature. It is all zeros between queries.
    query: Vec<f32>,
}

impl Searcher<'_> {
    fn closest(&mut self, own: usize) -> Vec<Neighbour> {
        let mut found = self.partial_matches(own);
        found.retain(|other| other.at() != own);
        keep_best(&mut found, SHORTLIST);

        let features = &self.vectors[own].features;
        for feature in features {
            self.query[feature.at()] = feature.weight;
        }
        for other in &mut found {
            let theirs = self.vectors[other.at()].features.iter();
            other.closeness = theirs.map(|its| its.weight * self.query[its.at()]).sum();
        }
        for feature in features {
            self.query[feature.at()] = 0.0;
        }
        keep_best(&mut found, KEPT);
        // A copy, because shrinking in place would leave holes all over the heap.
        found.to_vec()
    }

    /// Scored by the rarest features alone.
    fn partial_matches(&mut self, own: usize) -> Vec<Neighbour> {
        let mut features = self.vectors[own].features.clone();
        features.sort_by_key(|feature| self.holders[feature.at()].len());
        let mut met = [0_u32; BUDGET + FEATURE_BUDGET + 1];
        let mut count = 0;
        let mut read = 0;
        for feature in &features {
            let holders = affordable(&self.holders[feature.at()], own);
            for holder in holders {
                let score = &mut self.scores[holder.number as usize];
                // Always written and only sometimes kept: a branch here cannot be predicted.
                met[count] = holder.number;
                count += usize::from(*score == 0.0);
                *score += feature.weight * holder.weight;
            }
            read += holders.len();
            if read >= BUDGET {
                break;
            }
        }
        let scored = |&number: &u32| Neighbour {
            number,
            closeness: std::mem::take(&mut self.scores[number as usize]),
        };
        met[..count].iter().map(scored).collect()
    }
}

/// A list too long to read is read around the vector `own`, so that a family of thousands of
/// near copies is still chained together.
fn affordable(holders: &[Holder], own: usize) -> &[Holder] {
    if holders.len() <= FEATURE_BUDGET {
        return holders;
    }
    let middle = holders.partition_point(|holder| (holder.number as usize) < own);
    let start = middle.saturating_sub(FEATURE_BUDGET / 2);
    let end = holders.len().min(middle + FEATURE_BUDGET / 2);
    &holders[start..end]
}

/// Leaves the closest `count`, closest first.
pub fn keep_best(found: &mut Vec<Neighbour>, count: usize) {
    if found.len() > count {
        found.select_nth_unstable_by(count, Neighbour::closest_first);
        found.truncate(count);
    }
    found.sort_unstable_by(Neighbour::closest_first);
}
