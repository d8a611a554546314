//! One HTTP exchange, with a limit on its size and time.

use std::cell::OnceCell;
use std::error::Error;
use std::net::IpAddr;
use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, ClientBuilder, Url, redirect};

use super::endpoint;
use super::fault::Fault;

const REPLY_LIMIT_MIB: usize = 32;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);

/// The start of every HTTP client in the program.
pub fn builder() -> ClientBuilder {
    // An error only says that it is installed already.
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but it builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Client::builder().user_agent(concat!("skillsift/", env!("CARGO_PKG_VERSION"))).connect_timeout(CONNECT_TIMEOUT)
}

pub(super) struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

pub(super) struct Connection {
    url: Url,
    headers: HeaderMap,
    timeout: Duration,
    /// Built on first use: loading the system's certificates is slow, and fails
    /// where there are none.
    client: OnceCell<Result<Client, String>>,
}

impl Connection {
    pub fn new(url: Url, headers: HeaderMap, timeout: Duration) -> Self {
        Self { url, headers, timeout, client: OnceCell::new() }
    }

    pub fn address(&self) -> String {
        endpoint::shown(&self.url)
    }

    pub async fn post(&self, body: Vec<u8>) -> Result<Response, Fault> {
        match tokio::time::timeout(self.timeout, self.exchange(body)).await {
            Ok(result) => result,
            Err(_) => Err(Fault::lasting(format!(
                "no reply within {} s; raise --timeout if the model is just slow",
                self.timeout.as_secs_f64()
            ))),
        }
    }

    async fn exchange(&self, body: Vec<u8>) -> Result<Response, Fault> {
        let client = self.client.get_or_init(|| self.build()).as_ref();
        let client = client.map_err(|why| Fault::fatal(why.clone()).unsent())?;
        let request = client.post(self.url.clone()).headers(self.headers.clone()).body(body);
        let mut response = request.send().await.map_err(|error| self.broken(&error))?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(&error))? {
            if body.len() + chunk.len() > REPLY_LIMIT_MIB << 20 {
                return Err(Fault::lasting(format!("the reply is over the limit of {REPLY_LIMIT_MIB} MiB")));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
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
            format!("cannot set up HTTPS ({}); are the system's CA certificates installed?", cause(&error))
        })
    }

    fn broken(&self, error: &reqwest::Error) -> Fault {
        let (address, cause) = (self.address(), cause(error));
        if error.is_connect() {
            Fault::passing(format!("cannot connect to {address}: {cause}")).unsent()
        } else {
            Fault::passing(format!("the connection to {address} broke: {cause}"))
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}

/// The innermost error says what happened; the outer ones repeat the URL.
fn cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&error| error.source());
    causes.last().map_or_else(|| "no cause given".to_owned(), ToString::to_string)
}
