//! The inputs of a campaign, from the file itself or from a file of cases.

mod columns;
mod header;
mod row;
mod table;
mod unused;

use std::collections::{BTreeSet, HashMap};

use probity_domain::{Case, text::thousands};
use probity_prompt::SCHEMA_VARIABLE;
use serde_json::{Map, Value};

use crate::{
    CaseFile,
    document::{Cursor, Document},
    error::{Result, quoted},
    expect::{self, EXPECT, Notation, Role, Roles, foreign},
    fields::Fields,
    source::{Place, span_within},
    values,
};

const MAX_FILE_MIB: u64 = 64;
const MAX_CASES: usize = 1_000_000;
pub(crate) const ID: &str = "id";
const EXTENSIONS: &str = ".csv, .tsv, .jsonl, .json or .yaml";

#[derive(Default)]
pub(crate) struct Cases {
    pub cases: Vec<Case>,
    /// Where each case is written. Empty for a campaign without cases.
    pub places: Vec<Place>,
    /// Some case was given no `id`.
    pub ids_are_positions: bool,
    positions_by_id: HashMap<String, usize>,
    roles: Roles,
}

impl Cases {
    pub(crate) fn absent() -> Self {
        Self { cases: vec![Case::default()], ..Self::default() }
    }

    /// `wanted` names the variables that the prompts and checks use, which is how a table's header is found.
    pub(crate) fn read(
        at: Cursor,
        wanted: &BTreeSet<&str>,
        fields: &Fields,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut cases = Self::default();
        match at.text() {
            Some(path) => cases.add_file(path, at, wanted, fields, warnings)?,
            None => cases.add_list(at, wanted, fields)?,
        }
        if cases.cases.is_empty() {
            return Err(
                at.error("`cases` holds no case", "add one, or remove `cases` to send the prompt as it is")
            );
        }
        unused::check(&cases, wanted, fields, warnings)?;
        Ok(cases)
    }

    pub(crate) fn into_file(self, root: Cursor) -> Result<CaseFile> {
        CaseFile::of(self.cases).map_err(|error| {
            let help = "make room in the folder for temporary files, or name another with TMPDIR";
            root.near("cases").error(format!("cannot keep the cases in a temporary file: {error}"), help)
        })
    }

    fn add_file(
        &mut self,
        path: &str,
        at: Cursor,
        wanted: &BTreeSet<&str>,
        fields: &Fields,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let read = || at.place().read(path, MAX_FILE_MIB)?.unfenced();
        match path.trim().rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
            // Excel's tab-separated formats are saved as .txt.
            "csv" | "tsv" | "txt" => table::read(&read()?, wanted, fields, self, warnings),
            "json" | "yaml" | "yml" => self.add_list(Document::by_extension(read()?)?.root(), wanted, fields),
            "jsonl" | "ndjson" => {
                let source = read()?;
                let mut lines = source.text.lines().map(str::trim).filter(|line| !line.is_empty());
                lines.try_for_each(|line| {
                    self.add_map(
                        Document::json(&source, span_within(&source.text, line))?.root(),
                        wanted,
                        fields,
                    )
                })
            }
            _ => Err(at.error(
                format!("cannot tell the format of {}", quoted(path)),
                format!("save the cases in a file that ends in {EXTENSIONS}"),
            )),
        }
    }

    fn add_list(&mut self, list: Cursor, wanted: &BTreeSet<&str>, fields: &Fields) -> Result<()> {
        if !list.is_list() {
            let help = format!(
                "give a list with one map for each case, or set `cases:` to the path of a {EXTENSIONS} file"
            );
            return Err(list.error("the cases must be a list", help));
        }
        list.items().try_for_each(|case| self.add_map(case, wanted, fields))
    }

    fn add_map(&mut self, at: Cursor, wanted: &BTreeSet<&str>, fields: &Fields) -> Result<()> {
        let Value::Object(mut variables) = at.to_json() else {
            return Err(at.error(
                "a case must be a map of variables",
                r#"name each value, as in {"message": "Hello"}"#,
            ));
        };
        let mut expect = Map::new();
        for (name, entry) in at.entries() {
            let is_used = name != EXPECT && wanted.contains(name);
            let role = if is_used { Ok(Role::Variable) } else { self.roles.of(name, fields) };
            let role = role.map_err(|error| entry.key_place().blame(error))?;
            if !add_labels(name, &role, entry, fields, &mut expect)? {
                check_variable_name(name, &entry.key_place())?;
            } else if role != Role::Holder {
                variables.shift_remove(name);
            }
        }
        let refuse_id =
            |id: Cursor| id.error("a case's `id` must be text or a number", "change it, or remove it");
        let id = at.get(ID).map(|id| id.text().ok_or_else(|| refuse_id(id))).transpose()?;
        self.add(id, variables, expect, at.near(ID).place())
    }

    fn add(
        &mut self,
        id: Option<&str>,
        variables: Map<String, Value>,
        expect: Map<String, Value>,
        place: Place,
    ) -> Result<()> {
        let position = self.cases.len();
        if position == MAX_CASES {
            return Err(place.error(
                format!("there are more than {} cases", thousands(MAX_CASES as u64)),
                "use a sample",
            ));
        }
        let id = match id.filter(|id| !id.trim().is_empty()) {
            Some(id) => values::name(id, "a case's id", &place)?,
            None => {
                self.ids_are_positions = true;
                (position + 1).to_string()
            }
        };
        if let Some(first) = self.positions_by_id.insert(id.clone(), position) {
            let help =
                format!("the other is at {}; give each case its own `id`", self.places[first].describe());
            return Err(place.error(format!("two cases have the id {}", quoted(&id)), help));
        }
        self.cases.push(Case { id, variables, expect });
        self.places.push(place);
        Ok(())
    }
}

/// Adds the labels under one key of a case, and tells whether it is a key for labels.
fn add_labels(
    name: &str,
    role: &Role,
    at: Cursor,
    fields: &Fields,
    expect: &mut Map<String, Value>,
) -> Result<bool> {
    match role {
        Role::Variable => return Ok(false),
        Role::Answer if at.is_map() => return expect::add_map("", at, fields, expect).map(|()| true),
        Role::Answer
            if name == EXPECT && !at.is_list() && !at.text().is_some_and(|text| text.contains('{')) =>
        {
            let help = "give each field its value, as in `expect: {amount: 310.5, date: null}`";
            return Err(at.error("`expect` must be a map", help));
        }
        Role::Field(path) if at.is_blank() => return Err(expect::blank(path, at)),
        _ => {}
    }
    let blame = |error| at.place().blame(error);
    let Some(labels) = foreign::labels(name, role, &at.to_json(), fields).map_err(blame)? else {
        return Ok(false);
    };
    expect::add_labels(labels, Notation::of(at), fields, expect).map_err(blame)?;
    Ok(true)
}

fn check_variable_name(name: &str, place: &Place) -> Result<()> {
    if name == SCHEMA_VARIABLE {
        return Err(place.error(
            "a case cannot have a variable named `schema`",
            "rename it: `schema` is the cell's schema",
        ));
    }
    if name.split('.').next().is_some_and(|first| first.trim().eq_ignore_ascii_case(EXPECT)) {
        return Err(place.error(
            format!("a case cannot have a variable named {}", quoted(name)),
            "write `expect: {date: null}` in YAML or JSON, and a column such as `expect.date` in a table",
        ));
    }
    Ok(())
}
