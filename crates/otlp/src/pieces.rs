//! Gathers records into requests of bounded size, each under its own resource and scope.

use std::mem;

use crate::SplitError;

/// An SDK's batch of 512 spans of 4 kB is one piece.
pub const PIECE_BYTES: usize = 3 << 20;
/// As JSON. It is also the limit on a record of a log.
pub const MAX_RECORD_BYTES: usize = 16 << 20;
/// Of a resource or a scope, which every piece repeats.
const MAX_DESCRIPTION_BYTES: usize = 1 << 20;

/// The innermost list that the piece has left open.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Open {
    Nothing,
    Resources,
    Scopes,
    Records,
}

pub struct Pieces<'a, E> {
    lists: [&'static str; 3],
    take: &'a mut dyn FnMut(Vec<u8>) -> Result<(), E>,
    /// These two are `None` where they cannot be read. Their records are then left out, as they could be
    /// held to the wrong contract.
    resource: Option<Vec<u8>>,
    scope: Option<Vec<u8>>,
    piece: Vec<u8>,
    capacity: usize,
    open: Open,
    left_out: u64,
}

impl<'a, E> Pieces<'a, E> {
    pub fn new(
        lists: [&'static str; 3],
        request_bytes: usize,
        take: &'a mut dyn FnMut(Vec<u8>) -> Result<(), E>,
    ) -> Self {
        Self {
            lists,
            take,
            resource: None,
            scope: None,
            piece: Vec::new(),
            capacity: PIECE_BYTES.min(request_bytes * 3 / 2),
            open: Open::Nothing,
            left_out: 0,
        }
    }

    pub fn start_resource(&mut self, json: Option<Vec<u8>>) {
        self.close_down_to(Open::Resources);
        self.resource = json.filter(|json| json.len() <= MAX_DESCRIPTION_BYTES);
    }

    pub fn start_scope(&mut self, json: Option<Vec<u8>>) {
        self.close_down_to(Open::Scopes);
        self.scope = json.filter(|json| json.len() <= MAX_DESCRIPTION_BYTES);
    }

    /// `None` is a record that cannot be read.
    pub fn add(&mut self, record: Option<&[u8]>) -> Result<(), SplitError<E>> {
        let record = record.filter(|record| record.len() <= MAX_RECORD_BYTES);
        if record.is_some_and(|record| self.piece.len() + record.len() > PIECE_BYTES) {
            self.hand_over()?;
        }
        let (Some(resource), Some(scope), Some(record)) = (&self.resource, &self.scope, record) else {
            self.left_out += 1;
            return Ok(());
        };
        let [resources, scopes, records] = self.lists.map(str::as_bytes);
        let piece = &mut self.piece;
        if self.open == Open::Nothing {
            piece.reserve(self.capacity);
            push_item(piece, &[b"{\"", resources, b"\":["]);
        }
        if self.open <= Open::Resources {
            push_item(piece, &[b"{\"resource\":", resource, b",\"", scopes, b"\":["]);
        }
        if self.open <= Open::Scopes {
            push_item(piece, &[b"{\"scope\":", scope, b",\"", records, b"\":["]);
        }
        push_item(piece, &[record]);
        self.open = Open::Records;
        Ok(())
    }

    /// Returns how many records were left out.
    pub fn finish(mut self) -> Result<u64, SplitError<E>> {
        self.hand_over()?;
        Ok(self.left_out)
    }

    fn hand_over(&mut self) -> Result<(), SplitError<E>> {
        self.close_down_to(Open::Nothing);
        if self.piece.is_empty() {
            return Ok(());
        }
        (self.take)(mem::take(&mut self.piece)).map_err(SplitError::Stopped)
    }

    fn close_down_to(&mut self, list: Open) {
        while self.open > list {
            self.piece.extend(b"]}");
            self.open = match self.open {
                Open::Records => Open::Scopes,
                Open::Scopes => Open::Resources,
                Open::Resources | Open::Nothing => Open::Nothing,
            };
        }
    }
}

fn push_item(json: &mut Vec<u8>, parts: &[&[u8]]) {
    json.extend(json.ends_with(b"}").then_some(b','));
    parts.iter().for_each(|part| json.extend_from_slice(part));
}
