//! One module for each command, or for a few that share their steps.

mod audit;
mod baseline;
mod check;
mod compare;
mod completions;
mod database;
mod demo;
mod ending;
mod init;
mod on_server;
mod prune;
mod run;
mod serve;
mod stored;
mod target;
mod watching;
mod worker;

use probity_campaign::{Campaign, Overrides};
use probity_report::{CompareQuery, Selection};

use self::{baseline::Baseline, ending::conclude, target::Target};
use crate::{
    arguments::{Arguments, CampaignFile, Command, Gate, Output, Work},
    failure::{Exit, Failure, Result},
    remote::Remote,
    terminal,
};

pub async fn dispatch(Arguments { place, command, log_format }: Arguments) -> Result {
    // clap sees the conflict only where both stand on the same side of the command's name.
    if place.db.is_some() && place.server.is_some() {
        return Err(Failure::bad_input("pass --db or --server, not both"));
    }
    match command {
        Command::Demo { .. } | Command::Serve(_) if place.server.is_some() => {
            Err(Failure::bad_input("this command starts a server, so it takes --listen, not --server"))
        }
        Command::Demo { listen } => demo::demo(listen).await,
        Command::Init { folder } => init::init(&folder),
        Command::Completions { shell } => completions::completions(shell),
        Command::Check { campaign, format } => {
            check::check(place.address()?.map(Remote::new).transpose()?, &campaign, format).await
        }
        Command::Run { campaign, gate, work, output } => {
            run_campaign(&place.working_target(work)?, &campaign, gate, work, output).await
        }
        Command::Resume { run, renew_budget, gate, work, output } => {
            let target = place.working_target(work)?;
            let baseline = Baseline::for_stored_run(&target, gate, run).await?;
            let id = match &target {
                Target::Database(database) => run::resume(database, run, renew_budget, work).await?,
                Target::Server(remote) => on_server::resume(remote, run, renew_budget).await?,
            };
            conclude(&target, id, baseline.as_ref(), output).await
        }
        Command::Compare { run, later_run, fail_if_worse, output } => {
            let query = CompareQuery { first: run, second: later_run };
            compare::compare(&place.target()?, query, fail_if_worse, output).await
        }
        Command::Schedules { action, campaign, format } => {
            watching::schedules(place.target()?, action, campaign, format).await
        }
        Command::Events { campaign, format } => watching::events(place.target()?, campaign, format).await,
        Command::Runs { campaign, limit, format } => {
            stored::runs(place.target()?, campaign, limit, format).await
        }
        Command::Prune { older_than, dry_run } => {
            prune::prune(&place.database_only("prune")?, older_than, dry_run).await
        }
        Command::Cancel { run } => stored::cancel(place.target()?, run).await,
        Command::Report { run, gate, output } => {
            let target = place.target()?;
            let baseline = Baseline::for_stored_run(&target, gate, run).await?;
            Ok(Exit::of(&ending::print_report(&target, run, baseline.as_ref(), output).await?))
        }
        Command::Export { run, failed, escalated, format } => {
            let selection = escalated.then_some(Selection::Escalated).or(failed.then_some(Selection::Failed));
            stored::export(place.target()?, run, selection, format).await
        }
        Command::Audit { log, standard, output } => {
            let database = place.database_only("audit")?;
            let id = audit::audit(&database, &log, standard).await?;
            conclude(&Target::Database(database), id, None, output).await
        }
        Command::Regrade { run, standard, output } => {
            let database = place.database_only("regrade")?;
            let id = audit::regrade(&database, run, standard).await?;
            conclude(&Target::Database(database), id, None, output).await
        }
        Command::Serve(options) => serve::serve(&place.database()?, options, log_format).await,
        Command::Worker(options) => worker::worker(&place.required_address()?, options).await,
        Command::Apply { campaign } => {
            on_server::apply(&Remote::new(place.required_address()?)?, &campaign).await
        }
    }
}

async fn run_campaign(
    target: &Target,
    file: &CampaignFile,
    gate: Gate,
    work: Work,
    output: Output,
) -> Result {
    let campaign = load(file, matches!(target, Target::Server(_)))?;
    if campaign.plan.schedule.is_some() || campaign.plan.watch.is_some() {
        terminal::note("This runs it once. `schedule` and `watch` take effect with `probity apply`.");
    }
    let baseline = Baseline::for_new_run(target, gate, &campaign.plan).await?;
    let id = match target {
        Target::Database(database) => run::run(database, campaign, work).await?,
        Target::Server(remote) => on_server::run(remote, campaign).await?,
    };
    conclude(target, id, baseline.as_ref(), output).await
}

pub fn env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Loads a campaign and prints its warnings.
fn load(file: &CampaignFile, on_server: bool) -> Result<Campaign> {
    let overrides = Overrides { trials: file.trials, require: file.require, draft: file.draft, on_server };
    let campaign = probity_campaign::load(&file.file, &overrides, &env)?;
    campaign.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(campaign)
}
