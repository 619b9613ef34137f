//! `regrade`: a stored run's first answers, under new schemas, checks or expectations.

use std::collections::HashMap;

use futures_util::{future::try_join_all, try_join};
use probity_campaign::{CaseFile, CaseWriter, Grading};
use probity_domain::{
    Answer, CallFacts, Case, CaseSet, CellLabel, CellProgress, Counts, Fault, FaultKind, Finish, Mode,
    Outline, Recorded, Run, RunCell, RunId, RunKind, SchemaVersion, Status, text::one_line,
};
use probity_store::{Store, TrialFilter, TrialRecord};
use serde_json::Map;

use crate::{
    AuditError, Result,
    cases::{Cases, Logged, Match, add_logged_variables},
    graded::Graded,
    grader::Grader,
    request::LoggedRequest,
    survey::Survey,
    writer::{Item, RunWriter},
};

const CASES_AT_ONCE: usize = 32;
const PAGE: u32 = 256;

pub async fn regrade(store: &Store, mut grading: Grading, source: &Run) -> Result<Graded> {
    if source.kind.is_day() {
        return Err(AuditError::Refused(format!(
            "{} is a day of production calls, which keeps its failures and only a sample of its passes, so a regrade \
             would give a false rate. Audit the log again, or regrade the audit",
            source.id
        )));
    }
    let transaction = store.read().await?;
    if source.status_at(transaction.now()) == Status::Running {
        let message = format!("run {} is still running; wait for it, or cancel it", source.id);
        return Err(AuditError::Refused(message));
    }
    let (old, old_cells) = (transaction.plan_of(source).await?, transaction.cells(source.id).await?);
    drop(transaction);
    let has_tools = |schemas: &[SchemaVersion]| schemas.iter().any(|schema| schema.tools.is_some());
    if has_tools(&old.schemas) && !has_tools(&grading.schemas) {
        return Err(AuditError::Refused(
            "this run graded tool calls, so it takes a `--campaign` with `tools`".to_owned(),
        ));
    }
    // The run's labels stay, and mean what they did.
    if grading.cases.is_empty() && grading.checks.matching.is_empty() {
        grading.checks.matching = old.checks.matching;
    }

    let mut grader = Grader::compile(&grading)?;
    let renewal = Renewal::of(Cases::take(&mut grading)?, store, &old.cases).await?;
    let warning = match Survey::is_needed(&grader, &renewal.listed) {
        true => survey(Pages::of(store, source), &mut grader, &renewal).await?,
        false => None,
    };
    let cases = if renewal.planned.is_empty() { &renewal.listed.file } else { &renewal.planned };
    let Outline { trials, cases: case_count, has_cases, simulated, seed, .. } = source.outline;
    let outline = |new: Outline| Outline {
        trials,
        cases: case_count,
        has_cases,
        simulated,
        seed,
        source: Some(source.id),
        ..new
    };
    let mut writer =
        RunWriter::start(store, RunKind::Regrade, grading, &renewal.planned, grader, outline).await?;

    let reading = async {
        let targets = old_cells.iter().map(|old| new_cells(&mut writer, old, &old_cells, &cases.set));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        let (mut pages, mut ordinals) = (Pages::of(store, source), vec![0; old_cells.len()]);
        while let Some(records) = pages.next().await? {
            for record in &records {
                let (trial, old) = (&record.trial, record.trial.cell as usize);
                let found = renewal.case_of(record, &mut writer.grader)?;
                let obstacle =
                    record.answer().and_then(|answer| writer.grader.obstacle(answer, &found, trial.time));
                let answer = match (&obstacle, record.answer()) {
                    (Some(cause), _) => {
                        Err(Fault::new(FaultKind::Unreadable, format!("{}: {cause}", place_of(record))))
                    }
                    (None, Some(answer)) => Ok(with_its_call(answer, old_cells[old].label.mode)),
                    (None, None) => Err(fault_of(record)),
                };
                let facts = record.deciding_call().map(|call| &call.facts);
                let place = (ordinals[old], old_cells.len());
                ordinals[old] += 1;
                for cell in &targets[old] {
                    let item = Item {
                        answer: answer.clone(),
                        is_unchecked: obstacle.is_some(),
                        facts: facts.filter(|facts| **facts != CallFacts::default()).cloned(),
                        missed_deadline: record.missed_deadline(),
                        case: &found.case,
                        case_index: trial.case_index,
                        listed: found.positions.first().copied(),
                        keeps_case: renewal.planned.is_empty(),
                        time: trial.time,
                        charted_as: None,
                        requested_model: None,
                        // The first run counted no repeats where its endpoint reuses ids.
                        ids_are_unique: old_cells[old].counts.replayed > 0,
                        place,
                    };
                    writer.add(*cell, item).await?;
                }
            }
        }
        Ok(())
    };
    let reading = reading.await;
    Ok(Graded::new(writer.finish(reading).await?, warning))
}

