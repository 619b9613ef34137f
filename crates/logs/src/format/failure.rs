//! A logged call that ended in an error: whose error it is.

use probity_domain::{Answer, Fault, FaultKind, Finish};
use probity_provider::{failed_generation_in, kind_by_status};

use crate::Unusable;

/// What client libraries raise when an answer came and they could not use it.
const CLASSES: [(&str, Finish); 19] = [
    ("LengthFinishReasonError", Finish::Length),
    ("IncompleteOutputException", Finish::Length),
    ("ContentFilterFinishReasonError", Finish::Refusal),
    ("ContentPolicyViolationError", Finish::Refusal),
    ("OpenAIRefusalError", Finish::Refusal),
    ("ValidationError", Finish::GenerationFailed),
    ("JSONDecodeError", Finish::GenerationFailed),
    ("JSONSchemaValidationError", Finish::GenerationFailed),
    ("OutputParserException", Finish::GenerationFailed),
    ("StructuredOutputValidationError", Finish::GenerationFailed),
    ("MultipleStructuredOutputsError", Finish::GenerationFailed),
    ("ResponseParsingError", Finish::GenerationFailed),
    ("AdapterParseError", Finish::GenerationFailed),
    ("ModelBehaviorError", Finish::GenerationFailed),
    ("ZodError", Finish::GenerationFailed),
    ("AI_NoObjectGeneratedError", Finish::GenerationFailed),
    ("AI_InvalidToolInputError", Finish::GenerationFailed),
    ("AI_InvalidToolArgumentsError", Finish::GenerationFailed),
    ("AI_NoSuchToolError", Finish::GenerationFailed),
];
/// Instructor raises it around any error at all.
const RETRIES_SPENT: &str = "InstructorRetryException";

/// Their messages, since Langfuse and others log no class.
const PHRASES: [(&str, Finish); 17] = [
    ("as the length limit was reached", Finish::Length),
    ("incomplete due to a max_tokens length limit", Finish::Length),
    ("was rejected by the content filter", Finish::Refusal),
    ("validation error for ", Finish::GenerationFailed),
    ("validation errors for ", Finish::GenerationFailed),
    ("Invalid json output", Finish::GenerationFailed),
    ("OUTPUT_PARSING_FAILURE", Finish::GenerationFailed),
    ("No object generated", Finish::GenerationFailed),
    ("Failed to parse structured output", Finish::GenerationFailed),
    ("retries for output validation", Finish::GenerationFailed),
    ("Exceeded maximum output retries", Finish::GenerationFailed),
    // Python's `json`.
    ("Expecting value: line ", Finish::GenerationFailed),
    ("delimiter: line ", Finish::GenerationFailed),
    ("enclosed in double quotes: line ", Finish::GenerationFailed),
    ("Extra data: line ", Finish::GenerationFailed),
    ("Unterminated string starting at: line ", Finish::GenerationFailed),
    // JavaScript's.
    (" in JSON at position ", Finish::GenerationFailed),
];

/// Signs, in lower case, that no answer came, and why. A server that refuses a request may quote a validation error.
const OUTAGES: [(&str, FaultKind); 16] = [
    ("timed out", FaultKind::Deadline),
    ("timeout", FaultKind::Deadline),
    ("rate limit", FaultKind::RateLimited),
    ("ratelimit", FaultKind::RateLimited),
    ("throttling", FaultKind::RateLimited),
    ("authentication", FaultKind::Authentication),
    ("notfounderror", FaultKind::NotFound),
    ("badrequest", FaultKind::Rejected),
    ("unprocessableentity", FaultKind::Rejected),
    ("validationexception", FaultKind::Rejected),
    ("apiresponsevalidationerror", FaultKind::ServerError),
    ("connection", FaultKind::ServerError),
    ("internal server error", FaultKind::ServerError),
    ("internalserver", FaultKind::ServerError),
    ("overloaded", FaultKind::ServerError),
    ("unavailable", FaultKind::ServerError),
];
/// Signs that leave the cause open.
const OTHER_OUTAGES: [&str; 6] =
    ["an error occurred (", "apierror", "error code: ", "quota", "status code ", "status_code"];
/// A validation error for one of these is about the request, or the reply around the answer.
const LIBRARY_TYPES: [&str; 7] = [
    "ChatCompletion",
    "ChatOpenAI",
    "ChatAnthropic",
    "ModelResponse",
    "GenerateContent",
    "AIMessage",
    "HumanMessage",
];

/// A request of a batch that failed, which counts against the model if the provider says that it should.
pub fn of_request(fault: Fault) -> Result<Answer, Unusable> {
    failed_generation_in(&fault.message).ok_or(Unusable::unanswered(fault))
}

