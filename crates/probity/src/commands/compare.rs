//! `compare`, and the baseline of `run`.

use probity_domain::{Comparison, Report, RunId, RunKind, Status};
use probity_report::{CompareQuery, Contender, RunQuery};
use probity_web::links::with_query;

use super::Target;
use crate::{
    arguments::Output,
    failure::{Exit, Failure, Result},
    terminal,
};

pub async fn compare(target: &Target, query: CompareQuery, fail_if_worse: bool, output: Output) -> Result {
    let comparison = comparison(target, query).await?;
    terminal::print_comparison(&comparison, output.format)?;
    Ok(if fail_if_worse { Exit::against(&comparison) } else { Exit::Done })
}

async fn comparison(target: &Target, query: CompareQuery) -> Result<Comparison> {
    let database = match target {
        Target::Server(remote) => return remote.read(&with_query("/api/v1/compare", &query)).await,
        Target::Database(database) => database,
    };
    let mut contenders = Vec::new();
    for id in [Some(query.first), query.second.map(Some)].into_iter().flatten() {
        let (store, run) = database.find(id).await?;
        contenders.push(Contender::read(&mut store.read().await?, &run).await?);
    }
    Ok(probity_report::compare(&contenders[0], contenders.get(1)))
}

/// What a run is held against. It is found before any call is made.
pub enum Baseline {
    Stored(RunId),
    File(Box<Report>),
}

impl Baseline {
    pub async fn find(target: &Target, written: &str, campaign: &str) -> Result<Self> {
        let unusable =
            |cause: &dyn std::fmt::Display| Failure::bad_input(format!("--baseline {written}: {cause}"));
        if written == "latest" {
            let runs = super::stored::summaries(
                target,
                &RunQuery { campaign: Some(campaign.to_owned()), ..RunQuery::default() },
            )
            .await?;
            let latest = runs.iter().find(|run| run.kind == RunKind::Probe && run.status == Status::Complete);
            return latest
                .map(|run| Self::Stored(run.run))
                .ok_or_else(|| unusable(&"this campaign has no complete run yet"));
        }
        match (std::fs::read_to_string(written), written.parse(), target) {
            (Ok(json), ..) => serde_json::from_str(json.trim_start_matches('\u{feff}'))
                .map(Self::File)
                .map_err(|error| unusable(&format!("it is no JSON report: {error}"))),
            (_, Ok(id), Target::Server(remote)) => {
                remote.get(&format!("/api/v1/runs/{id}/summary")).await.map(|_| Self::Stored(id))
            }
            (_, Ok(id), Target::Database(database)) => {
                database.find(Some(id)).await.map(|_| Self::Stored(id))
            }
            (Err(error), ..) => Err(unusable(&error)),
        }
    }

    pub async fn compare(self, target: &Target, report: &Report) -> Result<Comparison> {
        match self {
            Self::Stored(id) => {
                comparison(target, CompareQuery { first: Some(id), second: Some(report.run) }).await
            }
            Self::File(baseline) => {
                Ok(probity_report::compare(&(*baseline).into(), Some(&report.clone().into())))
            }
        }
    }
}
