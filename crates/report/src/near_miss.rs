//! Failures that are only of order, case or rounding, and the `match` that would forgive them.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{Counts, Leniency, MatchRule, Tally, TallyCount};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NearMiss {
    /// Failed answers that `lines` would pass.
    pub answers: u64,
    pub kinds: BTreeSet<Leniency>,
    /// The cell's figures with those answers passed.
    pub passed: u64,
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
    /// YAML to add to the campaign.
    pub lines: Vec<String>,
}

pub(crate) fn report(tallies: &[TallyCount], counts: Counts) -> Option<NearMiss> {
    let answers = tallies.iter().find(|count| count.tally == Tally::NearMiss)?.count;
    let mut by_path = BTreeMap::<_, BTreeSet<_>>::new();
    for count in tallies {
        if let Tally::Leniency { path, leniency } = &count.tally {
            by_path.entry(path).or_default().insert(*leniency);
        }
    }
    let lines = by_path.iter().map(|(path, needs)| format!("  {}: {}", yaml_key(path), rule(needs)));
    let passed = (counts.passed + answers).min(counts.trials);
    let bounds = counts.method.bounds(passed, counts.trials);
    Some(NearMiss {
        answers,
        kinds: by_path.values().flatten().copied().collect(),
        passed,
        rate: passed as f64 / counts.trials as f64,
        lower: bounds.lower,
        upper: bounds.upper,
        lines: ["match:".to_owned()].into_iter().chain(lines).collect(),
    })
}

fn yaml_key(path: &str) -> String {
    let is_plain = path.starts_with(char::is_alphabetic)
        && path.chars().all(|it| it.is_alphanumeric() || "_-.[]*".contains(it));
    if is_plain { path.to_owned() } else { Value::from(path).to_string() }
}

fn rule(needs: &BTreeSet<Leniency>) -> String {
    let setting = |need: &Leniency| match need {
        Leniency::Order => "unordered: true".to_owned(),
        Leniency::Case => "ignore_case: true".to_owned(),
        Leniency::Rounding => format!("within: {}", MatchRule::ROUNDING),
    };
    match needs.iter().eq([&Leniency::Case]) {
        true => "ignore_case".to_owned(),
        false => format!("{{{}}}", needs.iter().map(setting).collect::<Vec<_>>().join(", ")),
    }
}

impl NearMiss {
    /// `order, case or rounding`, or those of them that came up.
    pub(crate) fn kinds_in_words(&self) -> String {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.name()).collect();
        match names.split_last() {
            Some((last, others @ [_, ..])) => format!("{} or {last}", others.join(", ")),
            _ => names.concat(),
        }
    }
}
