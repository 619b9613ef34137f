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
        "01.02.2026 12:00",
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
