use serde::{Deserialize, Serialize};

use crate::{FieldDetails, named_enum};

/// What was seen in an answer's JSON beyond its faults. It is counted for the cell, not kept for the trial.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Observation {
    pub shape: Shape,
    /// The paths that hold a null anywhere in the answer, sorted.
    pub nulls: Vec<String>,
    /// Equal for answers with the same value, whatever their key order, spacing or spelling of numbers.
    pub value_hash: u64,
    /// One for each field that the case expects. Empty unless the answer conformed.
    pub fields: Vec<FieldResult>,
    /// For the first few of those that are wrong.
    pub disputes: Vec<Dispute>,
    pub details: FieldDetails,
}

/// What an answer says in place of a label.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dispute {
    pub path: String,
    /// As JSON, cut to [`Dispute::MAX_CHARS`], like the label.
    pub value: String,
    /// Of the whole value, whatever its spelling.
    pub value_hash: u64,
    pub label: String,
}

impl Dispute {
    /// For one answer.
    pub const MAX: usize = 20;
    pub const MAX_CHARS: usize = 200;
}

/// The outline of a parsed answer. Every list is sorted, and paths are written `items[].sku`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    /// The leaf paths, over every array element. A scalar at the root is the one empty path.
    pub paths: Vec<String>,
    /// Those of `paths` where a null or an empty array (`items[]`) hides what might lie below. The shape
    /// is then the same as one that has paths there.
    pub open: Vec<String>,
    /// Leaf paths that the schema requires and the answer lacks.
    pub missing: Vec<String>,
    /// Those of `paths` that the schema does not describe.
    pub extra: Vec<String>,
}

impl Shape {
    /// Of an answer that repeats the schema. Its own paths would read as so many renamed keys.
    pub fn of_schema_echo() -> Self {
        let paths = vec!["(the schema)".to_owned()];
        Self { extra: paths.clone(), paths, ..Self::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldResult {
    pub path: String,
    pub finding: Finding,
}

named_enum! {
    /// How a field compares with what its case expects. The name of each that is wrong is also the reason
    /// of its violation, except that both kinds of placeholder are `placeholder`.
    pub enum Finding {
        /// The expected value.
        Right,
        /// Null, as expected.
        RightNull,
        /// Another value than the expected one.
        WrongValue,
        /// A value where null is expected.
        Invented,
        /// Null, or no such field, where a value is expected.
        SilentNull,
        /// A word such as "N/A" where null is expected.
        PlaceholderForNull,
        /// Such a word where a value is expected.
        PlaceholderForValue,
    }
}

impl Finding {
    pub fn is_right(self) -> bool {
        matches!(self, Self::Right | Self::RightNull)
    }
    pub fn expects_null(self) -> bool {
        matches!(self, Self::RightNull | Self::Invented | Self::PlaceholderForNull)
    }

    /// The reason of its violation.
    pub fn reason(self) -> &'static str {
        match self {
            Self::PlaceholderForNull | Self::PlaceholderForValue => "placeholder",
            other => other.name(),
        }
    }
}
