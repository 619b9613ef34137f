//! What people are shown of slices, required fields and doubtful labels.

use probity_domain::{DoubtfulLabel, Verdict, text};

use crate::{CellReport, CellSlices, FieldRequirement, Report, Slice, WeakSlice, distinct};

/// A slice, or a field that `require` holds.
#[derive(Clone, Debug, PartialEq)]
pub struct PartView {
    pub title: String,
    pub passed: u64,
    pub trials: u64,
    /// `24 / 36`.
    pub score: String,
    pub lower: String,
    pub upper: String,
    /// The bound that it is held to, and whether it meets it. Judged only where its cell is whole.
    pub required: Option<(f64, bool)>,
    pub is_weak: bool,
}

impl PartView {
    fn new(title: String, [passed, trials]: [u64; 2], bounds: [f64; 2], require: Option<f64>) -> Self {
        let shown =
            |bound| if trials == 0 { "–".to_owned() } else { text::rate(bound, &Verdict::marks(require)) };
        let [lower, upper] = bounds.map(shown);
        let score = format!("{} / {}", text::thousands(passed), text::thousands(trials));
        Self { title, passed, trials, score, lower, upper, required: None, is_weak: false }
    }

    fn of_slice(slice: &Slice, weak: &[WeakSlice], require: Option<f64>, whole: bool) -> Self {
        Self {
            required: require.zip(slice.meets_require).filter(|_| whole),
            is_weak: weak.iter().any(|weak| weak.is(slice)),
            ..Self::new(slice.title(), [slice.passed, slice.trials], [slice.lower, slice.upper], require)
        }
    }

    fn of_field(field: &FieldRequirement, whole: bool) -> Self {
        let (title, required) = (format!("field {}", field.path), Some(field.required));
        Self {
            required: whole.then_some((field.required, field.meets_require)),
            ..Self::new(title, [field.passed, field.trials], [field.lower, field.upper], required)
        }
    }

    pub fn misses(&self) -> bool {
        matches!(self.required, Some((_, false)))
    }

    /// `misses 0.85, clearly weaker`. It may be empty.
    pub fn note(&self) -> String {
        let required =
            self.required.map(|(bound, meets)| format!("{} {bound}", if meets { "meets" } else { "misses" }));
        let weak = self.is_weak.then(|| "clearly weaker".to_owned());
        required.into_iter().chain(weak).collect::<Vec<_>>().join(", ")
    }
}

impl CellSlices {
    pub(crate) fn of(report: &Report, cell: &CellReport) -> Self {
        Self {
            cell: cell.cell,
            title: report.title_of(cell),
            require: report.require,
            whole: cell.whole,
            slices: cell.slices.clone(),
            required_fields: cell.required_fields.clone(),
            weak_slices: cell.weak_slices.clone(),
        }
    }

    pub(crate) fn parts(&self) -> Vec<PartView> {
        let slices = self
            .slices
            .iter()
            .map(|slice| PartView::of_slice(slice, &self.weak_slices, self.require, self.whole));
        slices.chain(self.required_fields.iter().map(|field| PartView::of_field(field, self.whole))).collect()
    }
}

/// Cells side by side, with a row for each slice and required field.
pub struct SliceGrid<'a> {
    pub cells: &'a [CellSlices],
    /// A title, and a part for each cell that has it.
    pub rows: Vec<(String, Vec<Option<PartView>>)>,
}

impl<'a> SliceGrid<'a> {
    const MAX_CELLS: usize = 8;

    /// Of the first few cells, if there are two.
    pub fn of(cells: &'a [CellSlices]) -> Option<Self> {
        let cells = &cells[..cells.len().min(Self::MAX_CELLS)];
        let columns: Vec<_> = cells.iter().map(CellSlices::parts).collect();
        let row = |title: &str| {
            let parts = columns.iter().map(|parts| parts.iter().find(|part| part.title == title).cloned());
            (title.to_owned(), parts.collect())
        };
        let titles = distinct(columns.iter().flatten().map(|part| part.title.as_str()));
        (cells.len() > 1).then(|| Self { cells, rows: titles.into_iter().map(row).collect() })
    }
}

pub struct DoubtfulLabelView<'a> {
    pub label: &'a DoubtfulLabel,
    /// `all 3 models`, `2 of 3 models`.
    pub agreement: String,
}

impl Report {
    /// Of the cells that have any, best first.
    pub fn cell_slices(&self) -> Vec<CellSlices> {
        let sliced =
            self.cells.iter().filter(|cell| !cell.slices.is_empty() || !cell.required_fields.is_empty());
        sliced.map(|cell| CellSlices::of(self, cell)).collect()
    }

    /// What the list of doubtful labels is, in a sentence, and its rows.
    pub fn doubtful_label_views(&self) -> Option<(String, Vec<DoubtfulLabelView<'_>>)> {
        let models = distinct(self.cells.iter().map(|cell| cell.model.as_str())).len() as u64;
        let rows = self.doubtful_labels.iter().map(|label| {
            let agreement = match label.models {
                2 if models == 2 => "both models".to_owned(),
                all if all == models => format!("all {all} models"),
                some => format!("{some} of {models} models"),
            };
            DoubtfulLabelView { label, agreement }
        });
        let count = self.doubtful_label_count;
        let subject = if count == 1 {
            "1 label differs".to_owned()
        } else {
            format!("{} labels differ", text::thousands(count))
        };
        let lead = format!(
            "{subject} from an answer that the models agree on. Mend any that are wrong, then regrade the run."
        );
        (count > 0).then(|| (lead, rows.collect()))
    }
}
