//! Whose fault a logged error is.

use super::{traces::*, *};

/// The finish of the error in a span, in a Langfuse generation and in a plain record. `None` if it is unmeasured.
fn finishes(class: &str, message: &str) -> [Option<Finish>; 3] {
    let exception =
        json!({"name": "exception", "attributes": {"exception.type": class, "exception.message": message}});
    let words = format!("{class}: {message}");
    [
        with(span("c", "chat", Value::Null), json!({"status": {"code": 2}, "events": [exception]})),
        with(generation("c", Value::Null), json!({"level": "ERROR", "statusMessage": words})),
        json!({"output": null, "error": words}),
    ]
    .map(|record| only(record.to_string()).answer.ok().map(|answer| answer.finish))
}

#[test]
fn an_answer_that_the_client_could_not_use_is_the_models_failure() {
    for (class, message, finish) in [
        ("json.decoder.JSONDecodeError", "", Finish::GenerationFailed),
        (
            "Exception",
            "Unterminated string starting at: line 1 column 11 (char 10)",
            Finish::GenerationFailed,
        ),
        ("langchain_core.exceptions.OutputParserException", "Failed to parse", Finish::GenerationFailed),
        ("InstructorRetryException", "2 validation errors for Invoice", Finish::GenerationFailed),
        ("InstructorRetryException", "RetryError[<Future>]", Finish::GenerationFailed),
        (
            "Exception",
            "1 validation error for Ticket [input_value={'note': 'Connection error'}]",
            Finish::GenerationFailed,
        ),
        (
            "Exception",
            "1 validation error for Connection\ntimeout\n  Field required",
            Finish::GenerationFailed,
        ),
        ("AI_NoObjectGeneratedError", "", Finish::GenerationFailed),
        ("SyntaxError", "Unexpected token } in JSON at position 9", Finish::GenerationFailed),
        ("instructor.core.exceptions.IncompleteOutputException", "", Finish::Length),
        ("openai.ContentFilterFinishReasonError", "", Finish::Refusal),
    ] {
        assert_eq!(finishes(class, message), [Some(finish); 3], "{class}: {message}");
    }
}

#[test]
fn an_error_of_the_network_or_the_request_is_not() {
    for (class, message) in [
        ("InstructorRetryException", "Error code: 429 - Rate limit reached."),
        ("InstructorRetryException", "Connection error."),
        ("InstructorRetryException", "529 Overloaded"),
        ("openai.BadRequestError", "1 validation error for body"),
        ("ValidationError", "1 validation error for ChatOpenAI"),
        ("ValidationException", "Malformed input request"),
        ("ParamValidationError", "Unknown parameter"),
        ("openai.APIResponseValidationError", "Data returned by API invalid for expected schema."),
        ("APITimeoutError", "Request timed out."),
    ] {
        assert_eq!(finishes(class, message), [None; 3], "{class}: {message}");
    }
}

#[test]
fn the_logged_text_of_a_failure_is_graded() {
    for (class, finish) in [("ValidationError", Finish::Stop), ("LengthFinishReasonError", Finish::Length)] {
        let record = with(span("c", "chat", saying("{")), json!({"status": {"code": 2, "message": class}}));
        let answer = only(record.to_string()).answer.unwrap();
        assert_eq!((answer.text, answer.finish), (b"{".into(), finish));
    }
}

#[test]
fn failures_alone_make_no_rate_where_no_answer_was_captured() {
    let failed =
        with(span("f", "chat", Value::Null), json!({"status": {"code": 2, "message": "ValidationError"}}));
    let (bare, full) = (span("a", "chat", Value::Null), span("b", "chat", saying("B")));
    assert_eq!(outline(lines(&[failed.clone(), bare.clone()])), "1? 2?");
    assert_eq!(outline(lines(&[failed.clone(), bare, full.clone()])), "1: 2? 3:B");
    let too_long = with(failed, json!({"status": {"code": 2, "message": "prompt is too long"}}));
    assert_eq!([outline(too_long.to_string()), outline(lines(&[too_long, full]))], ["1?", "1: 2:B"]);
}

#[test]
fn an_empty_cell_beside_an_error_is_no_empty_answer() {
    assert_eq!(outline("output,error\n,HTTP 503\n,None\n,\"\"\na,slow\n,no JSON\n"), "2? 3: 5:a 6:");
}

#[test]
fn a_failure_joins_the_version_that_answered_for_its_name() {
    for (asked, answering, expected) in [
        ("gpt-4o", "gpt-4o-2024-08-06", "gpt-4o-2024-08-06"),
        ("openai/gpt-4o", "gpt-4o", "gpt-4o"),
        ("claude-sonnet-4-5", "claude-sonnet-4-5-20250929", "claude-sonnet-4-5-20250929"),
        ("mistral-small-latest", "mistral-small-2506", "mistral-small-2506"),
        ("gpt-4o", "gpt-4o-mini-2024-07-18", "gpt-4o"),
        ("claude-sonnet-4", "claude-sonnet-4-5-20250929", "claude-sonnet-4"),
    ] {
        let failed = json!({"model": asked, "level": "ERROR", "statusMessage": "ValidationError"});
        let log = [
            with(generation("f", Value::Null), failed),
            with(generation("a", json!("A")), json!({"model": answering})),
        ];
        assert_eq!(entries(lines(&log))[0].model.as_deref(), Some(expected));
    }
    let failed = json!({"gen_ai.request.model": "alias", "error.type": "ValidationError"});
    assert_eq!(entries(lines(&[span("a", "chat", saying("A")), failed]))[1].model.as_deref(), Some("m"));
}
