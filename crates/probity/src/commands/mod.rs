//! One module for each command, or for a few that share their steps.

mod audit;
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
mod watching;
mod worker;

use probity_campaign::{Campaign, Overrides};

use probity_report::{CompareQuery, Selection};

use self::{compare::Baseline, database::Database, ending::conclude};
use crate::{
    arguments::{Arguments, CampaignFile, Command, DEFAULT_DB, Place, Work},
    failure::{Exit, Failure, Result},
    remote::{Address, Remote},
    terminal,
};

pub async fn dispatch(Arguments { place, command, log_format }: Arguments) -> Result {
    match command {
        Command::Demo { listen } => demo::demo(listen).await,
        Command::Init { folder } => init::init(&folder),
        Command::Completions { shell } => completions::completions(shell),
        Command::Check { campaign, format } => {
            check::check(place.address()?.map(Remote::new).transpose()?, &campaign, format).await
        }
        Command::Run { campaign, baseline, work, output } => {
            let target = place.working_target(work)?;
            let campaign = load(&campaign, matches!(target, Target::Server(_)))?;
            if campaign.plan.schedule.is_some() || campaign.plan.watch.is_some() {
                terminal::note("This runs it once. `schedule` and `watch` take effect with `probity apply`.");
            }
            let baseline = match baseline {
                Some(written) => Some(Baseline::find(&target, &written, &campaign.plan.name).await?),
                None => None,
            };
            let id = match &target {
                Target::Database(database) => run::run(database, campaign, work).await?,
                Target::Server(remote) => on_server::run(remote, campaign.plan).await?,
            };
            conclude(&target, id, baseline, output).await
        }
        Command::Resume { run, renew_budget, work, output } => {
            let target = place.working_target(work)?;
            let id = match &target {
                Target::Database(database) => run::resume(database, run, renew_budget, work).await?,
                Target::Server(remote) => on_server::resume(remote, run, renew_budget).await?,
            };
            conclude(&target, id, None, output).await
        }
        Command::Compare { run, later_run, fail_if_worse, output } => {
            compare::compare(
                &place.target()?,
                CompareQuery { first: run, second: later_run },
                fail_if_worse,
                output,
            )
            .await
        }
        Command::Schedules { action, campaign, format } => {
            watching::schedules(place.target()?, action, campaign, format).await
        }
        Command::Events { campaign, format } => watching::events(place.target()?, campaign, format).await,
        Command::Runs { campaign, limit, format } => {
            stored::runs(place.target()?, campaign, limit, format).await
        }
        Command::Prune { older_than, dry_run } => {
            prune::prune(&place.database_only()?, older_than, dry_run).await
        }
        Command::Cancel { run } => stored::cancel(place.target()?, run).await,
        Command::Report { run, output } => {
            Ok(Exit::of(&ending::print_report(&place.target()?, run, None, output).await?))
        }
        Command::Export { run, failed, escalated, format } => {
            let selection = escalated.then_some(Selection::Escalated).or(failed.then_some(Selection::Failed));
            stored::export(place.target()?, run, selection, format).await
        }
        Command::Audit { log, standard, output } => {
            conclude(
                &place.target()?,
                audit::audit(&place.database_only()?, &log, standard).await?,
                None,
                output,
            )
            .await
        }
        Command::Regrade { run, standard, output } => {
            conclude(
                &place.target()?,
                audit::regrade(&place.database_only()?, run, standard).await?,
                None,
                output,
            )
            .await
        }
        Command::Serve(_) if place.server.is_some() => {
            Err(Failure::bad_input("`serve` takes --db and --listen, not --server"))
        }
        Command::Serve(options) => serve::serve(&place.database()?, options, log_format).await,
        Command::Worker(options) => worker::worker(&place.required_address()?, options).await,
        Command::Apply { campaign } => {
            on_server::apply(&Remote::new(place.required_address()?)?, &campaign).await
        }
    }
}

/// What a command acts on.
pub enum Target {
    Database(Database),
    Server(Remote),
}

impl Target {
    /// What a later command needs in order to act on the same.
    fn flag(&self) -> String {
        match self {
            Self::Database(database) => database.flag(),
            Self::Server(remote) => remote.flag(),
        }
    }
}

/// A flag beats either variable, and `PROBITY_SERVER` beats `PROBITY_DB`.
impl Place {
    fn address(&self) -> Result<Option<Address>> {
        let url = self
            .server
            .clone()
            .or_else(|| env("PROBITY_SERVER").filter(|url| self.db.is_none() && !url.is_empty()));
        url.map(|url| Address::new(&url, self.tls_ca.as_deref())).transpose()
    }

    fn required_address(&self) -> Result<Address> {
        self.address()?
            .ok_or_else(|| Failure::bad_input("this command needs --server URL, or PROBITY_SERVER"))
    }

    fn database(&self) -> Result<Database> {
        Database::parse(self.db.clone().or_else(|| env("PROBITY_DB")).as_deref().unwrap_or(DEFAULT_DB))
    }

    fn database_only(&self) -> Result<Database> {
        match self.target()? {
            Target::Database(database) => Ok(database),
            Target::Server(_) => Err(Failure::bad_input(
                "this command writes straight to a database: pass the server's with --db",
            )),
        }
    }

    fn target(&self) -> Result<Target> {
        match self.address()? {
            Some(address) => Remote::new(address).map(Target::Server),
            None => self.database().map(Target::Database),
        }
    }

    fn working_target(&self, work: Work) -> Result<Target> {
        let target = self.target()?;
        if work.concurrency.is_some() && matches!(target, Target::Server(_)) {
            terminal::warn(
                "--concurrency has no effect on a server's workers; an endpoint's `concurrency` caps them",
            );
        }
        Ok(target)
    }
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
