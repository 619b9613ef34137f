//! The cases of a run that a [`CaseQuery`] leaves, as a page of the grid or as a case file.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
};

use futures_util::{Stream, stream, try_join};
use probity_domain::{Case, CaseSet, CaseTraits, Run, RunCell, Square, Tally, TallyCount, text};
use probity_report::{
    CaseGrid, CaseGroup, CaseQuery, GridColumn, GridFilters, GridRow, Reason, RunSquares, RunSummary,
    case_holds, distinct,
};
use probity_store::{Store, Transaction};

use crate::{QueryError, case_file::CaseLines};

/// A log's grid is made from its trials, in memory.
const MAX_LOGGED_LINES: u64 = 200_000;
const CASES_AT_ONCE: usize = 256;
const MAX_OPTIONS: usize = 200;

type Result<T> = std::result::Result<T, QueryError>;

pub async fn case_grid(transaction: &Transaction, run: &Run, query: &CaseQuery) -> Result<CaseGrid> {
    let found = Found::read(transaction, run, query).await?;
    let matching = found.matching(transaction, query).await?;
    let page = query.page.unwrap_or(1).clamp(1, matching.len().div_ceil(CaseGrid::PAGE).max(1));
    let shown = Vec::from_iter(matching.iter().skip((page - 1) * CaseGrid::PAGE).take(CaseGrid::PAGE));
    let cases = found.source.cases(transaction, &Vec::from_iter(shown.iter().map(|row| row[0].case))).await?;

    let filters = found.filters();
    let mut columns = filters.cells.clone();
    columns.retain(|column| query.cell.is_empty() || query.cell.contains(&column.cell));
    GridColumn::narrow(&mut columns, &matching);
    let count = |group: CaseGroup| found.rows().filter(|row| group.holds(row)).count() as u64;
    Ok(CaseGrid {
        run: RunSummary::of(run, &found.results.cells, transaction.now()),
        against: query.against,
        measured: count(CaseGroup::All),
        matching: matching.len() as u64,
        fail_everywhere: count(CaseGroup::FailsEverywhere),
        models_disagree: count(CaseGroup::ModelsDisagree),
        compared: found.rows().filter(|row| row.iter().any(|square| square.before.is_some())).count() as u64,
        page,
        rows: shown.iter().zip(&cases).map(|(row, case)| GridRow::new(case, row, &columns)).collect(),
        columns,
        filters,
    })
}

/// As JSON Lines, in the grid's order. It holds no snapshot for a slow reader.
pub async fn case_file(
    store: Store,
    run: &Run,
    query: &CaseQuery,
) -> Result<impl Stream<Item = Result<Vec<u8>>> + use<>> {
    let transaction = store.read().await?;
    let found = Found::read(&transaction, run, query).await?;
    let keys = Vec::from_iter(found.matching(&transaction, query).await?.iter().map(|row| row[0].case));
    let pieces = Vec::from_iter(keys.chunks(CASES_AT_ONCE).map(<[_]>::to_vec)).into_iter();
    let start = (store, found.source, pieces, CaseLines::default());
    Ok(stream::try_unfold(start, |(store, source, mut pieces, mut lines)| async move {
        let Some(keys) = pieces.next() else { return Ok(None) };
        let cases = source.cases(&store.read().await?, &keys).await?;
        let piece = cases
            .into_iter()
            .zip(keys)
            .filter_map(|(case, key)| lines.line(case, format!("{}-{key}", source.run.id)));
        let piece = piece.collect::<String>().into_bytes();
        Ok(Some((piece, (store, source, pieces, lines))))
    }))
}

/// Where a run's cases are stored: in its set or, for a log, with its trials.
struct Source {
    run: Run,
    set: CaseSet,
}

impl Source {
    async fn of(transaction: &Transaction, run: &Run) -> Result<Self> {
        let refusal = match run {
            _ if run.kind.is_day() => "is a day of production calls, which keeps only a sample of them",
            _ if run.progress.pruned => "was pruned",
            _ => return Ok(Self { run: run.clone(), set: transaction.plan_of(run).await?.cases }),
        };
        Err(QueryError::Unknown(format!("{} {refusal}, so it has no results by case", run.id)))
    }

