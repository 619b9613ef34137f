//! `rules`, `grounded`, `evidence` and `match`: the parts of gate C that hold for every case.

use jiff::Timestamp;
use probity_domain::{Attachment, Case, Checks, Evidence, Grounded, Rule};
use probity_grade::{FieldUse, Matching, Rehearsal, Truth};
use serde_json::Value;

use crate::{
    cases::Cases,
    document::Cursor,
    error::{Result, quoted, suggest},
    fields::Fields,
    file::{CampaignFile, ID},
    matching,
    source::Place,
    values,
};

const CORRECT_THE_RULE: &str = "as it is, the rule would count against every answer; correct it";

#[derive(Default)]
pub(crate) struct LoadedChecks {
    pub checks: Checks,
    uses: Vec<Use>,
    rules: Vec<LoadedRule>,
    /// Set where the file has `match`, with whether the contract is a set of tools.
    matching: Option<(Place, bool)>,
}

struct LoadedRule {
    name: String,
    rehearsal: Rehearsal,
    place: Place,
}

/// A check's need for a variable of the cases.
struct Use {
    variable: String,
    place: Place,
    need: Need,
}

enum Need {
    EveryCase,
    /// A rule may reach the variable for some cases only.
    SomeCase,
    /// The rule asks whether it is there, or reads the `id` that every case is given.
    Optional,
}

impl LoadedChecks {
    pub(crate) fn read(file: &CampaignFile, root: Cursor, fields: &Fields) -> Result<Self> {
        let mut loaded = Self::default();
        let field = |path: &str, place: Place| {
            fields.check(path.trim()).map_err(|error| place.blame(error))?;
            Ok(path.trim().to_owned())
        };
        for (name, at) in root.get("rules").into_iter().flat_map(Cursor::entries) {
            if let Some(expression) = file.rules.get(name) {
                loaded.add_rule(name, expression, at, fields)?;
            }
        }
        for (path, at) in root.get("grounded").into_iter().flat_map(Cursor::entries) {
            if let Some(source) = file.grounded.get(path) {
                let grounded =
                    Grounded { field: field(path, at.key_place())?, source: loaded.source(source, at)? };
                loaded.checks.grounded.push(grounded);
            }
        }
        for (entry, at) in file.evidence.iter().zip(root.near("evidence").items()) {
            let evidence = Evidence {
                value: field(&entry.value, at.near("value").place())?,
                quote: field(&entry.quote, at.near("quote").place())?,
                source: loaded.source(&entry.source, at.near("source"))?,
            };
            loaded.checks.evidence.push(evidence);
        }
        if file.matching.is_some() {
            loaded.checks.matching = matching::read(root.near("match"), fields)?;
            loaded.matching = Some((root.near("match").key_place(), fields.tools().is_some()));
        }
        Ok(loaded)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.uses.iter().map(|used| used.variable.as_str())
    }

    pub(crate) fn check_cases(&self, cases: &Cases) -> Result<()> {
        let now = Timestamp::now();
        let matching = Matching::compile(&self.checks.matching).unwrap_or_default();
        let count = if self.uses.is_empty() && self.rules.is_empty() && matching.is_exact() {
            0
        } else {
            cases.file.len()
        };
        for (position, case) in cases.iter().take(count).enumerate() {
            let (case, place) = (case?, cases.describe(position));
            self.uses.iter().try_for_each(|used| used.check_case(&case, place.as_deref(), cases))?;
            if let Some((at, has_tools)) = &self.matching
                && let Some(cause) = matching.obstacle(&case, *has_tools)
            {
                return Err(at.error(
                    format!("case {}: {cause}", quoted(&case.id)),
                    "split the document, or match this list in order",
                ));
            }
            if let Some(place) = place {
                self.rules.iter().try_for_each(|rule| rule.check_case(&case, &place, now))?;
            }
        }
        Ok(())
    }

