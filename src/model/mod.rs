//! Calls to a language model, and what they cost. Knows nothing of skills.

mod api;
mod api_error;
mod attempt;
mod client;
mod endpoint;
mod http;
mod id;
#[cfg(feature = "local")]
mod local;
mod message;
mod options;
mod price;
mod remote;
mod reply_body;
mod thinking;
mod throttle;
mod wait_headers;
mod wallet;
mod written_call;

pub use client::ModelClient;
pub use endpoint::{MissingKey, account_headers, key_variables, url};
pub use http::is_loopback;
pub use id::{ModelId, Provider};
pub use message::{Image, Message, ModelReply, ModelRequest, ToolCall, ToolResult, ToolSpec};
pub use options::CallOptions;
pub use price::{Price, PriceFile, dollars};
pub use thinking::{gives_updates_as_thinking, without_thinking};
pub use throttle::{Throttle, waiting_for};
pub use wallet::{Admission, Earmark, JobCost, Reservation, Wallet};
pub use written_call::{may_lack_parser, written_call};
