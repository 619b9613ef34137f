//! One protobuf message, written straight out as OTLP's JSON.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    pieces::MAX_RECORD_BYTES,
    schema::{Kind, Message},
    wire::{self, Malformed, Value},
};

/// In messages. A level of a map takes three, and an answer may have 127 levels.
const MAX_DEPTH: usize = 400;

pub fn to_json(kind: Message, message: &[u8]) -> Result<Vec<u8>, Malformed> {
    if message.len() > MAX_RECORD_BYTES {
        return Err(Malformed);
    }
    let mut json = Writer(Vec::with_capacity(message.len() * 3 / 2));
    json.message(kind, message, 0)?;
    Ok(json.0)
}

struct Writer(Vec<u8>);

impl Writer {
    fn message(&mut self, kind: Message, message: &[u8], depth: usize) -> Result<(), Malformed> {
        if depth > MAX_DEPTH || self.0.len() > MAX_RECORD_BYTES {
            return Err(Malformed);
        }
        self.0.push(b'{');
        // A list's items may lie among other fields, so all are written where the first one stands.
        let mut written = 0u16;
        for field in wire::fields(message) {
            let (number, value) = field?;
            let Some(&(_, name, kind)) = kind.fields().iter().find(|known| known.0 == number) else {
                continue;
            };
            if written & 1 << number != 0 {
                continue;
            }
            self.raw(if written == 0 { "\"" } else { ",\"" });
            self.raw(name);
            self.raw("\":");
            written |= 1 << number;
            match (kind, value) {
                (Kind::Many(kind), _) => self.list(kind, wire::messages(message, number), depth + 1)?,
                (Kind::One(kind), Value::Bytes(inner)) => self.message(kind, inner, depth + 1)?,
                _ => self.scalar(kind, value)?,
            }
        }
        self.0.push(b'}');
        Ok(())
    }

    fn list<'a>(
        &mut self,
        kind: Message,
        items: impl Iterator<Item = Result<&'a [u8], Malformed>>,
        depth: usize,
    ) -> Result<(), Malformed> {
        self.0.push(b'[');
        for (position, item) in items.enumerate() {
            self.0.extend((position > 0).then_some(b','));
            self.message(kind, item?, depth)?;
        }
        self.0.push(b']');
        Ok(())
    }

    fn scalar(&mut self, kind: Kind, value: Value) -> Result<(), Malformed> {
        let json = match (kind, value) {
            (Kind::Text, Value::Bytes(text)) => return self.string(text),
            (Kind::Id, Value::Bytes(id)) => format!("\"{}\"", hex::encode(id)),
            (Kind::Bytes, Value::Bytes(bytes)) => format!("\"{}\"", BASE64_STANDARD.encode(bytes)),
            (Kind::Bool, Value::Varint(number)) => (number != 0).to_string(),
            (Kind::Small, Value::Varint(number)) => (number as u32).to_string(),
            (Kind::Int64, Value::Varint(number)) => format!("\"{}\"", number as i64),
            (Kind::Time, Value::Fixed64(number)) => format!("\"{number}\""),
            (Kind::Double, Value::Fixed64(bits)) => match f64::from_bits(bits) {
                number if number.is_finite() => format!("{number:?}"),
                number => format!("\"{number}\"").replace("inf", "Infinity"),
            },
            _ => return Err(Malformed),
        };
        self.raw(&json);
        Ok(())
    }

    /// Invalid UTF-8 passes untouched, since in an answer it is evidence.
    fn string(&mut self, mut text: &[u8]) -> Result<(), Malformed> {
        self.0.push(b'"');
        while let Some(at) = text.iter().position(|byte| matches!(byte, b'"' | b'\\' | ..0x20)) {
            self.0.extend_from_slice(&text[..at]);
            match text[at] {
                b'\n' => self.raw("\\n"),
                byte @ (b'"' | b'\\') => self.0.extend([b'\\', byte]),
                control => self.raw(&format!("\\u{control:04x}")),
            }
            if self.0.len() > MAX_RECORD_BYTES {
                return Err(Malformed);
            }
            text = &text[at + 1..];
        }
        self.0.extend_from_slice(text);
        self.0.push(b'"');
        Ok(())
    }

    fn raw(&mut self, json: &str) {
        self.0.extend_from_slice(json.as_bytes());
    }
}
