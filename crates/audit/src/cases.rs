//! Finds the campaign's case that a logged answer belongs to: by its id, or else by its input.

use std::collections::{BTreeMap, HashMap};

use probity_campaign::Grading;
use probity_domain::{Case, text::one_line};
use serde_json::{Map, Value};

/// What many logs call the input, whatever the cases call it.
const LOGGED_INPUT: &str = "input";

pub(crate) struct Cases {
    pub all: Vec<Case>,
    /// Only of cases with an id of their own. A place in a file says nothing about a log.
    by_id: HashMap<String, usize>,
    /// The variable that holds the most text. One such as `language` could match by chance.
    pub input_name: Option<String>,
    by_input: HashMap<String, Vec<usize>>,
}

/// What a line of a log says about its case.
pub(crate) struct Logged<'a> {
    pub id: Option<&'a str>,
    pub variables: &'a Map<String, Value>,
    pub has_labels: bool,
}

impl Cases {
    pub fn of(grading: &Grading) -> Self {
        let all = grading.cases.clone();
        let mut lengths = BTreeMap::<&String, usize>::new();
        for (name, value) in all.iter().flat_map(|case| &case.variables).filter(|(name, _)| *name != "id") {
            *lengths.entry(name).or_default() += comparable(value).map_or(0, |text| text.len());
        }
        let input_name = lengths.into_iter().max_by_key(|(_, length)| *length).map(|(name, _)| name.clone());
        let (mut by_id, mut by_input) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (position, case) in all.iter().enumerate() {
            if !grading.ids_are_positions || case.id != (position + 1).to_string() {
                by_id.insert(case.id.clone(), position);
            }
            if let Some(input) = input_name.as_ref().and_then(|name| comparable(case.variables.get(name)?)) {
                by_input.entry(input).or_default().push(position);
            }
        }
        Self { all, by_id, input_name, by_input }
    }

    pub fn have_ids(&self) -> bool {
        !self.by_id.is_empty()
    }

    /// The positions of the line's case and of any copies of it. An answer is never held to the labels of an
    /// input that the model did not see, so a line that has only the id of a labelled case is an error.
    pub fn find(&self, line: &Logged) -> Result<Vec<usize>, String> {
        let Some(position) = line.id.and_then(|id| self.by_id.get(id)).copied() else {
            return Ok(self.with_input(line));
        };
        let case = &self.all[position];
        let Some((name, logged, listed)) = self.input_name.as_ref().and_then(|name| {
            Some((name, comparable(line.variables.get(name)?)?, comparable(case.variables.get(name)?)?))
        }) else {
            return Ok(vec![position]);
        };
        if logged == listed || case.expect.is_empty() {
            return Ok(vec![position]);
        }
        match self.with_input(line) {
            found if !found.is_empty() => Ok(found),
            // A log may hold the input inside its prompt, or only the start of it.
            _ if logged.contains(&listed) || listed.starts_with(logged.trim_end_matches(['.', '…'])) => {
                Ok(vec![position])
            }
            none if line.has_labels => Ok(none),
            _ => Err(format!(
                "the line has the id of case `{}` but another `{}`, so that case's labels cannot apply",
                one_line(&case.id, 60),
                one_line(name, 60)
            )),
        }
    }

    fn with_input(&self, line: &Logged) -> Vec<usize> {
        let names = self.input_name.as_deref().into_iter().chain([LOGGED_INPUT]);
        let input = names.filter_map(|name| line.variables.get(name)).find_map(comparable);
        let mut found = input.and_then(|input| self.by_input.get(&input)).cloned().unwrap_or_default();
        found.retain(|position| !contradicts(&self.all[*position], line));
        let labels = |position: &usize| &self.all[*position].expect;
        if found.iter().any(|other| Some(labels(other)) != found.first().map(labels)) {
            found.clear();
        }
        found
    }

    /// The line's variables over those of its case. An empty cell hides nothing.
    pub fn variables(&self, found: &[usize], logged: Map<String, Value>) -> Map<String, Value> {
        let mut variables = found.first().map(|case| self.all[*case].variables.clone()).unwrap_or_default();
        for (name, value) in logged {
            if !is_blank(&value) || !variables.contains_key(&name) {
                variables.insert(name, value);
            }
        }
        variables
    }

    pub fn labels(&self, found: &[usize]) -> Map<String, Value> {
        found.first().map(|case| self.all[*case].expect.clone()).unwrap_or_default()
    }
}

pub(crate) fn is_blank(value: &Value) -> bool {
    value.is_null() || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// Whether they give some variable different values.
fn contradicts(case: &Case, line: &Logged) -> bool {
    let differs = |(name, value): (&String, &Value)| {
        let logged = line.variables.get(name).filter(|logged| *logged != value).and_then(comparable);
        logged.zip(comparable(value)).is_some_and(|(logged, listed)| logged != listed)
    };
    case.variables.iter().any(differs)
}

/// The same for a value in a table, which is always text, and in JSON, however its lines are wrapped.
fn comparable(value: &Value) -> Option<String> {
    let parsed = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let mut value = parsed.unwrap_or_else(|| value.clone());
    value.sort_all_objects();
    match value {
        _ if is_blank(&value) => None,
        Value::String(text) => Some(text.split_whitespace().collect::<Vec<_>>().join(" ")),
        Value::Number(number) if number.as_str().contains('.') => number.as_f64().map(|n| n.to_string()),
        other => Some(other.to_string()),
    }
}
