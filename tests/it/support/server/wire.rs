//! Just enough HTTP/1.1.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

pub struct Request {
    pub path: String,
    pub query: String,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub enum Response {
    Whole {
        status: u16,
        headers: Vec<(String, String)>,
        body: String,
    },
    /// Server-sent events, each as it goes on the wire.
    Stream(Vec<String>, Ending),
    Close,
    Silence,
}

/// What follows a stream's last event.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The body ends as HTTP says it should.
    Clean,
    Dropped,
    Silent,
    /// An event that says so, and then a clean end.
    Overloaded,
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::Whole {
            status,
            headers: Vec::new(),
            body: body.to_string(),
        }
        .header("content-type", "application/json")
    }

    /// With something to keep the connection alive after the first event.
    pub fn events(events: &[Value]) -> Self {
        let mut events: Vec<String> = events.iter().map(event).collect();
        let is_anthropics = events[0].starts_with("event: message_start");
        events.insert(
            1,
            if is_anthropics {
                event(&json!({"type": "ping"}))
            } else {
                ": keep-alive\n\n".to_owned()
            },
        );
        Self::Stream(events, Ending::Clean)
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_string()));
        }
        self
    }
}

pub fn event(data: &Value) -> String {
    match (data.as_str(), data["type"].as_str()) {
        (Some(word), _) => format!("data: {word}\n\n"),
        (None, Some(name)) => format!("event: {name}\ndata: {data}\n\n"),
        (None, None) => format!("data: {data}\n\n"),
    }
}

/// The pieces in which a model writes `text`. Long texts have long pieces, so that no test is slow.
pub fn pieces(text: &str) -> Vec<String> {
    let letters: Vec<char> = text.chars().collect();
    letters
        .chunks((letters.len() / 8).max(3))
        .map(String::from_iter)
        .collect()
}

pub fn read(stream: &mut impl BufRead) -> Option<Request> {
    let target = line(stream)?.split(' ').nth(1)?.to_owned();
    let mut headers = HashMap::new();
    while let Some((name, value)) = line(stream)?.split_once(':') {
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers
        .get("content-length")
        .map_or(Ok(0), |length| length.parse())
        .ok()?;
    let mut body = vec![0; length];
    stream.read_exact(&mut body).ok()?;
    let (path, query) = target.split_once('?').unwrap_or((&target, ""));
    Some(Request {
        path: path.to_owned(),
        query: query.to_owned(),
        headers,
        body,
    })
}

fn line(stream: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    (stream.read_line(&mut line).ok()? > 0).then_some(line)
}

/// False once the connection is finished with.
pub fn write(stream: &mut TcpStream, response: Response, shred: Option<u64>) -> bool {
    match response {
        Response::Whole {
            status,
            headers,
            body,
        } => {
            let headers: String = headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}\r\n"))
                .collect();
            let whole = format!(
                "HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}\r\n\r\n{body}",
                body.len()
            );
            stream.write_all(whole.as_bytes()).is_ok()
        }
        Response::Stream(events, ending) => {
            let mut whole =
                b"HTTP/1.1 200 Scripted\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
                    .to_vec();
            let chunks = shred.map_or_else(
                || events.iter().map(|event| event.clone().into()).collect(),
                |seed| shredded(&events, seed),
            );
            for chunk in chunks {
                whole.extend(
                    [format!("{:x}\r\n", chunk.len()).as_bytes(), &chunk, b"\r\n"].concat(),
                );
            }
            stream.write_all(&whole).is_ok()
                && match ending {
                    Ending::Clean | Ending::Overloaded => stream.write_all(b"0\r\n\r\n").is_ok(),
                    Ending::Dropped => false,
                    Ending::Silent => write(stream, Response::Silence, None),
                }
        }
        Response::Close => false,
        Response::Silence => {
            let _ = io::copy(stream, &mut io::sink());
            false
        }
    }
}

/// A client is handed each chunk of HTTP by itself, so these splits reach its parser.
fn shredded(events: &[String], seed: u64) -> Vec<Vec<u8>> {
    let text = events.concat();
    let mut dice = fastrand::Rng::with_seed(seed ^ text.len() as u64);
    let text = if dice.bool() {
        text.replace('\n', "\r\n")
    } else {
        text
    };
    let longest = dice.choice([1, 7, 90]).unwrap_or(1);
    let mut rest = text.as_bytes();
    std::iter::from_fn(|| {
        rest.split_off(..dice.usize(1..=longest).min(rest.len()))
            .filter(|chunk| !chunk.is_empty())
    })
    .map(<[u8]>::to_vec)
    .collect()
}
