//! What a skill costs to use: how much more, or less, a trial takes with it.

use std::fmt;

use super::figures::grouped;
use crate::base::record::{SkillVerdict, TrialUse};
use crate::model::dollars;

/// A smaller difference is not worth a reader's time.
const NOTABLE: f64 = 0.2;
/// Less than this is the machine's noise, whatever share of a quick trial it is.
const NOTABLE_SECONDS: f64 = 1.0;

/// The measures on which the two sides differ by over a fifth. There is at least one.
pub struct UseCost {
    /// Dollars come first, then tokens.
    changes: Vec<UseChange>,
    sides: [TrialUse; 2],
}

struct UseChange {
    measure: &'static str,
    /// The profile's mean over the baseline's.
    ratio: f64,
}

impl UseCost {
    pub fn of(row: &SkillVerdict) -> Option<Self> {
        let baseline = row.baseline_use?;
        let profile = row.profile_use?;
        let mut changes = Vec::new();
        let mut compare = |measure, without: f64, with: f64| {
            if without > 0.0 && (with - without).abs() > NOTABLE * without {
                let ratio = with / without;
                changes.push(UseChange { measure, ratio });
            }
        };
        if let Some(without) = baseline.cost_usd
            && let Some(with) = profile.cost_usd
        {
            compare("dollars", without, with);
        }
        compare("tokens", baseline.tokens, profile.tokens);
        compare("turns", baseline.turns, profile.turns);
        if let Some(without) = baseline.seconds
            && let Some(with) = profile.seconds
            && (with - without).abs() >= NOTABLE_SECONDS
        {
            compare("time", without, with);
        }
        if changes.is_empty() {
            return None;
        }
        Some(Self {
            changes,
            sides: [baseline, profile],
        })
    }

    /// How far the first measure is from no change, with half as far as double.
    pub fn size(&self) -> f64 {
        self.changes[0].ratio.ln().abs()
    }

    /// The change in dollars, or in tokens where the trials have no price, if it is notable.
    pub fn in_brief(&self) -> Option<String> {
        let is_priced = self.sides[0].cost_usd > Some(0.0);
        let UseChange { measure, ratio } = self.changes[0];
        let wanted = if is_priced { "dollars" } else { "tokens" };
        if measure == wanted {
            Some(change(ratio))
        } else {
            None
        }
    }

    /// Each side's means.
    pub fn sides(&self) -> [String; 2] {
        self.sides.map(in_words)
    }
}

fn in_words(used: TrialUse) -> String {
    let mut parts = vec![
        format!("{} tokens", grouped(used.tokens.round())),
        format!("{:.1} turns", used.turns),
    ];
    if let Some(seconds) = used.seconds {
        parts.push(format!("{seconds:.1} s"));
    }
    if let Some(usd) = used.cost_usd {
        parts.push(dollars(usd));
    }
    parts.join(", ")
}

impl fmt::Display for UseCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self
            .changes
            .iter()
            .map(|it| format!("{} {}", change(it.ratio), it.measure))
            .collect();
        f.write_str(&parts.join(", "))
    }
}

fn change(ratio: f64) -> String {
    if ratio >= 10.0 {
        format!("{ratio:.0}x")
    } else {
        format!("{:+.0}%", 100.0 * (ratio - 1.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_difference_of_over_a_fifth_is_shown() {
        let baseline = TrialUse {
            tokens: 1000.0,
            turns: 2.0,
            seconds: Some(0.1),
            cost_usd: Some(0.01),
        };
        let shown = |profile| {
            let row = SkillVerdict {
                baseline_use: Some(baseline),
                profile_use: Some(profile),
                ..Default::default()
            };
            UseCost::of(&row).map(|cost| (cost.to_string(), cost.in_brief()))
        };
        assert_eq!(
            shown(TrialUse {
                tokens: 1200.0,
                seconds: Some(0.9),
                ..baseline
            }),
            None
        );
        assert_eq!(
            shown(TrialUse {
                tokens: 1300.0,
                ..baseline
            }),
            Some(("+30% tokens".into(), None))
        );
        assert_eq!(
            shown(TrialUse {
                turns: 24.0,
                cost_usd: Some(0.005),
                ..baseline
            }),
            Some(("-50% dollars, 12x turns".into(), Some("-50%".into())))
        );
    }
}
