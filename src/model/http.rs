//! One HTTP exchange, with a limit on its time and on silence.

use std::cell::OnceCell;
use std::error::Error;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, Response, Url, redirect};
use tokio::time::timeout;
use tracing::debug;

use super::api_error::{ApiError, Cause, quote};
use super::reply_body::ReplyBody;
use super::wait_headers;

/// Enough of an error to tell its cause.
const SHORT_BYTES: usize = 64 << 10;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
/// For the rest of a stream whose answer is whole, in which the token counts may come.
const LINGER: Duration = Duration::from_secs(5);
/// The headers that may hold the request's id, which a vendor's support asks for.
const REQUEST_ID: [&str; 4] = ["request-id", "x-request-id", "x-amzn-requestid", "cf-ray"];

/// The start of every HTTP client in the program.
pub fn builder() -> ClientBuilder {
    // An error only says that it is installed already.
    #[expect(
        deprecated,
        reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder()
        .user_agent(concat!("skillsift/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(CONNECT_TIMEOUT)
}

/// The address without its user, password and query, which may be secret.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub(super) struct Connection {
    url: Url,
    headers: HeaderMap,
    timeout: Duration,
    /// To name when the key is refused.
    key_variable: Option<&'static str>,
    /// Built on first use: loading the system's certificates is slow, and fails
    /// where there are none.
    client: OnceCell<Result<Client, String>>,
}

impl Connection {
    pub fn new(
        url: Url,
        headers: HeaderMap,
        timeout: Duration,
        key_variable: Option<&'static str>,
    ) -> Self {
        Self {
            url,
            headers,
            timeout,
            key_variable,
            client: OnceCell::new(),
        }
    }

    /// Gives how long the rate limit leaves no room for another call. The time limit is on the whole exchange, so a
    /// reply that trickles cannot outlast it.
    pub async fn post(
        &self,
        body: Vec<u8>,
        beta: Option<&str>,
        reply: &mut ReplyBody<'_>,
    ) -> Result<Option<Duration>, ApiError> {
        let exchange = self.exchange(body, beta, reply);
        timeout(self.timeout, exchange).await.unwrap_or_else(|_| {
            let seconds = self.timeout.as_secs_f64();
            Err(Cause::Timeout.error(format!(
                "no reply within {seconds} s; raise --timeout if the model is just slow"
            )))
        })
    }

    async fn exchange(
        &self,
        body: Vec<u8>,
        beta: Option<&str>,
        reply: &mut ReplyBody<'_>,
    ) -> Result<Option<Duration>, ApiError> {
        let mut response = self.send(body, beta).await?;
        let reset = wait_headers::until_reset(response.headers()).map(|wait| Instant::now() + wait);
        loop {
            let mut silence = self.timeout / 2;
            if reply.is_whole() {
                silence = silence.min(LINGER);
            }
            let Ok(chunk) = timeout(silence, response.chunk()).await else {
                let seconds = silence.as_secs_f64();
                return Err(Cause::CutOff.error(format!(
                    "the reply fell silent for {seconds} s, half of --timeout"
                )));
            };
            match chunk.map_err(|error| self.broken(&error))? {
                Some(chunk) => reply.take_in(&chunk)?,
                None => break,
            }
        }
        Ok(reset.and_then(|reset| reset.checked_duration_since(Instant::now())))
    }

    /// Gives the response if its status is a success.
    async fn send(&self, body: Vec<u8>, beta: Option<&str>) -> Result<Response, ApiError> {
        let client = self.client.get_or_init(|| self.build()).as_ref();
        let client = client.map_err(|why| Cause::Account.error(why).unsent())?;
        debug!("POST {}, {} bytes", shown(&self.url), body.len());
        let mut headers = self.headers.clone();
        if let Some(beta) = beta {
            add_beta(&mut headers, beta);
        }
        let request = client.post(self.url.clone()).headers(headers).body(body);
        let mut response = request.send().await.map_err(|error| self.broken(&error))?;
        let status = response.status();
        let id = || {
            REQUEST_ID
                .iter()
                .find_map(|name| response.headers().get(*name)?.to_str().ok())
        };
        debug!(
            "HTTP {}, request id {}",
            status.as_u16(),
            id().unwrap_or("not given")
        );
        if status.is_success() {
            return Ok(response);
        }
        let body = start_of(&mut response).await;
        debug!("the server says {}", quote(&body));
        Err(ApiError::of_status(
            status.as_u16(),
            response.headers(),
            &body,
            &shown(&self.url),
            self.key_variable,
        ))
    }

    fn build(&self) -> Result<Client, String> {
        // A redirect would carry the key to a host that the user never named.
        let mut builder = builder().redirect(redirect::Policy::none());
        if self.url.scheme() == "http" {
            builder = builder.tls_certs_only([]);
        }
        if is_loopback(&self.url) {
            builder = builder.no_proxy();
        }
        builder.build().map_err(|error| {
            format!(
                "cannot set up HTTPS ({}); are the system's CA certificates installed?",
                cause(&error)
            )
        })
    }

    fn broken(&self, error: &reqwest::Error) -> ApiError {
        let address = shown(&self.url);
        let cause = cause(error);
        if error.is_connect() {
            Cause::Outage
                .error(format!("cannot connect to {address}: {cause}"))
                .unsent()
        } else {
            Cause::CutOff.error(format!("the connection to {address} broke: {cause}"))
        }
    }
}

/// Keeps the betas that the user's own headers name.
fn add_beta(headers: &mut HeaderMap, beta: &str) {
    const NAME: &str = "anthropic-beta";
    let all = match headers.get(NAME).and_then(|given| given.to_str().ok()) {
        Some(given) => format!("{given},{beta}"),
        None => beta.to_owned(),
    };
    if let Ok(value) = all.parse() {
        headers.insert(NAME, value);
    }
}

async fn start_of(response: &mut Response) -> String {
    let mut body = Vec::new();
    while body.len() <= SHORT_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&body).into_owned()
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// The innermost error says what happened; the outer ones repeat the URL.
fn cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&error| error.source());
    match causes.last() {
        Some(innermost) => innermost.to_string(),
        None => "no cause given".to_owned(),
    }
}
