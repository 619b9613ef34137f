//! Checks that would fail through no fault of the model.

use super::Project;

const SCHEMA: &str = "schema:
  properties:
    total: {type: [number, null]}
    date: {type: string}
    kind: {type: string}
    items: {type: array, items: {properties: {price: {type: number}}}}";
const CASES: &str = "id,limit,cap,due,expect.total\na,5,7,2026-01-02,1\nb,6,,soon,2";

fn project(rule: &str, cases: &str) -> Project {
    Project::new(&format!("rules: {{r: \"{rule}\"}}\nprompt: '{{{{ id }}}}'\ncases: c.csv\n{SCHEMA}"))
        .file("c.csv", cases)
}

#[test]
fn a_rule_that_no_answer_could_satisfy_is_refused() {
    for (rule, words) in [
        ("output.total <= case.limit", "`double(…)` makes a number"),
        ("output.total == case.limit", "`double(…)` makes a number"),
        ("output.total == null || case['limit'] != output.total", "`double(…)` makes a number"),
        ("output.items.all(i, i.price * 2 < case.limit)", "`double(…)` makes a number"),
        ("sum(output.items.map(i, i.price)) < case.limit", "`double(…)` makes a number"),
        ("case.limit > 3 && output.total > 0", "case `a`"),
        ("output.date <= now", "`date(…)` makes a time"),
        ("output.total > '5'", "`double(…)` makes a number"),
        ("output.kind == 'x' || date(output.date) < date(case.due)", "case `b`"),
        ("output.total < double(case.cap)", "case `b`"),
        ("output.kind in case.due", "takes a list"),
        ("output.total", "not true or false"),
        ("output.totl > 0", "did you mean `total`?"),
        ("!has(output.totl) || output.totl > 0", "did you mean `total`?"),
        ("output.items.all(i, i.prize > 0)", "did you mean `items[].price`?"),
    ] {
        project(rule, CASES).assert_refused("probe.yaml:1", words);
    }
    project("output.total > 0", "id,expect.total\na,null")
        .assert_refused("probe.yaml:1", "does not apply to null");
}

#[test]
fn a_rule_that_a_right_answer_can_satisfy_loads() {
    let cases = format!("{CASES}\nc,1,1,x,null");
    for rule in [
        "output.total == null || output.total <= double(case.limit)",
        "output.total != null ? output.total > 0 : true",
        "!(output.total != null && output.total < 0)",
        "case.cap == '' || output.total == null || output.total < double(case.cap)",
        "output.kind != 'refund' || size(output.items) < int(case.cap)",
        "case.id != 'a' || date(output.date) < date(case.due)",
        "output.items.exists(i, i.price > 0) && output.kind + 'x' != case.due",
        "now - date(output.date) < duration('24h') && output.kind in ['a', case.due]",
        "case.due.split('-').all(part, output.date.contains(part))",
        "output.items.map(i, i.price).filter(p, p > 1).size() < 3",
        "!has(output.secret) && (!has(case.other) || case.other > 1)",
    ] {
        assert_eq!(project(rule, &cases).load().warnings, [""; 0], "{rule}");
    }
}

#[test]
fn a_source_that_is_null_is_refused() {
    Project::new(&format!("grounded: {{kind: text}}\ncases: [{{text: a}}, {{text: null}}]\n{SCHEMA}"))
        .assert_refused("probe.yaml:1", "has no variable `text`");
}
