//! A stand-in for the model hub that serves one file, well or badly.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

pub enum Serve {
    /// From the offset asked for.
    Rest,
    /// From the start, as by a server that knows no ranges.
    Whole,
    /// The connection drops after this many bytes.
    Cut(usize),
    Status(u16),
}

pub struct Hub {
    pub url: String,
    requests: Arc<Mutex<Vec<(String, usize)>>>,
}

impl Hub {
    /// `script` gets the number of the request, from 0.
    pub fn start(file: Vec<u8>, script: impl Fn(usize) -> Serve + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let hub = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            requests: Arc::default(),
        };
        let requests = hub.requests.clone();
        std::thread::spawn(move || {
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let range = head
                    .iter()
                    .find_map(|line| line.strip_prefix("range: bytes=")?.strip_suffix('-'));
                let from = range.map_or(0, |offset| offset.parse().unwrap());
                requests.lock().unwrap().push((head[0].clone(), from));
                let ranged = if from > 0 { 206 } else { 200 };
                let (status, body, sent) = match script(number) {
                    Serve::Rest => (ranged, &file[from..], file.len() - from),
                    Serve::Whole => (200, &file[..], file.len()),
                    Serve::Cut(bytes) => (ranged, &file[from..], bytes),
                    Serve::Status(status) => (status, &file[..0], 0),
                };
                let head = format!(
                    "HTTP/1.1 {status} -\r\ncontent-length: {}\r\nconnection: close\r\n\r\n",
                    body.len()
                );
                let _ = stream.write_all(&[head.as_bytes(), &body[..sent]].concat());
            }
        });
        hub
    }

    /// Each request's first line, and the offset that it asked for.
    pub fn requests(&self) -> Vec<(String, usize)> {
        self.requests.lock().unwrap().clone()
    }

    pub fn offsets(&self) -> Vec<usize> {
        self.requests()
            .into_iter()
            .map(|(_, offset)| offset)
            .collect()
    }
}
