//! The expectations that a log's lines bring along, held to the same spelling rules as a case file's.

use std::collections::HashMap;

use probity_domain::SchemaVersion;
use probity_grade::Contract;
use serde_json::{Map, Value};

use super::{Point, fit_elements, fit_versions, refusal};
use crate::{
    CampaignError,
    fields::{FieldType, Fields},
};

/// More than any schema has, so that a log cannot fill the memory with paths.
const REMEMBERED_PATHS: usize = 10_000;

#[derive(Default)]
pub struct LoggedExpectations(HashMap<String, Vec<FieldType>>);

impl LoggedExpectations {
    /// Respells each value as an answer would have it, or says why no answer could.
    pub fn fit(
        &mut self,
        expect: &mut Map<String, Value>,
        schemas: &[SchemaVersion],
        contracts: &[Contract],
    ) -> Result<(), String> {
        for (path, value) in expect {
            if !self.0.contains_key(path) {
                let fields = Fields::new(schemas.iter().zip(contracts));
                if !fields.is_possible(path) {
                    return Err(format!(
                        "`expect` names the field `{path}`, which the schema does not allow"
                    ));
                }
                if self.0.len() >= REMEMBERED_PATHS {
                    self.0.clear();
                }
                self.0.insert(path.clone(), fields.types(path));
            }
            let versions = &self.0[path];
            // A log is read a line at a time, so no other cell can tell what the point in `1.200` is.
            let fit_one = |value: Value| match value {
                Value::String(_) => fit_versions(&value, versions, Point::Unknown)
                    .map_err(|misfit| refusal(misfit, path, &value, versions)),
                other => Ok(other),
            };
            *value = fit_elements(value.take(), path.matches("[]").count(), &fit_one)
                .map_err(CampaignError::with_help)?;
        }
        Ok(())
    }
}
