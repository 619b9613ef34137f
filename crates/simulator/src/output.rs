//! Draws what a simulated model says.

use std::collections::BTreeMap;

use rand::{Rng, RngExt, SeedableRng, rngs::Xoshiro256PlusPlus};
use serde_json::{Value, json};

use crate::{Behaviour, Failure, Wrapping, question::Question, ticket};

const NO_JSON: &str = "I would be glad to help. Could you tell me more about the problem?";

#[derive(Debug, PartialEq)]
pub struct Output {
    pub text: String,
    pub intent: Intent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    Pass,
    Fail(Failure),
    Verbatim,
}

/// A generator of its own for each list of numbers, so that no draw depends on the draws before it.
pub fn generator(numbers: &[u64]) -> impl Rng + use<> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    for number in numbers {
        rng = Xoshiro256PlusPlus::seed_from_u64(rng.next_u64() ^ number);
    }
    rng
}

/// The answer that follows `answered` earlier ones.
pub fn draw(behaviour: &Behaviour, answered: u64, question: &Question, rng: &mut impl Rng) -> Output {
    let scripts_repairs = behaviour.repair_rate.is_some() || !behaviour.repair_outputs.is_empty();
    let (outputs, pass_rate) = match question.is_repair && scripts_repairs {
        true => (&behaviour.repair_outputs, behaviour.repair_rate.unwrap_or(behaviour.pass_rate)),
        false => (&behaviour.outputs, behaviour.pass_rate),
    };
    if let Some(turn) = answered.checked_rem(outputs.len() as u64) {
        return Output { text: outputs[turn as usize].clone(), intent: Intent::Verbatim };
    }
    let passes = rng.random::<f64>() < pass_rate;
    let failure = weighted(&behaviour.failures, rng).unwrap_or(Failure::NoJson);
    let wrapping =
        weighted(&behaviour.wrappings, rng).filter(|_| question.tool.is_none()).unwrap_or(Wrapping::Bare);
    let answer =
        if behaviour.answer == *ticket::DEFAULT { ticket::draw(rng) } else { behaviour.answer.clone() };
    if passes {
        return Output { text: wrap(answer.to_string(), wrapping), intent: Intent::Pass };
    }
    match spoil(answer, failure, wrapping, rng) {
        Some(text) => Output { text, intent: Intent::Fail(failure) },
        None => Output { text: NO_JSON.to_owned(), intent: Intent::Fail(Failure::NoJson) },
    }
}

fn weighted<T: Copy>(weights: &BTreeMap<T, f64>, rng: &mut impl Rng) -> Option<T> {
    let positive = || weights.iter().filter(|(_, weight)| **weight > 0.0);
    let mut point = rng.random::<f64>() * positive().map(|(_, weight)| weight).sum::<f64>();
    positive().find_map(|(item, weight)| {
        point -= weight;
        (point < 0.0).then_some(*item)
    })
}

fn wrap(json: String, wrapping: Wrapping) -> String {
    match wrapping {
        Wrapping::Bare => json,
        Wrapping::Fenced => format!("```json\n{json}\n```"),
        Wrapping::Prose => format!("Here is what you asked for: {json} Let me know if you need more."),
    }
}

/// `None` where the reply is to hold no JSON, or the answer has no field to spoil.
fn spoil(answer: Value, failure: Failure, wrapping: Wrapping, rng: &mut impl Rng) -> Option<String> {
    if failure == Failure::Refusal {
        return Some("I'm sorry, but I can't help with that.".into());
    }
    let text = answer.to_string();
    let Value::Object(mut fields) = answer else { return None };
    let place = rng.random_range(0..fields.len().max(1));
    let (name, value) = fields.iter().nth(place).map(|(name, value)| (name.clone(), value.clone()))?;
    match failure {
        Failure::NoJson | Failure::Refusal => return None,
        Failure::Truncated | Failure::GenerationFailed => {
            return Some(text[..text.floor_char_boundary(text.len() * 2 / 3)].to_owned());
        }
        Failure::TrailingComma => return Some(wrap(format!("{},}}", text.strip_suffix('}')?), wrapping)),
        Failure::MissingField => fields.shift_remove(&name),
        Failure::RenamedField => {
            fields.shift_remove(&name);
            fields.shift_insert(place, renamed(&name), value)
        }
        Failure::ExtraField => fields.insert("confidence_note".into(), json!("fairly sure")),
        Failure::WrongType if value.is_string() => fields.insert(name, json!(42)),
        Failure::WrongType => fields.insert(name, json!(value.to_string())),
        Failure::BadValue if value.is_string() => fields.insert(name, json!("N/A")),
        Failure::BadValue if value.is_number() => fields.insert(name, json!(-1)),
        Failure::BadValue => fields.insert(name, Value::Null),
    };
    Some(wrap(Value::Object(fields).to_string(), wrapping))
}

