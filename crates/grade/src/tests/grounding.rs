//! Numbers, line breaks and quotes, as documents have them.

use probity_domain::{Checks, Evidence, Grounded};
use serde_json::json;

use super::*;

fn reasons(checks: &Checks, answer: &Value, source: &str) -> Vec<String> {
    let case =
        Case { variables: [("text".to_owned(), source.into())].into_iter().collect(), ..Case::default() };
    let grade = judged(&answer.to_string(), &Truth::compile(checks).unwrap(), &case);
    grade.violations.into_iter().map(|violation| violation.reason).collect()
}

fn is_grounded(value: Value, source: &str) -> bool {
    let grounded = vec![Grounded { field: "v".into(), source: "text".into() }];
    reasons(&Checks { grounded, ..Checks::default() }, &json!({"v": value}), source).is_empty()
}

fn quote_faults(value: Value, quote: &str, source: &str) -> Vec<String> {
    let evidence = vec![Evidence { value: "v".into(), quote: "q".into(), source: "text".into() }];
    reasons(&Checks { evidence, ..Checks::default() }, &json!({"q": quote, "v": value}), source)
}

#[test]
fn a_number_is_read_as_its_text_means_it() {
    // The source, what it grounds, and what it does not.
    for (source, stated, absent) in [
        ("Gesamt: 1.200 € (inkl. 191,60 €)", "1200 191.6", "1.2 200 19160"),
        ("Version 2.1, Gesamt: 1.200 €", "1200 2.1", "1.2"),
        ("Am 12.03. um 10.30 Uhr: 1.200 Stück zu 2,5 kg", "1200", "1.2"),
        ("1,200 kg für 3,50 €", "1.2", "1200"),
        ("1.200 kg for $3.50", "1.2", "1200"),
        ("1.200 kg and 2.5 kg", "1.2", "1200"),
        ("1.200 von 1.500.000", "1200 1500000", "1.2"),
        ("1.200", "1.2 1200", "12"),
        ("on pages 3,4: 1,200 units", "1200", "1.2"),
        ("rooms 10,12: $1,200", "1200", "1.2"),
        ("1,799 €/l", "1.799", "799"),
        ("0,125 and 0.250", "0.125 0.25", "125 250"),
        ("Rp 15.000", "15000", "15"),
        ("₹12,34,567.50", "1234567.5", "12 567.5"),
        ("١٢٠٠٫٥ و १२३", "1200.5 123", "1200"),
        ("3万円", "30000", "3"),
        ("1億2000万円と1,200万円", "120000000 12000000", "1 2000 20000000 100000000 1200"),
        ("1万2千500人、2千万、1.5万亿", "12500 20000000 1500000000000", "500 2000 1.5"),
        ("3万5", "35000 30005", "5"),
        ("3万 500個", "30000 500", "30500"),
        ("三万五千円、一般", "35000", "1 3"),
        ("3천 원, 1억 2000만 원, 3만 5000원", "3000 120000000 35000", "3 2000 5000"),
        ("5千克, 제3조", "5 3", "50"),
        ("1.2k users", "1200", "1.2"),
        ("3 million, -$2.5M, €4bn", "3000000 -2500000 4000000000", "3 -2.5 4"),
        ("1,2 Mio. € und 3 Mrd.", "1200000 3000000000", "1.2 3"),
        ("2 mil millones, 5 lakh, 2 crore", "2000000000 500000 20000000", "2000 5"),
        ("5m of cable, 3 kg, a $7 t-shirt, 4k2, 9 millionaires", "5 3 7 4 9", "3000 4000 9000000"),
        ("Q1 300 million", "300000000", "300"),
    ] {
        for (numbers, verdict) in [(stated, true), (absent, false)] {
            for number in numbers.split(' ') {
                assert_eq!(
                    is_grounded(serde_json::from_str(number).unwrap(), source),
                    verdict,
                    "{number} in {source}"
                );
            }
        }
    }
}

#[test]
fn text_is_found_across_a_line_break() {
    for (source, text, is_there) in [
        ("the evalu-\nation ended", "evaluation ended", true),
        ("the evalu- \r\n  ation", "the evaluation", true),
        ("the evalu-\nation", "evalu-\nation", true),
        ("the evalu- ation", "evaluation", true),
        ("the evalu\u{ad}\nation", "evaluation", true),
        ("a well-\nknown evalu-\nation", "well-known evaluation", true),
        ("Ann-\nMarie Birch", "Ann-Marie", true),
        ("Ann-\nMarie Birch", "AnnMarie", false),
        ("ref INV-\n1042", "INV-1042", true),
        ("pages 10-\n20", "1020", false),
        ("re-sign the evalu-\nation", "resign", false),
        ("two\nwords, evalu-\nation", "twowords", false),
        ("担当は山田\n太郎です", "山田太郎", true),
        ("東京都港区、\n芝\n3丁目", "港区、芝3丁目", true),
        ("김철\n수 고객\n센터", "김철수 고객 센터", true),
        ("คุณสม\nชาย", "สมชาย", true),
        ("see example.com/\ndocs", "example.com/docs", true),
        ("Bir\u{200d}ch\u{202c} Ltd", "Birch Ltd", true),
        ("Birch\u{200b}Ltd", "Birch Ltd", true),
    ] {
        assert_eq!(is_grounded(text.into(), source), is_there, "{text} in {source}");
        assert_eq!(quote_faults(1.into(), text, source).is_empty(), is_there, "quote {text} in {source}");
    }
    assert!(!is_grounded("valuation".into(), "evalu-\nation"));
    assert!(!is_grounded("INV-10".into(), "INV-\n1042"));
}

#[test]
fn a_repetitive_source_does_not_take_quadratic_time() {
    let source = "a ".repeat(100_000) + "x-\ny";
    assert!(!is_grounded("a".repeat(50_000).into(), &source));
}

#[test]
fn a_scrap_is_no_evidence_unless_it_is_the_value() {
    let source = "Send a reminder to the vendor: 5 boxes, 12 €. Sex: M. Paid: no. 東京の会社, Birchin tilaus";
    for (value, quote, is_evidence) in [
        (json!(99), "e", false),
        (json!("e"), "e", false),
        (json!(99), "a", false),
        (json!(99), "to the", false),
        (json!(99), ",", false),
        (json!(99), "end", false),
        (json!(99), "5", false),
        (json!(99), "€", false),
        (json!("Osaka"), "の", false),
        (json!(5), "5", true),
        (json!(12), "12 €", true),
        (json!("EUR"), "€", true),
        (json!("male"), "M", true),
        (json!(false), "no", true),
        (json!("Tokyo"), "東京", true),
        (json!("Birch"), "Birch", true),
        (json!("reminder"), "nd a remin", true),
        (json!(null), "e", true),
    ] {
        let expected = if is_evidence { vec![] } else { vec!["no_quote"] };
        assert_eq!(quote_faults(value.clone(), quote, source), expected, "{quote} for {value}");
    }
}
