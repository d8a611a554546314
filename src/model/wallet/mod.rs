//! The one owner of money: the cap, what is spent and reserved, and whether a job may start.
//!
//! A call reserves its worst case before it is sent, and gives back what it did not use. So what is billed never
//! passes what is charged plus what is reserved, and that sum never passes the budget.
//!
//! That alone would let many jobs start and all run out of money half way. So a job, such as a trial, also earmarks
//! what it is likely to cost. An earmark keeps further jobs from starting, and never holds up a call.

use std::cell::Cell;
use std::rc::Rc;

use tokio::sync::{Mutex, Notify};

use crate::base::record::{Spent, TrialError};

/// Absorbs rounding, so that a budget of exactly one call allows one call.
const CRUMB: f64 = 1e-12;

/// One model's account with a budget. All amounts are dollars.
#[derive(Default)]
pub struct Wallet {
    purse: Rc<Purse>,
    spent: Cell<Spent>,
    /// What this account was charged without a bill.
    unconfirmed: Cell<f64>,
}

/// What all the accounts with one budget share.
#[derive(Default)]
struct Purse {
    budget: Option<f64>,
    /// What is gone, or may be.
    charged: Cell<f64>,
    reserved: Claims,
    earmarked: Claims,
    /// The largest reservation that was asked for or is expected. A job's last call needs this much to be left.
    headroom: Cell<f64>,
    /// For work that follows the jobs. Like an earmark, it holds up no call.
    set_aside: Cell<f64>,
    /// First come, first served, or small calls would starve a large one.
    queue: Mutex<()>,
    /// Wakes the calls that wait for money or for consent.
    freed: Notify,
    consent: Cell<Consent>,
    /// Wakes whoever is to ask for consent.
    stalled: Notify,
}

/// What a person has agreed to spend, where no budget says it.
#[derive(Clone, Copy, Default)]
enum Consent {
    #[default]
    Unlimited,
    UpTo(f64),
    /// What they agreed to is spent, and work waits until they are asked again.
    Wanted,
    Refused,
}

/// What a job is expected to cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct JobCost {
    pub likely: f64,
    pub at_worst: f64,
    /// It keeps a reservation from its start to its end, as an agent CLI does, so it cannot take turns with others.
    pub reserves_throughout: bool,
}

pub enum Admission {
    Start(Earmark),
    /// Until a job under way has ended, or a person has agreed to more.
    Wait,
    /// Even alone, it is unlikely to finish on what is left.
    Unaffordable {
        left: f64,
    },
}

impl Wallet {
    pub fn new(budget: Option<f64>) -> Rc<Self> {
        let purse = Purse {
            budget,
            ..Purse::default()
        };
        Self::account_with(Rc::new(purse))
    }

    /// It has the same budget and consent, and its own [`Self::spent`].
    pub fn another_account(&self) -> Rc<Self> {
        Self::account_with(Rc::clone(&self.purse))
    }

    fn account_with(purse: Rc<Purse>) -> Rc<Self> {
        Rc::new(Self {
            purse,
            ..Self::default()
        })
    }

    pub fn budget(&self) -> Option<f64> {
        self.purse.budget
    }

    /// What the servers reported to this account so far.
    pub fn spent(&self) -> Spent {
        self.spent.get()
    }

    /// The most that may have been billed on top of [`Self::spent`], for calls that timed out or broke off.
    pub fn unconfirmed(&self) -> f64 {
        self.unconfirmed.get()
    }

    pub fn charged(&self) -> f64 {
        self.purse.charged.get()
    }

    /// The budget less what is charged. Reservations and earmarks are not taken off.
    pub fn left(&self) -> Option<f64> {
        self.purse
            .budget
            .map(|budget| (budget - self.charged()).max(0.0))
    }

    /// Lets jobs leave room for a reservation of this size before any call has asked for one.
    pub fn expect_reservation(&self, usd: f64) {
        self.purse.headroom.update(|headroom| headroom.max(usd));
    }

