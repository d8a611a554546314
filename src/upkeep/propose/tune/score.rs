//! How one description did on a set of requests, and when that is better than another.

use std::fmt;

use serde::Serialize;

use super::requests::TuneRequest;

/// The one-sided 95% point of the normal distribution.
const CLEAR: f64 = 1.645;
const SOUND_TRIGGER_RATE: f64 = 0.8;

#[derive(Default, Serialize)]
pub struct TriggerScore {
    pub triggers: usize,
    pub trigger_trials: usize,
    pub misfires: usize,
    pub misfire_trials: usize,
    /// Those of the misfires that were on a rival's request.
    pub taken: usize,
    /// For each request, the tries that went the wrong way.
    #[serde(skip)]
    pub wrong: Vec<usize>,
}

impl TriggerScore {
    /// `loads` has the outcome of each try, a request at a time.
    pub fn of(probes: &[TuneRequest], loads: &[bool], tries: usize) -> Self {
        let mut score = Self::default();
        for (probe, loads) in probes.iter().zip(loads.chunks(tries)) {
            let loaded = loads.iter().filter(|loaded| **loaded).count();
            if probe.should_trigger {
                score.triggers += loaded;
                score.trigger_trials += tries;
                score.wrong.push(tries - loaded);
            } else {
                if probe.rival.is_some() {
                    score.taken += loaded;
                }
                score.misfires += loaded;
                score.misfire_trials += tries;
                score.wrong.push(loaded);
            }
        }
        score
    }

    pub fn right(&self) -> usize {
        self.triggers + self.misfire_trials - self.misfires
    }

    pub fn is_perfect(&self) -> bool {
        self.wrong.iter().all(|wrong| *wrong == 0)
    }

    /// Whether it loads as often as `other`, and is sound: one that is as broken as today's is no offer.
    pub fn stands_in_for(&self, other: &Self) -> bool {
        self.misfires == 0
            && self.triggers >= other.triggers
            && self.triggers as f64 >= self.trigger_trials as f64 * SOUND_TRIGGER_RATE
    }

    /// Never loading would cure every misfire, so a gain may cost a quarter of the loads at most. It may cost some, since
    /// a description that fires on everything misses nothing. It may never cost a rival its requests.
    pub fn loses_little(&self, other: &Self) -> bool {
        self.triggers > 0
            && 4 * self.triggers >= 3 * other.triggers
            && self.misfires <= other.misfires
            && self.taken <= other.taken
    }

    /// A sign test on the tries that changed, paired by request.
    pub fn beats(&self, other: &Self) -> bool {
        let pairs = || self.wrong.iter().zip(&other.wrong);
        let won = pairs()
            .map(|(ours, theirs)| theirs.saturating_sub(*ours))
            .sum::<usize>() as f64;
        let lost = pairs()
            .map(|(ours, theirs)| ours.saturating_sub(*theirs))
            .sum::<usize>() as f64;
        self.loses_little(other) && won - lost > CLEAR * (won + lost).sqrt()
    }
}

impl fmt::Display for TriggerScore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            triggers,
            trigger_trials,
            misfires,
            misfire_trials,
            ..
        } = self;
        write!(
            f,
            "loaded {triggers}/{trigger_trials} and misfired {misfires}/{misfire_trials}"
        )
    }
}
