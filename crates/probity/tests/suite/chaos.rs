//! Processes die, freeze and lose their connections, and Postgres crashes, in the middle of a run.
//!
//! `PROBITY_CHAOS="TRIALS FAULTS SEED"` sets the size. The default is short enough for every test run.

use std::{
    process::Stdio,
    sync::{Arc, Mutex},
};

use probity_simulator::{Behaviour, Script};
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::SliceRandom};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines},
    net::{TcpListener, TcpStream},
    process::{Child, ChildStdout, Command},
    task::JoinSet,
};

use crate::{
    database::Database,
    project::{Ended, Project, project_on, signal},
    site::Site,
};

#[derive(Clone, Copy, Debug)]
enum Fault {
    KillWorker,
    FreezeWorker,
    KillCoordinator,
    CutConnections,
    CrashPostgres,
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL: run scripts/test"]
async fn whatever_dies_a_run_ends_with_exactly_its_planned_trials() {
    let size = std::env::var("PROBITY_CHAOS").unwrap_or_else(|_| "600 6 1".to_owned());
    let [trials, faults, seed] =
        size.split(' ').map(|number| number.parse().unwrap()).collect::<Vec<u64>>()[..]
    else {
        panic!("PROBITY_CHAOS holds three numbers")
    };
    let mut random = StdRng::seed_from_u64(seed);
    let kinds = [
        Fault::KillWorker,
        Fault::FreezeWorker,
        Fault::KillCoordinator,
        Fault::CutConnections,
        Fault::CrashPostgres,
    ];
    let mut plan: Vec<_> = kinds.into_iter().cycle().take(faults as usize).collect();
    plan.shuffle(&mut random);

    let (mut postgres, database) = Postgres::start().await;
    let behaviours =
        vec![Behaviour { pass_rate: 0.8, latency_ms: 100, jitter_ms: 200, ..Behaviour::default() }];
    let project = project_on(&database, Script { seed, behaviours, ..Script::default() }).await;
    let coordinator = || Site::start(&project, "serve --workers 0");
    let mut coordinators = futures_util::future::join_all([coordinator(), coordinator()]).await;
    let balancer = Balancer::start(&coordinators).await;
    let worker = || project.spawn(&format!("worker --server {} --endpoints campaign.yaml", balancer.url));
    let (mut workers, mut frozen): (Vec<_>, Option<Child>) = ((0..4).map(|_| worker()).collect(), None);
    let client = project
        .spawn(&format!("run campaign.yaml --server {} --trials {trials} --format json", balancer.url));

    for (step, fault) in (1..).zip(plan) {
        let due = project.simulator.wait_for_requests(step * trials / (faults + 1));
        assert!(
            tokio::time::timeout(crate::project::PATIENCE, due).await.is_ok(),
            "the run stalled before fault {step}"
        );
        match fault {
            Fault::KillWorker => workers[random.random_range(0..4)] = worker(),
            Fault::FreezeWorker => {
                // The one that was frozen before wakes up, with stale results, and takes its place.
                let relief = thawed(frozen.take()).await.unwrap_or_else(worker);
                let victim = std::mem::replace(&mut workers[random.random_range(0..4)], relief);
                signal(&victim, "STOP").await;
                frozen = Some(victim);
            }
            Fault::KillCoordinator => {
                coordinators.swap_remove(random.random_range(0..2));
                coordinators.push(coordinator().await);
                balancer.point_at(&coordinators);
            }
            Fault::CutConnections => balancer.connections.lock().unwrap().abort_all(),
            Fault::CrashPostgres => postgres.crash().await,
        }
    }

    let report = Ended::of(client).await.exiting(0).json();
    // Even the frozen worker's results, sent after the end, change nothing.
    for worker in workers.into_iter().chain(thawed(frozen).await) {
        signal(&worker, "TERM").await;
        assert_ne!(Ended::of(worker).await.code, Some(101));
    }
    recount(&project, &database, trials, &report["cells"][0]).await;
}

async fn thawed(worker: Option<Child>) -> Option<Child> {
    signal(worker.as_ref()?, "CONT").await;
    worker
}

#[expect(clippy::print_stdout, reason = "the long form is run by hand, for its figures")]
async fn recount(project: &Project, database: &Database, planned: u64, reported: &serde_json::Value) {
    let trials = project.probity("export").await.lines();
    assert_eq!(
        trials.iter().map(|trial| trial["trial"].as_u64().unwrap()).collect::<Vec<_>>(),
        Vec::from_iter(0..planned)
    );
    let counted = |trial: &serde_json::Value| {
        trial["calls"].as_array().unwrap().iter().filter(|call| call["counted"] == true).count()
    };
    assert!(trials.iter().all(|trial| counted(trial) == 1));
    let with = |outcome: &str| trials.iter().filter(|trial| trial["outcome"] == outcome).count() as u64;
    let stored = project.probity("report --format json").await.exiting(0).json()["cells"][0].take();
    for (field, recounted) in [
        ("trials", planned),
        ("unmeasured", 0),
        ("passed", with("passed")),
        ("parsed", planned - with("parse_failed")),
    ] {
        assert_eq!(
            [&stored[field], &reported[field]],
            [recounted; 2].map(serde_json::Value::from).each_ref(),
            "{field}"
        );
    }
    assert_eq!(database.number("SELECT COUNT(*) FROM queue").await, 0);
    println!("{planned} trials in {} calls, {} passed", project.simulator.stats().requests, with("passed"));
}

/// A server of this test's own, since it crashes it.
struct Postgres {
    script: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Postgres {
    async fn start() -> (Self, Database) {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../scripts/with-postgres"));
        // The loop ends, and the server with it, when this process closes its input.
        command.args([
            "bash",
            "-c",
            "echo $PROBITY_TEST_POSTGRES; while read -r; do restart_postgres && echo; done",
        ]);
        let mut script = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(script.stdout.take().unwrap()).lines();
        let database = Database::at(replies.next_line().await.unwrap().unwrap());
        (Self { script, replies }, database)
    }

    async fn crash(&mut self) {
        self.script.stdin.as_mut().unwrap().write_all(b"\n").await.unwrap();
        tokio::time::timeout(crate::project::PATIENCE, self.replies.next_line())
            .await
            .unwrap()
            .unwrap()
            .unwrap();
    }
}

/// Hands each connection to the next coordinator, as a Kubernetes Service would.
#[derive(Clone)]
struct Balancer {
    url: String,
    targets: Arc<Mutex<Vec<String>>>,
    connections: Arc<Mutex<JoinSet<Relayed>>>,
}

type Relayed = std::io::Result<(u64, u64)>;

impl Balancer {
    async fn start(coordinators: &[Site]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let balancer = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            targets: Arc::default(),
            connections: Arc::default(),
        };
        balancer.point_at(coordinators);
        let Self { targets, connections, .. } = balancer.clone();
        tokio::spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                let mut targets = targets.lock().unwrap();
                targets.rotate_left(1);
                let target = targets[0].clone();
                connections.lock().unwrap().spawn(async move {
                    let mut far = TcpStream::connect(target).await?;
                    near.set_nodelay(true).and(far.set_nodelay(true))?;
                    tokio::io::copy_bidirectional(&mut near, &mut far).await
                });
            }
        });
        balancer
    }

    fn point_at(&self, coordinators: &[Site]) {
        *self.targets.lock().unwrap() =
            coordinators.iter().map(|site| site.url.replace("http://", "")).collect();
    }
}
