//! A run's cases by its cells: which to show, and in what order.

use std::collections::HashMap;

use probity_domain::{Attachment, Case, CaseName, PromptVersion, Recorded, RunCell, RunId, Square, text};
use probity_stats::Sample;
use serde::Serialize;
use serde_json::Value;
use utoipa::ToSchema;

use crate::{
    CaseGroup, CaseOrder, Reason, RunSummary, cell_title,
    counterparts::{Identity, counterparts},
};

/// Rates this far apart differ: a pass and a failure do, and 10 of 10 and 9 of 10 do not.
const LARGE_GAP: f64 = 0.5;
const EXCERPT_CHARS: usize = 160;

#[derive(Serialize, ToSchema)]
pub struct CaseGrid {
    pub run: RunSummary,
    pub against: Option<RunId>,
    /// Best lower bound first, with their counts in the cases that the filters leave.
    pub columns: Vec<GridColumn>,
    /// Cases with a measured trial in these cells, and those of them that the filters leave.
    pub measured: u64,
    pub matching: u64,
    /// Of the measured ones.
    pub fail_everywhere: u64,
    pub models_disagree: u64,
    /// Those that the run of `against` measured too.
    pub compared: u64,
    pub page: usize,
    pub rows: Vec<GridRow>,
    #[serde(skip)]
    pub filters: GridFilters,
}

impl CaseGrid {
    pub const PAGE: usize = 50;
}

/// What a grid can be narrowed by.
#[derive(Default)]
pub struct GridFilters {
    pub cells: Vec<GridColumn>,
    /// Each as its variable and its value.
    pub slices: Vec<(String, String)>,
    /// Commonest first, like the reasons.
    pub fields: Vec<String>,
    pub reasons: Vec<Reason>,
}

#[derive(Clone, Serialize, ToSchema)]
pub struct GridColumn {
    pub cell: u32,
    pub title: String,
    pub passed: u64,
    pub trials: u64,
}

impl GridColumn {
    /// Best lower bound first.
    pub fn all_of(cells: &[RunCell]) -> Vec<Self> {
        let mut ranked = Vec::from_iter(cells.iter().map(|cell| (cell.counts.bounds().lower, cell)));
        ranked.sort_by(|left, right| right.0.total_cmp(&left.0));
        let column = |(_, cell): (f64, &RunCell)| Self {
            cell: cell.index,
            title: cell_title(cells.iter().map(|cell| cell.label.names()), cell.label.names()),
            passed: cell.counts.passed,
            trials: cell.counts.trials,
        };
        ranked.into_iter().map(column).collect()
    }

