//! Turns the validator's errors into faults: one for each thing that the user would mend.

use std::collections::HashSet;

use jsonschema::{ValidationError, error::ValidationErrorKind as Kind};

use super::{fault::Fault, union};

pub fn faults<'e>(errors: &'e [ValidationError<'e>], tags: &HashSet<String>) -> Vec<Fault<'e>> {
    let mut found = Vec::new();
    for error in errors {
        let fault = |key| Fault {
            reason: reason(error),
            pointer: error.instance_path().as_str(),
            key,
            causes: vec![error],
        };
        match error.kind() {
            Kind::Required { property } => found.push(fault(property.as_str())),
            Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
                found.extend(unexpected.iter().map(|key| fault(Some(key))));
            }
            Kind::PropertyNames { error } => found.push(fault(error.instance().as_str())),
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let branches = context.iter().map(|branch| faults(branch, tags)).collect();
                found.extend(union::explain(fault(None), branches, tags));
            }
            _ => found.push(fault(None)),
        }
    }
    found
}

fn reason<'e>(error: &'e ValidationError<'e>) -> &'e str {
    // The validator names neither the keyword that holds a `false` schema nor the one that made a key required.
    let holder = |keywords: &[&'static str]| {
        let mut tail = error.evaluation_path().as_str().rsplit('/');
        let (last, parent) = (tail.next(), tail.next());
        [parent, last]
            .into_iter()
            .find_map(|name| keywords.iter().copied().find(|keyword| name == Some(keyword)))
    };
    match error.kind() {
        Kind::BacktrackLimitExceeded { .. } => "pattern_limit",
        Kind::Required { .. } if !error.schema_path().as_str().ends_with("/required") => {
            holder(&["dependentRequired", "dependencies"]).unwrap_or("required")
        }
        Kind::FalseSchema => {
            holder(&["properties", "patternProperties", "additionalProperties", "propertyNames"])
                .or_else(|| holder(&["items", "prefixItems", "additionalItems", "then", "else"]))
                .unwrap_or("false_schema")
        }
        kind => kind.keyword(),
    }
}
