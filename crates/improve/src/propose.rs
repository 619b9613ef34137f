//! From a cell's failures to the remedies that might mend them, the likeliest first.

use probity_campaign::accepted_form;
use probity_domain::{Gate, Mode, Plan, SchemaVersion, Violation};
use probity_report::CellReport;
use serde_json::Value;

use crate::{
    example::{self, Solved},
    remedy::{Remedy, shows_schema},
    schema_edits,
    sentences::{Writer, common},
    setup::{Setup, Workbench},
};

/// Low, but not 0, at which repeats of a case would say nothing new.
const LOW_TEMPERATURE: f64 = 0.2;
const LEAST_CAP: u64 = 1_024;

/// Each entry is one candidate: mostly a single remedy.
pub fn for_passes(
    bench: &Workbench,
    setup: &Setup,
    cell: &CellReport,
    solved: &[Solved],
) -> Vec<Vec<Remedy>> {
    let has = |reason: &str| cell.failures.iter().any(|failure| failure.reason == reason);
    let (writer, mode) = (Writer::new(&setup.schema), setup.model.mode);
    let is_told = |text: &String| setup.prompt.text().contains(text.as_str());
    let sentences = writer
        .as_ref()
        .and_then(|writer| writer.for_failures(cell, &bench.campaign.plan.checks))
        .map(|text| {
            text.lines().map(str::to_owned).filter(|line| !is_told(line)).collect::<Vec<_>>().join("\n")
        });
    let sentences = sentences
        .filter(|text| !text.is_empty())
        .map(|text| Remedy::Text("a sentence for each failure", text));
    let fields = writer
        .as_ref()
        .filter(|_| setup.has_schema())
        .and_then(Writer::fields)
        .filter(|fields| !is_told(fields));
    let listed = fields.as_ref().map(|fields| {
        Remedy::Text(
            "the fields in the prompt",
            format!("Answer with one JSON value and nothing else. Use {fields}"),
        )
    });
    let is_shown = shows_schema(&setup.prompt);
    let hidden = fields.filter(|_| is_shown && has(Violation::SCHEMA_ECHO)).map(Remedy::HideSchema);
    let cap = (has("truncated") || has("unclosed_reasoning")).then(|| {
        let used = cell.tokens.map_or(LEAST_CAP, |tokens| tokens.output / cell.counts.trials.max(1));
        Remedy::OutputCap(setup.model.output_cap().unwrap_or(used).saturating_mul(4).max(LEAST_CAP))
    });
    let is_hot = setup
        .model
        .setting("temperature")
        .and_then(Value::as_f64)
        .is_none_or(|value| value > 2.0 * LOW_TEMPERATURE);
    let cooler = is_hot.then_some(Remedy::Temperature(LOW_TEMPERATURE));
    let has_turns = !setup.prompt.messages.is_empty();
    let turns = (!solved.is_empty() && !has_turns)
        .then(|| Remedy::Turns(solved.iter().map(|it| (it.input.clone(), it.answer.clone())).collect()));
    let is_of_form = cell.counts.conformant < cell.counts.trials || cell.counts.trials == 0;
    let example = example::of_schema(&setup.schema)
        .filter(|value| is_of_form && setup.has_schema() && !is_told(&value.to_string()))
        .map(Remedy::Example);
    let other_mode = |other: Mode| {
        (is_of_form && other != mode && setup.schema.tools.is_none()).then_some(Remedy::Mode(other))
    };
    let may_repair = cell.failures.iter().any(|failure| failure.gate.allows_repair(&failure.reason));
    let wording = hidden.clone().or(listed.clone().filter(|_| is_of_form && !is_shown)).or(sentences.clone());
    let together =
        |remedies: &[&Option<Remedy>]| remedies.iter().copied().flatten().cloned().collect::<Vec<_>>();

    let singles = |remedies: Vec<Option<Remedy>>| remedies.into_iter().flatten().map(|remedy| vec![remedy]);
    let mut candidates = Vec::from_iter(singles(vec![other_mode(Mode::Schema), cap.clone(), hidden]));
    candidates.extend(strict_form(setup).filter(|_| mode.sends_schema()).map(|remedy| vec![remedy]));
    // Where nothing passes, one remedy may show no gain without another.
    candidates.extend([
        together(&[&other_mode(Mode::Schema), &wording, &cap]),
        together(&[&wording, &cap, &cooler]),
    ]);
    candidates.extend(singles(vec![sentences, turns, listed, cooler]));
    candidates.extend(others(bench));
    candidates.extend(singles(vec![
        (setup.has_schema() && !is_shown).then_some(Remedy::ShowSchema),
        example,
        (may_repair && setup.repair < Plan::MAX_REPAIRS).then_some(Remedy::Repair(setup.repair + 1)),
        other_mode(Mode::Tool),
    ]));
    if let Some(writer) = writer.filter(|_| setup.has_schema() && (mode.sends_schema() || is_shown)) {
        candidates.extend(singles(sent_forms(setup, cell, &writer)));
    }
    candidates.extend(singles(vec![other_mode(Mode::Json), other_mode(Mode::Prompt)]));
    candidates.retain(|remedies| !remedies.is_empty());
    candidates
}

