//! How much a run samples and what it must show: `trials`, `repair`, `require`, `budget` and `accept`.

use probity_domain::{
    Budget, Plan, Wrapping,
    text::{count, thousands},
};
use probity_stats::{passes_to_stop, trials_to_reach};

use crate::{
    Overrides,
    document::Cursor,
    error::{CampaignError, Result, quoted},
    file::{BudgetEntry, CampaignFile},
    models::Models,
    values,
};

pub(crate) const MAX_CELLS: usize = 1_000;
pub(crate) const MAX_TRIALS: u32 = 10_000_000;
const DEFAULT_TRIALS: u32 = 20;

pub(crate) fn check_cells(models: usize, schemas: usize, prompts: usize, root: Cursor) -> Result<()> {
    if models.saturating_mul(schemas).saturating_mul(prompts) <= MAX_CELLS {
        return Ok(());
    }
    let limit = count(MAX_CELLS as u64, "cell");
    let message =
        format!("{models} × {schemas} × {prompts} models, schemas and prompts pass the limit of {limit}");
    Err(root.near("models").error(message, "split the campaign into several"))
}

pub(crate) fn trials(file: &CampaignFile, overrides: &Overrides, cases: usize, root: Cursor) -> Result<u32> {
    let setting = Setting { key: "trials", root: overrides.trials.is_none().then_some(root) };
    let default = u32::try_from(cases).unwrap_or(MAX_TRIALS).max(DEFAULT_TRIALS);
    let trials = overrides.trials.or(file.trials).unwrap_or(default);
    if !(1..=MAX_TRIALS).contains(&trials) {
        let fault = format!("must be from 1 to {}", thousands(MAX_TRIALS.into()));
        return Err(setting.error(&fault, "it counts the samples in each cell; 100 is a fair start"));
    }
    Ok(trials)
}

pub(crate) fn repair(file: &CampaignFile, root: Cursor) -> Result<u32> {
    match file.repair.unwrap_or_default() {
        calls @ ..=Plan::MAX_REPAIRS => Ok(calls),
        _ => Err(root.near("repair").error(
            format!("`repair` must be from 0 to {}", Plan::MAX_REPAIRS),
            "it counts the further calls after a failed answer; 1 is a fair start",
        )),
    }
}

/// `root` is the campaign that `written` comes from, if there is one.
pub(crate) fn require(
    written: Option<f64>,
    overrides: &Overrides,
    root: Option<Cursor>,
) -> Result<Option<f64>> {
    let setting = Setting { key: "require", root: root.filter(|_| overrides.require.is_none()) };
    let Some(require) = overrides.require.or(written) else { return Ok(None) };
    if !(0.0..1.0).contains(&require) {
        let help = if require > 1.0 && require < 100.0 {
            format!("for {require}%, write {}", (require * 1e6).round() / 1e8)
        } else {
            "write a rate such as 0.99; no number of trials brings a lower bound to 1".to_owned()
        };
        return Err(setting.error("must be a rate from 0 to below 1", &help));
    }
    Ok(Some(require))
}

pub(crate) fn reachable_require(
    file: &CampaignFile,
    overrides: &Overrides,
    trials: u32,
    root: Cursor,
) -> Result<Option<f64>> {
    let setting = Setting { key: "require", root: overrides.require.is_none().then_some(root) };
    let Some(require) = require(file.require, overrides, Some(root))? else { return Ok(None) };
    let needed = if file.stop_early {
        passes_to_stop(require)
    } else {
        trials_to_reach(require, 1.0).unwrap_or(u64::MAX)
    };
    if needed > trials.into() {
        let (planned, least) = (count(trials.into(), "trial"), thousands(needed));
        let fault =
            format!("of {require} cannot be met by {planned}: it takes {least}, even if every one passes");
        let help = match (needed > MAX_TRIALS.into(), overrides.trials) {
            (true, _) => format!("lower it: a cell has at most {}", count(MAX_TRIALS.into(), "trial")),
            (_, Some(_)) => format!("pass `--trials {needed}` or more, or require less"),
            (_, None) => format!("set `trials: {needed}` or more, or require less"),
        };
        return Err(setting.error(&fault, &help));
    }
    Ok(Some(require))
}

pub(crate) fn stop_early(file: &CampaignFile, overrides: &Overrides, root: Cursor) -> Result<bool> {
    if file.stop_early && overrides.require.or(file.require).is_none() {
        let help = "add the rate that a cell must reach, such as `require: 0.95`";
        return Err(root.near("stop_early").error("`stop_early` needs `require`", help));
    }
    Ok(file.stop_early)
}

/// A value that comes from a flag or from the file.
struct Setting<'a> {
    key: &'static str,
    /// Absent for a flag.
    root: Option<Cursor<'a>>,
}

impl Setting<'_> {
    fn error(&self, fault: &str, help: &str) -> CampaignError {
        match self.root {
            None => CampaignError::new(format!("`--{}` {fault}", self.key), help),
            Some(root) => root.near(self.key).error(format!("`{}` {fault}", self.key), help),
        }
    }
}

pub(crate) fn budget(entry: &BudgetEntry, models: &Models, at: Cursor) -> Result<Budget> {
    if entry.cost.is_some()
        && let Some(model) = models.models.iter().find(|model| model.price.is_none())
    {
        return Err(at.near("cost").error(
            format!("a `cost` budget needs every model's price, and {} has none", quoted(&model.name)),
            "give it `price: {input: 0.15, output: 0.60}`, per million tokens, or set a `tokens` budget",
        ));
    }
    Ok(Budget {
        calls: values::positive(entry.calls, "calls", at)?,
        tokens: values::positive(entry.tokens, "tokens", at)?,
        cost: values::positive(entry.cost, "cost", at)?,
        time: values::duration(entry.time.as_deref(), "time", at)?,
    })
}

pub(crate) fn accept(names: Option<&[String]>, at: Cursor) -> Result<Vec<Wrapping>> {
    let Some(names) = names else { return Ok(Wrapping::ALL.to_vec()) };
    if names.is_empty() {
        return Err(at.error("`accept` is empty, so nothing could pass", "list a wrapping, such as `[bare]`"));
    }
    let choose =
        |(name, at): (&String, _)| values::choice(name, "wrapping", Wrapping::ALL, Wrapping::name, at);
    let mut accept = names.iter().zip(at.items()).map(choose).collect::<Result<Vec<_>>>()?;
    accept.sort_unstable();
    accept.dedup();
    Ok(accept)
}
