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

pub struct RemoteModel {
    server: ModelServer,
    throttle: Rc<Throttle>,
    refusals: Cell<u32>,
}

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

    pub fn takes_images(&self) -> bool {
        self.server.support.allows(Feature::Images)
    }

    pub async fn call(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        static CALLS: AtomicU64 = AtomicU64::new(1);
        self.call_patiently(request)
            .instrument(debug_span!(
                "call",
                n = CALLS.fetch_add(1, Ordering::Relaxed)
            ))
            .await
    }

    async fn call_patiently(&self, request: &ModelRequest) -> Result<ModelReply, TrialError> {
        let mut spent = Spent::default();
        let mut failures = Failures::default();
        loop {
            let permit = self
                .throttle
                .enter(std::mem::take(&mut failures.delay))
                .await?;
            // A greeting tells whether the server or the request is at fault, and costs little if it is lost.
            if failures.suspect > 0 && permit.failures_before >= TRIES {
                if let Some(error) = self
                    .greet(&permit)
                    .await?
                    .filter(|error| error.cause.may_pass())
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
            max_tokens: 16,
            ..ModelRequest::default()
        };
        let outcome = self
            .try_once(&greeting, permit)
            .await?
            .filter(|outcome| outcome.refused.is_none());
        let error = outcome.and_then(|outcome| outcome.reply.err());
        if let Some(ApiError {
            cause: Cause::Account | Cause::Forbidden,
            message,
            ..
        }) = error
        {
            return Err(self.throttle.stop(TrialError::Stop(message)));
        }
        // So few tokens are never slow.
        Ok(error.map(|error| {
            if error.cause == Cause::Timeout {
                ApiError {
                    cause: Cause::Outage,
                    ..error
                }
            } else {
                error
            }
        }))
    }

    /// Fails unless the request is worth another try.
    async fn weigh(
        &self,
        error: ApiError,
        permit: &CallPermit<'_>,
        failures: &mut Failures,
    ) -> Result<(), TrialError> {
        failures.all += 1;
        failures.suspect += u32::from(matches!(
            error.cause,
            Cause::ServerError | Cause::CutOff | Cause::Timeout
        ));
        failures.unusable += u32::from(error.cause == Cause::Unusable);
        let is_to_blame = failures.suspect >= TRIES && permit.failures_before == 0;
        let tries = failures.suspect;
        let message = &error.message;
        match error.cause {
            Cause::Forbidden if self.greet(permit).await?.is_none() => {
                let said = message
                    .split_once(" (")
                    .map_or(&**message, |(_, said)| said.trim_end_matches(')'));
                return Err(TrialError::Refused(said.to_owned()));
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
            Cause::Timeout => match self
                .greet(permit)
                .await?
                .filter(|error| error.cause.may_pass())
            {
                Some(outage) => permit.failed(&outage)?,
                None if permit.is_outdated() => {}
                None => return Err(TrialError::Error(error.message)),
            },
            Cause::Unusable if failures.unusable < TRIES => {}
            cause if cause.may_pass() => permit.failed(&error)?,
            _ => return Err(TrialError::Error(error.message)),
        }
        if error.cause.may_pass() && !self.throttle.is_paused() {
            failures.delay = backoff(failures.all).max(error.wait.unwrap_or_default());
        }
        debug!(
            "trying again{}",
            if failures.delay.is_zero() {
                String::new()
            } else {
                format!(" in {:.1?}", failures.delay)
            }
        );
        Ok(())
    }

    async fn refusal(&self, error: ApiError, permit: &CallPermit<'_>) -> TrialError {
        self.refusals
            .update(|refusals| refusals + u32::from(error.status.is_some()));
        if error.status.is_some()
            && self.refusals.get() == SUSPECT_REFUSALS
            && let Ok(Some(ApiError {
                cause: Cause::Request,
                ..
            })) = self.greet(permit).await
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
