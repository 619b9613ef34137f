//! A report for a pull request or a job summary.

use probity_domain::{Comparison, Report, text};

use crate::{facts, points};

const SHOWN_FAILURES: usize = 5;

pub fn markdown(report: &Report) -> String {
    let mut lines = vec![format!(
        "## {} · {} {} · {}\n",
        plain(&report.campaign),
        report.kind.noun(),
        report.run,
        report.status
    )];
    lines.push(format!("{}**{}**\n", simulated(report.simulated), plain(&report.summary)));
    lines.extend(report.notices.iter().map(|notice| format!("> {}\n", plain(notice))));
    lines.push("| Cell | Parsed | Passed | Lower | Upper | Verdict |\n|---|--:|--:|--:|--:|---|".to_owned());
    for cell in &report.cells {
        let verdict = cell.standing().map_or("none".to_owned(), |verdict| {
            format!("`{verdict}`{}", if cell.settled { "" } else { " so far" })
        });
        let required = cell
            .meets_require
            .filter(|_| cell.whole)
            .map_or("", |meets| if meets { ", meets `require`" } else { ", **misses `require`**" });
        let [lower, upper] = [cell.lower, cell.upper]
            .map(|bound| if cell.counts.is_evidence() { report.shown(bound) } else { "–".to_owned() });
        let (title, counts) = (plain(&report.title_of(cell)), cell.counts);
        lines.push(format!(
            "| {title} | {} | {} / {} | **{lower}** | {upper} | {verdict}{required} |",
            text::percent(counts.parsed, counts.trials),
            counts.passed,
            counts.trials
        ));
    }
    for cell in &report.cells {
        lines.push(format!(
            "\n### {}\n\n{} {}\n",
            plain(&report.title_of(cell)),
            plain(&cell.diagnosis),
            plain(&cell.advice)
        ));
        lines.extend(
            cell.failures
                .iter()
                .take(SHOWN_FAILURES)
                .map(|failure| format!("- {} × {}", failure.count, plain(&failure.label()))),
        );
        lines.extend(facts(report, cell).iter().map(|(label, value)| format!("- {label}: {}", plain(value))));
    }
    lines.extend(report.baseline.iter().map(|baseline| format!("\n{}", comparison_markdown(baseline))));
    lines.join("\n") + "\n"
}

pub fn comparison_markdown(comparison: &Comparison) -> String {
    let mut lines = vec![format!("## Run {} against run {}\n", comparison.second_run, comparison.first_run)];
    lines.push(format!("{}**{}**\n", simulated(comparison.simulated), plain(&comparison.summary)));
    lines.push("| Cell | Against | Points | Interval | Verdict |\n|---|---|--:|--:|---|".to_owned());
    for difference in &comparison.differences {
        let [second, first] = [&difference.second, &difference.first]
            .map(|cell| format!("{} ({} / {})", plain(&cell.title), cell.passed, cell.trials));
        let [estimate, lower, upper] =
            [difference.difference, difference.lower, difference.upper].map(points);
        lines.push(format!(
            "| {second} | {first} | {estimate} | {lower} to {upper} | {} |",
            difference.verdict.words()
        ));
    }
    lines.extend(comparison.skipped.iter().map(|reason| format!("\nSkipped: {}", plain(reason))));
    lines.extend(
        comparison
            .cheapest
            .iter()
            .map(|cheapest| format!("\nCheapest that meets `require`: {}.", plain(cheapest))),
    );
    lines.join("\n") + "\n"
}

fn simulated(simulated: bool) -> &'static str {
    if simulated { "Simulated data. " } else { "" }
}

/// Names and keys come from users and models, and must not become markup, links or mentions.
fn plain(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '!' => format!("\\{character}"),
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' => "@&#8203;".to_owned(),
        other => other.to_string(),
    });
    escaped.collect::<String>().replace("://", ":&#8203;//")
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(super::plain("a|<b>![x](http://y)@me"), r"a\|&lt;b>\!\[x\](http:&#8203;//y)@&#8203;me");
    }
}
