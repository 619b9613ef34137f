//! Pairs calls with those that a case expects. Parallel calls have no order.

use std::{cmp::Reverse, collections::BTreeMap};

use probity_domain::{ExpectedCall, Gate};
use serde_json::Map;

use super::{Call, path_of};
use crate::{
    contract::Tools,
    matching::{Counted, Matching, most_pairs},
    truth::{Judgement, judge_labels},
    violation,
};

pub(super) fn judge(
    calls: &[Call],
    labels: &[ExpectedCall],
    tools: &Tools,
    matching: &Matching,
) -> Judgement {
    // For each label and call, unless their tools differ.
    let table: Vec<Vec<_>> = labels
        .iter()
        .map(|label| calls.iter().map(|call| compare(call, label, tools, matching)).collect())
        .collect();
    let mut strictest_first = Vec::from_iter(0..labels.len());
    strictest_first.sort_by_key(|label| Reverse(labels[*label].arguments.len()));
    let label_of = pair(&table, strictest_first, calls.len());

    let (mut fields, mut violations) = (BTreeMap::new(), Vec::new());
    let mut counted = Counted::default();
    let mut spare = calls.iter().zip(&label_of).filter(|(_, label)| label.is_none()).map(|(call, _)| call);
    let failure = |reason, tool: &str, message: String, call: Option<&Call>| {
        violation::new(Gate::Truth, reason, path_of(tool), &message, call.map(|call| call.document.span()))
    };
    let mut unanswered = Vec::new();
    for (position, ExpectedCall { tool, .. }) in labels.iter().enumerate() {
        let paired = label_of.iter().position(|label| *label == Some(position));
        if let Some(judged) = paired.and_then(|call| table[position][call].clone()) {
            violations.extend(judged.violations);
            counted.add(judged.counted);
            // An answer is one sample of a field, however many of its calls have it.
            for result in judged.fields {
                let kept = fields.entry(result.path.clone()).or_insert(result.clone());
                if kept.finding.is_right() && !result.finding.is_right() {
                    *kept = result;
                }
            }
            continue;
        }
        unanswered.push(format!("{}.", path_of(tool)));
        violations.push(match spare.next() {
            Some(call) => failure(
                "wrong_tool",
                tool,
                format!("the model called `{}`, but the case expects `{tool}`", call.name),
                Some(call),
            ),
            None => failure(
                "missing_call",
                tool,
                format!("the case expects a call of `{tool}`, which the model did not make"),
                None,
            ),
        });
    }
    // The calls that were made must not vouch for the arguments of one that was not.
    fields.retain(|path: &String, _| !unanswered.iter().any(|tool| path.starts_with(tool)));
    let (reason, wanted) =
        if labels.is_empty() { ("unwanted_call", "no call") } else { ("extra_call", "no such further call") };
    violations.extend(spare.map(|call| {
        failure(
            reason,
            call.name,
            format!("the model called `{}`, but the case expects {wanted}", call.name),
            Some(call),
        )
    }));
    Judgement { fields: fields.into_values().collect(), violations, counted }
}

fn compare(call: &Call, label: &ExpectedCall, tools: &Tools, matching: &Matching) -> Option<Judgement> {
    let arguments = Some(&label.arguments).filter(|arguments| !arguments.is_empty());
    (call.name == label.tool).then(|| {
        let expect =
            Map::from_iter(arguments.map(|arguments| (path_of(&label.tool), arguments.clone().into())));
        judge_labels(&call.document, &tools.outline, matching, &expect)
    })
}

/// For each call, its label. As many pairs as can be are flawless, and each other label gets its nearest call.
fn pair(table: &[Vec<Option<Judgement>>], labels: Vec<usize>, calls: usize) -> Vec<Option<usize>> {
    let is_flawless = |judged: &Judgement| judged.violations.is_empty();
    let flawless = |label: &usize| {
        Vec::from_iter((0..calls).filter(|call| table[*label][*call].as_ref().is_some_and(is_flawless)))
    };
    let places = most_pairs(&Vec::from_iter(labels.iter().map(flawless)), calls);
    let mut label_of = Vec::from_iter(places.into_iter().map(|place| Some(labels[place?])));
    for label in labels {
        if label_of.contains(&Some(label)) {
            continue;
        }
        let misses = |call: usize| Some((table[label][call].as_ref()?.violations.len(), call));
        if let Some((_, nearest)) =
            (0..calls).filter(|call| label_of[*call].is_none()).filter_map(misses).min()
        {
            label_of[nearest] = Some(label);
        }
    }
    label_of
}