    async fn results(&self, transaction: &Transaction, with_names: bool) -> Result<RunSquares> {
        let id = self.run.id;
        if !self.run.outline.is_of_log() {
            let names =
                async { if with_names { transaction.case_names(&self.set).await } else { Ok(Vec::new()) } };
            let (cells, squares, names) = try_join!(transaction.cells(id), transaction.squares(id), names)?;
            return Ok(RunSquares { cells, squares, names });
        }
        let cells = transaction.cells(id).await?;
        if cells.iter().map(|cell| cell.counts.trials).sum::<u64>() > MAX_LOGGED_LINES {
            let limit = text::thousands(MAX_LOGGED_LINES);
            return Err(QueryError::Unknown(format!(
                "a log of over {limit} lines has no grid of cases; read its trials"
            )));
        }
        let (squares, names) = transaction.logged_squares(id).await?;
        Ok(RunSquares { cells, squares, names })
    }

    /// In the order of `keys`, which are as in a [`Square`].
    async fn cases(&self, transaction: &Transaction, keys: &[u64]) -> Result<Vec<Case>> {
        let mut cases: HashMap<_, _> = if self.run.outline.is_of_log() {
            let trials = transaction.kept_trials(self.run.id, keys.iter().copied().collect()).await?;
            trials
                .into_iter()
                .map(|trial| {
                    (trial.lease.trial, Case { id: trial.case_id, ..trial.logged_case.unwrap_or_default() })
                })
                .collect()
        } else {
            transaction.cases_at(&self.set, keys).await?.into_iter().collect()
        };
        let gone = || QueryError::Unknown(format!("run {} was pruned meanwhile", self.run.id));
        keys.iter().map(|key| cases.remove(key).ok_or_else(gone)).collect()
    }
}

/// A run's squares in the chosen cells.
struct Found {
    source: Source,
    results: RunSquares,
    failures: Vec<TallyCount>,
}

impl Found {
    async fn read(transaction: &Transaction, run: &Run, query: &CaseQuery) -> Result<Self> {
        if query.against.is_none() && query.show.is_some_and(CaseGroup::takes_earlier_run) {
            return Err(QueryError::Unknown(
                "`broke` and `fixed` take an earlier run in `against`".to_owned(),
            ));
        }
        let source = Source::of(transaction, run).await?;
        let with_names = query.against.is_some() || query.slice.is_some() || !query.id.is_empty();
        let mut results = source.results(transaction, with_names).await?;
        if query.cell.iter().any(|cell| *cell as usize >= results.cells.len()) {
            return Err(QueryError::Unknown(format!(
                "this run's cells are numbered 0 to {}",
                results.cells.len().saturating_sub(1)
            )));
        }
        let is_chosen = |cell: u32| query.cell.is_empty() || query.cell.contains(&cell);
        results.squares.retain(|square| is_chosen(square.cell));
        if let Some(id) = query.against {
            let earlier = transaction
                .run(id)
                .await?
                .ok_or_else(|| QueryError::Unknown(format!("there is no run {id}")))?;
            results.set_against(&Source::of(transaction, &earlier).await?.results(transaction, true).await?);
        }
        let chosen =
            results.cells.iter().filter(|cell| is_chosen(cell.index)).map(|cell| (run.id, cell.index));
        let failures = transaction.failure_tallies(&Vec::from_iter(chosen)).await?;
        Ok(Self { source, results, failures })
    }

    fn rows(&self) -> impl Iterator<Item = &[Square]> {
        self.results.squares.chunk_by(|one, next| one.case == next.case)
    }

