//! Charges a trial's calls to the wallet as the program reports them, and keeps its next calls paid for.
//!
//! The program sends a call without asking us. When we hear that one call has ended, the next may be on its way. So a
//! trial reserves two calls ahead, and is ended as soon as it cannot renew that reservation.

use std::rc::Rc;

use crate::base::record::{Spent, Tokens, TrialError};
use crate::model::{Price, Reservation, Wallet};

/// The call that is open, and the one that may follow before the program can be ended.
const CALLS_AHEAD: u64 = 2;
/// The tokens that a call is taken to add to the prompt, until one has added more.
const USUAL_GROWTH: u64 = 5_000;

/// All that a trial has used so far.
#[derive(Clone, Default)]
pub struct CliUsage {
    pub calls: u64,
    /// Those of the calls whose reply broke off, so that its tokens are not known.
    pub lost: u64,
    /// Further calls whose tokens the program gives only at the end of its turn.
    pub uncounted: u64,
    /// The tokens of each call that was reported by itself.
    pub each_call: Vec<Tokens>,
    /// The tokens of all calls, which may include some that were not.
    pub tokens: Tokens,
    /// The program's own figure, which stands in where we know no price.
    pub cost_usd: Option<f64>,
    /// The conversations that may be calling at once, where subagents run.
    pub conversations: u64,
}

impl CliUsage {
    /// A long prompt makes its whole call dearer, so each call is priced by itself.
    fn cost(&self, price: Price) -> f64 {
        let each: f64 = self.each_call.iter().map(|call| price.cost(call)).sum();
        let rest = combine(self.tokens, total(&self.each_call), u64::saturating_sub);
        let other_calls = self.calls.saturating_sub(self.each_call.len() as u64);
        each + price.cost_of_many(other_calls, &rest)
    }
}

fn combine(a: Tokens, b: Tokens, with: fn(u64, u64) -> u64) -> Tokens {
    Tokens {
        input: with(a.input, b.input),
        cache_read: with(a.cache_read, b.cache_read),
        cache_write: with(a.cache_write, b.cache_write),
        output: with(a.output, b.output),
    }
}

pub fn total(calls: &[Tokens]) -> Tokens {
    let add = |sum, call: &Tokens| combine(sum, *call, u64::saturating_add);
    calls.iter().fold(Tokens::default(), add)
}

/// For two counts of the same calls, either of which may have missed some.
pub fn larger(a: Tokens, b: Tokens) -> Tokens {
    combine(a, b, u64::max)
}

/// What a trial reserves before it starts.
pub fn first_reservation(price: Price, prompt_tokens: u64, max_tokens: u32) -> f64 {
    CallSize::new(prompt_tokens, max_tokens).worst_calls_ahead(price)
}

/// How large a trial's calls have been, in tokens.
#[derive(Clone, Copy)]
struct CallSize {
    longest_prompt: u64,
    /// The most by which a prompt was longer than all before it.
    growth: u64,
    /// `--max-tokens`, or the longest reply of a program that does not keep to it.
    longest_reply: u64,
}

impl CallSize {
    fn new(prompt_tokens: u64, max_tokens: u32) -> Self {
        Self {
            longest_prompt: prompt_tokens,
            growth: USUAL_GROWTH,
            longest_reply: max_tokens.into(),
        }
    }

    fn observe(&mut self, call: &Tokens) {
        let prompt = call.input + call.cache_read + call.cache_write;
        self.growth = self.growth.max(prompt.saturating_sub(self.longest_prompt));
        self.longest_prompt = self.longest_prompt.max(prompt);
        self.longest_reply = self.longest_reply.max(call.output);
    }

    /// The worst case of the call that is `ahead` calls from now, with nothing read from the cache.
    fn worst_call(&self, price: Price, ahead: u64) -> f64 {
        let prompt = self.longest_prompt + ahead * self.growth;
        let reply = u32::try_from(self.longest_reply).unwrap_or(u32::MAX);
        price.worst_case(prompt as usize, reply)
    }

    fn worst_calls_ahead(&self, price: Price) -> f64 {
        (1..=CALLS_AHEAD)
            .map(|ahead| self.worst_call(price, ahead))
            .sum()
    }
}

pub struct SpendMeter {
    wallet: Rc<Wallet>,
    price: Option<Price>,
    size: CallSize,
    usage: CliUsage,
    /// Absent while no program runs.
    reservation: Option<Reservation>,
    /// The part of `usage` that the wallet has been told of.
    paid: Spent,
}

impl SpendMeter {
    pub fn new(
        wallet: &Rc<Wallet>,
        price: Option<Price>,
        prompt_tokens: u64,
        max_tokens: u32,
    ) -> Self {
        Self {
            wallet: Rc::clone(wallet),
            price,
            size: CallSize::new(prompt_tokens, max_tokens),
            usage: CliUsage::default(),
            reservation: None,
            paid: Spent::default(),
        }
    }

    /// Waits until the program's first calls are paid for.
    pub async fn reserve(&mut self) -> Result<(), TrialError> {
        self.reservation = Some(self.wallet.reserve(self.needed()).await?);
        Ok(())
    }

    /// Fails if the running program's next calls cannot be paid for. It will not wait for them.
    pub fn renew(&mut self) -> Result<(), TrialError> {
        let needed = self.needed();
        match &mut self.reservation {
            Some(reservation) => reservation.renew(needed),
            None => Ok(()),
        }
    }

    /// For when the program has ended between calls. A meter that is dropped instead is charged what it holds.
    pub fn release(&mut self) {
        if let Some(reservation) = self.reservation.take() {
            reservation.release();
        }
    }

