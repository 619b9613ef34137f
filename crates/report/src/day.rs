//! The report of a day of production calls, or of one of its hours.

use std::collections::{BTreeMap, BTreeSet};

use probity_domain::{
    Counts, HOUR_MS, HourCounts, KeptSample, Millis, Run, RunCell, RunId, RunKind, Status, Trial, Verdict,
    text, timestamp,
};

use crate::{CellReport, DayReport, HourTotal, Period, Report, remedy};

/// What is stored about a day beside its cells and tallies.
pub struct DayFacts {
    pub sample: KeptSample,
    pub text_until: Option<Millis>,
    pub previous: Option<RunId>,
    pub next: Option<RunId>,
    pub others: Vec<RunId>,
    pub hours: Vec<HourCounts>,
}

/// The day and its cells as if they held only one hour's calls. `hour` counts from 1970.
pub fn narrow_to_hour(day: &Run, cells: &[RunCell], hours: &[HourCounts], hour: i64) -> (Run, Vec<RunCell>) {
    let cell = |of_hour: &HourCounts| {
        let RunCell { index, label, .. } = cells.get(of_hour.cell as usize)?;
        Some(RunCell {
            index: *index,
            label: label.clone(),
            counts: of_hour.counts,
            progress: Default::default(),
        })
    };
    let cells: Vec<_> = hours.iter().filter(|of_hour| of_hour.hour == hour).filter_map(cell).collect();
    let mut run = Run { started_at: hour * HOUR_MS, ..day.clone() };
    run.close(&cells, (hour + 1) * HOUR_MS);
    (run, cells)
}

impl Report {
    /// Rewords a run's report for a `day`, or for an `hour` of it.
    pub fn of_day(mut self, day: &Run, hour: Option<u8>, facts: DayFacts, now: Millis) -> Self {
        self.summary = summary(&self);
        self.cells.iter_mut().for_each(|cell| cell.advice = advice(cell, self.require));
        if !facts.others.is_empty() {
            let others = Vec::from_iter(facts.others.iter().take(5).map(RunId::to_string)).join(", ");
            self.notices
                .push(format!("This day also has calls under another schema or revision, in {others}."));
        }
        let mut hours = BTreeMap::<_, Counts>::new();
        for of_hour in &facts.hours {
            let total = hours.entry(of_hour.hour.rem_euclid(24) as u8).or_default();
            *total = total.and(of_hour.counts);
        }
        let total = |(hour, Counts { trials, passed, unmeasured, .. })| HourTotal {
            hour,
            trials,
            passed,
            unmeasured,
        };
        self.day = Some(DayReport {
            hour,
            open: self.finished_at > Some(timestamp(now)),
            kept: kept(day, &facts),
            text_until: facts.text_until.filter(|_| !day.progress.pruned).map(timestamp),
            previous: facts.previous,
            next: facts.next,
            others: facts.others,
            hours: hours.into_iter().map(total).collect(),
            kept_examples: BTreeSet::new(),
        });
        self
    }

    pub fn hour(&self) -> Option<u8> {
        self.day.as_ref()?.hour
    }

    /// `2 Mar 2026`, or `2 Mar 2026, 14:00–15:00 UTC`. `None` unless it is of a day.
    pub fn period_words(&self) -> Option<String> {
        let period = if self.day.as_ref()?.hour.is_some() { Period::Hour } else { Period::Day };
        Some(period.words(self.started_at))
    }

    /// The status in a word. A day is `open` until it ends.
    pub fn status_word(&self) -> &'static str {
        if self.day.as_ref().is_some_and(|day| day.open) { "open" } else { self.status.name() }
    }

    /// The trials that it names as examples.
    pub fn example_trials(&self) -> BTreeSet<u64> {
        const MOST_OF_A_KIND: usize = 20;
        let of_cell = |cell: &CellReport| {
            let failures = cell.failures.iter().take(MOST_OF_A_KIND).map(|failure| failure.example_trial);
            let shapes = cell.shapes.iter().take(MOST_OF_A_KIND).map(|shape| shape.example_trial);
            let values =
                cell.fields.iter().flat_map(|field| &field.wrong_values).map(|wrong| wrong.example_trial);
            Vec::from_iter(failures.chain(shapes).chain(values))
        };
        self.cells.iter().flat_map(of_cell).collect()
    }

    /// `kept` are those of a day's [`example_trials`](Self::example_trials) that are stored.
    pub fn set_kept_examples(&mut self, kept: &[Trial]) {
        let Some(day) = &mut self.day else { return };
        let kept: BTreeMap<_, _> = kept.iter().map(|trial| (trial.lease.trial, trial)).collect();
        day.kept_examples = kept.keys().copied().collect();
        if day.hour.is_none() {
            return;
        }
        // An hour's tallies quote the day's first examples, which may be of another hour.
        for cell in &mut self.cells {
            cell.shapes.iter_mut().for_each(|shape| shape.example.clear());
            cell.unmeasured_by.iter_mut().for_each(|fault| fault.example.clear());
            for failure in &mut cell.failures {
                let reasons = kept.get(&failure.example_trial).map(|trial| trial.result.reasons());
                let own = reasons.into_iter().flatten().find(|(reason, _)| *reason == failure.tally());
                failure.example = own.map(|(_, message)| message.to_owned()).unwrap_or_default();
            }
        }
    }

    /// A day keeps only some of its trials.
    pub fn keeps_example(&self, trial: u64) -> bool {
        !self.withheld && self.day.as_ref().is_none_or(|day| day.kept_examples.contains(&trial))
    }
}

