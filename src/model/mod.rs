//! Calls to a language model, and what they cost. Knows nothing of skills.

mod api;
mod client;
mod endpoint;
mod fault;
pub mod http;
#[cfg(feature = "local")]
pub mod local;
mod message;
mod ollama;
mod options;
mod price;
mod remote;
mod spec;
mod throttle;
mod wallet;

pub use client::Client;
pub use endpoint::{key_variables, url};
pub use message::{Message, Reply, Request, Tool, ToolCall, ToolResult};
pub use options::Options;
pub use price::{Price, PriceFile, dollars};
pub use spec::{Provider, Spec};
pub use wallet::{Reservation, Wallet};

use crate::record::Failure;

/// Something that continues a conversation.
#[async_trait::async_trait(?Send)]
pub trait Model {
    async fn call(&self, request: &Request) -> Result<Reply, Failure>;
}
