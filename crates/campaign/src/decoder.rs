//! Reads a file in UTF-8 or UTF-16 as UTF-8, without a byte order mark and with `\n` for every line end.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use encoding_rs::{DecoderResult, UTF_8};

/// Stands for bytes that are no text, so that an error can show their line. UTF-8 never has this byte.
pub(crate) const MALFORMED: u8 = 0xff;

pub(crate) struct Decoder {
    file: BufReader<File>,
    /// `None` at the end of the file.
    decoder: Option<encoding_rs::Decoder>,
    ready: VecDeque<u8>,
    /// The last chunk ended in `\r`, so a `\n` at the start of the next belongs to that line end.
    after_return: bool,
}

impl Decoder {
    pub(crate) fn new(file: File) -> Self {
        let (file, decoder) = (BufReader::new(file), Some(UTF_8.new_decoder()));
        Self { file, decoder, ready: VecDeque::new(), after_return: false }
    }
}

impl Read for Decoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty()
            && let Some(decoder) = &mut self.decoder
        {
            let bytes = self.file.fill_buf()?;
            let (mut text, is_last) = (String::with_capacity(2 * bytes.len() + 16), bytes.is_empty());
            let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
            self.file.consume(read);
            let mut parts =
                text.strip_prefix('\n').filter(|_| self.after_return).unwrap_or(&text).split('\r');
            self.ready.extend(parts.next().unwrap_or_default().as_bytes());
            for part in parts {
                self.ready.push_back(b'\n');
                self.ready.extend(part.strip_prefix('\n').unwrap_or(part).as_bytes());
            }
            self.after_return = text.ends_with('\r');
            if matches!(result, DecoderResult::Malformed(..)) {
                self.ready.push_back(MALFORMED);
            }
            self.decoder.take_if(|_| is_last);
        }
        self.ready.read(buffer)
    }
}
