//! Keeps a run within its budget. A call's tokens are known only afterwards, so each call in flight, and
//! the next one, is taken to cost what its cell's answers have cost on average.

use probity_domain::{Charge, CutShort, Lease, Millis, RunCell, Spend, Usage};

use super::LiveRun;

impl LiveRun {
    /// The part of the budget that has no room for one more call.
    pub(super) fn spent_budget(&self, now: Millis) -> Option<CutShort> {
        let budget = self.run.progress.budget;
        let spent = || self.cells.iter().map(|cell| self.charge(cell, &cell.progress.spend)).sum::<Charge>();
        let committed = || spent() + self.charge_in_flight() + self.next_charge();
        if budget.time.is_some_and(|time| u128::from(self.running_ms(now)) >= time.as_millis()) {
            Some(CutShort::TimeBudget)
        } else if budget.calls.is_some_and(|limit| spent().calls >= limit as f64) {
            Some(CutShort::CallBudget)
        } else if budget.tokens.is_some_and(|limit| committed().tokens > limit as f64) {
            Some(CutShort::TokenBudget)
        } else if budget.cost.is_some_and(|limit| committed().cost > limit * (1.0 + 1e-9)) {
            Some(CutShort::CostBudget)
        } else {
            None
        }
    }

    pub(super) fn has_budget_of_usage(&self) -> bool {
        self.run.progress.budget.tokens.is_some() || self.run.progress.budget.cost.is_some()
    }

    fn running_ms(&self, now: Millis) -> u64 {
        self.run.progress.earlier_ms + (now - self.run.progress.resumed_at).max(0) as u64
    }

    /// Since the run was last saved.
    pub(super) fn unsaved_charge(&self) -> Charge {
        let added = |(cell, before): (&RunCell, &Spend)| {
            self.charge(cell, &cell.progress.spend) + self.charge(cell, before).times(-1.0)
        };
        self.cells.changed().map(added).sum()
    }

    /// Without the calls themselves, which count from their grant.
    pub(super) fn charge_in_flight(&self) -> Charge {
        let leased = self.cells.iter().filter(|cell| cell.progress.leased > 0);
        leased.map(|cell| self.usual_charge(cell).times(cell.progress.leased as f64)).sum()
    }

    /// Of the dearest call that could come next.
    pub(super) fn next_charge(&self) -> Charge {
        let next = self.cells.iter().filter(|cell| self.has_work(cell)).map(|cell| self.usual_charge(cell));
        next.fold(Charge { calls: 1.0, ..Charge::default() }, |most, one| Charge {
            tokens: most.tokens.max(one.tokens),
            cost: most.cost.max(one.cost),
            ..most
        })
    }

    /// Where the provider counts tokens, guesses stay out of the mean: those for unanswered calls would swell it.
    fn usual_charge(&self, cell: &RunCell) -> Charge {
        let spend = cell.progress.spend;
        let spend = match (spend.metered, spend.answers) {
            (_, 0) => Spend { guessed: self.first_guess(cell), ..Spend::default() },
            (0, _) => spend,
            (answers, _) => Spend { answers, guessed: Usage::default(), ..spend },
        };
        Charge { calls: 0.0, ..self.charge(cell, &spend).times(1.0 / spend.answers.max(1) as f64) }
    }

    fn charge(&self, cell: &RunCell, spend: &Spend) -> Charge {
        let price = self.plan.models.get(cell.progress.model).and_then(|model| model.price.as_ref());
        let unmetered = if price.is_some() { 0 } else { spend.answers - spend.metered };
        Charge {
            calls: spend.calls as f64,
            tokens: spend.usage.total() as f64 + spend.guessed.total() as f64,
            cost: spend.cost.unwrap_or(0.0) + price.map_or(0.0, |price| price.of(spend.guessed)),
            unpriced: (spend.unpriced + unmetered) as f64,
            estimated: spend.guessed.total() as f64,
        }
    }

    /// The tokens that a cell's next call is expected to use.
    pub(super) fn expected_tokens(&self, cell: &RunCell) -> u64 {
        self.usual_charge(cell).tokens.round() as u64
    }

    /// For a call that is unmeasured, but may be billed. Earlier guesses are kept out of the mean, or each
    /// such call would be charged for all those before it.
    pub(super) fn guess_unanswered(&self, cell: &RunCell) -> Usage {
        let spend = &cell.progress.spend;
        let mean = spend.usage.total().checked_div(spend.metered);
        Usage { output: mean.unwrap_or_else(|| self.first_guess(cell).total()), ..Usage::default() }
    }

    /// The call of an expired lease has been reported after all, and is charged for what it used.
    pub(super) fn take_back_guess(&mut self, lease: Lease, tokens: u64) {
        let cell = self.cell_of(lease.trial);
        let guessed = &mut self.cells[cell].progress.spend.guessed;
        guessed.output = guessed.output.saturating_sub(tokens);
    }

    fn first_guess(&self, cell: &RunCell) -> Usage {
        self.guess_usage(cell, None, 0)
    }

    /// From the sizes of the template, the case and the answer.
    pub(super) fn guess_usage(&self, cell: &RunCell, case: Option<u32>, answer_bytes: usize) -> Usage {
        let prompt = &self.plan.prompts[self.plan.cell(cell.index as usize).prompt];
        let case = case.and_then(|case| self.case_facts(case)).map_or(0, |case| case.bytes as usize);
        Usage::estimate(prompt.text().len() + case, answer_bytes)
    }
}
