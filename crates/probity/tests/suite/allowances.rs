//! Projects on one fleet: their budgets, their endpoints and their turns.

use probity_coordinator::Coordinator;
use probity_domain::{
    Allowance, Checkin, CutShort, DAY_MS, EventKind, Grant, MonthlyBudget, Plan, Price, ProjectName, RunId,
    Status,
};
use probity_store::Scope;

use crate::{
    database::{Database, on_both_databases},
    desk::{self, Desk, pass},
};

/// A server with nothing to do yet.
async fn fleet(database: &Database, plan: &Plan) -> Desk {
    let mut desk = Desk::start(database, &Plan { trials: 1, ..plan.clone() }).await;
    desk.work(|grant, _| pass(grant)).await;
    desk.share().await;
    desk
}

async fn project(desk: &Desk, name: &str, allowance: Allowance) -> Coordinator {
    let coordinator = desk.coordinator.within(Scope::of(&name.parse().unwrap()));
    let transaction = coordinator.store().write().await.unwrap();
    transaction.save_allowance(&allowance);
    transaction.commit().await.unwrap();
    coordinator
}

/// Answers grants, from each coordinator in turn, until `project` has no running run.
async fn work_until_done(desk: &Desk, coordinators: &[&Coordinator], project: &Coordinator) -> Vec<Grant> {
    let (mut all, mut completions) = (Vec::new(), Vec::new());
    for coordinator in coordinators.iter().cycle().take(100_000) {
        let checkin = Checkin { worker: "fleet".into(), completions, free_slots: 8, ..Checkin::default() };
        let grants = coordinator.exchange(checkin).await.unwrap().grants;
        completions = grants.iter().map(pass).collect();
        desk.clock.advance(if grants.is_empty() { 100 } else { 0 });
        all.extend(grants);
        if project.store().read().await.unwrap().running(None).await.unwrap().is_empty() {
            return all;
        }
    }
    panic!("the project's runs never ended")
}

async fn ending(project: &Coordinator, run: RunId) -> (Status, Option<CutShort>) {
    let run = project.store().read().await.unwrap().run(run).await.unwrap().unwrap();
    (run.status, run.progress.cut_short)
}

/// An answer costs $0.001.
fn priced(trials: u32) -> Plan {
    let mut plan = desk::plan(trials);
    plan.models[0].price = Some(Price { input: 10.0, output: 10.0, ..Price::default() });
    plan
}

on_both_databases! {
    async fn a_budget_holds_across_runs_and_coordinators_until_the_next_month(database: Database) {
        let desk = fleet(&database, &priced(1)).await;
        let second = Coordinator::shared(desk.store.clone());
        let budgets = [
            MonthlyBudget { calls: Some(50), ..MonthlyBudget::default() },
            MonthlyBudget { tokens: Some(5_050), ..MonthlyBudget::default() },
            MonthlyBudget { cost: Some(0.05), ..MonthlyBudget::default() },
        ];
        for (number, budget) in budgets.into_iter().enumerate() {
            let limited = project(&desk, &format!("limited-{number}"), Allowance { endpoints: None, budget }).await;
            let free = project(&desk, "free", Allowance::default()).await;
            let coordinators = [&desk.coordinator, &second];
            let first = limited.start(&priced(20)).await.unwrap();
            work_until_done(&desk, &coordinators, &limited).await;
            let runs = [limited.start(&priced(40)).await.unwrap(), limited.start(&priced(40)).await.unwrap()];
            let other = free.start(&priced(100)).await.unwrap();
            let grants = work_until_done(&desk, &coordinators, &free).await;

            assert_eq!(grants.iter().filter(|grant| runs.contains(&grant.lease.run)).count(), 30, "budget {number}");
            let stopped = (Status::Incomplete, Some(CutShort::ProjectBudget));
            let endings = [ending(&limited, first).await, ending(&limited, runs[0]).await, ending(&limited, runs[1]).await, ending(&free, other).await];
            assert_eq!(endings, [(Status::Complete, None), stopped, stopped, (Status::Complete, None)]);
            limited.resume(runs[0], true).await.unwrap();
            assert!(work_until_done(&desk, &coordinators, &limited).await.is_empty());
            let snapshot = limited.store().read().await.unwrap();
            assert_eq!(Vec::from_iter(snapshot.events(None, None, 9).await.unwrap().iter().map(|event| event.kind)), [EventKind::BudgetSpent]);
            let spent = &snapshot.spending("2027-01").await.unwrap()[snapshot.project()][0];
            assert_eq!((spent.calls, spent.tokens, spent.shown_cost()), (50, 5_000, "$0.0500".to_owned()));
            drop(snapshot);

            desk.clock.advance(31 * DAY_MS);
            limited.resume(runs[0], false).await.unwrap();
            work_until_done(&desk, &coordinators, &limited).await;
            assert_eq!(ending(&limited, runs[0]).await, (Status::Complete, None));
        }
    }
}

