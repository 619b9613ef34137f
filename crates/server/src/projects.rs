//! Projects: what each may use, and what it has spent.

use axum::{Extension, Json, http::StatusCode};
use probity_coordinator::Coordinator;
use probity_domain::{ActivityKind, Allowance, ProjectName};
use probity_report::ProjectSummary;
use probity_store::Transaction;
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use crate::{
    caller::{Caller, Scoped},
    lookup::Filters,
    problem::{Problem, Result},
    routes::{Need, Routes},
    shown::Shown,
};

const MAX_PROJECTS: usize = 1_000;

pub(crate) fn routes() -> Routes {
    Routes::default()
        .get("/projects", Need::Rates, page)
        .get("/api/v1/projects", Need::Rates, list)
        .post("/api/v1/projects", Need::Operator, add)
        .post("/api/v1/projects/set", Need::Operator, set)
}

/// What is left out stays as it is.
#[derive(Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ProjectOrder {
    #[param(value_type = String)]
    pub name: ProjectName,
    /// Names with commas between them, `any` or `none`.
    pub endpoints: Option<String>,
    /// For a month: `500` in US dollars, `500 EUR`, or `none`.
    pub budget: Option<String>,
    /// For a month: a number, or `none`.
    pub budget_calls: Option<String>,
    pub budget_tokens: Option<String>,
}

impl ProjectOrder {
    fn applied_to(&self, mut allowance: Allowance) -> std::result::Result<Allowance, &'static str> {
        let is = |text: &str, word: &str| text.trim().eq_ignore_ascii_case(word);
        let budget = &mut allowance.budget;
        if let Some(names) = &self.endpoints {
            allowance.endpoints = Allowance::listed(names.split([',', ' ']));
        }
        match self.budget.as_deref().map(str::trim) {
            None => {}
            Some(text) if is(text, "none") => (budget.cost, budget.currency) = (None, None),
            Some(text) => {
                let amount = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
                budget.currency = Some(text[amount.len()..].to_uppercase()).filter(|code| !code.is_empty());
                let amount = amount.trim().trim_start_matches('$').replace('_', "");
                budget.cost =
                    Some(amount.parse().map_err(
                        |_| "a budget looks like 1500, 99.50, `1500 EUR` or none, with no commas",
                    )?);
            }
        }
        for (text, limit) in
            [(&self.budget_calls, &mut budget.calls), (&self.budget_tokens, &mut budget.tokens)]
        {
            if let Some(text) = text {
                let count = || {
                    text.trim()
                        .replace(['_', ','], "")
                        .parse()
                        .map_err(|_| "a budget of calls or tokens is a whole number, or none")
                };
                *limit = (!is(text, "none")).then(count).transpose()?;
            }
        }
        budget.check().map(|()| allowance)
    }

    async fn carry_out(&self, coordinator: &Coordinator, is_new: bool) -> Result<Json<ProjectSummary>> {
        let refuse = |status, detail: String| Problem::new(status, "The project cannot be set so", detail);
        let (transaction, name) = (coordinator.store().write().await?.in_project(&self.name), &self.name);
        let mut projects = transaction.projects().await?;
        let before = match projects.remove(name) {
            Some(_) if is_new => {
                return Err(refuse(
                    StatusCode::CONFLICT,
                    format!("there is a project `{name}` already; `probity projects set` changes it"),
                ));
            }
            None if !is_new => {
                return Err(Problem::not_found(
                    "No such project",
                    format!("there is no project `{name}`; `probity projects add` makes one"),
                ));
            }
            None if projects.len() >= MAX_PROJECTS => {
                return Err(refuse(StatusCode::CONFLICT, "a server may have 1,000 projects".to_owned()));
            }
            before => before.unwrap_or_default(),
        };
        save_project(
            &transaction,
            &self.applied_to(before).map_err(|cause| refuse(StatusCode::BAD_REQUEST, cause.to_owned()))?,
        );
        let saved =
            probity_queries::projects(&transaction).await?.into_iter().find(|project| project.name == *name);
        transaction.commit().await?;
        saved.map(Json).ok_or_else(|| Problem::not_found("No such project", "it was not saved"))
    }
}

/// Makes or changes the transaction's project, on the record.
pub fn save_project(transaction: &Transaction, allowance: &Allowance) {
    transaction.save_allowance(allowance);
    let subject = format!(
        "the project's endpoints to {}, and its monthly budget to {}",
        allowance.shown_endpoints(),
        allowance.budget
    );
    transaction.record(ActivityKind::SetProject, &subject);
}

/// List the caller's projects, with what each has spent
#[utoipa::path(get, path = "/api/v1/projects", responses((status = 200, description = "By name", body = Vec<ProjectSummary>)))]
async fn list(
    Scoped(coordinator): Scoped,
    Extension(caller): Extension<Caller>,
) -> Result<Json<Vec<ProjectSummary>>> {
    let mut projects = probity_queries::projects(&coordinator.store().read().await?).await?;
    projects.retain(|project| caller.may(Need::Rates, &project.name));
    Ok(Json(projects))
}

/// Add a project
#[utoipa::path(post, path = "/api/v1/projects", params(ProjectOrder), responses(
    (status = 200, description = "The project", body = ProjectSummary),
    (status = "4XX", description = "A bad name or budget, or the name is taken", body = Problem),
))]
async fn add(
    Scoped(coordinator): Scoped,
    Filters(order): Filters<ProjectOrder>,
) -> Result<Json<ProjectSummary>> {
    order.carry_out(&coordinator, true).await
}

/// Change a project's endpoints or budget
#[utoipa::path(post, path = "/api/v1/projects/set", params(ProjectOrder), responses(
    (status = 200, description = "The project", body = ProjectSummary),
    (status = "4XX", description = "No such project, or a bad budget", body = Problem),
))]
async fn set(
    Scoped(coordinator): Scoped,
    Filters(order): Filters<ProjectOrder>,
) -> Result<Json<ProjectSummary>> {
    order.carry_out(&coordinator, false).await
}

async fn page(scoped: Scoped, caller: Extension<Caller>) -> Result<Shown> {
    Ok(Shown(probity_web::projects_page(&list(scoped, caller).await?.0)))
}
