//! Finds the campaign's case that a logged answer belongs to: by its id, or else by its input.

use std::{
    collections::{BTreeMap, HashMap},
    io,
};

use probity_campaign::{CaseFile, Grading};
use probity_domain::{Case, Recorded, short_hash, text::one_line};
use serde_json::{Map, Value};

use crate::request::LoggedRequest;

/// Why a label that is meant for an answer cannot apply to it.
pub(crate) type Misfit = String;

pub(crate) struct Cases {
    pub file: CaseFile,
    /// The ids of the cases that have labels, by position.
    pub labelled: BTreeMap<usize, String>,
    /// Only of cases with an id of their own. A place in a file says nothing about a log.
    by_id: HashMap<String, usize>,
    /// The variable that holds the most text. One such as `language` could match by chance.
    pub input_name: Option<String>,
    /// By a hash of that variable.
    by_input: HashMap<i64, Vec<usize>>,
}

/// The case that an answer is held to.
#[derive(Default)]
pub(crate) struct Match {
    /// Among the campaign's cases, of the line's own and of any copies of it. Empty if it has none.
    pub positions: Vec<usize>,
    pub case: Case,
    pub misfit: Option<Misfit>,
    /// The case as JSON, without the logged request. It tells one line from another, however much of their requests
    /// a log holds.
    pub identity: Vec<u8>,
}

/// What a line of a log says about its case.
pub(crate) struct Logged<'a> {
    pub id: Option<&'a str>,
    pub variables: &'a Map<String, Value>,
    pub has_labels: bool,
    pub request: Option<&'a LoggedRequest>,
}

impl Cases {
    /// Takes the cases out of `grading`.
    pub fn take(grading: &mut Grading) -> io::Result<Self> {
        let file = std::mem::take(&mut grading.cases);
        let (mut lengths, mut labelled, mut by_id) = (BTreeMap::new(), BTreeMap::new(), HashMap::new());
        for (position, case) in file.iter().enumerate() {
            let case = case?;
            for (name, value) in
                case.variables.into_iter().filter(|(name, _)| name != "id" && name != Recorded::VARIABLE)
            {
                *lengths.entry(name).or_insert(0) += comparable(&value).map_or(0, |text| text.len());
            }
            if !case.expect.is_empty() {
                labelled.insert(position, case.id.clone());
            }
            if !grading.ids_are_positions || case.id != (position + 1).to_string() {
                by_id.insert(case.id, position);
            }
        }
        let input_name = lengths.into_iter().max_by_key(|(_, length)| *length).map(|(name, _)| name);
        let mut by_input = HashMap::<_, Vec<_>>::new();
        for (position, case) in file.iter_unlabelled().enumerate() {
            let case = case?;
            if let Some(input) = input_name.as_ref().and_then(|name| comparable(case.variables.get(name)?)) {
                by_input.entry(short_hash(&[input.as_bytes()])).or_default().push(position);
            }
        }
        Ok(Self { file, labelled, by_id, input_name, by_input })
    }

    pub fn have_ids(&self) -> bool {
        !self.by_id.is_empty()
    }

    /// An answer is never held to the labels of an input that the model did not see, so a line that has only the
    /// id of a labelled case is a misfit.
    pub fn find(&self, line: &Logged) -> io::Result<Match> {
        let Some(position) = line.id.and_then(|id| self.by_id.get(id)).copied() else {
            return self.with_input_or_request(line);
        };
        let case = self.file.get(position)?;
        let by_id = |case| Match { positions: vec![position], case, ..Match::default() };
        let Some((name, logged, listed)) = self.input_name.as_ref().and_then(|name| {
            Some((name, comparable(line.variables.get(name)?)?, comparable(case.variables.get(name)?)?))
        }) else {
            return Ok(by_id(case));
        };
        if logged == listed || case.expect.is_empty() {
            return Ok(by_id(case));
        }
        Ok(match self.with_input(line)? {
            found if !found.positions.is_empty() => found,
            // A log may hold the input inside its prompt, or only the start of it.
            _ if logged.contains(&listed) || listed.starts_with(logged.trim_end_matches(['.', '…'])) => {
                by_id(case)
            }
            none if line.has_labels => none,
            none => {
                let (id, name) = (one_line(&case.id, 60), one_line(name, 60));
                let misfit = format!(
                    "the line has the id of case `{id}` but another `{name}`, so that case's labels cannot apply"
                );
                Match { misfit: Some(misfit), ..none }
            }
        })
    }

    fn with_input_or_request(&self, line: &Logged) -> io::Result<Match> {
        let found = self.with_input(line)?;
        let Some(request) = line.request.filter(|_| found.positions.is_empty() && !self.by_input.is_empty())
        else {
            return Ok(found);
        };
        let mut variables = request.variables();
        variables.extend(line.variables.clone());
        self.with_input(&Logged { variables: &variables, ..*line })
    }

    fn with_input(&self, line: &Logged) -> io::Result<Match> {
        let Some(name) = self.input_name.as_deref() else { return Ok(Match::default()) };
        let input = [name, Case::INPUT].into_iter().find_map(|name| comparable(line.variables.get(name)?));
        let candidates = input.and_then(|input| self.by_input.get(&short_hash(&[input.as_bytes()])));
        let mut found = Match::default();
        for position in candidates.into_iter().flatten() {
            let case = self.file.get(*position)?;
            if contradicts(&case, line) {
                continue;
            }
            if found.positions.is_empty() {
                found.case = case;
            } else if found.case.expect != case.expect {
                return Ok(Match::default());
            }
            found.positions.push(*position);
        }
        Ok(found)
    }
}

/// A line's variables over those of its case. An empty cell hides nothing.
pub(crate) fn add_logged_variables(case: &mut Case, logged: Map<String, Value>) {
    for (name, value) in logged {
        if !is_blank(&value) || !case.variables.contains_key(&name) {
            case.variables.insert(name, value);
        }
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
