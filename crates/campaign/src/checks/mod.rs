//! `rules`, `grounded` and `evidence`: the parts of gate C that hold for every case.

mod mentions;

use probity_domain::{Checks, Evidence, Grounded, Rule};
use probity_grade::Truth;

use self::mentions::members;
use crate::{
    cases::{Cases, ID},
    document::Cursor,
    error::{Result, quoted, suggest},
    fields::Fields,
    file::CampaignFile,
    source::Place,
    values,
};

#[derive(Default)]
pub(crate) struct LoadedChecks {
    pub checks: Checks,
    uses: Vec<Use>,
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
    pub(crate) fn read(
        file: &CampaignFile,
        root: Cursor,
        fields: &Fields,
        warnings: &mut Vec<String>,
    ) -> Result<Self> {
        let mut loaded = Self::default();
        let field = |path: &str, place: Place| {
            fields.check(path.trim()).map_err(|fault| place.error(fault.message, fault.help))?;
            Ok(path.trim().to_owned())
        };
        for (name, at) in root.get("rules").into_iter().flat_map(Cursor::entries) {
            if let Some(expression) = file.rules.get(name) {
                loaded.add_rule(name, expression, at, fields, warnings)?;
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
        Truth::compile(&loaded.checks).map_err(|error| {
            let rules = root.near("rules");
            let at = rules.entries().find(|(name, _)| name.trim() == error.rule).map_or(rules, |(_, at)| at);
            at.error(
                format!("rule {}: {}", quoted(&error.rule), error.message),
                "a rule is CEL over `output`, `case` and `now`, such as `output.amount == null || output.amount > 0`",
            )
        })?;
        Ok(loaded)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = &str> {
        self.uses.iter().map(|used| used.variable.as_str())
    }

    pub(crate) fn check_cases(&self, cases: &Cases) -> Result<()> {
        for Use { variable, place, need } in &self.uses {
            let mut lacking =
                cases.cases.iter().enumerate().filter(|(_, case)| !case.variables.contains_key(variable));
            let lacking = match need {
                Need::EveryCase => lacking.next(),
                Need::SomeCase if lacking.clone().count() == cases.cases.len() => lacking.next(),
                Need::SomeCase | Need::Optional => None,
            };
            let Some((position, case)) = lacking else { continue };
            let Some(case_place) = cases.places.get(position) else {
                let message =
                    format!("{} is a variable of a case, and the campaign has no `cases`", quoted(variable));
                return Err(place.error(message, "add `cases`, and give each one this variable"));
            };
            let names: Vec<_> = case.variables.keys().map(String::as_str).collect();
            let advice =
                if names.is_empty() { String::new() } else { format!("; or {}", suggest(variable, &names)) };
            return Err(place.error(
                format!(
                    "case {} ({}) has no variable {}",
                    quoted(&case.id),
                    case_place.describe(),
                    quoted(variable)
                ),
                format!("give every case this variable{advice}"),
            ));
        }
        Ok(())
    }

    fn add_rule(
        &mut self,
        name: &str,
        expression: &str,
        at: Cursor,
        fields: &Fields,
        warnings: &mut Vec<String>,
    ) -> Result<()> {
        let name = values::name(name, "a rule's name", &at.key_place())?;
        if self.checks.rules.iter().any(|rule| rule.name == name) {
            return Err(at.key_place().error(format!("two rules are named {}", quoted(&name)), "rename one"));
        }
        // A key with a dot or a bracket in it would be taken for a longer path.
        let keys = members(expression, "output").into_iter().filter(|key| !key.contains(['.', '[']));
        for key in keys.filter(|key| !fields.is_declared(key)) {
            let fault = fields.unknown(key);
            let message = format!("rule {}: {}", quoted(&name), fault.message);
            if !fields.is_possible(key) {
                return Err(at.error(message, fault.help));
            }
            warnings.push(at.place().warning(format!("{message}; {}", fault.help)));
        }
        let is_guarded = ["has(case", "in case", ".?", "[?"].iter().any(|guard| expression.contains(guard));
        self.uses.extend(members(expression, "case").into_iter().map(|variable| Use {
            variable: variable.to_owned(),
            place: at.place(),
            need: if is_guarded || variable == ID { Need::Optional } else { Need::SomeCase },
        }));
        self.checks.rules.push(Rule { name, expression: expression.trim().to_owned() });
        Ok(())
    }

    fn source(&mut self, written: &str, at: Cursor) -> Result<String> {
        let variable = values::name(written, "a variable's name", &at.place())?;
        self.uses.push(Use { variable: variable.clone(), place: at.place(), need: Need::EveryCase });
        Ok(variable)
    }
}
