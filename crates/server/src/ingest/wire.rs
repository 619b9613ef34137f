//! OTLP's three ways over the network, and how each is answered.

use std::future::ready;

use axum::{
    Json,
    body::Body,
    http::{HeaderMap, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use http_body_util::BodyExt;
use probity_otlp::{Encoding, reply};
use tonic::{Code, metadata::MetadataValue};

use crate::problem::{Problem, Result};

/// Before a gRPC message: a flag for compression, and its length.
pub const GRPC_PREFIX_BYTES: usize = 5;
/// An SDK gives a batch 10 s in all.
const RETRY_AFTER_SECONDS: u64 = 2;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Wire {
    Protobuf,
    #[default]
    Json,
    Grpc,
}

impl Wire {
    pub fn of(headers: &HeaderMap) -> Result<Self> {
        let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        match kind.split(';').next().unwrap_or_default().trim().to_lowercase().as_str() {
            "application/x-protobuf" | "application/protobuf" => Ok(Self::Protobuf),
            "application/json" => Ok(Self::Json),
            "application/grpc" | "application/grpc+proto" => Ok(Self::Grpc),
            _ => Err(Problem::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Unknown encoding",
                "set Content-Type to application/x-protobuf or application/json",
            )),
        }
    }

    pub fn encoding(self) -> Encoding {
        if self == Self::Json { Encoding::Json } else { Encoding::Protobuf }
    }

    pub fn success(self, message: Vec<u8>) -> Response {
        if self != Self::Grpc {
            return self.response(message.into());
        }
        let framed = Body::from([&[0][..], &(message.len() as u32).to_be_bytes(), &message].concat());
        // As a stream it states no length, which some clients would take for the end.
        let framed = Body::from_stream(framed.into_data_stream());
        let trailers = HeaderMap::from_iter([(tonic::Status::GRPC_STATUS, HeaderValue::from_static("0"))]);
        self.response(Body::new(framed.with_trailers(ready(Some(Ok(trailers))))))
    }

    fn response(self, body: Body) -> Response {
        let kind = match self {
            Self::Protobuf => "application/x-protobuf",
            Self::Json => "application/json",
            Self::Grpc => "application/grpc",
        };
        ([(header::CONTENT_TYPE, kind)], body).into_response()
    }
}

/// `wire` is `None` for the REST API.
pub fn refusal(wire: Option<Wire>, problem: Problem) -> Response {
    let (status, code) = (problem.status, code(problem.status));
    let retry_after = (code == Code::Unavailable).then_some(RETRY_AFTER_SECONDS);
    let failure = |encoding| reply::failure(encoding, code.into(), problem.sentences(), retry_after);
    let body = match wire {
        None => Json(&problem).into_response(),
        Some(Wire::Grpc) => {
            let details = failure(Encoding::Protobuf).into();
            let mut status = tonic::Status::with_details(code, problem.sentences(), details);
            let metadata = status.metadata_mut();
            metadata.insert("grpc-accept-encoding", MetadataValue::from_static("gzip,identity"));
            // Python's exporter looks here, and not among the details.
            if let Some(info) = retry_after.map(reply::retry_info) {
                metadata.insert_bin("google.rpc.retryinfo-bin", MetadataValue::from_bytes(&info));
            }
            return status.into_http();
        }
        Some(wire) => wire.response(failure(wire.encoding()).into()),
    };
    let challenge = (status == StatusCode::UNAUTHORIZED).then_some([(header::WWW_AUTHENTICATE, "Bearer")]);
    (status, challenge, retry_after.map(|seconds| [(header::RETRY_AFTER, seconds)]), body).into_response()
}

fn code(status: StatusCode) -> Code {
    match status {
        StatusCode::BAD_REQUEST => Code::InvalidArgument,
        StatusCode::UNAUTHORIZED => Code::Unauthenticated,
        StatusCode::FORBIDDEN => Code::PermissionDenied,
        // With no `RetryInfo`, a sender does not try again.
        StatusCode::PAYLOAD_TOO_LARGE => Code::ResourceExhausted,
        StatusCode::UNSUPPORTED_MEDIA_TYPE => Code::Unimplemented,
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Code::Unavailable,
        _ => Code::Internal,
    }
}
