use std::time::Duration;

use probity_domain::*;

use crate::{database::on_both_databases, desk::*};

fn budgeted(budget: Budget) -> Plan {
    let mut plan = Plan { budget, ..plan(50) };
    plan.models[0].price = Some(Price { input: 1000.0, output: 1000.0, ..Price::default() });
    plan
}

on_both_databases! {
    async fn no_budget_is_overspent(database: Database) {
        // Each answer is 100 tokens and costs 0.1.
        let table = [
            (Budget { calls: Some(13), ..Budget::default() }, "call"),
            (Budget { tokens: Some(1350), ..Budget::default() }, "token"),
            (Budget { cost: Some(1.3), ..Budget::default() }, "cost"),
        ];
        for (budget, part) in table {
            let desk = Desk::start(&database, &budgeted(budget)).await;
            assert_eq!(desk.work(|grant, _| pass(grant)).await.len(), 13, "{part}");
            let report = desk.report().await;
            assert_eq!((report.status, report.notices), (Status::Incomplete, vec![format!("The {part} budget ran out after 13 of 50 trials.")]));
        }
    }

    async fn retries_and_answers_without_a_token_count_are_charged(database: Database) {
        let desk = Desk::start(&database, &budgeted(Budget { calls: Some(10), ..Budget::default() })).await;
        let grants = desk.work(|grant, _| if grant.lease.trial == 2 { fault(FaultKind::Deadline)(grant) } else { pass(grant) }).await;
        assert_eq!(grants.len(), 10);

        let desk = Desk::start(&database, &budgeted(Budget { tokens: Some(60), ..Budget::default() })).await;
        assert_eq!(desk.work(|grant, _| fail(grant)).await.len(), 10);
        let cell = desk.report().await.cells.remove(0);
        assert_eq!((cell.tokens, cell.cost, cell.unmetered), (None, None, 10));
    }

    async fn each_unanswered_call_is_charged_as_one_usual_answer(database: Database) {
        let desk = Desk::start(&database, &budgeted(Budget { tokens: Some(1_000), ..Budget::default() })).await;
        let first = desk.lease(1).await;
        desk.complete(first.iter().map(pass)).await;
        let dropped = desk.lease(3).await;
        desk.complete(dropped.iter().map(fault(FaultKind::Dropped))).await;
        let cells = desk.store.read().await.unwrap().cells(desk.run).await.unwrap();
        assert_eq!((dropped.len(), cells[0].progress.spend.guessed.total()), (3, 300));
        assert_eq!(desk.work(|grant, _| pass(grant)).await.len(), 6);
    }

    async fn the_time_budget_waits_for_calls_in_flight(database: Database) {
        let desk = Desk::start(&database, &budgeted(Budget { time: Some(Duration::from_secs(2)), ..Budget::default() })).await;
        let slow = desk.lease(1).await;
        desk.clock.advance(6_000);
        assert_eq!((desk.lease(8).await, desk.result().await.0), (vec![], Status::Running));
        desk.complete(slow.iter().map(pass)).await;
        assert_eq!(desk.result().await, (Status::Incomplete, 1, 1, 0));
    }

    async fn a_budget_holds_across_a_resume_unless_it_is_renewed(database: Database) {
        let mut desk = Desk::start(&database, &budgeted(Budget { calls: Some(30), ..Budget::default() })).await;
        desk.work(|grant, _| pass(grant)).await;
        desk.resume(false).await;
        assert_eq!(desk.work(|grant, _| pass(grant)).await, []);
        desk.resume(true).await;
        desk.work(|grant, _| pass(grant)).await;
        assert_eq!(desk.result().await, (Status::Complete, 50, 50, 0));
    }

    async fn a_lease_given_back_costs_nothing(database: Database) {
        let desk = Desk::start(&database, &budgeted(Budget { calls: Some(50), ..Budget::default() })).await;
        let returned = desk.lease(1).await.iter().map(|grant| grant.lease).collect();
        desk.exchange(Checkin { returned, ..Checkin::default() }).await;
        desk.work(|grant, _| pass(grant)).await;
        assert_eq!(desk.result().await, (Status::Complete, 50, 50, 0));
    }
}
