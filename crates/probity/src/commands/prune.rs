use probity_domain::text;
use probity_store::DAY_MS;

use super::database::Database;
use crate::{
    failure::{Exit, Result},
    terminal,
};

pub async fn prune(database: &Database, days: u32, dry_run: bool) -> Result {
    let (store, _) = database.find(None).await?;
    let now = store.read().await?.now();
    let runs = store.prunable(now - i64::from(days) * DAY_MS).await?;
    for (id, _) in runs.iter().filter(|_| !dry_run) {
        store.prune(*id).await?;
    }
    store.close().await;
    let (verb, trials) =
        (if dry_run { "Would delete" } else { "Deleted" }, runs.iter().map(|(_, trials)| trials).sum());
    let (trials, runs) = (text::count(trials, "trial"), text::count(runs.len() as u64, "run"));
    terminal::print(&format!("{verb} the raw text of {trials} in {runs}. Counts and trends stay.\n"))
        .map(|()| Exit::Done)
}
