//! Records of one call are merged, and those of different calls never are.

use super::{traces::*, *};

/// `ID TEXT` and then any of `<PARENT`, `#REPLY_ID`, `@WRITER`, `START-END` in seconds, and `+MODEL`. The text `-`
/// is no content, `429` an outage and `bad` a validation error.
fn traced(description: &str) -> Value {
    let mut words = description.split(' ');
    let (id, text) = (words.next().unwrap(), words.next().unwrap());
    let mut record = json!({"trace_id": "t", "span_id": id, "attributes": {"gen_ai.request.model": "m"}});
    match text {
        "-" => {}
        "step" => record["attributes"] = json!({}),
        "429" => record["status"] = json!({"code": 2, "message": "Error code: 429"}),
        "bad" => record["status"] = json!({"code": 2, "message": "1 validation error for Invoice"}),
        text => record["attributes"]["gen_ai.output.messages"] = saying(text),
    }
    for word in words {
        match word.split_at(1) {
            ("<", parent) => record["parent_id"] = json!(parent),
            ("#", reply) => record["attributes"]["gen_ai.response.id"] = json!(reply),
            ("@", writer) => record["name"] = json!(writer),
            ("+", model) => record["attributes"]["gen_ai.request.model"] = json!(model),
            _ => {
                let (start, end) = word.split_once('-').unwrap();
                let time = |seconds: &str| json!(1_772_366_400 + seconds.parse::<u64>().unwrap());
                (record["start_time"], record["end_time"]) = (time(start), time(end));
            }
        }
    }
    record
}

/// What the spans come to, which must not depend on their order.
fn calls(descriptions: &str) -> String {
    let mut records: Vec<_> = descriptions.split(", ").map(traced).collect();
    let mut read = || {
        records.reverse();
        let text = |entry: Entry| match entry.answer {
            Ok(answer) if answer.finish == Finish::GenerationFailed => "bad".to_owned(),
            Ok(answer) => String::from_utf8(answer.text).unwrap(),
            Err(_) => "?".to_owned(),
        };
        let mut texts: Vec<_> = entries(lines(&records)).into_iter().map(text).collect();
        texts.sort();
        texts.join(" ")
    };
    let (backwards, forwards) = (read(), read());
    assert_eq!(backwards, forwards, "{descriptions}");
    forwards
}

#[test]
fn records_of_one_call_count_once() {
    for (spans, expected) in [
        ("a A, a A", "A"),
        ("a A #r, b A #r", "A"),
        ("a - #r @x, b A #r @y, c A #r @z", "A"),
        ("a A #chatcmpl-0123456789ab 0-1, b A #chatcmpl-0123456789ab 900-901", "A"),
        ("a A, b step <a, c A <b, d - <c", "A"),
        (r#"a {"x":1.0,"y":2} +n, b {"y":2,"x":1} <a"#, r#"{"y":2,"x":1}"#),
        ("a mended, b A <a", "A"),
        ("a bad, b A <a", "A"),
        ("a bad, b - <a", "bad"),
        ("a 429, b 429 <a", "?"),
        ("a bad @x 0-9, b bad @y 1-8", "bad"),
        ("a B 0-9, b 429 <a 1-2, c A <a 3-4, d B <a 5-8", "? A B"),
        ("a bad 0-9, b A <a 1-2, c A <a 3-4", "A A"),
        ("a A #r @x 0-1, b A #r @y 0-1, c B #r @x 5-6, d B #r @y 5-6, e A #r @x 8-9", "A A B"),
    ] {
        assert_eq!(calls(spans), expected, "{spans}");
    }
}

#[test]
fn different_calls_all_count() {
    for (spans, expected) in [
        ("a A, b A", "A A"),
        ("a A #r, b B #r, c A #r", "A A B"),
        ("a A #r, b A #r, c A #r, d A #r, e A #r, f A #r, g A #r", "A A A A A A A"),
        ("a A #chatcmpl-7 0-1, b A #chatcmpl-7 2-3", "A A"),
        ("a step, b A <a, c A <a", "A A"),
        ("a A #r, b B #s <a", "A B"),
        ("a A +large, b B +small <a", "A B"),
        ("a A 0-1, b A <a 5-6", "A A"),
        ("a A, b 429 <a", "? A"),
        ("a bad @x 0-9, b bad @x 1-8", "bad bad"),
        ("a bad @x 0-9, b A @y 1-8", "A bad"),
        ("a bad @x 0-20, b bad @y 5-8", "bad bad"),
        ("a A @x 0-9, b A @y 1-8", "A A"),
    ] {
        assert_eq!(calls(spans), expected, "{spans}");
    }
}

#[test]
fn spans_that_are_each_others_parents_leave_a_call() {
    assert_eq!(calls("a A <b, b A <a, c B <c"), "A B");
}

#[test]
fn an_event_joins_its_span_wherever_it_stands() {
    let (full, bare) = (|id| span(id, "chat", saying(id)), |id| span(id, "chat", Value::Null));
    let log = [spans(&[bare("a"), full("b"), bare("c")]), events(&["a", "b", "d", "d"].map(full))];
    assert_eq!(outline(lines(&log)), "1:a 1:b 1? 2:d 2:d");
}

#[test]
fn an_observation_that_is_exported_again_counts_once() {
    let rows = [("a", ""), ("a", "A"), ("b", "A"), ("a", "A"), ("c", ""), ("c", ""), ("b", "")];
    assert_eq!(outline(lines(&rows.map(|(id, output)| generation(id, output.into())))), "1:A 3:A 5?");
}
