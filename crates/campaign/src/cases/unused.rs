//! Variables that nothing reads, and that may be labels which nothing would check.

use std::collections::{BTreeSet, HashSet};

use super::{Cases, ID};
use crate::{
    error::{Result, quoted},
    expect::{EXPECT, Role, role},
    fields::Fields,
};

const MAX_NAMES: usize = 1000;

pub(super) fn check(
    cases: &Cases,
    wanted: &BTreeSet<&str>,
    fields: &Fields,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let has_labels = cases.cases.iter().any(|case| !case.expect.is_empty());
    let variables = cases.cases.iter().zip(&cases.places).flat_map(|(case, place)| {
        case.variables.iter().map(move |(name, value)| (name.as_str(), value, place))
    });
    let mut seen = HashSet::new();
    let unused = variables.filter(|(name, ..)| *name != ID && !wanted.contains(name) && seen.insert(*name));
    let to_check = |path: &str| format!("to check it, name it {}", quoted(&format!("{EXPECT}.{path}")));
    let mut namesakes = Vec::new();
    for (name, value, place) in unused.take(MAX_NAMES) {
        let unread = format!("nothing uses {}", quoted(name));
        match (role(name, fields), fields.spelling(name)) {
            (Ok(Role::Unmatched), _) => {
                warnings.push(place.warning(format!("{unread}, and no field has a like name")));
            }
            (Ok(Role::PossibleField(path)), _) if !has_labels => {
                let message = format!("{unread}, which may be the label of {}", quoted(&path));
                return Err(place.error(message, format!("{}; else rename it", to_check(&path))));
            }
            (_, Some(path)) if !has_labels => namesakes.push((unread, path, place)),
            (Ok(Role::PossibleAnswer), None) if !has_labels => {
                if let Some(path) = fields.listing(value) {
                    let message = format!("{unread}, which holds a value of the field {}", quoted(path));
                    return Err(place.error(message, format!("{}; else rename it", to_check(path))));
                }
            }
            _ => {}
        }
    }
    // One such name among many fields may be chance.
    let is_labelled = namesakes.len() > 1 || fields.top_level_count() <= 2;
    for (unread, path, place) in namesakes {
        let message = format!("{unread}, which is named like a field");
        if is_labelled {
            return Err(place.error(message, format!("{}; else rename it", to_check(&path))));
        }
        warnings.push(place.warning(format!("{message}; {}", to_check(&path))));
    }
    Ok(())
}
