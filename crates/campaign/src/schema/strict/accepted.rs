//! A schema in the form that a provider's strict mode takes.

use probity_domain::{Endpoint, SchemaVersion};
use probity_grade::subschemas;
use probity_provider::protocol;
use serde_json::Value;

use super::{
    features::Feature,
    rules::{self, Effect},
};
use crate::built_in::dialect;

/// It may ask for more than the schema or for less, so it is only for sending. `None` where there is nothing to mend.
pub fn accepted_form(endpoint: &Endpoint, model: &str, schema: &SchemaVersion) -> Option<Value> {
    let (api, provider) = dialect(endpoint, model);
    let provider = provider.or_else(|| protocol(api?).facts().usual_provider)?;
    let (nodes, mut form) = (subschemas(schema), schema.document.clone());
    let mut unions = Vec::new();
    for rule in rules::of(provider)
        .iter()
        .filter(|rule| rule.effect == Effect::Rejects || matches!(rule.feature, Feature::Escapes(_)))
    {
        for finding in rule.feature.find(&nodes) {
            let Some(Value::Object(keywords)) = form.pointer_mut(finding.pointer) else { continue };
            match rule.feature {
                Feature::OpenObject => drop(keywords.insert("additionalProperties".into(), false.into())),
                Feature::OptionalProperty => {
                    let names = keywords
                        .get("properties")
                        .and_then(Value::as_object)
                        .into_iter()
                        .flat_map(|all| all.keys().cloned())
                        .collect();
                    keywords.insert("required".into(), names);
                }
                Feature::Keywords(_) if finding.keyword == "oneOf" => unions.push(finding.pointer),
                Feature::Escapes("d")
                    if let Some(Value::String(pattern)) = keywords.get_mut("pattern")
                        && !pattern.contains('[') =>
                {
                    *pattern = pattern.replace(r"\d", "[0-9]");
                }
                Feature::Keywords(_)
                | Feature::FormatBeyond(_)
                | Feature::MinItemsOverOne
                | Feature::Lookaround
                | Feature::UnanchoredPattern
                | Feature::Escapes(_) => drop(keywords.shift_remove(finding.keyword)),
                _ => {}
            }
        }
    }
    // Innermost first, as each changes the pointers below it.
    for pointer in unions.into_iter().rev() {
        if let Some(Value::Object(keywords)) = form.pointer_mut(pointer)
            && let Some(options) = keywords.shift_remove("oneOf")
        {
            keywords.insert("anyOf".into(), options);
        }
    }
    (form != schema.document).then_some(form)
}