#[tokio::test]
async fn ten_thousand_queued_trials_do_not_hold_up_another_projects_twenty() {
    for rpm in [None, Some(600)] {
        let (database, mut plan) = (Database::sqlite(), desk::plan(200));
        plan.endpoints[0].ceilings.rpm = rpm;
        let desk = fleet(&database, &plan).await;
        let (large, small) = (
            project(&desk, "large", Allowance::default()).await,
            project(&desk, "small", Allowance::default()).await,
        );
        for _ in 0..50 {
            large.start(&plan).await.unwrap();
        }
        small.start(&Plan { trials: 20, ..plan }).await.unwrap();
        let grants = work_until_done(&desk, &[&desk.coordinator], &small).await.len();
        assert!((30..=64).contains(&grants), "{grants} calls at {rpm:?}");
    }
}

#[tokio::test]
async fn a_campaigns_own_concurrency_counts_only_its_projects_calls() {
    let (database, mut plan) = (Database::sqlite(), desk::plan(200));
    let desk = fleet(&database, &plan).await;
    let checkin = || Checkin { worker: "fleet".into(), free_slots: 8, ..Checkin::default() };
    let large = project(&desk, "large", Allowance::default()).await;
    for _ in 0..4 {
        large.start(&plan).await.unwrap();
    }
    assert_eq!(desk.coordinator.exchange(checkin()).await.unwrap().grants.len(), 4);

    plan.endpoints[0].ceilings.concurrency = Some(2);
    let small = project(&desk, "small", Allowance::default()).await;
    for _ in 0..4 {
        small.start(&plan).await.unwrap();
    }
    assert_eq!(desk.coordinator.exchange(checkin()).await.unwrap().grants.len(), 2);
}

#[tokio::test]
async fn a_call_that_is_lost_with_its_worker_is_charged_by_estimate() {
    let database = Database::sqlite();
    let desk = fleet(&database, &priced(1)).await;
    let team = project(&desk, "team", Allowance::default()).await;
    team.start(&priced(2)).await.unwrap();
    let checkin =
        |completions| Checkin { worker: "fleet".into(), completions, free_slots: 1, ..Checkin::default() };
    let first = desk.exchange(checkin(Vec::new())).await;
    assert_eq!(desk.exchange(checkin(first.iter().map(pass).collect())).await.len(), 1);
    work_until_done(&desk, &[&desk.coordinator], &team).await;
    let snapshot = team.store().read().await.unwrap();
    let spent = &snapshot.spending("2027-01").await.unwrap()[snapshot.project()][0];
    assert_eq!(
        (spent.calls, &*spent.shown_tokens(), &*spent.shown_cost()),
        (3, "about 300", "about $0.00300")
    );
}

#[tokio::test]
async fn a_project_is_refused_an_endpoint_or_an_unpriced_model_also_in_a_run_that_has_begun() {
    let (database, plan) = (Database::sqlite(), desk::plan(20));
    let desk = fleet(&database, &plan).await;
    let in_euros =
        MonthlyBudget { cost: Some(5.0), currency: Some("EUR".into()), ..MonthlyBudget::default() };
    for (allowance, words) in [
        (
            Allowance { endpoints: Some(vec!["openai".into()]), ..Allowance::default() },
            "may not use the endpoint `lab`. Its endpoints: openai",
        ),
        (
            Allowance { endpoints: None, budget: in_euros },
            "has a budget in EUR, so each model needs a `price`",
        ),
    ] {
        let free = project(&desk, "team", Allowance::default()).await;
        free.apply(&priced(20)).await.unwrap();
        let run = free.start(&priced(20)).await.unwrap();
        let team = project(&desk, "team", allowance).await;
        assert!(
            team.vet(&priced(20))
                .await
                .unwrap_err()
                .to_string()
                .starts_with(&format!("the project `team` {words}"))
        );
        assert!(work_until_done(&desk, &[&desk.coordinator], &team).await.is_empty());
        assert_eq!(ending(&team, run).await, (Status::Incomplete, Some(CutShort::ProjectRules)));
        assert!(team.run_now(&plan.name).await.unwrap_err().to_string().contains(words));
    }
    assert!(
        !desk
            .store
            .read()
            .await
            .unwrap()
            .spending("2027")
            .await
            .unwrap()
            .contains_key(&ProjectName::default()),
        "a local run is not the server's"
    );
}
