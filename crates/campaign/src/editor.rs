//! The campaign file as a JSON Schema. It knows keys and types; the loader alone knows what they mean.

use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{Value, json};

use crate::file::{
    CampaignFile,
    hints::{any_case, padded},
};

/// In draft 7, which every YAML editor reads.
pub fn editor_schema() -> Value {
    let mut settings = SchemaSettings::draft07()
        .with_transform(RecursiveTransform(refuse_null))
        .with_transform(RecursiveTransform(allow_text));
    settings.inline_subschemas = true;
    settings.into_generator().into_root_schema_for::<CampaignFile>().to_value()
}

/// An optional key may be left out, but the loader refuses one without a value.
fn refuse_null(schema: &mut Schema) {
    for keyword in ["type", "enum", "anyOf"] {
        if let Some(Value::Array(options)) = schema.get_mut(keyword) {
            options.retain(|option| !option.is_null() && option != "null" && option["type"] != "null");
        }
    }
}

/// The loader reads numbers and flags from their text, so `90_000` and `"true"` will do.
fn allow_text(schema: &mut Schema) {
    let name = match schema.get("type") {
        Some(Value::Array(names)) if names.len() == 1 => names[0].clone(),
        name => name.cloned().unwrap_or_default(),
    };
    let spelling = match name.as_str() {
        Some("integer") => r"\+?[0-9][0-9_]*".to_owned(),
        Some("number") => r"\+?\.?[0-9][0-9_.]*([eE][-+]?[0-9]+)?".to_owned(),
        Some("boolean") => any_case(["true", "false"]),
        _ => return,
    };
    schema.insert("type".to_owned(), json!([name, "string"]));
    schema.insert("pattern".to_owned(), padded(&spelling).into());
}
