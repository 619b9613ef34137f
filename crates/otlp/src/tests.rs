use std::convert::Infallible;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

/// Made-up requests, which Python's `opentelemetry-proto` wrote in both encodings. The protobuf also has links, flags
/// and a schema's URL, which are not read.
const SAMPLES: [(Signal, &[u8], &[u8]); 2] = [
    (Signal::Traces, include_bytes!("../samples/traces.pb"), include_bytes!("../samples/traces.json")),
    (Signal::Logs, include_bytes!("../samples/logs.pb"), include_bytes!("../samples/logs.json")),
];

fn pieces(signal: Signal, encoding: Encoding, request: &[u8]) -> Result<(Vec<Vec<u8>>, u64), String> {
    let mut pieces = Vec::new();
    let left_out = split::<Infallible>(signal, encoding, request, |piece| {
        pieces.push(piece);
        Ok(())
    });
    left_out.map(|left_out| (pieces, left_out)).map_err(|error| format!("{error:?}"))
}

fn parsed(json: &[u8]) -> Value {
    serde_json::from_slice(json).unwrap()
}

fn field(number: u8, content: &[u8]) -> Vec<u8> {
    let mut field = vec![number << 3 | 2];
    prost::encode_length_delimiter(content.len(), &mut field).unwrap();
    [&field, content].concat()
}

fn request(spans: &[Vec<u8>]) -> Vec<u8> {
    field(1, &field(2, &Vec::from_iter(spans.iter().flat_map(|span| field(2, span)))))
}

#[test]
fn both_encodings_give_what_opentelemetry_writes_as_json() {
    for (signal, protobuf, json) in SAMPLES {
        for (encoding, request) in [(Encoding::Protobuf, protobuf), (Encoding::Json, json)] {
            let (pieces, left_out) = pieces(signal, encoding, request).unwrap();
            assert_eq!(
                (Vec::from_iter(pieces.iter().map(|piece| parsed(piece))), left_out),
                (vec![parsed(json)], 0)
            );
        }
    }
}

#[test]
fn an_odd_record_costs_only_itself() {
    let nested = |levels| {
        let value = (0..levels).fold(Vec::new(), |inner, _| field(6, &field(1, &field(2, &inner))));
        field(9, &field(2, &value))
    };
    let kept = [field(5, b"caf\xe9"), nested(127), [field(9, b""), field(5, b"x"), field(9, b"")].concat()];
    let odd = [vec![0xff], vec![5 << 3, 1], nested(2_000), field(5, &vec![0; MAX_RECORD_BYTES / 4])];
    let (pieces, left_out) =
        pieces(Signal::Traces, Encoding::Protobuf, &request(&[&odd[..], &kept].concat())).unwrap();
    let spans = Json::whole(&pieces[0]).get("resourceSpans").first().get("scopeSpans").first().get("spans");
    let spans = Vec::from_iter(spans.items());
    assert_eq!((pieces.len(), spans.len(), left_out), (1, 3, 4));
    assert_eq!(spans[0].get("name").content(), b"caf\xe9");
    assert_eq!(parsed(spans[2].raw()), json!({"attributes": [{}, {}], "name": "x"}));
}

#[test]
fn a_large_request_comes_in_pieces_that_each_name_their_resource_and_scope() {
    let holding = |names: &[u8]| {
        let span = |name| json!({"name": format!("{name}{}", " ".repeat(PIECE_BYTES * 2 / 5))});
        let scope = json!({"scope": {"name": "s"}, "spans": Vec::from_iter(names.iter().map(span))});
        json!({"resourceSpans": [{"resource": {"attributes": []}, "scopeSpans": [scope]}]})
    };
    let (pieces, _) =
        pieces(Signal::Traces, Encoding::Json, holding(&[1, 2, 3, 4, 5]).to_string().as_bytes()).unwrap();
    assert!(pieces.iter().map(|piece| parsed(piece)).eq([holding(&[1, 2]), holding(&[3, 4]), holding(&[5])]));
}

#[test]
fn an_empty_request_is_fine_and_one_of_another_kind_is_refused() {
    let empty: [&[u8]; 3] = [b"{}", b"\xef\xbb\xbf{\"resourceSpans\": []}", b"{\"resourceSpans\": null}"];
    for request in empty {
        assert_eq!(pieces(Signal::Traces, Encoding::Json, request), Ok((Vec::new(), 0)));
    }
    assert_eq!(pieces(Signal::Traces, Encoding::Protobuf, b""), Ok((Vec::new(), 0)));
    let [(_, protobuf, json), (_, _, logs)] = SAMPLES;
    let table = [
        (Encoding::Protobuf, json, "not OTLP's protobuf"),
        (Encoding::Protobuf, &protobuf[..protobuf.len() - 1], "cut off"),
        (Encoding::Json, &json[..100], "not JSON: EOF"),
        (Encoding::Json, logs, "no list `resourceSpans`"),
    ];
    for (encoding, request, cause) in table {
        assert!(pieces(Signal::Traces, encoding, request).unwrap_err().contains(cause), "{cause}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2_000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_request_is_refused_or_gives_json(
        sample in 0..2usize,
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..4),
    ) {
        let (signal, protobuf, json) = SAMPLES[sample];
        for (encoding, mut request) in [(Encoding::Protobuf, protobuf.to_vec()), (Encoding::Json, json.to_vec())] {
            damage.iter().for_each(|(place, byte)| *place.get_mut(&mut request) = *byte);
            for piece in pieces(signal, encoding, &request).unwrap_or_default().0 {
                prop_assert!(Json::whole(&piece).is_object());
            }
        }
    }
}
