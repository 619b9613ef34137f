//! Changes to the contract itself. They are measured and offered, and never adopted.

use probity_domain::{Gate, SchemaVersion};
use probity_grade::Contract;
use probity_report::CellReport;
use serde_json::Value;

use crate::{
    remedy::{self, Remedy},
    schema_edits::{self, split},
    sentences::common,
    setup::{Keys, Setup},
};

#[derive(Clone, PartialEq)]
pub enum ContractChange {
    Nullable(String),
    /// With the key that the model prefers.
    Rename(String, String),
    Flatten(String),
    Drop(String),
}

/// For the commonest failures, the mildest change first. A class is the contract itself, and cannot be edited here.
pub fn propose(setup: &Setup, cell: &CellReport, null_labels: &[String]) -> Vec<ContractChange> {
    let contract =
        Contract::compile(&setup.schema).ok().filter(|_| setup.has_schema() && setup.schema.code.is_none());
    let Some(contract) = contract else { return Vec::new() };
    let forbids_null =
        |path: &str| contract.field(path).is_some_and(|field| field.required && !field.nullable);
    // No answer can pass such a case, whatever else is wrong with it now.
    let mut changes: Vec<_> =
        null_labels.iter().filter(|path| forbids_null(path)).cloned().map(ContractChange::Nullable).collect();
    for failure in common(cell).filter(|failure| failure.gate != Gate::Parse) {
        let (path, reason) = (&failure.path, failure.reason.as_str());
        let is_absent =
            matches!(reason, "invented" | "placeholder" | "ungrounded" | "placeholder_ungrounded")
                || cell.nulls.iter().any(|null| null.path == *path);
        let (parent, key) = split(path);
        let rename = cell
            .shapes
            .iter()
            .flat_map(|shape| &shape.renames)
            .find(|it| it.expected == *path && split(&it.found).0 == parent);
        let lifted = cell
            .shapes
            .iter()
            .flat_map(|shape| shape.missing.iter().map(move |missing| (missing, shape)))
            .find(|(missing, shape)| {
                let (holder, leaf) = split(missing);
                (holder == path || *missing == path)
                    && !holder.is_empty()
                    && shape.extra.iter().any(|extra| split(extra) == (split(holder).0, leaf))
            });
        let change = match (rename, lifted) {
            _ if is_absent && forbids_null(path) => ContractChange::Nullable(path.clone()),
            (_, Some((missing, _))) => ContractChange::Flatten(split(missing).0.to_owned()),
            (Some(rename), _) => ContractChange::Rename(path.clone(), split(&rename.found).1.to_owned()),
            _ if failure.gate == Gate::Contract && !key.is_empty() => ContractChange::Drop(path.clone()),
            _ => continue,
        };
        if !changes.contains(&change) && change.edit(&setup.schema).is_some() {
            changes.push(change);
        }
    }
    changes
}

impl ContractChange {
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Nullable(_) => "nullable",
            Self::Rename(..) => "rename",
            Self::Flatten(_) => "flatten",
            Self::Drop(_) => "drop",
        }
    }

    pub fn path(&self) -> &str {
        let (Self::Nullable(path) | Self::Rename(path, _) | Self::Flatten(path) | Self::Drop(path)) = self;
        path
    }

    pub fn words(&self) -> String {
        match self {
            Self::Nullable(path) => format!("let {path} be null"),
            Self::Rename(path, new) => format!("rename {path} to {new}"),
            Self::Flatten(path) => format!("flatten {path}"),
            Self::Drop(path) => format!("drop {path}"),
        }
    }

    fn edit(&self, schema: &SchemaVersion) -> Option<Value> {
        match self {
            Self::Nullable(path) => schema_edits::nullable(schema, path),
            Self::Rename(path, new) => schema_edits::renamed(schema, path, new),
            Self::Flatten(path) => schema_edits::flattened(schema, path),
            Self::Drop(path) => schema_edits::dropped(schema, path),
        }
    }

    /// What the prompt must say, for the model to know of the change.
    pub fn sentence(&self) -> Option<String> {
        let name = Value::from(self.path());
        match self {
            Self::Nullable(_) => Some(format!("If the input does not give {name}, write null.")),
            Self::Drop(_) => Some(format!("Leave {name} out.")),
            Self::Rename(..) | Self::Flatten(_) => None,
        }
    }

    /// Checks and labels stay as they are, so a campaign in which one names a field that is gone does not load.
    pub fn apply(&self, setup: &Setup) -> Option<Keys> {
        let mut keys =
            remedy::apply(setup, &Vec::from_iter(self.sentence().map(|text| Remedy::Text("", text))));
        keys.insert("schema".into(), self.edit(&setup.schema)?);
        if setup.schema.sent.is_some() {
            keys.insert("sent_schema".into(), self.edit(&setup.sent())?);
        }
        Some(keys)
    }
}
