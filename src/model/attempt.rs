//! One try of one request: its money is reserved, it is sent and read, and its bill is settled.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use serde_json::Value;

use super::api::features::{Feature, FeatureSupport};
use super::api::{self, Api, RequestChoices, ToolRules};
use super::api_error::{ApiError, Billing, Cause};
use super::http::Connection;
use super::reply_body::{ReceivedReply, ReplyBody};
use super::thinking::{gives_updates_as_thinking, without_thinking};
use super::written_call::{may_lack_parser, written_call};
use super::{
    CallOptions, Message, ModelId, ModelReply, ModelRequest, Price, Reservation, Wallet, endpoint,
};
use crate::base::record::{Spent, Tokens, TrialError};

/// Servers scale an image down, so its bytes say nothing of its tokens. None is known to count more than this.
const IMAGE_TOKENS: usize = 8000;

pub struct ModelServer {
    api: Box<dyn Api>,
    choices: RequestChoices,
    support: FeatureSupport,
    connection: Connection,
    price: Option<Price>,
    /// The most that a bill has been over the list price, for later calls to reserve.
    premium: Cell<f64>,
    wallet: Rc<Wallet>,
    /// It has left thinking in a reply's text.
    leaks_thinking: Cell<bool>,
    may_lack_parser: bool,
}

impl ModelServer {
    pub fn open(
        model: &ModelId,
        options: &CallOptions,
        wallet: Rc<Wallet>,
    ) -> anyhow::Result<Self> {
        let url = endpoint::url(model, options)?;
        let headers = endpoint::headers(model)?;
        let price = if wallet.budget().is_some() {
            Some(options.price_for_budget(model)?)
        } else {
            options.price_of(model)
        };
        let support = FeatureSupport::default();
        // Anthropic takes no temperature along with thinking.
        if options.temperature.is_some() {
            support.give_up(Feature::BudgetedThinking);
        }
        if options.temperature.is_some() || model.id.contains("-4-5") {
            support.give_up(Feature::AdaptiveThinking);
        }
        if !gives_updates_as_thinking(&model.id) {
            support.give_up(Feature::ProgressUpdates);
        }
        Ok(Self {
            api: api::of(model.provider),
            choices: RequestChoices {
                model: model.clone(),
                temperature: options.temperature,
                effort: options.effort.clone(),
            },
            support,
            may_lack_parser: may_lack_parser(&url),
            connection: Connection::new(
                url,
                headers,
                options.timeout,
                endpoint::key_variable(model.provider),
            ),
            price,
            premium: Cell::new(1.0),
            wallet,
            leaks_thinking: Cell::new(false),
        })
    }

