//! Just enough HTTP/1.1.

use std::collections::HashMap;
use std::io::{self, BufRead, Write};
use std::net::TcpStream;

use serde_json::Value;

pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub enum Response {
    Whole { status: u16, headers: Vec<(String, String)>, body: String },
    Close,
    Silence,
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::Whole { status, headers: Vec::new(), body: body.to_string() }.header("content-type", "application/json")
    }

    pub fn events(events: &[Value]) -> Self {
        let event = |event: &Value| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
        Self::Whole { status: 200, headers: Vec::new(), body: events.iter().map(event).collect() }
            .header("content-type", "text/event-stream")
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        if let Self::Whole { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_string()));
        }
        self
    }
}

pub fn read(stream: &mut impl BufRead) -> Option<Request> {
    let target = line(stream)?.split(' ').nth(1)?.to_owned();
    let mut headers = HashMap::new();
    while let Some((name, value)) = line(stream)?.split_once(':') {
        headers.insert(name.to_lowercase(), value.trim().to_owned());
    }
    let length = headers.get("content-length").map_or(Ok(0), |length| length.parse()).ok()?;
    let mut body = vec![0; length];
    stream.read_exact(&mut body).ok()?;
    Some(Request { path: target.split('?').next()?.to_owned(), headers, body })
}

fn line(stream: &mut impl BufRead) -> Option<String> {
    let mut line = String::new();
    (stream.read_line(&mut line).ok()? > 0).then_some(line)
}

/// False once the connection is finished with.
pub fn write(stream: &mut TcpStream, response: Response) -> bool {
    match response {
        Response::Whole { status, headers, body } => {
            let headers: String = headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
            let whole = format!("HTTP/1.1 {status} Scripted\r\n{headers}content-length: {}\r\n\r\n{body}", body.len());
            stream.write_all(whole.as_bytes()).is_ok()
        }
        Response::Close => false,
        Response::Silence => {
            let _ = io::copy(stream, &mut io::sink());
            false
        }
    }
}
