//! Unpacks a Zstandard file as it is read. Codex compresses its older rollouts.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

pub const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// A file that was appended to has several frames, and the crate's own reader stops after the first.
pub struct ZstdFrames<R> {
    packed: R,
    frame: FrameDecoder,
}

impl<R> ZstdFrames<R> {
    pub fn new(packed: R) -> Self {
        Self {
            packed,
            frame: FrameDecoder::new(),
        }
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let damaged = |_| io::Error::other("the compressed data is damaged or cut off");
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame
                    .decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1))
                    .map_err(damaged)?;
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.packed).map_err(damaged)?;
            }
        }
        self.frame.read(output)
    }
}
