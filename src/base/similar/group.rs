//! Decides which clusters are a real kind of request, and which members belong.

use super::link::{Cluster, join};
use super::neighbours::{FeatureIndex, Neighbour};
use super::vector::SparseVector;

/// The least mean similarity between two clusters that are joined, and within a group.
const CUT: f32 = 0.27;
/// Two or three texts are easily alike by chance, so a group of n needs this / (n - 1) more.
const CHANCE: f32 = 0.2;
/// Clusters whose centres are this close are two wordings of one request.
const SAME_CENTRE: f32 = 0.5;
/// A member must be this close to the others, as a share of how close they are on average.
const BELONGS: f32 = 0.8;
/// How close the nearest outsiders usually are. A group in a crowd must be tighter.
const USUAL_CROWD: f32 = 0.2;
const LEAST_CROWD: f32 = 0.1;
/// A small, loose cluster this close to a larger group is its fringe, not a kind of its own.
const FRINGE_CENTRE: f32 = 0.33;
const FRINGE_SIZE: usize = 4;
const FRINGE_COHESION: f32 = 0.5;

/// Groups of vector numbers, largest first, each with its most typical member first.
pub fn find(vectors: &[SparseVector], index: &FeatureIndex) -> Vec<Vec<usize>> {
    let graph = index.graph(vectors);
    let single = |(at, vector): (usize, &SparseVector)| Cluster {
        members: vec![at],
        sum: vector.clone(),
    };
    let singles = vectors.iter().enumerate().map(single).collect();
    let linked = join(singles, &graph, CUT, |cluster| cluster.members.len() as f32);
    let (large, mut groups): (Vec<_>, Vec<_>) = linked
        .into_iter()
        .filter(|cluster| cluster.members.len() > 1)
        .partition(|cluster| cluster.members.len() > 2);
    let near = centre_graph(&large);
    groups.extend(join(large, &near, SAME_CENTRE, |cluster| {
        cluster.sum.length()
    }));
    groups.retain_mut(|group| {
        trim(group, vectors);
        let crowding = (crowd(group, vectors, &graph).max(LEAST_CROWD) - USUAL_CROWD) / 2.0;
        group.cohesion() - crowding >= CUT + CHANCE / (group.members.len() - 1) as f32
    });
    groups.sort_by_key(|group| std::cmp::Reverse(group.members.len()));
    let near = centre_graph(&groups);
    let is_fringe = |at: usize, group: &Cluster| {
        group.members.len() <= FRINGE_SIZE
            && group.cohesion() < FRINGE_COHESION
            && near[at]
                .iter()
                .any(|&(other, close)| (other as usize) < at && close > FRINGE_CENTRE)
    };
    let kept = groups
        .into_iter()
        .enumerate()
        .filter(|(at, group)| !is_fringe(*at, group));
    kept.map(|(_, group)| group.members).collect()
}

fn centre_graph(clusters: &[Cluster]) -> Vec<Vec<Neighbour>> {
    let centres: Vec<SparseVector> = clusters
        .iter()
        .map(|cluster| cluster.sum.clone().unit())
        .collect();
    FeatureIndex::new(&centres).graph(&centres)
}

/// Drops hangers-on, and leaves the rest ordered by how typical they are.
fn trim(cluster: &mut Cluster, vectors: &[SparseVector]) {
    loop {
        let count = cluster.members.len();
        let fit = |&at: &usize| {
            (
                (vectors[at].dot(&cluster.sum) - 1.0) / (count - 1) as f32,
                at,
            )
        };
        let mut fits: Vec<(f32, usize)> = cluster.members.iter().map(fit).collect();
        fits.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        // Among near copies, a plain paraphrase is the odd one out and still belongs.
        let least = (BELONGS * cluster.cohesion()).min(CUT + CHANCE);
        let strays = fits.iter().filter(|fit| fit.0 < least).count();
        let dropped = strays.min(count.div_ceil(20)).min(count.saturating_sub(3));
        cluster.members = fits[..count - dropped].iter().map(|fit| fit.1).collect();
        if dropped == 0 {
            return;
        }
        cluster.sum = SparseVector::sum(cluster.members.iter().map(|&at| &vectors[at]));
    }
}

/// The mean similarity to the cluster of the three closest texts outside it.
fn crowd(cluster: &Cluster, vectors: &[SparseVector], graph: &[Vec<Neighbour>]) -> f32 {
    let mut inside = cluster.members.clone();
    inside.sort_unstable();
    let mut outside: Vec<usize> = inside
        .iter()
        .flat_map(|&at| &graph[at])
        .map(|edge| edge.0 as usize)
        .collect();
    outside.sort_unstable();
    outside.dedup();
    outside.retain(|at| inside.binary_search(at).is_err());
    let mut scores: Vec<f32> = outside
        .iter()
        .map(|&at| vectors[at].dot(&cluster.sum))
        .collect();
    scores.sort_by(|a, b| b.total_cmp(a));
    scores.iter().take(3).sum::<f32>() / (3 * inside.len()) as f32
}
