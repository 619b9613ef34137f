//! A search from its first run to its confirmation.

use std::collections::BTreeSet;

use probity_campaign::CaseFile;
use probity_domain::{Checks, Verdict, text};
use probity_report::{CellReport, Report};
use probity_stats::{Race, trials_to_reach};

use crate::{
    Change, ImproveError, Improvement, Measure, Offer, Runner, Setting,
    cases::{self, Split},
    example::{self, Solved},
    offers::{self, ContractChange},
    propose,
    race::{self, Entrant, Goal},
    remedy::Remedy,
    setup::Workbench,
    steps::{Step, Steps, is_rejected},
};

/// With fewer calls, no gain could be confirmed.
pub const MIN_BUDGET: u64 = 40;
/// Shares of the budget. What a stage leaves goes to the confirmation.
const FIRST_RUN: f64 = 1.0 / 15.0;
const CONFIRMATION: f64 = 0.36;
const OFFERS: f64 = 0.12;
/// Each race's share of what is left for races.
const RACES: [f64; 3] = [0.6, 0.65, 1.0];
const FEWEST_TRIALS: u64 = 8;
/// A smaller saving is not worth a change.
const LEAST_SAVING: f64 = 0.05;

struct Search<'a, R> {
    steps: Steps<'a, R>,
    held: &'a [Setting],
    goal: Goal,
    /// The cases that the races use.
    cases: CaseFile,
    solved: Vec<Solved>,
    /// The fields that some case of the search expects to be null.
    null_labels: Vec<String>,
    leader: Entrant,
    result: Improvement,
}

/// Makes at most `budget` calls, and writes no file.
pub async fn improve<'a, R: Runner>(
    bench: &'a Workbench<'a>,
    budget: u64,
    held: &'a [Setting],
    runner: &'a mut R,
) -> Result<Improvement, R::Error> {
    let Split { search: cases, held_back } =
        cases::split(&bench.campaign.cases).map_err(ImproveError::from)?;
    let nulls =
        cases.iter().map(|case| Ok(cases::nulls(&case?))).collect::<Result<BTreeSet<_>, ImproveError>>()?;
    let plan = &bench.campaign.plan;
    let mut search = Search {
        steps: Steps::new(bench, runner, budget),
        held,
        goal: Goal::Passes,
        cases,
        solved: Vec::new(),
        null_labels: Vec::from_iter(BTreeSet::from_iter(nulls.into_iter().flatten())),
        leader: Entrant::new(Vec::new(), bench.original.clone()),
        result: Improvement {
            budget,
            currency: plan.currency().to_owned(),
            simulated: plan.simulated,
            ..Improvement::default()
        },
    };
    let original_calls = search.start(held_back.is_some()).await?;
    search.run_races().await?;
    search.measure_offers().await?;
    search.confirm(held_back.as_ref(), original_calls).await?;
    let Search { steps, goal, result, .. } = search;
    let goal = if goal == Goal::Passes { "passes" } else { "cost" };
    Ok(Improvement { goal, calls: budget - steps.calls_left, runs: steps.runs, ..result })
}

/// Another of the campaign's models or prompts comes as it is written, and would undo what earlier races have won.
fn keep_adopted(candidates: &mut Vec<Vec<Remedy>>, adopted: &[Remedy]) {
    let has_new_prompt = adopted.iter().any(|remedy| remedy.setting() == Setting::Prompt);
    candidates.retain(|remedies| !has_new_prompt || !matches!(remedies[..], [Remedy::Prompt(..)]));
    for remedies in candidates.iter_mut().filter(|remedies| matches!(remedies[..], [Remedy::Model(..)])) {
        remedies.extend(
            adopted
                .iter()
                .filter(|remedy| matches!(remedy.setting(), Setting::Mode | Setting::Params))
                .cloned(),
        );
    }
}

