//! Extends many token sequences together, computing nothing twice.

use std::collections::HashMap;

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::llama::{Llama, SequenceInput};
use super::prefixes::{PrefixCache, shared_len};
use super::sampling::TokenOdds;

/// Tokens read in one step. More would gain no speed and cost memory.
const STEP_TOKENS: usize = 256;
const PREFIX_BYTES: usize = 1 << 30;
const MAX_CHOICES: usize = 1_000_000;

type Fingerprint = [u8; 32];

/// A prompt and the answer growing behind it.
pub struct Sequence {
    tokens: Vec<u32>,
    prompt_len: usize,
    max_len: usize,
    dice: fastrand::Rng,
    ended: bool,
}

impl Sequence {
    pub fn new(prompt: Vec<u32>, max_tokens: usize, seed: u64) -> Self {
        // Two prompts with one seed must not share their luck.
        let salt = fingerprint(&prompt)
            .into_iter()
            .fold(0, |salt, byte| salt << 8 | u64::from(byte));
        Self {
            prompt_len: prompt.len(),
            max_len: prompt.len() + max_tokens,
            tokens: prompt,
            dice: fastrand::Rng::with_seed(seed ^ salt),
            ended: false,
        }
    }

    pub fn prompt_len(&self) -> usize {
        self.prompt_len
    }

    pub fn answer(&self) -> &[u32] {
        &self.tokens[self.prompt_len..]
    }

    pub fn is_cut(&self) -> bool {
        self.tokens.len() >= self.max_len
    }

    pub fn is_done(&self) -> bool {
        self.ended || self.is_cut()
    }
}

pub struct InferenceEngine {
    network: Llama,
    end_token: u32,
    temperature: f32,
    prefixes: PrefixCache,
    /// What may follow each sequence seen. The odds are shared and the draws are
    /// not, so a repeated try is a true sample that costs only where it differs.
    odds: HashMap<Fingerprint, TokenOdds>,
    /// The size of all those odds together.
    choices: usize,
}

impl InferenceEngine {
    pub fn new(network: Llama, end_token: u32, temperature: f32) -> Self {
        Self {
            prefixes: PrefixCache::new(PREFIX_BYTES / network.config.bytes_per_token()),
            network,
            end_token,
            temperature,
            choices: 0,
            odds: HashMap::new(),
        }
    }

    /// Draws as many tokens as are possible without running the network.
    pub fn draw(&self, sequence: &mut Sequence) {
        while !sequence.is_done()
            && let Some(odds) = self.odds.get(&fingerprint(&sequence.tokens))
        {
            match odds.draw(&mut sequence.dice) {
                token if token == self.end_token => sequence.ended = true,
                token => sequence.tokens.push(token),
            }
        }
    }

    /// Runs the network once for sequences that `draw` left unfinished.
    pub fn step<'a>(&mut self, waiting: impl Iterator<Item = &'a Sequence>) -> Result<()> {
        let mut inputs = Vec::new();
        let mut wholes: Vec<&[u32]> = Vec::new();
        let mut room = STEP_TOKENS;
        for Sequence { tokens, .. } in waiting {
            // The last token is always read: only that yields its logits.
            let (memory, known) = self.prefixes.longest(&tokens[..tokens.len() - 1]);
            // What an earlier sequence is about to read will be free in the next step.
            if room == 0 || wholes.iter().any(|other| shared_len(other, tokens) > known) {
                continue;
            }
            let count = room.min(tokens.len() - known);
            room -= count;
            inputs.push(SequenceInput {
                memory,
                known,
                tokens: &tokens[known..known + count],
            });
            wholes.push(tokens);
        }

        let outputs = self.network.advance(&inputs)?;
        if self.choices > MAX_CHOICES {
            self.choices = 0;
            self.odds.clear();
        }
        let mut fresh = Vec::new();
        for ((input, whole), (memory, logits)) in inputs.iter().zip(wholes).zip(outputs) {
            let read = &whole[..input.known + input.tokens.len()];
            let odds = TokenOdds::from_logits(&logits, self.temperature)
                .context("the model's weights are damaged")?;
            self.choices += odds.choices();
            self.odds.insert(fingerprint(read), odds);
            fresh.push((read.to_vec(), memory));
        }
        self.prefixes.store(fresh);
        Ok(())
    }
}

fn fingerprint(tokens: &[u32]) -> Fingerprint {
    let bytes: Vec<u8> = tokens
        .iter()
        .flat_map(|token| token.to_le_bytes())
        .collect();
    Sha256::digest(bytes).into()
}
