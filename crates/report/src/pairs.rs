//! Holds a replay's candidates against production, on the requests that both answered.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{ReplaySource, Usage, text};
use probity_stats::{Sample, level_for, paired};

use crate::{
    Agreement, Candidate, CellReport, FieldAgreement, Judgement, Latency, PairedSide, ReplayReport, Report,
    points,
};

/// Answers that are keyed by data have no end of fields.
const MAX_FIELDS: usize = 1_000;

/// One side of a pair.
pub struct AnswerFacts {
    pub passed: bool,
    /// By path, a hash of each value there, or `None` for a null. `None` where the answer does not parse.
    pub values: Option<BTreeMap<String, Vec<Option<u64>>>>,
    pub latency_ms: Option<u32>,
    pub usage: Option<Usage>,
    pub cost: Option<f64>,
}

/// The pairs of one cell. Production comes first in each.
#[derive(Default)]
pub struct Pairs {
    answers: Vec<[AnswerFacts; 2]>,
    models: BTreeSet<String>,
    compared: u64,
    same: u64,
    fields: BTreeMap<String, FieldAgreement>,
}

impl Pairs {
    pub fn add(&mut self, trial: u64, model: &str, mut production: AnswerFacts, mut candidate: AnswerFacts) {
        self.models.insert(text::one_line(model, 120));
        if let Some((old, new)) = production.values.take().zip(candidate.values.take()) {
            let mut is_same = true;
            for path in BTreeSet::from_iter(old.keys().chain(new.keys())) {
                // A field that is left out says what a null says.
                let [old, new] = [&old, &new]
                    .map(|side| side.get(path).filter(|values| values.iter().any(Option::is_some)));
                is_same &= old == new;
                if self.fields.len() == MAX_FIELDS && !self.fields.contains_key(path) {
                    continue;
                }
                let field = self.fields.entry(path.clone()).or_default();
                field.compared += 1;
                field.same += u64::from(old == new);
                field.only_production += u64::from(old.is_some() && new.is_none());
                field.only_candidate += u64::from(old.is_none() && new.is_some());
                field.example_trial = field.example_trial.or((old != new).then_some(trial));
            }
            self.compared += 1;
            self.same += u64::from(is_same);
        }
        self.answers.push([production, candidate]);
    }

    fn side(&self, side: usize) -> PairedSide {
        let (own, count) = (|| self.answers.iter().map(|pair| &pair[side]), self.answers.len());
        let timed = self.answers.iter().filter(|pair| pair[0].latency_ms.is_some());
        let mut latencies = Vec::from_iter(timed.filter_map(|pair| pair[side].latency_ms));
        if latencies.is_empty() {
            latencies.extend(own().filter_map(|answer| answer.latency_ms));
        }
        let add = |mut sum: Usage, answer: &AnswerFacts| {
            sum += answer.usage?;
            Some(sum)
        };
        PairedSide {
            passed: own().filter(|answer| answer.passed).count() as u64,
            passed_alone: self
                .answers
                .iter()
                .filter(|pair| pair[side].passed && !pair[1 - side].passed)
                .count() as u64,
            latency_ms: Latency::of(latencies.into_iter().map(|millis| (millis, 1)).collect()),
            tokens: own().try_fold(Usage::default(), add),
            cost_per_answer: own()
                .map(|answer| answer.cost)
                .sum::<Option<f64>>()
                .map(|sum| sum / count as f64),
        }
    }

    fn candidate(&self, cell: &CellReport, level: f64) -> Candidate {
        let one = |answer: &AnswerFacts| Sample { passed: answer.passed.into(), trials: 1 };
        let found =
            paired(&Vec::from_iter(self.answers.iter().map(|[old, new]| (one(old), one(new)))), level);
        let verdict = cell.standing().map(|_| match found.is_clear {
            true if found.estimate > 0.0 => Judgement::Better,
            true => Judgement::Worse,
            false => Judgement::TooClose,
        });
        let (model, pairs) = (cell.model.clone(), self.answers.len() as u64);
        let amount = format!(
            "{} points ({} to {}) on {}",
            points(found.estimate),
            points(found.bounds.lower),
            points(found.bounds.upper),
            text::count(pairs, "request")
        );
        let text = match verdict {
            None => format!("{model} has no verdict against production: {amount} so far."),
            Some(Judgement::TooClose) => {
                format!("{model} against production is too close to call: {amount}.")
            }
            Some(verdict) => format!("{model} keeps the contract {verdict} than production: {amount}."),
        };
        let named = |(path, field): (&String, &FieldAgreement)| FieldAgreement {
            path: path.clone(),
            ..field.clone()
        };
        let mut fields = Vec::from_iter(self.fields.iter().map(named));
        fields.sort_by_key(|field| std::cmp::Reverse(field.compared - field.same));
        Candidate {
            cell: cell.cell,
            model,
            pairs,
            production_models: self.models.iter().cloned().collect(),
            production: self.side(0),
            candidate: self.side(1),
            difference: found.estimate,
            lower: found.bounds.lower,
            upper: found.bounds.upper,
            verdict,
            text,
            agreement: Agreement { compared: self.compared, same: self.same, fields },
        }
    }
}

impl Report {
    /// `pairs` are by cell.
    pub fn compare_with_production(&mut self, source: ReplaySource, pairs: &[Pairs]) {
        let level = level_for(self.cells.len());
        let cells = self.cells.iter().map(|cell| (cell, &pairs[cell.cell as usize]));
        let answered = cells.filter(|(_, pairs)| !pairs.answers.is_empty());
        let candidates = answered.map(|(cell, pairs)| pairs.candidate(cell, level)).collect();
        self.notices.extend(source_notices(&source));
        self.replay = Some(ReplayReport { source, candidates });
    }
}

/// What qualifies a replay of these requests.
pub fn source_notices(source: &ReplaySource) -> Vec<String> {
    let left_out = (source.left_out.total() > 0).then(|| {
        format!(
            "Left out {} of the {} that were looked at, and the result does not speak for such calls: {}.",
            text::thousands(source.left_out.total()),
            text::count(source.examined, "call"),
            source.left_out.words()
        )
    });
    left_out.into_iter().chain(source.notes.iter().map(|note| text::one_line(note, 500))).collect()
}
