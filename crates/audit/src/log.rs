//! `audit`: each line of a log is graded against each schema.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    mem,
};

use probity_campaign::{CaseFile, Grading};
use probity_domain::{
    Answer, CallFacts, CellLabel, CellProgress, Counts, Fault, Finish, Millis, Mode, Outline, RunKind,
    SchemaVersion, short_hash, text,
};
use probity_logs::{Entry, Log, LogError, Unusable};
use probity_store::Store;

use crate::{
    AuditError, Result,
    cases::{Cases, Logged, Match, add_logged_variables},
    graded::Graded,
    grader::Grader,
    request::LoggedRequest,
    survey::Survey,
    writer::{Item, RunWriter},
};

const MAX_NAME_CHARS: usize = 120;
/// Bad lines that may come before the first good one.
const MAX_LEADING_BAD_LINES: usize = 1_000;
const NO_CONTRACT: &str = "no call in the log carries its own schema or tools; give the contract with `--schema FILE` or `--campaign FILE`";

/// A log that the campaign's labels and checks can apply to.
pub struct Audit {
    grading: Grading,
    grader: Grader,
    cases: Cases,
    log: Log,
    /// Says so, if the labels cover only a part of the log, or the log only a part of the labels.
    warning: Option<String>,
}

impl Audit {
    /// The log starts where `file` stands. With no file, it is standard input.
    pub fn open(file: Option<File>, mut grading: Grading) -> Result<Self> {
        let (mut grader, cases) = (Grader::compile(&grading)?, Cases::take(&mut grading)?);
        let (log, warning) = if Survey::is_needed(&grader, &cases) {
            let mut file = rereadable(file).map_err(LogError::Io)?;
            let start = file.stream_position().map_err(LogError::Io)?;
            let warning = survey(read_from(start, &mut file)?, &mut grader, &cases)?;
            (read_from(start, &mut file)?, warning)
        } else {
            (probity_logs::read(stream(file))?, None)
        };
        Ok(Self { grading, grader, cases, log, warning })
    }

    pub async fn run(self, store: &Store) -> Result<Graded> {
        let Self { grading, grader, cases, mut log, warning } = self;
        // Such a log holds all of a program's calls, and those that promise no JSON are none of the audit's business.
        let takes_own_contracts =
            grading.schemas.iter().all(SchemaVersion::is_absent) && cases.file.is_empty();
        let mut free_text = 0;
        let mut is_graded = |entry: &std::result::Result<Entry, LogError>| {
            let has_none =
                |entry: &Entry| takes_own_contracts && !is_bad(entry) && entry.contract_name().is_none();
            let is_left_out = entry.as_ref().is_ok_and(has_none);
            free_text += u64::from(is_left_out);
            !is_left_out
        };
        let leading = lead_in(&mut log.by_ref().filter(&mut is_graded))?;
        let mut rest = log.read_ahead().map_err(LogError::Io)?;
        let names = leading.last().map(names_of).unwrap_or_default();
        let simulated = leading.iter().any(|entry| entry.simulated);
        let outline = |outline| Outline { cases: 0, simulated, ..outline };
        let writer =
            RunWriter::start(store, RunKind::Audit, grading, &CaseFile::default(), grader, outline).await?;
        let mut graded = Graded::new(writer.run.id, warning);
        let mut reader = Reader { writer, cases, names };
        let reading = async {
            for entry in leading.into_iter().map(Ok).chain(rest.by_ref().filter(is_graded)) {
                reader.read(entry?, &mut graded).await?;
            }
            Ok(())
        };
        let reading = reading.await;
        let campaign = reader.writer.run.campaign.clone();
        reader.writer.finish(reading).await?;
        graded.events = probity_watch::review_audits(store, &campaign).await?;
        let left_out = rest.left_out;
        Ok(Graded {
            repeats: left_out.repeats,
            others: left_out.others,
            without_contract: free_text,
            ..graded
        })
    }
}

fn stream(file: Option<File>) -> Box<dyn Read + Send> {
    match file {
        Some(file) => Box::new(file),
        None => Box::new(io::stdin()),
    }
}

/// A pipe can be read only once, so it is copied to a file that has no name.
fn rereadable(file: Option<File>) -> io::Result<File> {
    match file {
        Some(file) if file.metadata()?.is_file() => Ok(file),
        pipe => {
            let mut copy = tempfile::tempfile()?;
            io::copy(&mut stream(pipe), &mut copy)?;
            copy.rewind()?;
            Ok(copy)
        }
    }
}

fn read_from(start: u64, file: &mut File) -> std::result::Result<Log, LogError> {
    file.seek(SeekFrom::Start(start))?;
    probity_logs::read(file.try_clone()?)
}

fn survey(log: Log, grader: &mut Grader, cases: &Cases) -> Result<Option<String>> {
    let mut survey = Survey::default();
    // The audit itself reports where a log breaks off.
    for mut entry in log.map_while(|entry| entry.ok()) {
        let Match { positions, case, misfit, .. } = join(&mut entry, grader, cases)?;
        survey.matched.extend(&positions);
        let Ok(answer) = &entry.answer else { continue };
        let place = || match &entry.id {
            Some(id) => format!("line {} with the id `{}`", entry.line, text::one_line(id, 60)),
            None => format!("line {}, which has no id", entry.line),
        };
        survey.note_answer(!positions.is_empty() || !case.expect.is_empty() || misfit.is_some(), place);
        survey.note_variables(grader, answer, &case, time_of(&entry).unwrap_or_default());
    }
    survey.conclude(cases, grader)
}

