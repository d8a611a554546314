//! Turns texts into sparse vectors of weighted character n-grams.

use super::words;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

/// Korean and English both inflect at the end, so each later n-gram of a word counts less.
const FADE: f32 = 0.92;
/// Stops a long word from outvoting a short one by its number of n-grams.
const LENGTH_POWER: f32 = -0.2;
const RARITY_POWER: f32 = 1.1;
/// Below this many texts, counts cannot tell common words from rare ones. Rarity is then
/// flattened, and the list of filler words is trusted more.
const ENOUGH_TEXTS: f32 = 500.0;
const FILLER_WEIGHT: std::ops::Range<f32> = 0.3..0.7;

/// Weights by feature number, in rising order of feature.
#[derive(Clone, Default)]
pub struct SparseVector(pub Vec<(u32, f32)>);

impl SparseVector {
    pub fn sum<'a>(vectors: impl IntoIterator<Item = &'a SparseVector>) -> Self {
        Self::collect(
            vectors
                .into_iter()
                .flat_map(|vector| &vector.0)
                .copied()
                .collect(),
        )
    }

    fn collect(mut entries: Vec<(u32, f32)>) -> Self {
        // The stable sort merges runs that are in order already.
        entries.sort_by_key(|entry| entry.0);
        entries.dedup_by(|later, kept| {
            let same = later.0 == kept.0;
            if same {
                kept.1 += later.1;
            }
            same
        });
        entries.shrink_to_fit();
        Self(entries)
    }

    pub fn length(&self) -> f32 {
        self.0
            .iter()
            .map(|entry| entry.1 * entry.1)
            .sum::<f32>()
            .sqrt()
    }

    pub fn unit(mut self) -> Self {
        let length = self.length();
        for entry in &mut self.0 {
            entry.1 /= length;
        }
        self
    }

    pub fn dot(&self, other: &Self) -> f32 {
        let (short, long) = if self.0.len() <= other.0.len() {
            (&self.0, &other.0)
        } else {
            (&other.0, &self.0)
        };
        let mut total = 0.0;
        if long.len() > 8 * short.len() {
            for &(feature, weight) in short {
                if let Ok(at) = long.binary_search_by_key(&feature, |entry| entry.0) {
                    total += weight * long[at].1;
                }
            }
            return total;
        }
        let mut i = 0;
        let mut j = 0;
        while i < short.len() && j < long.len() {
            let a = short[i];
            let b = long[j];
            total += if a.0 == b.0 { a.1 * b.1 } else { 0.0 };
            i += usize::from(a.0 <= b.0);
            j += usize::from(b.0 <= a.0);
        }
        total
    }
}

/// A unit vector for each text, whose words are separated by single spaces.
pub fn weigh(texts: &[&str]) -> Vec<SparseVector> {
    let count = texts.len() as f32;
    let trust = (count / ENOUGH_TEXTS).min(1.0);
    let filler = FILLER_WEIGHT.start + trust * (FILLER_WEIGHT.end - FILLER_WEIGHT.start);
    let mut features: FxHashMap<[char; 4], u32> = FxHashMap::default();
    let mut known: FxHashMap<&str, Vec<(u32, f32)>> = FxHashMap::default();
    let mut vectors = Vec::with_capacity(texts.len());
    for text in texts {
        let mut entries = Vec::new();
        for word in text.split_whitespace() {
            let grams = known.entry(word).or_insert_with(|| {
                let weight = if words::is_filler(word) { filler } else { 1.0 };
                squared_grams(word, weight, &mut features)
            });
            entries.extend_from_slice(grams);
        }
        vectors.push(SparseVector::collect(entries));
    }
    let mut holders = vec![0_u32; features.len()];
    for &(feature, _) in vectors.iter().flat_map(|vector| &vector.0) {
        holders[feature as usize] += 1;
    }
    let among = count.max(ENOUGH_TEXTS) + 1.0;
    let rarity = |&held: &u32| ((among / (held as f32 + 1.0)).ln() + 1.0).powf(RARITY_POWER);
    let rarities: Vec<f32> = holders.iter().map(rarity).collect();
    for (feature, weight) in vectors.iter_mut().flat_map(|vector| &mut vector.0) {
        *weight = weight.sqrt() * rarities[*feature as usize];
    }
    vectors.into_iter().map(SparseVector::unit).collect()
}

/// Weights are squared so that, once summed and rooted, a repeated n-gram grows slowly.
fn squared_grams(
    word: &str,
    weight: f32,
    features: &mut FxHashMap<[char; 4], u32>,
) -> Vec<(u32, f32)> {
    // NFD splits Hangul into letters, so a syllable still matches with an ending fused to it.
    let letters: Vec<char> = [' '].into_iter().chain(word.nfd()).chain([' ']).collect();
    let grams = (2 * letters.len() - 5) as f32;
    let weight = weight * (grams / 12.0).powf(LENGTH_POWER);
    let places = letters
        .windows(3)
        .enumerate()
        .chain(letters.windows(4).enumerate());
    let weighed = places.map(|(at, gram)| {
        let mut key = ['\0'; 4];
        key[..gram.len()].copy_from_slice(gram);
        let next = features.len() as u32;
        (
            *features.entry(key).or_insert(next),
            (weight * FADE.powi(at as i32)).powi(2),
        )
    });
    weighed.collect()
}
