//! A plan that arrives at a server was not necessarily made by [`load`](crate::load).

use std::collections::{BTreeSet, HashSet};

use probity_domain::{
    Case, Checks, ExpectedCall, Keep, Plan, Schedule, SchemaVersion, SearchStep, Slicing, Toolset, Traffic,
    Variant,
    text::{is_active, one_line},
};
use probity_grade::{Truth, check_path, push_key};
use probity_prompt::Template;

use crate::{
    fields::Fields,
    grading::Grading,
    matching,
    sampling::{MAX_CELLS, MAX_TRIALS},
    tools::is_name,
    values::MAX_NAME_CHARS,
};

/// Checks all that coordinators, workers and databases take for granted. Reads no file and no variable.
/// Returns the fields to which the labels of its cases are then held.
pub fn check_submitted(plan: &Plan) -> Result<Fields, String> {
    let cells = plan.cell_count();
    let is_variant = |it: &Variant| {
        it.schema < plan.schemas.len() && it.prompt < plan.prompts.len() && it.repair <= plan.repair
    };
    let is_step = |step: &SearchStep| {
        step.variants.len() == plan.models.len()
            && step.variants.iter().all(is_variant)
            && are_names([&step.title])
            && plan.replay.is_none()
    };
    let is_amount = |amount: f64| amount.is_finite() && amount >= 0.0;
    let prices = || plan.models.iter().filter_map(|model| model.price.as_ref());
    let mut amounts = prices()
        .flat_map(|price| [Some(price.input), Some(price.output), price.cached, price.cache_write])
        .flatten();
    let now = jiff::Timestamp::now().as_millisecond();
    let can_tick = |schedule: &Schedule, now| schedule.next(0, now).is_ok();
    let has_one_currency =
        prices().all(|price| price.has_currency_code() && price.currency() == plan.currency());
    let is_passive = plan.traffic.is_some()
        && plan.models.is_empty()
        && (1..=MAX_CELLS).contains(&plan.schemas.len())
        && plan.schedule.is_none()
        && plan.watch.is_none();
    let rules = [
        (is_passive || (1..=MAX_CELLS).contains(&cells), "it has no cell, or too many"),
        (is_passive || (1..=MAX_TRIALS).contains(&plan.trials), "`trials` is out of range"),
        (plan.traffic.as_ref().is_none_or(is_usable_traffic), "`traffic` is not usable"),
        (plan.keep.is_none_or(|keep| keep <= Keep::Text(Keep::LONGEST)), "`keep` is out of range"),
        (plan.replay.is_none() || plan.schemas.len() == 1, "a replay has one schema"),
        (plan.search.as_ref().is_none_or(is_step), "its search step is not usable"),
        (plan.perturb.is_sorted_by(|one, next| one < next), "`perturb` repeats itself"),
        (plan.repair <= Plan::MAX_REPAIRS, "`repair` is out of range"),
        (plan.cases.count > 0 && !plan.accept.is_empty(), "`cases` or `accept` is empty"),
        (plan.require.is_none_or(|require| (0.0..1.0).contains(&require)), "`require` is out of range"),
        (is_usable_slicing(&plan.slicing, plan.require), UNUSABLE_SLICING),
        (!plan.stop_early || plan.require.is_some(), "`stop_early` needs `require`"),
        (plan.schedule.as_ref().is_none_or(|schedule| can_tick(schedule, now)), "`schedule` cannot be used"),
        (plan.watch.is_none_or(|period| can_tick(&Schedule::Every(period), 0)), "`watch` is out of range"),
        (has_one_currency, "the prices have no one currency"),
        (amounts.all(is_amount) && plan.budget.cost.is_none_or(is_amount), "a price or budget is negative"),
        (plan.models.iter().all(|model| model.endpoint < plan.endpoints.len()), "a model has no endpoint"),
        (are_names([&plan.name]), "its name is not usable"),
        (are_names(plan.endpoints.iter().map(|endpoint| &endpoint.name)), "an endpoint's name is not usable"),
        (are_names(plan.models.iter().map(|model| &model.name)), "a model's name is not usable"),
        (plan.models.iter().all(|model| are_names([&model.id])), "a model's id is not usable"),
        (are_names(plan.prompts.iter().map(|prompt| &prompt.name)), "a prompt's name is not usable"),
    ];
    if let Some((_, fault)) = rules.iter().find(|(holds, _)| !holds) {
        return Err((*fault).to_owned());
    }
    let fields = check_contract(&plan.schemas, &plan.checks)?;
    for prompt in &plan.prompts {
        Template::compile(prompt).map_err(|error| format!("prompt `{}`: {error}", prompt.name))?;
    }
    Ok(fields)
}

/// The same for what an audit or a regrade holds its answers to.
pub fn check_submitted_grading(grading: &Grading) -> Result<Fields, String> {
    if grading.name.is_empty() || grading.name != one_line(&grading.name, Grading::MAX_NAME_CHARS) {
        return Err("its name is not usable".to_owned());
    }
    if grading.schemas.is_empty() || grading.accept.is_empty() {
        return Err("`schemas` or `accept` is empty".to_owned());
    }
    if grading.require.is_some_and(|require| !(0.0..1.0).contains(&require)) {
        return Err("`require` is out of range".to_owned());
    }
    if !is_usable_slicing(&grading.slicing, grading.require) {
        return Err(UNUSABLE_SLICING.to_owned());
    }
    check_contract(&grading.schemas, &grading.checks)
}

