use serde_json::{Value, json};

use super::Project;

const SCHEMA: &str = "schema:
  properties:
    amount: {type: [number, null]}
    count: {type: integer}
    paid: {type: boolean}
    code: {type: string}
    dueDate: {anyOf: [{$ref: '#/$defs/day'}, {type: null}]}
    at: {type: string, format: date-time}
    price: {anyOf: [{type: number, minimum: 0}, {type: string}]}
    level: {enum: [low, high, in_progress, None]}
    zip: {type: string, pattern: '^[0-9]{5}$'}
    stars: {type: integer, minimum: 1, maximum: 5}
    limit: {anyOf: [{type: integer}, {const: all}]}
    key: {type: string, format: uuid}
    note: {type: [string, null], maxLength: 8}
    tags: {type: array, maxItems: 2, items: {type: string}}
    lines: {type: array, items: {properties: {sku: {enum: [A, B]}, n: {type: integer}}, required: [sku, n]}}
    payer: {properties: {email: {type: string}}}
    items: {type: array, items: {properties: {size: {type: integer}, due: {$ref: '#/$defs/day'}}}}
  required: [code]
  $defs: {day: {type: string, format: date}}";

fn project(name: &str, text: &str) -> Project {
    Project::new(&format!("cases: {name}\nprompt: '{{{{ text }}}}'\n{SCHEMA}")).file(name, text)
}

fn cell(field: &str, cell: &str) -> Project {
    project("c.csv", &format!("text;expect.{field}\nx;{cell}\n"))
}

#[test]
fn expectations_give_one_revision_in_every_format() {
    let expected = json!([{"id": "1", "variables": {"text": "x"},
        "expect": {"amount": 1200.5, "dueDate": null, "payer.email": "a@b.c"}}]);
    let files = [
        ("c.csv", "text,expect.amount,expect.dueDate,expect.payer.email,expect.code\nx,1200.50,null,a@b.c,"),
        ("c.csv", "Cases\n\nText;EXPECT.AMOUNT;Expect.Due Date;expect.Payer.Email\nx;1.200,50;NULL; a@b.c"),
        ("c.tsv", "text\texpect_amount\tExpect due_date\texpect.payer.email\nx\t1 200.5\tnull\ta@b.c"),
        ("c.yaml", "- text: x\n  expect: {amount: 1200.5, dueDate: ~, payer: {email: a@b.c}}"),
        (
            "c.jsonl",
            r#"{"text": "x", "expect": {"amount": 1200.5, "dueDate": null, "payer.email": "a@b.c"}}"#,
        ),
    ];
    let campaigns = files.map(|(name, text)| project(name, text).load());
    for campaign in &campaigns {
        assert_eq!(json!(super::all_cases(campaign)), expected);
        assert_eq!(campaign.plan.revisions(), campaigns[0].plan.revisions());
    }
}

