//! Turns the network's logits into a random next token.

/// The settings that SmolLM2's model card recommends.
pub const USUAL_TEMPERATURE: f32 = 0.2;
const TOP_P: f32 = 0.9;

/// The tokens that may come next, each with its weight, the likeliest first.
pub struct TokenOdds(Vec<(u32, f32)>);

impl TokenOdds {
    /// `None` if the logits are not numbers, as with damaged weights.
    pub fn from_logits(logits: &[f32], temperature: f32) -> Option<Self> {
        let temperature = temperature.max(f32::EPSILON);
        let best = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        // Too unlikely to matter, and leaving them out spares sorting the vocabulary.
        let floor = best - 20.0 * temperature;
        let mut weights: Vec<(u32, f32)> = (0..)
            .zip(logits)
            .filter(|&(_, &logit)| logit.is_finite() && logit >= floor)
            .map(|(token, logit)| (token, ((logit - best) / temperature).exp()))
            .collect();
        weights.sort_by(|a, b| b.1.total_cmp(&a.1));
        let mut wanted = TOP_P * weights.iter().map(|(_, weight)| weight).sum::<f32>();
        weights.retain(|(_, weight)| {
            let needed = wanted > 0.0;
            wanted -= weight;
            needed
        });
        weights.shrink_to_fit();
        (!weights.is_empty()).then_some(Self(weights))
    }

    pub fn choices(&self) -> usize {
        self.0.len()
    }

    pub fn draw(&self, dice: &mut fastrand::Rng) -> u32 {
        let mut left = dice.f32() * self.0.iter().map(|(_, weight)| weight).sum::<f32>();
        let drawn = self.0.iter().find(|(_, weight)| {
            left -= weight;
            left < 0.0
        });
        drawn.unwrap_or(&self.0[0]).0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_follow_the_odds_and_skip_the_unlikely_tail() {
        let logits = [0.24f32, 0.04, 0.72].map(|chance| chance.ln() * 0.5);
        let odds = TokenOdds::from_logits(&logits, 0.5).unwrap();
        let mut counts = [0; 3];
        for seed in 0..4000 {
            counts[odds.draw(&mut fastrand::Rng::with_seed(seed)) as usize] += 1;
        }
        assert_eq!(counts[1], 0);
        assert!((900..1100).contains(&counts[0]), "{counts:?}");
    }

    #[test]
    fn at_temperature_zero_only_the_likeliest_token_is_left() {
        assert_eq!(
            TokenOdds::from_logits(&[30.0, 30.1, 2.0], 0.0).unwrap().0,
            [(1, 1.0)]
        );
    }

    #[test]
    fn logits_that_are_not_numbers_give_no_odds() {
        assert!(TokenOdds::from_logits(&[f32::NAN, f32::NAN], 0.5).is_none());
    }
}
