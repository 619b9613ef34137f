use super::entries;
use crate::time::parse;

#[test]
fn one_moment_reads_the_same_in_every_spelling() {
    for text in [
        "2026-03-01T12:00:00Z",
        "2026-03-01T13:00:00+01:00",
        "2026-03-01 12:00:00",
        "2026-03-01 12:00:00,000",
        "2026-03-01 12:00",
        "2026-03-01 12:00:00 UTC",
        "2026-03-01 12:00:00+00",
        "2026-03-01 07:00:00 -0500",
        "2026-03-01 12:00:00 +0000 UTC",
        "2026/3/1 12:00:00",
        "Sun, 01 Mar 2026 12:00:00 GMT",
        "March 1, 2026 12:00 PM",
        "01.03.2026 12:00",
        "1.3.2026, 12:00:00",
        "1. 3. 2026 12:00",
        "01.03.2026 13:00:00 +01:00",
        "1772366400",
        "1772366400.0",
        "1.7723664E9",
        "1772366400000",
        "1772366400000000",
        "1772366400000000000",
    ] {
        assert_eq!(parse(text).map(|time| time.as_second()), Ok(1_772_366_400), "{text}");
    }
    for text in ["2026-03-01", "20260301", "1 Mar 2026"] {
        assert_eq!(parse(text).unwrap().to_string(), "2026-03-01T00:00:00Z");
    }
    assert_eq!(parse("1772366400.25").unwrap().as_millisecond(), 1_772_366_400_250);
}

#[test]
fn a_doubtful_time_is_never_guessed() {
    for text in [
        "01/02/2026",
        "01-02-2026 12:00",
        "03.13.2026",
        "13.03.26",
        "13/13/2026",
        "01-02-26",
        "46082.5",
        "1.77237E+12",
        "202603011200",
        "0",
        "0001-01-01T00:00:00Z",
        "2026-02-30",
        "2026-03-01 12:00:00 CST",
        "2026-03-01T12:00:00[Europe/Berlin]",
    ] {
        assert!(parse(text).is_err_and(|cause| cause.contains(text)), "{text}");
    }
}

#[test]
fn a_date_with_the_year_last_is_read_where_only_one_order_is_possible() {
    for (text, moment) in [
        ("13.03.2026", "2026-03-13T00:00:00Z"),
        ("13/03/2026 09:30", "2026-03-13T09:30:00Z"),
        ("03/13/2026", "2026-03-13T00:00:00Z"),
        ("3/13/2026 1:05:00 PM", "2026-03-13T13:05:00Z"),
        ("03-13-2026 09:30:00 -0500", "2026-03-13T14:30:00Z"),
        ("03/03/2026", "2026-03-03T00:00:00Z"),
    ] {
        assert_eq!(parse(text).map(|time| time.to_string()).as_deref(), Ok(moment), "{text}");
    }
}

#[test]
fn the_other_dates_of_a_log_tell_its_order_of_day_and_month() {
    for (dates, days) in [
        ("03/04/2026 03/13/2026 03/05/2026", "03-04 03-13 03-05"),
        ("03/04/2026 2026-01-01 13/04/2026", "04-03 01-01 04-13"),
        ("03/04/2026 04/04/2026 13.04.2026", "bad 04-04 04-13"),
        ("13/04/2026 04/13/2026 03/04/2026", "04-13 04-13 bad"),
    ] {
        let log: String = dates.split(' ').map(|date| format!("a,{date}\n")).collect();
        let read = entries(format!("output,time\n{log}")).into_iter().map(|entry| match entry.answer {
            Ok(_) => entry.time.unwrap().strftime("%m-%d").to_string(),
            Err(_) => "bad".to_owned(),
        });
        assert_eq!(read.collect::<Vec<_>>().join(" "), days, "{dates}");
    }
}
