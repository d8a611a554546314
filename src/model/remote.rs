//! A model behind HTTP: decides after each try whether to wait, ask again or give up.

use std::cell::Cell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tracing::{Instrument, debug, debug_span};

use super::api::features::Feature;
use super::api_error::{ApiError, Cause};
use super::attempt::{AttemptOutcome, ModelServer};
use super::throttle::{CallPermit, PROXY_HINT, Throttle, backoff};
use super::{CallOptions, Message, ModelId, ModelReply, ModelRequest, Wallet, endpoint, http};
use crate::base::record::{Spent, TrialError};

/// For a request that fails although the server is up.
const TRIES: u32 = 3;
/// After this many requests in a row are refused, the trouble may be the account or a flag.
const SUSPECT_REFUSALS: u32 = 10;
const GREETING_TOKENS: u32 = 16;

/// How one request has failed so far.
#[derive(Default)]
struct Failures {
    all: u32,
    /// Those that may be the request's own doing.
    suspect: u32,
    unusable: u32,
    /// How long to wait before the next try.
    delay: Duration,
}

impl Failures {
    fn count(&mut self, cause: Cause) {
        self.all += 1;
        match cause {
            Cause::ServerError | Cause::CutOff | Cause::Timeout => self.suspect += 1,
            Cause::Unusable => self.unusable += 1,
            _ => {}
        }
    }
}

pub struct RemoteModel {
    server: ModelServer,
    throttle: Rc<Throttle>,
    /// How many requests in a row the server has refused.
    refusals: Cell<u32>,
}

impl RemoteModel {
    pub fn open(
        model: &ModelId,
        options: &CallOptions,
        wallet: Rc<Wallet>,
    ) -> anyhow::Result<Self> {
        let address = http::shown(&endpoint::url(model, options)?);
        Ok(Self {
            server: ModelServer::open(model, options, wallet)?,
            throttle: Throttle::of(format!("{model} at {address}"), options.patience),
            refusals: Cell::new(0),
        })
    }

    pub async fn call(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        let span = debug_span!("call", n = CALLS.fetch_add(1, Ordering::Relaxed));
        self.call_patiently(request).instrument(span).await
    }

    async fn call_patiently(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        let mut spent = Spent::default();
        let mut failures = Failures::default();
        loop {
            let delay = std::mem::take(&mut failures.delay);
            let permit = self.throttle.enter(delay).await?;
            // A greeting tells whether the server or the request is at fault, and costs little if it is lost.
            if failures.suspect > 0 && permit.failures_before >= TRIES {
                if let Some(error) = self.greet(&permit).await?
                    && error.cause.may_pass()
                {
                    permit.failed(&error)?;
                }
                continue;
            }
            let Some(outcome) = self.try_once(request, &permit).await? else {
                continue;
            };
            spent += outcome.spent;
            match (outcome.reply, outcome.refused) {
                (Ok(reply), _) => return Ok(ModelReply { spent, ..reply }),
                // Only the caller can say what is left of its question without the images.
                (Err(error), Some(Feature::Images)) => {
                    return Err(TrialError::Refused(error.message));
                }
                (Err(_), Some(feature)) => {
                    debug!("the server does not take {feature:?}, so it is left out")
                }
                (Err(error), None) => self.weigh(error, &permit, &mut failures).await?,
            }
        }
    }

    /// `None` if it was not sent after all.
    async fn try_once(
        &self,
        request: &ModelRequest,
        permit: &CallPermit<'_>,
    ) -> Result<Option<AttemptOutcome>, TrialError> {
        let attempt = self.server.prepare(request).await?;
        if permit.is_outdated() {
            attempt.cancel();
            return Ok(None);
        }
        let outcome = attempt.send().await;
        match &outcome.reply {
            Ok(_) => {
                let Spent {
                    input_tokens,
                    output_tokens,
                    ..
                } = outcome.spent;
                debug!(
                    "answered: {input_tokens} tokens in, {output_tokens} out, cost {}",
                    outcome.spent.dollars()
                );
                self.refusals.set(0);
                permit.answered(true);
            }
            Err(error) => {
                debug!("failed: {}", error.message);
                if matches!(error.cause, Cause::Unusable | Cause::Request) {
                    permit.answered(false);
                }
            }
        }
        if let Some(wait) = outcome.full_for {
            self.throttle.pause(wait, "rate limit");
        }
        Ok(Some(outcome))
    }

