//! Made-up spans of 4 kB in OTLP's protobuf, as the official instrumentation for OpenAI writes them. The benchmarks
//! use them too.

use std::{ops::Range, sync::LazyLock};

use serde_json::{Value, json};

const SUMMARY: &str = "The monthly export leaves out its last row";
const NANOS_APART: u64 = 200_000;

/// The calls of one service. The same number always gives the same span.
#[derive(Clone, Copy)]
pub struct Spans {
    pub service: &'static str,
    /// So many of each hundred calls break the schema.
    pub failing: u64,
    pub first_at: jiff::Timestamp,
}

impl Spans {
    pub fn of(service: &'static str, failing: u64) -> Self {
        Self { service, failing, first_at: jiff::Timestamp::now() - jiff::SignedDuration::from_mins(10) }
    }

    pub fn campaign(&self) -> Value {
        json!({
            "name": self.service,
            "traffic": {"service": self.service},
            "schema": probity_simulator::ticket_schema(),
            "grounded": {"summary": "input"},
        })
    }

    pub fn request(&self, numbers: Range<u64>) -> Vec<u8> {
        self.request_of(numbers.map(|number| self.span(number)))
    }

    pub fn request_of(&self, spans: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
        let mut scope = field(1, &field(1, b"opentelemetry.instrumentation.genai.openai"));
        spans.for_each(|span| scope.extend(field(2, &span)));
        let resource = field(1, &field(1, &pair("service.name", self.service)));
        field(1, &[resource, field(2, &scope)].concat())
    }

    pub fn span(&self, number: u64) -> Vec<u8> {
        static THREAD: LazyLock<String> = LazyLock::new(|| {
            r#"Dana wrote on Tuesday: the \"Totals\" sheet is short again, by 1,204.50 €.\n"#.repeat(43)
        });
        let start = self.first_at.as_nanosecond() as u64 + number * NANOS_APART;
        let time = |field: u8, nanos: u64| [&[field << 3 | 1][..], &nanos.to_le_bytes()].concat();
        let severity = if number % 100 < self.failing { "urgent" } else { "low" };
        let messages = |role: &str, text: String| {
            format!(r#"[{{"role":"{role}","parts":[{{"type":"text","content":"{text}"}}]}}]"#)
        };
        let answer = format!(
            r#"{{\"ticket_id\":\"TCK-{number:07}\",\"severity\":\"{severity}\",\"summary\":\"{SUMMARY}\"}}"#
        );
        let attributes = [
            pair("gen_ai.operation.name", "chat"),
            pair("gen_ai.provider.name", "openai"),
            pair("gen_ai.request.model", "model"),
            pair("gen_ai.response.model", "model-2026-03-01"),
            pair("gen_ai.response.id", &format!("chatcmpl-sim-{}-{number}", self.service)),
            pair("gen_ai.usage.input_tokens", "850"),
            pair("gen_ai.usage.output_tokens", "30"),
            pair("gen_ai.input.messages", &messages("user", format!("{number}: {} {SUMMARY}.", *THREAD))),
            pair("gen_ai.output.messages", &messages("assistant", answer)),
        ];
        let own = [
            field(1, &[start.to_be_bytes(), number.to_be_bytes()].concat()),
            field(2, &(number + 1).to_be_bytes()),
            field(5, b"chat model"),
            time(7, start),
            time(8, start + 900_000_000),
        ];
        Vec::from_iter(own.into_iter().chain(attributes.map(|pair| field(9, &pair)))).concat()
    }
}

fn pair(key: &str, text: &str) -> Vec<u8> {
    [field(1, key.as_bytes()), field(2, &field(1, text.as_bytes()))].concat()
}

fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let mut field = Vec::with_capacity(content.len() + 6);
    field.push(number << 3 | 2);
    prost::encoding::encode_varint(content.len() as u64, &mut field);
    field.extend_from_slice(content);
    field
}
