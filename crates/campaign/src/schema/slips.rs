//! JSON Schema ignores what it does not know, so a slip makes a schema pass outputs that it was meant to
//! fail. These checks catch the slips that would inflate a rate.

use probity_domain::Draft;
use serde_json::{Map, Value};

use super::{
    bundle::Bundle,
    keywords::{self, among, child, constrains_from, subschemas},
};
use crate::{
    error::{Result, quoted},
    source::Place,
};

/// Keys under which a provider's request holds the schema.
const WRAPPER_KEYS: &str = "schema json_schema response_format parameters input_schema function";
/// Words of other tools that lie close to a keyword without being a slip.
const FOREIGN_WORDS: &str = "example comment";
/// Keywords that mark a document as a schema, whatever else it holds.
const TELLING_KEYWORDS: &str =
    "type properties patternProperties required $ref allOf anyOf oneOf enum const not if";
const MAX_WARNINGS: usize = 10;
const NOT_A_SCHEMA: &str =
    "this constrains nothing, so every answer would pass; it looks like an example, not a JSON Schema";
const DESCRIBE_THE_FIELDS: &str = r#"describe the fields: {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}"#;

/// What to do about a valid schema that is probably not what its author meant.
#[derive(Clone, Copy)]
pub(super) enum Doubt {
    Refuse,
    Warn,
}

impl Doubt {
    fn raise(self, place: &Place, message: &str, help: &str, warnings: &mut Vec<String>) -> Result<()> {
        match self {
            Self::Refuse => return Err(place.error(message, help)),
            Self::Warn => warnings.push(place.warning(format!("{message}; {help}"))),
        }
        Ok(())
    }
}

pub(super) fn check(bundle: &Bundle, doubt: Doubt, warnings: &mut Vec<String>) -> Result<()> {
    check_root(bundle, doubt, warnings)?;
    let (mut warned, mut misspellings) = (Vec::new(), Vec::new());
    for (pointer, schema) in subschemas(&bundle.document, "") {
        for keyword in schema.keys() {
            let place = || bundle.locate(&child(&pointer, keyword)).key_place();
            if let Some(meant) = misspelt(keyword) {
                let help = format!("did you mean `{meant}`? If the word is your own, start it with `x-`");
                if !misspellings.contains(&keyword) && misspellings.len() < MAX_WARNINGS {
                    let message = format!("{} is not a JSON Schema keyword", quoted(keyword));
                    doubt.raise(&place(), &message, &help, warnings)?;
                    misspellings.push(keyword);
                }
            } else if warned.len() < MAX_WARNINGS
                && !warned.contains(&keyword)
                && let Some(reason) = why_ignored(keyword, schema, bundle.draft)
            {
                warnings.push(place().warning(format!("{} checks nothing: {reason}", quoted(keyword))));
                warned.push(keyword);
            }
        }
    }
    Ok(())
}

fn check_root(bundle: &Bundle, doubt: Doubt, warnings: &mut Vec<String>) -> Result<()> {
    let root = match &bundle.document {
        Value::Object(root) if !root.is_empty() => root,
        // Nobody writes `{}` or `true` by accident.
        Value::Object(_) | Value::Bool(true) => {
            warnings.push(
                bundle
                    .locate("")
                    .place()
                    .warning("this schema accepts any JSON, so only parsing is measured"),
            );
            return Ok(());
        }
        Value::Bool(false) => return Ok(()),
        _ => return Err(bundle.locate("").error(NOT_A_SCHEMA, DESCRIBE_THE_FIELDS)),
    };
    let names_a_request = |value: &Value| value == "json_schema" || value == "function";
    // An example may happen to have a field called `format` or `items`.
    let constrains = if root.keys().all(|keyword| is_known(keyword)) {
        root.keys().any(|keyword| constrains_from(keyword).is_some())
    } else {
        root.keys().any(|keyword| among(TELLING_KEYWORDS, keyword))
    };
    if constrains && !root.get("type").is_some_and(names_a_request) {
        return Ok(());
    }
    if let Some((key, _)) = root.iter().find(|(key, value)| among(WRAPPER_KEYS, key) && value.is_object()) {
        return Err(bundle.locate(&child("", key)).key_place().error(
            "this is a provider's wrapper around a schema; used as the schema, it would check nothing",
            format!("keep only the schema itself, which is inside `{key}`"),
        ));
    }
    doubt.raise(&bundle.locate("").place(), NOT_A_SCHEMA, DESCRIBE_THE_FIELDS, warnings)
}

fn is_known(word: &str) -> bool {
    word.starts_with("x-") || among(FOREIGN_WORDS, word) || keywords::all().any(|keyword| keyword == word)
}

fn misspelt(word: &str) -> Option<&'static str> {
    if word.len() > 40 || is_known(word) {
        return None;
    }
    let fold = |text: &str| text.replace(['_', '-', '$', ' '], "").to_lowercase();
    let word = fold(word);
    let allowed = |keyword: &str| match keyword.len() {
        0..4 => 0,
        4..8 => 1,
        _ => 2,
    };
    keywords::all()
        .map(|keyword| (strsim::osa_distance(&word, &fold(keyword)), keyword))
        .filter(|(distance, keyword)| *distance <= allowed(&fold(keyword)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, keyword)| keyword)
}

fn why_ignored(keyword: &str, schema: &Map<String, Value>, draft: Draft) -> Option<String> {
    match constrains_from(keyword) {
        Some(from) if from > draft => {
            Some(format!("it came with draft {from}, and this schema is draft {draft}"))
        }
        Some(_) if draft <= Draft::Draft7 && keyword != "$ref" && schema.contains_key("$ref") => {
            Some(format!("draft {draft} ignores whatever stands beside `$ref`"))
        }
        _ if is_known(keyword) => None,
        _ if keyword == "nullable" => Some("it is OpenAPI's word; add \"null\" to `type`".to_owned()),
        _ => Some("it is not a JSON Schema keyword; a field belongs under `properties`".to_owned()),
    }
}
