//! Finds the faults of a rule that no answer could avoid, so that they are not counted against a model.
//!
//! The parts of a rule that do not read the answer are evaluated for each case. Of the other parts only the
//! type is followed, as far as the schemas tell it.

use std::{iter, sync::Arc};

use cel::{
    Context, Env, IdedExpr,
    common::ast::{CallExpr, EntryExpr, Expr, LiteralValue, operators as op},
};
use jiff::Timestamp;
use probity_domain::Case;
use serde_json::Value;

use super::{
    Fuel, Patterns, Program, STACK_BYTES_PER_LEVEL, cause, context, functions, guarded, parse, rewrite,
};
use crate::{Contract, path::push_key};

mod operand;

use operand::{Kind, Operand};

/// A rule, made ready to be tried on cases.
pub struct Rehearsal {
    env: Arc<Env>,
    patterns: Arc<Patterns>,
    root: Node,
    /// The fields of the answer that the rule reads.
    pub fields: Vec<FieldUse>,
    pub reads_case: bool,
}

pub struct FieldUse {
    pub path: String,
    /// The rule asks whether it is there, with `has()`.
    pub is_tested: bool,
}

enum Node {
    /// Reads no answer. Holds the variables of the case that it reads.
    Known(Program, Vec<String>),
    Field {
        path: String,
        kind: Option<Kind>,
        is_nullable: bool,
    },
    Call(String, Vec<Node>),
    /// The list and the body of a macro such as `all`.
    Loop(Box<[Node; 2]>),
    Unknown,
}

struct Fault {
    message: String,
    /// The case lacks a value, which is no fault where a right answer can steer the rule around it.
    is_lack: bool,
}

impl Rehearsal {
    /// `expression` is one that [`crate::Truth::compile`] accepts.
    pub fn of(expression: &str, contracts: &[&Contract]) -> Result<Self, String> {
        let env = functions::env().map_err(|error| error.to_string())?;
        let mut builder = Builder {
            env: &env,
            contracts,
            patterns: Patterns::default(),
            bound: Vec::new(),
            fields: Vec::new(),
        };
        let parsed = parse(expression)?;
        let root = builder.node(&parsed)?;
        let Builder { patterns, fields, .. } = builder;
        let reads_case = descendants(&parsed).any(|part| is_name(part, "case"));
        Ok(Self { env: Arc::new(env), patterns: Arc::new(patterns), root, fields, reads_case })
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

struct Builder<'a> {
    env: &'a Env,
    contracts: &'a [&'a Contract],
    patterns: Patterns,
    /// The variables of the macros around a part, each with the field that it stands for.
    bound: Vec<(String, Option<String>)>,
    fields: Vec<FieldUse>,
}

impl Builder<'_> {
    fn node(&mut self, part: &IdedExpr) -> Result<Node, String> {
        let is_open = |inner: &IdedExpr| {
            is_name(inner, "output") || self.bound.iter().any(|(name, _)| is_name(inner, name))
        };
        if !descendants(part).any(is_open) {
            let variables =
                descendants(part).filter_map(member).filter(|(object, _)| is_name(object, "case"));
            let variables = variables.map(|(_, name)| name.to_owned()).collect();
            return Ok(Node::Known(rewrite::rewrite(part.clone(), self.env, &mut self.patterns)?, variables));
        }
        if let Some(path) = self.path(part) {
            let is_tested = matches!(&part.expr, Expr::Select(select) if select.test);
            self.fields.push(FieldUse { path: path.clone(), is_tested });
            return Ok(if is_tested { Node::Unknown } else { self.field(path) });
        }
        Ok(match &part.expr {
            Expr::Comprehension(it) => {
                let (list, path) = (self.node(&it.iter_range)?, self.path(&it.iter_range));
                let items = path.map(|path| path + "[]");
                let items = items.filter(|path| self.contracts.iter().any(|it| it.field(path).is_some()));
                self.bound.extend([(it.iter_var.clone(), items), (it.accu_var.clone(), None)]);
                let body = self.node(&it.loop_step)?;
                self.bound.truncate(self.bound.len() - 2);
                Node::Loop(Box::new([list, body]))
            }
            other => {
                let name = if let Expr::Call(call) = other { call.func_name.as_str() } else { "" };
                let operands = children(part).into_iter().map(|child| self.node(child));
                Node::Call(name.to_owned(), operands.collect::<Result<_, _>>()?)
            }
        })
    }

    fn path(&self, part: &IdedExpr) -> Option<String> {
        if let Expr::Ident(name) = &part.expr {
            let bound = self.bound.iter().rfind(|(bound, _)| bound == name);
            return bound.map_or_else(|| (name == "output").then(String::new), |(_, path)| path.clone());
        }
        let (object, key) = member(part)?;
        let mut path = self.path(object)?;
        push_key(&mut path, key);
        Some(path)
    }

    fn field(&self, path: String) -> Node {
        let facts: Vec<_> = self.contracts.iter().filter_map(|contract| contract.field(&path)).collect();
        let is_typed = facts.iter().all(|facts| !facts.types.is_empty());
        let types = facts.iter().flat_map(|facts| &facts.types).filter(|name| **name != "null");
        let mut kinds: Vec<_> = types.map(|name| Kind::named(name)).collect();
        kinds.dedup();
        let kind = if let [only] = kinds[..] { only.filter(|_| is_typed) } else { None };
        Node::Field { path, kind, is_nullable: is_typed && facts.iter().all(|facts| facts.nullable) }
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
        let is_lacking = variables.iter().any(|name| match self.case.variables.get(name) {
            Some(Value::String(text)) => text.trim().is_empty(),
            Some(value) => value.is_null(),
            None => name != "id",
        });
        let evaluate = || {
            let value =
                cel::Value::resolve_val(&program.tree, self.context).map_err(|error| cause(&error))?;
            Ok(Operand { is_lacking, ..Operand::from_value(&*value) })
        };
        guarded(program.depth * STACK_BYTES_PER_LEVEL, evaluate)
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

fn is_name(part: &IdedExpr, name: &str) -> bool {
    matches!(&part.expr, Expr::Ident(own) if own == name)
}

/// The two halves of `object.key` or `object["key"]`.
fn member(part: &IdedExpr) -> Option<(&IdedExpr, &str)> {
    match &part.expr {
        Expr::Select(select) => Some((&select.operand, &select.field)),
        Expr::Call(CallExpr { func_name, args, .. }) if func_name == op::INDEX => match args.as_slice() {
            [object, IdedExpr { expr: Expr::Literal(LiteralValue::String(key)), .. }] => {
                Some((object, key.inner()))
            }
            _ => None,
        },
        _ => None,
    }
}

fn descendants(part: &IdedExpr) -> impl Iterator<Item = &IdedExpr> {
    let mut pending = vec![part];
    iter::from_fn(move || pending.pop().inspect(|next| pending.extend(children(next))))
}

fn children(part: &IdedExpr) -> Vec<&IdedExpr> {
    match &part.expr {
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::Comprehension(it) => vec![&it.iter_range, &it.loop_step],
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => {
            let pairs = map.entries.iter().filter_map(|entry| match &entry.expr {
                EntryExpr::MapEntry(entry) => Some([&entry.key, &entry.value]),
                EntryExpr::StructField(_) => None,
            });
            pairs.flatten().collect()
        }
        Expr::Select(select) => vec![&select.operand],
        _ => Vec::new(),
    }
}
