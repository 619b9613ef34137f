//! Says what might stop a cell's failures.

use probity_domain::{Gate, Violation};

use crate::{CellReport, Failure, Rename};

/// First for common failures that a setting causes, as those are the cheapest to mend. Then for the commonest other
/// failure of form and of truth, as mending one leaves the other.
pub(crate) fn of(cell: &CellReport, schema_mode_tried: bool) -> Option<String> {
    let commonest = cell.failures.first()?;
    let (of_set_up, others): (Vec<_>, Vec<_>) =
        cell.failures.iter().partition(|failure| is_of_set_up(failure));
    let of_set_up = of_set_up.into_iter().filter(|failure| failure.count * 4 >= commonest.count);
    let is_untrue = |failure: &Failure| failure.gate == Gate::Truth;
    let first = others.first().copied();
    let second = others.iter().copied().find(|failure| Some(is_untrue(failure)) != first.map(is_untrue));
    let chosen = of_set_up.chain(first).chain(second).take(3);
    let near_miss = cell.near_miss.as_ref();
    let loosening = near_miss.map(|near_miss| {
        let kinds = near_miss.kinds_in_words();
        format!(
            "If {kinds} does not matter, add the `match` lines and `regrade` this run, which makes no call."
        )
    });
    let is_all = near_miss.is_some_and(|near_miss| near_miss.passed == cell.counts.trials);
    // `mode: schema` is offered once.
    let mut is_known = schema_mode_tried;
    let changes = chosen.filter(|_| !is_all).map(|failure| {
        let change = change(cell, failure, is_known);
        is_known |= change.contains("`mode: schema`");
        change
    });
    Some(loosening.into_iter().chain(changes).collect::<Vec<_>>().join(" "))
}

/// Whether it comes from a limit, a setting or the form of the prompt, and so says little of what the model can do.
pub(crate) fn is_of_set_up(failure: &Failure) -> bool {
    const OF_PARSING: [&str; 11] = [
        Violation::CALL_AS_TEXT,
        "app_error",
        "no_output",
        "truncated",
        "unclosed_reasoning",
        "wrapping",
        "answer_in_reasoning",
        "input_too_long",
        "input_filtered",
        "missed_deadline",
        "oversized",
    ];
    match (failure.gate, failure.reason.as_str()) {
        (Gate::Parse, reason) => OF_PARSING.contains(&reason),
        (_, reason) => matches!(reason, Violation::SCHEMA_ECHO | "rule_error" | "no_source"),
    }
}

