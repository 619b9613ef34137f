//! Which cases the search may see, and which are held back for the confirmation.

use std::{
    collections::{BTreeMap, HashSet},
    io,
};

use probity_campaign::{CaseFile, CaseWriter};
use probity_domain::Case;

/// With fewer distinct inputs, half of them would be too few to search on or to confirm on.
const FEWEST_TO_SPLIT: usize = 8;

pub struct Split {
    pub search: CaseFile,
    /// `None` where there are too few cases.
    pub held_back: Option<CaseFile>,
}

/// The fields that a case expects to be null. Such cases are rare and hard, so each half gets its share of them.
pub fn nulls(case: &Case) -> Vec<String> {
    case.expect.iter().filter(|(_, value)| value.is_null()).map(|(path, _)| path.clone()).collect()
}

/// By a hash of the input, so that a search of the same file holds the same cases back, and copies of a case stay together.
pub fn split(cases: &CaseFile) -> io::Result<Split> {
    let mut inputs = BTreeMap::new();
    for case in cases.iter() {
        let case = case?;
        inputs.entry(case.input()).or_insert_with(|| nulls(&case));
    }
    if inputs.len() < FEWEST_TO_SPLIT {
        return Ok(Split { search: those(cases, |_| true)?, held_back: None });
    }
    let mut inputs = Vec::from_iter(inputs);
    inputs.sort_by(|one, other| other.1.cmp(&one.1));
    let seen: HashSet<_> = inputs.into_iter().step_by(2).map(|(input, _)| input).collect();
    Ok(Split {
        search: those(cases, |case| seen.contains(&case.input()))?,
        held_back: Some(those(cases, |case| !seen.contains(&case.input()))?),
    })
}

pub fn those(cases: &CaseFile, is_wanted: impl Fn(&Case) -> bool) -> io::Result<CaseFile> {
    let mut writer = CaseWriter::default();
    for case in cases.iter() {
        Some(case?).filter(&is_wanted).iter().try_for_each(|case| writer.add(case))?;
    }
    Ok(writer.finish())
}
