//! `check`: what a campaign would call, with which keys, and at what cost.

use probity_campaign::CaseFile;
use probity_domain::{Identity, Method, Plan, Prompt, Usage, text};
use probity_prompt::Template;
use probity_report::to_json;
use serde::Serialize;

use super::{load::load, on_server};
use crate::{
    arguments::{CampaignFile, ListFormat, env},
    failure::{Exit, Failure, Result},
    target::Target,
    terminal::{self, style},
};

/// Cases whose prompts are measured for the estimate.
const SAMPLE: usize = 200;
/// Taken as an answer's length where `params` sets no output cap.
const ASSUMED_OUTPUT_TOKENS: u64 = 200;
/// Providers count an image, or a page, as anything from a few hundred to a few thousand.
const ASSUMED_FILE_TOKENS: usize = 1_000;

#[derive(Serialize)]
struct Forecast<'a> {
    campaign: &'a str,
    cells: usize,
    cases: usize,
    /// Distinct images and PDFs.
    files: usize,
    trials: u32,
    calls: u64,
    require: Option<f64>,
    /// The lower bound if every trial passes.
    best_lower: f64,
    estimated_tokens: u64,
    /// Of the models that have a price.
    estimated_cost: Option<f64>,
    currency: &'a str,
    /// Empty on a server, where the workers have the keys.
    endpoints: Vec<Route<'a>>,
    warnings: &'a [String],
    lints: &'a [String],
}

#[derive(Serialize)]
struct Route<'a> {
    name: &'a str,
    base_url: &'a str,
    /// Of an app that is a program.
    #[serde(skip_serializing_if = "Option::is_none")]
    command: Option<&'a [String]>,
    /// The variables whose values it is sent.
    secrets: Vec<&'a str>,
    unset: Vec<&'a str>,
    /// The cloud whose credentials it is sent.
    #[serde(skip_serializing_if = "Option::is_none")]
    identity: Option<Identity>,
}

pub async fn check(server: Option<Target>, file: &CampaignFile, format: ListFormat) -> Result {
    let campaign = load(file, server.is_some())?;
    let plan = &campaign.plan;
    if let Some(server) = &server {
        on_server::submit(server, "/api/v1/check", plan).await?;
    }
    let usage = if plan.models.is_empty() { Ok(Vec::new()) } else { estimated_usage(plan, &campaign.cases) };
    let usage = usage.map_err(Failure::bad_input)?;
    let costs =
        plan.models.iter().zip(&usage).filter_map(|(model, usage)| Some(model.price.as_ref()?.of(*usage)));
    let routes = plan.endpoints.iter().filter(|_| server.is_none()).map(|endpoint| Route {
        name: &endpoint.name,
        base_url: &endpoint.base_url,
        command: endpoint.app.as_ref().map(|app| &app.command[..]).filter(|command| !command.is_empty()),
        identity: endpoint.identity,
        secrets: endpoint.secrets().collect(),
        unset: endpoint
            .secrets()
            .filter(|variable| env(variable).is_none_or(|value| value.trim().is_empty()))
            .collect(),
    });
    let forecast = Forecast {
        campaign: &plan.name,
        cells: plan.cell_count(),
        cases: campaign.cases.len(),
        files: campaign.files.hashes().len(),
        trials: plan.trials,
        calls: plan.planned_trials(),
        require: plan.require,
        best_lower: if plan.stop_early { Method::Sequential } else { Method::Wilson }
            .bounds(plan.trials.into(), plan.trials.into())
            .lower,
        estimated_tokens: usage.iter().map(Usage::total).sum(),
        estimated_cost: costs.reduce(|sum, cost| sum + cost),
        currency: plan.currency(),
        endpoints: routes.collect(),
        warnings: &campaign.warnings,
        lints: &campaign.lints,
    };
    terminal::print(&match format {
        ListFormat::Json => to_json(&forecast, true),
        ListFormat::Table => {
            let probes = if plan.models.is_empty() { Vec::new() } else { probe_rows(plan, &forecast) };
            let lints = forecast.lints.iter().map(|lint| ("lint", lint.clone()));
            let rows = probes.into_iter().chain(traffic_rows(plan)).chain(lints);
            let rows: String = rows.map(|(label, value)| terminal::labelled(label, &value)).collect();
            format!("{} {} is valid.\n{rows}", style::good("✓"), style::strong(&plan.name))
        }
    })?;
    // A file can be checked where its keys are not kept, such as in a pull request.
    for variable in forecast.endpoints.iter().flat_map(|route| &route.unset) {
        terminal::warn(&format!("{variable} is not set; `probity run` will need it"));
    }
    Ok(Exit::Done)
}