    fn needed(&self) -> f64 {
        let Some(price) = self.price else {
            return 0.0;
        };
        self.conversations() * self.size.worst_calls_ahead(price)
            + self.usage.uncounted as f64 * self.worst_call()
    }

    fn conversations(&self) -> f64 {
        self.usage.conversations.max(1) as f64
    }

    fn worst_call(&self) -> f64 {
        self.price
            .map_or(0.0, |price| self.size.worst_call(price, 1))
    }

    pub fn update(&mut self, usage: &CliUsage) {
        for call in &usage.each_call {
            self.size.observe(call);
        }
        let newly_lost = usage.lost.saturating_sub(self.usage.lost);
        self.usage.clone_from(usage);
        let presumed = newly_lost as f64 * self.worst_call();
        self.wallet.presume(presumed);
        // Without a price the cost comes only at the end, and there is no budget to keep.
        if self.price.is_some() {
            let paid = self.pay();
            if let Some(reservation) = &mut self.reservation {
                reservation.use_up(paid + presumed);
            }
        }
    }

    fn spent(&self) -> Spent {
        let cost = match self.price {
            Some(price) => Some(self.usage.cost(price)),
            None if self.usage.calls == 0 => self.usage.cost_usd.or(Some(0.0)),
            None => self.usage.cost_usd,
        };
        Spent {
            calls: self.usage.calls,
            ..Spent::call(self.usage.tokens, cost)
        }
    }

    /// Tells the wallet what is new, and gives its dollars.
    fn pay(&mut self) -> f64 {
        let spent = self.spent();
        let costs = spent.cost_usd.zip(self.paid.cost_usd);
        let new = Spent {
            calls: spent.calls.saturating_sub(self.paid.calls),
            input_tokens: spent.input_tokens.saturating_sub(self.paid.input_tokens),
            output_tokens: spent.output_tokens.saturating_sub(self.paid.output_tokens),
            cost_usd: costs.map(|(spent, paid)| (spent - paid).max(0.0)),
        };
        self.wallet.pay(&new);
        self.paid += new;
        new.cost_usd.unwrap_or(0.0)
    }

    /// Ends a trial that answered and reported no call. Its cost is unknown, which is not free.
    pub fn close_unreported(mut self) -> Spent {
        let is_free = self.price.is_some_and(|price| price.is_free());
        let cost_usd = if is_free { Some(0.0) } else { None };
        let spent = Spent::call(Tokens::default(), cost_usd);
        self.wallet.pay(&spent);
        self.wallet.presume(self.worst_call());
        self.release();
        spent
    }

    /// Ends a trial. A program that was `halted` may just have sent its next call, for which no bill will come.
    pub fn close(mut self, halted: bool) -> Spent {
        self.wallet
            .presume(self.usage.uncounted as f64 * self.worst_call());
        if halted {
            self.wallet
                .presume(self.conversations() * self.broken_off_call());
        }
        self.release();
        self.spent()
    }

    /// A call that is broken off at once writes little, so it counts as the dearest so far with a longer prompt.
    fn broken_off_call(&self) -> f64 {
        let Some(price) = self.price else {
            return self.usage.cost_usd.unwrap_or(0.0) / self.usage.calls.max(1) as f64;
        };
        let longer = |call: &Tokens| Tokens {
            cache_write: call.cache_write + self.size.growth,
            ..*call
        };
        let calls = self.usage.each_call.iter();
        calls
            .map(|call| price.cost(&longer(call)))
            .fold(0.0, f64::max)
    }
}

impl Drop for SpendMeter {
    fn drop(&mut self) {
        self.pay();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;
    use crate::model::CallOptions;

    fn usage_of(prompts: &[u64]) -> CliUsage {
        let each_call = Vec::from_iter(prompts.iter().map(|&input| Tokens {
            input,
            ..Tokens::default()
        }));
        CliUsage {
            calls: each_call.len() as u64,
            tokens: total(&each_call),
            each_call,
            ..CliUsage::default()
        }
    }

    /// Each of its calls may cost a dollar.
    fn running(wallet: &Rc<Wallet>) -> SpendMeter {
        let mut meter = SpendMeter::new(wallet, "0,1".parse().ok(), 0, 1_000_000);
        meter.reserve().now_or_never().unwrap().unwrap();
        meter
    }

    #[test]
    fn a_long_call_among_short_ones_pays_the_long_price() {
        let model = "anthropic/claude-haiku-5-5".parse().unwrap();
        let price = CallOptions::default().price_of(&model).unwrap();
        let cost = usage_of(&[10_000, 10_000, 200_000]).cost(price);
        assert!((cost - (0.02 * 0.1 + 0.2 * 0.5)).abs() < 1e-9, "{cost}");
    }

    #[test]
    fn each_subagent_needs_calls_of_its_own() {
        let wallet = Wallet::new(Some(5.0));
        let mut meter = running(&wallet);
        for (conversations, renewed) in [(2, Ok(())), (3, Err(TrialError::Budget))] {
            meter.update(&CliUsage {
                conversations,
                ..CliUsage::default()
            });
            assert_eq!(meter.renew(), renewed);
        }
    }

    #[test]
    fn a_call_whose_tokens_never_came_is_charged_its_worst_case() {
        let wallet = Wallet::new(Some(5.0));
        let mut meter = running(&wallet);
        meter.update(&CliUsage {
            uncounted: 1,
            ..CliUsage::default()
        });
        meter.close(false);
        assert_eq!(wallet.unconfirmed(), 1.0);
    }
}
