//! The ledger of what was spent, and a budget that holds at any concurrency.
//!
//! A call reserves its worst case before it is sent, and gives back what it did
//! not use. So what is billed never passes what is charged plus what is held,
//! and that sum never passes the budget.

use std::cell::Cell;
use std::rc::Rc;

use tokio::sync::{Mutex, Notify};

use crate::base::record::{Spent, TrialError};

/// Absorbs rounding, so that a budget of exactly one call allows one call.
const CRUMB: f64 = 1e-12;

pub struct Wallet {
    budget: Option<f64>,
    spent: Cell<Spent>,
    /// Dollars that are gone, or may be.
    charged: Cell<f64>,
    /// The part of `charged` for which no bill came.
    unconfirmed: Cell<f64>,
    held: Cell<f64>,
    open: Cell<usize>,
    largest: Cell<f64>,
    /// First come, first served, or small calls would starve a large one.
    queue: Mutex<()>,
    settled: Notify,
    /// What a person has agreed to. Past it, calls wait until they are asked again.
    agreed: Cell<f64>,
    has_waiting_call: Cell<bool>,
    is_refused: Cell<bool>,
}

/// Money set aside for one call. Dropped unsettled, it is charged in full.
pub struct Reservation {
    wallet: Rc<Wallet>,
    usd: f64,
    /// `None` until a bill arrives.
    billed: Option<f64>,
}

impl Wallet {
    pub fn new(budget: Option<f64>) -> Rc<Self> {
        Rc::new(Self {
            budget,
            spent: Cell::default(),
            charged: Cell::new(0.0),
            unconfirmed: Cell::new(0.0),
            held: Cell::new(0.0),
            open: Cell::new(0),
            largest: Cell::new(0.0),
            queue: Mutex::new(()),
            settled: Notify::new(),
            agreed: Cell::new(f64::INFINITY),
            has_waiting_call: Cell::new(false),
            is_refused: Cell::new(false),
        })
    }

    pub fn budget(&self) -> Option<f64> {
        self.budget
    }

    /// What the servers reported so far.
    pub fn spent(&self) -> Spent {
        self.spent.get()
    }

    /// The most that may have been billed on top of [`Self::spent`], for calls
    /// that timed out or broke off.
    pub fn unconfirmed(&self) -> f64 {
        self.unconfirmed.get()
    }

    /// The budget less what is charged; open reservations are not taken off.
    pub fn left(&self) -> Option<f64> {
        self.budget
            .map(|budget| (budget - self.charged.get()).max(0.0))
    }

    pub fn charged(&self) -> f64 {
        self.charged.get()
    }

    /// The most that one call has had to set aside.
    pub fn largest_reservation(&self) -> f64 {
        self.largest.get()
    }

    pub fn agree_to(&self, usd: f64) {
        self.agreed.set(usd);
        self.has_waiting_call.set(false);
        self.settled.notify_waiters();
    }

    /// Fails the calls that wait for consent, and all later ones.
    pub fn refuse_more(&self) {
        self.is_refused.set(true);
        self.agree_to(self.agreed.get());
    }

    pub fn is_past_agreed(&self) -> bool {
        self.charged.get() > self.agreed.get()
    }

    /// Whether a call waits for consent, and none is open that a slow answer could time out.
    pub fn awaits_consent(&self) -> bool {
        self.has_waiting_call.get() && self.open.get() == 0
    }

    /// Sets `usd` aside, waiting for open calls if they may give enough back.
    pub async fn reserve(self: &Rc<Self>, usd: f64) -> Result<Reservation, TrialError> {
        while usd > 0.0 && self.is_past_agreed() {
            if self.is_refused.get() {
                return Err(TrialError::Budget);
            }
            self.has_waiting_call.set(true);
            self.settled.notified().await;
        }
        if self.budget.is_some() && usd > 0.0 {
            let _turn = self.queue.lock().await;
            while let Some(left) = self.left() {
                if usd > left + CRUMB {
                    return Err(TrialError::Budget);
                }
                if usd + self.held.get() <= left + CRUMB {
                    break;
                }
                tracing::debug!("waiting for open calls to give some of the budget back");
                self.settled.notified().await;
            }
        }
        self.largest.update(|largest| largest.max(usd));
        self.held.update(|held| held + usd);
        self.open.update(|open| open + 1);
        Ok(Reservation {
            wallet: Rc::clone(self),
            usd,
            billed: None,
        })
    }

    /// Charges for a call, or a part of one, for which no bill will come.
    pub fn presume(&self, usd: f64) {
        self.charged.update(|charged| charged + usd);
        self.unconfirmed.update(|sum| sum + usd);
    }

    /// Enters something in the ledger without charging the budget.
    pub(super) fn note(&self, spent: &Spent) {
        self.spent.update(|sum| [sum, *spent].into_iter().sum());
    }
}

impl Reservation {
    /// Records the bill. One with an unknown cost is charged in full.
    pub fn settle(mut self, spent: &Spent) {
        self.wallet.note(spent);
        self.billed = spent.cost_usd;
    }

    /// Records a bill that may be short by up to `usd`, though not by more than is reserved.
    pub(super) fn settle_with_doubt(self, spent: &Spent, usd: f64) {
        let rest = spent
            .cost_usd
            .map_or(0.0, |billed| (self.usd - billed).max(0.0));
        self.wallet.presume(usd.min(rest));
        self.settle(spent);
    }

    /// Gives the money back, when nothing was sent after all.
    pub fn release(mut self) {
        self.billed = Some(0.0);
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        let wallet = &self.wallet;
        wallet
            .charged
            .update(|charged| charged + self.billed.unwrap_or(self.usd));
        if self.billed.is_none() {
            wallet.unconfirmed.update(|sum| sum + self.usd);
        }
        wallet.open.update(|open| open - 1);
        // Rounding left in `held` would make the last waiter wait for nobody.
        wallet.held.update(|held| {
            if wallet.open.get() == 0 {
                0.0
            } else {
                held - self.usd
            }
        });
        wallet.settled.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use futures_util::future::join_all;
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// A call's worst case, the share of it that is billed, how many turns it
    /// takes, and whether its bill gets lost.
    fn call() -> impl Strategy<Value = (f64, f64, u8, bool)> {
        (0.001..0.5, 0.0..=1.0, 0..6u8, prop::bool::weighted(0.2))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_bill_stays_within_the_budget_and_no_call_is_refused_early(
            budget in 0.0..4.0,
            workers in vec(vec(call(), 0..8), 1..24),
        ) {
            let wallet = Wallet::new(Some(budget));
            let billed = Cell::new(0.0);
            let work = workers.iter().map(|calls| async {
                for &(worst, share, turns, lost) in calls.iter() {
                    let Ok(reservation) = wallet.reserve(worst).await else {
                        assert!(wallet.left() < Some(worst), "refused with money left");
                        continue;
                    };
                    billed.update(|sum| sum + worst * share);
                    for _ in 0..turns {
                        tokio::task::yield_now().await;
                    }
                    if !lost {
                        reservation.settle(&Spent { cost_usd: Some(worst * share), ..Spent::default() });
                    }
                }
            });
            let runtime = tokio::runtime::Builder::new_current_thread().build()?;
            runtime.block_on(join_all(work));
            let reported = wallet.spent().cost_usd.unwrap_or(f64::NAN);
            prop_assert!(billed.get() <= budget + 1e-9);
            prop_assert!(reported <= billed.get() + 1e-9);
            prop_assert!(billed.get() <= reported + wallet.unconfirmed() + 1e-9);
        }
    }
}
