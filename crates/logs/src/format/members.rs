//! The parts of one JSON record.

use probity_provider::Json;

/// A record's top level, split once.
pub struct Members<'a> {
    pub whole: Json<'a>,
    pub each: Vec<(Vec<u8>, Json<'a>)>,
}

impl<'a> Members<'a> {
    pub fn of(whole: Json<'a>) -> Self {
        Self { whole, each: whole.members().map(|(name, value)| (name.content(), value)).collect() }
    }

    pub fn find(&self, name: &str) -> Option<Json<'a>> {
        self.each.iter().find(|(key, _)| key == name.as_bytes()).map(|(_, value)| *value)
    }

    pub fn get(&self, name: &str) -> Json<'a> {
        self.find(name).unwrap_or_default()
    }

    /// The first of these that is not null.
    pub fn first_of(&self, names: &[&str]) -> Json<'a> {
        names.iter().map(|name| self.get(name)).find(|value| !value.is_null()).unwrap_or_default()
    }

    pub fn has_output(&self) -> bool {
        self.each.iter().any(|(name, _)| name.eq_ignore_ascii_case(b"output"))
    }

    /// The id of a batch's request, unless the record is a plain one that kept it.
    pub fn custom_id(&self) -> Option<Json<'a>> {
        self.find("custom_id").filter(|_| !self.has_output())
    }
}

/// Finds the lines of a record's parts, taken in their order.
pub struct LineCounter<'a> {
    line: u64,
    rest: &'a [u8],
}

impl<'a> LineCounter<'a> {
    pub fn new(line: u64, record: Json<'a>) -> Self {
        Self { line, rest: record.raw() }
    }

    pub fn line_of(&mut self, part: Json) -> u64 {
        let offset = part.raw().as_ptr().addr().saturating_sub(self.rest.as_ptr().addr());
        let (passed, rest) = self.rest.split_at(offset.min(self.rest.len()));
        self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
        self.rest = rest;
        self.line
    }
}
