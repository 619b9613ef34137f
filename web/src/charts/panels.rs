//! Decides which series share a chart.

use std::collections::HashMap;

use probity_domain::RunKind;
use probity_report::{Dimension, Series, distinct};

/// As many as can be told apart by colour and dash.
const MOST_IN_A_CHART: usize = 3;
/// Two bands that overlap in more of their runs than this would hide each other.
const MOST_OVERLAP: f64 = 0.25;

pub type Panel<'a> = Vec<&'a Series>;

/// Production calls come first, each on the chart of the probe that it stands beside.
pub fn panels(series: &[Series], group_by: Dimension) -> Vec<Panel<'_>> {
    let mut beside = HashMap::<_, Vec<_>>::new();
    for one in series.iter().filter(|series| series.beside.is_some()) {
        beside.entry((one.chart(), &one.subject)).or_default().push(one);
    }
    let (mut panels, mut alone) = (Vec::new(), Vec::new());
    for one in series.iter().filter(|series| series.beside.is_none()) {
        match beside.remove(&(one.chart(), &one.subject)) {
            Some(others) => {
                panels.extend(others.chunks(MOST_IN_A_CHART - 1).map(|some| [&[one], some].concat()))
            }
            None => alone.push(one),
        }
    }
    panels.extend(grouped(&alone, group_by));
    panels
}

/// One chart for each group where its bands stay apart, and otherwise one for each of its series.
fn grouped<'a>(series: &[&'a Series], group_by: Dimension) -> Vec<Panel<'a>> {
    // The shapes or fields of one cell are read against each other, so they share a chart.
    if series.iter().any(|series| series.subject.is_some()) {
        let mut cells: Vec<_> = series.chunk_by(|one, next| one.chart() == next.chart()).collect();
        let order = distinct(series.iter().map(|series| series.name(group_by)));
        cells.sort_by_key(|cell| order.iter().position(|group| *group == cell[0].name(group_by)));
        return cells.into_iter().flat_map(|cell| cell.chunks(MOST_IN_A_CHART)).map(<[_]>::to_vec).collect();
    }
    let groups = distinct(series.iter().map(|series| series.name(group_by))).into_iter().flat_map(|group| {
        let members: Vec<_> =
            series.iter().copied().filter(|series| series.name(group_by) == group).collect();
        let apart = || {
            (0..members.len())
                .all(|one| members[..one].iter().all(|other| !hide_each_other(members[one], other)))
        };
        let size = if members.len() <= MOST_IN_A_CHART && apart() { members.len() } else { 1 };
        members.chunks(size).map(<[_]>::to_vec).collect::<Vec<_>>()
    });
    groups.collect()
}

fn hide_each_other(one: &Series, other: &Series) -> bool {
    // Production calls have no runs in common to tell by.
    if one.source != RunKind::Probe || other.source != RunKind::Probe {
        return true;
    }
    let by_run: HashMap<_, _> = one.points.iter().map(|point| (point.run, point)).collect();
    let shared: Vec<_> =
        other.points.iter().filter_map(|point| Some((point, by_run.get(&point.run)?))).collect();
    let overlapping =
        shared.iter().filter(|(left, right)| left.lower <= right.upper && right.lower <= left.upper);
    overlapping.count() as f64 > shared.len() as f64 * MOST_OVERLAP
}
