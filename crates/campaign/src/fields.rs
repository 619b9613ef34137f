//! What the schema versions, taken together, say about a field path.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use probity_domain::{Case, Checks, ExpectedCall, SchemaVersion};
use probity_grade::{Contract, FieldFacts, Format, Matching, Tools, check_path};
use serde_json::Value;

use crate::{
    call_key::call_key,
    error::{CampaignError, Result, listed, nearest, quoted},
    values::fold,
};

/// A campaign's schema versions, compiled.
#[derive(Debug)]
pub struct Fields {
    /// With their names.
    versions: Vec<(String, Arc<Contract>)>,
    /// The leaves of every version, and the objects and lists that hold them.
    paths: Vec<String>,
    leaves: HashSet<String>,
    /// By [`letters`]. `None` where two paths have the same.
    by_letters: HashMap<String, Option<String>>,
    matching: Arc<Matching>,
}

/// Makes `customer.email` and `Customer Email` alike.
fn letters(path: &str) -> String {
    fold(path).replace('.', "")
}

/// What one version lets a field hold.
pub(crate) struct FieldType<'a> {
    pub facts: FieldFacts,
    /// `None` where no version declares the field.
    pub contract: Option<&'a Contract>,
    path: &'a str,
}

impl<'a> FieldType<'a> {
    pub(crate) fn allows(&self, name: &str) -> bool {
        self.facts.types.is_empty() || self.facts.types.contains(&name)
    }

    pub(crate) fn is_whole_number(&self) -> bool {
        self.facts.types.contains(&"integer") && !self.allows("string")
    }

    pub(crate) fn is_decimal(&self) -> bool {
        self.facts.formats.contains(&Format::Decimal)
    }

    /// Whether an answer may have null for the field or for what holds it, or leave one of them out.
    pub(crate) fn may_be_lacking(&self) -> bool {
        let mut outward = outer_paths(self.path).filter_map(|path| self.contract?.field(path));
        self.contract.is_none() || outward.any(|facts| facts.nullable || !facts.required)
    }

    pub(crate) fn choices(&self) -> Vec<&'a Value> {
        self.contract.map(|contract| contract.choices(self.path)).unwrap_or_default()
    }

    pub(crate) fn objection(&self, value: &Value) -> Option<String> {
        self.contract?.objection(self.path, value)
    }
}

impl Fields {
    pub fn compile(schemas: &[SchemaVersion]) -> std::result::Result<Self, String> {
        let mut versions = Vec::new();
        for schema in schemas {
            let invalid = |error| format!("schema `{}`: {error}", schema.name);
            versions.push((schema.name.clone(), Contract::compile(schema).map_err(invalid)?.into()));
        }
        Ok(Self::new(versions))
    }

    pub(crate) fn new(versions: Vec<(String, Arc<Contract>)>) -> Self {
        let (mut paths, mut leaves, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
        for leaf in versions.iter().flat_map(|(_, contract)| contract.leaf_paths()) {
            let within = outer_paths(&leaf).filter(|path| !path.is_empty()).map(str::to_owned);
            paths.extend(within.filter(|path| seen.insert(path.clone())));
            leaves.insert(leaf);
        }
        let mut by_letters = HashMap::new();
        for path in &paths {
            by_letters.entry(letters(path)).and_modify(|only| *only = None).or_insert(Some(path.clone()));
        }
        Self { versions, paths, leaves, by_letters, matching: Arc::default() }
    }

    /// With the `match` of checks that are known to compile.
    pub fn matched_by(self, checks: &Checks) -> Self {
        Self { matching: Matching::compile(&checks.matching).unwrap_or_default().into(), ..self }
    }

    pub(crate) fn is_skipped(&self, path: &str) -> bool {
        self.matching.skips(path)
    }

    pub fn contract(&self, version: usize) -> &Contract {
        &self.versions[version].1
    }

    pub fn contracts(&self) -> impl Iterator<Item = &Contract> {
        self.versions.iter().map(|(_, contract)| &**contract)
    }

    pub(crate) fn tools(&self) -> Option<&Tools> {
        self.contracts().find_map(Contract::tools)
    }

    /// Those of a recorded request's own contract, if it has one.
    pub(crate) fn replacement_for(&self, case: &Case) -> Result<Option<Self>> {
        let own = self.contract(0).replacement_for(case);
        let own = own.map_err(|error| {
            CampaignError::new(format!("this request's schema is not valid: {error}"), "correct it")
        })?;
        let matching = self.matching.clone();
        Ok(own.map(|contract| Self { matching, ..Self::new(vec![("of the request".to_owned(), contract)]) }))
    }

    /// Why no answer to this case could be judged, if its contract is missing or does not go with its labels.
    pub fn obstacle(&self, case: &Case) -> Option<String> {
        let own = match self.contract(0).replacement_for(case) {
            Ok(own) => own,
            Err(error) => return Some(format!("its request's schema is not valid: {error}")),
        };
        let contract = own.as_deref().unwrap_or(self.contract(0));
        let is_of_calls = || {
            case.expect.len() == 1
                && ExpectedCall::all_of(&case.expect).is_some_and(|calls| calls.len() <= ExpectedCall::MAX)
        };
        match contract.tools() {
            None if !contract.has_schema() => Some(
                "its request has no schema or tools, and it matches no recorded request that has".to_owned(),
            ),
            Some(_) if !case.expect.is_empty() && !is_of_calls() => {
                Some("its labels are not those of tool calls".to_owned())
            }
            tools => self.matching.obstacle(case, tools.is_some()),
        }
    }

    /// A check holds in every cell, so one version must declare its field and none may forbid it.
    pub(crate) fn check(&self, path: &str) -> Result<()> {
        let help = "put a key that holds a `.` or a bracket in double quotes";
        check_path(path).map_err(|message| CampaignError::new(message, help))?;
        // An object that declares no key of its own leaves every name open, so none can be called a typo.
        let parent = parent_of(path);
        if !self.is_declared(path)
            && (self.paths.iter().any(|other| parent_of(other) == parent)
                || !self.is_possible(path)
                || !parent.is_empty() && self.check(parent).is_err())
        {
            return Err(self.unknown(path));
        }
        match self.versions.iter().find(|(_, contract)| contract.field(path).is_none()) {
            None => Ok(()),
            Some((name, _)) => Err(CampaignError::new(
                format!("schema {} does not allow the field {}", quoted(name), quoted(path)),
                "every version is held to the same checks: add the field to this one, or give it a campaign \
                 of its own",
            )),
        }
    }

    pub(crate) fn is_declared(&self, path: &str) -> bool {
        self.contracts().any(|contract| contract.field(path).is_some_and(|facts| facts.declared))
    }

    pub(crate) fn is_possible(&self, path: &str) -> bool {
        self.contracts().any(|contract| contract.field(path).is_some())
    }

    pub(crate) fn unknown(&self, path: &str) -> CampaignError {
        let help = match self.resembling(path) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None if self.paths.is_empty() => "declare it under the schema's `properties`".to_owned(),
            None => format!("use one of {}", listed(&self.paths)),
        };
        CampaignError::new(format!("no schema has the field {}", quoted(path)), help)
    }