    /// Keeps jobs from counting on `usd`, which is for work that follows them. It is for one call, and so is
    /// cut to a call's worst case.
    pub fn set_aside(&self, usd: f64) {
        let usd = usd.min(self.purse.headroom.get());
        self.purse.set_aside.update(|sum| sum + usd);
    }

    /// Whether work of this cost could be done to its last call.
    pub fn covers(&self, usd: f64) -> bool {
        let needed = usd + self.purse.headroom.get() + self.purse.set_aside.get();
        self.left().is_none_or(|left| needed <= left)
    }

    /// Decides whether a job may start now.
    ///
    /// Beside other jobs, it must be affordable at its worst, since jobs that run out of money together are all lost.
    /// Alone, its likely cost will do, since a wrong hope then wastes one job.
    pub fn admit(self: &Rc<Self>, cost: JobCost) -> Admission {
        let is_alone = self.purse.earmarked.is_empty();
        if self.is_past_consent() {
            if is_alone {
                self.want_consent();
            }
            return Admission::Wait;
        }
        if let Some(left) = self.left() {
            if is_alone && cost.likely > 0.0 && !self.covers(cost.likely) {
                return Admission::Unaffordable { left };
            }
            let together = self.purse.earmarked.usd() + cost.at_worst;
            if !is_alone && cost.at_worst > 0.0 && !self.covers(together) {
                return Admission::Wait;
            }
        }
        let mut usd = cost.at_worst;
        if cost.reserves_throughout {
            usd += self.purse.headroom.get();
        }
        self.purse.earmarked.add(usd);
        Admission::Start(Earmark {
            wallet: Rc::clone(self),
            usd,
        })
    }

    /// Sets `usd` aside, waiting for open calls if they may give enough back.
    pub async fn reserve(self: &Rc<Self>, usd: f64) -> Result<Reservation, TrialError> {
        if usd > 0.0 {
            self.expect_reservation(usd);
            self.wait_for_consent().await?;
            self.wait_for_room(usd).await?;
        }
        self.purse.reserved.add(usd);
        Ok(Reservation {
            wallet: Rc::clone(self),
            usd,
        })
    }

    async fn wait_for_room(&self, usd: f64) -> Result<(), TrialError> {
        if self.purse.budget.is_none() {
            return Ok(());
        }
        let _turn = self.purse.queue.lock().await;
        while !self.has_room_for(usd) {
            if self.left().is_some_and(|left| usd > left + CRUMB) {
                return Err(TrialError::Budget);
            }
            tracing::debug!("waiting for open calls to give some of the budget back");
            self.purse.freed.notified().await;
        }
        Ok(())
    }

    fn has_room_for(&self, usd: f64) -> bool {
        self.left()
            .is_none_or(|left| self.purse.reserved.usd() + usd <= left + CRUMB)
    }

    /// Enters a bill. An unknown cost charges nothing, so [`Self::presume`] what it may be.
    pub fn pay(&self, bill: &Spent) {
        let mut spent = self.spent.get();
        spent += *bill;
        self.spent.set(spent);
        self.purse
            .charged
            .update(|charged| charged + bill.cost_usd.unwrap_or(0.0));
    }

    /// Charges for a call, or a part of one, for which no bill will come.
    pub fn presume(&self, usd: f64) {
        self.purse.charged.update(|charged| charged + usd);
        self.unconfirmed.update(|sum| sum + usd);
    }

    /// Lets work go on until `usd` is charged in all, or without end.
    pub fn agree_to(&self, usd: Option<f64>) {
        self.purse
            .consent
            .set(usd.map_or(Consent::Unlimited, Consent::UpTo));
        self.purse.freed.notify_waiters();
    }

    /// Fails the calls that wait for consent, and all later ones.
    pub fn refuse_more(&self) {
        self.purse.consent.set(Consent::Refused);
        self.purse.freed.notify_waiters();
    }