/// For a set-up that meets `require`.
pub fn for_cost(bench: &Workbench, setup: &Setup) -> Vec<Vec<Remedy>> {
    let mut candidates = others(bench);
    if shows_schema(&setup.prompt) && setup.has_schema() {
        let fields = Writer::new(&setup.schema).and_then(|writer| writer.fields());
        candidates.extend(fields.map(|fields| vec![Remedy::HideSchema(fields)]));
        candidates.extend(setup.model.mode.sends_schema().then(|| vec![Remedy::HideSchema(String::new())]));
    }
    // A model that fails as it is written may do with the provider's help.
    let models =
        candidates.clone().into_iter().filter(|remedies| matches!(remedies[..], [Remedy::Model(..)]));
    candidates.extend(models.map(|model| [model, vec![Remedy::Mode(Mode::Schema)]].concat()));
    candidates.extend([Mode::Schema, Mode::Json, Mode::Prompt].map(|mode| vec![Remedy::Mode(mode)]));
    candidates.extend((setup.repair > 0).then(|| vec![Remedy::Repair(0)]));
    candidates
}

/// The campaign's own models and prompts.
fn others(bench: &Workbench) -> Vec<Vec<Remedy>> {
    let (keys, plan) = (bench.text.keys(), &bench.campaign.plan);
    let models = plan
        .models
        .iter()
        .zip(keys["models"].as_array().into_iter().flatten())
        .filter(|(model, _)| plan.endpoints[model.endpoint].app.is_none());
    let models = models.map(|(model, entry)| Remedy::Model(model.name.clone(), entry.clone()));
    let prompts = plan
        .prompts
        .iter()
        .zip(keys.get("prompts").and_then(Value::as_object).into_iter().flat_map(|all| all.values()));
    models
        .chain(prompts.map(|(prompt, entry)| Remedy::Prompt(prompt.name.clone(), entry.clone())))
        .map(|remedy| vec![remedy])
        .collect()
}

pub fn strict_form(setup: &Setup) -> Option<Remedy> {
    let form =
        accepted_form(&setup.endpoint, &setup.model.id, &setup.sent()).filter(|_| setup.has_schema())?;
    Some(Remedy::SentSchema("a schema that strict mode takes", form))
}

fn sent_forms(setup: &Setup, cell: &CellReport, writer: &Writer) -> Vec<Option<Remedy>> {
    let sent = setup.sent();
    let each = |gate: Option<Gate>, edit: &dyn Fn(&SchemaVersion, &str) -> Option<Value>| {
        let mut edited = None::<SchemaVersion>;
        for failure in common(cell).filter(|failure| gate.is_none_or(|gate| failure.gate == gate)) {
            if let Some(document) = edit(edited.as_ref().unwrap_or(&sent), &failure.path) {
                edited = Some(SchemaVersion::new("sent", document, sent.draft));
            }
        }
        edited.map(|schema| schema.document)
    };
    let describe = |schema: &SchemaVersion, path: &str| {
        schema_edits::described(schema, path, &format!("Must be {}.", writer.describe(path)))
    };
    let forms = [
        ("descriptions in the schema sent", each(None, &describe)),
        ("the failing keys last in the schema sent", each(Some(Gate::Truth), &schema_edits::moved_last)),
        ("closed objects in the schema sent", schema_edits::closed(&sent).filter(|_| cell.has_drifted())),
    ];
    forms.into_iter().map(|(words, form)| Some(Remedy::SentSchema(words, form?))).collect()
}
