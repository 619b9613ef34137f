//! Says what a running run is waiting for, why one ended incomplete, and what else qualifies its rates.

use std::collections::BTreeMap;

use probity_domain::{CutShort, FaultKind, Gap, Health, Millis, Run, RunCell, Status, text, timestamp};

use crate::{cell_title, distinct, slices};

const SLOW_START_MS: Millis = 10_000;
const MAX_NOTICES: usize = 12;

pub(crate) fn of(run: &Run, cells: &[RunCell], now: Millis) -> Vec<String> {
    let mut notices = stops(cells);
    match run.status_at(now) {
        Status::Running => notices.extend(waits(run, cells, now)),
        Status::Complete => notices.clear(),
        Status::Incomplete | Status::Cancelled => notices.extend(gaps(run, cells)),
    }
    notices.extend(set_aside(run, cells));
    let of_slices: Vec<_> = cells.iter().flat_map(slices::notices).collect();
    notices.extend(distinct(of_slices.iter().map(String::as_str)).into_iter().map(str::to_owned));
    if run.status == Status::Cancelled && run.in_flight(cells, now) > 0 {
        let (calls, grace) = (text::count(run.in_flight(cells, now), "call"), Run::CANCEL_GRACE_MS / 1000);
        notices.push(format!(
            "Waiting for {calls} under way. Answers that come within {grace} s of the cancel are kept."
        ));
    }
    notices.extend(cells.iter().filter(|cell| cell.counts.looks_cached()).map(|cell| {
        let copies = text::out_of(cell.counts.replayed, cell.counts.trials);
        format!(
            "{}: no verdict. {copies} replies repeat an earlier reply's id and text, as from a cache.",
            title(cells, cell)
        )
    }));
    if run.status_at(now) != Status::Running {
        notices.extend(cells.iter().filter_map(|cell| second_calls(cells, cell)));
    }
    notices.extend(
        (run.progress.pruned && !run.kind.is_day()).then(|| {
            "This run was pruned: its counts remain, but its trials and answers are gone.".to_owned()
        }),
    );
    if notices.len() > MAX_NOTICES {
        let more = notices.split_off(MAX_NOTICES - 1).len();
        notices.push(format!("There are {more} more notices like these."));
    }
    notices
}

/// One for each worker and cause, however many models it concerns.
fn set_aside(run: &Run, cells: &[RunCell]) -> Vec<String> {
    let mut models: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (model, health) in
        run.progress.health.iter().enumerate().filter(|(_, health)| !health.set_aside.is_empty())
    {
        let Some(cell) = cells.iter().find(|cell| cell.progress.model == model) else { continue };
        for aside in &health.set_aside {
            models.entry((&aside.name, &aside.fault.message)).or_default().push(&cell.label.model);
        }
    }
    let notice = |((worker, cause), models): ((&String, &String), Vec<&str>)| {
        let (models, cause) = (text::one_line(&models.join(", "), 120), cause.trim_end_matches('.'));
        format!("Worker `{worker}` could not call {models}, and left its trials to the others: {cause}.")
    };
    models.into_iter().map(notice).collect()
}

/// Where that is over 5% of a cell. The rate is of answers, and would hide a provider that often gives none.
fn second_calls(cells: &[RunCell], cell: &RunCell) -> Option<String> {
    let (retried, trials) = (cell.progress.retried, cell.counts.finished());
    (retried * 20 > trials).then(|| {
        format!(
            "{}: {} trials ({}) needed a second call, as the first got no answer. The rate does not show that.",
            title(cells, cell),
            text::out_of(retried, trials),
            text::percent(retried, trials)
        )
    })
}

/// One for each cause, however many cells it stopped.
fn stops(cells: &[RunCell]) -> Vec<String> {
    let mut causes: Vec<(_, Vec<&RunCell>)> = Vec::new();
    for (cell, fault) in cells.iter().filter_map(|cell| Some((cell, cell.progress.stopped.as_ref()?))) {
        match causes.iter_mut().find(|(seen, _)| *seen == fault) {
            Some((_, stopped)) => stopped.push(cell),
            None => causes.push((fault, vec![cell])),
        }
    }
    let notice = |(fault, stopped): (&probity_domain::Fault, Vec<&RunCell>)| {
        let is_whole = |model: usize| {
            cells.iter().filter(|cell| cell.progress.model == model).all(|cell| stopped.contains(&cell))
        };
        let name = |cell: &&RunCell| {
            if is_whole(cell.progress.model) { cell.label.model.clone() } else { title(cells, cell) }
        };
        let mut names: Vec<_> = stopped.iter().map(name).collect();
        names.dedup();
        let names = text::one_line(&names.join(", "), 120);
        format!("Stopped {names}: {}. {}", fault.message.trim_end_matches('.'), fix(fault.kind))
    };
    causes.into_iter().map(notice).collect()
}

fn fix(kind: FaultKind) -> &'static str {
    match kind {
        FaultKind::Authentication => {
            "Check the key or the cloud identity; `probity check` shows which variable goes to which host."
        }
        FaultKind::Billing => "Add credit, then resume.",
        FaultKind::DailyQuota | FaultKind::RateLimited => "Resume once the quota is back.",
        FaultKind::Unreachable => "Check that the server is running and that its address is right.",
        FaultKind::NotFound => "Check the model's name and the endpoint's `base_url`.",
        FaultKind::ServerError | FaultKind::WorkerLost | FaultKind::Dropped => {
            "Resume once the provider is back."
        }
        FaultKind::ValidatorFailed => "Mend the class, or raise the schema's `timeout`.",
        FaultKind::Unreadable => "Mend the log.",
        FaultKind::Deadline => "Set an output cap in `params`, or raise the endpoint's `timeout`.",
        FaultKind::RequestTooLarge => "Shorten the prompt or lower the output cap.",
        FaultKind::Filtered => "Reword the prompt that the provider's filter turned down.",
        FaultKind::Rejected => "Change the schema, `mode` or `params` that the provider turned down.",
    }
}

