//! Both gates, tested through `grade`.

mod contract;
mod extraction;
mod labelled;
mod properties;
mod schemas;

use probity_domain::{Answer, Draft, Grade, SchemaVersion, Violation, Wrapping};
use serde_json::Value;

use crate::{Contract, SchemaError, grade};

fn compile(document: Value, draft: Draft) -> Result<Contract, SchemaError> {
    Contract::compile(&SchemaVersion { name: "test".to_owned(), document, draft })
}

fn contract(document: Value) -> Contract {
    compile(document, Draft::default()).unwrap()
}

fn graded(text: impl Into<Vec<u8>>, contract: &Contract) -> Grade {
    grade(&Answer::of(text), contract, Wrapping::ALL)
}

fn marked<'a>(text: &'a str, violation: &Violation) -> &'a str {
    violation.span.map_or("", |span| &text[span.start as usize..span.end as usize])
}
