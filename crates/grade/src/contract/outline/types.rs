//! Sets of JSON types.

use serde_json::Value;

use crate::{contract::graph::Node, equality::Canonical};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Types(u8);

impl Types {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    const BOOLEAN: Self = Self(2);
    const INTEGER: Self = Self(4);
    const NUMBER: Self = Self(8).or(Self::INTEGER);
    const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const SCALAR: Self = Self::BOOLEAN.or(Self::NUMBER).or(Self::STRING);
    pub const ANY: Self = Self::SCALAR.or(Self::NULL).or(Self::ARRAY).or(Self::OBJECT);

    const NAMED: [(&str, Self); 7] = [
        ("string", Self::STRING),
        ("number", Self::NUMBER),
        ("integer", Self::INTEGER),
        ("boolean", Self::BOOLEAN),
        ("array", Self::ARRAY),
        ("object", Self::OBJECT),
        ("null", Self::NULL),
    ];

    /// What a subschema's own `type`, `const` and `enum` let through.
    pub fn admitted_by(node: &Node) -> Self {
        let any_of = |keyword, types: fn(&Value) -> Self| match node.keywords.get(keyword) {
            Some(Value::Array(values)) => values.iter().map(types).fold(Self::NONE, Self::or),
            single => single.map_or(Self::ANY, types),
        };
        let constant = node.keywords.get("const").map_or(Self::ANY, Self::of);
        if node.is_false {
            Self::NONE
        } else {
            any_of("type", Self::named).and(any_of("enum", Self::of)).and(constant)
        }
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    /// As Pydantic describes a `Decimal`.
    pub fn is_number_or_text(self) -> bool {
        let both = Self::NUMBER.or(Self::STRING);
        self != Self::ANY && self.and(both) == both
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.and(other) != Self::NONE
    }

    /// As a schema names them. Empty where any type will do.
    pub fn names(self) -> Vec<&'static str> {
        let holds = |types| self != Self::ANY && self.and(types) == types;
        let is_implied = |types| types == Self::INTEGER && holds(Self::NUMBER);
        let held = Self::NAMED.into_iter().filter(|(_, types)| holds(*types) && !is_implied(*types));
        held.map(|(name, _)| name).collect()
    }

    fn named(name: &Value) -> Self {
        Self::NAMED.into_iter().find(|(known, _)| name == known).map_or(Self::NONE, |(_, types)| types)
    }

    pub fn of(value: &Value) -> Self {
        match Canonical::of(value) {
            Canonical::Null => Self::NULL,
            Canonical::Bool(_) => Self::BOOLEAN,
            Canonical::Number { exponent: 0.., .. } => Self::INTEGER,
            Canonical::Number { .. } => Self::NUMBER,
            Canonical::String(_) => Self::STRING,
            Canonical::Array(_) => Self::ARRAY,
            Canonical::Object(_) => Self::OBJECT,
        }
    }
}