    /// Sends the smallest request there is, and gives its error.
    async fn greet(&self, permit: &CallPermit<'_>) -> Result<Option<ApiError>, TrialError> {
        debug!("probing with a greeting");
        let messages = vec![Message::User("Hi".to_owned())];
        let greeting = ModelRequest {
            messages,
            max_tokens: GREETING_TOKENS,
            ..ModelRequest::default()
        };
        let Some(outcome) = self.try_once(&greeting, permit).await? else {
            return Ok(None);
        };
        if outcome.refused.is_some() {
            return Ok(None);
        }
        let Err(mut error) = outcome.reply else {
            return Ok(None);
        };
        match error.cause {
            Cause::Account | Cause::Forbidden => {
                return Err(self.throttle.stop(TrialError::Stop(error.message)));
            }
            // So few tokens are never slow, so the server must be down.
            Cause::Timeout => error.cause = Cause::Outage,
            _ => {}
        }
        Ok(Some(error))
    }

    /// Fails unless the request is worth another try.
    async fn weigh(
        &self,
        error: ApiError,
        permit: &CallPermit<'_>,
        failures: &mut Failures,
    ) -> Result<(), TrialError> {
        failures.count(error.cause);
        let is_to_blame = failures.suspect >= TRIES && permit.failures_before == 0;
        let tries = failures.suspect;
        let message = &error.message;
        match error.cause {
            Cause::Forbidden if self.greet(permit).await?.is_none() => {
                // The key works for a greeting, so advice to check it would mislead.
                let said = error.server_said.unwrap_or(error.message);
                return Err(TrialError::Refused(said));
            }
            Cause::Account | Cause::Forbidden => {
                return Err(self.throttle.stop(TrialError::Stop(error.message)));
            }
            Cause::Request => return Err(self.refusal(error, permit).await),
            Cause::CutOff if is_to_blame => {
                return Err(TrialError::Refused(format!(
                    "the call was cut off {tries} times ({message}); {PROXY_HINT}"
                )));
            }
            Cause::ServerError if is_to_blame => return Err(TrialError::Error(error.message)),
            // A server that hangs is down, and a model that is slow would be as slow again.
            Cause::Timeout => match self.greet(permit).await? {
                Some(outage) if outage.cause.may_pass() => permit.failed(&outage)?,
                _ if permit.is_outdated() => {}
                _ => return Err(TrialError::Error(error.message)),
            },
            Cause::Unusable if failures.unusable < TRIES => {}
            cause if cause.may_pass() => permit.failed(&error)?,
            _ => return Err(TrialError::Error(error.message)),
        }
        if error.cause.may_pass() && !self.throttle.is_paused() {
            failures.delay = backoff(failures.all).max(error.wait.unwrap_or_default());
        }
        if failures.delay.is_zero() {
            debug!("trying again");
        } else {
            debug!("trying again in {:.1?}", failures.delay);
        }
        Ok(())
    }

    async fn refusal(&self, error: ApiError, permit: &CallPermit<'_>) -> TrialError {
        if error.status.is_none() {
            return TrialError::Refused(error.message);
        }
        self.refusals.update(|refusals| refusals + 1);
        if self.refusals.get() == SUSPECT_REFUSALS
            && let Ok(Some(greeting_error)) = self.greet(permit).await
            && greeting_error.cause == Cause::Request
        {
            let why = format!(
                "the server refuses every call, however small ({})",
                error.message
            );
            return self.throttle.stop(TrialError::Unavailable(why));
        }
        TrialError::Refused(error.message)
    }
}
