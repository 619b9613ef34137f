//! What `--baseline` holds a run against. It is found before any call is made.

use std::fmt::Display;

use probity_domain::{Comparison, Plan, Report, RunId, RunSummary, Status, text};
use probity_report::{BaselineQuery, CompareQuery, LatestBaseline};
use probity_web::links::with_query;

use super::{Target, compare::comparison};
use crate::{
    arguments::Gate,
    failure::{Exit, Failure, Result},
    terminal::{self, style},
};

pub enum Baseline {
    Latest(LatestBaseline),
    Stored(RunId),
    File(Box<Report>),
}

impl Baseline {
    pub async fn for_new_run(target: &Target, gate: Gate, plan: &Plan) -> Result<Option<Self>> {
        let Some(written) = gate.baseline else { return Ok(None) };
        let history = BaselineQuery {
            campaign: Some(plan.name.clone()),
            trials: Some(plan.trials.into()),
            ..BaselineQuery::default()
        };
        Self::find(target, &written, history).await.map(Some)
    }

    /// The one that the run had, or would have had, when it started. With no id, of the latest run.
    pub async fn for_stored_run(target: &Target, gate: Gate, id: Option<RunId>) -> Result<Option<Self>> {
        let Some(written) = gate.baseline else { return Ok(None) };
        let (id, campaign) = identify(target, id).await?;
        Self::find(
            target,
            &written,
            BaselineQuery { campaign: Some(campaign), before: Some(id), ..BaselineQuery::default() },
        )
        .await
        .map(Some)
    }

    /// Says which run it is.
    async fn find(target: &Target, written: &str, history: BaselineQuery) -> Result<Self> {
        let baseline = Self::read(target, written, history).await.map_err(|failure| match failure {
            Failure::Message(exit, cause) => Failure::Message(exit, format!("--baseline {written}: {cause}")),
            other => other,
        })?;
        terminal::note(format!("The baseline is {baseline}."));
        Ok(baseline)
    }

    async fn read(target: &Target, written: &str, history: BaselineQuery) -> Result<Self> {
        let since = written.strip_prefix("since:").map(str::parse).transpose().map_err(Failure::bad_input)?;
        if written == "latest" || since.is_some() {
            return latest(target, &BaselineQuery { since, ..history }).await.map(Self::Latest);
        }
        match (std::fs::read_to_string(written), written.parse()) {
            (Ok(json), _) => serde_json::from_str(json.trim_start_matches('\u{feff}'))
                .map(Self::File)
                .map_err(|error| Failure::bad_input(format!("it is no JSON report: {error}"))),
            (_, Ok(id)) => identify(target, Some(id)).await.map(|_| Self::Stored(id)),
            (Err(error), _) => Err(Failure::bad_input(error)),
        }
    }

    pub async fn compare(&self, target: &Target, report: &Report) -> Result<Comparison> {
        match self {
            Self::Latest(LatestBaseline { run, .. }) | Self::Stored(run) => {
                comparison(target, CompareQuery { first: Some(*run), second: Some(report.run) }).await
            }
            Self::File(baseline) => {
                Ok(probity_report::compare(&Report::clone(baseline).into(), Some(&report.clone().into())))
            }
        }
    }

    /// How to go on from a run that `latest` will pass over.
    pub fn way_to_accept(&self, report: &Report) -> Option<String> {
        let failed = Exit::against(report.baseline.as_ref()?) != Exit::Done;
        (failed && report.status == Status::Complete && matches!(self, Self::Latest(_))).then(|| {
            let option = style::strong(format!("--baseline since:{}", report.run));
            format!("This run does not become the baseline. To accept it, use from now on: {option}")
        })
    }
}

impl Display for Baseline {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Latest(LatestBaseline { run, passed_over: 0 }) | Self::Stored(run) => {
                write!(formatter, "run {run}")
            }
            Self::Latest(LatestBaseline { run, passed_over }) => {
                write!(
                    formatter,
                    "run {run}, as {} did not pass against it",
                    text::count(*passed_over, "later run")
                )
            }
            Self::File(report) => write!(formatter, "run {}, from its file", report.run),
        }
    }
}

async fn latest(target: &Target, query: &BaselineQuery) -> Result<LatestBaseline> {
    match target {
        Target::Server(remote) => remote.read(&with_query("/api/v1/baseline", query)).await,
        Target::Database(database) => {
            let store = database.open().await?.ok_or_else(probity_report::no_baseline)?;
            Ok(probity_report::latest_baseline(&store.read().await?, query).await?)
        }
    }
}

/// A stored run's id and campaign.
async fn identify(target: &Target, id: Option<RunId>) -> Result<(RunId, String)> {
    match target {
        Target::Server(remote) => {
            let path = format!("/api/v1/runs/{}/summary", remote.or_latest(id).await?);
            remote.read(&path).await.map(|run: RunSummary| (run.run, run.campaign))
        }
        Target::Database(database) => database.find(id).await.map(|(_, run)| (run.id, run.campaign)),
    }
}
