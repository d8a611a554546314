//! Joins clusters along a neighbour graph, the closest pair first.

use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::neighbours::Neighbour;
use super::vector::SparseVector;

#[derive(Default)]
pub struct Cluster {
    pub members: Vec<usize>,
    pub sum: SparseVector,
}

impl Cluster {
    /// The mean similarity of its pairs.
    pub fn cohesion(&self) -> f32 {
        let count = self.members.len() as f32;
        (self.sum.length().powi(2) - count) / (count * (count - 1.0))
    }
}

/// What the closeness of two clusters is.
#[derive(Clone, Copy)]
pub enum Linkage {
    /// The mean similarity of a member of one to a member of the other.
    Average,
    /// The cosine of their centres.
    Centres,
}

impl Linkage {
    /// Closeness is the dot product of two clusters' sums, over the product of their scales.
    fn scale(self, cluster: &Cluster) -> f32 {
        match self {
            Self::Average => cluster.members.len() as f32,
            Self::Centres => cluster.sum.length(),
        }
    }
}

/// Two clusters that are close enough to join. The closest pair is the greatest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ClosePair {
    /// Positive floats are ordered like their bits.
    closeness_bits: u32,
    one: usize,
    other: usize,
    /// Their members when they were measured. Clusters only grow, so another number means that it is stale.
    size: usize,
}

/// Joins until no two neighbouring clusters are as close as `cut`.
pub fn join(
    mut clusters: Vec<Cluster>,
    graph: &[Vec<Neighbour>],
    cut: f32,
    linkage: Linkage,
) -> Vec<Cluster> {
    let mut queue = close_pairs(&clusters, graph, cut);
    let mut scales: Vec<f32> = clusters.iter().map(|it| linkage.scale(it)).collect();
    let mut parents: Vec<usize> = (0..clusters.len()).collect();
    let mut measured_at_size: FxHashMap<[usize; 2], usize> = FxHashMap::default();
    while let Some(pair) = queue.pop() {
        let mut roots = [pair.one, pair.other].map(|at| root(&mut parents, at));
        roots.sort_unstable();
        let [one, other] = roots;
        if one == other {
            continue;
        }
        let size = clusters[one].members.len() + clusters[other].members.len();
        if size == pair.size {
            let gone = std::mem::take(&mut clusters[other]);
            clusters[one].sum = SparseVector::sum([&clusters[one].sum, &gone.sum]);
            clusters[one].members.extend(gone.members);
            scales[one] = linkage.scale(&clusters[one]);
            parents[other] = one;
        } else if measured_at_size.insert(roots, size) != Some(size) {
            let product = clusters[one].sum.dot(&clusters[other].sum);
            let closeness = product / (scales[one] * scales[other]);
            if closeness >= cut {
                queue.push(ClosePair {
                    closeness_bits: closeness.to_bits(),
                    one,
                    other,
                    size,
                });
            }
        }
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
    clusters
}

fn close_pairs(clusters: &[Cluster], graph: &[Vec<Neighbour>], cut: f32) -> BinaryHeap<ClosePair> {
    let mut pairs = BinaryHeap::new();
    for (one, neighbours) in graph.iter().enumerate() {
        for neighbour in neighbours {
            let other = neighbour.at();
            let is_queued = other < one && graph[other].iter().any(|its| its.at() == one);
            if neighbour.closeness >= cut && !is_queued {
                pairs.push(ClosePair {
                    closeness_bits: neighbour.closeness.to_bits(),
                    one,
                    other,
                    size: clusters[one].members.len() + clusters[other].members.len(),
                });
            }
        }
    }
    pairs
}

/// The cluster that the one at `at` has become part of.
fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}