impl<R: Runner> Search<'_, R> {
    fn share(&self, share: f64) -> u64 {
        (self.result.budget as f64 * share) as u64
    }

    /// Runs the campaign as it is. Returns the calls that one of its trials takes.
    async fn start(&mut self, may_take_examples: bool) -> Result<f64, R::Error> {
        let (bench, trials) = (self.steps.bench, self.share(FIRST_RUN).max(FEWEST_TRIALS));
        let mut report = self.run_original("the campaign as it is", trials, false).await?;
        if let Some(require) =
            bench.campaign.plan.require.filter(|require| report.cells[0].rate >= Some(*require))
        {
            let (needed, trials) = (
                trials_to_reach(require, 1.0).unwrap_or(u64::MAX),
                u64::from(bench.campaign.plan.trials).min(self.share(CONFIRMATION / 2.0)),
            );
            if trials < needed {
                let calls = text::thousands((needed as f64 * 2.0 / CONFIRMATION).ceil() as u64 + 5);
                self.result.notes.push(format!("It may meet `require` already. To show that, and to look for a cheaper set-up, takes a budget of {calls} or more."));
            } else {
                report = self.run_original("whether it meets `require`", trials, true).await?;
                self.goal = if report.cells[0].meets_require == Some(true) {
                    Goal::Cost(require)
                } else {
                    Goal::Passes
                };
            }
        }
        self.result.before = Some(Measure::of(&report.cells[0]));
        if may_take_examples && self.goal == Goal::Passes && !self.held.contains(&Setting::Prompt) {
            let passed = self.steps.runner.passed(report.run, 0).await?;
            self.solved = example::solved(&bench.original, &bench.campaign.plan.checks, &self.cases, &passed)
                .map_err(ImproveError::from)?;
            let examples: Vec<_> = self.solved.iter().map(|it| it.case.input()).collect();
            self.cases = cases::those(&self.cases, |case| !examples.contains(&case.input()))
                .map_err(ImproveError::from)?;
        }
        Ok(self.leader.calls_per_trial())
    }

    async fn run_original(
        &mut self,
        title: &str,
        trials: u64,
        holds_to_require: bool,
    ) -> Result<Report, R::Error> {
        let (original, calls) = (&self.steps.bench.original, self.steps.calls_left / 2);
        let cells = vec![(original.model.name.clone(), original)];
        let report = self
            .steps
            .run(Step { title: title.to_owned(), cells, cases: &self.cases, trials, calls, holds_to_require })
            .await?;
        let cell = &report.cells[0];
        if cell.counts.looks_cached() || cell.counts.trials == 0 && !is_rejected(cell) {
            let cause = format!("{} {}", report.summary, cell.advice);
            return Err(ImproveError::Stopped { run: report.run, cause }.into());
        }
        self.leader.add(cell);
        self.steps.runner.tell(&format!("  {} passed. {}", Measure::of(cell).score(), cell.diagnosis));
        Ok(report)
    }

    fn offers(&self) -> Vec<ContractChange> {
        let cell = self.leader.cell.as_ref().filter(|_| self.goal == Goal::Passes);
        cell.map(|cell| offers::propose(&self.leader.setup, cell, &self.null_labels)).unwrap_or_default()
    }

    /// Each race starts from the winner of the last, and also tries on it what else helped there.
    async fn run_races(&mut self) -> Result<(), R::Error> {
        let (bench, mut helped) = (self.steps.bench, Vec::<Vec<Remedy>>::new());
        let mut failed = Vec::<Vec<Remedy>>::new();
        for (number, share) in (1..).zip(RACES) {
            let Some(cell) = &self.leader.cell else { break };
            let kept =
                self.share(CONFIRMATION) + if self.offers().is_empty() { 0 } else { self.share(OFFERS) };
            let calls = (self.steps.calls_left.saturating_sub(kept) as f64 * share) as u64;
            let mut candidates = match self.goal {
                Goal::Cost(_) => propose::for_cost(bench, &self.leader.setup),
                Goal::Passes if self.leader.score.rate() == Some(1.0) => break,
                Goal::Passes => propose::for_passes(bench, &self.leader.setup, cell, &self.solved),
            };
            let adopted = &self.leader.remedies;
            candidates.splice(
                0..0,
                helped
                    .drain(..)
                    .map(|remedies| Vec::from_iter(remedies.into_iter().filter(|it| !adopted.contains(it)))),
            );
            let is_original = |remedies: &[Remedy]| matches!(remedies, [Remedy::Model(name, _)] if *name == bench.original.model.name);
            candidates.retain(|remedies| !failed.contains(remedies) && !is_original(remedies));
            keep_adopted(&mut candidates, adopted);
            let mut entrants = race::entrants(
                bench,
                &self.leader.setup,
                candidates,
                self.held,
                self.goal,
                Race::widest(calls),
            );
            let winner = self.steps.race(number, &mut entrants, &self.cases, calls, self.goal).await?;
            self.result.tried.extend(entrants.iter().map(Entrant::tried));
            let to_beat = self.leader.merit(self.goal).unwrap_or(-1.0);
            let Some(winner) = winner.filter(|at| entrants[*at].beats(&self.leader, self.goal)) else {
                // The next race has room for those that this one had none for.
                failed.extend(entrants.into_iter().map(|entrant| entrant.remedies));
                continue;
            };
            let winner = entrants.remove(winner);
            entrants.sort_by(|one, other| {
                other.merit(self.goal).unwrap_or(-1.0).total_cmp(&one.merit(self.goal).unwrap_or(-1.0))
            });
            // Another mode, model or prompt would undo the winner, and not add to it.
            let adds = |remedy: &Remedy| {
                !matches!(
                    remedy,
                    Remedy::Mode(_) | Remedy::Model(..) | Remedy::Prompt(..) | Remedy::SentSchema(..)
                )
            };
            let is_spent = |entrant: &&Entrant| {
                entrant.fault.is_some() || matches!(entrant.remedies[..], [Remedy::Model(..), ..])
            };
            failed.extend(entrants.iter().filter(is_spent).map(|entrant| entrant.remedies.clone()));
            let useful = entrants
                .into_iter()
                .filter(|it| it.score.passed > 0 && it.merit(self.goal) > Some(to_beat))
                .map(|it| it.remedies);
            helped = useful.filter(|remedies| remedies.iter().all(adds)).take(2).collect();
            self.result.changes.push(Change {
                change: winner.words(),
                before: self.leader.score,
                after: winner.score,
            });
            self.leader =
                Entrant { remedies: [&self.leader.remedies[..], &winner.remedies].concat(), ..winner };
        }
        Ok(())
    }

    async fn measure_offers(&mut self) -> Result<(), R::Error> {
        let (bench, calls) = (
            self.steps.bench,
            self.share(OFFERS)
                .max(self.steps.calls_left.saturating_sub(self.share(0.5)))
                .min(self.steps.calls_left),
        );
        let calls =
            if self.result.changes.is_empty() { self.steps.calls_left.min(self.share(0.4)) } else { calls };
        let trials = (calls as f64 / self.leader.calls_per_trial()) as u64;
        let mut loaded = Vec::new();
        for change in self.offers() {
            let obstacle = match change.apply(&self.leader.setup).map(|keys| bench.load(keys)) {
                Some(Ok(setup)) if (loaded.len() as u64 + 2) * FEWEST_TRIALS <= trials => {
                    loaded.push((change, setup));
                    continue;
                }
                Some(Ok(_)) => "the budget left no calls".to_owned(),
                Some(Err(error)) => format!("the campaign would not load: {error}"),
                None => "`sent_schema` cannot be changed alike".to_owned(),
            };
            self.result
                .notes
                .push(format!("It may help to {}. That was not measured, as {obstacle}.", change.words()));
        }
        if loaded.is_empty() {
            return Ok(());
        }
        let changed = loaded.iter().map(|(change, setup)| (change.words(), setup));
        let cells: Vec<_> =
            [("the contract as it is".to_owned(), &self.leader.setup)].into_iter().chain(changed).collect();
        let (title, trials) = ("changes to the contract".to_owned(), trials / cells.len() as u64);
        let report = self
            .steps
            .run(Step { title, cells, cases: &bench.campaign.cases, trials, calls, holds_to_require: false })
            .await?;
        let before = Measure::of(&report.cells[0]);
        self.result.offers.extend(loaded.iter().zip(&report.cells[1..]).map(|((change, _), cell)| {
            let after = Measure::of(cell);
            Offer {
                kind: change.kind(),
                path: change.path().to_owned(),
                change: change.words(),
                sentence: change.sentence(),
                is_clear: after.gains_on(&before),
                before: before.clone(),
                after,
            }
        }));
        Ok(())
    }

    async fn confirm(&mut self, held_back: Option<&CaseFile>, original_calls: f64) -> Result<(), R::Error> {
        let (bench, calls) = (self.steps.bench, self.steps.calls_left);
        // A little is kept for retries.
        let trials = (calls as f64 * 0.98 / (original_calls + self.leader.calls_per_trial())) as u64;
        if self.result.changes.is_empty() || trials == 0 {
            self.result.summary = self.nothing_to_confirm();
            self.result.changes.clear();
            return Ok(());
        }
        let cases = held_back.unwrap_or(&bench.campaign.cases);
        let cells = vec![("before".to_owned(), &bench.original), ("after".to_owned(), &self.leader.setup)];
        let report = self
            .steps
            .run(Step {
                title: "the confirmation".to_owned(),
                cells,
                cases,
                trials,
                calls,
                holds_to_require: true,
            })
            .await?;
        let (old, new) = (&report.cells[0], &report.cells[1]);
        let (before, after) = (Measure::of(old), Measure::of(new));
        let saving = after
            .cost_per_pass
            .zip(before.cost_per_pass)
            .filter(|_| bench.original.model.price.is_some())
            .or(after.tokens_per_pass.zip(before.tokens_per_pass))
            .map(|(new, old)| 1.0 - new / old);
        let was_refused = is_rejected(old) && before.trials == 0;
        self.result.improved = !old.counts.looks_cached()
            && new.counts.is_evidence()
            && match self.goal {
                Goal::Passes => after.gains_on(&before) || was_refused && after.passed > 0,
                Goal::Cost(_) => {
                    new.meets_require == Some(true) && saving.is_some_and(|saving| saving >= LEAST_SAVING)
                }
            };
        let lower = text::rate(after.lower, &Verdict::marks(report.require));
        self.result.summary = match (self.result.improved, self.goal) {
            (true, Goal::Cost(require)) => format!(
                "Cheaper by {:.0}% for each passed answer, and it still meets the required {require}: {}, lower bound {lower}.",
                saving.unwrap_or(0.0) * 100.0,
                after.score()
            ),
            (true, _) if was_refused => format!(
                "Improved: the provider rejects the original, and {} now pass, lower bound {lower}.",
                after.score()
            ),
            (true, _) => {
                format!("Improved from {} to {}, lower bound {lower}.", before.score(), after.score())
            }
            (false, Goal::Cost(_)) => format!(
                "It meets `require`, and nothing cheaper was shown to. The best candidate, {}, passed {}.",
                self.leader.words(),
                after.score()
            ),
            (false, _) => format!(
                "Nothing helped for sure. The best candidate, {}, passed {} in fresh trials, and the original {}.",
                self.leader.words(),
                after.score(),
                before.score()
            ),
        };
        if self.result.improved {
            let improved =
                bench.text.with_keys(&self.leader.setup.keys, &bench.target).map_err(ImproveError::from)?;
            let diff = similar::TextDiff::from_lines(bench.text.text(), improved.text())
                .unified_diff()
                .context_radius(2)
                .missing_newline_hint(false)
                .to_string();
            (self.result.diff, self.result.text) = (Some(diff), improved.text().to_owned());
            let notes = self.limits(new, held_back.is_some(), &after)?;
            self.result.notes.extend(notes);
            self.result.after = Some(after);
        } else {
            self.result.changes.clear();
        }
        self.result.before = Some(before);
        Ok(())
    }

    fn nothing_to_confirm(&self) -> String {
        let score = self.result.before.as_ref().map(Measure::score).unwrap_or_default();
        match self.goal {
            _ if !self.result.changes.is_empty() => format!(
                "The best candidate, {}, looked better, but the budget left no calls to confirm it.",
                self.leader.words()
            ),
            Goal::Cost(_) if self.result.tried.is_empty() => {
                "It meets `require`, and there is nothing cheaper to try. List other models, each with its `price`."
                    .to_owned()
            }
            Goal::Cost(_) => "It meets `require`, and no candidate did so for less.".to_owned(),
            Goal::Passes if self.leader.remedies.is_empty() && self.leader.score.rate() == Some(1.0) => {
                format!("Nothing to mend: {score} passed.")
            }
            Goal::Passes => format!(
                "Nothing helped: the campaign passed {score}, and none of {} did clearly better.",
                text::count(self.result.tried.len() as u64, "candidate")
            ),
        }
    }

    /// What a confirmed gain does not show.
    fn limits(
        &self,
        cell: &CellReport,
        was_held_back: bool,
        after: &Measure,
    ) -> Result<Vec<String>, ImproveError> {
        let (campaign, mut notes) = (&self.steps.bench.campaign, Vec::new());
        let cases = |count: u64| text::count(count, "case");
        if campaign.plan.cases.is_implied() {
            let note = "The campaign has no cases, so the bounds are for this one prompt, and say nothing of other inputs.";
            notes.push(note.to_owned());
        } else if !was_held_back {
            notes.push(format!(
                "With only {}, none was held back. The trials are fresh, but the search saw their cases, so they show \
                 nothing of new inputs.",
                cases(campaign.plan.cases.count)
            ));
        } else if let Some(inputs) = &cell.new_inputs {
            notes.push(format!(
                "The bounds are for the {} held back. For new inputs like them, the lower bound of first answers is {}.",
                cases(inputs.cases),
                text::rate(inputs.lower, &Verdict::marks(None))
            ));
        }
        let has_labels = campaign
            .cases
            .iter()
            .try_fold(false, |any, case| case.map(|case| any || !case.expect.is_empty()))?;
        if !has_labels && campaign.plan.checks == Checks::default() {
            notes.push("No label or check looks at the values, so this shows only that answers match the schema. Read a few.".to_owned());
        }
        if after.rescued > 0 {
            notes.push(format!("{} of the passes took a repair call. A report's headline, and `require`, count first answers only.", text::thousands(after.rescued)));
        }
        if after.unmeasured > 0 {
            notes.push(format!("{} of the winner went unmeasured.", text::count(after.unmeasured, "trial")));
        }
        if self.leader.remedies.iter().any(|remedy| matches!(remedy, Remedy::Turns(_))) {
            let ids = text::one_line(
                &self.solved.iter().map(|it| it.case.id.as_str()).collect::<Vec<_>>().join(", "),
                200,
            );
            notes.push(format!(
                "The prompt now shows the answers of these cases, so take them out of `cases`: {ids}."
            ));
        }
        if let Some(require) = campaign.plan.require.filter(|_| cell.meets_require != Some(true)) {
            notes.push(format!("These trials do not show that it meets the required {require}."));
        }
        Ok(notes)
    }
}
