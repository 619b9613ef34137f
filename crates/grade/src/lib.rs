//! Probity's gates: text in, outcome out. No I/O.

mod contract;
mod document;
mod equality;
mod extract;
mod parser;
mod rejection;
#[cfg(test)]
mod tests;

use probity_domain::{Answer, Case, Checks, Grade, Wrapping};

pub use contract::{Contract, SchemaError};
use rejection::Rejection;

pub struct Standard<'a> {
    pub contract: &'a Contract,
    pub truth: &'a Truth,
    pub accept: &'a [Wrapping],
    pub case: &'a Case,
    pub now: jiff::Timestamp,
}

pub fn grade(answer: &Answer, standard: &Standard) -> Grade {
    let Standard { contract, accept, .. } = *standard;
    let (document, wrapping) = match extract::extract(answer, contract.root()) {
        Ok(found) => found,
        Err(rejection) => return Grade { violations: vec![rejection.violation(answer)], ..Grade::default() },
    };
    let violations = if accept.contains(&wrapping) {
        contract.violations(&document)
    } else {
        vec![Rejection::Wrapping { found: wrapping, accept, span: document.span() }.violation(answer)]
    };
    Grade { wrapping: Some(wrapping), violations, reading: None }
}

// Signatures only from here on: their bodies follow in the next commit.
#[derive(Debug, Default)]
pub struct Truth {}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct RuleError {
    pub rule: String,
    pub message: String,
}

impl Truth {
    pub fn compile(_: &Checks) -> Result<Self, RuleError> {
        Ok(Self {})
    }
}

pub fn repair_feedback(_: &Grade) -> Option<String> {
    None
}

pub fn check_path(_: &str) -> Result<(), String> {
    Ok(())
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldFacts {
    pub declared: bool,
    pub required: bool,
    pub nullable: bool,
    pub types: Vec<&'static str>,
}

impl Contract {
    pub fn field(&self, _: &str) -> Option<FieldFacts> {
        None
    }

    pub fn open_objects(&self) -> Vec<String> {
        Vec::new()
    }

    pub fn leaf_paths(&self) -> Vec<String> {
        Vec::new()
    }
}
