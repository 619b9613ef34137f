//! A replay's candidates against production, formatted once.

use probity_domain::{DOLLARS, text};

use crate::{Candidate, FieldAgreement, Judgement, PairedSide, Report};

const UNKNOWN: &str = "unknown";

pub struct CandidateView {
    pub verdict: Option<Judgement>,
    pub sentence: String,
    /// Where the requests are from, and who answered them there.
    pub origin: String,
    /// A label, production's figure and the candidate's. The first row names the two.
    pub rows: Vec<[String; 3]>,
    pub agreement: String,
    /// The most disputed first.
    pub fields: Vec<AgreementView>,
}

pub struct AgreementView {
    pub path: String,
    /// `95 of 100`.
    pub same: String,
    /// How often one side has no value.
    pub remark: String,
    pub example_trial: Option<u64>,
}

impl Report {
    /// Empty unless it is of a replay that has ended.
    pub fn candidate_views(&self) -> Vec<CandidateView> {
        let Some(replay) = &self.replay else { return Vec::new() };
        let view = |candidate: &Candidate| {
            let sides = [&candidate.production, &candidate.candidate];
            let row = |label: &str, figures: [Option<String>; 2]| {
                let is_known = figures.iter().any(Option::is_some);
                let [old, new] = figures.map(|figure| figure.unwrap_or(UNKNOWN.to_owned()));
                is_known.then(|| [label.to_owned(), old, new])
            };
            let each = |label, figure: &dyn Fn(&PairedSide) -> Option<String>| row(label, sides.map(figure));
            let tokens = |side: &PairedSide| {
                let mean = |sum: u64| text::thousands((sum as f64 / candidate.pairs as f64).round() as u64);
                side.tokens.map(|tokens| format!("{} in, {} out", mean(tokens.input), mean(tokens.output)))
            };
            let rows = [
                row("", ["Production", "Candidate"].map(|name| Some(name.to_owned()))),
                each("Passed", &|side| Some(text::out_of(side.passed, candidate.pairs))),
                each("Passed where the other failed", &|side| Some(text::thousands(side.passed_alone))),
                each("Median latency", &|side| Some(text::duration(side.latency_ms?.p50.into()))),
                each("95th percentile", &|side| Some(text::duration(side.latency_ms?.p95.into()))),
                each("Tokens per answer", &tokens),
                row("Cost of 1,000 answers", self.cost_of_answers(candidate)),
            ];
            let (compared, same) = (candidate.agreement.compared, candidate.agreement.same);
            CandidateView {
                verdict: candidate.verdict,
                sentence: candidate.text.clone(),
                origin: format!(
                    "From {}, where {} answered.",
                    text::one_line(&replay.source.name, 200),
                    text::one_line(&candidate.production_models.join(", "), 200)
                ),
                rows: rows.into_iter().flatten().collect(),
                agreement: match compared {
                    0 => "No request has two answers that parse, so no field can be compared.".to_owned(),
                    _ => format!(
                        "Where both answers parse, {} agree in every field. That does not say which side is right.",
                        text::out_of(same, compared)
                    ),
                },
                fields: candidate.agreement.fields.iter().map(field_view).collect(),
            }
        };
        replay.candidates.iter().map(view).collect()
    }
}

fn field_view(field: &FieldAgreement) -> AgreementView {
    let lacks = [(field.only_production, "the candidate"), (field.only_candidate, "production")];
    let remarks = lacks
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, side)| format!("{} null only in {side}", text::thousands(*count)));
    AgreementView {
        path: if field.path.is_empty() { "(the answer)".to_owned() } else { text::one_line(&field.path, 80) },
        same: text::out_of(field.same, field.compared),
        remark: Vec::from_iter(remarks).join(", "),
        example_trial: field.example_trial,
    }
}

impl Report {
    fn cost_of_answers(&self, candidate: &Candidate) -> [Option<String>; 2] {
        let shown =
            |side: &PairedSide, currency| side.cost_per_answer.map(|cost| text::money(cost * 1e3, currency));
        let bound = self.cells.iter().find(|cell| cell.cell == candidate.cell).map(|cell| cell.cost_bound);
        let own = candidate
            .candidate
            .cost_per_answer
            .map(|cost| bound.unwrap_or_default().shown(cost * 1e3, &self.currency));
        [shown(&candidate.production, DOLLARS), own]
    }
}
