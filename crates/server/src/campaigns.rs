//! A campaign's page, and the report of a period.

use axum::{
    Json,
    response::{IntoResponse, Redirect, Response},
};
use probity_domain::timestamp;
use probity_report::{PeriodFormat, PeriodQuery, PeriodReport, Range, TrendQuery};
use serde::Deserialize;

use crate::{
    caller::Scoped,
    download::download,
    lookup::Filters,
    problem::{Problem, Result},
    routes::{Need, Routes},
    shown::Shown,
    viewer::Viewing,
};

pub(crate) fn routes() -> Routes {
    Routes::default().get("/campaign", Need::Rates, page).get("/api/v1/report", Need::Rates, period)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Named {
    name: Option<String>,
}

async fn page(
    Scoped(coordinator): Scoped,
    Viewing(viewer): Viewing,
    Filters(query): Filters<Named>,
) -> Result<Response> {
    let Some(name) = query.name else { return Ok(Redirect::to("/").into_response()) };
    let transaction = coordinator.store().read().await?;
    let detail = probity_queries::campaign_detail(&transaction, &name).await?;
    let charted = TrendQuery {
        campaign: Some(name),
        range: Some(Range::All),
        limit: Some(90),
        ..TrendQuery::default()
    };
    let trends = probity_queries::trends(&transaction, &charted).await?;
    Ok(Shown(probity_web::campaign_page(&detail, &trends, timestamp(transaction.now()), &viewer))
        .into_response())
}

/// Get a campaign's trends, events and cost over a period
#[utoipa::path(get, path = "/api/v1/report", params(PeriodQuery), responses(
    (status = 200, description = "What `probity report --campaign` prints", content((PeriodReport = "application/json"), (String = "text/html"))),
    (status = "4XX", description = "No such campaign, or a bad period", body = Problem),
))]
async fn period(Scoped(coordinator): Scoped, Filters(query): Filters<PeriodQuery>) -> Result<Response> {
    let (report, trends) = probity_queries::period(&coordinator.store().read().await?, &query).await?;
    Ok(match query.format {
        Some(PeriodFormat::Html) => {
            let name = format!("report-{}.html", report.to.strftime("%F"));
            (download(&name, "text/html"), probity_web::period_file(&report, &trends)).into_response()
        }
        Some(PeriodFormat::Json) | None => Json(report).into_response(),
    })
}
