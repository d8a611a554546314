//! What a skill costs to use: how much more, or less, a trial takes with it.

use std::fmt;

use super::figures::grouped;
use crate::base::record::{SkillVerdict, Spent, TrialUse};

/// A smaller difference is not worth a reader's time.
const NOTABLE: f64 = 0.2;
/// Less than this is the machine's noise, whatever share of a quick trial it is.
const NOTABLE_SECONDS: f64 = 1.0;

/// The measures on which the two sides differ by over a fifth. There is at least one.
pub struct UseCost {
    /// Each measure's name, and the profile's mean over the baseline's. Dollars come first, then tokens.
    ratios: Vec<(&'static str, f64)>,
    sides: [TrialUse; 2],
}

impl UseCost {
    pub fn of(row: &SkillVerdict) -> Option<Self> {
        let (baseline, profile) = row.baseline_use.zip(row.profile_use)?;
        let measures = [
            ("dollars", baseline.cost_usd.zip(profile.cost_usd)),
            ("tokens", Some((baseline.tokens, profile.tokens))),
            ("turns", Some((baseline.turns, profile.turns))),
            (
                "time",
                baseline
                    .seconds
                    .zip(profile.seconds)
                    .filter(|(a, b)| (a - b).abs() >= NOTABLE_SECONDS),
            ),
        ];
        let notable = |(name, means): (_, Option<(f64, f64)>)| {
            let (baseline, profile) =
                means.filter(|(a, b)| *a > 0.0 && (a - b).abs() > NOTABLE * a)?;
            Some((name, profile / baseline))
        };
        let ratios: Vec<_> = measures.into_iter().filter_map(notable).collect();
        if ratios.is_empty() {
            return None;
        }
        Some(Self {
            ratios,
            sides: [baseline, profile],
        })
    }

    /// How far the first measure is from no change, with half as far as double.
    pub fn size(&self) -> f64 {
        self.ratios[0].1.ln().abs()
    }

    /// The change in dollars, or in tokens where the trials have no price, if it is notable.
    pub fn in_brief(&self) -> Option<String> {
        let is_priced = self.sides[0].cost_usd > Some(0.0);
        let (name, ratio) = self.ratios[0];
        let wanted = if is_priced { "dollars" } else { "tokens" };
        if name == wanted {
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
    if used.cost_usd.is_some() {
        let spent = Spent {
            cost_usd: used.cost_usd,
            ..Spent::default()
        };
        parts.push(spent.dollars());
    }
    parts.join(", ")
}

impl fmt::Display for UseCost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<_> = self
            .ratios
            .iter()
            .map(|(name, ratio)| format!("{} {name}", change(*ratio)))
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
