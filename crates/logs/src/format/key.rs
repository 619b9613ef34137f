//! What a key or a column of a plain record holds, going by its name.

use std::borrow::Cow;

use probity_domain::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Output,
    Id,
    Model,
    Prompt,
    Time,
    FinishReason,
    Expect,
    /// `expect.PATH`.
    Expected(String),
    Variable(String),
}

const KEYS: [(&str, Key); 7] = [
    ("output", Key::Output),
    ("id", Key::Id),
    ("model", Key::Model),
    ("prompt", Key::Prompt),
    ("time", Key::Time),
    ("finishreason", Key::FinishReason),
    ("expect", Key::Expect),
];

/// Whether a key that is foreign to a record's format may be a label. The campaign decides what it means.
pub fn may_hold_labels(name: &str) -> bool {
    let name = name.trim_start_matches('_').as_bytes();
    let starts_with =
        |word: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
    ["expect", "gold", "ground", "ideal", "reference", "target", "label"].into_iter().any(starts_with)
}

impl Key {
    pub fn of(name: &str) -> Self {
        let name = name.trim();
        // `_id` and the like are keys of their own.
        let is_joint = |(place, byte): &(usize, u8)| *place > 0 && b" _-".contains(byte);
        let folded = || {
            name.bytes().enumerate().filter(|part| !is_joint(part)).map(|(_, byte)| byte.to_ascii_lowercase())
        };
        match (KEYS.iter().find(|(known, _)| folded().eq(known.bytes())), name.split_once('.')) {
            (Some((_, key)), _) => key.clone(),
            (_, Some((head, path))) if head.eq_ignore_ascii_case("expect") => {
                Self::Expected(path.trim().to_owned())
            }
            _ => Self::Variable(name.to_owned()),
        }
    }

    /// `Customer Name` and `CUSTOMER_NAME` become `customer_name`. `customerName` was meant as it stands.
    pub fn in_lower_case(self) -> Self {
        let lower = |name: String| {
            let joined = name.split_whitespace().collect::<Vec<_>>().join("_");
            if name.starts_with(char::is_lowercase) { joined } else { joined.to_lowercase() }
        };
        match self {
            Self::Expected(path) => Self::Expected(lower(path)),
            Self::Variable(name) => Self::Variable(lower(name)),
            known => known,
        }
    }

    pub fn name(&self) -> Cow<'_, str> {
        match self {
            Self::Expected(path) => format!("expect.{}", text::one_line(path, 60)).into(),
            Self::Variable(name) => text::one_line(name, 60).into(),
            Self::FinishReason => "finish_reason".into(),
            known => KEYS.iter().find(|(_, key)| key == known).map_or("", |(name, _)| name).into(),
        }
    }
}
