//! Which of the descriptions that were tried to propose. Each is known by its index, and today's is the first.

use super::{TriedDescription, TriggerScore, TuneFinding};

/// A description must lose a fifth of its length to be worth a change for that alone.
const SHORTER: f64 = 0.8;

/// Picked by the tuning requests alone.
pub struct Finalists {
    /// The best description that gains.
    best: Option<usize>,
    /// The shortest that loses nothing.
    short: Option<usize>,
}

pub struct Choice {
    pub finding: TuneFinding,
    pub chosen: Option<usize>,
    /// A shorter one to offer beside a better one.
    pub shorter: Option<usize>,
}

impl Finalists {
    pub fn among(all: &[TriedDescription], cap: usize) -> Self {
        let today = &all[0];
        let new = || all.iter().enumerate().skip(1);
        let gains = new().filter(|(_, new)| {
            new.tuning.right() > today.tuning.right() && new.tuning.loses_little(&today.tuning)
        });
        let best = gains.max_by_key(|(_, new)| (new.tuning.right(), std::cmp::Reverse(new.chars)));
        let is_short = |new: &TriedDescription| {
            today.chars > cap || new.chars as f64 <= today.chars as f64 * SHORTER
        };
        let holds =
            new().filter(|(_, new)| is_short(new) && new.tuning.stands_in_for(&today.tuning));
        let short = holds.min_by_key(|(_, new)| new.chars);
        Self {
            best: best.map(|(at, _)| at),
            short: short.map(|(at, _)| at),
        }
    }

    /// The descriptions to try on the held-out requests. Today's is among them if it has a challenger.
    pub fn to_measure(&self) -> Vec<usize> {
        if self.best.is_none() && self.short.is_none() {
            return Vec::new();
        }
        [Some(0), self.best, self.short]
            .into_iter()
            .flatten()
            .collect()
    }

    /// Goes by the held-out requests alone.
    pub fn choose(&self, all: &[TriedDescription]) -> Choice {
        let passes = |at: usize, test: fn(&TriggerScore, &TriggerScore) -> bool| match (
            &all[at].held_out,
            &all[0].held_out,
        ) {
            (Some(new), Some(today)) => test(new, today),
            _ => false,
        };
        let short = self
            .short
            .filter(|at| passes(*at, TriggerScore::stands_in_for));
        if let Some(best) = self.best
            && passes(best, TriggerScore::beats)
        {
            return Choice {
                finding: TuneFinding::Better,
                chosen: Some(best),
                shorter: short.filter(|at| all[*at].chars < all[best].chars),
            };
        }
        let finding = if short.is_some() {
            TuneFinding::Shorter
        } else if self.best.is_some() {
            TuneFinding::NotConfirmed
        } else {
            TuneFinding::NoGain
        };
        Choice {
            finding,
            chosen: short,
            shorter: None,
        }
    }
}
