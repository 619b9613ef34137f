//! Makes the cases of a replay from production's calls, and holds production's answers to the replay's own contract.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    mem,
};

use probity_campaign::{Campaign, Candidates, CaseWriter, Grading};
use probity_domain::{
    Case, Millis, Mode, ProductionAnswer, Recorded, ReplaySource, RequestGap, SchemaVersion, ToolChoice,
    short_hash,
    text::{count, one_line},
};
use serde_json::{Value, json};

use crate::{
    AuditError, Result,
    cases::{Cases, Match},
    grader::Grader,
    log::join,
};

/// A sample of long requests is made smaller.
const MAX_BYTES: usize = 256 << 20;

pub struct Replay {
    grading: Grading,
    grader: Grader,
    candidates: Candidates,
    source: ReplaySource,
    simulated: bool,
    /// Each as JSON, by its draw.
    sample: BTreeMap<i64, Vec<u8>>,
    bytes: usize,
    /// The draw from which on cases were dropped for lack of room.
    limit: i64,
    size: usize,
    now: Millis,
}

impl Replay {
    /// Of several schemas, the first is used.
    pub fn new(mut grading: Grading, candidates: Candidates, size: u32, now: Millis) -> Result<Self> {
        grading.schemas.truncate(1);
        let (grader, size) = (Grader::compile(&grading)?, size as usize);
        let (source, simulated, sample, bytes) = Default::default();
        Ok(Self { grading, grader, candidates, source, simulated, sample, bytes, limit: i64::MAX, size, now })
    }

    /// Every call of the log has the same chance, and the same log gives the same sample.
    pub fn read_log(&mut self, name: &str, file: File, since: Option<Millis>) -> Result<()> {
        let listed = Cases::take(&mut self.grading)?;
        self.source.name = name.to_owned();
        for entry in probity_logs::read(file)? {
            let mut entry = entry?;
            let time = entry.time.map(|time| time.as_millisecond());
            if since.is_some_and(|since| time.is_none_or(|time| time < since)) {
                continue;
            }
            self.source.examined += 1;
            let draw = short_hash(&[&self.source.examined.to_le_bytes()]);
            self.simulated |= entry.simulated;
            let Match { mut case, misfit, .. } = join(&mut entry, &mut self.grader, &listed)?;
            if entry.id.is_none() {
                case.id = format!("line {}", entry.line);
            }
            let production = entry.answer.as_ref().map(|answer| {
                let model = entry.model.as_deref().unwrap_or("unknown");
                ProductionAnswer::new(model, time.unwrap_or(self.now), answer, entry.latency_ms)
            });
            let production = production.map_err(|_| "the log holds no answer to compare with".to_owned());
            let case =
                production.and_then(|production| misfit.map_or_else(|| self.case(case, production), Err));
            self.keep(draw, case);
        }
        Ok(())
    }

    /// `cases` are a fair sample already, each with production's answer.
    pub fn read_stored(&mut self, source: ReplaySource, cases: Vec<Case>, simulated: bool) {
        (self.source, self.simulated) = (source, simulated);
        for (draw, mut case) in (0..).zip(cases) {
            let production =
                ProductionAnswer::of(&case).ok_or_else(|| "its answer cannot be read".to_owned());
            // The contract may not be the one that its labels were written for.
            let is_own = Recorded::of(&case)
                .ok()
                .flatten()
                .is_some_and(|it| it.contract_over(&self.grading.schemas[0]).is_some());
            let fits = if is_own { Ok(()) } else { self.grader.labels.fit(&mut case.expect) };
            let case = fits.and(production).and_then(|production| self.case(case, production));
            self.keep(draw, case);
        }
    }

    /// The error says why the call cannot be replayed.
    fn case(
        &mut self,
        mut case: Case,
        mut production: ProductionAnswer,
    ) -> std::result::Result<Case, String> {
        let contract = &self.grading.schemas[0];
        let mut recorded = Recorded::of(&case).ok().flatten().ok_or(RequestGap::NoMessages.cause())?;
        let own_tools = recorded.contract.as_ref().and_then(|own| own.tools.clone());
        let lacks_schema = recorded.gap == Some(RequestGap::NoSchema)
            || recorded.logged && recorded.format.as_ref().is_some_and(|format| format.mode == Mode::Json);
        match recorded.gap {
            // The contract stands in for what the log lacks.
            Some(RequestGap::NoTools) if contract.tools.is_some() => recorded.contract = None,
            None | Some(RequestGap::NoSchema) if lacks_schema && !contract.document.is_null() => {
                recorded.contract = own_tools.map(|tools| SchemaVersion {
                    tools: Some(tools),
                    code: None,
                    ..contract.clone()
                });
            }
            Some(gap @ (RequestGap::NoTools | RequestGap::NoSchema)) => {
                return Err(format!("{}, so it takes `--schema` or `--campaign`", gap.cause()));
            }
            Some(gap) => return Err(gap.cause()),
            None => {}
        }
        // Few instrumentations log `tool_choice`.
        let own = recorded.contract.as_mut().and_then(|own| own.tools.as_mut()).filter(|_| recorded.logged);
        if let Some((own, given)) = own.zip(contract.tools.as_ref())
            && own.choice == ToolChoice::Auto
            && own.tools.iter().any(|tool| given.choice.allows(&tool.name))
        {
            own.choice = given.choice.clone();
        }
        case.id = one_line(&case.id, 100);
        case.variables.insert(Recorded::VARIABLE.to_owned(), json!(recorded));
        self.candidates.prepare(&mut case, contract)?;

        let (answer, found) = (production.answer(), Match { case, ..Match::default() });
        self.grader.obstacle(&answer, &found, production.time).map_or(Ok(()), Err)?;
        let grade =
            self.grader.grade(&answer, 0, &found.case, production.time).map_err(|fault| fault.message)?;
        let priced = || Some(self.candidates.price_of(&production.model)?.of(production.usage?));
        (production.outcome, production.cost) = (grade.outcome(), production.cost.or_else(priced));
        production.sampled_at = self.now;
        let mut case = found.case;
        case.variables.insert(Case::PRODUCTION.to_owned(), json!(production));
        Ok(case)
    }

