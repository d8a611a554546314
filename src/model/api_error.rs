//! Why one request failed, whether to send it again, and whether it was billed.

use std::time::Duration;

use reqwest::header::HeaderMap;
use serde_json::Value;

use super::wait_headers;
use crate::base::text::secrets;

const QUOTED_CHARS: usize = 400;

/// What the vendors say when the account, not the request, is the trouble.
/// "Quota" alone is not here: Gemini uses it for limits that pass in a minute.
const OUT_OF_MONEY: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "spend_limit",
    "usage_limit_exceeded",
    "billing_error",
    "specified api usage limits",
    "credit balance",
    "insufficient credits",
    "insufficient balance",
    "budget_exceeded",
    "budget limit exceeded",
    "key limit exceeded",
    "prepayment credits are depleted",
];
/// OpenRouter's 402 for too many open calls at once, which passes as they settle.
const IN_FLIGHT: &str = "in_flight_budget";
/// In the id of a Gemini quota that lasts until tomorrow, whatever wait comes with it.
const DAILY_QUOTA: &str = "perdayperproject";
const BAD_KEY: &[&str] = &[
    "authentication_error",
    "invalid_api_key",
    "api key not valid",
    "api_key_invalid",
];
/// These come as a 400, yet hold for every request.
const BARRED_ACCOUNT: &[&str] = &[
    "organization_on_hold",
    "organization has been disabled",
    "data retention",
    "data_retention",
    "day retention",
];
/// OpenAI's 429 for one request that is larger than a whole minute's limit.
const NEVER_FITS: &str = "request too large";
/// The codes with which OpenAI fails a reply for what was asked. Asking again only costs again.
const BAD_REQUEST: &[&str] = &[
    "invalid_request_error",
    "context_length_exceeded",
    "invalid_prompt",
    "bio_policy",
    "misalignment_policy_violation",
    "data_residency_mismatch",
];

/// OpenAI's and Anthropic's codes for an image that they will not take, however often it is sent.
const BAD_IMAGE: &[&str] = &[
    "empty_image_file",
    "failed_to_download_image",
    "image_content_policy_violation",
    "image_dimensions_too_large",
    "image_file_not_found",
    "image_file_too_large",
    "image_parse_error",
    "image_too_large",
    "image_too_small",
    "invalid_base64_image",
    "invalid_image",
    "media_processing_failed",
    "unsupported_image_media_type",
];
const OLLAMA_CONTEXT_FULL: &str = "the input length exceeds the context length";

#[derive(Debug)]
pub struct ApiError {
    pub message: String,
    pub cause: Cause,
    pub billing: Billing,
    pub status: Option<u16>,
    /// The status and the server's own words, without the advice that `message` adds.
    pub server_said: Option<String>,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    RateLimit,
    /// The server is overloaded, or cannot be reached.
    Outage,
    /// Either the server is down, or this request makes it fail.
    ServerError,
    /// The reply broke off. Either the server is down, or something on the way ends long calls.
    CutOff,
    Timeout,
    /// A whole reply came and holds no answer. Another sample may.
    Unusable,
    /// The same request would fail again, but others may not.
    Request,
    /// Either the key may not call the model, or a filter in front of it blocks this request.
    Forbidden,
    /// Every request would fail.
    Account,
}

impl Cause {
    /// Whether waiting may cure it.
    pub fn may_pass(self) -> bool {
        matches!(
            self,
            Self::RateLimit | Self::Outage | Self::ServerError | Self::CutOff
        )
    }

