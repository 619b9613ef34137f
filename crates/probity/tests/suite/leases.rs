//! At least one call, and exactly one counted result, for each planned trial.

use probity_domain::*;
use probity_store::TrialFilter;

use crate::{database::on_both_databases, desk::*};

/// Lets a lease run out while the coordinator keeps working.
async fn outlast_a_lease(desk: &Desk, held: &[Lease]) {
    for _ in 0..6 {
        desk.clock.advance(Lease::HEARTBEAT_MS as i64);
        desk.exchange(Checkin { held: held.to_vec(), ..Checkin::default() }).await;
    }
}

on_both_databases! {
    async fn a_run_starts_with_one_call_and_ends_with_exactly_its_plan(database: Database) {
        let desk = Desk::start(&database, &plan(20)).await;
        let first = desk.lease(8).await;
        assert_eq!(first.len(), 1);
        desk.complete(first.iter().map(pass)).await;
        let rest = desk.work(|grant, _| if grant.lease.trial > 16 { fail(grant) } else { pass(grant) }).await;
        assert_eq!((rest.len(), desk.result().await), (19, (Status::Complete, 17, 20, 0)));
        assert_eq!(desk.report().await.summary, "17 of 20 conformed, lower bound 0.64.");
    }

    async fn result_from_a_superseded_lease_is_kept_but_not_counted(database: Database) {
        let desk = Desk::start(&database, &plan(1)).await;
        let stale = desk.lease(1).await.remove(0);
        outlast_a_lease(&desk, &[]).await;
        let fresh = desk.lease(1).await.remove(0);
        assert_eq!((fresh.lease.trial, fresh.lease.number), (0, 2));
        desk.complete([pass(&stale), fail(&fresh)]).await;
        assert_eq!(desk.result().await, (Status::Complete, 0, 1, 0));
        let record = desk.trials(TrialFilter::default()).await.remove(0);
        assert_eq!((record.calls.len(), record.answer().unwrap().text.as_slice()), (2, b"No.".as_slice()));
    }

    async fn a_slow_call_that_heartbeats_keeps_its_lease(database: Database) {
        let desk = Desk::start(&database, &plan(1)).await;
        let slow = desk.lease(1).await.remove(0);
        outlast_a_lease(&desk, &[slow.lease]).await;
        assert_eq!(desk.lease(1).await, []);
    }

    async fn a_late_result_counts_if_nobody_has_taken_its_trial(database: Database) {
        let desk = Desk::start(&database, &plan(1)).await;
        let late = desk.lease(1).await.remove(0);
        outlast_a_lease(&desk, &[]).await;
        desk.complete([pass(&late)]).await;
        assert_eq!(desk.result().await, (Status::Complete, 1, 1, 0));
    }

    async fn a_late_result_is_charged_in_place_of_the_guess_for_its_lost_lease(database: Database) {
        let desk = Desk::start(&database, &plan(3)).await;
        desk.complete(desk.lease(1).await.iter().map(pass)).await;
        let lost = desk.lease(2).await;
        outlast_a_lease(&desk, &[]).await;
        desk.complete(desk.lease(1).await.iter().map(pass)).await;
        let tokens = async || {
            let spend = desk.store.read().await.unwrap().cells(desk.run).await.unwrap()[0].progress.spend;
            (spend.usage.total(), spend.guessed.total())
        };
        assert_eq!(tokens().await, (200, 200));
        for _ in 0..2 {
            desk.complete([pass(&lost[0])]).await;
            assert_eq!(tokens().await, (300, 100));
        }
        desk.complete([pass(&lost[1])]).await;
        assert_eq!(tokens().await, (400, 0));
    }

    async fn a_result_sent_twice_counts_once(database: Database) {
        let desk = Desk::start(&database, &plan(5)).await;
        let grant = desk.lease(1).await.remove(0);
        desk.complete([pass(&grant), pass(&grant)]).await;
        desk.complete([pass(&grant)]).await;
        let cell = desk.report().await.cells.remove(0);
        assert_eq!((cell.counts.trials, cell.tokens.unwrap().total(), cell.wrapping.bare), (1, 100, 1));
    }

    async fn a_trial_that_keeps_losing_its_worker_ends_unmeasured(database: Database) {
        let desk = Desk::start(&database, &plan(1)).await;
        for _ in 0..5 {
            assert_eq!(desk.lease(1).await.len(), 1);
            outlast_a_lease(&desk, &[]).await;
        }
        assert_eq!(desk.result().await, (Status::Incomplete, 0, 0, 1));
        assert_eq!(desk.report().await.cells[0].unmeasured_by[0].reason, FaultKind::WorkerLost);
    }

    async fn cells_take_turns_and_meet_the_cases_in_the_same_order(database: Database) {
        let mut plan = Plan { cases: cases(5), ..plan(10) };
        plan.prompts.push(PromptVersion { name: "v2".into(), ..plan.prompts[0].clone() });
        let grants = Desk::start(&database, &plan).await.work(|grant, _| pass(grant)).await;
        assert_eq!(grants.len(), 20);
        for pair in grants.chunks(2) {
            assert_eq!((pair[0].cell, pair[1].cell, pair[0].case), (0, 1, pair[1].case));
        }
    }

    async fn a_local_run_works_only_on_itself(database: Database) {
        let (mine, other) = (Desk::start(&database, &plan(3)).await, Desk::start(&database, &plan(3)).await);
        assert!(mine.work(|grant, _| pass(grant)).await.iter().all(|grant| grant.lease.run == mine.run));
        assert_eq!(other.result().await, (Status::Running, 0, 0, 0));
    }

    async fn cancelling_grants_no_more_and_keeps_answers_on_their_way(database: Database) {
        let desk = Desk::start(&database, &plan(5)).await;
        let grant = desk.lease(1).await.remove(0);
        desk.coordinator.cancel(desk.run).await.unwrap();
        desk.complete([pass(&grant)]).await;
        assert_eq!((desk.lease(8).await, desk.result().await), (vec![], (Status::Cancelled, 1, 1, 0)));
    }

    async fn resuming_frees_leases_at_once_and_shuts_out_the_old_process(database: Database) {
        let mut desk = Desk::start(&database, &plan(5)).await;
        desk.lease(1).await;
        let old = desk.coordinator.clone();
        desk.resume(false).await;
        let checkin = Checkin { worker: old.driver().unwrap().into(), free_slots: 8, ..Checkin::default() };
        assert_eq!(old.exchange(checkin).await.unwrap().grants, []);
        assert_eq!(desk.lease(1).await[0].lease, Lease { run: desk.run, trial: 0, number: 2 });
    }

    async fn a_run_whose_process_was_killed_shows_as_incomplete(database: Database) {
        let desk = Desk::start(&database, &plan(5)).await;
        desk.clock.advance(16_000);
        let report = desk.report().await;
        assert_eq!((report.status, report.notices), (Status::Incomplete, vec!["The run was interrupted after 0 of 5 trials.".into()]));
    }

    async fn an_endpoints_concurrency_holds_across_processes(database: Database) {
        let mut plan = plan(50);
        plan.endpoints[0].ceilings.concurrency = Some(3);
        let (one, other) = (Desk::start(&database, &plan).await, Desk::start(&database, &plan).await);
        one.complete(one.lease(1).await.iter().map(pass)).await;
        assert_eq!((one.lease(8).await.len(), other.lease(8).await.len()), (3, 0));
    }
}
