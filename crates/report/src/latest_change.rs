//! Finds the latest change in a series of production's hours and days, and how large it is.

use probity_domain::Part;
use probity_stats::{Change, History, Sample, likeliest_split};

use crate::{Point, course::Shift};

/// Hours are pooled until they hold so many calls, as a few say too little to look for a change in.
pub(crate) const CALLS_IN_A_STEP: u64 = 200;

/// Stretches of one day and revision, each of which ends once it has `calls`.
pub(crate) fn steps(points: &[Point], calls: u64) -> Vec<&[Point]> {
    let mut counted = 0;
    let stretches = points.chunk_by(|point, next| {
        counted += point.counts.trials;
        let goes_on = point.run == next.run && counted < calls;
        counted = if goes_on { counted } else { 0 };
        goes_on
    });
    stretches.collect()
}

/// With the position of its first point. A change is found among steps, and then placed at its own hour: the
/// step in which it came holds calls of both rates, and would make it look smaller.
pub(crate) fn latest_change(points: &[Point], sample: impl Fn(&Point) -> Sample) -> Option<(usize, Shift)> {
    let samples = Vec::from_iter(points.iter().map(sample));
    let sum =
        |from: usize, to: usize| samples[from..to].iter().fold(Sample::default(), |sum, one| sum + *one);
    let edit_before = |at: usize| Part::changed(&points[at.saturating_sub(1)].revision, &points[at].revision);

    let (mut history, mut changes, mut end) = (History::default(), Vec::<Change<_>>::new(), 0);
    for step in steps(points, CALLS_IN_A_STEP) {
        let start = end;
        end += step.len();
        let (sample, time) = (sum(start, end), step[0].time.as_millisecond());
        let follows_edit = !edit_before(start).is_empty();
        let added = (sample.trials > 0).then(|| history.add(start..end, sample, time, follows_edit));
        let Some(change) = added.flatten() else { continue };
        // A step of both rates may show as two changes, one on each side of it.
        let is_same = |last: &&mut Change<_>| {
            (last.fell, &last.first_after) == (change.fell, &change.last_before)
                && [change.last_before.start, change.first_after.start]
                    .iter()
                    .all(|at| edit_before(*at).is_empty())
        };
        match changes.last_mut().filter(is_same) {
            Some(last) => last.first_after = change.first_after,
            None => changes.push(change),
        }
    }

    let (mut old, mut new) = (0, 0);
    for (position, Change { last_before, first_after, fell, .. }) in changes.iter().enumerate() {
        let end = changes.get(position + 1).map_or(points.len(), |next| next.first_after.start);
        old = new;
        let splits = last_before.start.max(old) + 1 - old..=first_after.end - old;
        let found = likeliest_split(&samples[old..end], splits, *fell)
            .filter(|_| edit_before(first_after.start).is_empty());
        new = found.map_or(first_after.start, |split| old + split);
    }
    let (before, since) = (sum(old, new), sum(new, points.len()));
    (before.trials > 0).then(|| {
        (new, Shift { before, since, began: points[new].time.as_millisecond(), edited: edit_before(new) })
    })
}
