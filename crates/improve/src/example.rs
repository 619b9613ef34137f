//! Examples for a prompt: an answer that is made up from the schema, and cases that are answered already.

use std::io;

use probity_campaign::CaseFile;
use probity_domain::{Answer, Case, Checks, Outcome, Role, SchemaVersion, Wrapping};
use probity_grade::{Contract, Standard, Truth};
use probity_prompt::Template;
use probity_report::ExportedTrial;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Value, json};

use crate::{cases, setup::Setup};

const MAX_VALUES: usize = 200;
const MAX_DEPTH: usize = 12;
const MAX_REPEATS: u32 = 64;
/// Every call would pay for a longer one.
const MAX_TURN_BYTES: usize = 4_000;
/// How each made-up free text starts.
const FREE_TEXT: &str = "example of ";

/// `None` where this finds none that conforms.
pub fn of_schema(schema: &SchemaVersion) -> Option<Value> {
    let value = Maker { root: &schema.document, room: MAX_VALUES }.value(&schema.document, "text", 0)?;
    passes(&value, schema, &Checks::default(), &Case::default()).then_some(value)
}

fn passes(value: &Value, schema: &SchemaVersion, checks: &Checks, case: &Case) -> bool {
    let (Ok(contract), Ok(truth)) = (Contract::compile(schema), Truth::compile(checks)) else { return false };
    let standard = Standard {
        contract: &contract,
        truth: &truth,
        accept: Wrapping::ALL,
        case,
        now: jiff::Timestamp::now(),
    };
    probity_grade::grade(&Answer::of(value.to_string()), &standard).outcome() == Outcome::Passed
}

/// An answer that only repeats the example conforms, and is of no use.
pub fn is_copied(example: &Value, passed: &[ExportedTrial]) -> bool {
    let is_copy = |trial: &&ExportedTrial| {
        trial.output.as_ref().is_some_and(|output| output.contains(&format!("\"{FREE_TEXT}")))
    };
    let is_same = |trial: &ExportedTrial| trial.output.as_deref().and_then(json_in).as_ref() == Some(example);
    passed.iter().filter(is_copy).count() * 10 > passed.len()
        || passed.len() >= 4 && passed.iter().all(is_same)
}

fn json_in(output: &str) -> Option<Value> {
    serde_json::from_str(output.get(output.find(['{', '['])?..=output.rfind(['}', ']'])?)?).ok()
}

struct Maker<'a> {
    root: &'a Value,
    room: usize,
}

impl Maker<'_> {
    fn value(&mut self, schema: &Value, key: &str, depth: usize) -> Option<Value> {
        self.room = self.room.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
        let first = |list: &Value| {
            list.as_array()?.iter().find(|it| !it.is_null() && *it != "null" && it["type"] != "null").cloned()
        };
        if let Some(listed) = schema.get("const").cloned().or_else(|| first(&schema["enum"])) {
            return Some(listed);
        }
        let target = schema["$ref"].as_str().and_then(|to| self.root.pointer(to.strip_prefix('#')?)).cloned();
        if let Some(inner) =
            target.or_else(|| ["anyOf", "oneOf", "allOf"].iter().find_map(|keyword| first(&schema[keyword])))
        {
            return self.value(&inner, key, depth + 1);
        }
        let kind = first(&schema["type"]).unwrap_or_else(|| schema["type"].clone());
        Some(match (kind.as_str(), schema["properties"].as_object()) {
            (_, Some(properties)) => properties
                .iter()
                .map(|(key, inner)| Some((key, self.value(inner, key, depth + 1)?)))
                .collect::<Option<_>>()?,
            (Some("array"), _) => (0..schema["minItems"].as_u64().unwrap_or(1).max(1))
                .map(|_| self.value(&schema["items"], key, depth + 1))
                .collect::<Option<_>>()?,
            (Some("integer" | "number"), _) => {
                ["minimum", "maximum"].iter().find_map(|limit| schema.get(limit).cloned()).unwrap_or(json!(1))
            }
            (Some("boolean"), _) => true.into(),
            (Some("object"), _) => json!({}),
            _ => match (schema["pattern"].as_str(), schema["format"].as_str()) {
                (Some(pattern), _) => matching(pattern)?.into(),
                (_, Some("date")) => "2001-02-03".into(),
                (_, Some("date-time")) => "2001-02-03T04:05:06Z".into(),
                (_, Some("email")) => "name@example.com".into(),
                (_, Some("uri")) => "https://example.com".into(),
                _ => format!("{FREE_TEXT}{key}").into(),
            },
        })
    }
}

