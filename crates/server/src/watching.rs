//! Schedules, events and comparisons, as pages and in the API.

use axum::{
    Extension, Form, Json, Router,
    extract::State,
    response::{Html, Redirect},
    routing::get,
};
use probity_coordinator::Coordinator;
use probity_domain::{AppliedCampaign, Comparison, Event, named_enum, timestamp};
use probity_report::{CompareQuery, Contender, EventQuery, RunQuery};
use probity_store::{RunFilter, Transaction};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::{
    Accepted,
    access::Role,
    lookup::{self, Filters},
    problem::{Problem, Result},
};

pub(crate) fn routes() -> Router<Coordinator> {
    Router::new()
        .route("/schedules", get(schedules_page).post(order_from_page))
        .route("/events", get(events_page))
        .route("/compare", get(compare_page))
        .route("/api/v1/schedules", get(schedules).post(order))
        .route("/api/v1/events", get(events))
        .route("/api/v1/compare", get(compare))
}

named_enum! {
    pub enum Action {
        Pause,
        Resume,
        Run,
        Remove,
    }
}

/// What to do with an applied campaign.
#[derive(Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Order {
    pub campaign: String,
    #[param(inline)]
    pub action: Action,
}

impl Order {
    pub async fn carry_out(&self, coordinator: &Coordinator) -> probity_coordinator::Result<Accepted> {
        let run = match self.action {
            Action::Pause | Action::Resume => {
                coordinator.set_paused(&self.campaign, self.action == Action::Pause).await.map(|()| None)?
            }
            Action::Remove => coordinator.remove(&self.campaign).await.map(|()| None)?,
            Action::Run => Some(coordinator.run_now(&self.campaign).await?),
        };
        Ok(Accepted { run, warnings: Vec::new() })
    }
}

/// List the applied campaigns with their schedules
#[utoipa::path(get, path = "/api/v1/schedules", responses((status = 200, description = "By name", body = Vec<AppliedCampaign>)))]
async fn schedules(State(coordinator): State<Coordinator>) -> Result<Json<Vec<AppliedCampaign>>> {
    Ok(Json(probity_report::applied_campaigns(&mut coordinator.store().read().await?).await?))
}

/// Pause, resume, run or remove an applied campaign
#[utoipa::path(post, path = "/api/v1/schedules", params(Order), responses(
    (status = 200, description = "Done", body = Accepted),
    (status = "4XX", description = "No such campaign, or it is running already", body = Problem),
))]
async fn order(
    State(coordinator): State<Coordinator>,
    Filters(order): Filters<Order>,
) -> Result<Json<Accepted>> {
    Ok(Json(order.carry_out(&coordinator).await?))
}

/// List events, newest first, 100 at a time
#[utoipa::path(get, path = "/api/v1/events", params(EventQuery), responses((status = 200, description = "The events", body = Vec<Event>)))]
async fn events(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<EventQuery>,
) -> Result<Json<Vec<Event>>> {
    Ok(Json(
        coordinator
            .store()
            .read()
            .await?
            .events(query.campaign.as_deref(), query.before, EventQuery::PAGE)
            .await?,
    ))
}

/// Compare a run's cells, or two runs
#[utoipa::path(get, path = "/api/v1/compare", params(CompareQuery), responses(
    (status = 200, description = "What `probity compare --format json` prints", body = Comparison),
    (status = "4XX", description = "No such run", body = Problem),
))]
async fn compare(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<CompareQuery>,
) -> Result<Json<Comparison>> {
    comparison(&mut coordinator.store().read().await?, &query).await.map(Json)
}

async fn comparison(transaction: &mut Transaction, query: &CompareQuery) -> Result<Comparison> {
    let mut contenders = Vec::new();
    for id in [Some(query.first), query.second.map(Some)].into_iter().flatten() {
        let run = transaction.runs(&RunFilter { id, limit: 1, ..RunFilter::default() }).await?.pop();
        let run = run.ok_or_else(|| {
            Problem::not_found("No such run", "`probity runs` lists them, and `probity run FILE` starts one")
        })?;
        contenders.push(Contender::read(transaction, &run).await?);
    }
    Ok(probity_report::compare(&contenders[0], contenders.get(1)))
}

async fn schedules_page(
    State(coordinator): State<Coordinator>,
    Extension(role): Extension<Option<Role>>,
) -> Result<Html<String>> {
    let mut transaction = coordinator.store().read().await?;
    let campaigns = probity_report::applied_campaigns(&mut transaction).await?;
    Ok(Html(probity_web::schedules_page(&campaigns, timestamp(transaction.now()), role == Some(Role::Admin))))
}

async fn order_from_page(
    State(coordinator): State<Coordinator>,
    Form(order): Form<Order>,
) -> Result<Redirect> {
    Ok(Redirect::to(
        &order.carry_out(&coordinator).await?.run.map_or("/schedules".to_owned(), probity_web::links::run),
    ))
}

async fn events_page(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<EventQuery>,
) -> Result<Html<String>> {
    let mut transaction = coordinator.store().read().await?;
    let campaigns = transaction.campaigns().await?;
    query.campaign.iter().try_for_each(|name| lookup::check_name("campaign", name, &campaigns))?;
    let events = transaction.events(query.campaign.as_deref(), query.before, EventQuery::PAGE).await?;
    Ok(Html(probity_web::events_page(&events, &query, &campaigns)))
}

async fn compare_page(
    State(coordinator): State<Coordinator>,
    Filters(query): Filters<CompareQuery>,
) -> Result<Html<String>> {
    let mut transaction = coordinator.store().read().await?;
    let comparison = comparison(&mut transaction, &query).await?;
    Ok(Html(probity_web::compare_page(
        &comparison,
        &probity_report::summaries(&mut transaction, &RunQuery::default()).await?,
    )))
}