    pub fn error(self, message: impl Into<String>) -> ApiError {
        ApiError {
            message: message.into(),
            cause: self,
            billing: Billing::Unknown,
            status: None,
            server_said: None,
            wait: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Billing {
    Unsent,
    /// Turned away before a model saw it.
    Refused,
    /// A model may have answered, and the bill not have reached us.
    Unknown,
}

impl ApiError {
    pub fn unsent(self) -> Self {
        Self {
            billing: Billing::Unsent,
            ..self
        }
    }

    /// The error in a response whose status is not a success.
    pub fn of_status(
        status: u16,
        headers: &HeaderMap,
        body: &str,
        address: &str,
        key_variable: Option<&str>,
    ) -> Self {
        let json = serde_json::from_str::<Value>(body).unwrap_or_default();
        // Gemini wraps its errors in a list.
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let said = format!("HTTP {status}: {}", quote(words(error).unwrap_or(body)));
        let server_said = Some(said.clone());
        let lower = body.to_lowercase();
        let has = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
        let should_retry = |answer: &str| {
            headers
                .get("x-should-retry")
                .is_some_and(|value| value == answer)
        };

        let denial = if status == 403 && !has(BAD_KEY) {
            Cause::Forbidden
        } else {
            Cause::Account
        };
        let failure = match status {
            402 if has(&[IN_FLIGHT]) => Cause::RateLimit.error(said),
            _ if status == 402 || has(OUT_OF_MONEY) => out_of_money(&said),
            429 if has(&[DAILY_QUOTA]) => Cause::Account.error(format!("today's quota is used up ({said})")),
            429 if has(&[NEVER_FITS]) => Cause::Request.error(said),
            400 if has(&[OLLAMA_CONTEXT_FULL]) => Cause::Request.error(format!(
                "the conversation does not fit Ollama's context; restart it with a higher OLLAMA_CONTEXT_LENGTH ({said})"
            )),
            400.. if has(BAD_IMAGE) => Cause::Request.error(said),
            400 | 403 if has(BARRED_ACCOUNT) => {
                Cause::Account.error(format!("this account may not call the model ({said})"))
            }
            403 if has(&["moderation", "flagged"]) => Cause::Request.error(said),
            _ if matches!(status, 401 | 403) || has(BAD_KEY) => denial.error(match key_variable {
                Some(name) => format!("{address} refused the key; check {name} ({said})"),
                None => format!("{address} refused the call ({said})"),
            }),
            300..400 => Cause::Account.error(format!(
                "{address} redirects elsewhere (HTTP {status}), and a key never follows a redirect; \
                 give the final address as --base-url"
            )),
            404 | 405 => {
                Cause::Account.error(format!("check the model id and the base URL: {address} answered {said}"))
            }
            _ if should_retry("false") => Cause::Request.error(said),
            429 => Cause::RateLimit.error(said),
            502 | 503 | 529 => Cause::Outage.error(said),
            504 | 524 => Cause::CutOff.error(said),
            408 | 409 | 500.. => Cause::ServerError.error(said),
            _ if should_retry("true") => Cause::ServerError.error(said),
            _ => Cause::Request.error(said),
        };
        let mut wait = wait_headers::retry_after(headers).or_else(|| retry_delay(error));
        if wait.is_none() && status == 429 {
            wait = wait_headers::until_reset(headers);
        }
        // A gateway that gives up waiting does not stop the model behind it.
        let billing = match status {
            504 | 524 => Billing::Unknown,
            _ => Billing::Refused,
        };
        Self {
            status: Some(status),
            server_said,
            wait,
            billing,
            ..failure
        }
    }

    /// The error in an `error` object that came with a successful status, or in a stream.
    pub fn inside_success(error: &Value) -> Self {
        let whole = error.to_string();
        let said = quote(words(error).unwrap_or(&whole));
        let lower = whole.to_lowercase();
        let has = |marks: &[&str]| marks.iter().any(|mark| lower.contains(mark));
        let is_bad_request = BAD_REQUEST
            .iter()
            .any(|code| error["code"] == *code || error["type"] == *code);
        // OpenRouter's code is the status that it could no longer send.
        let cause = match error["code"].as_u64().unwrap_or_default() {
            status if status == 402 || has(OUT_OF_MONEY) => return out_of_money(&said),
            status if status == 401 || has(BAD_KEY) => {
                return Cause::Account.error(format!("the server refused the key ({said})"));
            }
            status if status == 429 || has(&["rate_limit"]) => Cause::RateLimit,
            status if matches!(status, 502 | 503 | 529) || has(&["overloaded"]) => Cause::Outage,
            400 | 403 | 413 | 422 => Cause::Request,
            _ if has(BAD_IMAGE) || is_bad_request => Cause::Request,
            _ => Cause::ServerError,
        };
        cause.error(format!("the server reported an error: {said}"))
    }
}

fn out_of_money(said: &str) -> ApiError {
    Cause::Account.error(format!(
        "the account is out of credit or at its spending limit ({said})"
    ))
}

fn words(error: &Value) -> Option<&str> {
    error
        .as_str()
        .or(error["message"].as_str())
        .or(error["detail"].as_str())
}

/// A server's words on one short line. Keys are hidden before it is cut, since half of one would not be recognised.
pub fn quote(text: &str) -> String {
    let text = secrets::scrub_with_placeholders(text);
    let words = text
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    let line: String = words
        .flat_map(|word| word.chars().chain([' ']))
        .take(QUOTED_CHARS)
        .collect();
    match line.trim_end() {
        "" => "(nothing)".to_owned(),
        line => line.to_owned(),
    }
}

/// Gemini sends no `retry-after`, and names the wait among the error's details.
fn retry_delay(error: &Value) -> Option<Duration> {
    let delay = error["details"]
        .as_array()?
        .iter()
        .find_map(|detail| detail["retryDelay"].as_str())?;
    wait_headers::time_until(delay)
}