fn is_usable_traffic(Traffic(keys): &Traffic) -> bool {
    let are_patterns = |patterns: &Vec<String>| {
        (1..=Traffic::MAX_PATTERNS).contains(&patterns.len()) && patterns.iter().all(|one| are_names([one]))
    };
    keys.len() <= Traffic::MAX_KEYS && are_names(keys.keys()) && keys.values().all(are_patterns)
}

const UNUSABLE_SLICING: &str = "`by`, or the `each` or `fields` of `require`, is not usable";

fn is_usable_slicing(Slicing { by, each, fields }: &Slicing, require: Option<f64>) -> bool {
    let are_slices = |values: &[String]| {
        // A control character takes up to ten to write out.
        let is_short = |value: &String| value.chars().count() <= 10 * Slicing::MAX_VALUE_CHARS;
        values.len() <= Slicing::MAX_VALUES
            && values.iter().all(|value| is_short(value) && !value.contains(is_active))
    };
    (require.is_some() || each.is_empty() && fields.is_empty())
        && by.len() <= Slicing::MAX_VARIABLES
        && are_names(by)
        && each.iter().all(|(name, values)| by.contains(name) && are_slices(values))
        && fields.len() <= Slicing::MAX_FIELDS
        && are_names(fields.keys())
        && fields.values().all(|bound| (0.0..1.0).contains(bound))
}

fn check_contract(schemas: &[SchemaVersion], checks: &Checks) -> Result<Fields, String> {
    if !are_names(schemas.iter().map(|schema| &schema.name)) {
        return Err("a schema's name is not usable".to_owned());
    }
    if !are_names(checks.rules.iter().map(|rule| &rule.name)) {
        return Err("a rule's name is not usable".to_owned());
    }
    if !schemas
        .iter()
        .all(|schema| schema.code.iter().all(|code| schema.tools.is_none() && are_names([&code.name])))
    {
        return Err("a schema's class is not usable".to_owned());
    }
    let is_usable = |set: &Toolset| {
        set.tools.len() <= Toolset::MAX_TOOLS && set.tools.iter().all(|tool| is_name(&tool.name))
    };
    if schemas.iter().flat_map(|schema| &schema.tools).any(|set| schemas.len() > 1 || !is_usable(set)) {
        return Err("its tools are not usable".to_owned());
    }
    let fields = Fields::compile(schemas)?;
    let grounded = checks.grounded.iter().map(|grounded| &grounded.field);
    let evidence = checks.evidence.iter().flat_map(|evidence| [&evidence.value, &evidence.quote]);
    check_paths(grounded.chain(evidence), &fields)?;
    matching::check(&checks.matching, &fields).map_err(|(path, error)| {
        format!("`match` of `{}`: {}", one_line(&path, MAX_NAME_CHARS), error.message)
    })?;
    Truth::compile(checks).map_err(|error| format!("rule `{}`: {}", error.rule, error.message))?;
    Ok(fields.matched_by(checks))
}

/// A set of cases arrives apart from any plan, as many plans may share it.
pub fn check_submitted_case(case: &Case) -> Result<(), String> {
    if !are_names([&case.id]) {
        return Err("a case's id is not usable".to_owned());
    }
    case.expect.keys().try_for_each(|path| check_path(path))
}

/// A label that no answer could have would count against the model.
pub fn check_submitted_labels(cases: &[Case], fields: &Fields) -> Result<(), String> {
    let mut shared = BTreeSet::new();
    for case in cases {
        fields.obstacle(case).map_or(Ok(()), |cause| Err(format!("case `{}`: {cause}", case.id)))?;
        let own = fields.replacement_for(case).map_err(|error| error.message)?;
        let paths = labelled_paths(case, own.as_ref().unwrap_or(fields));
        match own {
            Some(own) => check_paths(paths.iter(), &own)?,
            None => shared.extend(paths),
        }
    }
    check_paths(shared.iter(), fields)
}

fn labelled_paths(case: &Case, fields: &Fields) -> Vec<String> {
    let Some(calls) = fields.tools().and_then(|_| ExpectedCall::all_of(&case.expect)) else {
        return case.expect.keys().cloned().collect();
    };
    let mut paths = Vec::new();
    for call in calls {
        let mut tool = String::new();
        push_key(&mut tool, &call.tool);
        paths.extend(call.arguments.keys().map(|path| format!("{tool}.{path}")).chain([tool.clone()]));
    }
    paths
}

fn check_paths<'a>(paths: impl Iterator<Item = &'a String>, fields: &Fields) -> Result<(), String> {
    BTreeSet::from_iter(paths).iter().try_for_each(|path| fields.check(path).map_err(|error| error.message))
}

/// Short, printable and distinct.
fn are_names<'a>(names: impl IntoIterator<Item = &'a String>) -> bool {
    let mut seen = HashSet::new();
    names.into_iter().all(|name| {
        (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && !name.contains(is_active) && seen.insert(name)
    })
}
