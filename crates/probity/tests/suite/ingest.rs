//! Traffic on the wire: its encodings, its limits, and what an acknowledgement promises.

use futures_util::{StreamExt, stream};
use probity_simulator::Script;
use reqwest::{
    Method,
    header::{CONTENT_ENCODING, HeaderValue},
};
use serde_json::{Value, json};
use sqlx::Executor;
use tokio::{io::AsyncWriteExt, net::TcpStream};
use tonic::Code;

use crate::{
    database::{Database, on_both_databases},
    project::{project_on, until},
    senders::{Receipt, Wire, gzip},
    site::Site,
    spans::Spans,
};

const LIMIT: usize = 64 << 20;

/// A server that grades the service `checkout`, and its spans. Ten of each hundred fail.
async fn served(database: &Database) -> (Site, Spans) {
    let (project, spans) = (project_on(database, Script::default()).await, Spans::of("checkout", 10));
    project.write("checkout.json", spans.campaign().to_string());
    let site = Site::start(&project, "serve --workers 0").await;
    project.probity(&format!("apply checkout.json --server {}", site.url)).await.exiting(0);
    (site, spans)
}

/// The trials and the passes.
async fn counts(database: &Database) -> [i64; 2] {
    let sum = |column| format!("SELECT CAST(COALESCE(SUM({column}), 0) AS BIGINT) FROM probity_hours");
    [database.number(&sum("trials")).await, database.number(&sum("passed")).await]
}

#[tokio::test]
async fn every_encoding_is_counted_alike_and_a_resend_in_another_counts_nothing() {
    let database = Database::sqlite();
    let (site, spans) = served(&database).await;
    for (wire, first) in Wire::ALL.into_iter().zip([0, 100, 200]) {
        assert_eq!(wire.export(&site, spans.request(first..first + 50)).await, Receipt::TAKEN);
        let compressed = gzip(&wire.encode(spans.request(first + 50..first + 100)));
        assert_eq!(wire.send(wire.request(&site, "traces", compressed)).await, Receipt::TAKEN);
        assert_eq!(wire.export(&site, spans.request(0..20)).await, Receipt::TAKEN);
        for signal in ["traces", "logs", "metrics"] {
            let empty = if wire == Wire::Json { "{}" } else { "" };
            assert_eq!(
                wire.send(wire.request(&site, signal, empty.into())).await,
                Receipt::TAKEN,
                "{signal}"
            );
        }
    }
    assert_eq!(counts(&database).await, [300, 270]);

    // More than one piece.
    assert_eq!(Wire::Grpc.export(&site, spans.request(0..1_000)).await, Receipt::TAKEN);
    assert_eq!(counts(&database).await, [1_000, 900]);
}

#[tokio::test]
async fn a_sender_hears_what_was_not_counted_and_the_rest_of_its_batch_is() {
    let database = Database::sqlite();
    let (site, spans) = served(&database).await;
    for wire in Wire::ALL {
        let receipt = wire.export(&site, Spans::of("chekout", 0).request(0..3)).await;
        assert_eq!((receipt.code, receipt.rejected), (Code::Ok, 3), "{receipt:?}");
        assert!(receipt.message.contains("3 model calls matched no contract"), "{receipt:?}");
        let receipt = wire.send(wire.request(&site, "traces", b"{\"resourceSpans\": [".to_vec())).await;
        receipt.assert_refused(wire, 400, Code::InvalidArgument, "The body is");
    }

    let mut not_utf8 = spans.span(51);
    let place = not_utf8.windows(4).position(|word| word == b"Dana").unwrap();
    not_utf8[place] = 0xff;
    let odd = spans.request_of([vec![0xff; 3], spans.span(50), not_utf8].into_iter());
    let receipt = Wire::Protobuf.export(&site, odd).await;
    assert!(receipt.rejected == 1 && receipt.message.contains("1 record could not be read"), "{receipt:?}");
    assert_eq!(counts(&database).await, [2, 2]);
}

#[tokio::test]
async fn a_body_past_the_limit_compressed_or_not_is_refused_for_good() {
    let database = Database::sqlite();
    let (site, spans) = served(&database).await;
    // About 250 kB, which would inflate to 256 MiB.
    let bomb = gzip(&vec![0; 1 << 20]).repeat(256);
    for wire in Wire::ALL {
        for body in [vec![0; LIMIT + 1], bomb.clone()] {
            let receipt = wire.send(wire.request(&site, "traces", body)).await;
            receipt.assert_refused(wire, 413, Code::ResourceExhausted, "64 MiB");
        }
        let zstd = [(CONTENT_ENCODING, HeaderValue::from_static("zstd"))].into_iter().collect();
        let receipt = wire.send(wire.request(&site, "traces", Vec::new()).headers(zstd)).await;
        receipt.assert_refused(wire, 415, Code::Unimplemented, "gzip or none");
    }
    let unannounced = stream::repeat(vec![b' '; 1 << 20]).take(65).map(Ok::<_, std::io::Error>);
    let log = site.request(Method::POST, "/api/v1/ingest").body(reqwest::Body::wrap_stream(unannounced));
    assert_eq!(log.send().await.unwrap().status(), 413);
    let untyped = site.request(Method::POST, "/v1/traces").body("{}");
    Wire::Json.send(untyped).await.assert_refused(Wire::Json, 415, Code::Unimplemented, "Content-Type");
    assert_eq!(Wire::Protobuf.export(&site, spans.request(0..1)).await, Receipt::TAKEN);
}

