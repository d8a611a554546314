//! `--verbose`: shows the program's `tracing` events on stderr.

use std::io::{self, Write};
use std::time::Instant;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::prelude::*;

use crate::base::text::terminal;

pub fn start() {
    // The HTTP crates' own events could show a header.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), Level::DEBUG);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| SafeStderr)
        .with_timer(SecondsSince(Instant::now()));
    tracing_subscriber::registry()
        .with(ours)
        .with(lines.with_level(false).with_target(false))
        .init();
    tracing::debug!(
        "skillsift {} on {}",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::OS
    );
}

struct SecondsSince(Instant);

impl FormatTime for SecondsSince {
    fn format_time(&self, line: &mut Writer<'_>) -> std::fmt::Result {
        write!(line, "[{:.2}s]", self.0.elapsed().as_secs_f64())
    }
}

/// Each event arrives in one write, so no key is split between two.
struct SafeStderr;

impl Write for SafeStderr {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        terminal::note(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
