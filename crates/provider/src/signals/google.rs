//! Gemini sends no headers. The details of a 429 say which quota ran out, and for how long.

use probity_domain::{Limit, Resource};

use super::{MAX_COUNT, MAX_SECONDS, MINUTE, number};
use crate::json::Json;

/// Only the quotas per minute: a daily one that has run out is a fault, not a pace.
pub fn limits(body: Json<'_>) -> impl Iterator<Item = Limit> {
    details(body).flat_map(|detail| detail.get("violations").items()).filter_map(|quota| {
        let id = quota.get("quotaId").text().filter(|id| id.contains("PerMinute"))?;
        let resources = [("InputTokens", Resource::InputTokens), ("Requests", Resource::Requests)];
        let (_, resource) = resources.into_iter().find(|(word, _)| id.contains(word))?;
        let limit = number(&quota.get("quotaValue").text()?, MAX_COUNT).filter(|limit| *limit >= 1.0)?;
        Some(Limit { resource, limit: Some(limit as u64), remaining: None, reset_s: None, window_s: MINUTE })
    })
}

pub fn retry_delay_s(body: Json) -> Option<f64> {
    details(body).find_map(|detail| number(detail.get("retryDelay").text()?.strip_suffix('s')?, MAX_SECONDS))
}

fn details(body: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    // Its copy of Chat Completions wraps the error in a list.
    let holder = if body.is_array() { body.first() } else { body };
    holder.get("error").get("details").items()
}
