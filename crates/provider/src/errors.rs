//! Decides whose fault an error is: by its body first, and the same way on every endpoint.

use probity_domain::FaultKind;
use reqwest::header::{HeaderMap, LOCATION};

use crate::json::Json;

/// Only this much of a provider's message is read.
const MAX_MESSAGE_BYTES: usize = 32 << 10;

/// Whether `holder.error` says anything. Some servers send it empty beside a good answer.
pub fn is_reported_in(holder: Json) -> bool {
    let error = holder.get("error");
    let parts = [error, error.get("message"), error.get("code"), error.get("type")];
    parts.into_iter().filter_map(Json::text).any(|text| text != "0")
}

pub struct ProviderError<'a> {
    status: u16,
    headers: &'a HeaderMap,
    /// The error's object.
    pub fields: Json<'a>,
    /// The provider's words, not yet scrubbed.
    pub message: Option<String>,
}

impl<'a> ProviderError<'a> {
    /// `holder` has an `error`, or is one itself.
    pub fn new(status: u16, headers: &'a HeaderMap, holder: Json<'a>, body: &[u8]) -> Self {
        let holder = if holder.is_array() { holder.first() } else { holder };
        let error = Some(holder.get("error")).filter(|error| error.is_object()).unwrap_or(holder);
        let message = match status {
            300..400 => Some(redirect(headers)),
            _ if holder.is_null() => unstructured(body),
            _ => message(error),
        };
        Self { status, headers, fields: error, message }
    }

    /// Inside a 200, the error's own code stands for the status.
    pub fn status(&self) -> u16 {
        let inner =
            self.fields.get("code").count().filter(|code| (400..600).contains(code) && self.status < 300);
        inner.map_or(self.status, |code| code as u16)
    }

    pub fn kind(&self, retry_after_s: Option<f64>) -> FaultKind {
        let status = self.status();
        self.kind_by_body(status, retry_after_s).unwrap_or_else(|| {
            let kind = kind_by_status(status);
            let transient = matches!(kind, FaultKind::RateLimited | FaultKind::ServerError);
            match self.headers.get("x-should-retry").map(|value| value.as_bytes()) {
                _ if kind == FaultKind::Deadline => kind,
                Some(b"true") if !transient => FaultKind::ServerError,
                Some(b"false") if transient => FaultKind::Rejected,
                _ => kind,
            }
        })
    }

    pub fn amazon_type(&self) -> Option<String> {
        self.headers.get("x-amzn-errortype")?.to_str().ok()?.split(':').next().map(str::to_owned)
    }

    fn kind_by_body(&self, status: u16, retry_after_s: Option<f64>) -> Option<FaultKind> {
        let (details, metadata) = (self.fields.get("details"), self.fields.get("metadata"));
        let codes = [
            self.fields.get("code"),
            self.fields.get("type"),
            details.get("error_code"),
            self.fields.get("innererror").get("code"),
        ];
        let reasons = details.items().map(|detail| detail.get("reason"));
        let codes: Vec<String> =
            codes.into_iter().chain(reasons).filter_map(Json::text).chain(self.amazon_type()).collect();
        let coded = |names: &[&str]| codes.iter().any(|code| names.iter().any(|name| code.ends_with(name)));
        let message = self.message.as_deref().unwrap_or_default().to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));

        if status == 402
            && metadata.get("limit_source").is("openrouter_in_flight_budget")
            && retry_after_s.is_some()
        {
            Some(FaultKind::RateLimited)
        } else if coded(BILLING_CODES) || (status == 400 && says(BILLING_PHRASES)) {
            Some(FaultKind::Billing)
        } else if coded(&["invalid_api_key", "API_KEY_INVALID", "authentication_error"])
            || (status == 400 && says(WRONG_KEY_PHRASES))
        {
            Some(FaultKind::Authentication)
        } else if (coded(&["model_not_found"]) || says(UNKNOWN_MODEL_PHRASES)) && status < 500 {
            Some(FaultKind::NotFound)
        } else if let Some(kind) = kind_of_input(&format!("{} {message}", codes.join(" ").to_lowercase())) {
            Some(kind)
        } else if !metadata.get("flagged_input").is_null() {
            Some(FaultKind::Filtered)
        } else if coded(&["ModelTimeoutException", "timeout_error"]) || says(&["litellm.timeout"]) {
            Some(FaultKind::Deadline)
        } else if status == 429
            || coded(&["ThrottlingException"])
            || (status < 300 && coded(&["rate_limit_exceeded", "rate_limit_error"]))
        {
            // A daily bucket that refills continuously has room again within moments, and says so.
            let spent = says(&["per day", "per-day"]) && retry_after_s.is_none_or(|wait| wait > 60.0);
            let mut quotas = details.items().flat_map(|detail| detail.get("violations").items());
            let named =
                quotas.any(|quota| quota.get("quotaId").text().is_some_and(|id| id.contains("PerDay")));
            if spent || named {
                Some(FaultKind::DailyQuota)
            } else {
                (status != 429).then_some(FaultKind::RateLimited)
            }
        } else {
            // Each server has words of its own for an input that is too long.
            let is_too_long = says(&["context", "token", "prompt", "input", "message"])
                && says(&["too long", "too large", "too many", "exceed", "longer than", "overflow"])
                && !says(&["rate limit", "quota", "per min", "please wait", "schema", "tool"]);
            (matches!(status, 400 | 422) && is_too_long).then_some(FaultKind::RequestTooLarge)
        }
    }
}

