//! Reads a log on a thread of its own, so that its next entries are parsed while the last are graded and stored.

use std::{
    io, panic,
    sync::mpsc::{self, Receiver},
    thread::{self, JoinHandle},
    vec,
};

use crate::{Entry, LeftOut, Log, LogError};

/// A piece ends at whichever comes first. Two are held at a time.
const PIECE_ENTRIES: usize = 1_024;
const PIECE_BYTES: usize = 2 << 20;

type Piece = Vec<Result<Entry, LogError>>;

/// The entries that its [`Log`] would give.
pub struct ReadAhead {
    current: vec::IntoIter<Result<Entry, LogError>>,
    later: Receiver<Piece>,
    /// Taken when it has ended.
    reader: Option<JoinHandle<LeftOut>>,
    /// Known once all entries have been taken.
    pub left_out: LeftOut,
}

impl Log {
    pub fn read_ahead(mut self) -> io::Result<ReadAhead> {
        let (sender, later) = mpsc::sync_channel(0);
        let reader = thread::Builder::new().spawn(move || {
            while self.next_piece().is_some_and(|piece| sender.send(piece).is_ok()) {}
            self.left_out()
        })?;
        Ok(ReadAhead {
            current: Vec::new().into_iter(),
            later,
            reader: Some(reader),
            left_out: LeftOut::default(),
        })
    }

    fn next_piece(&mut self) -> Option<Piece> {
        let (mut piece, mut bytes) = (Vec::new(), 0);
        while piece.len() < PIECE_ENTRIES
            && bytes < PIECE_BYTES
            && let Some(entry) = self.next()
        {
            bytes += entry.as_ref().map_or(0, Entry::size);
            piece.push(entry);
        }
        (!piece.is_empty()).then_some(piece)
    }
}

impl Iterator for ReadAhead {
    type Item = Result<Entry, LogError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.current.as_slice().is_empty() {
            match self.later.recv() {
                Ok(piece) => self.current = piece.into_iter(),
                // A reader that has panicked must not pass for the end of the log.
                Err(_) => {
                    self.left_out =
                        self.reader.take()?.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
                }
            }
        }
        self.current.next()
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Cursor, Read};

    use super::*;

    fn lines(count: usize) -> Cursor<String> {
        let line = |id: usize| format!("{{\"id\": {id}, \"output\": \"{}\"}}\n", "x".repeat(id % 7 * 1_000));
        Cursor::new((0..count).map(line).collect())
    }

    /// Fails, or panics, when it is read.
    struct Broken(fn() -> io::Error);

    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(self.0())
        }
    }

    #[test]
    fn every_entry_comes_in_order_and_an_error_last() {
        let log =
            || crate::read(lines(2_500).chain(Broken(|| io::Error::other("the disk is gone")))).unwrap();
        let shown = |entry: Result<Entry, LogError>| entry.map_err(|error| error.to_string());
        let entries = Vec::from_iter(log().read_ahead().unwrap().map(shown));
        assert!(entries.len() > 2 * PIECE_ENTRIES && entries.last().unwrap().is_err());
        assert!(entries.into_iter().eq(log().map(shown)));
    }

    #[test]
    fn a_reader_that_panics_is_not_taken_for_the_end_of_the_log() {
        let log = crate::read(lines(2_500).chain(Broken(|| panic!("a bug")))).unwrap();
        let entries = log.read_ahead().unwrap();
        assert!(panic::catch_unwind(panic::AssertUnwindSafe(|| entries.count())).is_err());
    }
}
