//! Reads the outline of an answer, and how it differs from the schema's.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{Observation, Shape};
use serde_json::Value;

use crate::{
    contract::{Outline, Place, Types},
    document::{push_every_member, push_key, shown_path},
    equality::Canonical,
};

const MAX_PATHS: usize = 300;

pub fn read(value: &Value, outline: &Outline) -> Observation {
    let mut root = Branch { place: Some(outline.root()), required: true, ..Branch::default() };
    root.add(value, outline);
    let mut observation =
        Observation { value_hash: Canonical::of(value).stable_hash(), ..Observation::default() };
    root.list(&mut String::new(), outline, &mut observation);
    let Shape { paths, open, missing, extra } = &mut observation.shape;
    for list in [paths, open, missing, extra, &mut observation.nulls] {
        list.sort_unstable();
        list.dedup();
        list.truncate(MAX_PATHS);
    }
    observation
}

/// All that an answer holds at one path, over every array element.
#[derive(Default)]
struct Branch<'a> {
    /// `None` where the schema does not describe the path.
    place: Option<&'a Place>,
    required: bool,
    children: BTreeMap<Label<'a>, Self>,
    /// A scalar or an empty object ends the path here.
    is_leaf: bool,
    has_null: bool,
    /// Such a leaf stands where the schema wants something below.
    is_stray: bool,
    /// Some value here is of another kind than the schema's.
    is_misfit: bool,
    lacks: BTreeSet<&'a str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label<'a> {
    Key(&'a str),
    EveryMember,
    EveryItem,
}

impl<'a> Branch<'a> {
    fn add(&mut self, value: &'a Value, outline: &'a Outline) {
        let place = self.place;
        let refuses = |types| place.is_some_and(|place| !place.meant.overlaps(types));
        match value {
            Value::Null => self.has_null = true,
            Value::Array(items) => {
                let below = place.and_then(|place| outline.items(place));
                self.is_misfit |= !items.is_empty() && refuses(Types::ARRAY);
                let branch = self.child(Label::EveryItem, below, true);
                items.iter().for_each(|item| branch.add(item, outline));
            }
            Value::Object(members) => {
                self.lacks.extend(place.into_iter().flat_map(|place| place.lacking(members)));
                for (key, member) in members {
                    let declared = place.and_then(|place| place.properties.get(key));
                    let branch = match (declared, place.and_then(|place| outline.member(place, key))) {
                        (Some(property), _) => {
                            self.child(Label::Key(key), Some(outline.at(property.place)), property.required)
                        }
                        (None, Some(below)) => self.child(Label::EveryMember, Some(below), false),
                        (None, None) => self.child(Label::Key(key), None, false),
                    };
                    branch.add(member, outline);
                }
                if members.is_empty() {
                    self.add_leaf(refuses(Types::OBJECT.or(Types::SCALAR)));
                } else {
                    self.is_misfit |= refuses(Types::OBJECT);
                }
            }
            _ => self.add_leaf(place.is_some_and(|place| !place.is_scalar()) && refuses(Types::SCALAR)),
        }
    }

    fn add_leaf(&mut self, is_stray: bool) {
        self.is_leaf = true;
        self.is_stray |= is_stray;
        self.is_misfit |= is_stray;
    }

    fn child(&mut self, label: Label<'a>, place: Option<&'a Place>, required: bool) -> &mut Self {
        self.children.entry(label).or_insert_with(|| Self { place, required, ..Self::default() })
    }

    /// Visits paths in a fixed order, so that a list that is cut short does not depend on key order.
    fn list(&self, path: &mut String, outline: &Outline, observation: &mut Observation) {
        if self.has_null && observation.nulls.len() < MAX_PATHS {
            observation.nulls.push(shown_path(path));
        }
        if self.is_leaf || self.children.is_empty() {
            let is_open = !self.is_leaf && !self.place.is_some_and(Place::is_scalar);
            note(path, is_open, self.place.is_none() || self.is_stray, &mut observation.shape);
        }
        self.list_missing(path, outline, &mut observation.shape.missing);
        let length = path.len();
        for (label, child) in &self.children {
            match label {
                Label::Key(key) => push_key(path, key),
                Label::EveryMember => push_every_member(path),
                Label::EveryItem => path.push_str("[]"),
            }
            match self.place {
                // An empty array that the schema did not foresee has nothing in it that could be extra.
                Some(place) if child.place.is_none() && *label == Label::EveryItem && !self.is_misfit => {
                    note(path, !place.is_scalar(), false, &mut observation.shape);
                }
                _ => child.list(path, outline, observation),
            }
            path.truncate(length);
        }
    }

    fn list_missing(&self, path: &mut String, outline: &Outline, missing: &mut Vec<String>) {
        let Some(place) = self.place else { return };
        if self.is_misfit && self.required && missing.len() < MAX_PATHS {
            missing.extend(outline.required_leaves(place, path).into_iter().filter(|leaf| !leaf.is_empty()));
        }
        let length = path.len();
        for key in &self.lacks {
            if let Some(property) = place.properties.get(*key).filter(|_| missing.len() < MAX_PATHS) {
                push_key(path, key);
                missing.extend(outline.required_leaves(outline.at(property.place), path));
                path.truncate(length);
            }
        }
    }
}

fn note(path: &str, is_open: bool, is_extra: bool, shape: &mut Shape) {
    if shape.paths.len() < MAX_PATHS {
        let path = shown_path(path);
        shape.open.extend(is_open.then(|| path.clone()));
        shape.extra.extend(is_extra.then(|| path.clone()));
        shape.paths.push(path);
    }
}