#[tokio::test]
async fn a_full_server_says_when_to_try_again_and_recovers() {
    let database = Database::sqlite();
    let (site, spans) = served(&database).await;
    let too_much = async |wire: Wire| wire.send(wire.request(&site, "traces", vec![0; 40 << 20])).await;
    for wire in Wire::ALL {
        let mut stalled = TcpStream::connect(site.url.trim_start_matches("http://")).await.unwrap();
        let head =
            format!("POST /api/v1/ingest HTTP/1.1\r\nhost: localhost\r\ncontent-length: {LIMIT}\r\n\r\n");
        stalled.write_all(&[head.as_bytes(), &vec![b' '; LIMIT - 1]].concat()).await.unwrap();
        assert_eq!(wire.export(&site, spans.request(0..1)).await, Receipt::TAKEN);
        too_much(wire).await.assert_refused(wire, 503, Code::Unavailable, "busy");
        drop(stalled);
        until(async || too_much(wire).await.code == Code::InvalidArgument).await;
    }
}

#[tokio::test]
async fn nothing_is_acknowledged_while_the_database_is_locked() {
    let database = Database::sqlite();
    let (site, spans) = served(&database).await;
    let mut other = database.connect().await;
    other.execute("BEGIN IMMEDIATE").await.unwrap();
    until(async || site.get("/readyz").await.0 == 503).await;
    for wire in Wire::ALL {
        wire.export(&site, spans.request(0..100)).await.assert_refused(
            wire,
            503,
            Code::Unavailable,
            "database",
        );
    }
    other.execute("ROLLBACK").await.unwrap();
    until(async || Wire::Grpc.export(&site, spans.request(0..100)).await == Receipt::TAKEN).await;
    assert_eq!(counts(&database).await, [100, 90]);
}

#[tokio::test]
async fn a_log_is_taken_plain_or_in_gzip_and_answered_with_a_receipt() {
    let database = Database::sqlite();
    let (site, _) = served(&database).await;
    let post = async |query: &str, log: Vec<u8>| {
        let response =
            site.request(Method::POST, &format!("/api/v1/ingest{query}")).body(log).send().await.unwrap();
        (response.status().as_u16(), response.json::<Value>().await.unwrap())
    };
    let log = |ids: [u32; 2]| {
        let line = |id| format!("{id},2026-03-01T10:00:0{id}Z,Help,Sorry\n");
        format!("id,time,input,output\n{}", ids.map(line).concat()).into_bytes()
    };
    for (log, expected) in [(log([1, 2]), [2, 0]), (gzip(&log([2, 3])), [1, 1])] {
        let (status, receipt) = post("?campaign=checkout", log).await;
        assert_eq!(
            (status, json!([receipt["counted"], receipt["repeats"]])),
            (200, json!(expected)),
            "{receipt}"
        );
    }
    assert_eq!(post("", log([4, 5])).await.1["unmatched"], 2);
    let table = [
        ("?campaign=chekout", log([4, 5]), 404, "chekout"),
        ("?campain=checkout", log([4, 5]), 400, "campaign"),
        ("?campaign=checkout", gzip(&log([4, 5]))[..30].to_vec(), 400, "gzip"),
        ("?campaign=checkout", Vec::new(), 400, "no record"),
    ];
    for (query, log, status, cause) in table {
        let (refusal, problem) = post(query, log).await;
        assert!(refusal == status && problem["detail"].as_str().unwrap().contains(cause), "{problem}");
    }
    assert_eq!(counts(&database).await, [3, 0]);
}

on_both_databases! {
    async fn after_sigkill_and_a_resend_every_call_is_counted_once(database: Database) {
        const BATCHES: u64 = 40;
        let (site, spans) = served(&database).await;
        let batch = |number: u64| spans.request(number * 25..(number + 1) * 25);
        let sends = (0..BATCHES).map(|number| {
            let sent = Wire::Protobuf.request(&site, "traces", batch(number)).send();
            async move { sent.await.is_ok_and(|response| response.status() == 200).then_some(number) }
        });
        let mut answers = stream::iter(Vec::from_iter(sends)).buffer_unordered(8);
        let mut acknowledged: Vec<_> = answers.by_ref().take(10).collect().await;
        site.kill().await;
        acknowledged.extend(answers.collect::<Vec<_>>().await);
        let unanswered = Vec::from_iter((0..BATCHES).filter(|number| !acknowledged.contains(&Some(*number))));
        assert!((1..=30).contains(&unanswered.len()), "{unanswered:?}");

        // What was acknowledged is not lost, and what was stored is not counted again.
        let site = Site::start(&project_on(&database, Script::default()).await, "serve --workers 0").await;
        for resent in [unanswered, Vec::from_iter(0..BATCHES)] {
            for number in resent {
                assert_eq!(Wire::Grpc.export(&site, batch(number)).await, Receipt::TAKEN);
            }
            assert_eq!(counts(&database).await, [1_000, 900]);
        }
    }
}
