//! Builds the validator, with one budget for backtracking among all the texts of an answer.
//!
//! The validator has a limit only for each match, fixed when it is built. So an answer with many texts
//! gets a validator with a lower limit.

use std::sync::OnceLock;

use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::{Value, json};

use super::{format, unique::UniqueItems};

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
        let usual = build(schema, draft, STEPS_PER_MATCH[0])?;
        Ok(Self { schema: schema.clone(), draft, usual, stricter: Default::default() })
    }

    pub fn fit_for(&self, answer: &Value) -> &Validator {
        let share = STEPS_PER_ANSWER / texts(answer).max(1);
        let tiers = STEPS_PER_MATCH.windows(2).zip(&self.stricter);
        let tier = tiers.take_while(|(steps, _)| steps[0] > share).last();
        let stricter = tier.and_then(|(steps, validator)| {
            validator.get_or_init(|| build(&self.schema, self.draft, steps[1]).ok()).as_ref()
        });
        stricter.unwrap_or(&self.usual)
    }
}

pub fn build(schema: &Value, draft: Draft, backtracks: usize) -> Result<Validator, ValidationError<'static>> {
    let latest = jsonschema::options().offline().should_validate_formats(true);
    let mut options = latest
        .clone()
        .with_draft(draft)
        .with_keyword("uniqueItems", |_, value, _| Ok(Box::new(UniqueItems { demanded: *value == true })))
        .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(backtracks));
    // Generators write `uuid` and the like into schemas of older drafts, which would let any text pass.
    let standard = latest.known_formats(Draft::Draft202012).into_iter().map(|name| (name, name));
    for (name, meant) in standard.chain(format::ALIASES) {
        if !latest.is_known_format(draft, name) {
            let format = latest.build(&json!({"format": meant}))?;
            options = options.with_format(name, move |text: &str| format.is_valid(&text.into()));
        }
    }
    options.build(schema)
}

fn texts(value: &Value) -> usize {
    match value {
        Value::String(_) => 1,
        Value::Array(items) => items.iter().map(texts).sum(),
        Value::Object(members) => members.len() + members.values().map(texts).sum::<usize>(),
        _ => 0,
    }
}
