//! What the schema versions, taken together, say about a field path.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use probity_domain::SchemaVersion;
use probity_grade::{Contract, FieldFacts, Format, check_path};
use serde_json::Value;

use crate::{
    error::{listed, nearest, quoted},
    values::fold,
};

pub(crate) struct Fields<'a> {
    versions: Vec<(&'a SchemaVersion, &'a Contract)>,
    declared: Arc<Declared>,
}

/// The leaves of every version, and the objects and lists that hold them.
pub(crate) struct Declared {
    paths: Vec<String>,
    leaves: HashSet<String>,
    /// By [`letters`]. `None` where two paths have the same.
    by_letters: HashMap<String, Option<String>>,
}

impl Declared {
    pub(crate) fn of<'a>(contracts: impl Iterator<Item = &'a Contract>) -> Self {
        let (mut paths, mut leaves, mut seen) = (Vec::new(), HashSet::new(), HashSet::new());
        for leaf in contracts.flat_map(Contract::leaf_paths) {
            let ends = leaf.match_indices(['.', '[']).map(|(end, _)| end).chain([leaf.len()]);
            let within = ends.filter(|end| *end > 0).map(|end| leaf[..end].to_owned());
            paths.extend(within.filter(|path| seen.insert(path.clone())));
            leaves.insert(leaf);
        }
        let mut by_letters = HashMap::new();
        for path in &paths {
            by_letters.entry(letters(path)).and_modify(|only| *only = None).or_insert(Some(path.clone()));
        }
        Self { paths, leaves, by_letters }
    }
}

/// Makes `customer.email` and `Customer Email` alike.
fn letters(path: &str) -> String {
    fold(path).replace('.', "")
}

/// What is wrong, and how to fix it.
pub(crate) struct Fault {
    pub message: String,
    pub help: String,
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
        let ends = self.path.match_indices(['.', '[']).map(|(end, _)| end).chain([self.path.len()]);
        let mut outward = ends.filter_map(|end| self.contract?.field(&self.path[..end]));
        self.contract.is_none() || outward.any(|facts| facts.nullable || !facts.required)
    }

    pub(crate) fn choices(&self) -> Vec<&'a Value> {
        self.contract.map(|contract| contract.choices(self.path)).unwrap_or_default()
    }

    pub(crate) fn objection(&self, value: &Value) -> Option<String> {
        self.contract?.objection(self.path, value)
    }
}

impl<'a> Fields<'a> {
    pub(crate) fn new(versions: impl Iterator<Item = (&'a SchemaVersion, &'a Contract)>) -> Self {
        let versions: Vec<_> = versions.collect();
        let declared = Declared::of(versions.iter().map(|(_, contract)| *contract));
        Self::sharing(versions, Arc::new(declared))
    }

    /// `declared` is of these versions.
    pub(crate) fn sharing(versions: Vec<(&'a SchemaVersion, &'a Contract)>, declared: Arc<Declared>) -> Self {
        Self { versions, declared }
    }

    /// A check holds in every cell, so one version must declare its field and none may forbid it.
    pub(crate) fn check(&self, path: &str) -> Result<(), Fault> {
        check_path(path).map_err(|message| Fault {
            message,
            help: "put a key that holds a `.` or a bracket in double quotes".to_owned(),
        })?;
        // An object that declares no key of its own leaves every name open, so none can be called a typo.
        let parent = path.rsplit_once('.').map_or("", |(parent, _)| parent);
        let has_siblings = || {
            self.declared
                .paths
                .iter()
                .any(|other| other.rsplit_once('.').map_or("", |(own, _)| own) == parent)
        };
        if !self.is_declared(path)
            && (has_siblings()
                || !self.is_possible(path)
                || !parent.is_empty() && self.check(parent).is_err())
        {
            return Err(self.unknown(path));
        }
        match self.versions.iter().find(|(_, contract)| contract.field(path).is_none()) {
            None => Ok(()),
            Some((version, _)) => Err(Fault {
                message: format!("schema {} does not allow the field {}", quoted(&version.name), quoted(path)),
                help: "every version is held to the same checks: add the field to this one, or give it a campaign \
                       of its own"
                    .to_owned(),
            }),
        }
    }

