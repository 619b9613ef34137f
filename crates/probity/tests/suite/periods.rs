//! Production calls by day and by hour: on charts, on their own pages, and in the Overview.

use probity_domain::{DAY_MS, HOUR_MS, Millis};
use probity_report::{Period, Range, TrendQuery};
use probity_simulator::{Script, ticket_schema};
use serde_json::{Value, json};

use crate::{
    database::{Database, on_both_databases},
    live::{Live, NOON, RIGHT, WRONG, span},
    project::{Project, column, project_on},
    scripts::GOOD,
    site::Site,
};

const CHECKOUT: &str = "name: checkout\ntraffic: {service: checkout}\n\
    schema: {type: object, required: [vendor, total], properties: {vendor: {type: string}, total: {type: [number, 'null']}}}";
const NO_TOTAL: &str = r#"{"vendor": "Birch", "total": null}"#;

/// Lines of a day in March 2026, 50 from 09:00 and 50 from 23:00. The last `failing` fail.
fn day(day: u32, failing: u32) -> Vec<String> {
    let line = |number: u32| {
        let time = format!("2026-03-{day:02}T{:02}:{:02}:00Z", if number < 50 { 9 } else { 23 }, number % 50);
        let output = if number + failing < 100 { GOOD.to_owned() } else { format!("Sorry on day {day}.") };
        format!("{}\n", json!({"model": "model-2026-01-05", "time": time, "output": output}))
    };
    (0..100).map(line).collect()
}

async fn audit(project: &Project, lines: &[String]) -> String {
    project.write("log.jsonl", lines.concat());
    project.probity("audit log.jsonl --campaign campaign.yaml --format json").await.exiting(0).run_id()
}

/// Of the series that is not a probe's.
async fn points(site: &Site, query: &str) -> Value {
    let mut series = site.json(&format!("/api/v1/trends?{query}")).await["series"].take();
    series.as_array_mut().unwrap().pop().unwrap()["points"].take()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// What stands between `start` and the next quotation mark, wherever `start` does.
fn all_after<'a>(page: &'a str, start: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split('"').next().unwrap()).collect()
}

/// With the clock at noon of 20 March 2026, so that a server on the real clock sees only closed periods.
async fn live(database: &Database, campaign: &str) -> (Live, Millis) {
    let (live, back) = (Live::start(database).await, 296 * DAY_MS);
    live.clock.advance(-back);
    live.apply(campaign).await;
    (live, NOON - back)
}

/// `calls` in the hour from `start`, of which the first `odd` give `answer`.
async fn send_hour(live: &Live, start: Millis, calls: u64, odd: u64, answer: &str) {
    let call = |number: u64| {
        span(start as u64 + number, start + number as Millis, if number < odd { answer } else { RIGHT })
    };
    assert_eq!(live.send("checkout", (0..calls).map(call)).await.counted, calls);
}

async fn overview(live: &Live) -> String {
    let transaction = live.store.read().await.unwrap();
    let campaigns = probity_queries::overview(&transaction).await.unwrap();
    let viewer = probity_web::Viewer::of_file();
    probity_web::overview_page(
        &campaigns,
        &Default::default(),
        probity_domain::timestamp(transaction.now()),
        &viewer,
    )
    .html(&Default::default())
}

