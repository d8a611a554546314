//! Holds back every caller of one model while its server is down or says that there are too many.
//!
//! When calls keep failing, all wait and one at a time probes, with growing pauses, until patience runs out. A pause
//! alone would send them all back at once, to be refused again. So a rate limit also halves how many calls may be
//! open, and each success wins a little of that back.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use tracing::debug;

use super::api_error::{ApiError, Cause};
use crate::base::record::TrialError;

const PATIENCE: Duration = Duration::from_secs(300);
/// Until a call has succeeded, a wrong address is likelier than an outage.
const FIRST_PATIENCE: Duration = Duration::from_secs(15);
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
pub const PROXY_HINT: &str =
    "a proxy or gateway that limits how long a call may take is the likely cause";

thread_local! {
    /// So that the agent and the judge wait together when they are one model.
    static THROTTLES: RefCell<HashMap<String, Rc<Throttle>>> = RefCell::default();
    static HAS_SUCCEEDED: Cell<bool> = const { Cell::new(false) };
}

/// The latest pause. The progress bar reads it on its own thread.
static HELD: Mutex<Option<Pause>> = Mutex::new(None);

#[derive(Clone)]
struct Pause {
    why: String,
    until: Instant,
    /// A probe follows it, so callers are still held when it is over.
    will_probe: bool,
}

fn held() -> MutexGuard<'static, Option<Pause>> {
    HELD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What calls are waiting for, if anything, in a few words for the progress line.
pub fn waiting_for() -> Option<String> {
    let Pause {
        why,
        until,
        will_probe,
    } = held().clone()?;
    match until.checked_duration_since(Instant::now()) {
        Some(left) => Some(format!("waiting {} s: {why}", left.as_secs() + 1)),
        None if will_probe => Some(format!("trying again: {why}")),
        None => None,
    }
}

/// The pause after so many failures in a row.
pub fn backoff(failures: u32) -> Duration {
    // By then the pause is at its longest, and more could overflow.
    const MOST_DOUBLINGS: u32 = 9;
    let doublings = failures.saturating_sub(1).min(MOST_DOUBLINGS);
    (FIRST_PAUSE * 2u32.pow(doublings)).min(LONGEST_PAUSE)
}

#[derive(Clone, Copy)]
struct Outage {
    since: Instant,
    pauses: u32,
}

impl Outage {
    fn beginning_at(since: Instant) -> Self {
        Self { since, pauses: 0 }
    }
}

pub struct Throttle {
    patience: Option<Duration>,
    paused_until: Cell<Instant>,
    /// How many calls may be open. It grows by a fraction of a call with each answer.
    allowed: Cell<f64>,
    open: Cell<u32>,
    /// In a row, of all callers.
    failures: Cell<u32>,
    outage: Cell<Option<Outage>>,
    is_probing: Cell<bool>,
    /// What every later call would meet too.
    stopped: OnceCell<TrialError>,
    /// Callers take turns to probe, so that one request that always fails cannot pass for an outage.
    queue: tokio::sync::Mutex<()>,
    changed: Notify,
}

impl Throttle {
    /// `model` is all that tells one model on one server from another.
    pub fn of(model: String, patience: Option<Duration>) -> Rc<Self> {
        let new = || Self {
            patience,
            paused_until: Cell::new(Instant::now()),
            allowed: Cell::new(f64::INFINITY),
            open: Cell::new(0),
            failures: Cell::new(0),
            outage: Cell::new(None),
            is_probing: Cell::new(false),
            stopped: OnceCell::new(),
            queue: tokio::sync::Mutex::new(()),
            changed: Notify::new(),
        };
        THROTTLES
            .with_borrow_mut(|all| Rc::clone(all.entry(model).or_insert_with(|| Rc::new(new()))))
    }

    /// Waits for `delay`, and then for this caller's turn.
    pub async fn enter(&self, delay: Duration) -> Result<CallPermit<'_>, TrialError> {
        let earliest = Instant::now() + delay;
        while Instant::now() < earliest && self.stopped.get().is_none() {
            let _ = timeout_at(earliest, self.changed.notified()).await;
        }
        let _turn = self.queue.lock().await;
        loop {
            let is_down = self.outage.get().is_some();
            let another_is_probing = is_down && self.is_probing.get();
            let is_full = f64::from(self.open.get() + 1) > self.allowed.get();
            if let Some(error) = self.stopped.get() {
                return Err(error.clone());
            } else if self.is_paused() {
                let _ = timeout_at(self.paused_until.get(), self.changed.notified()).await;
            } else if another_is_probing || is_full {
                self.changed.notified().await;
            } else {
                self.open.update(|open| open + 1);
                if is_down {
                    self.is_probing.set(true);
                }
                return Ok(CallPermit {
                    throttle: self,
                    is_probe: is_down,
                    failures_before: self.failures.get(),
                });
            }
        }
    }

    /// Fails this call and all later ones.
    pub fn stop(&self, error: TrialError) -> TrialError {
        *held() = None;
        self.changed.notify_waiters();
        self.stopped.get_or_init(|| error).clone()
    }

    pub fn pause(&self, wait: Duration, why: &str) {
        debug!("all calls wait {wait:.1?}: {why}");
        self.paused_until
            .update(|until| until.max(Instant::now() + wait));
        *held() = Some(Pause {
            why: why.to_owned(),
            until: self.paused_until.get(),
            will_probe: self.outage.get().is_some(),
        });
    }

    pub fn is_paused(&self) -> bool {
        Instant::now() < self.paused_until.get()
    }
}

