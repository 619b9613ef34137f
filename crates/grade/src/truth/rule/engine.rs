//! Parses and runs CEL, with enough stack, and with the library's errors in our words.

use std::{
    borrow::Cow,
    collections::HashMap,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Arc,
};

use cel::{
    Context, Env, ExecutionError, IdedExpr,
    common::{
        types::{CelBool, CelList, CelMap, CelMapKey, CelNull, CelString},
        value::Val,
    },
};
use jiff::Timestamp;
use probity_domain::{Case, Recorded, text::thousands};
use serde_json::{Map, Value};

use super::{
    fuel::{self, Fuel},
    functions, number,
    pattern::Patterns,
    rewrite::Program,
};

const MAX_CHARS: usize = 4000;
const MAX_NESTING: u16 = 32;
// Both leave room for an unoptimised build, whose frames are huge.
const PARSER_STACK_BYTES: usize = 64 << 20;
const STACK_BYTES_PER_LEVEL: usize = 256 << 10;

pub fn parse(expression: &str) -> Result<IdedExpr, String> {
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

pub fn context<'v>(
    env: &Arc<Env>,
    patterns: &Arc<Patterns>,
    output: &'v Value,
    case: &'v Case,
    now: Timestamp,
    fuel: &Fuel,
) -> Result<Context<'v, 'v>, String> {
    let mut context = Context::with_env(Arc::clone(env));
    fuel.install(&mut context, patterns).map_err(|error| error.to_string())?;
    let names = case
        .variables
        .keys()
        .map(String::as_str)
        .filter(|name| ![Recorded::VARIABLE, Case::PRODUCTION].contains(name));
    let variable = |name: &'v str| match case.variable(name)? {
        Cow::Borrowed(json) => Some((name.into(), value(json))),
        Cow::Owned(text) => {
            Some((name.into(), Box::new(CelString::from(text.as_str()?.to_owned())) as Box<dyn Val>))
        }
    };
    let mut variables: HashMap<CelMapKey, _> = names.chain([Case::INPUT]).filter_map(variable).collect();
    variables.insert("id".into(), Box::new(CelString::from(case.id.as_str())));
    context.add_variable_as_val("case", Box::new(CelMap::from(variables)));
    context.add_variable_as_val("output", value(output));
    context.add_variable_as_val("now", Box::new(functions::timestamp(now)));
    Ok(context)
}

/// Runs a program, and hands its result to `read`.
pub fn evaluate<T>(
    program: &Program,
    context: &Context,
    read: impl FnOnce(&dyn Val) -> Result<T, String>,
) -> Result<T, String> {
    let run = || read(&*cel::Value::resolve_val(&program.tree, context).map_err(|error| cause(&error))?);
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
