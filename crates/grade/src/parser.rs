//! Reads one strict RFC 8259 value from the middle of a text.
//!
//! serde_json cannot do this job: it keeps the last of two equal keys, gives no positions of values, and
//! reads an object that has one of its private keys as a number or as raw JSON.

use probity_domain::Span;
use serde_json::{Map, Value};

use crate::document::{Document, Field, Layout, Step, span};

/// Also bounds the recursion here and in the validator.
pub const MAX_DEPTH: usize = 128;
/// Exact arithmetic writes a number out in full, so both its digits and its exponent are limited.
pub const MAX_DIGITS: usize = 1000;
pub const MAX_EXPONENT: u32 = 1000;
/// Keeps a whole value, written out, near the size of the longest answer.
pub const MAX_EXPONENT_SUM: u32 = 1_000_000;

/// Text that follows JSON's grammar.
pub struct Parsed {
    pub document: Document,
    pub end: usize,
    /// The first thing that makes it unusable all the same.
    pub flaw: Option<Flaw>,
}

pub struct Flaw {
    pub kind: FlawKind,
    pub field: Field,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub enum FlawKind {
    DuplicateKey,
    InvalidUnicode,
    NumberTooLarge,
    NumbersTooLarge,
}

#[derive(Clone, Copy)]
pub enum SyntaxError {
    Expected { wanted: &'static str, at: usize },
    TooDeep { at: usize },
}

pub fn parse(text: &[u8], start: usize) -> Result<Parsed, SyntaxError> {
    let mut parser = Parser { text, at: start, exponent_sum: 0, flaw: None };
    let (value, layout) = parser.value(0)?;
    Ok(Parsed { document: Document { value, layout }, end: parser.at, flaw: parser.flaw })
}

struct Parser<'a> {
    text: &'a [u8],
    at: usize,
    exponent_sum: u32,
    flaw: Option<Flaw>,
}

impl Parser<'_> {
    fn value(&mut self, depth: usize) -> Result<(Value, Layout), SyntaxError> {
        self.skip_space();
        let start = self.at;
        let mut children = Vec::new();
        let value = match self.peek() {
            Some(b'{' | b'[') if depth == MAX_DEPTH => return Err(SyntaxError::TooDeep { at: start }),
            Some(b'{') => self.object(depth + 1, &mut children)?,
            Some(b'[') => self.array(depth + 1, &mut children)?,
            Some(b'"') => Value::String(self.string()?),
            Some(b'-' | b'0'..=b'9') => self.number()?,
            Some(b't') => self.literal("true", Value::Bool(true))?,
            Some(b'f') => self.literal("false", Value::Bool(false))?,
            Some(b'n') => self.literal("null", Value::Null)?,
            _ => return Err(self.expected("a JSON value")),
        };
        Ok((value, Layout { key: None, value: span(start..self.at), children }))
    }

    fn object(&mut self, depth: usize, children: &mut Vec<Layout>) -> Result<Value, SyntaxError> {
        let mut members = Map::new();
        self.at += 1;
        while !self.closes(b'}', children.is_empty(), "`,` or `}`")? {
            self.skip_space();
            if self.peek() != Some(b'"') {
                return Err(self.expected("a key in double quotes"));
            }
            let (start, was_sound) = (self.at, self.flaw.is_none());
            let key = self.string()?;
            let key_span = span(start..self.at);
            if members.contains_key(&key) {
                self.note(FlawKind::DuplicateKey, start);
            }
            self.skip_space();
            if !self.take(b":") {
                return Err(self.expected("`:`"));
            }
            let (value, layout) = self.value(depth)?;
            if was_sound && let Some(flaw) = &mut self.flaw {
                flaw.field.0.insert(0, Step::Key(key.as_str().into()));
            }
            members.insert(key, value);
            children.push(Layout { key: Some(key_span), ..layout });
        }
        Ok(Value::Object(members))
    }

