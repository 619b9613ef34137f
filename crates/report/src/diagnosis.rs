//! Says where a cell's answers fail, and what might stop that.

use probity_domain::{CellReport, Failure, Gate, text};

pub(crate) fn of(cell: &CellReport) -> String {
    let counts = cell.counts;
    let wrong = counts.conformant - counts.passed;
    let truth = format!(
        "{} of {} matched the schema and {} still wrong{}.",
        text::thousands(wrong),
        text::count(counts.trials, "answer"),
        if wrong == 1 { "was" } else { "were" },
        commonest(cell, Gate::Truth)
    );
    match wrong {
        0 => of_form(cell),
        _ if counts.conformant == counts.trials => format!("Truth is the trouble, not form: {truth}"),
        _ if wrong > counts.trials - counts.conformant => {
            format!("Truth is the main trouble: {truth} Beside that: {}", of_form(cell))
        }
        _ => format!("{} {truth}", of_form(cell)),
    }
}

/// Gates A and B.
fn of_form(cell: &CellReport) -> String {
    let counts = cell.counts;
    let (unparsed, nonconformant) = (counts.trials - counts.parsed, counts.parsed - counts.conformant);
    let share =
        |failed: u64| format!("{} of {}", text::thousands(failed), text::count(counts.trials, "answer"));
    let extraction = || format!("{} gave no usable JSON{}", share(unparsed), commonest(cell, Gate::Parse));
    let contract = || format!("{} broke the schema{}", share(nonconformant), commonest(cell, Gate::Contract));
    match (unparsed, nonconformant) {
        _ if counts.trials == 0 => "No answer was measured.".to_owned(),
        (0, 0) => "Every answer parsed and matched the schema.".to_owned(),
        (_, 0) => format!("Extraction is the trouble, not the contract: {}.", extraction()),
        (0, _) => format!("The contract is the trouble, not extraction: {}.", contract()),
        _ if unparsed > nonconformant => {
            format!("Extraction is the main trouble: {}; {}.", extraction(), contract())
        }
        _ if unparsed < nonconformant => {
            format!("The contract is the main trouble: {}; {}.", contract(), extraction())
        }
        _ => format!("Extraction and the contract fail equally: {}; {}.", extraction(), contract()),
    }
}

fn commonest(cell: &CellReport, gate: Gate) -> String {
    let mut failures = cell.failures.iter().filter(|failure| failure.gate == gate);
    let Some(first) = failures.next() else { return String::new() };
    let lead = match failures.next() {
        None => "",
        Some(second) if second.count == first.count => "such as ",
        Some(_) => "most often ",
    };
    format!(" ({lead}{})", first.label())
}

/// A change aimed at the cell's commonest failure.
pub(crate) fn remedy(cell: &CellReport) -> Option<String> {
    let Failure { gate, reason, path, .. } = cell.failures.first()?;
    let constrained = cell.mode.sends_schema();
    let field = if path.is_empty() { "the answer".to_owned() } else { format!("`{path}`") };
    let change = match (gate, reason.as_str()) {
        (Gate::Parse, "truncated" | "unclosed_reasoning") => {
            "Raise the output cap in `params`, or ask for less".to_owned()
        }
        (Gate::Parse, "wrapping") => {
            "Widen `accept` if your parser can unwrap JSON, or ask for JSON alone".to_owned()
        }
        (Gate::Parse, "refusal") => "Read the refusals, and reword the prompt".to_owned(),
        (Gate::Parse, "no_tool_call") => {
            "The model wrote a message in place of the tool call: try `mode: schema`".to_owned()
        }
        (Gate::Parse, "oversized") => "Set an output cap in `params`".to_owned(),
        (Gate::Parse, _) if constrained => "Check that this provider enforces the mode".to_owned(),
        (Gate::Parse, _) => "Ask for one JSON value and nothing else, or try `mode: schema`".to_owned(),
        (Gate::Truth, "invented" | "placeholder") => {
            format!("Ask for null where the input lacks {field}, and check that the schema allows null there")
        }
        (Gate::Truth, "rule_error" | "no_source") => {
            format!("Mend the check of {field}, which cannot be evaluated")
        }
        (Gate::Truth, "rule") => format!("State the rule {field} in the prompt"),
        (Gate::Truth, "silent_null" | "wrong_value") => {
            format!("Say in the prompt how to find {field}, or try a stronger model")
        }
        (Gate::Truth, _) => format!("Ask for {field} to be copied from the input word for word"),
        (_, "required") => format!("Name {field} in the prompt"),
        (_, "additionalProperties" | "unevaluatedProperties") => {
            format!("Tell the model to leave out {field}")
        }
        _ => format!("Spell out in the prompt what {field} must be"),
    };
    let alternative = match (gate, constrained) {
        (Gate::Contract, false) => ", or try `mode: schema`".to_owned(),
        (Gate::Contract, true) => format!(": `{}` mode did not enforce `{reason}`", cell.mode),
        _ => String::new(),
    };
    Some(format!("{change}{alternative}."))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cell::tests::cell_with;

    #[test]
    fn the_sentence_names_the_gate_that_fails_most() {
        let (cut, pattern) = ((Gate::Parse, "truncated", "", 4), (Gate::Contract, "pattern", "id", 2));
        let table: [(&[_], _); 4] = [
            (&[], "Every answer parsed and matched the schema."),
            (
                &[cut],
                "Extraction is the trouble, not the contract: 4 of 20 answers gave no usable JSON (truncated).",
            ),
            (
                &[pattern],
                "The contract is the trouble, not extraction: 2 of 20 answers broke the schema (id: pattern).",
            ),
            (
                &[cut, pattern],
                "Extraction is the main trouble: 4 of 20 answers gave no usable JSON (truncated); \
                 2 of 20 answers broke the schema (id: pattern).",
            ),
        ];
        for (failures, sentence) in table {
            assert_eq!(cell_with(20, failures, None).diagnosis, sentence);
        }
    }
}
