//! Files a failed call under the same model name as the answers of its model.
//!
//! A call that fails is logged under the name that was asked for, such as `gpt-4o`, and an answer under the version
//! that gave it, `gpt-4o-2024-08-06`. In cells of their own, the answers would all pass.

use std::collections::HashMap;

use super::call::{Call, Content};
use crate::{Unusable, item::hash};

/// An audit refuses a log long before this.
const MAX_NAMES: usize = 10_000;
const NO_ANSWERS: &str = "the call failed, and the log holds no answer of this model to weigh that against";

#[derive(Clone, Default)]
pub struct Models {
    /// For each model that answered, whether the log holds the text of any of its answers.
    has_text: HashMap<Option<String>, bool>,
    /// The latest version to answer, by the hash of a name that may have been asked for.
    versions: HashMap<u64, String>,
}

impl Models {
    /// Of a version whose answers were read elsewhere.
    pub fn learn(&mut self, version: &str) {
        self.has_text.insert(Some(version.to_owned()), true);
        self.versions.insert(hash(plain_name(version)), version.to_owned());
    }
    /// Notes a call that is still to come, for the failures before it.
    pub fn foresee(&mut self, call: &Call) {
        if !self.is_answer(call) {
            return;
        }
        *self.has_text.entry(call.entry.model.clone()).or_default() |= call.content.text().is_some();
        for (name, version) in names_for(call) {
            self.versions.entry(name).or_insert_with(|| version.to_owned());
        }
    }

    /// Takes the calls in the order of the log.
    pub fn settle(&mut self, mut call: Call) -> Call {
        if self.is_answer(&call) {
            self.versions.extend(names_for(&call).map(|(name, version)| (name, version.to_owned())));
        } else if call.is_traced && !self.has_text.contains_key(&call.entry.model) {
            let version = |name: &str| {
                self.versions.get(&hash(name)).or_else(|| self.versions.get(&hash(family(name))))
            };
            call.entry.model = call.entry.model.map(|name| version(&name).cloned().unwrap_or(name));
        }
        let has_text = self.has_text.get(&call.entry.model).copied();
        if call.content == Content::Failure && !has_text.unwrap_or(!call.may_be_a_fault_of_the_set_up()) {
            let cause = call.entry.answer.ok().and_then(|answer| answer.finish_reason);
            let cause = cause.map_or(String::new(), |cause| format!(": {cause}"));
            call.entry.answer = Err(Unusable::unreadable(format!("{NO_ANSWERS}{cause}")));
        }
        call
    }

    fn is_answer(&self, call: &Call) -> bool {
        let has_room = self.has_text.len() + self.versions.len() < MAX_NAMES;
        has_room && call.is_traced && !call.identity.failed && call.content != Content::Failure
    }
}

/// Where the name that was asked for is not logged, it is taken to be the version without its date.
fn names_for(call: &Call) -> impl Iterator<Item = (u64, &str)> {
    call.entry.model.iter().flat_map(|version| {
        let names = call.identity.requested_model.into_iter().chain([hash(plain_name(version))]);
        names.map(|name| (name, version.as_str()))
    })
}

/// `gpt-4o` for `openai/gpt-4o-2024-08-06`.
pub fn plain_name(model: &str) -> &str {
    undated(family(model))
}

/// `gpt-4o` for `openai/gpt-4o`, and `mistral-small` for `mistral-small-latest`.
fn family(name: &str) -> &str {
    let name = name.rsplit('/').next().unwrap_or(name);
    name.strip_suffix("-latest").unwrap_or(name)
}

/// Without an ending such as `-2024-08-06`, `-20250929`, `-0613` or `-001`.
fn undated(version: &str) -> &str {
    let is_date = |ending: &str| {
        let digits = ending.split('-').next().unwrap_or_default().len();
        digits >= 3 && ending.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
    };
    let mut joints = version.match_indices(['-', '@']).map(|(place, _)| place);
    let start = joints.find(|place| is_date(&version[place + 1..]));
    &version[..start.unwrap_or(version.len())]
}