/// The right to have one call open.
pub struct CallPermit<'a> {
    throttle: &'a Throttle,
    is_probe: bool,
    /// How many calls in a row had failed when it was given.
    pub failures_before: u32,
}

impl CallPermit<'_> {
    /// Whether the server has failed since it was given, as it may while the call waits for its money.
    pub fn is_outdated(&self) -> bool {
        let throttle = self.throttle;
        throttle.stopped.get().is_some()
            || (!self.is_probe && (throttle.is_paused() || throttle.outage.get().is_some()))
    }

    /// The server is up, whatever it made of the request.
    pub fn answered(&self, is_success: bool) {
        let throttle = self.throttle;
        if is_success {
            HAS_SUCCEEDED.set(true);
        }
        throttle.allowed.update(|allowed| allowed + 1.0 / allowed);
        if throttle.outage.get().is_some() && !self.is_probe {
            // A call from before the outage earns more patience, but does not show that new ones get in.
            throttle
                .outage
                .set(Some(Outage::beginning_at(Instant::now())));
            return;
        }
        throttle.failures.set(0);
        if throttle.outage.take().is_some() {
            debug!("the server answers again");
            *held() = None;
        }
    }

    /// As `failed`, for a program that makes the calls itself and says that the server turned it away.
    pub fn was_turned_away(&self, why: &str) -> Result<(), TrialError> {
        self.failed(&Cause::Outage.error(why))
    }

    /// Takes note of an error that may pass. Fails when patience has run out.
    pub(super) fn failed(&self, error: &ApiError) -> Result<(), TrialError> {
        let throttle = self.throttle;
        let now = Instant::now();
        let give_up = |why: String| Err(throttle.stop(TrialError::Unavailable(why)));
        let asked = error.wait.unwrap_or_default();
        if asked > throttle.patience.unwrap_or(PATIENCE).max(LONGEST_PAUSE) {
            let minutes = asked.as_secs().div_ceil(60);
            return give_up(format!(
                "the server asks to wait {minutes} minutes; try again then ({})",
                error.message
            ));
        }
        throttle.failures.update(|failures| failures + 1);
        let is_rate_limit = error.cause == Cause::RateLimit;
        if throttle.failures.get() == 1 && !is_rate_limit {
            return Ok(());
        }
        // The calls refused in one burst count as one signal.
        let is_news = self.is_probe || throttle.outage.get().is_none();
        if is_rate_limit && throttle.outage.get().is_none() {
            let half = f64::from(throttle.open.get()) / 2.0;
            throttle.allowed.set(half.max(1.0));
        }
        let mut outage = throttle.outage.get().unwrap_or(Outage::beginning_at(now));
        if is_news {
            outage.pauses += 1;
        }
        throttle.outage.set(Some(outage));

        let patience = match throttle.patience {
            Some(chosen) => chosen,
            None if HAS_SUCCEEDED.get() => PATIENCE,
            None => FIRST_PATIENCE,
        };
        let left = patience.saturating_sub(now - outage.since);
        // A call that is still open may yet succeed.
        if left.is_zero() && throttle.open.get() == 1 {
            let hint = if error.cause == Cause::CutOff {
                format!("; {PROXY_HINT}")
            } else {
                String::new()
            };
            let seconds = patience.as_secs_f64();
            return give_up(format!(
                "the server kept failing for {seconds} s, the limit of --patience ({}){hint}",
                error.message
            ));
        }
        let mut pause = backoff(outage.pauses);
        if !left.is_zero() {
            pause = pause.min(left);
        }
        let why = match error.status {
            _ if is_rate_limit => "rate limit".to_owned(),
            Some(status) => format!("HTTP {status}"),
            None => "no reply".to_owned(),
        };
        throttle.pause(pause.max(asked), &why);
        Ok(())
    }
}

impl Drop for CallPermit<'_> {
    fn drop(&mut self) {
        self.throttle.open.update(|open| open - 1);
        if self.is_probe {
            self.throttle.is_probing.set(false);
        }
        self.throttle.changed.notify_waiters();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn three_minutes_of_outage_take_ten_probes_and_no_pause_is_over_a_minute() {
        let waited = |probes| (1..=probes).map(backoff).sum::<Duration>().as_secs();
        assert!(waited(9) < 180 && waited(10) >= 180);
        assert_eq!(backoff(u32::MAX), LONGEST_PAUSE);
    }

    #[tokio::test]
    async fn the_progress_line_is_told_of_a_wait_until_the_server_answers() {
        let throttle = Throttle::of("a model".to_owned(), None);
        throttle
            .enter(Duration::ZERO)
            .await
            .unwrap()
            .failed(&Cause::RateLimit.error("Slow down."))
            .unwrap();
        assert!(waiting_for().unwrap().ends_with(": rate limit"));
        let probe = throttle.enter(Duration::ZERO).await.unwrap();
        assert_eq!(waiting_for().unwrap(), "trying again: rate limit");
        probe.answered(true);
        assert_eq!(waiting_for(), None);
    }
}
