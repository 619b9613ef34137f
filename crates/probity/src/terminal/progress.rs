//! A run's progress on standard error: a live bar on a terminal, a line now and then in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use probity_domain::{Status, text};
use probity_report::RunSummary;

use super::{layout::WIDTH, streams::note, table};

const LOG_PROGRESS_EVERY: Duration = Duration::from_secs(15);
const LOG_NOTICES_EVERY: Duration = Duration::from_secs(5);

pub struct Progress {
    bar: ProgressBar,
    /// When it was first shown, and with how many trials finished.
    start: Option<(Instant, u64)>,
    logged_at: Instant,
    logged_notices: Option<(Instant, Vec<String>)>,
}

impl Progress {
    pub fn new() -> Self {
        let template = ProgressStyle::with_template("{spinner:.cyan} {bar:16.cyan/dim} {msg}");
        let style = template.unwrap_or_else(|_| ProgressStyle::default_bar()).progress_chars("━╸·");
        Self {
            bar: ProgressBar::no_length().with_style(style),
            start: None,
            logged_at: Instant::now(),
            logged_notices: None,
        }
    }

    pub fn show(&mut self, run: &RunSummary) {
        let finished = run.trials + run.unmeasured;
        let (since, before) = *self.start.get_or_insert_with(|| {
            let simulated = if run.simulated { " (simulated)" } else { "" };
            let size = format!("{} in {}", text::count(run.planned, "trial"), text::count(run.cells, "cell"));
            note(format!("Run {} of {}{simulated}: {size}", run.run, run.campaign));
            (Instant::now(), finished)
        });
        if run.status != Status::Running {
            return;
        }
        let line = status_line(run, finished.saturating_sub(before), since.elapsed());
        if self.bar.is_hidden() {
            return self.log(&line, &run.notices);
        }
        let notices = run.notices.iter().map(|notice| format!("\n  {}", table::clipped(notice, WIDTH - 2)));
        self.bar.set_length(run.planned);
        self.bar.set_position(finished);
        self.bar.set_message(line + &notices.collect::<String>());
        self.bar.tick();
    }

    fn log(&mut self, line: &str, notices: &[String]) {
        if self.logged_at.elapsed() >= LOG_PROGRESS_EVERY {
            self.logged_at = Instant::now();
            note(line);
        }
        let is_news = self
            .logged_notices
            .as_ref()
            .is_none_or(|(at, old)| !same_but_for_numbers(old, notices) && at.elapsed() >= LOG_NOTICES_EVERY);
        if is_news && !notices.is_empty() {
            notices.iter().for_each(note);
            self.logged_notices = Some((Instant::now(), notices.to_vec()));
        }
    }

    /// Prints a line that the bar will not draw over.
    pub fn announcer(&self) -> impl Fn(&str) + use<> {
        let bar = self.bar.clone();
        move |line| bar.suspend(|| note(line))
    }

    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

/// `done` trials have finished in the `elapsed` time of this sitting.
fn status_line(run: &RunSummary, done: u64, elapsed: Duration) -> String {
    let finished = run.trials + run.unmeasured;
    let mut parts = vec![format!("{finished}/{}", run.planned)];
    parts.extend((run.trials > 0).then(|| format!("{} pass", text::percent(run.passed, run.trials))));
    parts.extend((run.unmeasured > 0).then(|| format!("{} unmeasured", run.unmeasured)));
    if done > 0 {
        let pace = done as f64 / elapsed.as_secs_f64();
        parts.push(if pace >= 1.0 { format!("{pace:.1}/s") } else { format!("{:.1}/min", pace * 60.0) });
        parts.push(format!(
            "ETA {}",
            text::duration(((run.planned - finished) as f64 / pace).ceil() as u64 * 1000)
        ));
    }
    parts.join(" · ")
}

fn same_but_for_numbers(left: &[String], right: &[String]) -> bool {
    let words =
        |notices: &[String]| notices.concat().replace(|character: char| !character.is_alphabetic(), "");
    words(left) == words(right)
}
