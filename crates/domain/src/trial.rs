use serde::{Deserialize, Serialize};

use crate::{
    Answer, CallFacts, Case, Fault, FaultKind, Finding, Gate, Grade, ItemSum, Lease, Leniency, Millis,
    Outcome, Perturbation, PerturbationKind, PerturbationResult, RunId, Shape, ToolStep, Violation, Wrapping,
};

/// A finished trial.
#[derive(Clone, Debug, PartialEq)]
pub struct Trial {
    /// The lease of the call that decided it.
    pub lease: Lease,
    pub cell: u32,
    pub case_index: u32,
    pub case_id: String,
    /// When its first answer was asked for, or logged.
    pub time: Millis,
    pub result: TrialResult,
    /// Set once a repair call has passed.
    pub rescued: bool,
    /// What a log's line brought along: its variables and expectations, where it had any.
    pub logged_case: Option<Case>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TrialResult {
    /// The model answered, well or badly. Counts toward the rate.
    Measured(Grade),
    /// No call got an answer. Shown, and kept out of the rate.
    Unmeasured(Fault),
}

impl TrialResult {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Measured(grade) => grade.outcome(),
            Self::Unmeasured(_) => Outcome::Unmeasured,
        }
    }

    pub fn wrapping(&self) -> Option<Wrapping> {
        match self {
            Self::Measured(grade) => grade.wrapping,
            Self::Unmeasured(_) => None,
        }
    }

    pub fn violations(&self) -> &[Violation] {
        match self {
            Self::Measured(grade) => &grade.violations,
            Self::Unmeasured(_) => &[],
        }
    }

    pub fn fault(&self) -> Option<&Fault> {
        match self {
            Self::Measured(_) => None,
            Self::Unmeasured(fault) => Some(fault),
        }
    }

    /// Each distinct reason for which the trial did not pass, with a message as its example.
    pub fn reasons(&self) -> Vec<(Tally, &str)> {
        let mut reasons: Vec<(Tally, &str)> = Vec::new();
        for Violation { gate, reason, path, message, .. } in self.violations() {
            let tally = Tally::Failure { gate: *gate, reason: reason.clone(), path: path.clone() };
            if reasons.iter().all(|(seen, _)| *seen != tally) {
                reasons.push((tally, message));
            }
        }
        reasons.extend(self.fault().map(|fault| (Tally::Unmeasured(fault.kind), fault.message.as_str())));
        reasons
    }
}

/// One request to a provider, as it is kept.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub lease: Lease,
    pub finished_at: Millis,
    pub facts: CallFacts,
    pub reply: Result<Answer, Fault>,
    /// 0 for a first call, then the number of the repair.
    pub attempt: u32,
    /// Where it asked about a hard case of the trial's own.
    pub perturbation: Option<Box<Perturbation>>,
    /// Of a repair's answer, or a hard case's. A first answer's grade is its trial's.
    pub grade: Option<Grade>,
}

/// Something that is counted for each cell as results arrive, so that no report reads the trials.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tally {
    /// Trials with at least one such violation.
    Failure {
        gate: Gate,
        reason: String,
        path: String,
    },
    /// Trials that ended unmeasured.
    Unmeasured(FaultKind),
    /// Calls that got no answer, whatever became of their trials.
    Fault(FaultKind),
    Wrapping(Wrapping),
    /// Measured trials by their milliseconds, to three significant figures.
    Latency(u32),
    /// The same for the time to the first token of a stream.
    FirstToken(u32),
    Served {
        model: Option<String>,
        fingerprint: Option<String>,
    },
    /// Parsed answers, by a hash of their [`Shape`](crate::Shape). The example is a [`ShapeExample`].
    Shape(i64),
    /// Parsed answers with a null at this path.
    Null(String),
    /// Conformant answers whose case expects something of this field.
    Field {
        path: String,
        finding: Finding,
    },
    /// Not answers, but a sum over them, for a list or a field of its items.
    Items {
        path: String,
        sum: ItemSum,
    },
    /// Answers with this wrong value, as JSON. The example is what the first one's case expects.
    WrongValue {
        path: String,
        given: String,
    },
    /// Values of an enum, as JSON, by their label.
    Choice {
        path: String,
        expected: String,
        given: String,
    },
    /// Answers that fail only by order, case or rounding.
    NearMiss,
    /// Those of them that need this.
    Leniency {
        path: String,
        leniency: Leniency,
    },
    /// Conformant answers whose case expects this many nulls, or this many values.
    Expecting {
        null: bool,
        fields: u32,
    },
    /// Hard cases. The example is a wrong answer in words.
    Perturbed {
        kind: PerturbationKind,
        path: String,
        result: PerturbationResult,
    },
    /// Answers to which this step of tool use applies.
    ToolStep {
        step: ToolStep,
        taken: bool,
    },
    /// Answers whose case expects a call of this tool. The empty name stands for no call, here and below.
    ToolExpected(String),
    /// Answers that called one tool in place of another.
    Confusion {
        expected: String,
        called: String,
    },
}

impl Tally {
    pub fn latency(millis: u32) -> Self {
        Self::Latency(three_figures(millis))
    }

    pub fn first_token(millis: u32) -> Self {
        Self::FirstToken(three_figures(millis))
    }
}

fn three_figures(number: u32) -> u32 {
    let step = 10u32.pow(number.max(1).ilog10().saturating_sub(2));
    number.saturating_add(step / 2) / step * step
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShapeExample {
    pub shape: Shape,
    /// The start of an answer.
    pub text: String,
}

/// A tally's count in one cell, with its first example.
#[derive(Clone, Debug, PartialEq)]
pub struct TallyCount {
    pub run: RunId,
    pub cell: u32,
    pub tally: Tally,
    pub count: u64,
    pub example_trial: u64,
    pub example: String,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn latency_is_exact_below_a_second_and_within_half_a_percent_above() {
        assert_eq!([0, 999, 1234, 98_765].map(Tally::latency), [0, 999, 1230, 98_800].map(Tally::Latency));
    }

    #[test]
    fn a_reason_counts_once_for_a_trial_however_many_items_break_it() {
        let violation = |message: &str| Violation {
            gate: Gate::Contract,
            reason: "type".into(),
            path: "items[].sku".into(),
            message: message.into(),
            span: None,
        };
        let result = TrialResult::Measured(Grade {
            wrapping: None,
            violations: vec![violation("a"), violation("b")],
            observation: None,
            tool_use: None,
        });
        assert_eq!(result.reasons().iter().map(|(_, message)| *message).collect::<Vec<_>>(), ["a"]);
    }
}
