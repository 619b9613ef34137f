//! `demo`: a real campaign against simulated models, in a database of its own.

use probity_coordinator::Coordinator;
use probity_domain::{Api, Endpoint, Model, Plan, Price};
use probity_simulator::{Behaviour, Failure as Flaw, Script, Simulator, Wrapping, ticket_schema};
use probity_store::{Location, Store};

use super::run::{drive, worker_for};
use crate::{
    arguments::{Output, Work},
    failure::{Exit, Failure, Result},
    terminal::{self, Interrupts},
};

pub async fn demo(output: Output) -> Result {
    let simulator = Simulator::start(script()).await.map_err(Failure::bad_input)?;
    let plan = plan(&simulator.base_url());
    let folder = tempfile::tempdir().map_err(Failure::bad_input)?;
    let coordinator =
        Coordinator::local(Store::open(&Location::Sqlite(folder.path().join("demo.db"))).await?);
    let (worker, interrupts) = (worker_for(&plan, Work { concurrency: 16 })?, Interrupts::listen()?);
    let id = coordinator.start(&plan).await?;
    drive(&coordinator, id, worker, interrupts).await.map_err(Failure::bad_input)?;
    let mut transaction = coordinator.store().read().await?;
    let run = transaction.run(id).await?.ok_or(probity_coordinator::CoordinatorError::UnknownRun(id))?;
    terminal::print_report(&probity_report::report(&mut transaction, &run).await?, output.format)?;
    terminal::note("To probe a real model: probity init");
    Ok(Exit::Done)
}

fn script() -> Script {
    let model = |name: &str, pass_rate, flaws: &[Flaw]| Behaviour {
        model: Some(name.to_owned()),
        pass_rate,
        failures: flaws.iter().map(|flaw| (*flaw, 1.0)).collect(),
        wrappings: [(Wrapping::Bare, 4.0), (Wrapping::Fenced, 1.0)].into(),
        latency_ms: 30,
        jitter_ms: 60,
        ..Behaviour::default()
    };
    let behaviours = vec![
        model("large", 0.998, &[Flaw::BadValue]),
        model("small", 0.8, &[Flaw::RenamedField, Flaw::Truncated]),
    ];
    Script { behaviours, ..Script::default() }
}

fn plan(base_url: &str) -> Plan {
    let prompt = "Return one JSON object with ticket_id, severity and summary.";
    let plan = Plan::single(Endpoint::new("sim", Api::Openai, base_url), "", ticket_schema(), prompt);
    let model = |id: &str| Model {
        name: format!("sim:{id}"),
        id: id.to_owned(),
        price: Some(Price { input: 0.5, output: 2.0 }),
        ..plan.models[0].clone()
    };
    Plan {
        name: "demo".to_owned(),
        models: vec![model("large"), model("small")],
        trials: 100,
        simulated: true,
        ..plan.clone()
    }
}
