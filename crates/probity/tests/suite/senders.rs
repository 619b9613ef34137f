//! Sends OTLP to a server in each of its three ways, and reads the answers alike.

use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use http_body_util::BodyExt;
use probity_otlp::{
    Encoding, Signal,
    reply::{ExportResponse, Status},
};
use prost::Message;
use reqwest::RequestBuilder;
use serde_json::Value;
use tonic::Code;

use crate::site::Site;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wire {
    Protobuf,
    Json,
    Grpc,
}

#[derive(Debug, PartialEq)]
pub struct Receipt {
    /// Always 200 over gRPC.
    pub status: u16,
    pub code: Code,
    pub rejected: u64,
    pub message: String,
    /// Whether the answer says when to try again.
    pub retry: bool,
}

impl Receipt {
    pub const TAKEN: Self =
        Self { status: 200, code: Code::Ok, rejected: 0, message: String::new(), retry: false };

    #[track_caller]
    pub fn assert_refused(&self, wire: Wire, status: u16, code: Code, words: &str) {
        let expected = (if wire == Wire::Grpc { 200 } else { status }, code, code == Code::Unavailable);
        assert_eq!((self.status, self.code, self.retry), expected, "{wire:?}: {self:?}");
        assert!(self.message.contains(words), "{wire:?}: {self:?}");
    }
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::default());
    gzip.write_all(bytes).and_then(|()| gzip.finish()).unwrap()
}

impl Wire {
    pub const ALL: [Self; 3] = [Self::Protobuf, Self::Json, Self::Grpc];

    /// A small request of spans in protobuf, in this wire's encoding.
    pub fn encode(self, mut request: Vec<u8>) -> Vec<u8> {
        if self == Self::Json {
            let protobuf = request.split_off(0);
            let take = |piece: Vec<u8>| request.write_all(&piece);
            probity_otlp::split(Signal::Traces, Encoding::Protobuf, &protobuf, take).unwrap();
        }
        request
    }

    pub async fn export(self, site: &Site, protobuf: Vec<u8>) -> Receipt {
        self.send(self.request(site, "traces", self.encode(protobuf))).await
    }

    /// `signal` is `traces`, `logs` or `metrics`. A body in gzip is declared so.
    pub fn request(self, site: &Site, signal: &str, body: Vec<u8>) -> RequestBuilder {
        let is_gzip = body.starts_with(&[0x1f, 0x8b]);
        let compression = if is_gzip { "gzip" } else { "identity" };
        if self != Self::Grpc {
            let kind =
                if self == Self::Json { "application/json; charset=utf-8" } else { "application/x-protobuf" };
            let request = site.request(reqwest::Method::POST, &format!("/v1/{signal}"));
            return request.header("content-type", kind).header("content-encoding", compression).body(body);
        }
        let service = match signal {
            "traces" => "trace.v1.TraceService",
            "logs" => "logs.v1.LogsService",
            _ => "metrics.v1.MetricsService",
        };
        probity_provider::install_tls();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).http2_prior_knowledge().build();
        let request =
            client.unwrap().post(format!("{}/opentelemetry.proto.collector.{service}/Export", site.url));
        let framed = [&[u8::from(is_gzip)][..], &(body.len() as u32).to_be_bytes(), &body].concat();
        request.header("content-type", "application/grpc").header("grpc-encoding", compression).body(framed)
    }

    pub async fn send(self, request: RequestBuilder) -> Receipt {
        let (head, body) = axum::http::Response::from(request.send().await.unwrap()).into_parts();
        let body = body.collect().await.unwrap();
        let grpc = tonic::Status::from_header_map(body.trailers().unwrap_or(&head.headers));
        let (status, body) = (head.status.as_u16(), body.to_bytes());
        let receipt = Receipt { status, retry: head.headers.contains_key("retry-after"), ..Receipt::TAKEN };
        let success = |message: &[u8]| {
            let partial = ExportResponse::decode(message).unwrap().partial_success.unwrap_or_default();
            Receipt { rejected: partial.rejected, message: partial.message, ..Receipt::TAKEN }
        };
        let kind = head.headers["content-type"].to_str().unwrap();
        match (self, kind) {
            (Self::Grpc, "application/grpc") => match grpc.unwrap() {
                grpc if grpc.code() == Code::Ok => success(&body[5..]),
                grpc => {
                    let details = Status::decode(grpc.details()).unwrap().details;
                    let retry =
                        details.iter().any(|detail| detail.type_url.ends_with("/google.rpc.RetryInfo"));
                    Receipt { code: grpc.code(), message: grpc.message().to_owned(), retry, ..receipt }
                }
            },
            (Self::Protobuf, "application/x-protobuf") if status == 200 => success(&body),
            (Self::Protobuf, "application/x-protobuf") => {
                let Status { code, message, .. } = Status::decode(body).unwrap();
                Receipt { code: code.into(), message, ..receipt }
            }
            (Self::Json, "application/json") => {
                let json: Value = serde_json::from_slice(&body).unwrap();
                let partial = &json["partialSuccess"];
                Receipt {
                    code: (json["code"].as_i64().unwrap_or(0) as i32).into(),
                    rejected: partial["rejectedSpans"].as_str().map_or(0, |count| count.parse().unwrap()),
                    message: partial["errorMessage"]
                        .as_str()
                        .or(json["message"].as_str())
                        .unwrap_or("")
                        .into(),
                    ..receipt
                }
            }
            _ => panic!("{self:?} was answered in {kind}"),
        }
    }
}