fn change(
    cell: &CellReport,
    Failure { gate, reason, path, .. }: &Failure,
    schema_mode_tried: bool,
) -> String {
    let or_schema_mode = match cell.tools {
        Some(_) => ", or mark the tool `strict`",
        None if schema_mode_tried => "",
        None => ", or try `mode: schema`",
    };
    let mut renames = cell.shapes.iter().flat_map(|shape| &shape.renames);
    let rename = renames.find(|rename| [&rename.found, &rename.expected].contains(&path));
    let constrained = cell.mode.sends_schema();
    let field = if path.is_empty() { "the answer".to_owned() } else { format!("`{path}`") };
    let change = match (gate, reason.as_str()) {
        (_, Violation::SCHEMA_ECHO) => {
            "The model sends the schema back: in the prompt, name the fields and show an example answer in its place".to_owned()
        }
        (Gate::Parse, "app_error") => {
            "Read the app's errors in the failed trials, and mend the app or what it is sent".to_owned()
        }
        (Gate::Parse, "no_output") => {
            "Read the app's replies in the failed trials, and check that `output` points at the answer".to_owned()
        }
        (Gate::Parse, "missed_deadline") if cell.is_app => {
            "Speed the app up, or raise the endpoint's `timeout`".to_owned()
        }
        (Gate::Parse, "oversized") if cell.is_app => "Have the app return less".to_owned(),
        (Gate::Parse, "truncated" | "unclosed_reasoning") => {
            "Raise the output cap in `params`, or ask for less".to_owned()
        }
        (Gate::Parse, "wrapping") => {
            "Widen `accept` if your parser can unwrap JSON, or ask for JSON alone".to_owned()
        }
        (Gate::Parse, "refusal") => "Read the refusals, and reword the prompt".to_owned(),
        (Gate::Parse, Violation::CALL_AS_TEXT) => {
            "The server leaves calls in the message's text: check its tool parser and chat template".to_owned()
        }
        (Gate::Parse, "no_tool_call") if cell.tools.is_some() => "Check that this provider enforces `tool_choice`".to_owned(),
        (Gate::Parse, "unknown_tool") if cell.tools.is_some() => "Have the prompt name only tools that are offered".to_owned(),
        (Gate::Parse, "empty" | "invalid_json") if cell.tools.is_some() => "Check the server's tool parser".to_owned(),
        (Gate::Truth, "missing_call" | "wrong_tool") => format!("Say in the description of {field} when to call it"),
        (Gate::Truth, "unwanted_call" | "extra_call") => format!("Say in the description of {field} when not to call it"),
        (Gate::Parse, "no_tool_call") => {
            "The model wrote a message in place of the tool call: try `mode: schema`".to_owned()
        }
        (Gate::Parse, "unknown_tool") => "Name the tool in the prompt, or try `mode: schema`".to_owned(),
        (Gate::Parse, "answer_in_reasoning") => {
            "The server put the answer in the reasoning: check its reasoning parser, or turn thinking off"
                .to_owned()
        }
        (Gate::Parse, "input_too_long") => {
            "Shorten or split the long inputs, lower the output cap, or use a model with a longer context"
                .to_owned()
        }
        (Gate::Parse, "input_filtered") => {
            "Read the filtered cases, and review the provider's filter".to_owned()
        }
        (Gate::Parse, "missed_deadline") => {
            "Set an output cap in `params`, or raise the endpoint's `timeout`".to_owned()
        }
        (Gate::Parse, "oversized") => "Set an output cap in `params`".to_owned(),
        (Gate::Parse, _) if constrained => "Check that this provider enforces the mode".to_owned(),
        (Gate::Parse, _) => format!("Ask for one JSON value and nothing else{or_schema_mode}"),
        (Gate::Truth, "invented" | "placeholder") => {
            format!("Ask for null where the input lacks {field}, and check that the schema allows null there")
        }
        (Gate::Truth, "rule_error" | "no_source") => {
            format!("Mend the check of {field}, which cannot be evaluated")
        }
        (Gate::Truth, "rule") => format!("State the rule {field} in the prompt"),
        (Gate::Truth, "silent_null" | "wrong_value") => {
            format!("Say in the prompt how to find {field}")
        }
        (Gate::Truth, _) => format!("Ask for {field} to be copied from the input word for word"),
        (_, "required" | "additionalProperties" | "unevaluatedProperties")
            if let Some(Rename { found, expected }) = rename =>
        {
            format!("Say in the prompt that the key is `{expected}`, not `{found}`")
        }
        (_, Violation::VALIDATOR) => format!("State in the prompt what the validator demands of {field}"),
        (_, "required") => format!("Name {field} in the prompt"),
        (_, "additionalProperties" | "unevaluatedProperties") => {
            format!("Tell the model to leave out {field}")
        }
        _ => format!("Spell out in the prompt what {field} must be"),
    };
    let alternative = match (gate, constrained) {
        // No provider is sent a validator, so no mode can enforce it.
        _ if reason == Violation::VALIDATOR => String::new(),
        (Gate::Contract, false) => or_schema_mode.to_owned(),
        (Gate::Contract, true) if reason != Violation::SCHEMA_ECHO => {
            format!(": `{}` mode did not enforce `{reason}`", cell.mode)
        }
        _ => String::new(),
    };
    format!("{change}{alternative}.")
}

#[cfg(test)]
mod tests {
    use probity_domain::{RunId, Shape, ShapeExample, Tally, TallyCount};

    use super::*;
    use crate::{cell::tests::cell_with, shapes::shapes};

    #[test]
    fn a_renamed_key_is_to_be_renamed_back_and_a_wrong_value_gets_its_own_remedy() {
        let failures =
            [(Gate::Contract, "additionalProperties", "amount", 4), (Gate::Truth, "silent_null", "date", 3)];
        let mut cell = cell_with(20, &failures, None);
        let [missing, extra] = ["total", "amount"].map(|key| vec![key.to_owned()]);
        let shape = Shape { paths: extra.clone(), open: Vec::new(), missing, extra };
        let example = serde_json::to_string(&ShapeExample { shape, text: String::new() }).unwrap();
        let tally = TallyCount {
            run: RunId(1),
            cell: 0,
            tally: Tally::Shape(1),
            count: 4,
            example_trial: 0,
            example,
        };
        cell.shapes = shapes([&tally].into_iter(), 20);
        assert_eq!(
            of(&cell, false).unwrap(),
            "Say in the prompt that the key is `total`, not `amount`, or try `mode: schema`. \
             Say in the prompt how to find `date`."
        );
    }
}
