//! What people are shown of a cell. The terminal, Markdown and the pages only lay it out, so they cannot differ
//! in a word or a digit.

mod lists;
mod replay;
mod row;
mod slices;
mod tools;
mod values;

use probity_domain::{Counts, text};

pub use self::{
    lists::ListView,
    replay::{AgreementView, CandidateView},
    row::Row,
    slices::{DoubtfulLabelView, PartView, SliceGrid},
    values::{ConfusionView, WrongValueView, WrongValuesView},
};
use crate::{
    CellReport, CellSlices, FieldAccuracy, ListReport, NearMiss, NullRate, Perturbed, Rating, RepairAttempt,
    Report, ShapeShare, Share, ToolReport,
    facts::{facts, losses},
    phrases::listed,
    share,
};

pub struct CellView<'a> {
    pub cell: &'a CellReport,
    pub title: String,
    pub rating: Rating,
    /// Judged only where the cell is whole.
    pub meets_require: Option<bool>,
    pub passed: String,
    pub trials: String,
    /// A dash where the answers are no evidence, like the two bounds.
    pub parsed: String,
    pub lower: String,
    pub upper: String,
    /// Labelled values about the answers that did not conform or never came. They may quote a log, so Markdown,
    /// which is often posted in public, leaves them out.
    pub losses: Vec<(&'static str, String)>,
    pub facts: Vec<(&'static str, String)>,
    /// Its slices, then the fields that `require` holds.
    pub parts: Vec<PartView>,
    /// Empty unless they have drifted from the schema.
    pub shapes: Vec<Row<'a, ShapeShare>>,
    /// Only of production calls, which have no labels to show a silent null by.
    pub nulls: Vec<Row<'a, NullRate>>,
    pub fields: Vec<Row<'a, FieldAccuracy>>,
    pub perturbed: Vec<Row<'a, Perturbed>>,
    /// A sentence, and the lines of YAML that it leads up to.
    pub near_miss: Option<(String, &'a [String])>,
    pub lists: Vec<ListView<'a>>,
    pub wrong_values: Vec<WrongValuesView<'a>>,
    pub wrong_values_note: Option<String>,
    pub confused_values: Vec<ConfusionView<'a>>,
    pub tool_steps: Vec<Row<'a, Share>>,
    pub confusions: Vec<Row<'a, Share>>,
    pub repairs: Vec<Row<'a, RepairAttempt>>,
}

impl Report {
    /// Best lower bound first.
    pub fn views(&self) -> Vec<CellView<'_>> {
        self.cells.iter().map(|cell| CellView::of(self, cell)).collect()
    }
}

impl<'a> CellView<'a> {
    fn of(report: &Report, cell: &'a CellReport) -> Self {
        let counts = cell.counts;
        let measured = |shown: String| if counts.is_evidence() { shown } else { "–".to_owned() };
        Self {
            cell,
            title: report.title_of(cell),
            rating: Rating::of(
                cell.verdict,
                counts,
                cell.whole,
                report.require,
                cell.partial_miss(report.require),
            ),
            meets_require: cell.meets_require.filter(|_| cell.whole),
            passed: text::thousands(counts.passed),
            trials: text::thousands(counts.trials),
            parsed: measured(text::percent(counts.parsed, counts.trials)),
            lower: measured(report.shown(cell.lower)),
            upper: measured(report.shown(cell.upper)),
            losses: losses(cell),
            facts: facts(report, cell),
            parts: CellSlices::of(report, cell).parts(),
            shapes: cell
                .shapes
                .iter()
                .filter(|_| cell.has_drifted())
                .map(|shape| shape_row(shape, counts))
                .collect(),
            nulls: cell
                .nulls
                .iter()
                .filter(|_| report.day.is_some())
                .map(|null| null_row(null, counts))
                .collect(),
            fields: cell.fields.iter().map(field_row).collect(),
            perturbed: cell.perturbed.iter().map(Perturbed::row).collect(),
            near_miss: cell.near_miss.as_ref().map(|it| (it.sentence(report, counts), &it.lines[..])),
            lists: cell.lists.iter().map(ListReport::view).collect(),
            wrong_values: values::wrong_values(cell),
            wrong_values_note: values::sampling_note(cell),
            confused_values: values::confusions(cell),
            tool_steps: cell.tools.iter().flat_map(ToolReport::step_rows).collect(),
            confusions: cell.tools.iter().flat_map(ToolReport::confusion_rows).collect(),
            repairs: cell.repair.attempts.iter().map(|attempt| repair_row(report, cell, attempt)).collect(),
        }
    }
}

fn shape_row(shape: &ShapeShare, counts: Counts) -> Row<'_, ShapeShare> {
    let rate = share(shape.count, counts.parsed, shape.lower, shape.upper);
    let detail = text::one_line(&shape.example.split_whitespace().collect::<Vec<_>>().join(" "), 62);
    Row { item: shape, sentence: format!("{rate}: {}", shape.difference), rate, detail }
}