/// A line's own variables, labels and request, over those of the campaign's case.
pub(crate) fn join(entry: &mut Entry, grader: &mut Grader, cases: &Cases) -> Result<Match> {
    if let Some(output) = entry.unopened.take().filter(|output| grader.asks_for_the_shape_of(output)) {
        entry.answer = Ok(*output);
    }
    let (mut variables, mut own) = (mem::take(&mut entry.variables), mem::take(&mut entry.expect));
    let misfit = grader.adopt_labels(&mut variables, &mut own).or_else(|| grader.labels.fit(&mut own).err());
    let request = LoggedRequest::take_from(entry);
    let line = Logged {
        id: entry.id.as_deref(),
        variables: &variables,
        has_labels: !own.is_empty(),
        request: request.as_ref(),
    };
    let mut found = cases.find(&line)?;
    add_logged_variables(&mut found.case, variables);
    found.case.expect.extend(own);
    found.case.id = entry.id.as_deref().map(name).unwrap_or(found.case.id);
    let identity = serde_json::to_vec(&found.case).unwrap_or_default();
    if let Some(request) = request {
        request.add_to(&mut found.case, |name| grader.knows(name));
    }
    Ok(Match { misfit: misfit.or(found.misfit), identity, ..found })
}

fn time_of(entry: &Entry) -> Option<Millis> {
    entry.time.map(|time| time.as_millisecond())
}

/// The entries up to the first sound one that tells its cell. A log of bad lines is refused before a run is stored.
fn lead_in(log: &mut impl Iterator<Item = std::result::Result<Entry, LogError>>) -> Result<Vec<Entry>> {
    let mut leading = Vec::new();
    for entry in log.take(MAX_LEADING_BAD_LINES) {
        leading.push(entry?);
        if leading.last().is_some_and(|entry| !is_bad(entry) && tells_its_cell(entry)) {
            break;
        }
    }
    if leading.is_empty() {
        return Err(AuditError::Refused(NO_CONTRACT.to_owned()));
    } else if !leading.iter().all(is_bad) {
        return Ok(leading);
    }
    let first = leading.first().and_then(|entry| {
        Some(format!("; line {}: {}", entry.line, entry.answer.as_ref().err()?.fault.message))
    });
    Err(AuditError::Refused(format!("no line holds an answer{}", first.unwrap_or_default())))
}

fn is_bad(entry: &Entry) -> bool {
    entry.answer.as_ref().is_err_and(|unusable| unusable.is_bad_line)
}

/// An error, such as a line of a batch's error file, often names no model. It belongs with the answers around it.
pub(crate) fn tells_its_cell(entry: &Entry) -> bool {
    let is_reply = |answer: &Answer| {
        answer.finish == Finish::Stop || !answer.text.is_empty() && answer.finish != Finish::GenerationFailed
    };
    entry.model.is_some()
        || entry.answer.as_ref().is_ok_and(|answer| entry.prompt.is_some() || is_reply(answer))
}

pub(crate) fn names_of(entry: &Entry) -> [String; 2] {
    [
        entry.model.as_deref().map_or("unknown".to_owned(), name),
        entry.prompt.as_deref().map_or("default".to_owned(), name),
    ]
}

/// Short and printable. Two long names that start alike stay different, or their cells would be pooled.
fn name(written: &str) -> String {
    let shown = text::one_line(written, MAX_NAME_CHARS);
    if shown.chars().count() < MAX_NAME_CHARS {
        shown
    } else {
        format!("{shown}{:08x}", short_hash(&[written.as_bytes()]) as u32)
    }
}

struct Reader {
    writer: RunWriter,
    cases: Cases,
    /// The model and prompt of the line before, which take a line that does not tell its own.
    names: [String; 2],
}

impl Reader {
    async fn read(&mut self, mut entry: Entry, graded: &mut Graded) -> Result<()> {
        if tells_its_cell(&entry) {
            self.names = names_of(&entry);
        }
        let found = join(&mut entry, &mut self.writer.grader, &self.cases)?;
        let time = time_of(&entry).unwrap_or(self.writer.run.started_at);
        let answer = entry.answer.as_ref().ok();
        let unchecked = answer.and_then(|answer| self.writer.grader.obstacle(answer, &found, time));
        if let Some(cause) = &unchecked {
            entry.answer = Err(Unusable::bad_line(cause));
        }
        let (bad, line) = (is_bad(&entry), entry.line);
        let answer = entry.answer.map_err(|unusable| {
            Fault::new(unusable.fault.kind, format!("line {line}: {}", unusable.fault.message))
        });
        if bad && let Err(fault) = &answer {
            graded.note_bad_line(&fault.message);
        }

        for schema in 0..self.writer.plan.schemas.len() {
            let [model, prompt] = self.names.clone();
            let name = self.writer.plan.schemas[schema].name.clone();
            let label =
                CellLabel { model, schema: name, prompt, mode: Mode::default(), revision: "log".into() };
            let progress = CellProgress { schema, ..CellProgress::default() };
            let cell = self.writer.cell(label, Counts::default(), progress, &self.cases.file.set)?;
            let item = Item {
                answer: answer.clone(),
                is_unchecked: unchecked.is_some() || entry.has_bad_label,
                facts: entry.latency_ms.map(|latency_ms| CallFacts { latency_ms, ..CallFacts::default() }),
                missed_deadline: None,
                case: &found.case,
                case_index: 0,
                listed: found.positions.first().copied(),
                keeps_case: !found.case.variables.is_empty() || !found.case.expect.is_empty(),
                time,
                charted_as: (entry.time.is_some() && !entry.simulated).then_some(&found.identity),
                requested_model: entry.origin.first(probity_logs::Origin::REQUESTED_MODEL),
                ids_are_unique: true,
                place: (0, 1),
            };
            self.writer.add(cell, item).await?;
        }
        Ok(())
    }
}
