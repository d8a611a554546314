//! Remembers what the network has read, so that a shared start is read once.

use super::llama::KvCache;

/// Sequences already read, the most recently extended last.
pub struct PrefixCache {
    entries: Vec<(Vec<u32>, KvCache)>,
    max_tokens: usize,
}

impl PrefixCache {
    pub fn new(max_tokens: usize) -> Self {
        Self {
            entries: Vec::new(),
            max_tokens,
        }
    }

    /// The memory that covers most of the start of `tokens`, and how much.
    pub fn longest(&self, tokens: &[u32]) -> (KvCache, usize) {
        self.entries
            .iter()
            .map(|(read, memory)| (memory, shared_len(read, tokens)))
            .filter(|&(_, shared)| shared > 0)
            .max_by_key(|&(_, shared)| shared)
            .map(|(memory, shared)| (memory.clone(), shared))
            .unwrap_or_default()
    }

    /// Stores one step's sequences. Only older ones make room, however large
    /// these are, or a long prompt would be forgotten while it is being read.
    pub fn store(&mut self, fresh: Vec<(Vec<u32>, KvCache)>) {
        self.entries
            .retain(|(old, _)| !fresh.iter().any(|(new, _)| new.starts_with(old)));
        let all = self.entries.iter().chain(&fresh);
        let mut held: usize = all.map(|(tokens, _)| tokens.len()).sum();
        while held > self.max_tokens && !self.entries.is_empty() {
            held -= self.entries.remove(0).0.len();
        }
        self.entries.extend(fresh);
    }
}

pub fn shared_len(a: &[u32], b: &[u32]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
