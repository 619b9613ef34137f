//! CEL rules.
//!
//! The `cel` crate counts loop iterations, but not what an iteration copies or searches, and its numbers
//! do not mix. So a parsed rule is rewritten to pay for its operands and to calculate in decimals.

mod fuel;
mod functions;
mod number;
mod pattern;
mod rehearsal;
mod rewrite;

use std::{
    collections::HashMap,
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use bigdecimal::BigDecimal;
use cel::{
    Context, Env, ExecutionError, IdedExpr,
    common::{
        types::{CelBool, CelList, CelMap, CelMapKey, CelNull, CelString},
        value::Val,
    },
};
use jiff::Timestamp;
use probity_domain::{
    Case, Gate, Rule, Violation,
    text::{one_line, thousands},
};
use serde_json::{Map, Value};

use super::RuleError;
use crate::{
    contract::{Outline, Place, decimal},
    document::{Document, shown_path},
    rejection::MAX_MESSAGE_CHARS,
};
use fuel::Fuel;
use pattern::Patterns;
pub use rehearsal::{FieldUse, Rehearsal};
use rewrite::Program;

pub const BROKEN: &str = "rule";
const MAX_CHARS: usize = 4000;
const MAX_NESTING: u16 = 32;
// Both leave room for an unoptimised build, whose frames are huge.
const PARSER_STACK_BYTES: usize = 64 << 20;
const STACK_BYTES_PER_LEVEL: usize = 256 << 10;

pub struct Rules {
    env: Arc<Env>,
    patterns: Arc<Patterns>,
    compiled: Vec<(Rule, Program)>,
}

impl Rules {
    pub fn compile(rules: &[Rule]) -> Result<Self, RuleError> {
        let refusal = |rule: &str, message: &str| RuleError {
            rule: rule.to_owned(),
            message: one_line(message, MAX_MESSAGE_CHARS),
        };
        let env = functions::env().map_err(|error| refusal("", &error.to_string()))?;
        let (mut patterns, mut compiled) = (Patterns::default(), Vec::new());
        for rule in rules {
            let program =
                parse(&rule.expression).and_then(|parsed| rewrite::rewrite(parsed, &env, &mut patterns));
            compiled.push((rule.clone(), program.map_err(|message| refusal(&rule.name, &message))?));
        }
        Ok(Self { env: Arc::new(env), patterns: Arc::new(patterns), compiled })
    }

    pub fn violations(
        &self,
        document: &Document,
        outline: &Outline,
        case: &Case,
        now: Timestamp,
    ) -> Vec<Violation> {
        let fuel = Fuel::default();
        let output = with_decimals(&document.value, outline.root(), outline);
        let context = context(&self.env, &self.patterns, &output, case, now, &fuel);
        let failed = self.compiled.iter().filter_map(|(rule, program)| {
            fuel.fill();
            let verdict =
                context.as_ref().map_err(String::clone).and_then(|context| evaluate(program, context));
            let (reason, message) = match verdict {
                Ok(true) => return None,
                Ok(false) => {
                    let expression: Vec<_> = rule.expression.split_whitespace().collect();
                    (BROKEN, format!("the answer breaks the rule {}: {}", rule.name, expression.join(" ")))
                }
                Err(cause) => ("rule_error", format!("the rule {} cannot be evaluated: {cause}", rule.name)),
            };
            Some(Violation {
                gate: Gate::Truth,
                reason: reason.to_owned(),
                path: shown_path(&rule.name),
                message: one_line(&message, MAX_MESSAGE_CHARS),
                span: Some(document.span()),
            })
        });
        failed.collect()
    }
}

impl fmt::Debug for Rules {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_list().entries(self.compiled.iter().map(|(rule, _)| rule)).finish()
    }
}

fn parse(expression: &str) -> Result<IdedExpr, String> {
    if expression.chars().count() > MAX_CHARS {
        return Err(format!("the rule is over {} characters long; split it up", thousands(MAX_CHARS as u64)));
    }
    let parse = || {
        let parser = cel::parser::Parser::new().max_recursion_depth(MAX_NESTING);
        parser.parse(expression).map_err(|failure| {
            let is_deep =
                failure.errors.iter().any(|error| error.to_string().to_lowercase().contains("recursion"));
            match failure.errors.first() {
                _ if is_deep => format!("the rule nests deeper than {MAX_NESTING} levels; split it up"),
                Some(error) => {
                    format!("line {}, column {} of the rule: {}", error.pos.0, error.pos.1, error.msg)
                }
                None => "the rule is not valid CEL".to_owned(),
            }
        })
    };
    guarded(PARSER_STACK_BYTES, parse)
}

