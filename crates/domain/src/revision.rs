//! A revision is a fingerprint of everything that shapes a cell's request or its grade. Results with
//! different revisions are never pooled. Names, prices and the order of cases are left out.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::{Checks, Plan, SchemaVersion, Wrapping, fingerprint::fingerprint, named_enum};

const PART_DIGITS: usize = 12;
/// Raise it in any release that grades some answer differently, with [`Plan::VERSION`], so that no series shows that
/// as a change in the model. The revisions of 0.1.0 lack this part.
const GRADING: &str = "g2";

named_enum! {
    /// The parts of a revision, in its order, so that a chart can say what was edited.
    pub enum Part {
        /// The endpoint, model, mode and parameters, or an app's definition.
        Model,
        Prompt,
        Schema,
        Cases,
        /// What an answer is held to beyond its schema.
        Checks,
        /// Probity's own rules, which an upgrade can change.
        Grading,
    }
}

impl Part {
    pub fn changed(before: &str, after: &str) -> Vec<Self> {
        let differs =
            |position| before != after && before.split('-').nth(position) != after.split('-').nth(position);
        (0..).zip(Self::ALL).filter(|(position, _)| differs(*position)).map(|(_, part)| *part).collect()
    }
}

/// False for a run that an earlier release started, whose trials a resume may have graded both ways.
pub fn has_current_grading(revision: &str) -> bool {
    revision.rsplit('-').next() == Some(GRADING)
}

/// The revision of answers that were graded without being asked for here. `origin` stands for all that
/// shaped their requests.
pub fn graded_revision(
    origin: &str,
    schema: &SchemaVersion,
    cases: &str,
    accept: &[Wrapping],
    checks: &Checks,
) -> String {
    let origin = fingerprint(&origin);
    revision(&origin, &origin, schema, None, cases, &fingerprint(&(accept, checks)))
}

impl Plan {
    /// One for each cell.
    pub fn revisions(&self) -> Vec<String> {
        let (cases, checks) = (&self.cases.fingerprint, fingerprint(&(&self.accept, &self.checks)));
        let revisions = self.cells().map(|cell| {
            let (model, endpoint) = (&self.models[cell.model], self.endpoint_of(cell.model));
            let (schema, prompt) = (&self.schemas[cell.schema], &self.prompts[cell.prompt]);
            if let Some(app) = &endpoint.app {
                // An app is sent no prompt, so its series outlives an edit to one.
                let app = fingerprint(&(app.definition(), &endpoint.base_url, &endpoint.headers, &model.id));
                return revision(&app, &fingerprint(&()), schema, None, cases, &checks);
            }
            let streamed = model.stream;
            let model = fingerprint(&(
                endpoint.api,
                endpoint.provider,
                &endpoint.base_url,
                &endpoint.headers,
                &model.id,
                model.mode,
                BTreeMap::from_iter(&model.params),
            ));
            let model = if streamed { fingerprint(&(model, "stream")) } else { model };
            let prompt = match prompt.messages.is_empty() && !prompt.continued {
                true => fingerprint(&(&prompt.system, &prompt.user)),
                false => fingerprint(&(&prompt.system, &prompt.user, &prompt.messages, prompt.continued)),
            };
            revision(&model, &prompt, schema, self.sent_form(cell), cases, &checks)
        });
        revisions.collect()
    }
}

/// Takes fingerprints, but for the schema and the form in which it is sent.
fn revision(
    model: &str,
    prompt: &str,
    schema: &SchemaVersion,
    sent: Option<&Value>,
    cases: &str,
    checks: &str,
) -> String {
    let schema = match (&schema.tools, &schema.code) {
        (None, None) if sent.is_some() => fingerprint(&(&schema.document, schema.draft, sent)),
        (None, None) => fingerprint(&(&schema.document, schema.draft)),
        (None, Some(code)) => fingerprint(&(&schema.document, schema.draft, &code.fingerprint, sent)),
        (Some(tools), _) => fingerprint(&(&schema.document, schema.draft, tools)),
    };
    [model, prompt, &schema, cases, checks].map(|part| &part[..PART_DIGITS]).join("-") + "-" + GRADING
}