/// The kind of fault, if an error's codes and words, in lower case, blame the request's input.
pub fn kind_of_input(words: &str) -> Option<FaultKind> {
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    match () {
        // A throttle speaks of too many tokens too, and passes.
        () if says(&["per min", "rate limit", "please wait"]) && !says(&["request too large"]) => None,
        () if says(TOO_LARGE_SIGNS) => Some(FaultKind::RequestTooLarge),
        // Azure's `content_filter_error` says that the filter itself is down.
        () if says(FILTER_SIGNS) && !says(&["content_filter_error"]) => Some(FaultKind::Filtered),
        () => None,
    }
}

const BILLING_CODES: &[&str] = &[
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_error",
    "billing_not_active",
    "spend_limit_exceeded",
    "spend_limit_reached",
];
/// Never looked for in a 429, since ordinary throttles mention billing too.
const BILLING_PHRASES: &[&str] =
    &["credit balance is too low", "api usage limits", "insufficient balance", "insufficient credits"];
const WRONG_KEY_PHRASES: &[&str] =
    &["incorrect api key", "invalid api key", "api key not valid", "api key is invalid", "api key expired"];
const UNKNOWN_MODEL_PHRASES: &[&str] = &[
    "model identifier is invalid",
    "model not found",
    "invalid model:",
    "invalid model name",
    "not a valid model id",
];
const TOO_LARGE_SIGNS: &[&str] = &[
    "context_length_exceeded",
    "context_window_exceeded",
    "contextwindowexceeded",
    "exceed_context_size_error",
    "request_too_large",
    "too_many_prompt_tokens",
    "request too large",
    "context length exceeded",
    "maximum context length",
    "maximum prompt length",
    "model's context length",
    "exceed context limit",
    "exceeds the context window",
    "exceeds the context length",
    "exceeds the available context size",
    "exceeds the maximum number of tokens allowed",
    "exceeded model token limit",
    "input tokens exceed",
    "input is too long",
    "input too long",
    "prompt is too long",
    "prompt too long",
    "too large for model with",
    "too many input tokens",
    "reduce the length of the messages",
    "`inputs` tokens + `max_new_tokens` must be",
    "range of input length should be",
];
const FILTER_SIGNS: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "contentpolicyviolation",
    "responsibleaipolicyviolation",
    "data_inspection_failed",
    "invalid_prompt",
    "bio_policy",
    "cyber_policy",
    "misalignment_policy_violation",
    "content management policy",
    "violating our usage policy",
    "violates usage guidelines",
    "result of our safety system",
    "result of the safety system",
    "input was flagged",
    "content exists risk",
    "considered high risk",
    "may contain inappropriate content",
    "violated guardrail policy",
];

pub fn kind_by_status(status: u16) -> FaultKind {
    match status {
        401 | 403 | 407 => FaultKind::Authentication,
        402 => FaultKind::Billing,
        300..400 | 404 | 405 | 410 => FaultKind::NotFound,
        408 | 409 => FaultKind::ServerError,
        413 => FaultKind::RequestTooLarge,
        429 => FaultKind::RateLimited,
        // A gateway, or Cloudflare, stopped waiting for the model.
        504 | 524 => FaultKind::Deadline,
        400..500 => FaultKind::Rejected,
        _ => FaultKind::ServerError,
    }
}

fn redirect(headers: &HeaderMap) -> String {
    let target = headers.get(LOCATION).map_or("another address".into(), |target| excerpt(target.as_bytes()));
    format!("redirects are not followed; check base_url, which redirects to {target}")
}

fn message(error: Json) -> Option<String> {
    let parts =
        ["message", "Message", "detail", "error"].into_iter().map(|name| error.get(name)).chain([error]);
    // A message may be an object or a list, as when it names each invalid field.
    let message = parts.map(|part| excerpt(&part.content())).find(|text| !text.is_empty())?;
    // OpenRouter's own words say only that its upstream failed.
    let upstream = error.get("metadata").get("raw").bytes();
    Some(upstream.map_or(message.clone(), |upstream| format!("{message}: {}", excerpt(&upstream))))
}

/// Plain text, or the title of a page.
fn unstructured(body: &[u8]) -> Option<String> {
    let text = excerpt(body);
    if !text.starts_with('<') {
        return Some(text).filter(|text| !text.is_empty());
    }
    let title = text.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    Some(
        title.map_or("a web page".to_owned(), |(title, _)| format!("a web page titled \"{}\"", title.trim())),
    )
}

/// Cut far beyond what is ever shown, so that half a key at the cut stays unseen.
fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_MESSAGE_BYTES)]).trim().to_owned()
}