fn context<'v>(
    env: &Arc<Env>,
    patterns: &Arc<Patterns>,
    output: &'v Value,
    case: &'v Case,
    now: Timestamp,
    fuel: &Fuel,
) -> Result<Context<'v, 'v>, String> {
    let mut context = Context::with_env(Arc::clone(env));
    fuel.install(&mut context, patterns).map_err(|error| error.to_string())?;
    let mut variables = members(&case.variables);
    variables.insert("id".into(), Box::new(CelString::from(case.id.as_str())));
    context.add_variable_as_val("case", Box::new(CelMap::from(variables)));
    context.add_variable_as_val("output", value(output));
    context.add_variable_as_val("now", Box::new(functions::timestamp(now)));
    Ok(context)
}

fn evaluate(program: &Program, context: &Context) -> Result<bool, String> {
    let run = || {
        let result = cel::Value::resolve_val(&program.tree, context).map_err(|error| cause(&error))?;
        let verdict = result.downcast_ref::<CelBool>().map(|verdict| *verdict.inner());
        verdict
            .ok_or_else(|| format!("its result is of type {}, not true or false", result.get_type().name()))
    };
    guarded(program.depth * STACK_BYTES_PER_LEVEL, run)
}

/// Runs code of the `cel` crate with enough stack, whatever the caller has left, and contains its panics.
fn guarded<T>(stack_bytes: usize, work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    let result = stacker::maybe_grow(stack_bytes, stack_bytes, || catch_unwind(AssertUnwindSafe(work)));
    result.unwrap_or_else(|_| Err("the CEL library failed on this rule".to_owned()))
}

fn cause(error: &ExecutionError) -> String {
    match error {
        ExecutionError::Interrupted => format!("it takes over {} steps", thousands(fuel::STEPS as u64)),
        ExecutionError::NoSuchKey(key) => format!("there is no key `{key}`; has() tests for one"),
        ExecutionError::FunctionError { message, .. } => message.clone(),
        ExecutionError::NoSuchOverload(call) => {
            let name = call.function().trim_matches(['_', '@']);
            format!("`{name}` does not apply to {}", call.argument_types().join(" and "))
        }
        // Its own words would print whole maps, in an order that changes from run to run.
        ExecutionError::UnsupportedBinaryOperator(name, left, right) => {
            format!("`{name}` does not apply to {} and {}", left.type_of(), right.type_of())
        }
        other => other.to_string(),
    }
}

/// The answer, with a number for each text that spells one where the schema takes either.
fn with_decimals(json: &Value, place: &Place, outline: &Outline) -> Value {
    let below = |part: &Value, place: Option<&Place>| {
        place.map_or_else(|| part.clone(), |place| with_decimals(part, place, outline))
    };
    match json {
        Value::String(text) if place.meant.is_number_or_text() && decimal(text).is_some() => {
            let number = text.parse::<BigDecimal>().ok().and_then(|exact| exact.to_string().parse().ok());
            number.map_or_else(|| json.clone(), Value::Number)
        }
        Value::Array(items) => items.iter().map(|item| below(item, outline.items(place))).collect(),
        Value::Object(object) => object
            .iter()
            .map(|(key, member)| (key.as_str(), below(member, outline.key(place, key))))
            .collect(),
        _ => json.clone(),
    }
}

fn value(json: &Value) -> Box<dyn Val + '_> {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(boolean) => Box::new(CelBool::from(*boolean)),
        Value::Number(number) => number::from_json(number),
        Value::String(text) => Box::new(CelString::from(text.as_str())),
        Value::Array(items) => Box::new(CelList::from(items.iter().map(value).collect::<Vec<_>>())),
        Value::Object(object) => Box::new(CelMap::from(members(object))),
    }
}

fn members(object: &Map<String, Value>) -> HashMap<CelMapKey<'_>, Box<dyn Val + '_>> {
    object.iter().map(|(key, member)| (key.as_str().into(), value(member))).collect()
}
