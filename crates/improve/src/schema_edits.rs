//! Edits of a schema at a field's path. Each gives `None` where it does not apply, or changes nothing.

use probity_domain::SchemaVersion;
use probity_grade::{declarations, subschemas};
use serde_json::{Map, Value, json};

type Keywords = Map<String, Value>;

/// The path of the object that holds a field, and the field's key there.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('.').unwrap_or(("", path))
}

/// `edit` gets the object's keywords, and the key.
fn in_parent(
    schema: &SchemaVersion,
    path: &str,
    edit: impl FnOnce(&mut Keywords, &str) -> Option<()>,
) -> Option<Value> {
    let ((parent, key), nodes, mut document) = (split(path), subschemas(schema), schema.document.clone());
    let holder =
        declarations(&nodes, parent).into_iter().find(|node| node.properties().any(|name| name == key))?;
    edit(document.pointer_mut(&holder.pointer)?.as_object_mut()?, key)?;
    // As text, since the order of keys counts.
    let [new, old] = [&document, &schema.document].map(Value::to_string);
    (new != old).then_some(document)
}

fn property<'a>(object: &'a mut Keywords, key: &str) -> Option<&'a mut Value> {
    object.get_mut("properties")?.get_mut(key)
}

/// Puts these properties where `key` stood. Those of `required` are required if it was.
fn replace(object: &mut Keywords, key: &str, new: Keywords, required: Vec<Value>) -> Option<()> {
    let properties = object
        .get_mut("properties")?
        .as_object_mut()
        .filter(|all| !new.keys().any(|name| all.contains_key(name)))?;
    let spread = |(name, schema): (String, Value)| {
        if name == key { new.clone() } else { Map::from_iter([(name, schema)]) }
    };
    *properties = std::mem::take(properties).into_iter().flat_map(spread).collect();
    if let Some(Value::Array(names)) = object.get_mut("required") {
        *names = std::mem::take(names)
            .into_iter()
            .flat_map(|name| if name == key { required.clone() } else { vec![name] })
            .collect();
    }
    Some(())
}

pub fn nullable(schema: &SchemaVersion, path: &str) -> Option<Value> {
    in_parent(schema, path, |object, key| {
        let field = property(object, key)?;
        match field["type"].clone() {
            name @ Value::String(_)
                if ["enum", "const", "$ref"].iter().all(|keyword| field.get(keyword).is_none()) =>
            {
                field["type"] = json!([name, "null"])
            }
            _ => *field = Value::from_iter([("anyOf", vec![field.take(), json!({"type": "null"})])]),
        }
        Some(())
    })
}

pub fn renamed(schema: &SchemaVersion, path: &str, new: &str) -> Option<Value> {
    in_parent(schema, path, |object, key| {
        let field = property(object, key)?.clone();
        replace(object, key, Map::from_iter([(new.to_owned(), field)]), vec![new.into()])
    })
}

pub fn dropped(schema: &SchemaVersion, path: &str) -> Option<Value> {
    in_parent(schema, path, |object, key| {
        object["properties"].as_object().filter(|all| all.len() > 1)?;
        replace(object, key, Map::new(), Vec::new())
    })
}

/// The fields of the object at `path` take its place.
pub fn flattened(schema: &SchemaVersion, path: &str) -> Option<Value> {
    let nodes = subschemas(schema);
    let inner = declarations(&nodes, path).into_iter().find(|node| node.is_object())?.keywords;
    let required = inner.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    in_parent(schema, path, |object, key| {
        replace(object, key, inner.get("properties")?.as_object()?.clone(), required)
    })
}

pub fn described(schema: &SchemaVersion, path: &str, description: &str) -> Option<Value> {
    in_parent(schema, path, |object, key| {
        property(object, key)?.as_object_mut()?.entry("description").or_insert(description.into());
        Some(())
    })
}

/// A model writes keys in this order, and what it has written can guide what follows.
pub fn moved_last(schema: &SchemaVersion, path: &str) -> Option<Value> {
    in_parent(schema, path, |object, key| {
        let properties = object.get_mut("properties")?.as_object_mut()?;
        let field = properties.shift_remove(key)?;
        properties.insert(key.to_owned(), field);
        Some(())
    })
}

pub fn closed(schema: &SchemaVersion) -> Option<Value> {
    let mut document = schema.document.clone();
    for node in
        subschemas(schema).iter().filter(|node| node.is_object() && node.properties().next().is_some())
    {
        document
            .pointer_mut(&node.pointer)?
            .as_object_mut()?
            .entry("additionalProperties")
            .or_insert(false.into());
    }
    (document != schema.document).then_some(document)
}

#[cfg(test)]
mod tests {
    use probity_domain::Draft;

    use super::*;

    #[test]
    fn an_edit_reaches_a_field_through_lists_and_references() {
        let with = |row: Value| json!({"properties": {"rows": {"items": {"$ref": "#/$defs/row"}}}, "$defs": {"row": row}});
        let (day, who) =
            (json!({"type": "string"}), json!({"properties": {"name": {}}, "required": ["name"]}));
        let schema = SchemaVersion::new(
            "default",
            with(json!({"properties": {"day": day, "who": who}, "required": ["day", "who"]})),
            Draft::default(),
        );
        let table = [
            (
                nullable(&schema, "rows[].day"),
                json!({"day": {"type": ["string", "null"]}, "who": who}),
                json!(["day", "who"]),
            ),
            (
                renamed(&schema, "rows[].day", "date"),
                json!({"date": day, "who": who}),
                json!(["date", "who"]),
            ),
            (dropped(&schema, "rows[].day"), json!({"who": who}), json!(["who"])),
            (flattened(&schema, "rows[].who"), json!({"day": day, "name": {}}), json!(["day", "name"])),
            (moved_last(&schema, "rows[].day"), json!({"who": who, "day": day}), json!(["day", "who"])),
        ];
        for (edited, properties, required) in table {
            assert_eq!(
                edited.unwrap().to_string(),
                with(json!({"properties": properties, "required": required})).to_string()
            );
        }
        assert_eq!(
            [
                renamed(&schema, "rows[].day", "who"),
                dropped(&schema, "rows"),
                moved_last(&schema, "rows[].who")
            ],
            [None, None, None]
        );
    }
}