/// For each model, over the whole run.
fn estimated_usage(plan: &Plan, cases: &CaseFile) -> std::io::Result<Vec<Usage>> {
    let templates: Vec<_> = plan.prompts.iter().filter_map(|prompt| Template::compile(prompt).ok()).collect();
    let (sample, mut prompt_bytes) = ((0..cases.len()).step_by(cases.len().div_ceil(SAMPLE)), 0);
    for position in sample.clone() {
        let case = &cases.get(position)?;
        let prompts = plan
            .schemas
            .iter()
            .flat_map(|schema| templates.iter().filter_map(|template| template.render(schema, case).ok()));
        prompt_bytes += prompts.map(|prompt| size(&prompt)).sum::<usize>();
    }
    prompt_bytes /= sample.len();
    let schema_bytes: usize =
        plan.schemas.iter().map(|schema| schema.document.to_string().len() * plan.prompts.len()).sum();
    let (trials, versions) = (u64::from(plan.trials), (plan.schemas.len() * plan.prompts.len()) as u64);
    let usage = plan.models.iter().map(|model| {
        if plan.endpoints[model.endpoint].app.is_some() {
            return Usage::default();
        }
        let input =
            Usage::estimate(prompt_bytes + if model.mode.sends_schema() { schema_bytes } else { 0 }, 0).input;
        let output = model.output_cap().unwrap_or(ASSUMED_OUTPUT_TOKENS);
        Usage { input: input * trials, output: output.saturating_mul(versions * trials), ..Usage::default() }
    });
    Ok(usage.collect())
}

/// As so many bytes of text.
fn size(prompt: &Prompt) -> usize {
    let calls =
        prompt.messages.iter().flat_map(|message| &message.tool_calls).map(|call| call.arguments.len());
    let texts = prompt.messages.iter().map(|message| message.text().len());
    let tools = prompt.tools.iter().map(|tools| to_json(tools, false).len());
    let schema = prompt.schema.iter().map(|schema| schema.to_string().len());
    calls.chain(texts).chain(tools).chain(schema).sum::<usize>()
        + prompt.files().count() * ASSUMED_FILE_TOKENS * 4
}

pub(super) fn traffic_rows(plan: &Plan) -> Vec<(&'static str, String)> {
    let Some(traffic) = &plan.traffic else { return Vec::new() };
    vec![("traffic", traffic.to_string()), ("keeps", plan.keep.unwrap_or_default().to_string())]
}

fn probe_rows(plan: &Plan, forecast: &Forecast<'_>) -> Vec<(&'static str, String)> {
    let count = |number: usize, noun| text::count(number as u64, noun);
    let matrix = [
        count(plan.models.len(), "model"),
        count(plan.schemas.len(), "schema"),
        count(plan.prompts.len(), "prompt"),
    ];
    let repairs = match plan.repair {
        0 => String::new(),
        calls => format!(" and up to {} after each failure", text::count(calls.into(), "repair call")),
    };
    let mut rows = vec![
        ("cells", format!("{} = {}", matrix.join(" × "), count(forecast.cells, "cell"))),
        (
            "trials",
            format!(
                "{} in each cell, over {}",
                text::thousands(plan.trials.into()),
                count(forecast.cases, "case")
            ),
        ),
        ("calls", format!("{}, plus any retries{repairs}", text::thousands(forecast.calls))),
        (
            "tokens",
            format!(
                "about {}, at 4 bytes a token{}, with answers at their cap or else {ASSUMED_OUTPUT_TOKENS} tokens",
                text::thousands(forecast.estimated_tokens),
                if forecast.files > 0 { " and 1,000 tokens a file" } else { "" },
            ),
        ),
    ];
    let unpriced = plan.models.iter().filter(|model| model.price.is_none()).count();
    rows.push((
        "cost",
        match forecast.estimated_cost.map(|cost| text::money(cost, forecast.currency)) {
            None => "unknown; give each model a `price`".to_owned(),
            Some(cost) if unpriced == 0 => format!("about {cost}"),
            Some(cost) => format!("about {cost}, leaving out {} with no `price`", count(unpriced, "model")),
        },
    ));
    if !plan.perturb.is_empty() {
        let kinds: Vec<_> = plan.perturb.iter().map(|kind| kind.name()).collect();
        let most = (forecast.cells
            * forecast.cases.min(plan.trials as usize)
            * kinds.len()
            * probity_domain::Perturbation::MAX_FIELDS) as u64;
        let calls = text::count(most, "more call");
        rows.push((
            "hard cases",
            format!(
                "{} each value that an input states: up to {calls}, not in the figures above",
                kinds.join(" and ")
            ),
        ));
    }
    let best = text::rate(forecast.best_lower, &probity_domain::Verdict::marks(plan.require));
    let required = plan.require.map(|require| format!("; {require} is required")).unwrap_or_default();
    rows.push(("bound", format!("{best} at best, if every trial passes{required}")));
    let slicing = &plan.slicing;
    rows.extend(slicing.by.iter().map(|name| match slicing.each.get(name) {
        Some(values) => {
            ("slices", format!("by {name}: {}, each held to `require`", count(values.len(), "value")))
        }
        None => ("slices", format!("by {name}")),
    }));
    rows.extend(slicing.fields.iter().map(|(path, bound)| ("field", format!("{path} is held to {bound}"))));
    rows.extend(forecast.endpoints.iter().map(|route| {
        if let Some(command) = route.command {
            return ("endpoint", format!("{}: runs {}", route.name, text::one_line(&command.join(" "), 500)));
        }
        let key = match (route.identity, route.secrets.join(" and ")) {
            (None, secrets) if secrets.is_empty() => "no key".to_owned(),
            (None, secrets) => format!("the key in {secrets}"),
            (Some(cloud), secrets) if secrets.is_empty() => format!("your `{cloud}` identity"),
            (Some(cloud), secrets) => format!("your `{cloud}` identity, with the key in {secrets},"),
        };
        ("endpoint", format!("{}: {key} goes to {}", route.name, route.base_url))
    }));
    rows.extend(
        plan.schedule.iter().map(|schedule| ("schedule", format!("{schedule}, once applied to a server"))),
    );
    rows
}
