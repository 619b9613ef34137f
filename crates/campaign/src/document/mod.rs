//! YAML and JSON as one tree that remembers where each part was written, and how.

mod json;
mod tree;
mod typed;
mod yaml;

use std::{ops::Range, path::Path, sync::Arc};

use serde::de::DeserializeOwned;
use serde_json::Value;

pub(crate) use self::json::syntax_help;
use self::tree::{Entry, Kind, Node, ScalarType};
use crate::{
    error::{CampaignError, Result},
    source::{MAX_FILE_MIB, Place, Source},
};

pub(crate) struct Document {
    pub source: Arc<Source>,
    root: Node,
}

impl Document {
    pub(crate) fn json(source: &Arc<Source>, span: Range<usize>) -> Result<Self> {
        Ok(Self { root: json::parse(source, span)?, source: source.clone() })
    }

    /// JSON if the file is named so, and otherwise YAML.
    pub(crate) fn by_extension(source: Arc<Source>) -> Result<Self> {
        let source = source.unfenced()?;
        let is_json = source.extension() == "json";
        let root = if is_json { json::parse(&source, 0..source.text.len()) } else { yaml::parse(&source) };
        Ok(Self { root: root?, source })
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::by_extension(Source::read(path, MAX_FILE_MIB)?)
    }

    pub(crate) fn campaign(path: &Path) -> Result<Self> {
        let document = Self::read(path)?;
        if !document.root().is_map() {
            let help = "a campaign has `models:`, `schema:` and `prompt:`";
            return Err(document.root().error("this is not a campaign", help));
        }
        Ok(document)
    }

    pub(crate) fn root(&self) -> Cursor<'_> {
        Cursor { source: &self.source, node: &self.root, key: None }
    }
}

/// Reads a file that is no campaign by a campaign's rules, and with its kind of errors. An empty one gives the defaults.
pub fn read_settings<T: DeserializeOwned + Default>(path: &Path) -> Result<T> {
    let document = Document::read(path)?;
    if matches!(document.root.kind, Kind::Null) { Ok(T::default()) } else { document.root().read() }
}

/// One part of a document.
#[derive(Clone, Copy)]
pub(crate) struct Cursor<'a> {
    pub source: &'a Arc<Source>,
    node: &'a Node,
    key: Option<&'a Entry>,
}

impl<'a> Cursor<'a> {
    pub(crate) fn text(self) -> Option<&'a str> {
        match &self.node.kind {
            Kind::Scalar(text, _) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.node.kind, Kind::List(_))
    }

    pub(crate) fn is_map(self) -> bool {
        matches!(self.node.kind, Kind::Map(_))
    }

    /// Whether YAML read a written-out `null` here, as opposed to a blank or JSON's own null.
    pub(crate) fn is_yaml_null(self) -> bool {
        let written = self.source.text.get(self.node.span.clone()).unwrap_or_default();
        written.eq_ignore_ascii_case("null") && self.source.extension() != "json"
    }

    /// Whether YAML read a null here only because nothing was written.
    pub(crate) fn is_blank(self) -> bool {
        let written = self.source.text.get(self.node.span.clone()).unwrap_or_default();
        matches!(self.node.kind, Kind::Null) && written != "~" && !written.eq_ignore_ascii_case("null")
    }

    /// Whether this is YAML, and no scalar in it has quotes.
    pub(crate) fn is_unquoted_yaml(self) -> bool {
        let Some(text) = self.text() else {
            return self
                .items()
                .chain(self.entries().map(|(_, value)| value))
                .all(|part| matches!(part.node.kind, Kind::Null) || part.is_unquoted_yaml());
        };
        self.source.text.get(self.node.span.clone()) == Some(text)
            && !self.source.extension().contains("json")
    }

    pub(crate) fn items(self) -> impl Iterator<Item = Self> {
        let items = if let Kind::List(items) = &self.node.kind { &items[..] } else { &[] };
        items.iter().map(move |node| Self { node, key: None, ..self })
    }

    pub(crate) fn entries(self) -> impl Iterator<Item = (&'a str, Self)> {
        let entries = if let Kind::Map(entries) = &self.node.kind { &entries[..] } else { &[] };
        entries.iter().map(move |entry| (&*entry.key, Self { node: &entry.value, key: Some(entry), ..self }))
    }

    pub(crate) fn get(self, key: &str) -> Option<Self> {
        self.entries().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The entry under `key`, or else this part: the nearest place to point at.
    pub(crate) fn near(self, key: &str) -> Self {
        self.get(key).unwrap_or(self)
    }

    /// Follows a JSON pointer as far as it leads.
    pub(crate) fn near_pointer(self, pointer: &str) -> Self {
        let mut reached = self;
        for step in pointer.split('/').skip(1) {
            let item = step.parse().ok().and_then(|position| reached.items().nth(position));
            let Some(next) = item.or_else(|| reached.get(&step.replace("~1", "/").replace("~0", "~"))) else {
                break;
            };
            reached = next;
        }
        reached
    }

    /// This part as a document of its own.
    pub(crate) fn detach(self) -> Document {
        Document { source: self.source.clone(), root: self.node.clone() }
    }

    pub(crate) fn to_json(self) -> Value {
        match &self.node.kind {
            Kind::Null => Value::Null,
            Kind::Scalar(text, ScalarType::Text) => Value::from(&**text),
            Kind::Scalar(_, ScalarType::Bool(flag)) => Value::from(*flag),
            Kind::Scalar(_, ScalarType::Number(number)) => Value::from(number.clone()),
            Kind::List(_) => self.items().map(Self::to_json).collect(),
            Kind::Map(_) => self.entries().map(|(key, value)| (key, value.to_json())).collect(),
        }
    }

    /// A scalar's own text; for anything larger, the key that it stands under.
    pub(crate) fn place(self) -> Place {
        if self.text().is_some() { Place::new(self.source, self.node.span.clone()) } else { self.key_place() }
    }

    pub(crate) fn key_place(self) -> Place {
        Place::new(self.source, self.key.map_or(&self.node.span, |entry| &entry.key_span).clone())
    }

    pub(crate) fn error(self, message: impl AsRef<str>, help: impl AsRef<str>) -> CampaignError {
        self.place().error(message, help)
    }

    pub(crate) fn key_error(self, message: impl AsRef<str>, help: impl AsRef<str>) -> CampaignError {
        self.key_place().error(message, help)
    }
}