    pub(crate) fn is_declared(&self, path: &str) -> bool {
        self.versions.iter().any(|(_, contract)| contract.field(path).is_some_and(|facts| facts.declared))
    }

    pub(crate) fn is_possible(&self, path: &str) -> bool {
        self.versions.iter().any(|(_, contract)| contract.field(path).is_some())
    }

    pub(crate) fn unknown(&self, path: &str) -> Fault {
        let declared: Vec<_> = self.declared.paths.iter().map(String::as_str).collect();
        let help = match self.resembling(path) {
            Some(near) => format!("did you mean {}?", quoted(near)),
            None if declared.is_empty() => "declare it under the schema's `properties`".to_owned(),
            None => format!("use one of {}", listed(&declared)),
        };
        Fault { message: format!("no schema has the field {}", quoted(path)), help }
    }

    /// The field that a path may be a misspelling of: `total` for `totl`, `invoice.total` or `total_amount`.
    pub(crate) fn resembling(&self, path: &str) -> Option<&str> {
        let declared: Vec<_> = self.declared.paths.iter().map(String::as_str).collect();
        let last_key = |path: &str| fold(path.rsplit('.').next().unwrap_or_default());
        let key = last_key(path);
        let is_part = |part: &str, whole: &str| part.len() > 3 && whole.contains(part);
        let overlaps = |other: &&str| is_part(&key, &last_key(other)) || is_part(&last_key(other), &key);
        self.misspelt(path)
            .or_else(|| declared.iter().copied().find(|other| last_key(other) == key))
            .or_else(|| declared.iter().copied().find(overlaps))
    }

    pub(crate) fn misspelt(&self, path: &str) -> Option<&str> {
        nearest(path, &self.declared.paths.iter().map(String::as_str).collect::<Vec<_>>())
    }

    /// The schemas' own spelling of a path from a table's header, where there is exactly one.
    pub(crate) fn spelling(&self, written: &str) -> Option<String> {
        // A map declares every key, so it tells nothing of what a name means.
        let is_named = self.is_declared(written) && (written.contains(['.', '[']) || !self.is_declared("*"));
        if is_named {
            return Some(written.to_owned());
        }
        self.declared.by_letters.get(&letters(written))?.clone()
    }

    /// The one value that an answer holds, if the schemas describe no other.
    pub(crate) fn only_leaf(&self) -> Option<&str> {
        let only = self.declared.leaves.iter().next().filter(|_| self.declared.leaves.len() == 1)?;
        Some(only.as_str()).filter(|path| !path.is_empty() && !path.contains(['[', '*']))
    }

    /// A field whose `enum` has this value.
    pub(crate) fn listing(&self, value: &Value) -> Option<&str> {
        let lists = |path: &&String| self.contracts().any(|contract| contract.choices(path).contains(&value));
        self.declared.paths.iter().find(lists).map(String::as_str)
    }

    pub(crate) fn top_level_count(&self) -> usize {
        self.declared.paths.iter().filter(|path| !path.contains(['.', '['])).count()
    }

    pub(crate) fn contracts(&self) -> impl Iterator<Item = &'a Contract> {
        self.versions.iter().map(|(_, contract)| *contract)
    }

    /// One for each version that declares the field. A field that none declares may hold anything.
    pub(crate) fn types<'p>(&'p self, path: &'p str) -> Vec<FieldType<'p>> {
        let of_version = |contract: &'a Contract| {
            let facts = contract.field(path).filter(|facts| facts.declared)?;
            Some(FieldType { facts, contract: Some(contract), path })
        };
        let types: Vec<_> = self.contracts().filter_map(of_version).collect();
        if types.is_empty() {
            vec![FieldType { facts: FieldFacts::default(), contract: None, path }]
        } else {
            types
        }
    }
}
