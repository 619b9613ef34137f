//! Shares one budget for backtracking among all the texts of an answer.
//!
//! The validator has a limit only for each match, fixed when it is built. So an answer with many texts
//! gets a validator with a lower limit.

use std::sync::OnceLock;

use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

const STEPS_PER_ANSWER: usize = 100_000_000;
pub const STEPS_PER_MATCH: [usize; 4] = [1_000_000, 100_000, 10_000, 1000];

#[derive(Debug)]
pub struct Validators {
    schema: Value,
    draft: Draft,
    usual: Validator,
    stricter: [OnceLock<Option<Validator>>; 3],
}

impl Validators {
    pub fn build(schema: &Value, draft: Draft) -> Result<Self, ValidationError<'static>> {
        let usual = super::build(schema, draft, STEPS_PER_MATCH[0])?;
        Ok(Self { schema: schema.clone(), draft, usual, stricter: Default::default() })
    }

    pub fn fit_for(&self, answer: &Value) -> &Validator {
        let share = STEPS_PER_ANSWER / texts(answer).max(1);
        let tiers = STEPS_PER_MATCH.windows(2).zip(&self.stricter);
        let tier = tiers.take_while(|(steps, _)| steps[0] > share).last();
        let stricter = tier.and_then(|(steps, validator)| {
            validator.get_or_init(|| super::build(&self.schema, self.draft, steps[1]).ok()).as_ref()
        });
        stricter.unwrap_or(&self.usual)
    }
}

fn texts(value: &Value) -> usize {
    match value {
        Value::String(_) => 1,
        Value::Array(items) => items.iter().map(texts).sum(),
        Value::Object(members) => members.len() + members.values().map(texts).sum::<usize>(),
        _ => 0,
    }
}