    /// Completes once work waits for consent, and no call is open that a slow answer could time out.
    pub async fn consent_is_wanted(&self) {
        while !(matches!(self.purse.consent.get(), Consent::Wanted)
            && self.purse.reserved.is_empty())
        {
            self.purse.stalled.notified().await;
        }
    }

    fn is_past_consent(&self) -> bool {
        match self.purse.consent.get() {
            Consent::Unlimited => false,
            Consent::UpTo(agreed) => self.charged() > agreed,
            Consent::Wanted | Consent::Refused => true,
        }
    }

    fn want_consent(&self) {
        if let Consent::UpTo(_) = self.purse.consent.get() {
            self.purse.consent.set(Consent::Wanted);
            self.purse.stalled.notify_waiters();
        }
    }

    async fn wait_for_consent(&self) -> Result<(), TrialError> {
        while self.is_past_consent() {
            if let Consent::Refused = self.purse.consent.get() {
                return Err(TrialError::Budget);
            }
            self.want_consent();
            self.purse.freed.notified().await;
        }
        Ok(())
    }
}

/// Money set aside for calls that are sent. What it holds when it is dropped is charged in full.
pub struct Reservation {
    wallet: Rc<Wallet>,
    usd: f64,
}

impl Reservation {
    /// Records the bill, and gives the rest back. One with an unknown cost is charged in full.
    pub fn settle(self, bill: &Spent) {
        self.wallet.pay(bill);
        if bill.cost_usd.is_some() {
            self.release();
        }
    }

    /// Records a bill that may be short by up to `usd`, though not by more than is reserved.
    pub(super) fn settle_with_doubt(self, bill: &Spent, usd: f64) {
        if let Some(billed) = bill.cost_usd {
            let rest = (self.usd - billed).max(0.0);
            self.wallet.presume(usd.min(rest));
        }
        self.settle(bill);
    }

    /// Gives the money back.
    pub fn release(mut self) {
        self.resize(0.0);
    }

    /// Stops holding `usd`, which has been charged.
    pub fn use_up(&mut self, usd: f64) {
        self.resize((self.usd - usd).max(0.0));
    }

    /// Holds `usd` from now on, if the budget has room at once. It is for callers that cannot wait.
    pub fn renew(&mut self, usd: f64) -> Result<(), TrialError> {
        self.wallet.expect_reservation(usd);
        if usd > self.usd && !self.wallet.has_room_for(usd - self.usd) {
            return Err(TrialError::Budget);
        }
        self.resize(usd);
        Ok(())
    }

    fn resize(&mut self, usd: f64) {
        self.wallet.purse.reserved.change(usd - self.usd);
        if usd < self.usd {
            self.wallet.purse.freed.notify_waiters();
        }
        self.usd = usd;
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.wallet.presume(self.usd);
        self.wallet.purse.reserved.remove(self.usd);
        self.wallet.purse.freed.notify_waiters();
        self.wallet.purse.stalled.notify_waiters();
    }
}

/// Money that is kept for a job until this is dropped.
pub struct Earmark {
    wallet: Rc<Wallet>,
    usd: f64,
}

impl Drop for Earmark {
    fn drop(&mut self) {
        self.wallet.purse.earmarked.remove(self.usd);
    }
}

/// How many reservations or earmarks are open, and their sum.
#[derive(Default)]
struct Claims {
    count: Cell<usize>,
    usd: Cell<f64>,
}

impl Claims {
    fn is_empty(&self) -> bool {
        self.count.get() == 0
    }

    fn usd(&self) -> f64 {
        self.usd.get()
    }

    fn add(&self, usd: f64) {
        self.count.update(|count| count + 1);
        self.change(usd);
    }

    fn change(&self, by: f64) {
        self.usd.update(|usd| usd + by);
    }

    fn remove(&self, usd: f64) {
        self.count.update(|count| count - 1);
        self.change(-usd);
        // Rounding left in the sum would make the last waiter wait for nobody.
        if self.is_empty() {
            self.usd.set(0.0);
        }
    }
}

#[cfg(test)]
mod tests;
