//! Finds the faults of a rule that no answer could avoid, so that they are not counted against a model.
//!
//! The parts of a rule that do not read the answer are evaluated for each case. Of the other parts only the
//! type is followed, as far as the schemas tell it.

mod operand;
mod tree;

use std::sync::Arc;

use cel::{Context, Env, common::ast::operators as op};
use jiff::Timestamp;
use probity_domain::Case;
use serde_json::Value;

use super::{
    engine::{context, evaluate, parse},
    fuel::Fuel,
    functions,
    pattern::Patterns,
    rewrite::Program,
};
use crate::Contract;
use operand::{Fault, Kind, Operand};
pub use tree::FieldUse;
use tree::Node;

/// A rule, made ready to be tried on cases.
pub struct Rehearsal {
    env: Arc<Env>,
    patterns: Arc<Patterns>,
    root: Node,
    /// The fields of the answer that the rule reads.
    pub fields: Vec<FieldUse>,
    pub reads_case: bool,
    /// The variables of the case that it names.
    pub variables: Vec<String>,
    /// It asks what the case has, with `has()` or `in`.
    pub tests_case: bool,
}

impl Rehearsal {
    /// `expression` is one that [`crate::Truth::compile`] accepts.
    pub fn of(expression: &str, contracts: &[&Contract]) -> Result<Self, String> {
        let env = functions::env().map_err(|error| error.to_string())?;
        let rule = parse(expression)?;
        let (root, patterns, fields) = tree::of(&rule, &env, contracts)?;
        let (reads_case, tests_case) = (tree::reads_case(&rule), tree::tests_case(&rule));
        let (env, patterns) = (Arc::new(env), Arc::new(patterns));
        Ok(Self { env, patterns, root, fields, reads_case, variables: tree::variables(&rule), tests_case })
    }

    /// Says why no answer to this case could be judged by the rule.
    pub fn run(&self, case: &Case, now: Timestamp) -> Result<(), String> {
        let fuel = Fuel::default();
        let context = context(&self.env, &self.patterns, &Value::Null, case, now, &fuel)?;
        fuel.fill();
        match (Run { context: &context, case }).operand(&self.root).map_err(|fault| fault.message)?.kind {
            None | Some(Kind::Boolean) => Ok(()),
            Some(kind) => Err(format!("its result is {kind}, not true or false")),
        }
    }
}

struct Run<'a> {
    context: &'a Context<'a, 'a>,
    case: &'a Case,
}

impl Run<'_> {
    fn operand(&self, node: &Node) -> Result<Operand, Fault> {
        match node {
            Node::Known(program, variables) => self.known(program, variables),
            Node::Field { path, is_nullable: true, .. }
                if self.case.expect.get(path) == Some(&Value::Null) =>
            {
                Ok(Operand::of(Kind::Null))
            }
            Node::Field { kind, .. } => Ok(Operand { kind: *kind, ..Operand::default() }),
            Node::Loop(parts) => {
                let [list, body] = &**parts;
                let list = self.operand(list)?;
                if let Some(kind) = list.kind {
                    let message = format!("it loops over {kind}, not a list");
                    return Err(Fault { message, is_lack: list.is_lacking || kind == Kind::Null });
                }
                self.avoidable(body)
            }
            Node::Call(name, operands) => self.call(name, operands),
            Node::Unknown => Ok(Operand::default()),
        }
    }

    fn known(&self, program: &Program, variables: &[String]) -> Result<Operand, Fault> {
        let is_lacking = variables.iter().any(|name| match self.case.variable(name).as_deref() {
            Some(Value::String(text)) => text.trim().is_empty(),
            Some(value) => value.is_null(),
            None => name != "id",
        });
        evaluate(program, self.context, |value| Ok(Operand { is_lacking, ..Operand::from_value(value) }))
            .map_err(|message| Fault { message, is_lack: is_lacking })
    }

    fn call(&self, name: &str, operands: &[Node]) -> Result<Operand, Fault> {
        match (name, operands) {
            (op::LOGICAL_AND | op::LOGICAL_OR, _) => {
                // Either side can decide, whatever the fault of the other.
                let deciding = name == op::LOGICAL_OR;
                let sides: Vec<_> = operands.iter().map(|side| self.operand(side)).collect();
                let verdicts: Vec<_> = sides.iter().flatten().map(|side| side.verdict).collect();
                if verdicts.contains(&Some(deciding)) {
                    return Ok(Operand::verdict(Some(deciding)));
                }
                let is_avoidable = deciding && verdicts.contains(&None);
                let is_settled = verdicts.len() == sides.len() && !verdicts.contains(&None);
                let mut faults = sides.into_iter().filter_map(Result::err);
                faults
                    .find(|fault| !(fault.is_lack && is_avoidable))
                    .map_or(Ok(Operand::verdict(is_settled.then_some(!deciding))), Err)
            }
            (op::LOGICAL_NOT, [only]) => match self.operand(only) {
                Err(fault) if !fault.is_lack => Err(fault),
                other => {
                    Ok(Operand::verdict(other.ok().and_then(|only| only.verdict).map(|verdict| !verdict)))
                }
            },
            (op::CONDITIONAL, [condition, then, otherwise]) => match self.operand(condition)?.verdict {
                Some(verdict) => self.operand(if verdict { then } else { otherwise }),
                None => self.avoidable(then).and_then(|_| self.avoidable(otherwise)),
            },
            _ => {
                let operands = operands.iter().map(|operand| self.operand(operand));
                operand::apply(name, &operands.collect::<Result<Vec<_>, _>>()?)
            }
        }
    }

    /// A part that the rule reaches for some answers only.
    fn avoidable(&self, node: &Node) -> Result<Operand, Fault> {
        match self.operand(node) {
            Err(fault) if !fault.is_lack => Err(fault),
            _ => Ok(Operand::default()),
        }
    }
}