/// `ticket_id` becomes `TicketId`.
fn renamed(name: &str) -> String {
    let letters = name.split('_').flat_map(|word| word.chars().enumerate());
    let pascal: String = letters.map(|(at, c)| if at == 0 { c.to_ascii_uppercase() } else { c }).collect();
    if pascal == name { format!("{name}_value") } else { pascal }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn outputs(behaviour: &Behaviour, seed: u64, count: u64) -> Vec<Output> {
        (0..count)
            .map(|nth| draw(behaviour, nth, &Question::default(), &mut generator(&[seed, 0, nth])))
            .collect()
    }

    #[test]
    fn an_answer_conforms_exactly_when_it_is_meant_to() {
        let schema = jsonschema::validator_for(&ticket::ticket_schema()).unwrap();
        let mut failures = BTreeSet::new();
        for output in outputs(&Behaviour { pass_rate: 0.5, ..Behaviour::default() }, 1, 1000) {
            let conforms = serde_json::from_str(&output.text).is_ok_and(|answer| schema.is_valid(&answer));
            assert_eq!(conforms, output.intent == Intent::Pass, "{output:?}");
            if let Intent::Fail(failure) = output.intent {
                failures.insert(failure);
            }
        }
        assert_eq!(failures, Failure::ALL.into());
    }

    #[test]
    fn rates_and_weights_are_kept() {
        let behaviour = Behaviour {
            pass_rate: 0.8,
            failures: [(Failure::Truncated, 1.0), (Failure::Refusal, 0.0)].into(),
            wrappings: [(Wrapping::Bare, 3.0), (Wrapping::Fenced, 1.0)].into(),
            ..Behaviour::default()
        };
        let (passed, failed): (Vec<_>, Vec<_>) =
            outputs(&behaviour, 2, 5000).into_iter().partition(|output| output.intent == Intent::Pass);
        assert!(passed.len().abs_diff(4000) < 100, "{}", passed.len());
        assert!(passed.iter().filter(|output| output.text.starts_with("```")).count().abs_diff(1000) < 100);
        assert!(failed.iter().all(|output| output.intent == Intent::Fail(Failure::Truncated)));
    }

    #[test]
    fn the_seed_decides_the_answers_and_they_vary() {
        let behaviour = Behaviour::default();
        assert_eq!(outputs(&behaviour, 1, 20), outputs(&behaviour, 1, 20));
        let both = [1, 2].into_iter().flat_map(|seed| outputs(&behaviour, seed, 20));
        assert_eq!(both.map(|output| output.text).collect::<BTreeSet<_>>().len(), 40);
    }

    #[test]
    fn failures_are_derived_from_the_given_answer() {
        for (answer, failure, text) in [
            (json!({"net_sum": 3}), Failure::TrailingComma, r#"{"net_sum":3,}"#),
            (json!({"net_sum": 3}), Failure::RenamedField, r#"{"NetSum":3}"#),
            (json!({"net_sum": 3}), Failure::WrongType, r#"{"net_sum":"3"}"#),
            (json!({"net_sum": 3}), Failure::BadValue, r#"{"net_sum":-1}"#),
            (json!({"é": "ééé"}), Failure::Truncated, r#"{"é":"é"#),
            (
                json!(123),
                Failure::Truncated,
                "I would be glad to help. Could you tell me more about the problem?",
            ),
        ] {
            let failures = [(failure, 1.0)].into();
            let behaviour = Behaviour { pass_rate: 0.0, answer, failures, ..Behaviour::default() };
            assert_eq!(outputs(&behaviour, 0, 1)[0].text, text);
        }
    }

    #[test]
    fn given_outputs_are_cycled_verbatim() {
        let behaviour = Behaviour { outputs: vec!["a\0".into(), String::new()], ..Behaviour::default() };
        let texts: Vec<_> = outputs(&behaviour, 0, 3).into_iter().map(|output| output.text).collect();
        assert_eq!(texts, ["a\0", "", "a\0"]);
    }
}
