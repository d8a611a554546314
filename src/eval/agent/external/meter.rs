//! Charges a trial's calls to the wallet as the program reports them.
//!
//! The program sends a call without asking us, so none can be reserved by itself. A trial
//! holds one call's worst case while it runs, and is ended when the budget would not cover its next.

use std::rc::Rc;

use futures_util::FutureExt;

use crate::base::record::{Spent, Tokens, TrialError};
use crate::model::{Price, Reservation, Wallet};

/// All that a trial has used so far.
#[derive(Clone, Copy, Default)]
pub struct CliUsage {
    pub calls: u64,
    /// Those of the calls whose reply broke off, so that its tokens are not known.
    pub lost: u64,
    pub tokens: Tokens,
    /// The program's own figure, which stands in where we know no price.
    pub cost_usd: Option<f64>,
}

fn combine(a: Tokens, b: Tokens, with: fn(u64, u64) -> u64) -> Tokens {
    let (cache_read, cache_write) = (
        with(a.cache_read, b.cache_read),
        with(a.cache_write, b.cache_write),
    );
    Tokens {
        input: with(a.input, b.input),
        cache_read,
        cache_write,
        output: with(a.output, b.output),
    }
}

pub fn sum(a: Tokens, b: Tokens) -> Tokens {
    combine(a, b, u64::saturating_add)
}

/// For two counts of the same calls, either of which may have missed some.
pub fn larger(a: Tokens, b: Tokens) -> Tokens {
    combine(a, b, u64::max)
}

pub struct SpendMeter {
    wallet: Rc<Wallet>,
    price: Option<Price>,
    /// The longest prompt so far.
    prompt_tokens: u64,
    max_tokens: u32,
    held: Option<Reservation>,
    lost: u64,
    total: Spent,
    charged: Spent,
}

impl SpendMeter {
    pub async fn start(
        wallet: &Rc<Wallet>,
        price: Option<Price>,
        prompt_tokens: u64,
        max_tokens: u32,
    ) -> Result<Self, TrialError> {
        let (wallet, (total, charged)) = (Rc::clone(wallet), Default::default());
        let mut meter = Self {
            wallet,
            price,
            prompt_tokens,
            max_tokens,
            held: None,
            lost: 0,
            total,
            charged,
        };
        meter.hold().await?;
        Ok(meter)
    }

    pub async fn hold(&mut self) -> Result<(), TrialError> {
        if self.held.is_none() {
            self.held = Some(self.wallet.reserve(self.worst_call()).await?);
        }
        Ok(())
    }

    pub fn release(&mut self) {
        if let Some(held) = self.held.take() {
            held.release();
        }
    }

    fn worst_call(&self) -> f64 {
        self.price.map_or(0.0, |price| {
            price.worst_case(self.prompt_tokens as usize, self.max_tokens)
        })
    }

    pub fn update(&mut self, usage: CliUsage) {
        let priced = self
            .price
            .map(|price| price.cost_of_many(usage.calls, &usage.tokens));
        let cost = priced
            .or(usage.cost_usd)
            .or((usage.calls == 0).then_some(0.0));
        let total = Spent {
            calls: usage.calls,
            ..Spent::call(usage.tokens, cost)
        };
        let new_calls = total.calls.saturating_sub(self.total.calls).max(1);
        let prompt_tokens = total.input_tokens.saturating_sub(self.total.input_tokens) / new_calls;
        (self.total, self.prompt_tokens) = (total, self.prompt_tokens.max(prompt_tokens));
        self.wallet
            .presume(usage.lost.saturating_sub(self.lost) as f64 * self.worst_call());
        self.lost = usage.lost;
        // Without a price the cost comes only at the end, and there is no budget to keep.
        if self.price.is_some() {
            self.charge();
        }
    }

    pub fn is_over_budget(&self) -> bool {
        self.price.is_some_and(|price| !price.is_free()) && self.wallet.left() == Some(0.0)
    }

    pub fn covers_another_call(&self) -> bool {
        self.wallet
            .left()
            .is_none_or(|left| left >= self.worst_call())
    }

    fn charge(&mut self) {
        let (total, charged) = (self.total, self.charged);
        let new = Spent {
            calls: total.calls.saturating_sub(charged.calls),
            input_tokens: total.input_tokens.saturating_sub(charged.input_tokens),
            output_tokens: total.output_tokens.saturating_sub(charged.output_tokens),
            cost_usd: total
                .cost_usd
                .zip(charged.cost_usd)
                .map(|(total, charged)| (total - charged).max(0.0)),
        };
        // Reserving nothing never waits.
        if let Some(Ok(entry)) = self.wallet.reserve(0.0).now_or_never() {
            entry.settle(&new);
            self.charged += new;
        }
    }

    /// Ends a trial that answered and reported no call. Its cost is unknown, which is not free.
    pub fn close_unreported(mut self) -> Spent {
        let spent = Spent::call(
            Tokens::default(),
            self.price.filter(Price::is_free).map(|_| 0.0),
        );
        match self.held.take() {
            Some(held) => held.settle(&spent),
            None => self.wallet.presume(self.worst_call()),
        }
        spent
    }

    /// Ends a trial between calls. Dropped instead, it is charged for a worst case.
    pub fn close(mut self, halted: bool) -> Spent {
        self.release();
        // A program that we ended may just have sent its next call, for which no bill will come.
        if let Some(cost) = self.total.cost_usd.filter(|_| halted) {
            self.wallet.presume(cost / self.total.calls.max(1) as f64);
        }
        self.total
    }
}

impl Drop for SpendMeter {
    fn drop(&mut self) {
        self.charge();
    }
}