    /// Keeps the cases with the lowest draws.
    fn keep(&mut self, draw: i64, case: std::result::Result<Case, String>) {
        let case = match case {
            Ok(_) if draw >= self.limit => return,
            Ok(case) => json!(case).to_string().into_bytes(),
            Err(cause) => return self.source.left_out.add(&cause),
        };
        self.bytes += case.len();
        self.sample.insert(draw, case);
        while (self.sample.len() > self.size || self.bytes > MAX_BYTES)
            && let Some((draw, dropped)) = self.sample.pop_last()
        {
            (self.bytes, self.limit) = (self.bytes - dropped.len(), draw);
        }
    }

    /// Refuses a sample with nothing in it.
    pub fn into_campaign(mut self) -> Result<Campaign> {
        if self.sample.is_empty() {
            let ReplaySource { name, left_out, .. } = &self.source;
            return Err(AuditError::Refused(match left_out.total() {
                0 => format!("{name} has no answered call in that time"),
                _ => format!("no call of {name} can be replayed: {}", left_out.words()),
            }));
        }
        let (mut cases, mut differences) = (CaseWriter::default(), Differences::default());
        let mut ids = HashSet::new();
        for case in mem::take(&mut self.sample).into_values() {
            let mut case: Case = serde_json::from_slice(&case).map_err(std::io::Error::from)?;
            while case.id.is_empty() || !ids.insert(case.id.clone()) {
                case.id += &format!("#{}", ids.len() + 1);
            }
            differences.add(&case, &self.candidates);
            cases.add(&case)?;
        }
        self.source.notes = differences.notes();
        let mut campaign = self.candidates.campaign(self.grading, cases.finish());
        (campaign.plan.replay, campaign.plan.simulated) = (Some(self.source), self.simulated);
        Ok(campaign)
    }
}

/// How what the candidates are sent may differ from what production was.
#[derive(Default)]
struct Differences {
    /// Requests that are sent the contract's schema in place of their own.
    unknown_schemas: u64,
    /// Logged requests with tools that the model may leave alone, and how many of them production answered with a call.
    free_choices: u64,
    calls: u64,
    unsent_settings: BTreeMap<String, Value>,
}

impl Differences {
    fn add(&mut self, case: &Case, candidates: &Candidates) {
        let Recorded { contract, gap, logged, settings, .. } =
            Recorded::of(case).ok().flatten().unwrap_or_default();
        self.unknown_schemas += u64::from(gap == Some(RequestGap::NoSchema) && !candidates.all_have_a_mode());
        if logged && contract.and_then(|own| own.tools).is_some_and(|tools| tools.choice == ToolChoice::Auto)
        {
            self.free_choices += 1;
            self.calls +=
                u64::from(ProductionAnswer::of(case).is_some_and(|answer| !answer.tool_calls.is_empty()));
        }
        self.unsent_settings
            .extend(settings.into_iter().filter(|(name, value)| !candidates.all_set(name, value)));
    }

    fn notes(self) -> Vec<String> {
        let schema = (self.unknown_schemas > 0).then(|| {
            format!(
                "The log does not say how {} asked for JSON, so the contract's schema is sent, not strict. If production \
                 enforces its schema, give the candidate `mode: schema`.",
                count(self.unknown_schemas, "request")
            )
        });
        let choice = (self.calls > 0 && self.calls == self.free_choices).then(|| {
            format!(
                "Production always called a tool, and the log has no `tool_choice` for {}, so the candidate is free not \
                 to. If production forces a call, give a `--campaign` with its `tools` and `tool_choice`.",
                count(self.calls, "request")
            )
        });
        let listed =
            Vec::from_iter(self.unsent_settings.iter().map(|(name, value)| format!("`{name}: {value}`")))
                .join(", ");
        let settings = (!listed.is_empty()).then(|| {
            format!("Production's settings, such as {listed}, are not sent. Give the candidate its own in `params`.")
        });
        [schema, choice, settings].into_iter().flatten().collect()
    }
}
