//! The fields of OTLP's messages that can tell of a model's call, by number and by name in JSON.

#[derive(Clone, Copy)]
pub enum Message {
    Resource,
    Scope,
    Span,
    Event,
    Status,
    LogRecord,
    KeyValue,
    AnyValue,
    Array,
    Map,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    /// Bytes that JSON has in hex.
    Id,
    Bytes,
    Bool,
    /// A count or an enum.
    Small,
    Int64,
    Double,
    Time,
    One(Message),
    Many(Message),
}

impl Message {
    pub fn fields(self) -> &'static [(u64, &'static str, Kind)] {
        use Kind::*;
        const PAIRS: Kind = Many(Message::KeyValue);
        match self {
            Self::Resource => &[(1, "attributes", PAIRS)],
            Self::Scope => &[(1, "name", Text), (2, "version", Text), (3, "attributes", PAIRS)],
            Self::Span => &[
                (1, "traceId", Id),
                (2, "spanId", Id),
                (4, "parentSpanId", Id),
                (5, "name", Text),
                (6, "kind", Small),
                (7, "startTimeUnixNano", Time),
                (8, "endTimeUnixNano", Time),
                (9, "attributes", PAIRS),
                (10, "droppedAttributesCount", Small),
                (11, "events", Many(Self::Event)),
                (12, "droppedEventsCount", Small),
                (15, "status", One(Self::Status)),
            ],
            Self::Event => &[(1, "timeUnixNano", Time), (2, "name", Text), (3, "attributes", PAIRS)],
            Self::Status => &[(2, "message", Text), (3, "code", Small)],
            Self::LogRecord => &[
                (1, "timeUnixNano", Time),
                (2, "severityNumber", Small),
                (5, "body", One(Self::AnyValue)),
                (6, "attributes", PAIRS),
                (7, "droppedAttributesCount", Small),
                (9, "traceId", Id),
                (10, "spanId", Id),
                (11, "observedTimeUnixNano", Time),
                (12, "eventName", Text),
            ],
            Self::KeyValue => &[(1, "key", Text), (2, "value", One(Self::AnyValue))],
            Self::AnyValue => &[
                (1, "stringValue", Text),
                (2, "boolValue", Bool),
                (3, "intValue", Int64),
                (4, "doubleValue", Double),
                (5, "arrayValue", One(Self::Array)),
                (6, "kvlistValue", One(Self::Map)),
                (7, "bytesValue", Bytes),
            ],
            Self::Array => &[(1, "values", Many(Self::AnyValue))],
            Self::Map => &[(1, "values", PAIRS)],
        }
    }
}
