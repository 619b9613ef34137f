//! Protobuf's wire format: a message as numbered fields, with nothing copied.

use std::iter;

#[derive(Debug)]
pub struct Malformed;

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Varint(u64),
    Fixed64(u64),
    /// No field that is read has this type.
    Fixed32,
    /// A string, bytes or a message.
    Bytes(&'a [u8]),
}

/// It ends after an error.
pub fn fields(mut rest: &[u8]) -> impl Iterator<Item = Result<(u64, Value<'_>), Malformed>> {
    iter::from_fn(move || {
        (!rest.is_empty()).then(|| take_field(&mut rest).ok_or(Malformed).inspect_err(|_| rest = &[]))
    })
}

/// The messages in the field with this number.
pub fn messages(message: &[u8], number: u64) -> impl Iterator<Item = Result<&[u8], Malformed>> {
    fields(message).filter_map(move |field| match field {
        Ok((other, _)) if other != number => None,
        Ok((_, Value::Bytes(inner))) => Some(Ok(inner)),
        _ => Some(Err(Malformed)),
    })
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<(u64, Value<'a>)> {
    let key = take_varint(rest)?;
    let value = match key & 7 {
        0 => Value::Varint(take_varint(rest)?),
        1 => Value::Fixed64(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
        2 => {
            let length = usize::try_from(take_varint(rest)?).ok()?;
            Value::Bytes(rest.split_off(..length)?)
        }
        5 => rest.split_off(..4).map(|_| Value::Fixed32)?,
        _ => return None,
    };
    (key >> 3 > 0).then_some((key >> 3, value))
}

fn take_varint(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}
