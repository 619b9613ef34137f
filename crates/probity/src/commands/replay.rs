//! `replay`: a run whose cases are a sample of production's requests.

use std::{fs::File, path::Path};

use probity_audit::{AuditError, Replay};
use probity_campaign::{Campaign, Candidates, Grading, Overrides};
use probity_domain::{Plan, RunId, text};
use probity_queries::CallSample;
use probity_report::{CallQuery, Judgement, Report, source_notices};
use probity_web::links::with_query;

use super::{ending::conclude, run_on, warn_of_idle_concurrency};
use crate::{
    arguments::{ReplayOptions, env},
    failure::{Exit, Failure, Result},
    target::Target,
    terminal,
};

pub async fn replay(target: &Target, options: ReplayOptions) -> Result {
    warn_of_idle_concurrency(target, options.work);
    let campaign = prepare(target, &options).await?;
    campaign.warnings.iter().for_each(|warning| terminal::warn(warning));
    announce(&campaign.plan, options.dry_run);
    if options.dry_run {
        return Ok(Exit::Done);
    }
    let id = run_on(target, &campaign, &campaign.plan, &campaign.cases, options.work).await?;
    let exit = conclude(target, id, None, options.output).await?;
    if !options.fail_if_worse || exit != Exit::Done {
        return Ok(exit);
    }
    let report: Report = target.get(&format!("/api/v1/runs/{id}")).await?;
    let verdicts =
        Vec::from_iter(report.replay.iter().flat_map(|replay| &replay.candidates).map(|it| it.verdict));
    Ok(match verdicts.contains(&Some(Judgement::Worse)) {
        true => Exit::MissedRequire,
        false if verdicts.contains(&None) => Exit::Incomplete,
        false => Exit::Done,
    })
}

async fn prepare(target: &Target, options: &ReplayOptions) -> Result<Campaign> {
    let overrides = Overrides { draft: options.draft, on_server: target.is_server(), ..Overrides::default() };
    let candidates = Candidates::load(options.campaign.as_deref(), &options.models, &overrides, &env)?;
    let given = match (&options.schema, &options.campaign) {
        (Some(schema), _) => Some(probity_campaign::load_schema(schema, &overrides)?),
        (None, Some(file)) if candidates.has_contract => {
            Some(probity_campaign::load_grading(file, &overrides)?)
        }
        _ => None,
    };

    if let Some(grading) = &given {
        grading.warnings.iter().for_each(|warning| terminal::warn(warning));
        if let [first, _, ..] = &grading.schemas[..] {
            terminal::warn(&format!("a replay has one contract, so it takes the schema `{}`", first.name));
        }
    }
    let now = jiff::Timestamp::now().as_millisecond();
    let path = Path::new(&options.source);
    let replay = if path.exists() && !path.is_dir() {
        let name = text::one_line(&path.file_name().unwrap_or_default().to_string_lossy(), 100);
        let failure = |error: AuditError| Failure::bad_input(format!("{name}: {error}"));
        let file =
            File::open(path).map_err(|error| Failure::bad_input(format!("cannot read {name}: {error}")))?;
        if candidates.has_keep {
            terminal::warn(
                "`keep` is for live traffic; a log's replay stores its requests until they are pruned",
            );
        }
        let stem = text::one_line(&path.file_stem().unwrap_or_default().to_string_lossy(), 100);
        let grading = given.unwrap_or_else(|| Grading::own_contracts(&stem));
        let mut replay = Replay::new(grading, candidates, options.trials, now)?;
        replay.read_log(&name, file, options.since.map(|age| now - age.0)).map_err(failure)?;
        replay
    } else {
        let CallSample { source, grading, cases } = stored_sample(target, options).await?;
        let (name, simulated) = (grading.name.clone(), grading.simulated);
        let grading = given.map_or_else(|| grading_of(grading), |given| Ok(Grading { name, ..given }))?;
        let mut replay = Replay::new(grading, candidates, options.trials, now)?;
        replay.read_stored(source, cases, simulated);
        replay
    };
    Ok(replay.into_campaign()?)
}

/// A campaign's name may look like a run's id.
async fn stored_sample(target: &Target, options: &ReplayOptions) -> Result<CallSample> {
    let source = &options.source;
    if target.is_missing().await? || [".jsonl", ".json", ".csv"].iter().any(|ending| source.ends_with(ending))
    {
        return Err(Failure::bad_input(format!(
            "`{}` is no file, run or campaign",
            text::one_line(source, 200)
        )));
    }
    let mut run = source.parse::<RunId>().ok();
    if let Some(id) = run {
        match target.summary(id).await {
            Ok(_) => {}
            Err(failure @ Failure::Unreachable(_)) => return Err(failure),
            Err(_) => run = None,
        }
    }
    let campaign = run.is_none().then(|| source.clone());
    let query =
        CallQuery { run, campaign, since: options.since, size: Some(options.trials), escalated: false };
    target.get(&with_query("/api/v1/sample", &query)).await
}

/// What graded the stored calls.
fn grading_of(plan: Plan) -> Result<Grading> {
    if let Some(code) = plan.schemas.iter().find_map(|schema| schema.code.as_ref()) {
        let name = text::one_line(&code.name, 100);
        return Err(Failure::bad_input(format!(
            "`{name}` judged these calls; name its campaign with --campaign FILE"
        )));
    }
    Ok(Grading::of_traffic(&plan, Default::default()))
}

/// A run's report gives the notices, so they are said here only where there will be none.
fn announce(plan: &Plan, dry_run: bool) {
    let Some(source) = &plan.replay else { return };
    let left_out = match source.left_out.total() {
        0 => String::new(),
        calls => format!(" {} cannot be replayed.", text::count(calls, "call")),
    };
    terminal::note(format!(
        "{} {} of {} to {}: {}.{left_out}",
        if dry_run { "Would send" } else { "Sending" },
        text::count(plan.trials.into(), "request"),
        source.name,
        text::count(plan.models.len() as u64, "model"),
        text::count(plan.planned_trials(), "call"),
    ));
    source_notices(source).iter().filter(|_| dry_run).for_each(|notice| terminal::warn(notice));
}