#[derive(Default)]
pub struct Failure {
    /// The names of exceptions, and error codes.
    pub classes: Vec<String>,
    pub messages: Vec<String>,
    pub stack: Option<String>,
}

impl Failure {
    pub fn saying(messages: impl IntoIterator<Item = String>) -> Self {
        Self { messages: messages.into_iter().collect(), ..Self::default() }
    }

    /// The model's failure is an answer, with its `logged` text if there is one. Any other is unmeasured.
    pub fn answer(&self, logged: Option<Answer>) -> Result<Answer, Unusable> {
        let logged = logged.filter(|answer| !answer.text.trim_ascii().is_empty());
        let mut texts = self.classes.iter().chain(&self.messages);
        if let Some(reported) = texts.find_map(|text| failed_generation_in(text)) {
            return Ok(reported);
        }
        match (self.parser_error(), logged) {
            // The text shows what is wrong with it.
            (Some((_, Finish::GenerationFailed)), Some(logged)) => Ok(logged),
            (Some((name, finish)), logged) => {
                let logged = logged.unwrap_or_default();
                Ok(Answer { finish, finish_reason: logged.finish_reason.clone().or(name), ..logged })
            }
            (None, _) => {
                let kind = self
                    .outages()
                    .find(|kind| *kind != FaultKind::Unreadable)
                    .unwrap_or(FaultKind::Unreadable);
                let cause = match self.messages.first().or(self.classes.first()) {
                    Some(words) => format!("the call failed: {words}"),
                    None => "the call failed".to_owned(),
                };
                Err(Unusable::unanswered(Fault::new(kind, cause)))
            }
        }
    }

    /// Whether it plainly says that no answer came.
    pub fn is_an_outage(&self) -> bool {
        self.outages().next().is_some()
    }

    fn outages(&self) -> impl Iterator<Item = FaultKind> {
        self.classes.iter().chain(&self.messages).filter_map(|text| outage_in(text))
    }

    /// The class, if it is logged, and how the answer ended.
    fn parser_error(&self) -> Option<(Option<String>, Finish)> {
        let says = |phrase: &str| self.messages.iter().any(|message| message.contains(phrase));
        let is_of = |class: &str| self.class_names().any(|name| name == class);
        // An HTTP client failed to parse the reply itself.
        let is_broken_reply = self.stack.as_ref().is_some_and(|stack| stack.contains("response.json()"));
        let is_about_a_library_type = LIBRARY_TYPES
            .iter()
            .any(|name| says(&format!("error for {name}")) || says(&format!("errors for {name}")));
        if is_broken_reply || is_about_a_library_type {
            return None;
        }
        if let Some((class, finish)) = CLASSES.into_iter().find(|(class, _)| is_of(class)) {
            return Some((Some(class.to_owned()), finish));
        }
        if self.is_an_outage() {
            return None;
        }
        let by_phrase =
            PHRASES.into_iter().find(|(phrase, _)| says(phrase)).map(|(_, finish)| (None, finish));
        by_phrase.or_else(|| {
            is_of(RETRIES_SPENT).then(|| (Some(RETRIES_SPENT.to_owned()), Finish::GenerationFailed))
        })
    }

    /// Without their modules. A message may start with one, as in `ValidationError: 1 validation error`.
    fn class_names(&self) -> impl Iterator<Item = &str> {
        let texts = self.classes.iter().chain(&self.messages);
        let paths = texts
            .filter_map(|text| text.trim_start_matches("<class '").split([':', '(', ' ', '\'', '\n']).next());
        paths.filter_map(|path| path.rsplit('.').next())
    }
}

/// `Unreadable` where it does not say which kind.
fn outage_in(text: &str) -> Option<FaultKind> {
    // A parser's error goes on to name the schema and quote the answer, which may hold any words.
    let head = text.split(['\n', '{']).next().unwrap_or(text).to_lowercase();
    let head = head.split("validation error").next().unwrap_or_default();
    let leading_status = |part: &str| {
        let word = part.trim_start().trim_start_matches("http ").split(' ').next()?;
        word.parse().ok().filter(|status| (400..600).contains(status))
    };
    let by_status = head.split(':').take(2).find_map(leading_status).map(kind_by_status);
    by_status
        .or_else(|| OUTAGES.into_iter().find(|(sign, _)| head.contains(sign)).map(|(_, kind)| kind))
        .or_else(|| OTHER_OUTAGES.iter().any(|sign| head.contains(sign)).then_some(FaultKind::Unreadable))
}
