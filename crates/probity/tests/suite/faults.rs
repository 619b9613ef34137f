//! What the network or the account does is retried within bounds, and never counted against the model.

use probity_domain::*;
use probity_store::TrialFilter;

use crate::{database::on_both_databases, desk::*};

fn two_endpoints(trials: u32) -> Plan {
    let mut plan = plan(trials);
    plan.endpoints.push(Endpoint::new("other", Api::Openai, "http://127.0.0.2/v1"));
    plan.models.push(Model { name: "other:model".into(), endpoint: 1, ..plan.models[0].clone() });
    plan
}

fn throttled_for(seconds: f64, grant: &Grant) -> Completion {
    Completion {
        signals: RateSignals { limits: Vec::new(), retry_after_s: Some(seconds) },
        ..fault(FaultKind::RateLimited)(grant)
    }
}

on_both_databases! {
    async fn an_outage_in_mid_run_is_waited_out_with_few_calls(database: Database) {
        let desk = Desk::start(&database, &plan(40)).await;
        let down = |grant: &Grant, millis| grant.lease.trial >= 5 && millis < 60_000;
        let grants = desk.work(|grant, millis| if down(grant, millis) { fault(FaultKind::Unreachable)(grant) } else { pass(grant) }).await;
        assert_eq!(desk.result().await, (Status::Complete, 40, 40, 0));
        assert!(grants.len() < 40 + 30, "{} calls", grants.len());
    }

    async fn an_outage_that_outlasts_its_bound_ends_the_run_and_a_resume_finishes_it(database: Database) {
        let mut desk = Desk::start(&database, &plan(40)).await;
        desk.work(|grant, _| if grant.lease.trial >= 5 { fault(FaultKind::ServerError)(grant) } else { pass(grant) }).await;
        let report = desk.report().await;
        assert!((120_000..130_000).contains(&report.elapsed_ms) && report.cells[0].counts.unmeasured > 0, "{report:?}");
        assert_eq!((report.status, report.cells[0].counts.trials, report.notices.len()), (Status::Incomplete, 5, 1));

        desk.resume(false).await;
        assert_eq!(desk.work(|grant, _| pass(grant)).await.len(), 35);
        assert_eq!(desk.result().await, (Status::Complete, 40, 40, 0));
        assert_eq!(desk.report().await.cells[0].unmeasured_by, []);
        let reason = Some(Tally::Unmeasured(FaultKind::ServerError));
        assert_eq!(desk.trials(TrialFilter { reason, ..TrialFilter::default() }).await, []);
    }

    async fn an_address_that_never_answers_stops_within_seconds(database: Database) {
        for (kind, seconds) in [(FaultKind::Unreachable, 5), (FaultKind::ServerError, 13)] {
            let desk = Desk::start(&database, &plan(1000)).await;
            desk.work(|grant, _| fault(kind)(grant)).await;
            let report = desk.report().await;
            assert!(report.elapsed_ms <= seconds * 1000, "{report:?}");
            assert_eq!((report.status, report.cells[0].verdict, report.notices.len()), (Status::Incomplete, None, 1));
        }
    }

    async fn one_trial_that_always_errs_is_no_outage(database: Database) {
        let desk = Desk::start(&database, &plan(20)).await;
        let grants = desk.work(|grant, _| if grant.lease.trial == 7 { fault(FaultKind::ServerError)(grant) } else { pass(grant) }).await;
        assert_eq!((grants.len(), desk.result().await), (25, (Status::Complete, 19, 19, 1)));
    }

    async fn a_missed_deadline_is_retried_once_and_counted_apart(database: Database) {
        let desk = Desk::start(&database, &plan(20)).await;
        let grants = desk.work(|grant, _| if grant.lease.trial % 10 == 3 { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
        assert_eq!((grants.len(), desk.result().await), (22, (Status::Incomplete, 18, 18, 2)));
        let report = desk.report().await;
        assert_eq!((report.cells[0].unmeasured_by[0].reason, report.cells[0].faults[0].count), (FaultKind::Deadline, 4));
        assert_eq!(report.notices, ["lab:model: 2 of 20 trials went unmeasured, which is over 5%."]);
    }

    async fn second_draws_cannot_hide_a_runaway_model(database: Database) {
        let desk = Desk::start(&database, &Plan { require: Some(0.95), ..plan(200) }).await;
        let runs_away = |grant: &Grant| grant.lease.trial % 10 == 3 && grant.lease.number == 1;
        desk.work(|grant, _| if runs_away(grant) { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
        let report = desk.report().await;
        assert_eq!((report.status, report.require_met, report.cells[0].counts.redrawn), (Status::Incomplete, Some(false), 20));
        assert!(!report.summary.contains("meets") && !report.cells[0].advice.contains("Use it"), "{report:?}");
    }

    async fn an_outage_that_hangs_is_waited_out_too(database: Database) {
        let desk = Desk::start(&database, &plan(60)).await;
        let hangs = |grant: &Grant, millis| grant.lease.trial >= 5 && millis < 20_000;
        desk.work(|grant, millis| if hangs(grant, millis) { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
        assert_eq!(desk.result().await, (Status::Complete, 60, 60, 0));
    }

    async fn a_model_that_hangs_cannot_take_every_slot(database: Database) {
        let desk = Desk::start(&database, &two_endpoints(50)).await;
        for _ in 0..2 {
            desk.complete(desk.lease(8).await.iter().map(pass)).await;
        }
        let mut free_slots = 8;
        for _ in 0..50 {
            let grants = desk.lease(free_slots).await;
            let healthy: Vec<_> = grants.iter().filter(|grant| grant.cell == 1).map(pass).collect();
            free_slots = healthy.len() as u32;
            desk.complete(healthy).await;
        }
        assert_eq!(desk.result().await, (Status::Running, 50, 50, 0));
    }

    async fn a_bad_key_stops_its_endpoint_after_one_call_and_no_other(database: Database) {
        let desk = Desk::start(&database, &two_endpoints(10)).await;
        let grants = desk.work(|grant, _| if grant.cell == 1 { fault(FaultKind::Authentication)(grant) } else { pass(grant) }).await;
        assert_eq!((grants.len(), desk.result().await), (11, (Status::Incomplete, 10, 10, 0)));
    }

    async fn a_rejected_schema_shows_once_and_not_as_failures(database: Database) {
        let desk = Desk::start(&database, &plan(100)).await;
        assert_eq!(desk.work(|grant, _| fault(FaultKind::Rejected)(grant)).await.len(), 1);
        let report = desk.report().await;
        assert_eq!((report.cells[0].counts.trials, report.notices.len()), (0, 1));
        assert!(report.notices[0].contains("the provider's words"));
    }

    async fn one_rejected_case_does_not_stop_the_others(database: Database) {
        let desk = Desk::start(&database, &Plan { cases: cases(20), ..plan(20) }).await;
        desk.work(|grant, _| if grant.lease.trial == 0 { fault(FaultKind::Rejected)(grant) } else { pass(grant) }).await;
        assert_eq!(desk.result().await, (Status::Complete, 19, 19, 1));
    }

    async fn a_throttled_endpoint_is_left_alone_and_starves_no_other(database: Database) {
        let desk = Desk::start(&database, &two_endpoints(20)).await;
        let mut calls = Vec::new();
        desk.work(|grant, millis| {
            calls.push((grant.cell, millis + i64::from(grant.delay_ms)));
            if calls.len() == 1 { throttled_for(30.0, grant) } else { pass(grant) }
        })
        .await;
        assert!(calls[1..].iter().all(|(cell, millis)| if *cell == 0 { *millis >= 30_000 } else { *millis == 0 }), "{calls:?}");
        assert_eq!(desk.result().await, (Status::Complete, 20, 20, 0));
    }

    async fn a_throttle_is_shown_while_it_lasts(database: Database) {
        let desk = Desk::start(&database, &plan(20)).await;
        desk.complete(desk.lease(1).await.iter().map(|grant| throttled_for(30.0, grant))).await;
        assert_eq!(desk.lease(1).await, []);
        assert_eq!(desk.report().await.notices, ["Throttled: lab:model hit its rate limit; waiting until 08:00:30 UTC."]);
    }

    async fn a_very_long_wait_stops_the_run_with_its_end_time(database: Database) {
        let desk = Desk::start(&database, &plan(20)).await;
        assert_eq!(desk.work(|grant, _| throttled_for(7200.0, grant)).await.len(), 1);
        assert!(desk.report().await.notices[0].contains("until 2027-01-15 10:00 UTC"));
    }
}
