//! An answer's values by field, so that two answers can be told to agree.

use std::collections::BTreeMap;

use probity_domain::{Answer, Case};
use serde_json::Value;

use crate::{
    Contract,
    document::{push_key, shown_path},
    equality::Canonical,
    extract::{arguments_of, extract},
};

/// The field that holds the names of the tools that were called.
const TOOLS: &str = "(tools called)";

/// By path, such as `items[].sku`: each value there in order, as a hash that ignores spelling, or `None` for a null.
pub type FieldValues = BTreeMap<String, Vec<Option<u64>>>;

/// `None` if the answer does not parse. It need not conform.
pub fn field_values(answer: &Answer, contract: &Contract, case: &Case) -> Option<FieldValues> {
    let own = contract.replacement_for(case).ok().flatten();
    let (contract, mut values) = (own.as_deref().unwrap_or(contract), FieldValues::new());
    if contract.tools().is_none() || answer.tool_calls.is_empty() && contract.has_schema() {
        add(&extract(answer, contract.root()).ok()?.0.value, String::new(), &mut values);
        return Some(values);
    }
    // Calls that are made at once have no order.
    let mut calls = Vec::from_iter(&answer.tool_calls);
    calls.sort_by_key(|call| &call.name);
    let names = Value::from_iter(calls.iter().map(|call| call.name.as_deref()));
    values.insert(TOOLS.to_owned(), vec![Some(Canonical::of(&names).stable_hash())]);
    for call in calls {
        let mut path = String::new();
        push_key(&mut path, call.name.as_deref().unwrap_or_default());
        if !answer.arguments_of(call).trim_ascii().is_empty() {
            add(&arguments_of(answer, call).ok()?.value, path, &mut values);
        }
    }
    Some(values)
}

fn add(value: &Value, path: String, values: &mut FieldValues) {
    match value {
        Value::Object(members) => members.iter().for_each(|(key, member)| {
            let mut path = path.clone();
            push_key(&mut path, key);
            add(member, path, values);
        }),
        Value::Array(items) => items.iter().for_each(|item| add(item, format!("{path}[]"), values)),
        scalar => {
            let hash = (!scalar.is_null()).then(|| Canonical::of(scalar).stable_hash());
            values.entry(shown_path(&path)).or_default().push(hash);
        }
    }
}
