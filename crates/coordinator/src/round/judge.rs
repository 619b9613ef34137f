//! Decides from a fault whether more calls are futile.

use probity_domain::{Endpoint, Fault, FaultKind, Millis, RateSignals, text, timestamp};
use probity_quota::LONGEST_WAIT_S;
use probity_store::OpenTrial;

use super::LiveRun;
use crate::health;

/// Rejections in a row that stop a cell: so many before any answer, or twice that after one.
const REJECTIONS: u32 = 10;

impl LiveRun {
    /// Stops the cell, the model or the whole endpoint if this fault shows that more calls are futile.
    pub(super) fn judge_endpoint(
        &mut self,
        trial: &OpenTrial,
        endpoint: &Endpoint,
        fault: &Fault,
        http_status: Option<u16>,
        signals: &RateSignals,
        now: Millis,
    ) {
        let plan = self.plan.clone();
        let model = plan.cell(trial.cell as usize).model;
        let position = self.position_in_cell(trial.lease.trial);
        let miss = health::Miss {
            fault,
            is_first: trial.attempts.latest_fault.is_none(),
            position,
            is_overtaken: position < self.cells[trial.cell as usize].progress.last_answered,
        };
        let health = &mut self.run.progress.health[model];
        health::faulted(health, &miss, now);
        let hopeless = health::reason_to_stop(health, endpoint, now).filter(|_| self.in_flight()[model] == 0);
        let long_wait = signals.retry_after_s.filter(|wait| *wait > LONGEST_WAIT_S);
        let same_model = |other: usize| other == model;
        match fault.kind {
            // A 403 may be about this model alone.
            FaultKind::Authentication | FaultKind::Billing if http_status != Some(403) => {
                self.stop_models(fault, |other| plan.models[other].endpoint == plan.models[model].endpoint);
            }
            FaultKind::Rejected | FaultKind::RequestTooLarge | FaultKind::Filtered => {
                // A repair is longer than the first call, and may fail where that does not.
                let is_rejection =
                    trial.follow_up.is_none() && !self.is_models_failure(trial.cell as usize, fault.kind);
                if is_rejection {
                    self.count_rejection(trial, fault);
                }
            }
            // One that fails on every answer must not use up the run's calls.
            FaultKind::ValidatorFailed => self.count_rejection(trial, fault),
            _ if let Some(wait) = long_wait => self.stop_models(&with_end_time(fault, wait, now), same_model),
            FaultKind::Authentication | FaultKind::Billing | FaultKind::NotFound | FaultKind::DailyQuota => {
                self.stop_models(fault, same_model);
            }
            _ if let Some(reason) = hopeless => self.stop_models(&reason, same_model),
            _ => {}
        }
    }

    /// One case may be too long or be filtered, so it takes several to blame the schema or a parameter.
    fn count_rejection(&mut self, trial: &OpenTrial, fault: &Fault) {
        let (cases, cell) = (self.run.outline.cases, &mut self.cells[trial.cell as usize]);
        let enough =
            if cell.counts.trials == 0 { cases.min(REJECTIONS.into()) as u32 } else { 2 * REJECTIONS };
        // A resume starts with the cases that were rejected before, which says nothing of the others.
        let resumed = trial.lease.number > 1 && cases > REJECTIONS.into();
        cell.progress.rejections += u32::from(!resumed);
        if cell.progress.rejections >= enough {
            cell.progress.stopped.get_or_insert_with(|| fault.clone());
        }
    }
}

pub(super) fn with_end_time(fault: &Fault, wait_s: f64, now: Millis) -> Fault {
    let wait = (wait_s * 1000.0) as Millis;
    let (end, wait) = (timestamp(now + wait).strftime("%Y-%m-%d %H:%M UTC"), text::duration(wait as u64));
    Fault::new(fault.kind, format!("no call is allowed for {wait}, until {end}: {}", fault.message))
}
