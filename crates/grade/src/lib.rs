//! Probity's gates: text in, outcome out. No I/O.

mod contract;
mod document;
mod equality;
mod extract;
mod parser;
mod rejection;
#[cfg(test)]
mod tests;

use probity_domain::{Answer, Grade, Wrapping};

pub use contract::{Contract, SchemaError};
use rejection::Rejection;

/// Judges one answer: gate A finds its JSON, and gate B holds that against the contract.
pub fn grade(answer: &Answer, contract: &Contract, accept: &[Wrapping]) -> Grade {
    let (document, wrapping) = match extract::extract(answer, contract.root()) {
        Ok(found) => found,
        Err(rejection) => return Grade { wrapping: None, violations: vec![rejection.violation(answer)] },
    };
    let violations = if accept.contains(&wrapping) {
        contract.violations(&document)
    } else {
        vec![Rejection::Wrapping { found: wrapping, accept, span: document.span() }.violation(answer)]
    };
    Grade { wrapping: Some(wrapping), violations }
}
