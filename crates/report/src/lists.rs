//! How many of each list's items were found, missed and made up.

use std::collections::BTreeMap;

use probity_domain::{
    ItemSum::{self, *},
    Tally, TallyCount,
};
use probity_stats::Clustered;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Share;

const MAX_LISTS: usize = 100;
const MAX_FIELDS: usize = 100;
/// The sums of each share, in the order of [`Clustered`]'s fields.
const PRECISION: [ItemSum; 5] = [Found, Given, GivenSquared, FoundSquared, MadeUpSquared];
const RECALL: [ItemSum; 5] = [Found, Expected, ExpectedSquared, FoundSquared, MissedSquared];
const ACCURACY: [ItemSum; 5] = [Right, Checked, CheckedSquared, RightSquared, WrongSquared];

/// In items, over the conformant answers whose case expects this list. The bounds allow for all of a document's items
/// going wrong together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ListReport {
    pub path: String,
    pub answers: u64,
    /// Expected, and given with every field right.
    pub found: u64,
    /// Expected, and not found.
    pub missed: u64,
    /// Given, and not found.
    pub made_up: u64,
    /// Given with some field wrong. Each is among both the missed and the made-up items.
    pub altered: u64,
    /// Found of given. Null where no item was given.
    pub precision: Option<Share>,
    /// Found of expected. Null where no item was expected.
    pub recall: Option<Share>,
    /// Of the found and the altered items, least accurate first.
    pub fields: Vec<ItemField>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ItemField {
    pub path: String,
    pub right: Share,
}

/// `repeats` is how often each case was answered.
pub(crate) fn report(tallies: &[TallyCount], repeats: f64) -> Vec<ListReport> {
    let mut sums = BTreeMap::new();
    for TallyCount { tally, count, .. } in tallies {
        if let Tally::Items { path, sum } = tally {
            sums.insert((path.as_str(), *sum), *count);
        }
    }
    let total = |path: &str, sum| sums.get(&(path, sum)).copied().unwrap_or_default();
    let share = |path: &str, kinds: [ItemSum; 5]| {
        let [right, items, squares @ ..] = kinds.map(|sum| total(path, sum));
        let bounds = Clustered { right, items, squares }.bounds(repeats);
        let rate = right as f64 / items as f64;
        (items > 0).then_some(Share {
            count: right,
            of: items,
            rate,
            lower: bounds.lower,
            upper: bounds.upper,
        })
    };
    let with_sum = |wanted| sums.keys().filter(move |(_, sum)| *sum == wanted).map(|(path, _)| *path);
    let list = |path: &str| {
        let (found, items) = (total(path, Found), format!("{path}[]"));
        let is_own = |field: &&str| field.strip_prefix(&items).is_some_and(|rest| !rest.contains("[]"));
        let field = |path: &str| {
            let right = share(path, ACCURACY)?;
            Some(ItemField { path: path.to_owned(), right })
        };
        let mut fields: Vec<_> = with_sum(Checked).filter(is_own).filter_map(field).collect();
        fields.sort_by(|one, other| one.right.rate.total_cmp(&other.right.rate));
        fields.truncate(MAX_FIELDS);
        ListReport {
            path: path.to_owned(),
            answers: total(path, Answers),
            found,
            missed: total(path, Expected) - found,
            made_up: total(path, Given) - found,
            altered: total(path, Altered),
            precision: share(path, PRECISION),
            recall: share(path, RECALL),
            fields,
        }
    };
    with_sum(Answers).take(MAX_LISTS).map(list).collect()
}