    fn add_rule(&mut self, name: &str, expression: &str, at: Cursor, fields: &Fields) -> Result<()> {
        let name = values::name(name, "a rule's name", &at.key_place())?;
        if self.checks.rules.iter().any(|rule| rule.name == name) {
            return Err(at.key_error(format!("two rules are named {}", quoted(&name)), "rename one"));
        }
        let rule = Rule { name: name.clone(), expression: expression.trim().to_owned() };
        let blame = |message: &str, help: &str| at.error(format!("rule {}: {message}", quoted(&name)), help);
        let invalid = |message: String| {
            let help = "a rule is CEL over `output`, `case` and `now`, such as `output.amount == null || output.amount > 0`";
            blame(&message, help)
        };
        Truth::compile(&Checks { rules: vec![rule.clone()], ..Checks::default() })
            .map_err(|error| invalid(error.message))?;
        let rehearsal =
            Rehearsal::of(&rule.expression, &fields.contracts().collect::<Vec<_>>()).map_err(invalid)?;
        for FieldUse { path, .. } in &rehearsal.fields {
            if path.is_empty() || fields.is_declared(path) || fields.check(path).is_ok() {
                continue;
            }
            // Asking for a key that the schema only allows is sound, unless it looks like a misspelling of another.
            let is_tested =
                rehearsal.fields.iter().any(|used| used.is_tested && path.starts_with(&used.path));
            if !(is_tested && fields.is_possible(path)) || fields.misspelt(path).is_some() {
                let fault = fields.unknown(path);
                return Err(blame(&fault.message, &fault.help));
            }
        }
        if !rehearsal.reads_case {
            rehearsal
                .run(&Case::default(), Timestamp::now())
                .map_err(|cause| blame(&cause, CORRECT_THE_RULE))?;
        }
        self.uses.extend(rehearsal.variables.iter().map(|variable| Use {
            variable: variable.clone(),
            place: at.place(),
            need: if rehearsal.tests_case || variable == ID { Need::Optional } else { Need::SomeCase },
        }));
        self.checks.rules.push(rule);
        self.rules.push(LoadedRule { name, rehearsal, place: at.place() });
        Ok(())
    }

    fn source(&mut self, written: &str, at: Cursor) -> Result<String> {
        let variable = values::name(written, "a variable's name", &at.place())?;
        self.uses.push(Use { variable: variable.clone(), place: at.place(), need: Need::EveryCase });
        Ok(variable)
    }
}

impl Use {
    fn check_case(&self, case: &Case, case_place: Option<&str>, cases: &Cases) -> Result<()> {
        let Self { variable, place, need } = self;
        let is_lacking = match need {
            Need::EveryCase => case.variable(variable).as_deref().is_none_or(Value::is_null),
            Need::SomeCase => {
                !cases.file.variables.contains(variable) && (variable != Case::INPUT || !cases.has_messages)
            }
            Need::Optional => false,
        };
        if matches!(need, Need::EveryCase) && !Attachment::all_in(case.variables.get(variable)).is_empty() {
            let message = format!(
                "{} of case {} is an image or a PDF, in which no text can be looked for",
                quoted(variable),
                quoted(&case.id)
            );
            return Err(
                place.error(message, "give the case its text in another variable, and name that here")
            );
        }
        if !is_lacking {
            return Ok(());
        }
        let Some(case_place) = case_place else {
            let message =
                format!("{} is a variable of a case, and the campaign has no `cases`", quoted(variable));
            return Err(place.error(message, "add `cases`, and give each one this variable"));
        };
        let names: Vec<_> = case.variables.keys().filter(|name| *name != variable).collect();
        let advice =
            if names.is_empty() { String::new() } else { format!("; or {}", suggest(variable, &names)) };
        Err(place.error(
            format!("case {} ({case_place}) has no variable {}", quoted(&case.id), quoted(variable)),
            format!("give every case this variable{advice}"),
        ))
    }
}

impl LoadedRule {
    fn check_case(&self, case: &Case, case_place: &str, now: Timestamp) -> Result<()> {
        // To a rule that reads no variable, cases differ only in the nulls that they expect.
        if !self.rehearsal.reads_case && !case.expect.values().any(Value::is_null) {
            return Ok(());
        }
        self.rehearsal.run(case, now).map_err(|cause| {
            let (rule, case) = (quoted(&self.name), quoted(&case.id));
            self.place.error(
                format!("rule {rule} cannot judge case {case} ({case_place}): {cause}"),
                "correct the rule or the case; a table's variables are always text",
            )
        })
    }
}
