//! Where a traced call came from, by which a campaign knows it for its own.

/// The short attributes of its records and of their resource. A name has several values where records were merged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin(
    /// Names and values in turn, each ended by NUL. A log's buffer holds tens of thousands of these.
    String,
);

impl Origin {
    pub const SERVICE: &str = "service.name";
    /// No convention has an attribute of these names.
    pub const SPAN: &str = "(span)";
    pub const REQUESTED_MODEL: &str = "(requested model)";

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let mut pieces = self.0.split_terminator('\0');
        let pairs = std::iter::from_fn(move || pieces.next().zip(pieces.next()));
        pairs.filter(move |(own, _)| *own == name).map(|(_, value)| value)
    }

    pub fn first(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    pub(crate) fn add(&mut self, name: &str, value: &str) {
        if !value.is_empty() && !name.contains('\0') && !value.contains('\0') {
            self.0.extend([name, "\0", value, "\0"]);
        }
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        self.0.push_str(&other.0);
    }

    pub(crate) fn size(&self) -> usize {
        self.0.len()
    }
}
