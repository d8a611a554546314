//! One search as a reader gets it: the best hits, each with where else to look.

use anyhow::{Result, bail};
use serde::Serialize;

use super::{RefEntry, Refs, search};
use crate::base::text::shown;

pub struct RefLookup<'a> {
    pub query: &'a str,
    pub concept: Option<&'a str>,
    /// Whether superseded entries count.
    pub all: bool,
    pub limit: usize,
}

#[derive(Serialize)]
pub struct LookupResult<'a> {
    pub hits: Vec<LookupHit<'a>>,
    /// How many more entries fit, beyond the limit.
    pub more: usize,
    /// Superseded entries that would have been among the hits.
    pub left_out: Vec<LookupHit<'a>>,
}

#[derive(Serialize)]
pub struct LookupHit<'a> {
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
    pub fn look_up<'a>(&'a self, lookup: RefLookup) -> Result<LookupResult<'a>> {
        let RefLookup {
            query,
            concept,
            all,
            limit,
        } = lookup;
        let mut fitting = if query.contains(char::is_alphanumeric) {
            search::rank(&self.entries, &[query]).concat()
        } else if concept.is_some() {
            self.entries.iter().map(|entry| (entry, 0.0)).collect()
        } else {
            bail!("the query has no words\n fix: describe the situation, or pass --concept NAME");
        };
        if let Some(concept) = concept {
            let within = self.ontology.within(concept)?;
            fitting.retain(|(entry, _)| {
                entry
                    .concepts
                    .iter()
                    .any(|concept| within.contains(concept.name.as_str()))
            });
        }
        let successors = self.successors();
        let counts =
            |(entry, _): &&(&RefEntry, f32)| all || !successors.contains_key(entry.id.as_str());
        let hit = |&(entry, score): &(&'a RefEntry, f32)| {
            self.hit(entry, score, successors.get(entry.id.as_str()))
        };
        Ok(LookupResult {
            hits: fitting.iter().filter(counts).take(limit).map(hit).collect(),
            more: fitting.iter().filter(counts).count().saturating_sub(limit),
            left_out: fitting
                .iter()
                .take(limit)
                .filter(|fit| !counts(fit))
                .map(hit)
                .collect(),
        })
    }

    fn hit<'a>(
        &'a self,
        entry: &'a RefEntry,
        score: f32,
        successors: Option<&Vec<&'a str>>,
    ) -> LookupHit<'a> {
        let mut opposes = Vec::new();
        for [one, other] in &self.ontology.opposes {
            if one.name == entry.id {
                opposes.push(other.name.as_str());
            }
            if other.name == entry.id {
                opposes.push(one.name.as_str());
            }
        }
        opposes.sort_unstable();
        opposes.dedup();
        LookupHit {
            id: &entry.id,
            path: shown(&entry.path),
            score: (f64::from(score) * 1000.0).round() / 1000.0,
            title: &entry.title,
            concepts: entry
                .concepts
                .iter()
                .map(|concept| concept.name.as_str())
                .collect(),
            opposes,
            see_instead: &entry.see_instead,
            superseded_by: successors.cloned().unwrap_or_default(),
        }
    }
}
