//! The gates, tested through `grade`.

mod calls;
mod contract;
mod extraction;
mod grounding;
mod labelled;
mod matching;
mod perturb;
mod properties;
mod rules;
mod schemas;
mod shapes;
mod truth;
mod values;

use probity_domain::{Answer, Case, Draft, Grade, SchemaVersion, Violation, Wrapping};
use serde_json::Value;

use crate::{Contract, SchemaError, Standard, Truth};

fn compile(document: Value, draft: Draft) -> Result<Contract, SchemaError> {
    Contract::compile(&SchemaVersion::new("test", document, draft))
}

fn contract(document: Value) -> Contract {
    compile(document, Draft::default()).unwrap()
}

fn graded(text: impl Into<Vec<u8>>, contract: &Contract) -> Grade {
    grade(&Answer::of(text), contract, Wrapping::ALL)
}

fn grade(answer: &Answer, contract: &Contract, accept: &[Wrapping]) -> Grade {
    let (truth, case) = (&Truth::default(), &Case::default());
    crate::grade(answer, &Standard { contract, truth, accept, case, now: jiff::Timestamp::UNIX_EPOCH })
}

/// Through gate C, under a schema that takes anything, at noon on 15 June 2025.
fn judged(text: &str, truth: &Truth, case: &Case) -> Grade {
    let (contract, now) = (&contract(Value::Bool(true)), "2025-06-15T12:00:00Z".parse().unwrap());
    crate::grade(&Answer::of(text), &Standard { contract, truth, accept: Wrapping::ALL, case, now })
}

fn marked<'a>(text: &'a str, violation: &Violation) -> &'a str {
    violation.span.map_or("", |span| &text[span.start as usize..span.end as usize])
}
