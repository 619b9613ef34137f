//! One thing about an answer that the user would mend.

use jsonschema::ValidationError;

use crate::document::{Document, Field, Step};

#[derive(Clone)]
pub struct Fault<'e> {
    pub reason: &'e str,
    /// The value that the keyword was applied to.
    pub pointer: &'e str,
    /// The missing, extra or misnamed key of that value.
    pub key: Option<&'e str>,
    /// Several where the branches of a union each want something else here.
    pub causes: Vec<&'e ValidationError<'e>>,
}

impl Fault<'_> {
    pub fn field(&self, document: &Document) -> Field {
        let mut field = document.field(self.pointer);
        field.0.extend(self.key.map(|key| Step::Key(key.into())));
        field
    }
}
