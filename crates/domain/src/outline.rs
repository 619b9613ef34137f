//! The few facts of a plan that a report needs, so that it never loads the plan.

use crate::{Plan, RunId};

#[derive(Clone, Debug, PartialEq)]
pub struct Outline {
    /// Per cell. Zero where a log decides how many there are.
    pub trials: u64,
    pub repair: u32,
    pub scheduled: bool,
    /// An applied campaign started it, and no `probity run`.
    pub applied: bool,
    /// The run whose answers this one graded again. A replay may have those of others too.
    pub source: Option<RunId>,
    pub cases: u64,
    /// False where the campaign lists none, so that its prompt is all that is asked.
    pub has_cases: bool,
    pub require: Option<f64>,
    pub simulated: bool,
    /// Decides the order of cases.
    pub seed: u64,
    pub currency: String,
}

impl Outline {
    pub fn cases_repeat(&self) -> bool {
        self.has_cases && self.trials > self.cases
    }

    /// A log decides its trials, and their cases are known only by their ids.
    pub fn is_of_log(&self) -> bool {
        self.trials == 0
    }

    pub fn of(plan: &Plan, seed: u64) -> Self {
        Self {
            trials: plan.trials.into(),
            repair: plan.repair,
            scheduled: false,
            applied: false,
            source: plan.replay.as_ref().and_then(|replay| replay.run),
            cases: plan.cases.count,
            has_cases: !plan.cases.is_implied(),
            require: plan.require,
            simulated: plan.simulated,
            seed,
            currency: plan.currency().to_owned(),
        }
    }
}
