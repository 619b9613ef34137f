//! The part of a stream that is in memory, and the number of its first line.

use std::io::{self, Read};

const CHUNK_BYTES: usize = 256 << 10;

pub struct Window {
    input: Box<dyn Read + Send>,
    bytes: Vec<u8>,
    start: usize,
    max_record_bytes: usize,
    /// Whether the input has no more than what is ahead.
    pub ended: bool,
    pub line: u64,
    /// A line feed, or a carriage return in a file whose lines end in that alone.
    pub newline: u8,
}

impl Window {
    pub fn open(input: impl Read + Send + 'static, max_record_bytes: usize) -> io::Result<Self> {
        let (input, bytes) = (Box::new(input), Vec::new());
        let mut window =
            Self { input, bytes, start: 0, max_record_bytes, ended: false, line: 1, newline: b'\n' };
        window.grow()?;
        let is_break = |byte: &&u8| matches!(byte, b'\r' | b'\n');
        if window.bytes.iter().skip_while(|byte| !is_break(byte)).take_while(is_break).min() == Some(&b'\r') {
            window.newline = b'\r';
        }
        Ok(window)
    }

    pub fn ahead(&self) -> &[u8] {
        &self.bytes[self.start..]
    }

    /// Doubles what is ahead. False at the end of the input, or with more than a record's limit ahead.
    pub fn grow(&mut self) -> io::Result<bool> {
        let held = self.ahead().len();
        if self.ended || held > self.max_record_bytes {
            return Ok(false);
        }
        self.bytes.drain(..std::mem::take(&mut self.start));
        let wanted = held.min(self.max_record_bytes - held).max(CHUNK_BYTES);
        self.bytes.reserve_exact(wanted);
        self.ended = self.input.by_ref().take(wanted as u64).read_to_end(&mut self.bytes)? < wanted;
        Ok(true)
    }

    pub fn consume(&mut self, length: usize) {
        self.line += memchr::memchr_iter(self.newline, &self.ahead()[..length]).count() as u64;
        self.start += length;
    }

    /// The length of the next line with its ending, which is then all ahead. `None` if it is over the limit.
    pub fn line_length(&mut self) -> io::Result<Option<usize>> {
        loop {
            let end = memchr::memchr(self.newline, self.ahead());
            if end.is_some() || !self.grow()? {
                let held = self.ahead().len();
                return Ok(
                    (end.unwrap_or(held) <= self.max_record_bytes).then(|| end.map_or(held, |end| end + 1))
                );
            }
        }
    }

    /// Drops bytes up to the first that `stops` accepts, and returns that one without dropping it.
    pub fn skip_until(&mut self, mut stops: impl FnMut(u8) -> bool) -> io::Result<Option<u8>> {
        loop {
            let found = self.ahead().iter().position(|byte| stops(*byte));
            self.consume(found.unwrap_or(self.ahead().len()));
            if found.is_some() || !self.grow()? {
                return Ok(self.ahead().first().copied());
            }
        }
    }

    pub fn skip_line(&mut self) -> io::Result<()> {
        let newline = self.newline;
        let found = self.skip_until(|byte| byte == newline)?;
        self.consume(usize::from(found.is_some()));
        Ok(())
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ahead().is_empty() {
            self.grow()?;
        }
        let length = self.ahead().read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
