/// Milliseconds since 1970, by the database's clock.
pub type Millis = i64;

pub fn timestamp(millis: Millis) -> jiff::Timestamp {
    jiff::Timestamp::from_millisecond(millis).unwrap_or_default()
}
