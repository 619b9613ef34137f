//! How much the answers to one case vary.

use std::collections::HashSet;

use probity_domain::{AnswerCount, Run, RunCell, text};
use probity_stats::wilson;

use crate::{CaseVariety, Diff, Repeatability};

const MAX_CASES: usize = 100;

/// `counts` are this cell's, by case and commonest first.
pub(crate) fn of(run: &Run, cell: &RunCell, counts: &[AnswerCount]) -> Option<Repeatability> {
    let cases = counts.chunk_by(|one, next| one.case == next.case).map(|texts| (variety(texts), texts));
    let mut cases: Vec<_> = cases.filter(|(variety, _)| variety.answers > 1).collect();
    cases.sort_by(|left, right| left.0.commonest.total_cmp(&right.0.commonest));
    let (_, most_varied) = cases.first()?;
    let diff = match most_varied {
        [first, rest @ ..]
            if let Some(second) =
                rest.iter().find(|other| other.value_hash != first.value_hash).or(rest.first()) =>
        {
            Some(Diff {
                case: first.case.clone(),
                first_trial: first.example_trial,
                second_trial: second.example_trial,
                pieces: Vec::new(),
            })
        }
        _ => None,
    };
    let mut cases: Vec<_> = cases.into_iter().map(|(variety, _)| variety).collect();
    let deterministic = (cell.progress.greedy && !cell.counts.looks_cached()).then_some(diff.is_none());
    let summary = summary(
        &cases,
        deterministic,
        counts.iter().map(|count| count.count).sum::<u64>() < cell.counts.trials,
    );
    cases.truncate(MAX_CASES);
    Some(Repeatability { summary, deterministic, cases, diff: diff.filter(|_| !run.progress.pruned) })
}

fn variety(texts: &[AnswerCount]) -> CaseVariety {
    let (answers, commonest) = (texts.iter().map(|text| text.count).sum(), texts[0].count);
    let bounds = wilson(commonest, answers);
    CaseVariety {
        case: texts[0].case.clone(),
        answers,
        distinct_texts: texts.len() as u64,
        distinct_values: texts.iter().filter_map(|text| text.value_hash).collect::<HashSet<_>>().len() as u64,
        commonest: commonest as f64 / answers as f64,
        lower: bounds.lower,
        upper: bounds.upper,
    }
}

fn summary(cases: &[CaseVariety], deterministic: Option<bool>, is_sample: bool) -> String {
    let varying = |count: fn(&CaseVariety) -> u64| cases.iter().filter(|case| count(case) > 1).count();
    let spread = match cases {
        [only] => {
            let (texts, values) = (
                text::count(only.distinct_texts, "distinct text"),
                text::count(only.distinct_values, "distinct value"),
            );
            let commonest =
                text::percent((only.commonest * only.answers as f64).round() as u64, only.answers);
            format!(
                "{texts} and {values} in {}; the commonest is {commonest}",
                text::count(only.answers, "answer")
            )
        }
        _ => format!(
            "{} of {} repeated cases varied in text, and {} in value",
            varying(|case| case.distinct_texts),
            cases.len(),
            varying(|case| case.distinct_values)
        ),
    };
    let lead = match deterministic {
        Some(true) => "Temperature 0 was deterministic: ",
        Some(false) => "Temperature 0 was not deterministic: ",
        None => "",
    };
    format!("{lead}{spread}{}.", if is_sample { ", in a sample of the trials" } else { "" })
}