    /// Waits until the budget has room for the request's worst case.
    pub async fn prepare<'a>(
        &'a self,
        request: &'a ModelRequest,
    ) -> Result<Attempt<'a>, TrialError> {
        let features = self.support.choose(self.api.features(), request);
        let mut body = self.api.body(request, &self.choices, &features);
        if features.contains(&Feature::Streaming) {
            body["stream"] = true.into();
        }
        let body =
            serde_json::to_vec(&body).map_err(|error| TrialError::Error(error.to_string()))?;
        let prompt_size = most_prompt_tokens(request, &body);
        let worst_case = self.worst_case(prompt_size, request.max_tokens);
        let reservation = self.wallet.reserve(worst_case).await?;
        Ok(Attempt {
            server: self,
            request,
            features,
            body,
            prompt_size,
            reservation,
        })
    }

    fn worst_case(&self, prompt_size: usize, max_tokens: u32) -> f64 {
        let listed = match self.price {
            Some(price) => price.worst_case(prompt_size, max_tokens),
            None => 0.0,
        };
        listed * self.premium.get()
    }

    fn read(
        &self,
        request: &ModelRequest,
        features: &[Feature],
        json: &Value,
    ) -> Result<ModelReply, ApiError> {
        if !json["error"].is_null() {
            return Err(ApiError::inside_success(&json["error"]));
        }
        let mut reply = self.api.reply(json, features)?;
        for call in &mut reply.calls {
            ToolRules::of(&self.choices.model).restore(call, &request.tools);
        }
        let prompt_holds = |text: &str| request.holds(text);
        let answer = without_thinking(&reply.text, &prompt_holds);
        let had_thinking = answer != reply.text;
        if had_thinking {
            self.leaks_thinking.set(true);
        }
        // Where the opening tag is in the prompt, thinking that was cut has no tag at all.
        let is_thinking = reply.cut && !had_thinking && self.leaks_thinking.get();
        reply.text = if is_thinking { String::new() } else { answer };
        // A model that has finished the job with a tool may have nothing to add.
        let may_be_silent =
            matches!(request.messages.last(), Some(Message::ToolResults(_))) && reply.ended;
        if reply.cut {
            reply.calls.clear();
        } else if reply.is_blank() && had_thinking {
            return Err(api::only_thinking());
        } else if reply.is_blank() && !may_be_silent {
            return Err(Cause::Unusable.error("the reply is empty"));
        } else if reply.calls.is_empty()
            && self.may_lack_parser
            && let Some(why) = written_call(&reply.text, &request.tools, &prompt_holds)
        {
            return Err(Cause::Unusable.error(why));
        }
        Ok(reply)
    }

    fn charge(
        &self,
        received: &ReceivedReply,
        error: Option<&ApiError>,
        prompt_size: usize,
    ) -> Charge {
        let billing = match error.map(|error| (error.billing, error.cause)) {
            Some((Billing::Unknown, Cause::Outage | Cause::RateLimit)) if !received.has_output => {
                Some(Billing::Refused)
            }
            Some((billing, _)) => Some(billing),
            None => received.was_streamed.then_some(Billing::Unknown),
        };
        let worst = |output| self.worst_case(prompt_size, output);

        if let Some(spent) = self.bill(&received.json) {
            let unconfirmed = if billing == Some(Billing::Unknown) && received.is_partial {
                worst(received.most_output) - worst(0)
            } else if spent.input_tokens == 0 {
                // No prompt is empty, so the server has left its count out.
                worst(0)
            } else {
                0.0
            };
            return Charge { spent, unconfirmed };
        }

        let mut spent = Spent {
            calls: 1,
            cost_usd: self.price.map(|_| 0.0),
            ..Spent::default()
        };
        let mut unconfirmed = 0.0;
        match billing {
            Some(Billing::Unsent) => spent.calls = 0,
            Some(Billing::Refused) => {}
            Some(Billing::Unknown) => unconfirmed = worst(received.most_output),
            None if self.price.is_some_and(|price| price.is_free()) => {}
            // It answered and gave no counts, so its cost is unknown.
            None => spent.cost_usd = None,
        }
        Charge { spent, unconfirmed }
    }

    /// What the server says that the call used.
    fn bill(&self, json: &Value) -> Option<Spent> {
        let usage = self.api.usage(json)?;
        // Some gateways write zeros where they have no counts, and no budget would ever be reached.
        if usage.tokens == Tokens::default() && usage.cost_usd.is_none() {
            return None;
        }
        self.premium.update(|premium| premium.max(usage.premium));
        let priced = self
            .price
            .map(|price| price.cost(&usage.tokens) * usage.premium);
        Some(Spent::call(usage.tokens, usage.cost_usd.or(priced)))
    }
}

/// No tokenizer makes more than a token of each byte of `body`. The images in it are counted apart.
fn most_prompt_tokens(request: &ModelRequest, body: &[u8]) -> usize {
    let images = &request.images;
    let base64_bytes: usize = images.iter().map(|image| image.bytes.len() / 3 * 4).sum();
    body.len().saturating_sub(base64_bytes) + images.len() * IMAGE_TOKENS
}

/// What one try is charged.
struct Charge {
    /// What it is known to have used.
    spent: Spent,
    /// The most dollars that it may have cost beyond that.
    unconfirmed: f64,
}

/// A request that is ready to go.
pub struct Attempt<'a> {
    server: &'a ModelServer,
    request: &'a ModelRequest,
    features: Vec<Feature>,
    body: Vec<u8>,
    /// The most tokens that its prompt can have.
    prompt_size: usize,
    reservation: Reservation,
}

impl Attempt<'_> {
    pub fn cancel(self) {
        self.reservation.release();
    }

    pub async fn send(self) -> AttemptOutcome {
        let Self {
            server,
            request,
            features,
            body,
            prompt_size,
            reservation,
        } = self;
        let mut received = ReplyBody::new(&*server.api, request.max_tokens);
        let beta = server.api.beta(&features);
        let transfer = server.connection.post(body, beta, &mut received).await;
        let full_for = transfer.as_ref().ok().copied().flatten();
        let mut received = received.finish(transfer.map(drop));
        let reply = match received.error.take() {
            Some(error) => Err(error),
            None => server.read(request, &features, &received.json),
        };
        let Charge { spent, unconfirmed } =
            server.charge(&received, reply.as_ref().err(), prompt_size);
        reservation.settle_with_doubt(&spent, unconfirmed);

        let refused = match &reply {
            Ok(_) => None,
            Err(error) => server.support.to_blame(&features, error),
        };
        if let Some(feature) = refused {
            server.support.give_up(feature);
        } else if reply.is_ok() {
            server.support.accept(&features);
            // No budget can be kept without the counts, which such a server gives only in a whole reply.
            if received.was_streamed && spent.input_tokens == 0 {
                server.support.give_up(Feature::Streaming);
            }
        }
        AttemptOutcome {
            reply,
            spent,
            refused,
            full_for,
        }
    }
}

pub struct AttemptOutcome {
    pub reply: Result<ModelReply, ApiError>,
    pub spent: Spent,
    /// The part of the request that the server turned down, and that is not sent again.
    pub refused: Option<Feature>,
    /// How long the rate limit leaves no room for another call.
    pub full_for: Option<Duration>,
}