on_both_databases! {
    async fn a_days_point_is_drawn_within_its_own_day(database: Database) {
        let project = project_on(&database, Script::default()).await;
        audit(&project, &[day(1, 0), day(2, 0), day(3, 0)].concat()).await;
        let site = Site::start(&project, "serve").await;
        assert_eq!(column(&points(&site, "").await, "time"), json!([1, 2, 3].map(|day| format!("2026-03-0{day}T00:00:00Z"))));

        let page = site.get("/trends?from=2026-03-01&to=2026-03-03").await.1;
        let position = |percent: &str| percent.trim_end_matches('%').parse::<f64>().unwrap();
        let midnights: Vec<_> = all_after(&page, "<line x1=\"").into_iter().filter(|x| x.ends_with('%')).map(position).collect();
        let dots: Vec<_> = all_after(&page[page.find("class=\"chart\"").unwrap()..], "<circle cx=\"").into_iter().map(position).collect();
        assert_eq!((midnights.len(), dots.len()), (4, 3), "{page}");
        assert!((0..3).all(|day| midnights[day] < dots[day] && dots[day] < midnights[day + 1]), "{midnights:?} {dots:?}");
    }

    async fn a_point_opens_its_own_periods_answers(database: Database) {
        let project = project_on(&database, Script::default()).await;
        audit(&project, &[day(1, 5), day(2, 40)].concat()).await;
        audit(&project, &day(3, 0)).await;
        let site = Site::start(&project, "serve").await;
        let runs = column(&points(&site, "").await, "run");
        let dip = text(&runs[1]);
        assert!(site.get("/trends").await.1.contains(&format!("href=\"/runs/{dip}?cell=0#cell-0\"")));
        let report = site.json(&format!("/api/v1/runs/{dip}")).await;
        assert_eq!(report["summary"], "60 of 100 answered calls passed, lower bound 0.50.");
        assert_eq!([&report["day"]["previous"], &report["day"]["next"]], [&runs[0], &runs[2]]);
        assert_eq!(column(&report["day"]["hours"], "passed"), json!([50, 10]));
        let failed = json!(project.probity(&format!("export {dip} --failed")).await.exiting(0).lines());
        assert_eq!(column(&failed, "output"), json!(["Sorry on day 2."; 40].to_vec()));

        assert_eq!(column(&points(&site, "by=hour").await, "passed"), json!([50, 45, 50, 10, 50, 50]));
        assert!(site.get("/trends?by=hour").await.1.contains(&format!("href=\"/runs/{dip}?hour=23&amp;cell=0#cell-0\"")));
        for (hour, passed, reasons) in [(9, 50, json!([])), (23, 10, json!([40]))] {
            let cell = &site.json(&format!("/api/v1/runs/{dip}?hour={hour}")).await["cells"][0];
            assert_eq!(json!([cell["passed"], cell["trials"], column(&cell["failures"], "count")]), json!([passed, 50, reasons]));
            assert_eq!(column(&cell["shapes"], "count"), json!([passed]));
            let rejected = site.get(&format!("/api/v1/runs/{dip}/export?outcome=failed&hour={hour}")).await.1;
            assert_eq!(rejected.lines().count(), 50 - passed);
        }
        for path in ["", "/trials", "/trials/99"] {
            let page = site.get(&format!("/runs/{dip}{path}?hour=23")).await.1;
            let onward = all_after(&page, &format!("/runs/{dip}/"));
            assert!(onward.len() > 1 || path == "/trials/99", "{page}");
            // The others are a form's address, whose field holds the hour, and one trial as JSON.
            assert!(onward.iter().all(|link| link.contains("hour=23") || matches!(*link, "trials" | "trials/99")), "{onward:?}");
        }
        assert!(site.get(&format!("/runs/{dip}?hour=3")).await.1.contains("No call was made in this hour."));
    }

    async fn the_overview_judges_a_log_by_its_last_days_with_or_without_probes(database: Database) {
        let project = project_on(&database, Script::default()).await;
        audit(&project, &Vec::from_iter((1..=30).flat_map(|number| day(number, if number > 28 { 40 } else { 0 })))).await;
        let site = Site::start(&project, "serve").await;
        let fall = ["In the audited logs, model-2026-01-05 has got worse.", "Rate fell from 100% to 47%", "100 calls since 30 Mar 2026"];
        let page = site.get("/").await.1;
        assert!(fall.iter().all(|words| page.contains(words)), "{page}");
        assert!(!page.contains("Ready to ship<") && !page.contains("No history yet"), "{page}");

        project.probity("run campaign.yaml").await.exiting(0);
        let page = site.get("/").await.1;
        assert!(fall.iter().all(|words| page.contains(words)) && page.contains("sim:model has not been shown"), "{page}");
        let metrics = site.get("/metrics").await.1;
        let names = "schema=\"default\",prompt=\"default\"";
        assert!(metrics.contains(&format!("model=\"sim:model\",{names}}} 20.0\n")), "{metrics}");
        assert!(metrics.contains(&format!("model=\"model-2026-01-05\",{names},source=\"audit\"}} 100.0\n")), "{metrics}");
    }

    async fn auditing_part_of_a_day_under_an_edited_schema_keeps_the_rest(database: Database) {
        let project = project_on(&database, Script::default()).await;
        audit(&project, &[day(1, 0), day(2, 10)].concat()).await;
        let mut edited = ticket_schema();
        edited["additionalProperties"] = json!(true);
        project.write("ticket.schema.json", edited.to_string());
        let site = Site::start(&project, "serve").await;
        let standing = async || {
            let points = points(&site, "").await;
            json!([column(&points, "trials"), column(&points, "passed"), column(&points, "changed")])
        };
        audit(&project, &day(2, 10)[70..]).await;
        assert_eq!(standing().await, json!([[100, 100, 30], [100, 90, 20], [[], [], ["schema"]]]));
        let runs = column(&points(&site, "").await, "run");
        assert_eq!(site.json(&format!("/api/v1/runs/{}", text(&runs[1]))).await["day"]["others"], json!([runs[2]]));

        audit(&project, &day(2, 10)[..80]).await;
        assert_eq!(standing().await, json!([[100, 100], [100, 90], [[], ["schema"]]]));
        assert_eq!(column(&points(&site, "by=hour").await, "trials"), json!([50, 50, 50, 50]));
    }

    async fn traffic_is_charted_by_hour_or_day_and_an_open_period_says_so(database: Database) {
        let (live, noon) = live(&database, CHECKOUT).await;
        for (hours_ago, nulls) in [(30 * 24, 1), (25, 2), (24, 3), (0, 4)] {
            send_hour(&live, noon - hours_ago * HOUR_MS, 10, nulls, NO_TOTAL).await;
        }
        live.clock.advance(HOUR_MS / 2);
        let transaction = live.store.read().await.unwrap();
        let table = [
            (None, None, json!([["day", 1, false], ["day", 5, false], ["day", 4, true]])),
            (Some(Range::Day), None, json!([["hour", 3, false], ["hour", 4, true]])),
            (Some(Range::Day), Some(Period::Day), json!([["day", 5, false], ["day", 4, true]])),
        ];
        for (range, by, expected) in table {
            let query = TrendQuery { range, by, gate: Some("nulls".parse().unwrap()), ..TrendQuery::default() };
            let trends = probity_queries::trends(&transaction, &query).await.unwrap();
            let series = &trends.series[0];
            assert_eq!((series.source.name(), series.subject.as_deref()), ("traffic", Some("total")));
            assert_eq!(json!(Vec::from_iter(series.points.iter().map(|point| json!([point.period, point.count, point.open])))), expected);
            let last = series.points.last().unwrap();
            assert!(last.notes()[0].ends_with("still open") && last.drawn_at.as_millisecond() < transaction.now());
        }
    }

    async fn the_overview_shows_a_fall_and_a_raised_null_in_a_campaign_of_traffic_alone(database: Database) {
        let (live, noon) = live(&database, CHECKOUT).await;
        for hours_ago in [96, 72, 48, 24, 6] {
            send_hour(&live, noon - hours_ago * HOUR_MS, 200, 4, NO_TOTAL).await;
        }
        let page = overview(&live).await;
        assert!(page.contains("In live traffic, gpt-4o-2024-08-06 keeps its contract at least 95% of the time."), "{page}");

        send_hour(&live, noon - 3 * HOUR_MS, 200, 80, NO_TOTAL).await;
        let page = overview(&live).await;
        assert!(page.contains("Ready to ship") && page.contains("Nulls in total rose from 2% to 40%"), "{page}");

        send_hour(&live, noon - HOUR_MS, 200, 90, WRONG).await;
        let page = overview(&live).await;
        assert!(page.contains("Rate fell from 100% to 55%") && page.contains("200 calls since 20 Mar 2026, 11:00 UTC"), "{page}");
        live.clock.advance(3 * DAY_MS);
        assert!(overview(&live).await.contains("Its live traffic has stopped."));
    }

    async fn the_overview_gives_a_change_its_full_size_wherever_it_comes_among_thin_hours(database: Database) {
        let (live, noon) = live(&database, CHECKOUT).await;
        for (service, bad_hours) in [("a", 4), ("b", 5), ("c", 6), ("d", 7)] {
            live.apply(&CHECKOUT.replace("checkout", service)).await;
            let call = |number: u64| {
                let time = noon - (1 + number / 50) as Millis * HOUR_MS;
                let answer = if number / 50 >= bad_hours { RIGHT } else { [WRONG, NO_TOTAL][number as usize % 2] };
                span(bad_hours * 10_000 + number, time + number as Millis * 10, answer)
            };
            live.send(service, (0..1_500).map(call)).await;
        }
        let concerns = probity_queries::overview(&live.store.read().await.unwrap()).await.unwrap().concerns;
        let found = concerns.iter().map(|it| (it.text.split_once(": ").unwrap().1, (noon - it.since.as_millisecond()) / HOUR_MS));
        let changes = ["Rate fell from 100% to 50%.", "Nulls in total rose from 0% to 50%."];
        assert_eq!(Vec::from_iter(found), changes.map(|change| [4, 5, 6, 7].map(|hours| (change, hours))).concat());
    }

    async fn every_view_gives_the_same_verdict_on_production_and_the_hour_in_which_it_failed(database: Database) {
        let (live, noon) = live(&database, &format!("{CHECKOUT}\nrequire: 0.9")).await;
        let period = async || {
            let (report, trends) = probity_queries::period(&live.store.read().await.unwrap(), &Default::default()).await.unwrap();
            assert!(!probity_web::period_file(&report, &trends).contains("Ready to ship"));
            report.cell_rows().remove(0)[3..].join(" ")
        };
        send_hour(&live, noon - 60 * HOUR_MS, 20, 0, WRONG).await;
        let concerns = async || probity_queries::overview(&live.store.read().await.unwrap()).await.unwrap().concerns;
        assert!(concerns().await.iter().all(|it| it.kind != probity_report::ConcernKind::BelowRequired));
        for hours_ago in (9..60).rev() {
            send_hour(&live, noon - hours_ago * HOUR_MS, 50, 0, WRONG).await;
        }
        assert_eq!(period().await, "0.997 ship, meets its required bound");

        for hours_ago in (0..9).rev() {
            send_hour(&live, noon - hours_ago * HOUR_MS, 5, 5, WRONG).await;
            live.clock.advance(10_000);
            live.ingest.catch_up().await.unwrap();
        }
        assert_eq!(period().await, "0.00 wrong model, misses its required bound");
        let concerns = concerns().await;
        let starts = concerns.iter().map(|it| it.since).chain(concerns[0].event.as_ref().unwrap().began);
        assert_eq!(Vec::from_iter(starts.map(|time| (noon - time.as_millisecond()) / HOUR_MS)), [8, 8, 8]);
    }

    async fn a_day_says_what_it_keeps_and_is_never_judged_by_its_sample(database: Database) {
        let (live, noon) = live(&database, CHECKOUT).await;
        send_hour(&live, noon - DAY_MS, 2_500, 100, WRONG).await;
        send_hour(&live, noon - HOUR_MS, 100, 4, WRONG).await;
        let (project, site) = (&live.project, Site::start(&live.project, "serve").await);
        let days = project.probity("runs --kind traffic --format json").await.exiting(0).json();
        assert_eq!((column(&days, "passed"), project.probity("runs --format json").await.json()), (json!([96, 2400]), json!([])));
        let (small, large) = (text(&days[0]["run"]), text(&days[1]["run"]));

        for format in ["table", "markdown", "html"] {
            let report = project.probity(&format!("report {large} --format {format}")).await.exiting(0).stdout;
            let report = Vec::from_iter(report.split_whitespace()).join(" ");
            assert!(report.contains("The text of every failure and of 1 in 2 other calls is kept until 3 Apr 2026, 12:00 UTC."), "{report}");
            assert!(report.contains("2,400 of 2,500 answered calls passed"), "{report}");
            assert!(["Duration", "resume", "Run again", "Trials are missing"].iter().all(|word| !report.contains(word)), "{report}");
        }
        let kept = Vec::from_iter(live.kept(&live.days("checkout").await[0]).await.iter().map(|record| record.trial.lease.trial));
        let dropped = (0..).find(|number| !kept.contains(number)).unwrap();
        assert!(site.get(&format!("/runs/{large}/trials/{dropped}")).await.1.contains("This answer was not kept"));

        let refusal = project.probity(&format!("regrade {large} --schema invoice.json")).await.exiting(2).stderr;
        assert!(refusal.contains("day of production calls"), "{refusal}");
        let found = &project.probity(&format!("compare {large} {small} --format json")).await.json()["differences"][0];
        assert_eq!(json!([found["method"], found["difference"], found["first"]["trials"]]), json!(["independent", 0.0, 2500]));
    }
}