fn waits(run: &Run, cells: &[RunCell], now: Millis) -> Vec<String> {
    let wait = |(model, health): (usize, &Health)| {
        let unfinished = |cell: &&RunCell| {
            cell.progress.stopped.is_none()
                && cell.counts.finished() < cell.planned(&run.outline) + cell.progress.repairing
        };
        let cell = cells.iter().filter(|cell| cell.progress.model == model).find(unfinished)?;
        let name = &cell.label.model;
        let calls =
            cells.iter().filter(|cell| cell.progress.model == model).map(|cell| cell.progress.leased).sum();
        let hold = health.hold.as_ref().filter(|hold| hold.lasts_at(now));
        let until = |time: Millis| timestamp(time + 999).strftime("%H:%M:%S UTC").to_string();
        match (hold, &health.trouble) {
            _ if let Some(cause) = &health.unserved => {
                Some(format!("Waiting for a worker for {name}: {cause}."))
            }
            (_, Some(trouble)) if health.in_outage() => {
                Some(format!("Waiting for {name} to answer: {}", trouble.latest.message))
            }
            (Some(hold), _) => Some(match hold.per_minute {
                None => format!("Throttled: {name} hit its rate limit; waiting until {}.", until(hold.until)),
                Some(_) if hold.until - now > SLOW_START_MS => {
                    format!("Throttled: {name} may be called again at {}.", until(hold.until))
                }
                Some(pace) => {
                    format!("Throttled: {name} is paced at {} a minute.", text::count(pace.into(), "call"))
                }
            }),
            _ if health.answers > 0 && calls > 0 && health.is_silent(now) => Some(format!(
                "Waiting for {name}: no answer for {}, with {} under way. They end at its endpoint's `timeout`, or if the run is cancelled.",
                text::duration((now - health.heard_at) as u64),
                text::count(calls, "call")
            )),
            _ if health.answers == 0 && calls > 0 && now - run.progress.resumed_at > SLOW_START_MS => {
                Some(format!("Waiting for the first answer from {name}, up to its endpoint's `timeout`."))
            }
            _ => None,
        }
    };
    run.progress.health.iter().enumerate().filter_map(wait).collect()
}

fn gaps(run: &Run, cells: &[RunCell]) -> Vec<String> {
    let finished: u64 = cells.iter().map(|cell| cell.counts.finished()).sum();
    let done = format!(
        "after {} of {}",
        text::thousands(finished),
        text::count(cells.iter().map(|cell| cell.planned(&run.outline)).sum(), "trial")
    );
    let budget = |part: &str| format!("The {part} budget ran out {done}.");
    let ending = match (run.status, run.progress.cut_short) {
        (Status::Cancelled, _) => Some(format!("The run was cancelled {done}.")),
        (Status::Running, _) | (_, Some(CutShort::Interrupted)) => {
            Some(format!("The run was interrupted {done}."))
        }
        (_, Some(CutShort::CallBudget)) => Some(budget("call")),
        (_, Some(CutShort::TokenBudget)) => Some(budget("token")),
        (_, Some(CutShort::CostBudget)) => Some(budget("cost")),
        (_, Some(CutShort::TimeBudget)) => Some(budget("time")),
        (_, Some(CutShort::ProjectBudget)) => {
            Some(format!("The project's monthly budget ran out {done}. Its operator can raise it."))
        }
        (_, Some(CutShort::ProjectRules)) => Some(format!(
            "The run was stopped {done}: its project may not use one of its endpoints, or needs a `price` for each model. `probity check FILE --server URL` says which."
        )),
        (_, None) => None,
    };
    let gap = |cell: &RunCell| {
        let unmeasured = || {
            let (missed, all) =
                (text::thousands(cell.counts.unmeasured), text::count(cell.counts.finished(), "trial"));
            format!("{}: {missed} of {all} went unmeasured", title(cells, cell))
        };
        let Some(gap) = cell.counts.gap(run.outline.trials, run.outline.require) else {
            let held = cell.progress.subtotals.first_in_doubt(cell.counts.method)?;
            return Some(format!("{}: {}", title(cells, cell), slices::unmeasured_notice(held)));
        };
        match gap {
            Gap::Unfinished => None,
            Gap::TooManyUnmeasured => Some(format!("{}, which is over 5%.", unmeasured())),
            Gap::CouldOverturn(mark) if cell.counts.redrawn > 0 => Some(format!(
                "{}, and {} passed only after a missed deadline. As failures, they would put the lower bound under {mark}. {}",
                unmeasured(),
                text::thousands(cell.counts.redrawn),
                fix(FaultKind::Deadline),
            )),
            Gap::CouldOverturn(mark) => Some(format!(
                "{}. Counted as failures, they would put the lower bound under {mark}.",
                unmeasured()
            )),
        }
    };
    ending
        .into_iter()
        .chain(cells.iter().filter(|cell| cell.progress.stopped.is_none()).filter_map(gap))
        .collect()
}

fn title(cells: &[RunCell], cell: &RunCell) -> String {
    cell_title(cells.iter().map(|cell| cell.label.names()), cell.label.names())
}