/// A short text that matches.
pub fn matching(pattern: &str) -> Option<String> {
    fn write(part: &Hir, text: &mut String) -> Option<()> {
        match part.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => *text += str::from_utf8(&literal.0).ok()?,
            HirKind::Class(Class::Unicode(class)) => {
                let has = |character: &char| {
                    class.ranges().iter().any(|range| (range.start()..=range.end()).contains(character))
                };
                let usual: Vec<_> = ('1'..='9').chain('A'..='Z').chain('a'..='z').filter(has).collect();
                text.push(
                    *usual.get(text.len() % usual.len().max(1)).unwrap_or(&class.ranges().first()?.start()),
                );
            }
            HirKind::Class(Class::Bytes(_)) => return None,
            HirKind::Repetition(repeat) => (0..repeat.min).try_for_each(|_| {
                write(&repeat.sub, text)
                    .filter(|()| text.len() <= MAX_REPEATS as usize && repeat.min <= MAX_REPEATS)
            })?,
            HirKind::Capture(group) => write(&group.sub, text)?,
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| write(part, text))?,
            HirKind::Alternation(options) => write(options.first()?, text)?,
        }
        Some(())
    }
    let mut text = String::new();
    write(&regex_syntax::parse(pattern).ok()?, &mut text)?;
    (!text.is_empty() && !text.contains(char::is_control)).then_some(text)
}

/// A case with a right answer, to show as two turns.
pub struct Solved {
    pub case: Case,
    pub input: String,
    pub answer: String,
}

/// From the cases that the search may see: by their labels where those make a whole answer, and else by an answer that
/// passed. They leave the race, which keeps a case like each of them.
pub fn solved(
    setup: &Setup,
    checks: &Checks,
    search: &CaseFile,
    passed: &[ExportedTrial],
) -> io::Result<Vec<Solved>> {
    const LOOKED_AT: usize = 200;
    let template = Template::compile(&setup.prompt)
        .ok()
        .filter(|_| !setup.prompt.user.is_empty() && !setup.prompt.continued && setup.has_schema());
    let Some(template) = template else { return Ok(Vec::new()) };
    let (all, mut chosen) =
        (search.iter().take(LOOKED_AT).collect::<io::Result<Vec<_>>>()?, Vec::<Solved>::new());
    let solve = |case: &Case| {
        let labelled = Some(Value::from(case.expect.clone()))
            .filter(|it| !case.expect.is_empty() && passes(it, &setup.schema, checks, case));
        let answer = labelled
            .or_else(|| json_in(passed.iter().find(|trial| trial.case == case.id)?.output.as_deref()?))?
            .to_string();
        let prompt =
            template.render(&setup.schema, case).ok().filter(|prompt| prompt.files().next().is_none())?;
        let input = prompt.messages.iter().rfind(|message| message.role == Role::User)?.text();
        (input.len() + answer.len() <= MAX_TURN_BYTES).then(|| Solved { case: case.clone(), input, answer })
    };
    // First one of each pattern of nulls, and then any.
    for wants_new_pattern in [true, false] {
        for case in &all {
            let is_alike = |other: &Case| cases::nulls(other) == cases::nulls(case);
            let taken = chosen.iter().filter(|it| is_alike(&it.case)).count();
            let is_spare = all.iter().filter(|other| is_alike(other)).count() > taken + 1;
            let is_new =
                chosen.iter().all(|it| it.case.input() != case.input()) && (taken == 0 || !wants_new_pattern);
            if chosen.len() < (all.len() / 4).min(3) && is_spare && is_new {
                chosen.extend(solve(case));
            }
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use probity_domain::Draft;

    use super::*;

    #[test]
    fn a_made_up_answer_conforms_or_there_is_none() {
        let of = |schema| of_schema(&SchemaVersion::new("default", schema, Draft::default()));
        let item = json!({"properties": {"id": {"pattern": r"^(TCK|BUG)-\d{4,}$"}, "day": {"type": ["null", "string"], "format": "date"}}});
        let schema = json!({"properties": {"items": {"type": "array", "items": {"$ref": "#/$defs/item"}}, "note": {}}, "$defs": {"item": item}});
        assert_eq!(
            of(schema),
            Some(json!({"items": [{"id": "TCK-5678", "day": "2001-02-03"}], "note": "example of note"}))
        );
        assert_eq!(of(json!({"properties": {"next": {"$ref": "#"}}})), None);
        assert_eq!(of(json!({"properties": {"a": {"type": "string", "maxLength": 2}}})), None);
        assert_eq!(matching("^((a{60}){60}){60}$"), None);
    }
}
