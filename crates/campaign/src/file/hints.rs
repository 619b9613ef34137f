//! What editors are told of the values that the loader reads in its own way.

use std::{borrow::Cow, marker::PhantomData};

use probity_domain::{Api, App, Draft, Identity, Mode, PerturbationKind, Provider, Wrapping};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

/// JSON Schema's patterns have no flag for it.
pub(crate) fn any_case<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let either = |letter: char| match letter {
        'a'..='z' => format!("[{letter}{}]", letter.to_ascii_uppercase()),
        other => other.to_string(),
    };
    let words: Vec<String> = words.into_iter().map(|word| word.chars().map(either).collect()).collect();
    format!("({})", words.join("|"))
}

pub(crate) fn padded(pattern: &str) -> String {
    format!(r"^\s*{pattern}\s*$")
}

/// Editors offer the names, and also take any letter case, after what `prefix` matches.
fn spellings<T: Copy>(all: &[T], name: fn(T) -> &'static str, prefix: &str) -> Value {
    let names: Vec<_> = all.iter().copied().map(name).collect();
    let pattern = padded(&format!("{prefix}{}", any_case(names.iter().copied())));
    json!([{"enum": names}, {"type": "string", "pattern": pattern}])
}

pub(crate) fn api_names() -> Vec<&'static str> {
    Api::ALL.iter().map(|api| api.name()).chain([App::HTTP, App::COMMAND]).collect()
}

/// Gives `$type` the schema `$schema`.
macro_rules! described {
    ($type:ty, $schema:tt) => {
        impl JsonSchema for $type {
            fn schema_name() -> Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

/// Text, which the loader takes as written even where YAML reads a number.
pub(crate) enum Scalar {}
described!(Scalar, {"type": ["string", "number", "boolean"]});

/// One name, or a list of them.
pub(crate) enum Names {}
described!(Names, {"type": ["string", "number", "array"], "items": {"type": ["string", "number"]}, "minItems": 1});

pub(crate) enum SchemaSource {}
described!(SchemaSource, {"type": ["string", "object", "boolean"]});

pub(crate) enum ToolSource {}
described!(ToolSource, {"type": ["string", "array", "object"]});

pub(crate) enum CaseSource {}
described!(CaseSource, {
    "type": ["string", "array", "object"],
    "properties": {
        "files": {"description": "A pattern of documents, such as `docs/{lang}/*`. Each case has `id`, `file` and the named parts.", "type": "string"},
        "expect": {"description": "Each document's labels, such as `gold/{stem}.json`.", "type": "string"},
        "unpaired": {"description": "For a document without a label, or the reverse. Default: `refuse`.", "enum": ["refuse", "skip"]},
        "file": {"description": "The path of a workbook.", "type": "string"},
        "sheet": {"description": "The name of its sheet.", "type": ["string", "number"]}
    },
    "additionalProperties": false,
    "anyOf": [{"required": ["files"]}, {"required": ["file"]}],
    "items": {
        "type": "object",
        "properties": {
            "id": {"description": "What reports call the case. Default: its position.", "type": ["string", "number", "boolean"]},
            "expect": {"description": "The right values of some fields, by path. `null` says that the input has none."}
        }
    }
});

pub(crate) enum MatchEntry {}
described!(MatchEntry, {"anyOf": [
    {"anyOf": spellings(&crate::matching::WORDS, |word| word, "")},
    {
        "type": "object",
        "minProperties": 1,
        "additionalProperties": false,
        "properties": {
            "ignore_case": {"description": "Text may differ in case and in white space.", "type": "boolean"},
            "within": {"description": "How far a number may be off: `0.01`, or `\"1%\"` of the label.", "type": ["number", "string"]},
            "similar": {"description": "The least share of a text that needs no edit, such as 0.9.", "type": "number"},
            "unordered": {"description": "A list's items may come in any order.", "type": "boolean"},
            "key": {"description": "The field that says which item of an unordered list is which.", "type": "string"},
            "skip": {"description": "The field's label does not count.", "type": "boolean"},
            "exact": {"description": "No rule of `\"**\"` or of an outer field holds here.", "type": "boolean"}
        }
    }
]});

/// The name of one of `T`'s variants.
pub(crate) struct Choice<T>(PhantomData<T>);
described!(Choice<Api>, {"anyOf": spellings(&api_names(), |name| name, "")});
described!(Choice<Identity>, {"anyOf": spellings(Identity::ALL, Identity::name, "")});
described!(Choice<Mode>, {"anyOf": spellings(Mode::ALL, Mode::name, "")});
described!(Choice<PerturbationKind>, {"anyOf": spellings(PerturbationKind::ALL, PerturbationKind::name, "")});
described!(Choice<Wrapping>, {"anyOf": spellings(Wrapping::ALL, Wrapping::name, "")});
described!(Choice<Provider>, {"anyOf": [
    {"anyOf": spellings(Provider::ALL, Provider::name, "")},
    {"const": "llama.cpp"}
]});
described!(Choice<Draft>, {"anyOf": [
    {"anyOf": spellings(Draft::ALL, Draft::name, &format!("{}?[-0 ]*", any_case(["draft"])))},
    {"enum": [4, 6, 7]}
]});
