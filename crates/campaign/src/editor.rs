//! The campaign file as a JSON Schema. It knows keys and types; the loader alone knows what they mean.

use std::{borrow::Cow, marker::PhantomData};

use probity_domain::{Api, Draft, Mode, Provider, Wrapping};
use schemars::{
    JsonSchema, Schema, SchemaGenerator, generate::SchemaSettings, json_schema, transform::RecursiveTransform,
};
use serde_json::Value;

use crate::file::{CampaignFile, TextOr};

/// In draft 7, which every YAML editor reads.
pub fn editor_schema() -> Value {
    let mut settings = SchemaSettings::draft07().with_transform(RecursiveTransform(refuse_null));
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

pub(crate) enum SchemaSource {}
described!(SchemaSource, {"type": ["string", "object", "boolean"]});

pub(crate) enum CaseSource {}
described!(CaseSource, {
    "type": ["string", "array"],
    "items": {
        "type": "object",
        "properties": {
            "id": {"description": "What reports call the case. Default: its position.", "type": ["string", "number"]},
            "expect": {"description": "The right values of some fields, by path. `null` says that the input has none."}
        }
    }
});

/// The name of one of `T`'s variants.
pub(crate) struct Choice<T>(PhantomData<T>);
described!(Choice<Api>, {"enum": Api::ALL});
described!(Choice<Mode>, {"enum": Mode::ALL});
described!(Choice<Wrapping>, {"enum": Wrapping::ALL});
described!(Choice<Provider>, {"anyOf": [{"enum": Provider::ALL}, {"const": "llama.cpp"}]});
described!(Choice<Draft>, {"anyOf": [{"enum": Draft::ALL}, {"enum": [4, 6, 7]}]});

impl<T: JsonSchema> JsonSchema for TextOr<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("TextOr{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({"anyOf": [generator.subschema_for::<Scalar>(), generator.subschema_for::<T>()]})
    }
}
