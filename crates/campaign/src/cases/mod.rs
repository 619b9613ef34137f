//! The inputs of a campaign, from the file itself or from a file of cases.
//!
//! `input` reads a file a record at a time. `table` and `json` make a case of each record, and `collector` checks
//! it and writes it to a [`CaseFile`]. Later checks read the cases back from there, one at a time.

mod collector;
mod columns;
mod header;
mod input;
mod json;
mod row;
mod table;
mod unused;

use std::{collections::BTreeSet, io};

use probity_domain::Case;
use serde_json::{Map, Value};

use self::{collector::Collector, input::Input};
use crate::{
    CaseFile,
    document::{Cursor, Document},
    error::{CampaignError, Result, quoted},
    fields::Fields,
};

/// YAML is parsed whole, as an alias may name any earlier part.
const MAX_YAML_MIB: u64 = 64;
pub(crate) const ID: &str = "id";
const EXTENSIONS: &str = ".csv, .tsv, .jsonl, .json or .yaml";

#[derive(Default)]
pub(crate) struct Cases {
    pub file: CaseFile,
    /// Some case was given no `id`.
    pub ids_are_positions: bool,
    /// For each field that a case expects to be null, the id of the first such case.
    pub null_labels: Map<String, Value>,
    source_name: String,
    /// Where each case is written. Empty for a campaign without cases.
    lines: Vec<usize>,
}

impl Cases {
    pub(crate) fn absent() -> Result<Self> {
        Ok(Self { file: CaseFile::of([Case::default()]).map_err(temporary_file_error)?, ..Self::default() })
    }

    /// `wanted` names the variables that the prompts and checks use, which is how a table's header is found.
    pub(crate) fn read(
        at: Cursor,
        wanted: &BTreeSet<&str>,
        fields: &Fields,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut collector = Collector::new(wanted, fields);
        match at.text() {
            Some(path) => {
                read_file(path, at, &mut collector, warnings).map_err(|error| at.place().blame(error))?;
            }
            None => collector.add_list(at)?,
        }
        let cases = collector.finish(warnings)?;
        if cases.file.is_empty() {
            return Err(
                at.error("`cases` holds no case", "add one, or remove `cases` to send the prompt as it is")
            );
        }
        Ok(cases)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Result<Case>> {
        self.file.iter().map(|case| case.map_err(temporary_file_error))
    }

    pub(crate) fn iter_unlabelled(&self) -> impl Iterator<Item = Result<Case>> {
        (0..self.file.len()).map(|position| self.file.get_unlabelled(position).map_err(temporary_file_error))
    }

    /// Whether two cases expect different values of one field.
    pub(crate) fn labels_differ(&self) -> Result<bool> {
        let mut firsts = Map::new();
        for case in self.iter() {
            if case?.expect.iter().any(|(path, label)| *firsts.entry(path).or_insert(label.clone()) != *label)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `file:line`, unless the campaign has no cases.
    pub(crate) fn describe(&self, position: usize) -> Option<String> {
        Some(format!("{}:{}", self.source_name, self.lines.get(position)?))
    }
}

fn read_file(written: &str, at: Cursor, collector: &mut Collector, warnings: &mut Vec<String>) -> Result<()> {
    let path = at.source.resolve(written);
    match written.trim().rsplit('.').next().unwrap_or_default().to_lowercase().as_str() {
        // Excel's tab-separated formats are saved as .txt.
        "csv" | "tsv" | "txt" => table::read(Input::open(&path)?, collector, warnings),
        "jsonl" | "ndjson" => json::read_lines(Input::open(&path)?, collector),
        "json" => json::read_list(Input::open(&path)?, collector),
        "yaml" | "yml" if path.metadata().is_ok_and(|file| file.len() > MAX_YAML_MIB << 20) => Err(at.error(
            format!("{} is larger than the limit of {MAX_YAML_MIB} MiB for YAML", quoted(written)),
            format!("save the cases as .jsonl, .json or .csv, which may have {} GiB", input::MAX_GIB),
        )),
        "yaml" | "yml" => {
            collector.add_list(Document::by_extension(at.place().read(written, MAX_YAML_MIB)?)?.root())
        }
        _ => Err(at.error(
            format!("cannot tell the format of {}", quoted(written)),
            format!("save the cases in a file that ends in {EXTENSIONS}"),
        )),
    }
}

fn temporary_file_error(error: io::Error) -> CampaignError {
    let help = "make room in the folder for temporary files, or name another with TMPDIR";
    CampaignError::new(format!("cannot keep the cases in a temporary file: {error}"), help)
}
