//! Streams a file's lines in bounded memory, whatever its BOM and line ends.

use std::io::{self, BufRead, BufReader, Read};

use crate::base::text::encoding;

pub const LIMIT_MIB: usize = 64;
const LIMIT: usize = LIMIT_MIB << 20;
const BLOCK: usize = 128 << 10;
/// Enough of a line that is too long to tell what it was meant as.
const START: usize = 256;

pub struct LogLines {
    input: BufReader<Box<dyn Read>>,
    /// The line last read, without its end. Only its start, if it was over the limit.
    pub line: Vec<u8>,
    pub number: usize,
    pub too_long: bool,
    after_return: bool,
}

impl LogLines {
    /// `head` is what has been read of `file` already.
    pub fn new(head: &[u8], file: impl Read + 'static) -> Self {
        let whole = io::Cursor::new(head.to_vec()).chain(file);
        let input: BufReader<Box<dyn Read>> =
            BufReader::with_capacity(BLOCK, Box::new(encoding::stream(whole)));
        Self {
            input,
            line: Vec::new(),
            number: 0,
            too_long: false,
            after_return: false,
        }
    }

    /// Moves to the next line that is not blank, and says whether there was one.
    pub fn advance(&mut self) -> io::Result<bool> {
        loop {
            let more = self.read_line()?;
            if self.too_long || !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
            if !more {
                return Ok(false);
            }
        }
    }

    /// If `line` opens an indented document, adds the rest of the file to it.
    pub fn take_document(&mut self) -> io::Result<()> {
        if self.line.trim_ascii() != b"{"
            || !matches!(self.input.fill_buf()?.trim_ascii_start(), [] | [b'"', ..])
        {
            return Ok(());
        }
        let room = LIMIT + 1 - self.line.len();
        self.input
            .by_ref()
            .take(room as u64)
            .read_to_end(&mut self.line)?;
        self.too_long = self.line.len() > LIMIT;
        if self.too_long {
            // The lines that are left are parts of this one record.
            self.line.truncate(START);
            self.input = BufReader::new(Box::new(io::empty()));
        }
        Ok(())
    }

    fn read_line(&mut self) -> io::Result<bool> {
        self.line.clear();
        self.too_long = false;
        self.number += 1;
        if std::mem::take(&mut self.after_return) && self.input.fill_buf()?.starts_with(b"\n") {
            self.input.consume(1);
        }
        loop {
            let block = self.input.fill_buf()?;
            let end = memchr::memchr2(b'\n', b'\r', block);
            let part = &block[..end.unwrap_or(block.len())];
            self.too_long |= self.line.len() + part.len() > LIMIT;
            if self.too_long {
                self.line.truncate(START)
            } else {
                self.line.extend_from_slice(part)
            }
            self.after_return = end.is_some_and(|at| block[at] == b'\r');
            let used = part.len() + usize::from(end.is_some());
            self.input.consume(used);
            if end.is_some() || used == 0 {
                return Ok(used > 0);
            }
        }
    }
}
