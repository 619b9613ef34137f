use proptest::{prelude::*, test_runner::*};

use super::*;

const CLEAN: &str = "id,output,message,expect.date\n1,\"{\"\"a\"\":\n1}\",é,null\n2,,b,\n";

#[test]
fn a_null_cell_expects_null_and_an_empty_one_nothing() {
    let [first, second] = entries(CLEAN).try_into().unwrap();
    assert_eq!((Value::from(first.expect), Value::from(second.expect)), (json!({"date": null}), json!({})));
    assert_eq!(Value::from(first.variables), json!({"message": "é"}));
    assert_eq!(only("output,expect.items[].n\na,\"[1,2]\"").expect["items[].n"], json!([1, 2]));
    assert_eq!(outline(CLEAN), "2:{\"a\":\n1} 4:");
}

#[test]
fn a_table_reads_the_same_however_it_was_saved() {
    let rows = |ending: &str| CLEAN.replace('\n', ending).replace(&format!(":{ending}"), ":\n");
    let saved = [
        format!("\u{feff}{CLEAN}"),
        rows("\r\n"),
        rows("\r\r\n"),
        rows("\r"),
        rows(",,\n"),
        rows("\n,,,\n\n"),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', ", "),
        format!("sep=~\n{}", CLEAN.replace(',', "~")),
        format!("Output\nModel,all,,\n\n{CLEAN}"),
        format!("{CLEAN}id,output,message,expect.date\n"),
        CLEAN.replace("id,output,message,expect.date", "ID, Output ,Message,EXPECT.DATE"),
    ];
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let unnumbered =
        |log: &[u8]| entries(log).into_iter().map(|entry| Entry { line: 0, ..entry }).collect::<Vec<_>>();
    for log in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(unnumbered(&log), unnumbered(CLEAN.as_bytes()), "{}", String::from_utf8_lossy(&log));
    }
}

#[test]
fn a_broken_row_is_a_bad_line_and_swallows_no_other() {
    for (log, expected) in [
        ("id,output\n1,\"a\n2,b\n3,c\n", "2! 3:b 4:c"),
        ("id,output\n1,\"a\n2,\"b\"\n", "2! 3:b"),
        ("id,output\n1,\"{\"a\":\n\"\"b\"\": 1,\n}\"\n2,b\n", "2! 3! 4! 5:b"),
        ("id,output\n1,a,b\n2\n3,5\" nail\n", "2! 3! 4:5\" nail"),
        ("id,output,ms\n,,(ms)\n1,a,5\nTotal,,5\n", "2! 3:a 4!"),
        ("output\n{\"a\":1,\"b\":2}\n\n\"\"\n", "2:{\"a\":1,\"b\":2} 4:"),
    ] {
        assert_eq!(outline(log), expected, "{log}");
    }
    assert!(cause(b"output,note\n\xff,a\na,\xff\n").contains("`note` is not valid UTF-8"));
}

#[test]
fn whatever_the_csv_crate_writes_is_read_back() {
    let config = Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() };
    let tables =
        (prop::sample::select(b",;\t".to_vec()), prop::collection::vec("[a\",;\t\r\n {é]{0,8}", 1..8));
    let checked = TestRunner::new(config).run(&tables, |(separator, outputs)| {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["id", "output"])?;
        outputs.iter().try_for_each(|output| writer.write_record(["1", output]))?;
        let read = entries(writer.into_inner()?).into_iter().map(|entry| entry.answer.unwrap().text);
        prop_assert!(read.eq(outputs.into_iter().map(String::into_bytes)));
        Ok(())
    });
    checked.unwrap();
}
