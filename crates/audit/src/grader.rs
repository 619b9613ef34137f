//! A campaign's schemas and checks, compiled, and what they need of a case.

use std::collections::BTreeSet;

use probity_campaign::{Fields, Grading, LoggedExpectations, respell_variables};
use probity_domain::{
    Answer, Case, Checks, Code, Fault, Grade, Millis, PromptVersion, RequestGap, SchemaVersion, Slicing,
    Violation, Wrapping, text::one_line, timestamp,
};
use probity_grade::{Standard, Truth};
use probity_validator::Validators;
use serde_json::{Map, Value};

use crate::{
    AuditError, Result,
    cases::{Match, Misfit, is_blank},
};

/// The reason of a rule that could not be evaluated.
const RULE_ERROR: &str = "rule_error";

pub(crate) struct Grader {
    pub property_names: BTreeSet<String>,
    pub checks: Checks,
    truth: Truth,
    accept: Vec<Wrapping>,
    /// By schema.
    classes: Vec<Option<Code>>,
    validators: Validators,
    /// The variables that the checks read.
    pub variables: Vec<String>,
    /// Those, and the variables of the campaign's cases.
    known_variables: Vec<String>,
    pub labels: LoggedExpectations,
    pub slicing: Slicing,
}

impl Grader {
    pub fn compile(grading: &Grading) -> Result<Self> {
        grading.require_validators().map_err(AuditError::Refused)?;
        let fields =
            Fields::compile(&grading.schemas).map_err(AuditError::Refused)?.matched_by(&grading.checks);
        let of_cases = grading.cases.variables.iter();
        let known: BTreeSet<_> = of_cases.chain(&grading.variables).collect();
        Ok(Self {
            property_names: grading.schemas.iter().flat_map(SchemaVersion::keys).collect(),
            checks: grading.checks.clone(),
            truth: Truth::compile(&grading.checks).map_err(|error| AuditError::Refused(error.to_string()))?,
            accept: grading.accept.clone(),
            classes: grading.schemas.iter().map(|schema| schema.code.clone()).collect(),
            validators: grading.validators.clone(),
            variables: grading.variables.clone(),
            known_variables: known.into_iter().cloned().collect(),
            slicing: grading.slicing.clone(),
            labels: LoggedExpectations::new(fields),
        })
    }

    pub fn grade(
        &self,
        answer: &Answer,
        schema: usize,
        case: &Case,
        time: Millis,
    ) -> std::result::Result<Grade, Fault> {
        let Self { truth, accept, labels, .. } = self;
        let contract = labels.fields.contract(schema);
        let standard = Standard { contract, truth, accept, case, now: timestamp(time) };
        self.validators.grade(self.classes[schema].as_ref(), answer, &standard)
    }

    /// Spells a logged line's variables as the campaign does, and moves labels such as `expected` to `expect`.
    pub fn adopt_labels(
        &mut self,
        variables: &mut Map<String, Value>,
        expect: &mut Map<String, Value>,
    ) -> Option<Misfit> {
        respell_variables(variables, &self.known_variables);
        self.labels.adopt(variables, expect, &self.known_variables).err()
    }

    /// Whether a check or a case of the campaign has a variable of this name.
    pub fn knows(&self, variable: &str) -> bool {
        self.known_variables.iter().any(|known| known == variable)
    }

    /// Whether the schemas name most of this output's keys, so that it is an answer however it looks.
    pub fn asks_for_the_shape_of(&self, output: &Answer) -> bool {
        let value: Value = serde_json::from_slice(&output.text).unwrap_or_default();
        let Some(members) = value.get(0).unwrap_or(&value).as_object() else { return false };
        2 * members.keys().filter(|key| self.property_names.contains(*key)).count() > members.len()
    }

    /// Why an answer must go ungraded, if it must.
    pub fn obstacle(&self, answer: &Answer, found: &Match, time: Millis) -> Option<String> {
        found.misfit.clone().or_else(|| self.labels.fields.obstacle(&found.case)).or_else(|| {
            let variable = self.missing_variable(answer, &found.case, time)?;
            let is_of_request = [Case::INPUT, PromptVersion::MESSAGES].contains(&variable);
            let gap = found.case.request_gap().filter(|gap| is_of_request && *gap <= RequestGap::NoMessages);
            let cause = gap.map_or(String::new(), |gap| format!(": the request {}", gap.words()));
            Some(format!("`{}` is missing or empty, and a check needs it{cause}", one_line(variable, 60)))
        })
    }

    /// A variable that the case lacks, and without which a check would blame the model.
    pub fn missing_variable(&self, answer: &Answer, case: &Case, time: Millis) -> Option<&str> {
        let is_missing = |name: &&String| case.variable(name).is_none_or(|value| is_blank(&value));
        if let Some(source) = self.checks.sources().find(is_missing) {
            return Some(source);
        }
        // A rule may test for its variable, or not reach it, so only trying it tells.
        let breaks_a_rule = |name: &&String| {
            let schemas = 0..self.labels.fields.contracts().count();
            let grades = schemas.flat_map(|schema| self.grade(answer, schema, case, time));
            grades.flat_map(|grade| grade.violations).any(|failure| self.is_due_to(&failure, name, case))
        };
        let read_by_rules = self.variables.iter().filter(|name| *name != "id");
        read_by_rules.filter(is_missing).find(breaks_a_rule).map(String::as_str)
    }

    fn is_due_to(&self, failure: &Violation, variable: &str, case: &Case) -> bool {
        let mut rules = self.checks.rules.iter().filter(|rule| rule.name == failure.path);
        failure.reason == RULE_ERROR
            && rules.any(|rule| rule.expression.contains(variable))
            && (case.variables.contains_key(variable) || failure.message.contains(&format!("`{variable}`")))
    }
}
