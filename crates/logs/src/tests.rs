//! Whole logs in, entries out.

mod batches;
mod envelopes;
mod failures;
mod json;
mod repeats;
mod requests;
mod tables;
mod times;
mod traces;

use std::io::{self, Cursor};

use probity_domain::{Answer, FaultKind, Finish};
use serde_json::{Value, json};

use super::*;

fn entries(log: impl AsRef<[u8]>) -> Vec<Entry> {
    read(Cursor::new(log.as_ref().to_vec())).unwrap().collect::<Result<_, _>>().unwrap()
}

fn only(log: impl AsRef<[u8]>) -> Entry {
    let [entry] = entries(log).try_into().unwrap();
    entry
}

/// `LINE:TEXT` for an answer, `LINE!` for a bad line, `LINE?` for a request without an answer.
fn outline(log: impl AsRef<[u8]>) -> String {
    let part = |entry: &Entry| match &entry.answer {
        Ok(answer) => format!("{}:{}", entry.line, String::from_utf8_lossy(&answer.text)),
        Err(unusable) => format!("{}{}", entry.line, if unusable.is_bad_line { '!' } else { '?' }),
    };
    entries(log).iter().map(part).collect::<Vec<_>>().join(" ")
}

fn cause(log: impl AsRef<[u8]>) -> String {
    let unusable = entries(log).into_iter().find_map(|entry| entry.answer.err()).unwrap();
    assert_eq!((unusable.fault.kind, unusable.is_bad_line), (FaultKind::Unreadable, true));
    unusable.fault.message
}

#[test]
fn an_unusable_log_is_refused_with_its_cause() {
    let logs: [(&[u8], &str); 14] = [
        (b"id,trace_id,type,start_time,output\n", "Langfuse"),
        (b"", "no record"),
        (b"\xef\xbb\xbf \r\n\n", "no record"),
        (b"[ ]", "no record"),
        (b"id,output\n,\n", "no record"),
        (b"\x1f\x8b\x08\0", "gzip -dc"),
        (b"PK\x03\x04", ".xlsx"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"{\0\"\0o\0", "UTF-16"),
        (b"Title\nid;answer\n1;x\n", "line 2 is `id, answer`"),
        (b"id,kind\n1,output\n2,input\n", "no `output` column"),
        (b"output,Output\na,b\n", "two columns"),
        (b"run,trial,case,outcome,wrapping,output\n", "--format jsonl"),
        (br#"[{"output":"a},{"output":"b"}]"#, "cannot be told apart"),
    ];
    for (log, words) in logs {
        let error = read(log).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_read_that_fails_midway_ends_the_log_with_its_error() {
    struct Failing;
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::BrokenPipe.into())
        }
    }
    let log = read(Cursor::new("{\"output\":\"a\"}\n".repeat(20_000)).chain(Failing)).unwrap();
    let mut results: Vec<_> = std::thread::spawn(|| log.collect()).join().unwrap();
    assert!(matches!(results.pop(), Some(Err(LogError::Io(_)))));
    assert!(results.into_iter().all(|entry| entry.unwrap().answer.is_ok()));
}

#[test]
fn records_come_before_the_input_ends() {
    struct Endless(std::iter::Cycle<std::str::Bytes<'static>>);
    impl Read for Endless {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            buffer.iter_mut().zip(&mut self.0).for_each(|(slot, byte)| *slot = byte);
            Ok(buffer.len())
        }
    }
    for (top, record) in [
        ("", "{\"output\":\"a\"}\n"),
        ("[", r#"{"n":-1.5e+10,"output":"a"},"#),
        ("id,output\r\n", "1,\"a\"\r\n"),
    ] {
        let log = read(top.as_bytes().chain(Endless(record.bytes().cycle()))).unwrap();
        assert_eq!(
            log.take(40_000).filter(|entry| entry.as_ref().unwrap().answer == Ok(Answer::of("a"))).count(),
            40_000
        );
    }
}

#[test]
fn a_record_over_the_limit_is_one_bad_line() {
    let long = "x".repeat(MAX_RECORD_BYTES + (1 << 20));
    for (log, expected) in [
        ("{\"output\":\"@\"}\n{\"output\":\"b\"}", "1! 2:b"),
        (r#"[{"output":"@"},{"output":"b"}]"#, "1! 1:b"),
        ("id,output\n1,\"@\n\"\"\n\"\n2,b", "2! 5:b"),
    ] {
        let log = log.replace('@', &long);
        assert_eq!(outline(log), expected);
    }
}

#[test]
fn an_answer_over_its_limit_fails_as_in_a_run() {
    let answer = only(format!(r#"{{"output":"a{}"}}"#, "é".repeat(Answer::MAX_BYTES / 2))).answer.unwrap();
    assert_eq!((answer.finish, answer.text.len()), (Finish::Oversized, Answer::MAX_BYTES - 1));
}

#[test]
fn any_bytes_end_without_a_panic_and_in_line_order() {
    use proptest::{prelude::*, test_runner::*};
    let parts = [
        "{",
        "}",
        "[",
        "]",
        "\"",
        ",",
        ":",
        "\n",
        "\r",
        " ",
        "1",
        "e",
        "id,output\n",
        "{\"output\":\"a\"}",
        "sep=",
        "é",
    ];
    let config =
        Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let logs = prop::collection::vec(prop::sample::select(parts.to_vec()), 0..20);
    let checked = TestRunner::new(config).run(&logs, |parts| {
        let log = read(Cursor::new(parts.concat())).into_iter().flatten();
        let lines: Vec<_> = log.flatten().map(|entry| entry.line).take(100).collect();
        prop_assert!(lines.is_sorted() && lines.len() <= parts.len());
        Ok(())
    });
    checked.unwrap();
}