fn null_row(null: &NullRate, counts: Counts) -> Row<'_, NullRate> {
    let rate = share(null.count, counts.parsed, null.lower, null.upper);
    let sentence =
        format!("{}: null in {rate} of {}", null.path, text::count(counts.parsed, "parsed answer"));
    Row { item: null, rate, detail: String::new(), sentence }
}

fn field_row(field: &FieldAccuracy) -> Row<'_, FieldAccuracy> {
    let rate = share(field.right, field.checked, field.lower, field.upper);
    let errors = listed([
        (field.wrong_value, "wrong"),
        (field.invented, "invented"),
        (field.silent_null, "silent null"),
        (field.placeholder, "placeholder"),
    ]);
    let mut sentence =
        format!("{}: {rate} right, of {}", field.path, text::count(field.checked, "conformant answer"));
    sentence.extend(errors.iter().map(|errors| format!("; {errors}")));
    Row { item: field, rate, detail: errors.unwrap_or_default(), sentence }
}

fn repair_row<'a>(report: &Report, cell: &CellReport, repair: &'a RepairAttempt) -> Row<'a, RepairAttempt> {
    let [rate, lower, upper] = [repair.rate, repair.lower, repair.upper].map(|value| report.shown(value));
    let rate = format!("{rate} ({lower}–{upper})");
    let costs = [
        (repair.tokens.total() > 0).then(|| text::count(repair.tokens.total(), "token")),
        Some(text::duration(repair.time_ms)),
        repair.cost.map(|cost| format!("cost {}", report.shown_cost(cell, cost))),
        (repair.unmeasured > 0).then(|| format!("{} unmeasured", repair.unmeasured)),
    ];
    let detail = costs.into_iter().flatten().collect::<Vec<_>>().join(", ");
    let RepairAttempt { attempt, rescued, attempted, .. } = repair;
    let sentence = format!("{attempt}: rescued {rescued} of {attempted}, to a rate of {rate}; {detail}");
    Row { item: repair, rate, detail, sentence }
}

impl Perturbed {
    pub(crate) fn row(&self) -> Row<'_, Self> {
        let (edit, fault) = self.words();
        let detail = listed([(self.skipped, "skipped"), (self.unanswered, "unanswered or without JSON")]);
        let (rate, result) = match self.chances {
            0 => ("–".to_owned(), "no answer to judge".to_owned()),
            chances => {
                let rate = share(self.count, chances, self.lower, self.upper);
                (rate.clone(), format!("{fault} in {}, {rate}", text::out_of(self.count, chances)))
            }
        };
        let mut sentence = format!("{} {edit}: {result}", self.path);
        sentence.extend(detail.iter().map(|detail| format!("; {detail}")));
        Row { item: self, rate, detail: detail.unwrap_or_default(), sentence }
    }
}

impl NearMiss {
    /// It leads up to the lines.
    pub(crate) fn sentence(&self, report: &Report, counts: Counts) -> String {
        format!(
            "Only {} is wrong in {} of {}. With these lines in the campaign, {} would pass ({}, lower bound {}):",
            self.kinds_in_words(),
            text::thousands(self.answers),
            text::count(counts.sample().failed(), "failed answer"),
            text::out_of(self.passed, counts.trials),
            text::percent(self.passed, counts.trials),
            report.shown(self.lower),
        )
    }
}