    /// Counts only the trials of `rows`.
    pub fn narrow(columns: &mut [Self], rows: &[&[Square]]) {
        let cells = columns.iter().map(|column| column.cell as usize + 1).max().unwrap_or(0);
        let mut sums = vec![Sample::default(); cells];
        for square in rows.iter().copied().flatten() {
            sums[square.cell as usize] = sums[square.cell as usize] + square.result;
        }
        for column in columns {
            Sample { passed: column.passed, trials: column.trials } = sums[column.cell as usize];
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct GridRow {
    pub id: String,
    /// The start of its variables.
    pub input: String,
    /// One for each column, and null where that cell did not measure the case.
    pub squares: Vec<Option<GridSquare>>,
}

#[derive(Clone, Copy, Serialize, ToSchema)]
pub struct GridSquare {
    pub passed: u64,
    pub trials: u64,
    /// In the run of `against`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub before: Option<Sample>,
    /// `broke` or `fixed`, where its pass rate has moved by half or more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub change: Option<CaseGroup>,
}

impl GridSquare {
    pub fn of(square: &Square) -> Self {
        Self {
            passed: square.result.passed,
            trials: square.result.trials,
            before: square.before,
            change: change(square),
        }
    }
}

impl GridRow {
    pub fn new(case: &Case, squares: &[Square], columns: &[GridColumn]) -> Self {
        let square = |column: &GridColumn| {
            let position = squares.binary_search_by_key(&column.cell, |square| square.cell).ok()?;
            Some(GridSquare::of(&squares[position]))
        };
        let own = case.variables.iter().filter(|(name, _)| !name.starts_with('$') && *name != "id");
        // A logged request's other variables are only what the log said of the call.
        let request = case
            .variables
            .get(PromptVersion::MESSAGES)
            .filter(|_| case.variables.contains_key(Recorded::VARIABLE));
        let input =
            request.map_or_else(|| Vec::from_iter(own.map(|(_, value)| excerpt(value))).join(" · "), excerpt);
        Self {
            id: case.id.clone(),
            input: text::one_line(&input, EXCERPT_CHARS),
            squares: columns.iter().map(square).collect(),
        }
    }
}

/// Of a conversation, its last turn.
fn excerpt(value: &Value) -> String {
    let last_turn = value.as_array().and_then(|turns| turns.last()?.get("content"));
    match (value, last_turn, Attachment::of(value)) {
        (_, _, Some(file)) => file.name,
        (_, Some(content), _) => excerpt(content),
        (Value::String(text), ..) => Vec::from_iter(text.split_whitespace().take(EXCERPT_CHARS)).join(" "),
        (other, ..) => text::one_line(&other.to_string(), EXCERPT_CHARS),
    }
}

/// Whether `text`, which is in lower case, is in a case's id or in one of its values.
pub fn case_holds(case: &Case, text: &str) -> bool {
    fn holds(value: &Value, text: &str) -> bool {
        match value {
            Value::String(own) => own.to_lowercase().contains(text),
            Value::Array(items) => items.iter().any(|item| holds(item, text)),
            Value::Object(members) => members.values().any(|member| holds(member, text)),
            other => other.to_string().contains(text),
        }
    }
    let variables = case.variables.iter().filter(|(name, _)| !name.starts_with('$'));
    case.id.to_lowercase().contains(text)
        || variables.chain(&case.expect).any(|(_, value)| holds(value, text))
}

fn change(square: &Square) -> Option<CaseGroup> {
    let gain = square.result.rate() - square.before?.rate();
    is_large(gain.abs()).then_some(if gain > 0.0 { CaseGroup::Fixed } else { CaseGroup::Broke })
}

fn is_large(gap: f64) -> bool {
    gap >= LARGE_GAP - 1e-9
}

impl CaseGroup {
    /// `row` is one case's squares.
    pub fn holds(self, row: &[Square]) -> bool {
        let rates = || row.iter().map(|square| square.result.rate());
        match self {
            Self::All => true,
            Self::Failing => row.iter().any(|square| square.result.failed() > 0),
            Self::FailsEverywhere => row.iter().all(|square| square.result.passed == 0),
            Self::ModelsDisagree => is_large(rates().fold(0.0, f64::max) - rates().fold(1.0, f64::min)),
            Self::Broke | Self::Fixed => row.iter().any(|square| change(square) == Some(self)),
        }
    }
}

impl CaseOrder {
    /// Rows that tie stay as they are.
    pub fn sort(self, rows: &mut [&[Square]]) {
        rows.sort_by_cached_key(|row| {
            let rates = || row.iter().map(|square| square.result.rate());
            let mean = rates().sum::<f64>() / row.len() as f64;
            let key = match self {
                Self::FailsEverywhere => mean,
                Self::ModelsDisagree => -rates().map(|rate| (rate - mean).powi(2)).sum::<f64>(),
                Self::Listed => 0.0,
            };
            // Rounded, so that the order of a sum breaks no tie.
            (key * 1e9).round() as i64
        });
    }
}

/// One of two runs whose cases are compared.
pub struct RunSquares {
    pub cells: Vec<RunCell>,
    pub squares: Vec<Square>,
    pub names: Vec<CaseName>,
}

impl RunSquares {
    /// Sets each square's `before` from the same input in the cell's counterpart.
    pub fn set_against(&mut self, earlier: &Self) {
        let found = counterparts(&earlier.identities(), &self.identities());
        let (mut by_id, mut by_input) = (HashMap::new(), HashMap::new());
        for name in &earlier.names {
            by_id.insert((&name.input, &name.id), name.case);
            by_input.entry(&name.input).or_insert(name.case);
        }
        let same =
            |name: &CaseName| by_id.get(&(&name.input, &name.id)).or(by_input.get(&name.input)).copied();
        let cases: HashMap<_, _> =
            self.names.iter().filter_map(|name| Some((name.case, same(name)?))).collect();
        for square in &mut self.squares {
            let key = cases
                .get(&square.case)
                .zip(found[square.cell as usize])
                .map(|(case, cell)| (*case, cell as u32));
            let position =
                key.and_then(|key| earlier.squares.binary_search_by_key(&key, |it| (it.case, it.cell)).ok());
            square.before = position.map(|position| earlier.squares[position].result);
        }
    }

    fn identities(&self) -> Vec<Identity<'_>> {
        self.cells.iter().map(|cell| (cell.label.names(), cell.label.revision.as_str())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(case: u64, passes: &[u64]) -> Vec<Square> {
        let square = |(cell, passed): (u32, &u64)| Square {
            case,
            cell,
            result: Sample { passed: *passed, trials: 10 },
            before: None,
        };
        (0..).zip(passes).map(square).collect()
    }

    #[test]
    fn a_case_that_is_flaky_in_every_cell_is_no_disagreement() {
        let all = [row(0, &[10, 10]), row(1, &[5, 5]), row(2, &[10, 1]), row(3, &[0, 0]), row(4, &[7, 2])];
        let sorted = |order: CaseOrder| {
            let mut rows = Vec::from_iter(all.iter().map(Vec::as_slice));
            order.sort(&mut rows);
            Vec::from_iter(rows.iter().map(|row| row[0].case))
        };
        assert_eq!(
            [CaseOrder::FailsEverywhere, CaseOrder::ModelsDisagree].map(sorted),
            [[3, 4, 1, 2, 0], [2, 4, 0, 1, 3]]
        );
        assert_eq!(all.map(|row| CaseGroup::ModelsDisagree.holds(&row)), [false, false, true, false, true]);
    }
}
