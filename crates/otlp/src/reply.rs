//! The bodies that a server answers with.

use prost::Message;
use serde_json::json;

use crate::{Encoding, Signal};

/// All was taken. It is the same for every signal.
pub fn success(encoding: Encoding) -> Vec<u8> {
    match encoding {
        Encoding::Protobuf => Vec::new(),
        Encoding::Json => b"{}".to_vec(),
    }
}

/// Some records were not taken, or there is a warning. A sender logs the message, and does not try again.
pub fn partial_success(signal: Signal, encoding: Encoding, rejected: u64, message: String) -> Vec<u8> {
    let count = if signal == Signal::Traces { "rejectedSpans" } else { "rejectedLogRecords" };
    match encoding {
        Encoding::Protobuf => {
            ExportResponse { partial_success: Some(PartialSuccess { rejected, message }) }.encode_to_vec()
        }
        Encoding::Json => json!({"partialSuccess": {count: rejected.to_string(), "errorMessage": message}})
            .to_string()
            .into(),
    }
}

/// A `google.rpc.Status`, with one of gRPC's codes.
pub fn failure(encoding: Encoding, code: i32, message: String, retry_after_seconds: Option<u64>) -> Vec<u8> {
    const RETRY_INFO: &str = "type.googleapis.com/google.rpc.RetryInfo";
    match encoding {
        Encoding::Protobuf => {
            let detail = |seconds| Any { type_url: RETRY_INFO.to_owned(), value: retry_info(seconds) };
            Status { code, message, details: Vec::from_iter(retry_after_seconds.map(detail)) }.encode_to_vec()
        }
        Encoding::Json => {
            let detail = |seconds| json!({"@type": RETRY_INFO, "retryDelay": format!("{seconds}s")});
            let details = Vec::from_iter(retry_after_seconds.map(detail));
            json!({"code": code, "message": message, "details": details}).to_string().into()
        }
    }
}

/// A `google.rpc.RetryInfo`, in protobuf.
pub fn retry_info(seconds: u64) -> Vec<u8> {
    RetryInfo { delay: Some(Duration { seconds }) }.encode_to_vec()
}

#[derive(PartialEq, Message)]
pub struct ExportResponse {
    #[prost(message, tag = 1)]
    pub partial_success: Option<PartialSuccess>,
}

#[derive(PartialEq, Message)]
pub struct PartialSuccess {
    #[prost(uint64, tag = 1)]
    pub rejected: u64,
    #[prost(string, tag = 2)]
    pub message: String,
}

#[derive(PartialEq, Message)]
pub struct Status {
    #[prost(int32, tag = 1)]
    pub code: i32,
    #[prost(string, tag = 2)]
    pub message: String,
    #[prost(message, repeated, tag = 3)]
    pub details: Vec<Any>,
}

#[derive(PartialEq, Message)]
pub struct Any {
    #[prost(string, tag = 1)]
    pub type_url: String,
    #[prost(bytes, tag = 2)]
    pub value: Vec<u8>,
}

#[derive(Message)]
struct RetryInfo {
    #[prost(message, tag = 1)]
    delay: Option<Duration>,
}

#[derive(Message)]
struct Duration {
    #[prost(uint64, tag = 1)]
    seconds: u64,
}
