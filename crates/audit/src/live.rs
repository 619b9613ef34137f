//! Grades live calls one at a time, as an audit grades the lines of a log.

use std::borrow::Cow;

use probity_campaign::Grading;
use probity_domain::{CallFacts, Case, Fault, FaultKind, Millis, TrialResult};
use probity_logs::{Entry, Origin};
use probity_recorder::LoggedCall;

use crate::{
    Result,
    cases::Cases,
    grader::Grader,
    log::{join, names_of, tells_its_cell},
};

pub struct LiveGrader {
    grader: Grader,
    cases: Cases,
    schemas: usize,
}

impl LiveGrader {
    pub fn compile(mut grading: Grading) -> Result<Self> {
        let (grader, cases) = (Grader::compile(&grading)?, Cases::take(&mut grading)?);
        Ok(Self { grader, cases, schemas: grading.schemas.len() })
    }

    /// One for each schema.
    pub fn grade(&mut self, mut entry: Entry, time: Millis) -> Result<Vec<LoggedCall>> {
        for name in &self.grader.variables {
            if let Some(value) = entry.origin.first(name) {
                entry.variables.entry(name).or_insert_with(|| value.into());
            }
        }
        let [model, prompt] = names_of(&entry);
        let mut found = join(&mut entry, &mut self.grader, &self.cases)?;
        // A probe's case names the text that is put into the prompt. In a live call, only the messages hold it.
        let lacking =
            Vec::from_iter(self.grader.checks.sources().filter(|name| found.case.variable(name).is_none()));
        for name in &lacking {
            let input = found.case.variable(Case::INPUT).map(Cow::into_owned);
            found.case.variables.extend(input.map(|input| ((*name).clone(), input)));
        }
        let reply = entry.answer.map_err(|unusable| unusable.fault).and_then(|answer| {
            let obstacle = self.grader.obstacle(&answer, &found, time);
            obstacle.map_or(Ok(answer), |cause| Err(Fault::new(FaultKind::Unreadable, cause)))
        });
        let result = |schema| {
            let answer = reply.as_ref().map_err(Fault::clone);
            let grade = answer.and_then(|answer| self.grader.grade(answer, schema, &found.case, time));
            grade.map_or_else(TrialResult::Unmeasured, TrialResult::Measured)
        };
        let results = Vec::from_iter((0..self.schemas).map(result));
        found.case.variables.retain(|name, _| !lacking.contains(&name));
        let facts = CallFacts { latency_ms: entry.latency_ms.unwrap_or(0), ..CallFacts::default() };
        let calls = std::iter::repeat_n((model, prompt, facts, reply, found.case), self.schemas).zip(results);
        Ok(calls
            .map(|((model, prompt, facts, reply, case), result)| LoggedCall {
                model,
                requested_model: entry.origin.first(Origin::REQUESTED_MODEL).map(str::to_owned),
                prompt,
                time,
                facts,
                reply,
                result,
                case,
            })
            .collect())
    }
}

/// Gives each error that names no model, as in a batch's error file, the names of the line before it.
#[derive(Default)]
pub struct ErrorNamer {
    /// The model and the prompt.
    names: Option<(Option<String>, Option<String>)>,
}

impl ErrorNamer {
    /// Show it all of a log first. Errors at the start then take the names of the first line that has any.
    pub fn preview(&mut self, entry: &Entry) {
        if self.names.is_none() && tells_its_cell(entry) {
            self.names = Some((entry.model.clone(), entry.prompt.clone()));
        }
    }

    pub fn name(&mut self, entry: &mut Entry) {
        match &self.names {
            Some(names) if !tells_its_cell(entry) => (entry.model, entry.prompt) = names.clone(),
            _ => self.names = Some((entry.model.clone(), entry.prompt.clone())),
        }
    }
}
