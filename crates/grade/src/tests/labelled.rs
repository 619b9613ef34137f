use probity_domain::Finish;
use serde_json::json;

use super::*;

#[test]
fn every_labelled_answer_gets_its_outcome_and_wrapping() {
    let ticket: Value = serde_json::from_str(include_str!("../../testdata/ticket.schema.json")).unwrap();
    let files = [
        include_str!("../../testdata/extraction-cases.jsonl"),
        include_str!("../../testdata/smollm2-ticket.jsonl"),
    ];
    assert_eq!(files.map(|file| file.lines().count()), [46, 100]);
    for line in files.into_iter().flat_map(str::lines) {
        let case: Value = serde_json::from_str(line).unwrap();
        let finish = if case["finish_reason"] == "length" { Finish::Length } else { Finish::Stop };
        let answer = Answer { finish, ..Answer::of(case["output"].as_str().unwrap()) };
        let grade = grade(&answer, &contract(case.get("schema").unwrap_or(&ticket).clone()), Wrapping::ALL);
        assert_eq!(
            json!({"outcome": grade.outcome(), "wrapping": grade.wrapping}),
            case["expect"],
            "{}",
            case["id"]
        );
    }
}