#[cfg(test)]
mod tests {
    use serde_json::{Map, json};

    use super::*;
    use crate::{Api, Case, CaseSet, Draft, Endpoint, Mode, Price};

    fn plan() -> Plan {
        let schema = json!({"properties": {"a": {}, "b": {}}});
        let mut plan = Plan::single(Endpoint::new("lab", Api::Openai, "http://lab/v1"), "m", schema, "Go");
        plan.cases = cases(&["x", "y"]);
        plan
    }

    fn cases(ids: &[&str]) -> CaseSet {
        let case = |id: &&str| Case {
            id: id.to_string(),
            variables: Map::from_iter([("text".into(), json!(id))]),
            ..Case::default()
        };
        CaseSet::of(&Vec::from_iter(ids.iter().map(case)))
    }

    type Edit = fn(&mut Plan);

    fn revision_after(edit: Edit) -> Vec<String> {
        let mut plan = plan();
        edit(&mut plan);
        plan.revisions()
    }

    #[test]
    fn whatever_shapes_the_request_or_grade_starts_a_new_revision() {
        let edits: [Edit; 14] = [
            |plan| plan.schemas[0].sent = Some(json!({})),
            |plan| plan.prompts[0].messages.push(json!({"role": "user", "content": "More"})),
            |plan| plan.prompts[0].continued = true,
            |plan| {
                plan.schemas[0].tools = Some(crate::Toolset { tools: Vec::new(), choice: Default::default() })
            },
            |plan| plan.endpoints[0].base_url.push('2'),
            |plan| plan.models[0].id.push('2'),
            |plan| plan.models[0].mode = Mode::Tool,
            |plan| plan.models[0].stream = true,
            |plan| drop(plan.models[0].params.insert("temperature".into(), json!(0))),
            |plan| plan.prompts[0].user.push('!'),
            |plan| plan.schemas[0].document = json!({"properties": {"b": {}, "a": {}}}),
            |plan| plan.schemas[0].draft = Draft::Draft7,
            |plan| plan.cases = cases(&["x"]),
            |plan| plan.accept = vec![Wrapping::Bare],
        ];
        for (position, edit) in edits.into_iter().enumerate() {
            assert_ne!(revision_after(edit), plan().revisions(), "edit {position}");
        }
    }

    #[test]
    fn bookkeeping_edits_keep_the_revision() {
        let edits: [Edit; 4] = [
            |plan| plan.cases = cases(&["y", "x"]),
            |plan| plan.trials = 500,
            |plan| plan.models[0].price = Some(Price { input: 1.0, ..Price::default() }),
            |plan| plan.endpoints[0].ceilings.rpm = Some(5),
        ];
        for (position, edit) in edits.into_iter().enumerate() {
            assert_eq!(revision_after(edit), plan().revisions(), "edit {position}");
        }
    }

    #[test]
    fn revisions_change_only_with_the_grading_as_stored_series_depend_on_them() {
        let plan = plan();
        let graded =
            graded_revision("log", &plan.schemas[0], &plan.cases.fingerprint, &plan.accept, &plan.checks);
        assert_eq!(plan.revisions(), ["b0b4f8a8decd-b431b391ae8f-ded9d0477b57-b564ef6c877c-a1edda2b2be4-g2"]);
        assert_eq!(graded, "2ce5a984f81a-2ce5a984f81a-ded9d0477b57-b564ef6c877c-a1edda2b2be4-g2");
    }

    #[test]
    fn a_revision_tells_which_part_was_edited() {
        let edited = revision_after(|plan| plan.prompts[0].user.push('!'));
        assert_eq!(Part::changed(&plan().revisions()[0], &edited[0]), [Part::Prompt]);
        let of_first_release = "b0b4f8a8decd-b431b391ae8f-ded9d0477b57-b564ef6c877c-a1edda2b2be4";
        assert_eq!(Part::changed(of_first_release, &plan().revisions()[0]), [Part::Grading]);
    }
}
