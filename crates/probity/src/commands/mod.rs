//! One module for each command, or for a few that share their steps.

mod check;
mod database;
mod demo;
mod init;
mod run;
mod serve;
mod stored;

use probity_campaign::Campaign;

use self::database::Database;
use crate::{
    arguments::{Arguments, CampaignFile, Command},
    failure::Result,
    terminal,
};

pub async fn dispatch(Arguments { db, command }: Arguments) -> Result {
    let database = || Database::parse(&db);
    match command {
        Command::Demo { listen } => demo::demo(listen).await,
        Command::Serve(options) => serve::serve(&database()?, options).await,
        Command::Init { folder } => init::init(&folder),
        Command::Check { campaign, format } => check::check(&campaign, format),
        Command::Run { campaign, work, output } => run::run(&database()?, &campaign, work, output).await,
        Command::Resume { run, renew_budget, work, output } => {
            run::resume(&database()?, run, renew_budget, work, output).await
        }
        Command::Runs { campaign, limit, format } => {
            stored::runs(&database()?, campaign, limit, format).await
        }
        Command::Cancel { run } => stored::cancel(&database()?, run).await,
        Command::Report { run, output } => stored::report(&database()?, run, output).await,
        Command::Export { run, failed, format } => stored::export(&database()?, run, failed, format).await,
    }
}

fn env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Loads a campaign and prints its warnings.
fn load(file: &CampaignFile) -> Result<Campaign> {
    let campaign = probity_campaign::load(&file.file, &file.overrides(), &env)?;
    campaign.warnings.iter().for_each(|warning| terminal::warn(warning));
    Ok(campaign)
}