    /// The filters that read least come first.
    async fn matching(&self, transaction: &Transaction, query: &CaseQuery) -> Result<Vec<&[Square]>> {
        let mut rows = Vec::from_iter(self.rows().filter(|row| query.show.unwrap_or_default().holds(row)));
        let (is_log, names) = (self.source.run.outline.is_of_log(), &self.results.names);
        let slice = query.slice.as_deref().map(|written| self.slice(written)).transpose()?;
        let is_in_slice = |traits: &CaseTraits| {
            slice.as_ref().is_none_or(|(variable, value)| traits.value_of(variable) == value)
        };

        if !query.id.is_empty() || slice.is_some() && !is_log {
            let named = names.iter().filter(|name| {
                (query.id.is_empty() || query.id.contains(&name.id)) && (is_log || is_in_slice(&name.traits))
            });
            let named: HashSet<_> = named.map(|name| name.case).collect();
            rows.retain(|row| named.contains(&row[0].case));
        }
        if query.field.is_some() || query.reason.is_some() {
            let failed = self.failed_cases(transaction, query).await?;
            rows.retain(|row| failed.contains(&row[0].case));
        }
        let text = query.text.as_ref().map(|text| text.trim().to_lowercase());
        if text.is_some() || slice.is_some() && is_log {
            let mut kept = Vec::new();
            for some in rows.chunks(CASES_AT_ONCE) {
                let cases = self
                    .source
                    .cases(transaction, &Vec::from_iter(some.iter().map(|row| row[0].case)))
                    .await?;
                let is_wanted = |case: &Case| {
                    text.as_ref().is_none_or(|text| case_holds(case, text))
                        && (!is_log
                            || is_in_slice(&CaseTraits { slices: case.slices(), labelled: Vec::new() }))
                };
                kept.extend(some.iter().zip(&cases).filter(|(_, case)| is_wanted(case)).map(|(row, _)| *row));
            }
            rows = kept;
        }
        query.order.unwrap_or_default().sort(&mut rows);
        Ok(rows)
    }

    async fn failed_cases(&self, transaction: &Transaction, query: &CaseQuery) -> Result<HashSet<u64>> {
        let is_wanted = |tally: &&Tally| {
            query.reason.as_ref().is_none_or(|reason| reason.0 == **tally)
                && query.field.as_deref().is_none_or(|field| field_of(tally) == Some(field))
        };
        let reasons = distinct(self.failures.iter().map(|count| &count.tally).filter(is_wanted));
        let mut failed = transaction.failed_for(self.source.run.id, &reasons).await?;
        failed.retain(|(cell, ..)| query.cell.is_empty() || query.cell.contains(cell));
        if !self.source.run.outline.is_of_log() {
            return Ok(failed.into_iter().map(|(_, position, _)| position).collect());
        }
        let ids: HashSet<_> = failed.into_iter().map(|(.., id)| id).collect();
        Ok(self.results.names.iter().filter(|name| ids.contains(&name.id)).map(|name| name.case).collect())
    }

    fn slice(&self, written: &str) -> Result<(String, String)> {
        let known = slices(&self.results.cells);
        let example = known
            .first()
            .map_or("it has none".to_owned(), |(variable, value)| format!("try `{variable}={value}`"));
        let unknown = || {
            QueryError::Unknown(format!("this run has no slice `{}`; {example}", text::one_line(written, 80)))
        };
        known
            .into_iter()
            .find(|(variable, value)| format!("{variable}={value}") == written)
            .ok_or_else(unknown)
    }

    fn filters(&self) -> GridFilters {
        let mut totals = BTreeMap::<_, u64>::new();
        self.failures.iter().for_each(|count| *totals.entry(&count.tally).or_default() += count.count);
        let mut reasons = Vec::from_iter(totals);
        reasons.sort_by_key(|(_, count)| Reverse(*count));
        let fields = distinct(reasons.iter().filter_map(|(tally, _)| field_of(tally)));
        GridFilters {
            cells: GridColumn::all_of(&self.results.cells),
            slices: slices(&self.results.cells),
            fields: fields.into_iter().take(MAX_OPTIONS).map(str::to_owned).collect(),
            reasons: reasons.into_iter().take(MAX_OPTIONS).map(|(tally, _)| Reason(tally.clone())).collect(),
        }
    }
}

fn field_of(tally: &Tally) -> Option<&str> {
    let Tally::Failure { path, .. } = tally else { return None };
    Some(path.as_str()).filter(|path| !path.is_empty())
}

fn slices(cells: &[RunCell]) -> Vec<(String, String)> {
    let variables = cells.iter().flat_map(|cell| &cell.progress.subtotals.variables);
    let all = variables.flat_map(|variable| {
        variable.slices.keys().map(move |value| (!variable.is_asked, &variable.name, value))
    });
    BTreeSet::from_iter(all)
        .into_iter()
        .map(|(_, variable, value)| (variable.clone(), value.clone()))
        .collect()
}
