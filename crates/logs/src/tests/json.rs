use super::*;

#[test]
fn a_plain_record_gives_its_fields_whatever_their_letter_case() {
    let lower = r#"{"id":7,"model":"m","prompt":"v1","time":1772366400,"finish_reason":"length","message":"Hi","n":1.10,"expect":{"date":null,"c":{"d":1}},"expect.a.b":2,"output":"x"}"#;
    let entry = only(lower);
    assert_eq!([&entry.id, &entry.model, &entry.prompt].map(Option::as_deref), ["7", "m", "v1"].map(Some));
    assert_eq!(entry.time.unwrap().to_string(), "2026-03-01T12:00:00Z");
    assert_eq!(Value::from(entry.variables.clone()).to_string(), r#"{"message":"Hi","n":1.10}"#);
    assert_eq!(Value::from(entry.expect.clone()), json!({"date": null, "c.d": 1, "a.b": 2}));
    assert_eq!(entry.answer.as_ref().unwrap().finish, Finish::Length);
    let keys = [
        ("output", "Output"),
        ("model", "MODEL"),
        ("finish_reason", "finishReason"),
        ("message", "Message"),
        ("expect", "Expect"),
    ];
    assert_eq!(only(keys.iter().fold(lower.to_owned(), |log, (from, to)| log.replace(from, to))), entry);
}

#[test]
fn an_output_keeps_the_bytes_that_the_model_wrote() {
    let outputs: [(&[u8], &[u8]); 5] = [
        (br#"{"a": 1.0e2, "a":2}"#, br#"{"a": 1.0e2, "a":2}"#),
        (b"[1 ,2]", b"[1 ,2]"),
        (br#""""#, b""),
        (br#""\ud800\u0000""#, b"\xed\xa0\x80\0"),
        (b"\"\xff\"", b"\xff"),
    ];
    for (written, text) in outputs {
        assert_eq!(only([b"{\"output\":", written, b"}"].concat()).answer.unwrap().text, text);
    }
}

#[test]
fn a_bad_line_names_its_cause_and_keeps_its_model() {
    let records: [(&[u8], &str); 8] = [
        (br#""output":null}"#, "missing or null"),
        (br#""answer":"a"}"#, "has `answer`"),
        (br#""output":"a","output":"b"}"#, "twice"),
        (br#""output":"a","expect":[1]}"#, "must be an object"),
        (br#""output":"a","id":{}}"#, "`id` must be text"),
        (br#""output":"a","time":"01/02/2026"}"#, "`01/02/2026` does not say"),
        (b"\"output\":\"a\",\"note\":\"\xe9\"}", "`note` is not valid UTF-8"),
        (b"\"output\":\"a\",\"\xe9\":1}", "key is not valid UTF-8"),
    ];
    for (rest, words) in records {
        let log = [br#"{"model":"m","#, rest].concat();
        assert!(cause(&log).contains(words), "{}", cause(&log));
        assert_eq!(only(log).model.as_deref(), Some("m"));
    }
}

#[test]
fn broken_json_is_shown_where_it_breaks() {
    let expected = r#"not valid JSON: expected value at column 22, near `ut":"a","cost":NaN}`"#;
    assert_eq!(cause(r#"{"output":"a","cost":NaN}"#), expected);
}

#[test]
fn every_layout_numbers_its_records_and_goes_on_after_a_broken_one() {
    for (log, expected) in [
        ("A\r\n\r\n{\"output\":\"cut\r\n5\r\n\u{feff}A,\r\n", "1:a 3! 4! 5:a"),
        ("A\rA\r", "1:a 2:a"),
        ("id, output, and more\"}\nA\n", "1! 2:a"),
        ("{\"output\":\nA\nA\n", "1! 2:a 3:a"),
        ("[INFO] started\nA", "1! 2:a"),
        ("[A,null,A]", "1:a 1! 1:a"),
        ("[A,{\"output\":\"cut", "1:a 1!"),
        ("[{\"output\":NaN},\nA]\n[A]", "1! 2:a 3:a"),
        (
            "[\n  {\n    \"output\": \"x,\n    \"l\": [\n      {}\n    ]\n  },\n  {\n    \"output\": \"b\"\n  }\n]\n",
            "2! 8:b",
        ),
        ("{\n  \"output\": \"a\"\n}\n{\n  \"output\": \"b\"\n}\n", "1:a 4:b"),
        ("{\"id\": 1,\n \"output\": \"b\"}\nA", "1:b 3:a"),
        ("{\"output\":\"\",\"finish_reason\":\"error\"}", "1?"),
    ] {
        assert_eq!(outline(log.replace('A', r#"{"output":"a"}"#)), expected, "{log}");
    }
}

#[test]
fn an_export_reads_back_as_it_was_graded() {
    let trial = |fields: &str| {
        only(format!(
            r#"{{"run":"r","trial":1,"cell":0,"model":"m","schema":"s","prompt":"v1","case":"c","wrapping":null,{fields}}}"#
        ))
    };
    let entry = trial(
        r#""outcome":"parse_failed","output":"\ufffd","failures":[{"reason":"refusal"}],"finish_reason":"stop","calls":[{"counted":false},{"counted":true,"output_hex":"ff"}]"#,
    );
    assert_eq!((entry.id.as_deref(), entry.variables.len()), (Some("c"), 0));
    let answer = entry.answer.unwrap();
    assert_eq!((answer.text, answer.finish), (vec![0xff], Finish::Refusal));
    let calls = r#""tool_calls":[{"name":"f","offered":true,"arguments":"{\n}"},{"name":"g","offered":false,"arguments":"{"}]"#;
    let answer = trial(&format!(r#""outcome":"parse_failed","output":"{{\n}}\n{{",{calls}"#)).answer.unwrap();
    let read = answer.tool_calls.iter().map(|call| (call.offered, answer.arguments_of(call)));
    assert_eq!(read.collect::<Vec<_>>(), [(true, &b"{\n}"[..]), (false, b"{")]);
    for (reason, finish) in [
        ("input_too_long", Finish::InputTooLong),
        ("missed_deadline", Finish::MissedDeadline),
        ("truncated", Finish::Length),
    ] {
        let fields = format!(r#""outcome":"parse_failed","output":"","failures":[{{"reason":"{reason}"}}]"#);
        assert_eq!(trial(&fields).answer.unwrap().finish, finish);
    }
    let unmeasured =
        trial(r#""outcome":"unmeasured","output":null,"fault":{"kind":"billing","message":"no credit"}"#);
    let Unusable { fault, is_bad_line } = unmeasured.answer.unwrap_err();
    assert_eq!((fault.kind, fault.message.as_str(), is_bad_line), (FaultKind::Billing, "no credit", false));
}
