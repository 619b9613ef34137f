//! What a provider would reject or ignore of the schemas and modes that it is sent.

mod accepted;
mod features;
mod modes;
mod nesting;
mod rules;

use std::collections::{BTreeMap, HashMap};

use probity_domain::{Mode, Plan, Provider, Sdk, text::count};
use probity_grade::subschemas;
use probity_provider::protocol;

pub use self::accepted::accepted_form;
use self::{
    features::Finding,
    rules::{Effect, Rule},
};
use super::LoadedSchema;
use crate::{built_in::dialect, error::quoted, source::Place};

/// For each keyword, schema and provider.
const MAX_PLACES: usize = 20;

#[derive(Default)]
pub(crate) struct StrictMode {
    /// One for each finding.
    pub lints: Vec<String>,
    /// One for each model that would be refused. It sums up, so that `check` says nothing twice.
    pub warnings: Vec<String>,
}

impl StrictMode {
    pub(crate) fn review(plan: &Plan, places: &[Place], schemas: &[LoadedSchema]) -> Self {
        let mut review = Self::default();
        let mut rejections = HashMap::new();
        for (model, place) in plan.models.iter().zip(places) {
            let (Some(api), provider) = dialect(&plan.endpoints[model.endpoint], &model.id) else { continue };
            let Some(provider) = provider.or(protocol(api).facts().usual_provider) else { continue };
            let (name, mode) = (quoted(&model.name), model.mode);
            let refusal = modes::refusal(provider, model);
            for gap in refusal.into_iter().chain(modes::shortfall(provider, model)) {
                review.lints.push(place.warning(format!("{name} in `{mode}` mode: {gap}")));
            }
            let mut causes = Vec::from_iter(refusal.map(|_| "its mode".to_owned()));
            if mode.sends_schema() && refusal.is_none() {
                let strict = if protocol(api).is_strict(model) { rules::of(provider) } else { &[] };
                let needs_an_object = mode == Mode::Tool && !strict.contains(&rules::OBJECT_AT_ROOT);
                let of_tools: &[Rule] = if needs_an_object { &[rules::OBJECT_AS_ARGUMENTS] } else { &[] };
                for (kind, rules) in [(Mode::Schema, strict), (Mode::Tool, of_tools)] {
                    if !rules.is_empty() {
                        // Models of one provider share their lints, which are listed once.
                        let review_once = || review.schemas(provider, Sdk::of(api), rules, schemas);
                        causes.extend(
                            rejections
                                .entry((provider, Sdk::of(api), kind))
                                .or_insert_with(review_once)
                                .clone(),
                        );
                    }
                }
            }
            if !causes.is_empty() {
                review.warnings.push(place.warning(format!(
                    "{provider} is likely to refuse {name} (`probity check` has the details), for {}",
                    causes.join("; "),
                )));
            }
        }
        review
    }

    /// Adds the lints, and names what would be rejected in each schema.
    fn schemas(
        &mut self,
        provider: Provider,
        sdk: Option<Sdk>,
        rules: &[Rule],
        schemas: &[LoadedSchema],
    ) -> Vec<String> {
        let mut causes = Vec::new();
        for schema in schemas {
            let schema = sdk.and_then(|sdk| schema.strict.get(&sdk)).unwrap_or(schema);
            let (nodes, mut rejected) = (subschemas(&schema.version), Vec::new());
            for rule in rules {
                let mut by_keyword = BTreeMap::<_, Vec<_>>::new();
                for finding in rule.feature.find(&nodes) {
                    by_keyword.entry(finding.keyword).or_default().push(finding);
                }
                for (keyword, findings) in by_keyword {
                    self.list(schema, provider, rule, &findings);
                    if rule.effect == Effect::Rejects && !rejected.contains(&quoted(keyword)) {
                        rejected.push(quoted(keyword));
                    }
                }
            }
            if !rejected.is_empty() {
                causes.push(format!("{} in schema {}", rejected.join(", "), quoted(&schema.version.name)));
            }
        }
        causes
    }

    fn list(&mut self, schema: &LoadedSchema, provider: Provider, rule: &Rule, findings: &[Finding]) {
        let verb = if let Effect::Otherwise(verb) = rule.effect { verb } else { "rejects" };
        let unlisted = findings.len().saturating_sub(MAX_PLACES) as u64;
        for (position, Finding { pointer, keyword, what }) in findings.iter().take(MAX_PLACES).enumerate() {
            let is_last = unlisted > 0 && position + 1 == MAX_PLACES;
            let more =
                if is_last { format!(" and at {}", count(unlisted, "other place")) } else { String::new() };
            let at = schema.bundle.locate(pointer).near(keyword).key_place();
            self.lints.push(at.warning(format!(
                "schema {}: {provider} {verb} {what} at {}{more}{}; {}",
                quoted(&schema.version.name),
                quoted(&format!("#{pointer}")),
                if rule.is_verified { "" } else { " (unverified)" },
                rule.advice,
            )));
        }
    }
}
