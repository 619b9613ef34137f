//! A line of the results of Anthropic's Message Batches.

use probity_domain::{Fault, FaultKind};
use probity_provider::Json;

use super::{Members, failure, logged, reply};
use crate::{Entry, Unusable};

pub fn read(line: u64, record: &Members) -> Option<Entry> {
    let id = logged::name(record.custom_id()?);
    let result = record.get("result");
    let unanswered = |fault| Entry::of(line, Err(Unusable::unanswered(fault)));
    let entry = match result.get("type").text()?.as_str() {
        "succeeded" => reply::read(line, 200, result.get("message")),
        "errored" => Entry::of(line, failure::of_request(fault(result.get("error")))),
        "expired" => unanswered(Fault::new(FaultKind::Deadline, "the batch expired before this request ran")),
        "canceled" => {
            unanswered(Fault::new(FaultKind::Rejected, "the batch was cancelled before this request ran"))
        }
        other => Entry::bad(line, format!("the result's type `{other}` is unknown")),
    };
    Some(Entry { id, ..entry })
}

fn fault(response: Json) -> Fault {
    let error = Some(response.get("error")).filter(|error| error.is_object()).unwrap_or(response);
    let code = error.get("type").text();
    let kind = match code.as_deref() {
        Some("invalid_request_error") => FaultKind::Rejected,
        Some("authentication_error" | "permission_error") => FaultKind::Authentication,
        Some("billing_error") => FaultKind::Billing,
        Some("not_found_error") => FaultKind::NotFound,
        Some("rate_limit_error") => FaultKind::RateLimited,
        Some("timeout_error") => FaultKind::Deadline,
        _ => FaultKind::ServerError,
    };
    Fault::new(kind, error.get("message").text().or(code).as_deref().unwrap_or("the request failed"))
}
