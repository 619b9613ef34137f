//! `schedules` and `events`.

use probity_coordinator::Coordinator;
use probity_report::EventQuery;
use probity_server::{Accepted, Action, Order};
use probity_web::links::with_query;

use super::Target;
use crate::{
    arguments::ListFormat,
    failure::{Exit, Failure, Result},
    terminal,
};

pub async fn schedules(
    target: Target,
    action: String,
    campaign: Option<String>,
    format: ListFormat,
) -> Result {
    let order = match (action.as_str(), campaign) {
        ("list", None) => return list(target, format).await,
        (action, Some(campaign)) if let Ok(action) = action.parse() => Order { campaign, action },
        _ => {
            return Err(Failure::bad_input(
                "write `probity schedules`, or add pause, resume, run or remove and a campaign's name",
            ));
        }
    };
    let accepted: Accepted = match target {
        Target::Server(remote) => remote.post(&with_query("/api/v1/schedules", &order)).await?,
        Target::Database(database) => {
            order.carry_out(&Coordinator::shared(database.find(None).await?.0)).await?
        }
    };
    let done = match (order.action, accepted.run) {
        (_, Some(run)) => format!("Started run {run} of"),
        (Action::Pause, _) => "Paused".to_owned(),
        (Action::Remove, _) => "Removed".to_owned(),
        (Action::Resume | Action::Run, _) => "Resumed".to_owned(),
    };
    terminal::print(&format!("{done} {}.\n", order.campaign)).map(|()| Exit::Done)
}

async fn list(target: Target, format: ListFormat) -> Result {
    let campaigns = match target {
        Target::Server(remote) => remote.read("/api/v1/schedules").await?,
        Target::Database(database) => {
            database
                .list(None, async |transaction| Ok(probity_report::applied_campaigns(transaction).await?))
                .await?
        }
    };
    let none = "No campaign has been applied. `probity apply FILE --server URL` does that.";
    terminal::print_list(&campaigns, format, terminal::schedules, none)?;
    Ok(Exit::Done)
}

pub async fn events(target: Target, campaign: Option<String>, format: ListFormat) -> Result {
    let query = EventQuery { campaign, before: None };
    let events = match target {
        Target::Server(remote) => remote.read(&with_query("/api/v1/events", &query)).await?,
        Target::Database(database) => {
            let read = async |transaction: &_| Ok(probity_report::events(transaction, &query).await?);
            database.list(query.campaign.as_deref(), read).await?
        }
    };
    terminal::print_list(&events, format, terminal::events, "No events.")?;
    Ok(Exit::Done)
}
