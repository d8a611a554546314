//! A scripted model on loopback that speaks all three APIs.
//!
//! It needs none of the other test support, so that benchmarks can include it too.

mod chat;
mod messages;
mod ollama;
mod responses;
mod script;
mod till;
mod wire;

use std::io::BufReader;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

pub use script::{Api, Fault, Say, Seen};
pub use till::Bill;
pub use wire::Ending;

/// The only key that a strict server takes.
pub const KEY: &str = "scripted-key-4f9a71c2e8b05d36";

#[derive(Clone, Copy)]
pub struct Setup {
    pub latency: Duration,
    /// Reject what the real APIs reject, and emit thinking that must come back.
    /// Off for real agent CLIs, which use more of the APIs than is known here.
    pub strict: bool,
    /// Keep every request for [`Server::seen`].
    pub record: bool,
    /// Bill the most that a request allows: a token a byte, and all its output.
    pub greedy: bool,
    /// The fewest tokens of system prompt and tools that get cached.
    pub cache_from: u64,
    /// The tokens that fit in a request to Ollama's own API.
    pub ollama_context: usize,
    /// Answer with a stream when asked to. Some gateways never do.
    pub streams: bool,
    /// Send each stream in chunks that end at arbitrary bytes, drawn with this seed.
    pub shred: Option<u64>,
    /// Hand the review before a removal to the script. Otherwise it blames the skill, unrecorded.
    pub scripts_reviews: bool,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            latency: Duration::ZERO,
            strict: true,
            record: true,
            greedy: false,
            cache_from: 512,
            ollama_context: 64_000,
            streams: true,
            shred: None,
            scripts_reviews: false,
        }
    }
}

pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

struct Shared {
    setup: Setup,
    script: Box<dyn Fn(&Seen) -> Say + Send + Sync>,
    books: Mutex<Books>,
    closed: AtomicBool,
}

#[derive(Default)]
struct Books {
    till: till::Till,
    seen: Vec<Seen>,
    rejected: Vec<String>,
    open: usize,
    peak: usize,
}

impl Server {
    pub fn start(script: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Self {
        Self::with(Setup::default(), script)
    }

    pub fn with(setup: Setup, script: impl Fn(&Seen) -> Say + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        let address = listener.local_addr().expect("a bound address");
        let shared = Arc::new(Shared {
            setup,
            script: Box::new(script),
            books: Mutex::default(),
            closed: false.into(),
        });
        let server = Self {
            address,
            shared: Arc::clone(&shared),
        };
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if shared.closed.load(Ordering::SeqCst) {
                    break;
                }
                let shared = Arc::clone(&shared);
                thread::spawn(move || shared.serve(stream));
            }
        });
        server
    }

    /// `http://127.0.0.1:PORT`, without `/v1`.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The base URL as that API's own SDK spells it.
    pub fn base_url(&self, api: Api) -> String {
        self.url() + if api == Api::Messages { "" } else { "/v1" }
    }

    /// The flags that point skillsift here, at the prices that are billed here.
    pub fn args(&self, api: Api) -> Vec<String> {
        let model: &[&str] = match api {
            Api::Messages => &["--model", "anthropic/claude-sonnet-5-5"],
            Api::Responses => &["--model", "openai/gpt-6.2-sol"],
            Api::Chat => &["--model", "compat/scripted", "--price", "2,10,0.1,2.5"],
        };
        let mut args: Vec<String> = model.iter().map(ToString::to_string).collect();
        args.extend(["--base-url".to_owned(), self.base_url(api)]);
        args
    }

    /// The keys for [`Self::args`].
    pub fn env(&self) -> [(&'static str, &'static str); 3] {
        ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "SKILLSIFT_API_KEY"].map(|name| (name, KEY))
    }

    /// The requests that reached the script, in order of arrival.
    pub fn seen(&self) -> Vec<Seen> {
        self.shared.books().seen.clone()
    }

    /// Why requests were turned away before they reached the script.
    pub fn rejected(&self) -> Vec<String> {
        self.shared.books().rejected.clone()
    }

    pub fn bill(&self) -> Bill {
        self.shared.books().till.bill
    }

    /// The most requests that were open at once.
    pub fn peak(&self) -> usize {
        self.shared.books().peak
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.closed.store(true, Ordering::SeqCst);
        // Wakes the thread that waits in `accept`.
        let _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn books(&self) -> MutexGuard<'_, Books> {
        self.books.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, stream: TcpStream) {
        let _ = stream.set_nodelay(true);
        let mut stream = BufReader::new(stream);
        while let Some(request) = wire::read(&mut stream) {
            let response = self.answer(request);
            if !wire::write(stream.get_mut(), response, self.setup.shred) {
                break;
            }
        }
    }

    fn answer(&self, request: wire::Request) -> wire::Response {
        if request.path == "/api/chat" {
            return match ollama::as_chat(request, self.setup.ollama_context) {
                Ok(request) => ollama::from_chat(self.answer(request)),
                Err(refusal) => refusal,
            };
        }
        let Some(api) = Api::at(&request.path) else {
            return Api::Chat.error(404, "not_found_error", "no such path");
        };
        let number = {
            let bill = &mut self.books().till.bill;
            bill.calls += 1;
            bill.calls - 1
        };
        let seen = match Seen::read(api, number, request, self.setup.strict) {
            Ok(seen) => seen,
            Err((status, why)) => {
                let kind = if status == 401 {
                    "authentication_error"
                } else {
                    "invalid_request_error"
                };
                let response = api.error(status, kind, &why);
                self.books().rejected.push(why);
                return response;
            }
        };
        let is_scripted = self.setup.scripts_reviews || !seen.is_review();
        {
            let mut books = self.books();
            books.open += 1;
            books.peak = books.peak.max(books.open);
            if self.setup.record && is_scripted {
                books.seen.push(seen.clone());
            }
        }
        let say = if is_scripted {
            (self.script)(&seen)
        } else {
            Say::text(r#"{"why": "No better.", "cause": "skill"}"#)
        };
        let usage = say
            .is_billed()
            .then(|| self.books().till.ring_up(&seen, &say, &self.setup));
        thread::sleep(self.setup.latency);
        self.books().open -= 1;
        say.respond(&seen, usage.unwrap_or_default(), &self.setup)
    }
}
