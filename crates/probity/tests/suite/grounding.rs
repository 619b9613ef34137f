//! `grounded` and `evidence` on text as invoices and PDFs have it.

use serde_json::json;

use crate::labels::{passed, project};

#[tokio::test]
async fn only_the_value_that_the_source_states_is_grounded() {
    for (source, right, wrong) in [
        ("Gesamt: 1.200 € (inkl. 191,60 €)", json!(1200), json!(1.2)),
        ("合計3万円", json!(30000), json!(3)),
        ("担当は山田\n太郎です", json!("山田太郎"), json!("山田次郎")),
    ] {
        let values = [right.clone(), right.clone(), right, wrong];
        let project =
            project(json!({}), &format!("text\n\"{source}\""), "grounded: {a: text}", &values).await;
        assert_eq!(passed(&project, "run campaign.yaml").await, 15, "{source}");
    }
}

#[tokio::test]
async fn a_quote_may_cross_a_line_break_but_must_say_something() {
    let values = ["evaluation is done", "evaluation is done", "evalu-ation", "e"]
        .map(|quote| json!({"q": quote, "v": true}));
    let evidence = "evidence: [{value: a.v, quote: a.q, source: text}]";
    let project = project(json!({}), "text\n\"The evalu-\nation is done.\"", evidence, &values).await;
    assert_eq!(passed(&project, "run campaign.yaml").await, 15);
}
