//! Decides which clusters are a real kind of request, and which members belong.

use std::cmp::Reverse;

use super::link::{Cluster, Linkage, join};
use super::neighbours::{self, Neighbour};
use super::vector::SparseVector;

/// The most texts that are clustered at once, so that time and memory grow no faster than the history.
const BLOCK: usize = 4_000;
/// The least mean similarity between two clusters that are joined, and within a group.
const CUT: f32 = 0.27;
/// Two or three texts are easily alike by chance, so a group of n needs this / (n - 1) more.
const CHANCE: f32 = 0.2;
/// Clusters whose centres are this close are two wordings of one request.
const SAME_CENTRE: f32 = 0.5;
/// A member must be this close to the others, as a share of how close they are on average.
const BELONGS: f32 = 0.8;
/// One member in so many is dropped at a time, since each that goes moves the centre.
const TRIMMED_ONE_IN: usize = 20;
const LEAST_TRIMMED_TO: usize = 3;
/// How close the nearest outsiders usually are. A group in a crowd must be tighter.
const USUAL_CROWD: f32 = 0.2;
const LEAST_CROWD: f32 = 0.1;
const CROWD_SIZE: usize = 3;
/// A small, loose cluster this close to a larger group is its fringe, not a kind of its own.
const FRINGE_CENTRE: f32 = 0.33;
const FRINGE_SIZE: usize = 4;
const FRINGE_COHESION: f32 = 0.5;

/// Groups of vector numbers, largest first, each with its most typical member first.
pub fn find(vectors: &[SparseVector]) -> Vec<Vec<usize>> {
    if vectors.is_empty() {
        return Vec::new();
    }
    let blocks = vectors.len().div_ceil(BLOCK);
    let block_size = vectors.len().div_ceil(blocks);
    let mut groups = Vec::new();
    for (number, block) in vectors.chunks(block_size).enumerate() {
        for Cluster { members, sum } in groups_in(block) {
            let members = members.iter().map(|at| number * block_size + at).collect();
            groups.push(Cluster { members, sum });
        }
    }
    if blocks > 1 {
        groups = join_same_centres(groups);
        groups.sort_by_key(|group| Reverse(group.members.len()));
    }
    groups.into_iter().map(|group| group.members).collect()
}

fn groups_in(vectors: &[SparseVector]) -> Vec<Cluster> {
    let graph = neighbours::graph(vectors);
    let single = |at: usize| Cluster {
        members: vec![at],
        sum: vectors[at].clone(),
    };
    let singles = (0..vectors.len()).map(single).collect();
    let mut clusters = join(singles, &graph, CUT, Linkage::Average);
    clusters.retain(|cluster| cluster.members.len() > 1);
    let larger = clusters.extract_if(.., |cluster| cluster.members.len() > 2);
    let larger = join_same_centres(larger.collect());
    clusters.extend(larger);

    let mut groups = Vec::new();
    for cluster in clusters {
        let group = trimmed(cluster, vectors);
        let crowding = (crowd(&group, vectors, &graph).max(LEAST_CROWD) - USUAL_CROWD) / 2.0;
        if group.cohesion() - crowding >= CUT + CHANCE / (group.members.len() - 1) as f32 {
            groups.push(group);
        }
    }
    groups.sort_by_key(|group| Reverse(group.members.len()));
    without_fringes(groups)
}

fn join_same_centres(clusters: Vec<Cluster>) -> Vec<Cluster> {
    let graph = centre_graph(&clusters);
    join(clusters, &graph, SAME_CENTRE, Linkage::Centres)
}

/// `groups` has the largest first.
fn without_fringes(groups: Vec<Cluster>) -> Vec<Cluster> {
    let graph = centre_graph(&groups);
    let mut kept = Vec::new();
    for (at, group) in groups.into_iter().enumerate() {
        let is_slight = group.members.len() <= FRINGE_SIZE && group.cohesion() < FRINGE_COHESION;
        let is_beside_larger = graph[at]
            .iter()
            .any(|other| other.at() < at && other.closeness > FRINGE_CENTRE);
        if !(is_slight && is_beside_larger) {
            kept.push(group);
        }
    }
    kept
}

fn centre_graph(clusters: &[Cluster]) -> Vec<Vec<Neighbour>> {
    let centres: Vec<SparseVector> = clusters
        .iter()
        .map(|cluster| cluster.sum.clone().unit())
        .collect();
    neighbours::graph(&centres)
}

/// Without its hangers-on, and with the rest ordered by how typical they are.
fn trimmed(mut cluster: Cluster, vectors: &[SparseVector]) -> Cluster {
    loop {
        let count = cluster.members.len();
        let closeness_to_others = |&at: &usize| {
            let total = vectors[at].dot(&cluster.sum) - 1.0;
            Neighbour::new(at, total / (count - 1) as f32)
        };
        let mut fits: Vec<Neighbour> = cluster.members.iter().map(closeness_to_others).collect();
        fits.sort_by(Neighbour::closest_first);

        // Among near copies, a plain paraphrase is the odd one out and still belongs.
        let least = (BELONGS * cluster.cohesion()).min(CUT + CHANCE);
        let strays = fits.iter().filter(|fit| fit.closeness < least).count();
        let dropped = strays
            .min(count.div_ceil(TRIMMED_ONE_IN))
            .min(count.saturating_sub(LEAST_TRIMMED_TO));
        cluster.members = fits[..count - dropped].iter().map(Neighbour::at).collect();
        if dropped == 0 {
            return cluster;
        }
        cluster.sum = SparseVector::sum(cluster.members.iter().map(|&at| &vectors[at]));
    }
}

/// The mean similarity to the cluster of the few closest texts outside it.
fn crowd(cluster: &Cluster, vectors: &[SparseVector], graph: &[Vec<Neighbour>]) -> f32 {
    let mut inside = cluster.members.clone();
    inside.sort_unstable();
    let mut outside: Vec<usize> = inside
        .iter()
        .flat_map(|&at| &graph[at])
        .map(Neighbour::at)
        .collect();
    outside.sort_unstable();
    outside.dedup();
    outside.retain(|at| inside.binary_search(at).is_err());
    let mut scores: Vec<f32> = outside
        .iter()
        .map(|&at| vectors[at].dot(&cluster.sum))
        .collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    scores.iter().take(CROWD_SIZE).sum::<f32>() / (CROWD_SIZE * inside.len()) as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::similar::vector;

    #[test]
    fn a_kind_that_spans_two_blocks_is_one_group() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || -> String { (0..9).map(|_| random.lowercase()).collect() };
        let mut texts: Vec<String> = (0..BLOCK + 100).map(|_| word()).collect();
        let places = [1, 2, 3, BLOCK + 1, BLOCK + 2];
        for at in places {
            texts[at] = format!("rotate signing certificate {}", word());
        }
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        let mut largest = find(&vector::weigh(&texts)).remove(0);
        largest.sort_unstable();
        assert_eq!(largest, places);
    }
}