#[tokio::test]
async fn a_day_that_keeps_counts_says_so_and_links_to_no_answer() {
    let database = Database::sqlite();
    let (live, noon) = live(&database, &format!("{CHECKOUT}\nkeep: counts")).await;
    send_hour(&live, noon - HOUR_MS, 20, 5, WRONG).await;
    let (site, day) = (Site::start(&live.project, "serve").await, live.days("checkout").await[0].id);
    let page = site.get(&format!("/runs/{day}?hour=11")).await.1;
    assert!(
        page.contains("No prompt or answer of this day is kept.") && page.contains("total: missing"),
        "{page}"
    );
    assert!(!page.contains("/trials") && !page.contains("/export") && !page.contains("pruned"), "{page}");
    assert!(site.get(&format!("/runs/{day}/trials")).await.1.contains("This day has only counts"));
}

#[tokio::test]
async fn production_shares_the_chart_of_the_probe_of_its_model_for_every_measure() {
    let project = Project::new(Script::default(), "").await;
    project.campaign("models: [sim:other, sim:model]\nschema: {type: object}\nprompt: Hi");
    project.probity("run campaign.yaml").await.exiting(0);
    let line =
        json!({"model": "model-2026-01-05", "time": "2026-03-01T10:00:00Z", "output": r#"{"due": null}"#});
    audit(&project, &[format!("{line}\n")]).await;
    let site = Site::start(&project, "serve").await;
    for gate in ["passed", "parsed", "shapes", "nulls"] {
        let page = site.get(&format!("/trends?gate={gate}")).await.1;
        let drawn = all_after(
            page.split("<figure").find(|chart| chart.contains("(logs, by day)")).unwrap(),
            "data-name=\"",
        );
        assert!(
            drawn.windows(2).any(|pair| pair[0].starts_with("sim:model")
                && pair[1].starts_with("model-2026-01-05 (logs, by day)")),
            "{drawn:?}"
        );
    }
    let nulls = site.json("/api/v1/trends?gate=nulls").await["series"].take();
    assert_eq!(
        json!([column(&nulls, "subject"), nulls[0]["points"][0]["rate"]]),
        json!([["due", "due"], 0.0])
    );
}

#[tokio::test]
async fn an_audit_of_lines_without_times_keeps_its_place_in_the_overview() {
    let project = Project::new(Script::default(), "").await;
    audit(&project, &day(1, 0)).await;
    audit(&project, &vec![format!("{}\n", json!({"model": "undated", "output": GOOD})); 80]).await;
    let page = Site::start(&project, "serve").await.get("/").await.1;
    assert!(
        page.contains("undated keeps its contract") && page.contains("In the audited logs, model-"),
        "{page}"
    );
}