fn summary(report: &Report) -> String {
    let measured: Vec<_> = report.cells.iter().filter(|cell| cell.counts.trials > 0).collect();
    let Some(weakest) = measured.iter().min_by(|left, right| left.upper.total_cmp(&right.upper)) else {
        return if report.cells.is_empty() {
            "No call was made in this hour."
        } else {
            "No call was answered."
        }
        .to_owned();
    };
    let score = |counts: Counts| {
        format!(
            "{} of {} passed",
            text::thousands(counts.passed),
            text::count(counts.trials, "answered call")
        )
    };
    let lower = report.shown(weakest.lower);
    let mut sentence = match measured.len() {
        1 => format!("{}, lower bound {lower}.", score(weakest.counts)),
        cells => format!(
            "{}. The weakest of {cells} cells is {}: {}, lower bound {lower}.",
            score(measured.iter().map(|cell| cell.counts).fold(Counts::default(), Counts::and)),
            report.title_of(weakest),
            text::out_of(weakest.counts.passed, weakest.counts.trials),
        ),
    };
    if let Some(require) = report.require {
        let missing = measured.iter().filter(|cell| cell.meets_require != Some(true)).count();
        sentence += &match (missing, measured.len()) {
            _ if report.status != Status::Complete => {
                format!(" Too many calls got no answer to judge the required {require}.")
            }
            (0, _) => format!(" That meets the required {require}."),
            (_, 1) => format!(" That misses the required {require}."),
            (_, cells) => format!(" The required {require} is missed by {missing} of {cells} cells."),
        };
    }
    sentence
}

/// Nobody can ask production for more trials, or for the same calls again.
fn advice(cell: &CellReport, require: Option<f64>) -> String {
    let remedy = || remedy::of(cell, true);
    let could_meet_require = require.is_none_or(|require| cell.upper >= require);
    match cell.standing() {
        None => "Find out why calls got no answer: without them, there is no verdict.".to_owned(),
        Some(Verdict::Ship) if cell.meets_require != Some(false) => match cell.nulls.first() {
            Some(null) => format!(
                "It keeps its contract, which allows null: check that `{}` should be null in {} of answers.",
                text::one_line(&null.path, 60),
                text::percent(null.count, cell.counts.parsed)
            ),
            None => "It keeps its contract.".to_owned(),
        },
        Some(Verdict::Ship | Verdict::Unproven) if could_meet_require => {
            let few = "These calls are too few to prove the rate, so read it in its trend.".to_owned();
            remedy().map_or(few.clone(), |remedy| format!("{few} {remedy}"))
        }
        Some(_) => remedy().unwrap_or_else(|| "Read the failed answers.".to_owned()),
    }
}

fn kept(day: &Run, facts: &DayFacts) -> String {
    if let Some(audit) = day.outline.source {
        return format!(
            "An earlier release audited this day, so it has counts only. The last audit that read it, run {audit}, has \
             that audit's answers."
        );
    }
    if day.progress.pruned {
        return "Every call is counted. No prompt or answer of this day is kept.".to_owned();
    }
    let share = |limit: u64, noun: &str| match KeptSample::DRAWS / limit {
        1 => format!("every {noun}"),
        part => format!("1 in {} {noun}s", text::thousands(part)),
    };
    let which = match [facts.sample.failed, facts.sample.others] {
        [KeptSample::DRAWS, KeptSample::DRAWS] => "each".to_owned(),
        [failed, others] => format!("{} and of {}", share(failed, "failure"), share(others, "other call")),
    };
    let until = match facts.text_until {
        Some(time) => timestamp(time).strftime("%-d %b %Y, %H:%M UTC").to_string(),
        None => "it is pruned".to_owned(),
    };
    let once = if day.kind == RunKind::AuditedDay { " once, however many audits read it" } else { "" };
    format!("Every call is counted{once}. The text of {which} is kept until {until}.")
}
