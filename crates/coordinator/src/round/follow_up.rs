//! Further calls. A trial is counted by its first answer, and stays in the queue while it is owed a repair or a hard case.

use probity_domain::{Answer, Grade, Outcome, Perturbation, RepairCount, RepairTurn};
use probity_recorder::CellId;
use probity_store::{Attempts, FollowUp, OpenTrial};

use super::{LiveRun, record::Changes};

/// A longer answer is a runaway, and sending it back would cost more than a fresh call.
const LONGEST_REPAIRED_BYTES: usize = 256 << 10;

impl LiveRun {
    /// `answered` is the last call's answer with its grade, if it had one. `derived` comes with a first answer.
    pub(super) fn follow_up_or_close(
        &mut self,
        trial: OpenTrial,
        answered: Option<(&Answer, &Grade)>,
        derived: Vec<Perturbation>,
        changes: &mut Changes,
    ) {
        let was_perturbed = trial.perturbation().is_some();
        let repair = answered
            .filter(|_| !was_perturbed)
            .and_then(|(answer, grade)| self.repair_turn(&trial, answer, grade));
        let first = FollowUp { time: trial.time(), turns: Vec::new(), perturbations: derived };
        let mut next = trial.follow_up.unwrap_or(first);
        match repair {
            Some(turn) => next.turns.push(turn),
            None if was_perturbed => drop(next.perturbations.remove(0)),
            None => next.turns.clear(),
        }
        if next.turns.is_empty() && next.perturbations.is_empty() {
            return changes.closed.push(trial.lease);
        }
        self.cells[trial.cell as usize].progress.repairing += 1;
        changes.waiting.push(OpenTrial { attempts: Attempts::default(), follow_up: Some(next), ..trial });
    }

    fn repair_turn(&self, trial: &OpenTrial, answer: &Answer, grade: &Grade) -> Option<RepairTurn> {
        let cell = &self.cells[trial.cell as usize];
        let may_repair = !cell.progress.is_app
            && trial.attempt() < cell.repairs_allowed(&self.run.outline)
            && answer.text.len() <= LONGEST_REPAIRED_BYTES;
        let feedback = probity_grade::repair_feedback(may_repair.then_some(grade)?)?;
        Some(RepairTurn { answer: String::from_utf8_lossy(&answer.text).into_owned(), feedback })
    }

    /// `answered` is the answer with its grade and latency, unless the call went unmeasured.
    pub(super) fn count_follow_up(
        &mut self,
        trial: &OpenTrial,
        answered: Option<(&Answer, &Grade, u32)>,
        changes: &mut Changes,
    ) {
        let (progress, attempt) = (&mut self.cells[trial.cell as usize].progress, trial.attempt() as usize);
        progress.repairing = progress.repairing.saturating_sub(1);
        if let Some(perturbation) = trial.perturbation() {
            if let Some(cost) =
                answered.and_then(|(answer, ..)| self.plan.tariff(progress.model).cost_of(answer))
            {
                *progress.perturbed_cost.get_or_insert(0.0) += cost;
            }
            let cell = CellId { run: self.run.id, cell: trial.cell };
            return changes.batch.add_perturbed(
                cell,
                trial.lease.trial,
                perturbation,
                answered.map(|(_, grade, _)| grade),
            );
        }
        progress.repairs.resize(progress.repairs.len().max(attempt), RepairCount::default());
        let count = &mut progress.repairs[attempt - 1];
        let Some((answer, grade, latency_ms)) = answered else { return count.unmeasured += 1 };
        count.answered += 1;
        count.latency_ms += u64::from(latency_ms);
        count.usage += answer.usage.unwrap_or_default();
        if let Some(cost) = self.plan.tariff(progress.model).cost_of(answer) {
            *count.cost.get_or_insert(0.0) += cost;
        }
        if grade.outcome() == Outcome::Passed {
            count.rescued += 1;
            changes.rescued.push(trial.lease);
        }
    }
}