#[test]
fn a_spelling_with_one_meaning_is_converted() {
    let day = r#""2026-12-31""#;
    for (field, written, meant) in [
        ("amount", "310,50", "310.5"),
        ("amount", "0,125", "0.125"),
        ("amount", "−1'200.00", "-1200"),
        ("amount", "1,200,000", "1200000"),
        ("amount", "1\u{a0}200", "1200"),
        ("amount", "12345678901234567890.10", "12345678901234567890.1"),
        ("amount", "1,5E-05", "1.5e-05"),
        ("count", "100.0", "100"),
        ("count", "0", "0"),
        ("paid", "TRUE", "true"),
        ("paid", "FALSCH", "false"),
        ("code", "007", r#""007""#),
        ("code", "TRUE", r#""TRUE""#),
        ("code", "1,200", r#""1,200""#),
        ("dueDate", "31.12.2026", day),
        ("dueDate", "2026/12/31", day),
        ("dueDate", "2026-12-31 00:00:00", day),
        ("dueDate", "12/31/2026 12:00:00 AM", day),
        ("dueDate", "31-Dec-2026", day),
        ("dueDate", "December 31, 2026", day),
        ("dueDate", "1.2.2026", r#""2026-02-01""#),
        ("dueDate", "5/5/2026", r#""2026-05-05""#),
        ("at", "2026-12-31 09:30:00+01:00", r#""2026-12-31T09:30:00+01:00""#),
        ("items[].size", "[1, 2]", "[1,2]"),
        ("items[0].due", "31.12.2026", day),
        ("items", "[]", "[]"),
        ("at", "2026-12-31 09:30:00+01", r#""2026-12-31T09:30:00+01:00""#),
        ("at", "2026-12-31 09:30:00 UTC", r#""2026-12-31T09:30:00Z""#),
        ("count", "1,200", "1200"),
        ("price", "1,200.50", "1200.5"),
        ("price", "on request", r#""on request""#),
        ("price", "INV-12", r#""INV-12""#),
        ("price", r#""""5 kg""""#, r#""5 kg""#),
        ("level", "High", r#""high""#),
        ("level", "In Progress", r#""in_progress""#),
        ("level", "None", r#""None""#),
        ("limit", "5", "5"),
        ("limit", "ALL", r#""all""#),
        ("code", "None", r#""None""#),
        ("note", r#""""NA""""#, r#""NA""#),
        ("note", "Nan", r#""Nan""#),
        ("tags[]", r"['a', 'it\'s']", r#"["a","it's"]"#),
        ("tags", "['None']", r#"["None"]"#),
        ("tags[]", "a", r#""a""#),
        ("lines", "[{'sku': 'a', 'n': None}]", r#"[{"sku":"A","n":null}]"#),
        ("items", "[{'due': '31.12.2026'}]", r#"[{"due":"2026-12-31"}]"#),
        ("code", "null", "null"),
    ] {
        let meant: Value = serde_json::from_str(meant).unwrap();
        assert_eq!(cell(field, written).cases()[0].expect[field], meant, "{written}");
    }
}

#[test]
fn a_cell_that_is_ambiguous_or_could_never_match_is_refused() {
    for (field, written, fix) in [
        ("amount", "1,200", "write 1200 or 1.2000"),
        ("amount", "1.200", "write 1200 or 1.2000"),
        ("amount", "$5", "no unit"),
        ("amount", "1.2.3", "no unit"),
        ("amount", "N/A", "or `null`"),
        ("count", "2,5", "a whole number"),
        ("code", "1.23E+11", "all of its digits"),
        ("paid", "maybe", "`true` or `false`"),
        ("dueDate", "01/02/2026", "write 2026-02-01 or 2026-01-02"),
        ("dueDate", "31.12.26", "like 2026-12-31"),
        ("dueDate", "46387", "like 2026-12-31"),
        ("dueDate", "2026-02-30", "like 2026-12-31"),
        ("dueDate", "2026-12-31 23:00:00", "like 2026-12-31"),
        ("at", "2026-12-31 09:30:00", "UTC offset"),
        ("items", "a, b", "a JSON list"),
        ("count", "63.000", "write 63000 or 63"),
        ("price", "1,200", "write 1200 or"),
        ("price", "$5", "no unit"),
        ("price", "about 1200.50", "no unit"),
        ("price", "１２", "no unit"),
        ("price", "inf", "no unit"),
        ("price", "-5", "be at least 0"),
        ("price", "None", "missing value"),
        ("level", "medium", r#"must be "low", "high""#),
        ("zip", "2134", "leading zeros"),
        ("stars", "6", "be at most 5"),
        ("key", "123", "a valid uuid"),
        ("note", "far too long", "at most 8 characters"),
        ("tags[]", "a, b", "one value or several"),
        ("tags[]", "[a b]", "one value or several"),
        ("code", "nan", "missing value"),
    ] {
        cell(field, written).assert_refused("c.csv:2", fix);
        cell(field, written).assert_refused("c.csv:2", &format!("`{written}`, expected for `{field}`"));
    }
}

#[test]
fn the_rest_of_a_column_tells_what_a_point_is() {
    let cases = project("c.csv", "text;expect.amount\nx;1.125\ny;2.5").cases();
    assert_eq!(cases[0].expect["amount"], json!(1.125));
    project("c.tsv", "text\texpect.amount\nx\t1.125\ny\t2,5").assert_refused("c.tsv:2", "thousands");
}

#[test]
fn an_expectation_that_cannot_be_checked_is_refused() {
    for (expect, words) in [
        ("{amont: 1}", "did you mean `amount`?"),
        ("{email: a}", "did you mean `payer.email`?"),
        ("{code: 12}", "in quotes"),
        ("{amount: [1]}", "can never match"),
        ("{amount: }", "has no value"),
        ("\n    amount:\n    code: a", "has no value"),
        ("{payer: {email: a}, payer.email: b}", "expected twice"),
        ("12", "must be a map"),
    ] {
        let line = if expect.starts_with('\n') { "c.yaml:3" } else { "c.yaml:2" };
        project("c.yaml", &format!("- text: x\n  expect: {expect}")).assert_refused(line, words);
    }
    cell("amont", "").assert_refused("c.csv:1", "did you mean `amount`?");
    Project::new(&format!("prompt: '{{{{ expect.code }}}}'\ncases: [{{expect: {{code: a}}}}]\n{SCHEMA}"))
        .assert_refused("probe.yaml:1", "never shown");
}

#[test]
fn a_value_must_serve_versions_that_differ_in_type() {
    let versions = |cell: &str| {
        let yaml = "schemas: {a: {properties: {n: {type: number}}}, b: {properties: {n: {type: string}}}}";
        Project::new(&format!("{yaml}\ncases: c.csv")).file("c.csv", format!("id;expect.n\n1;{cell}"))
    };
    assert_eq!(versions("310.50").cases()[0].expect["n"], "310.50");
    versions("310,50").assert_refused("c.csv:2", "write `310.5`");
}

#[test]
fn a_field_of_an_object_that_declares_none_may_expect_any_value() {
    let cases = Project::new("cases: [{expect: {a: 1, b: text}}]").cases();
    assert_eq!(serde_json::to_string(&cases[0].expect).unwrap(), r#"{"a":1,"b":"text"}"#);
}

#[test]
fn a_word_for_a_missing_value_is_never_taken_for_text_where_null_is_possible() {
    for word in ["None", "nan", "NaN", "#N/A", "N/A", "NA", "<NA>", "NaT", r"\N", "-"] {
        cell("note", word).assert_refused("c.csv:2", "write `null` if the input lacks it");
    }
    project("c.yaml", "- {text: x, expect: {note: None}}").assert_refused("c.yaml:1", "missing value");
    project("c.jsonl", r#"{"text": "x", "expect": {"note": "nan"}}"#)
        .assert_refused("c.jsonl:1", "missing value");
    for (name, text) in [
        ("c.yaml", "- {text: x, expect: {note: 'None'}}"),
        ("c.json", r#"[{"text": "x", "expect": {"note": "None"}}]"#),
    ] {
        assert_eq!(project(name, text).cases()[0].expect["note"], "None");
    }
}

#[test]
fn a_label_in_yaml_is_held_against_the_whole_schema() {
    for (expect, words) in [
        ("{count: 63.000}", "write 63000 or 63"),
        ("{stars: 0}", "be at least 1"),
        ("{stars: 1e999999999}", "can never match"),
        ("{tags: [a, b, c]}", "at most 2 items"),
        ("{'tags[]': [a, b, c]}", "at most 2 items"),
        ("{tags: [1]}", "in quotes"),
        ("{'lines[].sku': [A, C]}", r#"must be "A" or "B""#),
        ("{lines: [{sku: C, n: 1}]}", r#"must be "A" or "B""#),
        ("{lines: [{sku: A}]}", "lacks `n`"),
        ("{lines: [{sku: A, n: 1, skus: 2}]}", "did you mean `lines[].sku`?"),
    ] {
        project("c.yaml", &format!("- text: x\n  expect: {expect}")).assert_refused("c.yaml:2", words);
    }
}

#[test]
fn a_label_may_serve_only_the_version_that_has_its_value() {
    let yaml = "schemas: {a: {properties: {n: {enum: [x]}}}, b: {properties: {n: {enum: [x, y]}}}}";
    assert_eq!(Project::new(&format!("{yaml}\ncases: [{{expect: {{n: y}}}}]")).cases()[0].expect["n"], "y");
}
