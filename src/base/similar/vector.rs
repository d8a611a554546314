//! Turns texts into sparse vectors of weighted character n-grams.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::words;

/// Korean and English both inflect at the end, so each later n-gram of a word counts less.
const FADE: f32 = 0.92;
/// Stops a long word from outvoting a short one by its number of n-grams.
const LENGTH_POWER: f32 = -0.2;
const RARITY_POWER: f32 = 1.1;
/// Below this many texts, counts cannot tell common words from rare ones. Rarity is then
/// flattened, and the list of filler words is trusted more.
const ENOUGH_TEXTS: f32 = 500.0;
const FILLER_WEIGHT: std::ops::Range<f32> = 0.3..0.7;
/// The n-grams of a word of usual length.
const USUAL_GRAMS: f32 = 12.0;
/// A vector this many times as long as another is searched, and not walked.
const SEARCHED_FROM: usize = 8;

/// An n-gram of three letters ends in a NUL.
type Gram = [char; 4];

/// An n-gram's number, and its weight in one vector.
#[derive(Clone, Copy)]
pub struct WeightedGram {
    number: u32,
    pub weight: f32,
}

impl WeightedGram {
    /// Its position in a table of all features.
    pub fn at(&self) -> usize {
        self.number as usize
    }
}

#[derive(Clone, Default)]
pub struct SparseVector {
    /// In rising order of their numbers.
    pub features: Vec<WeightedGram>,
}

impl SparseVector {
    pub fn sum<'a>(vectors: impl IntoIterator<Item = &'a SparseVector>) -> Self {
        let features = vectors.into_iter().flat_map(|vector| &vector.features);
        Self::adding(features.copied().collect())
    }

    /// The weights of a feature that comes twice are added.
    fn adding(mut features: Vec<WeightedGram>) -> Self {
        // The stable sort merges runs that are in order already.
        features.sort_by_key(|feature| feature.number);
        features.dedup_by(|later, kept| {
            let is_same = later.number == kept.number;
            if is_same {
                kept.weight += later.weight;
            }
            is_same
        });
        features.shrink_to_fit();
        Self { features }
    }

    pub fn length(&self) -> f32 {
        let squares = self.features.iter().map(|it| it.weight * it.weight);
        squares.sum::<f32>().sqrt()
    }

    pub fn unit(mut self) -> Self {
        let length = self.length();
        for feature in &mut self.features {
            feature.weight /= length;
        }
        self
    }

    pub fn dot(&self, other: &Self) -> f32 {
        let short = &self.features;
        let long = &other.features;
        if short.len() > long.len() {
            return other.dot(self);
        }
        let mut total = 0.0;
        if long.len() > SEARCHED_FROM * short.len() {
            for feature in short {
                if let Ok(at) = long.binary_search_by_key(&feature.number, |its| its.number) {
                    total += feature.weight * long[at].weight;
                }
            }
            return total;
        }
        let mut in_short = 0;
        let mut in_long = 0;
        while let Some(ours) = short.get(in_short)
            && let Some(theirs) = long.get(in_long)
        {
            if ours.number == theirs.number {
                total += ours.weight * theirs.weight;
            }
            in_short += usize::from(ours.number <= theirs.number);
            in_long += usize::from(theirs.number <= ours.number);
        }
        total
    }
}

/// A unit vector for each text, whose words are separated by single spaces.
pub fn weigh(texts: &[&str]) -> Vec<SparseVector> {
    let trust = (texts.len() as f32 / ENOUGH_TEXTS).min(1.0);
    let filler = FILLER_WEIGHT.start + trust * (FILLER_WEIGHT.end - FILLER_WEIGHT.start);
    let mut numbers: FxHashMap<Gram, u32> = FxHashMap::default();
    let mut known: FxHashMap<&str, Vec<WeightedGram>> = FxHashMap::default();
    let mut vectors = Vec::with_capacity(texts.len());
    for text in texts {
        let mut features = Vec::new();
        for word in text.split_whitespace() {
            let grams = known.entry(word).or_insert_with(|| {
                let weight = if words::is_filler(word) { filler } else { 1.0 };
                squared_grams(word, weight, &mut numbers)
            });
            features.extend_from_slice(grams);
        }
        vectors.push(SparseVector::adding(features));
    }
    let rarities = rarities(&vectors, numbers.len());
    for feature in vectors.iter_mut().flat_map(|vector| &mut vector.features) {
        feature.weight = feature.weight.sqrt() * rarities[feature.at()];
    }
    vectors.into_iter().map(SparseVector::unit).collect()
}

/// For each of so many features, a weight that falls as more vectors hold it.
fn rarities(vectors: &[SparseVector], features: usize) -> Vec<f32> {
    let mut holders = vec![0_u32; features];
    for feature in vectors.iter().flat_map(|vector| &vector.features) {
        holders[feature.at()] += 1;
    }
    let among = (vectors.len() as f32).max(ENOUGH_TEXTS) + 1.0;
    let rarity = |&held: &u32| ((among / (held as f32 + 1.0)).ln() + 1.0).powf(RARITY_POWER);
    holders.iter().map(rarity).collect()
}

/// Weights are squared so that, once summed and rooted, a repeated n-gram grows slowly.
fn squared_grams(word: &str, weight: f32, numbers: &mut FxHashMap<Gram, u32>) -> Vec<WeightedGram> {
    // NFD splits Hangul into letters, so a syllable still matches with an ending fused to it.
    let letters: Vec<char> = format!(" {word} ").nfd().collect();
    let grams = letters.windows(3).len() + letters.windows(4).len();
    let weight = weight * (grams as f32 / USUAL_GRAMS).powf(LENGTH_POWER);
    let mut features = Vec::new();
    for length in [3, 4] {
        for (at, window) in (0..).zip(letters.windows(length)) {
            let mut gram = Gram::default();
            gram[..length].copy_from_slice(window);
            let next = numbers.len() as u32;
            features.push(WeightedGram {
                number: *numbers.entry(gram).or_insert(next),
                weight: (weight * FADE.powi(at)).powi(2),
            });
        }
    }
    features
}