    fn array(&mut self, depth: usize, children: &mut Vec<Layout>) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        self.at += 1;
        while !self.closes(b']', items.is_empty(), "`,` or `]`")? {
            let was_sound = self.flaw.is_none();
            let (value, layout) = self.value(depth)?;
            if was_sound && let Some(flaw) = &mut self.flaw {
                flaw.field.0.insert(0, Step::Index(items.len()));
            }
            items.push(value);
            children.push(layout);
        }
        Ok(Value::Array(items))
    }

    /// Takes the closer, or the comma that must come before any element but the first.
    fn closes(&mut self, closer: u8, first: bool, wanted: &'static str) -> Result<bool, SyntaxError> {
        self.skip_space();
        let closed = self.take(&[closer]);
        if closed || first || self.take(b",") { Ok(closed) } else { Err(self.expected(wanted)) }
    }

    fn string(&mut self) -> Result<String, SyntaxError> {
        let mut string = String::new();
        self.at += 1;
        loop {
            let start = self.at;
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | ..b' '));
            match str::from_utf8(&self.text[start..self.at]) {
                Ok(plain) => string.push_str(plain),
                Err(error) => self.note(FlawKind::InvalidUnicode, start + error.valid_up_to()),
            }
            match self.peek() {
                Some(b'"') => break,
                Some(b'\\') => string.push(self.escape()?),
                Some(_) => return Err(self.expected("a closing quote or an escape such as \\n")),
                None => return Err(self.expected("a closing quote")),
            }
        }
        self.at += 1;
        Ok(string)
    }

    fn escape(&mut self) -> Result<char, SyntaxError> {
        self.at += 1;
        let character = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\u{8}',
            Some(b'f') => '\u{c}',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            Some(b'u') => return self.unicode_escape(),
            _ => return Err(self.expected("one of \" \\ / b f n r t u after a backslash")),
        };
        self.at += 1;
        Ok(character)
    }

    fn unicode_escape(&mut self) -> Result<char, SyntaxError> {
        let start = self.at - 1;
        self.at += 1;
        let first = self.code_unit()?;
        let mut second = None;
        if (0xd800..0xdc00).contains(&first) && self.text[self.at..].starts_with(b"\\u") {
            self.at += 2;
            second = Some(self.code_unit()?);
        }
        let decoded = char::decode_utf16([first].into_iter().chain(second)).next().and_then(Result::ok);
        if decoded.is_none() {
            self.note(FlawKind::InvalidUnicode, start);
        }
        Ok(decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
    }

    fn code_unit(&mut self) -> Result<u16, SyntaxError> {
        let mut unit = 0;
        for _ in 0..4 {
            let digit = self.peek().and_then(|byte| char::from(byte).to_digit(16));
            unit = unit << 4 | digit.ok_or(self.expected("four hexadecimal digits after \\u"))? as u16;
            self.at += 1;
        }
        Ok(unit)
    }

    fn number(&mut self) -> Result<Value, SyntaxError> {
        let start = self.at;
        self.take(b"-");
        let mut digits = if self.take(b"0") { 1 } else { self.digits()?.len() };
        if self.take(b".") {
            digits += self.digits()?.len();
        }
        let mut exponent = 0_u32;
        if self.take(b"eE") {
            self.take(b"+-");
            for digit in self.digits()? {
                exponent = exponent.saturating_mul(10).saturating_add(u32::from(digit - b'0'));
            }
        }
        self.exponent_sum = self.exponent_sum.saturating_add(exponent);
        if digits > MAX_DIGITS || exponent > MAX_EXPONENT {
            self.note(FlawKind::NumberTooLarge, start);
        } else if self.exponent_sum > MAX_EXPONENT_SUM {
            self.note(FlawKind::NumbersTooLarge, start);
        }
        let number = String::from_utf8_lossy(&self.text[start..self.at]).parse();
        number.map(Value::Number).map_err(|_| SyntaxError::Expected { wanted: "a number", at: start })
    }

    fn digits(&mut self) -> Result<&[u8], SyntaxError> {
        let start = self.at;
        self.skip_while(|byte| byte.is_ascii_digit());
        if self.at == start { Err(self.expected("a digit")) } else { Ok(&self.text[start..self.at]) }
    }

    fn literal(&mut self, word: &'static str, value: Value) -> Result<Value, SyntaxError> {
        let rest = &self.text[self.at..];
        if rest.starts_with(word.as_bytes()) {
            self.at += word.len();
            Ok(value)
        } else if word.as_bytes().starts_with(rest) {
            Err(SyntaxError::Expected { wanted: word, at: self.text.len() })
        } else {
            Err(self.expected("a JSON value"))
        }
    }

    /// Keeps the first flaw. The enclosing objects and arrays fill in its field as they finish.
    fn note(&mut self, kind: FlawKind, start: usize) {
        self.flaw.get_or_insert(Flaw { kind, field: Field::default(), span: span(start..self.at) });
    }

    fn expected(&self, wanted: &'static str) -> SyntaxError {
        SyntaxError::Expected { wanted, at: self.at }
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn take(&mut self, any_of: &[u8]) -> bool {
        let found = self.peek().is_some_and(|byte| any_of.contains(&byte));
        self.at += usize::from(found);
        found
    }

    fn skip_space(&mut self) {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn skip_while(&mut self, skip: impl Fn(u8) -> bool) {
        while self.peek().is_some_and(&skip) {
            self.at += 1;
        }
    }
}
