use probity_domain::RunKind;
use probity_report::RunSummary;

use super::{
    layout::WIDTH,
    style,
    table::{self, Align::*},
};

const CAMPAIGN: usize = 1;

pub fn run_list(runs: &[RunSummary]) -> String {
    let heading = ["run", "", "started (UTC)", "status", "trials", "lower"].map(style::faint);
    let mut rows: Vec<_> = [heading].into_iter().chain(runs.iter().map(row)).collect();
    let room = table::room(WIDTH, &rows);
    rows[0][CAMPAIGN] = style::faint("campaign");
    for (row, run) in rows.iter_mut().skip(1).zip(runs) {
        row[CAMPAIGN] = table::clipped(&format!("{}{}", tags(run), run.campaign), room);
    }
    table::lines([Left, Left, Left, Left, Right, Left], &rows).join("\n") + "\n"
}

fn row(run: &RunSummary) -> [String; 6] {
    let started = run.started_at.strftime("%Y-%m-%d %H:%M").to_string();
    [
        run.run.to_string(),
        String::new(),
        started,
        if run.open { style::strong("open") } else { style::status(run.status) },
        format!("{}/{}", run.trials, run.planned),
        run.shown_lowers(),
    ]
}

fn tags(run: &RunSummary) -> String {
    let tags = [run.simulated.then_some("simulated"), (run.kind != RunKind::Probe).then(|| run.kind.name())];
    tags.into_iter().flatten().map(|tag| format!("({tag}) ")).collect()
}
