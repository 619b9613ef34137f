use probity_domain::{Checks, Rule};
use serde_json::json;

use super::*;
use crate::RuleError;

fn rule(expression: &str) -> Result<Truth, RuleError> {
    let rules = vec![Rule { name: "it".to_owned(), expression: expression.to_owned() }];
    Truth::compile(&Checks { rules, ..Checks::default() })
}

/// `reason: message`, or nothing for a pass.
fn verdict(expression: &str, output: &str) -> String {
    let case = json!({"id": "c1", "variables": {"limit": 10.5, "code": "^A"}, "expect": {"absent": null}});
    let grade = judged(output, &rule(expression).unwrap(), &serde_json::from_value(case).unwrap());
    grade.violations.iter().map(|it| format!("{}: {}", it.reason, it.message)).collect()
}

const ORDER: &str = r#"{"qty":3,"price":0.1,"total":0.30,"whole":2.0,"big":12345678901234567890123,
    "fine":0.10000000000000000001,"none":null,"sku":"AB-1","items":[{"n":0.1},{"n":0.2}],"day":"2025-06-15"}"#;

#[test]
fn true_rules_pass_and_their_negations_fail() {
    for expression in [
        "output.qty * output.price == output.total",
        "output.price + 1 > 1 && -output.price < 0 && output.qty == 3.0 && output.qty in [3.0]",
        "output.qty / 2 == 1.5 && output.qty % output.whole == 1 && 1u + 1 == 2",
        "output.big + 1 > output.big && output.big % 10 == 3 && output.big > 1e22",
        "string(output.big) == '12345678901234567890123' && double(output.big) > 0",
        "output.fine > output.price && output.fine != null",
        "round(2.675, 2) == 2.68 && int(7 / 2) == 3 && int(10 / 3) == 3",
        "sum(output.items.map(i, i.n)) == output.total && sum([]) == 0",
        "output.items.filter(i, i.n > 0.1).size() == 1 && output.items.exists_one(i, i.n == 0.1)",
        "output.items[output.whole - 1].n == 0.2 && output['qty'] > 0",
        "output.none == null || output.none > 0",
        "!has(output.other) && 'sku' in output && type(output.sku) == string",
        "case.id == 'c1' && output.qty < case.limit && case.map(k, k) == ['code', 'id', 'limit']",
        r"output.sku.matches('^\\w{1,50}-\\d$') && matches(output.sku, case.code)",
        "output.sku.lowerAscii().split('-') + ['x'] == ['ab', '1', 'x'] && output.sku + '!' > 'AB'",
        "output.day == null || date(output.day) <= now",
        "date('2025-06-15T14:00:00+02:00') == now && date('2025-06-15 12:00') == now",
        "date('9999-12-31') > now && date('1969-12-31T23:59:59.5Z') < date('1970-01-01')",
        "now - date(output.day) == duration('12h') && date(output.day).getFullYear() == 2025",
    ] {
        assert_eq!(verdict(expression, ORDER), "", "{expression}");
        let negation = format!("!({expression})");
        assert_eq!(verdict(&negation, ORDER), format!("rule: the answer breaks the rule it: {negation}"));
    }
}

#[test]
fn a_rule_that_cannot_be_evaluated_fails_and_says_why() {
    for (expression, cause) in [
        ("output.other > 0", "no key `other`"),
        ("output.none > 0", "`>` does not apply to null_type and int"),
        ("output.qty", "of type int"),
        ("output.qty / 0 > 1", "divides by zero"),
        ("date('2025-02-30') < now", "no ISO date"),
        ("date(output.none) < now", "`date` does not apply to null_type"),
        ("case['expect'] == {}", "no key `expect`"),
        ("sum([output.none]) == 0", "`sum` does not apply"),
        ("output.sku.matches(output.sku + '(')", "unclosed group"),
    ] {
        let verdict = verdict(expression, ORDER);
        assert!(verdict.starts_with("rule_error") && verdict.contains(cause), "{expression}: {verdict}");
    }
}

#[test]
fn a_faulty_rule_is_refused_when_it_is_compiled() {
    for (expression, cause) in [
        ("output.a >".to_owned(), "line 1, column"),
        (String::new(), "of the rule"),
        ("amount > 0".to_owned(), "`output.amount`"),
        ("[1].all(x, x > 0) && x > 0".to_owned(), "unknown variable `x`"),
        ("len(output.a) > 0".to_owned(), "unknown function `len`"),
        ("output.a.replace('', output.a) == ''".to_owned(), "unknown function `replace`"),
        ("startsWith(output.a, 'x')".to_owned(), "string.startsWith(string)"),
        ("output.a.matches('(')".to_owned(), "unclosed group"),
        ("case.expect.a == 1".to_owned(), "cannot see"),
        ("true && ".repeat(600) + "true", "characters long"),
        ("(".repeat(1900) + "true" + &")".repeat(1900), "split it up"),
        ("[".repeat(3900), "split it up"),
        ("1+".repeat(1900) + "1", "split it up"),
        ("true?1:".repeat(500) + "1", "split it up"),
        ("output".to_owned() + &".a".repeat(1900), "split it up"),
    ] {
        let error = rule(&expression).unwrap_err();
        assert!(error.rule == "it" && error.message.contains(cause), "{expression}: {error}");
    }
}

#[test]
fn the_deepest_rules_do_not_overflow_the_stack() {
    for (open, close) in [("1 + ", ""), ("size([", "])"), ("[1].map(x, ", ")[0]"), ("int(", ")")] {
        let nested = |depth: usize| format!("{}1{} > 0", open.repeat(depth), close.repeat(depth));
        let deepest = (1..60).rev().find(|depth| rule(&nested(*depth)).is_ok()).unwrap();
        assert_eq!(verdict(&nested(deepest), "{}"), "");
    }
}

#[test]
fn a_runaway_rule_is_stopped() {
    let output = json!({"list": vec![1; 5000], "text": "a".repeat(500_000)}).to_string();
    let doubled = |seed: &str| format!("[{seed}]{}.size() > 0", ".map(x, x + x + x + x)".repeat(15));
    for expression in [
        "output.list.all(a, output.list.all(b, output.list.all(c, true))) || true",
        "output.list.map(a, output.list).size() > 0",
        "output.list.all(a, !output.text.contains('b'))",
        "output.text.matches('(a{1,100}){1,100}b')",
        &doubled("output.text"),
        &doubled("output.list"),
    ] {
        assert!(verdict(expression, &output).ends_with("it takes over 2,000,000 steps"), "{expression}");
    }
    let squared = format!("[7]{}[0] > 0", ".map(x, x * x * x * x)".repeat(15));
    assert!(verdict(&squared, "{}").ends_with("grows too long"));
    assert_eq!(verdict("output.list.map(a, a * size(output.list)).all(a, a > output.list[0])", &output), "");
}