async fn survey(mut pages: Pages<'_>, grader: &mut Grader, renewal: &Renewal) -> Result<Option<String>> {
    let mut survey = Survey::default();
    // A run may have ended before it came to some of its cases.
    survey.matched.extend(renewal.positions.iter().flatten());
    // The labels that a run had stand in for those of a few cases that were removed, never for all.
    let keeps_old_labels = renewal.planned.is_empty() || renewal.positions.iter().any(Option::is_some);
    while let Some(records) = pages.next().await? {
        for record in &records {
            let Match { case, positions, .. } = renewal.case_of(record, grader)?;
            survey.matched.extend(&positions);
            let Some(answer) = record.answer() else { continue };
            let is_matched = !positions.is_empty() || keeps_old_labels && !case.expect.is_empty();
            survey.note_answer(is_matched, || place_of(record));
            survey.note_variables(grader, answer, &case, record.trial.time);
        }
    }
    survey.conclude(&renewal.listed, grader)
}

fn place_of(record: &TrialRecord) -> String {
    format!("trial {} with the id `{}`", record.trial.lease.trial, one_line(&record.trial.case_id, 60))
}

/// A run's trials, in order.
struct Pages<'a> {
    store: &'a Store,
    run: RunId,
    filter: TrialFilter,
}

impl<'a> Pages<'a> {
    fn of(store: &'a Store, run: &Run) -> Self {
        Self { store, run: run.id, filter: TrialFilter { limit: PAGE, ..TrialFilter::default() } }
    }

    async fn next(&mut self) -> Result<Option<Vec<TrialRecord>>> {
        let transaction = self.store.read().await?;
        let (run, records) =
            try_join!(transaction.run(self.run), transaction.trials(self.run, &self.filter))?;
        if run.is_none_or(|run| run.progress.pruned) {
            return Err(AuditError::Refused(format!("run {} was pruned meanwhile", self.run)));
        }
        let Some(last) = records.last() else { return Ok(None) };
        self.filter.from = last.trial.lease.trial + 1;
        Ok(Some(records))
    }
}

/// 0.1.0 stored a tool call's arguments as plain text, which would now be searched for JSON like prose.
fn with_its_call(answer: &Answer, mode: Mode) -> Answer {
    let is_a_call = mode == Mode::Tool && matches!(answer.finish, Finish::Stop | Finish::Length);
    if !is_a_call || !answer.tool_calls.is_empty() || answer.text.trim_ascii().is_empty() {
        return answer.clone();
    }
    let mut call = Answer { text: Vec::new(), ..answer.clone() };
    call.add_tool_call(None, true, &answer.text);
    call
}

fn fault_of(record: &TrialRecord) -> Fault {
    let gone = || Fault::new(FaultKind::Unreadable, "its answer is no longer stored");
    record.trial.result.fault().cloned().unwrap_or_else(gone)
}

/// An old cell's answers go to the new schema of the same name or, where there is none, to every one.
fn new_cells(writer: &mut RunWriter, old: &RunCell, all: &[RunCell], cases: &CaseSet) -> Result<Vec<usize>> {
    let schemas = &writer.plan.schemas;
    let namesake = schemas.iter().position(|schema| schema.name == old.label.schema);
    // Answers that were asked for under different schemas must not be pooled.
    let is_ambiguous = namesake.is_none() && all.iter().any(|other| other.label.schema != old.label.schema);
    let suffix = if is_ambiguous { format!(" (asked with {})", old.label.schema) } else { String::new() };
    let chosen = namesake.map_or(0..schemas.len(), |position| position..position + 1);
    let cell = |schema: usize| {
        let name = format!("{}{suffix}", writer.plan.schemas[schema].name);
        let Counts { method, stopped_early, .. } = old.counts;
        let counts = Counts { method, stopped_early, ..Counts::default() };
        // Answers that an audit could not check were not stored, so they stay unchecked.
        let stopped = old.progress.stopped.clone().filter(|fault| fault.kind == FaultKind::Unreadable);
        let CellProgress { greedy, retried, .. } = old.progress;
        let progress = CellProgress { schema, greedy, retried, stopped, ..CellProgress::default() };
        writer.cell(CellLabel { schema: name, ..old.label.clone() }, counts, progress, cases)
    };
    chosen.map(cell).collect()
}

