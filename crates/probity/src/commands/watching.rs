//! `schedules`, `events` and `traffic`.

use probity_report::{Arrivals, EventQuery, to_json};
use probity_server::{Accepted, Action, Order};
use probity_web::links::with_query;

use crate::{
    arguments::ListFormat,
    failure::{Exit, Failure, Result},
    target::Target,
    terminal,
};

pub async fn schedules(
    target: &Target,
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
    let accepted: Accepted = target.post(&with_query("/api/v1/schedules", &order)).await?;
    accepted.warnings.iter().for_each(|warning| terminal::warn(warning));
    let done = match (order.action, accepted.run) {
        (_, Some(run)) => format!("Started run {run} of"),
        (Action::Pause, _) => "Paused".to_owned(),
        (Action::Remove, _) => "Removed".to_owned(),
        (Action::Resume | Action::Run, _) => "Resumed".to_owned(),
    };
    terminal::print(&format!("{done} {}.\n", order.campaign)).map(|()| Exit::Done)
}

async fn list(target: &Target, format: ListFormat) -> Result {
    let campaigns = target.list("/api/v1/schedules", None).await?;
    let none = "No campaign has been applied. `probity apply FILE --server URL` does that.";
    terminal::print_list(&campaigns, format, terminal::schedules, none)?;
    Ok(Exit::Done)
}

pub async fn events(target: &Target, campaign: Option<String>, format: ListFormat) -> Result {
    let query = EventQuery { campaign, before: None };
    let events = target.list(&with_query("/api/v1/events", &query), query.campaign.as_deref()).await?;
    terminal::print_list(&events, format, terminal::events, "No events.")?;
    Ok(Exit::Done)
}

pub async fn traffic(target: &Target, format: ListFormat) -> Result {
    let arrivals: Arrivals = target.get("/api/v1/traffic").await?;
    terminal::print(&match format {
        ListFormat::Json => to_json(&arrivals, true),
        ListFormat::Table => terminal::arrivals(&arrivals),
    })?;
    Ok(Exit::Done)
}
