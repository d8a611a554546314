//! Joins clusters along a neighbour graph, the closest pair first.

use super::neighbours::Neighbour;
use super::vector::SparseVector;
use rustc_hash::FxHashMap;
use std::collections::BinaryHeap;

#[derive(Default)]
pub struct Cluster {
    pub members: Vec<usize>,
    pub sum: SparseVector,
}

/// Two clusters at least this tight are each a kind of their own, unless their centres are close.
const TIGHT: f32 = 0.55;
const TIGHT_CENTRES: f32 = 0.5;

impl Cluster {
    /// The mean similarity of its pairs.
    pub fn cohesion(&self) -> f32 {
        let count = self.members.len() as f32;
        (self.sum.length().powi(2) - count) / (count * (count - 1.0))
    }
}

/// Joins until no two neighbouring clusters are as close as `cut`. Closeness is the dot
/// product of their sums over the product of their `scale`s: the number of members gives
/// average linkage, and the sum's length gives the cosine of the centres.
pub fn join(
    mut clusters: Vec<Cluster>,
    graph: &[Vec<Neighbour>],
    cut: f32,
    scale: impl Fn(&Cluster) -> f32,
) -> Vec<Cluster> {
    // Positive floats are ordered like their bits. The last field is the size of the pair
    // when it was measured: clusters only grow, so another size means the figure is stale.
    let mut queue: BinaryHeap<(u32, u32, u32, u32)> = BinaryHeap::new();
    let size = |clusters: &[Cluster], a: usize, b: usize| {
        (clusters[a].members.len() + clusters[b].members.len()) as u32
    };
    for (a, near) in graph.iter().enumerate() {
        let queued =
            |b: u32| (b as usize) < a && graph[b as usize].iter().any(|edge| edge.0 as usize == a);
        for &(b, closeness) in near.iter().filter(|edge| edge.1 >= cut && !queued(edge.0)) {
            queue.push((
                closeness.to_bits(),
                a as u32,
                b,
                size(&clusters, a, b as usize),
            ));
        }
    }
    let mut scales: Vec<f32> = clusters.iter().map(&scale).collect();
    let mut parents: Vec<usize> = (0..clusters.len()).collect();
    let mut measured: FxHashMap<(u32, u32), u32> = FxHashMap::default();
    while let Some((_, a, b, then)) = queue.pop() {
        let a = root(&mut parents, a as usize);
        let b = root(&mut parents, b as usize);
        if a == b {
            continue;
        }
        let (a, b, now) = (a.min(b), a.max(b), size(&clusters, a, b));
        if now == then {
            let gone = std::mem::take(&mut clusters[b]);
            clusters[a].sum = SparseVector::sum([&clusters[a].sum, &gone.sum]);
            clusters[a].members.extend(gone.members);
            scales[a] = scale(&clusters[a]);
            parents[b] = a;
        } else if measured.insert((a as u32, b as u32), now) != Some(now) {
            let one = &clusters[a];
            let other = &clusters[b];
            let product = one.sum.dot(&other.sum);
            let closeness = product / (scales[a] * scales[b]);
            if closeness >= cut && !distinct(one, other, product) {
                queue.push((closeness.to_bits(), a as u32, b as u32, now));
            }
        }
    }
    clusters.retain(|cluster| !cluster.members.is_empty());
    clusters
}

fn distinct(one: &Cluster, other: &Cluster, product: f32) -> bool {
    [one, other]
        .iter()
        .all(|cluster| cluster.members.len() > 2 && cluster.cohesion() >= TIGHT)
        && product < TIGHT_CENTRES * one.sum.length() * other.sum.length()
}

fn root(parents: &mut [usize], mut at: usize) -> usize {
    while parents[at] != at {
        parents[at] = parents[parents[at]];
        at = parents[at];
    }
    at
}