/// What the new campaign's cases make of the run's.
struct Renewal {
    listed: Cases,
    /// The cases of the run's plan, with the new labels. An audit has none.
    planned: CaseFile,
    /// Where each of those stands among the new cases.
    positions: Vec<Option<usize>>,
}

impl Renewal {
    /// Each old case becomes the new one with the same input, as ids by position move when a file is edited.
    /// An answer is never held to the expectations of an input that the model did not see.
    async fn of(listed: Cases, store: &Store, old_cases: &CaseSet) -> Result<Self> {
        let (mut by_id, mut by_input) = (HashMap::new(), HashMap::new());
        for (position, case) in listed.file.iter_unlabelled().enumerate() {
            let case = case?;
            by_input.insert(case.input(), position);
            by_id.insert(case.id, position);
        }
        let (mut planned, mut positions) = (CaseWriter::default(), Vec::new());
        for some in Vec::from_iter(0..old_cases.count as u32).chunks(CASES_AT_ONCE) {
            let transaction = store.read().await?;
            let cases =
                try_join_all(some.iter().map(|position| transaction.case(old_cases, *position))).await?;
            for old in cases.into_iter().flatten() {
                let found = match (by_id.get(&old.id), by_input.get(&old.input())) {
                    (Some(namesake), _) if has_same_input(&old, &listed.file.get(*namesake)?) => {
                        Some(*namesake)
                    }
                    (Some(_), None) => {
                        return Err(AuditError::Refused(format!(
                            "the input of case `{}` has changed since the run, so it takes a new run",
                            old.id
                        )));
                    }
                    (_, same_input) => same_input.copied(),
                };
                if found.is_none()
                    && Recorded::of(&old)
                        .is_ok_and(|it| it.is_some_and(|it| it.contract.is_some() && !it.logged))
                {
                    return Err(AuditError::Refused(format!(
                        "request `{}` brought its own contract, so it takes a `--campaign` whose `requests` hold it",
                        old.id
                    )));
                }
                planned.add(&match found {
                    Some(new) => Case { id: old.id, ..listed.file.get(new)? },
                    None => old,
                })?;
                positions.push(found);
            }
        }
        Ok(Self { listed, planned: planned.finish(), positions })
    }

    /// A logged line keeps its own case, beneath the labels that the new campaign has for it.
    fn case_of(&self, record: &TrialRecord, grader: &mut Grader) -> Result<Match> {
        let trial = &record.trial;
        if let Some(found) = self.positions.get(trial.case_index as usize) {
            let case = self.planned.get(trial.case_index as usize)?;
            return Ok(Match { case, positions: Vec::from_iter(*found), ..Match::default() });
        }
        let Case { mut variables, expect: stored, .. } = trial.logged_case.clone().unwrap_or_default();
        let request = LoggedRequest::take_stored(&mut variables);
        let mut expect = Map::new();
        let misfit = grader.adopt_labels(&mut variables, &mut expect);
        expect.extend(stored);
        let line = Logged {
            id: Some(&trial.case_id),
            variables: &variables,
            has_labels: !expect.is_empty(),
            request: request.as_ref(),
        };
        let Match { mut case, positions, misfit: of_case, .. } = self.listed.find(&line)?;
        expect.retain(|path, _| !case.expect.contains_key(path));
        // The schema may have changed under the labels that stay.
        let misfit = misfit.or(of_case).or_else(|| grader.labels.fit(&mut expect).err());
        expect.append(&mut case.expect);
        add_logged_variables(&mut case, variables);
        if let Some(request) = request {
            request.add_to(&mut case, |name| grader.knows(name));
        }
        Ok(Match {
            case: Case { id: trial.case_id.clone(), expect, ..case },
            positions,
            misfit,
            ..Match::default()
        })
    }
}

/// A variable such as `expected` may have become a label since the run, so only those that both have are compared.
fn has_same_input(old: &Case, new: &Case) -> bool {
    let mut shared =
        old.variables.iter().filter_map(|(name, value)| Some((value, new.variables.get(name)?))).peekable();
    (old.variables.is_empty() || shared.peek().is_some()) && shared.all(|(old, new)| old == new)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_that_were_stored_as_text_are_graded_as_a_call() {
        let stored = Answer::of("{}{}");
        let call = with_its_call(&stored, Mode::Tool);
        assert_eq!(call.arguments_of(&call.tool_calls[0]), b"{}{}");
        assert_eq!(with_its_call(&call, Mode::Tool), call);
        assert_eq!(with_its_call(&stored, Mode::Json), stored);
        let message = Answer { finish: Finish::NoToolCall, ..stored };
        assert_eq!(with_its_call(&message, Mode::Tool), message);
    }
}