    /// The field that a path may be a misspelling of: `total` for `totl`, `invoice.total` or `total_amount`.
    pub(crate) fn resembling(&self, path: &str) -> Option<&str> {
        let declared = || self.paths.iter().map(String::as_str);
        let last_key = |path: &str| fold(path.rsplit('.').next().unwrap_or_default());
        let key = last_key(path);
        let is_part = |part: &str, whole: &str| part.len() > 3 && whole.contains(part);
        let overlaps = |other: &&str| is_part(&key, &last_key(other)) || is_part(&last_key(other), &key);
        self.misspelt(path)
            .or_else(|| declared().find(|other| last_key(other) == key))
            .or_else(|| declared().find(overlaps))
    }

    pub(crate) fn misspelt(&self, path: &str) -> Option<&str> {
        nearest(path, &self.paths)
    }

    /// The key of the label that a table's header names, where there is exactly one.
    pub(crate) fn spelling(&self, written: &str) -> Option<String> {
        match self.tools() {
            Some(_) => call_key(written),
            None => self.path_spelling(written),
        }
    }

    pub(crate) fn path_spelling(&self, written: &str) -> Option<String> {
        // A map declares every key, so it tells nothing of what a name means.
        let is_named = self.is_declared(written) && (written.contains(['.', '[']) || !self.is_declared("*"));
        if is_named {
            return Some(written.to_owned());
        }
        self.by_letters.get(&letters(written))?.clone()
    }

    /// The one value that an answer holds, if the schemas describe no other.
    pub(crate) fn only_leaf(&self) -> Option<&str> {
        let only = self.leaves.iter().next().filter(|_| self.leaves.len() == 1)?;
        Some(only.as_str()).filter(|path| !path.is_empty() && !path.contains(['[', '*']))
    }

    /// A field whose `enum` has this value.
    pub(crate) fn listing(&self, value: &Value) -> Option<&str> {
        if self.tools().is_some_and(|tools| tools.names().any(|name| value == name)) {
            return Some("tool");
        }
        let lists = |path: &&String| self.contracts().any(|contract| contract.choices(path).contains(&value));
        self.paths.iter().find(lists).map(String::as_str)
    }

    pub(crate) fn top_level_count(&self) -> usize {
        self.paths.iter().filter(|path| !path.contains(['.', '['])).count()
    }

    /// One for each version that declares the field. A field that none declares may hold anything.
    pub(crate) fn types<'a>(&'a self, path: &'a str) -> Vec<FieldType<'a>> {
        let of_version = |contract: &'a Contract| {
            let facts = contract.field(path).filter(|facts| facts.declared)?;
            Some(FieldType { facts, contract: Some(contract), path })
        };
        let mut types: Vec<_> = self.contracts().filter_map(of_version).collect();
        if types.is_empty() {
            types.push(FieldType { facts: FieldFacts::default(), contract: None, path });
        }
        types
    }
}

/// `a`, `a[]` and `a[].b`, for the last of these.
fn outer_paths(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices(['.', '[']).map(|(end, _)| &path[..end]).chain([path])
}

fn parent_of(path: &str) -> &str {
    path.rsplit_once('.').map_or("", |(parent, _)| parent)
}
