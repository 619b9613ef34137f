//! The labels that a log's lines bring along, held to the same rules as a case file's.

use std::sync::Arc;

use probity_domain::SchemaVersion;
use probity_grade::Contract;
use serde_json::{Map, Value};

use super::{Notation, Point, Role, Roles, add_labels, foreign, insert};
use crate::{
    CampaignError,
    fields::{Declared, Fields},
    values::fold,
};

/// Serves one list of schemas.
#[derive(Default)]
pub struct LoggedExpectations {
    declared: Option<Arc<Declared>>,
    roles: Roles,
}

impl LoggedExpectations {
    /// Moves labels such as `expected_output` or `gold_total` from a line's variables to its `expect`, or says
    /// why one cannot be applied. Call [`Self::fit`] next.
    pub fn adopt(
        &mut self,
        variables: &mut Map<String, Value>,
        expect: &mut Map<String, Value>,
        read_by_checks: &[String],
        schemas: &[SchemaVersion],
        contracts: &[Contract],
    ) -> Result<(), String> {
        let fields = self.fields(schemas, contracts);
        let mut adopt = |name: &str, value: &Value| {
            let role = self.roles.of(name, &fields)?;
            // In a log, an output is a model's.
            if role == Role::Output {
                return Ok(false);
            }
            let Some(labels) = foreign::labels(name, &role, value, &fields)? else { return Ok(false) };
            labels.into_iter().try_for_each(|(path, label)| insert(expect, path, label))?;
            Ok(role != Role::Holder)
        };
        for (name, value) in std::mem::take(variables) {
            let is_read = read_by_checks.iter().any(|read| *read == name || fold(read) == fold(&name));
            if is_read || !adopt(&name, &value).map_err(CampaignError::with_help)? {
                variables.insert(name, value);
            }
        }
        Ok(())
    }

    /// Respells each value as an answer would have it, or says why no answer could.
    pub fn fit(
        &mut self,
        expect: &mut Map<String, Value>,
        schemas: &[SchemaVersion],
        contracts: &[Contract],
    ) -> Result<(), String> {
        let (fields, written) = (self.fields(schemas, contracts), std::mem::take(expect));
        // A log is read a line at a time, so no other cell can tell what the point in `1.200` is.
        add_labels(written, Notation::Cell(Point::Unknown), &fields, expect).map_err(CampaignError::with_help)
    }

    fn fields<'a>(&mut self, schemas: &'a [SchemaVersion], contracts: &'a [Contract]) -> Fields<'a> {
        let declared = self.declared.get_or_insert_with(|| Arc::new(Declared::of(contracts.iter())));
        Fields::sharing(schemas.iter().zip(contracts).collect(), declared.clone())
    }
}
