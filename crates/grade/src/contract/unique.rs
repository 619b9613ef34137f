//! `uniqueItems` in linear time. The validator's own compares every pair of numbers that round to one double.

use std::collections::HashSet;

use jsonschema::{Keyword, ValidationError};
use serde_json::Value;

use crate::equality::Canonical;

pub struct UniqueItems {
    pub demanded: bool,
}

impl<'i> Keyword<'i> for UniqueItems {
    fn validate(&self, value: &'i Value) -> Result<(), ValidationError<'i>> {
        self.first_repeat(value).map_or(Ok(()), |index| {
            Err(ValidationError::custom(format!("have no two equal items; item [{index}] is a repeat")))
        })
    }

    fn is_valid(&self, value: &'i Value) -> bool {
        self.first_repeat(value).is_none()
    }
}

impl UniqueItems {
    fn first_repeat(&self, value: &Value) -> Option<usize> {
        let mut seen = HashSet::new();
        value.as_array().filter(|_| self.demanded)?.iter().position(|item| !seen.insert(Canonical::of(item)))
    }
}
