//! One search as a reader gets it: the best hits, each with where else to look.

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Entry, Refs};
use crate::text::shown;

pub struct Lookup<'a> {
    pub query: &'a str,
    pub concept: Option<&'a str>,
    /// Whether superseded entries count.
    pub all: bool,
    pub limit: usize,
}

#[derive(Serialize)]
pub struct Found<'a> {
    pub hits: Vec<Hit<'a>>,
    /// How many more entries fit, beyond the limit.
    pub more: usize,
    /// Superseded entries that would have been among the hits.
    pub left_out: Vec<Hit<'a>>,
}

#[derive(Serialize)]
pub struct Hit<'a> {
    pub id: &'a str,
    pub path: String,
    pub score: f64,
    pub title: &'a str,
    pub concepts: Vec<&'a str>,
    pub opposes: Vec<&'a str>,
    pub see_instead: &'a [String],
    pub superseded_by: Vec<&'a str>,
}

impl Refs {
    /// With a concept and no query, its entries in the order of their ids.
    pub fn look_up<'a>(&'a self, Lookup { query, concept, all, limit }: Lookup) -> Result<Found<'a>> {
        let mut fitting = match (query.contains(char::is_alphanumeric), concept) {
            (true, _) => self.search(&[query]).concat(),
            (false, Some(_)) => self.entries.iter().map(|entry| (entry, 0.0)).collect(),
            (false, None) => bail!("the query has no words\n fix: describe the situation, or pass --concept NAME"),
        };
        if let Some(concept) = concept {
            let within = self.ontology.within(concept)?;
            fitting.retain(|(entry, _)| entry.concepts.iter().any(|concept| within.contains(concept.name.as_str())));
        }
        let successors = self.successors();
        let counts = |(entry, _): &&(&Entry, f32)| all || !successors.contains_key(entry.id.as_str());
        let hit = |&(entry, score): &(&'a Entry, f32)| self.hit(entry, score, successors.get(entry.id.as_str()));
        Ok(Found {
            hits: fitting.iter().filter(counts).take(limit).map(hit).collect(),
            more: fitting.iter().filter(counts).count().saturating_sub(limit),
            left_out: fitting.iter().take(limit).filter(|fit| !counts(fit)).map(hit).collect(),
        })
    }

    fn hit<'a>(&'a self, entry: &'a Entry, score: f32, successors: Option<&Vec<&'a str>>) -> Hit<'a> {
        let both_ways = self.ontology.opposes.iter().flat_map(|[a, b]| [(a, b), (b, a)]);
        let mut opposes: Vec<_> = both_ways.filter(|(a, _)| a.name == entry.id).map(|(_, b)| b.name.as_str()).collect();
        opposes.sort_unstable();
        opposes.dedup();
        Hit {
            id: &entry.id,
            path: shown(&entry.path),
            score: (f64::from(score) * 1000.0).round() / 1000.0,
            title: &entry.title,
            concepts: entry.concepts.iter().map(|concept| concept.name.as_str()).collect(),
            opposes,
            see_instead: &entry.see_instead,
            superseded_by: successors.cloned().unwrap_or_default(),
        }
    }
}
