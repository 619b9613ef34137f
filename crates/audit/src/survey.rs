//! Whether the campaign's labels and checks can apply to the answers at hand.

use std::collections::BTreeSet;

use probity_domain::{
    Answer, Case, CaseTraits, Millis, Slicing,
    text::{count, one_line, out_of, thousands},
};

use crate::{
    AuditError, Result,
    cases::{Cases, is_blank},
    grader::Grader,
};

#[derive(Default)]
pub(crate) struct Survey {
    /// The positions of the cases that some line belongs to, with or without an answer.
    pub matched: BTreeSet<usize>,
    answers: u64,
    /// Answers with neither a case nor labels of their own.
    unmatched: u64,
    first_unmatched: Option<String>,
    /// Of the variables that the checks read.
    supplied: BTreeSet<String>,
    missed: BTreeSet<String>,
    /// Those variables of `by` that some answer comes with, and those required fields that some has a label for.
    sliced: BTreeSet<String>,
    labelled: BTreeSet<String>,
}

impl Survey {
    /// Otherwise there is nothing to look for, and the answers are read only once.
    pub fn is_needed(grader: &Grader, cases: &Cases) -> bool {
        !grader.variables.is_empty() || !cases.labelled.is_empty() || !grader.slicing.is_empty()
    }

    /// `place` names the answer for a message.
    pub fn note_answer(&mut self, is_matched: bool, place: impl FnOnce() -> String) {
        self.answers += 1;
        if !is_matched {
            self.unmatched += 1;
            self.first_unmatched.get_or_insert_with(place);
        }
    }

    pub fn note_variables(&mut self, grader: &Grader, answer: &Answer, case: &Case, time: Millis) {
        for name in &grader.variables {
            if !self.supplied.contains(name) && case.variable(name).is_some_and(|value| !is_blank(&value)) {
                self.supplied.insert(name.clone());
            }
        }
        self.missed.extend(grader.missing_variable(answer, case, time).map(str::to_owned));
        let slicing = &grader.slicing;
        if self.sliced.len() < slicing.by.len() || self.labelled.len() < slicing.fields.len() {
            let traits = CaseTraits { slices: case.slices(), labelled: case.labelled_paths() };
            self.sliced.extend(slicing.by.iter().filter(|name| !traits.value_of(name).is_empty()).cloned());
            self.labelled.extend(slicing.fields.keys().filter(|path| traits.labels(path)).cloned());
        }
    }

    /// The warning, if only some labels apply. Labels without an answer beside answers without a label are
    /// refused: they may well belong together, and those answers would pass unchecked.
    pub fn conclude(self, cases: &Cases, grader: &Grader) -> Result<Option<String>> {
        let labelled = &cases.labelled;
        let unused: Vec<_> = labelled.iter().filter(|(place, _)| !self.matched.contains(place)).collect();
        let unused = unused.first().map(|(_, first)| {
            format!(
                "no answer belongs to {} labelled cases, such as case `{}`",
                out_of(unused.len() as u64, labelled.len() as u64),
                one_line(first, 60)
            )
        });
        let unmatched = self.first_unmatched.filter(|_| !labelled.is_empty()).map(|first| {
            let answers = count(self.answers, "answer");
            format!("no case matches {} of {answers}, such as {first}", thousands(self.unmatched))
        });
        let warning = match (unused, unmatched) {
            (Some(unused), Some(unmatched)) => {
                let advice = how_to_match(cases);
                return Err(AuditError::Refused(format!("{unused}, and {unmatched}. {advice}")));
            }
            (Some(unused), None) => Some(format!("{unused}; those labels are not used")),
            (None, Some(unmatched)) => Some(format!("{unmatched}; those are held to no label")),
            (None, None) => None,
        };
        let Slicing { by, each, fields } = &grader.slicing;
        let lacks = |given: &BTreeSet<String>, name: &&String| self.answers > 0 && !given.contains(*name);
        let unsliced = each.keys().find(|name| lacks(&self.sliced, name));
        let unlabelled = fields.keys().find(|path| lacks(&self.labelled, path));
        let lack = (unsliced
            .map(|name| format!("each `{name}`, and no answer comes with a short value for it")))
        .or(unlabelled.map(|path| format!("the field `{path}`, and no answer has a label for it")));
        if let Some(lack) = lack {
            return Err(AuditError::Refused(format!(
                "`require` holds {lack}. Add it to the log or to the campaign's cases"
            )));
        }
        let unsliced = by.iter().find(|name| lacks(&self.sliced, name));
        let warning = warning
            .or(unsliced
                .map(|name| format!("no answer comes with a short value for `{name}`, which `by` names")));
        match self.missed.difference(&self.supplied).next() {
            Some(variable) => Err(AuditError::Refused(format!(
                "a check in `grounded`, `evidence` or `rules` needs the variable `{}`, and no answer comes with it. \
                 Add it to the log or to the campaign's cases, or remove the check",
                one_line(variable, 60)
            ))),
            None => Ok(warning),
        }
    }
}

fn how_to_match(cases: &Cases) -> String {
    let input = cases.input_name.as_ref().map(|name| format!(", or the same `{}`", one_line(name, 60)));
    let no_ids = if cases.have_ids() { "" } else { "The cases have no ids, and their order is no guide. " };
    format!(
        "{no_ids}Give each case and its answers the same `id`{}; or remove the cases that have no answer",
        input.unwrap_or_default()
    )
}
