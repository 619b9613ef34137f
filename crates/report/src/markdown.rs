//! A report for a pull request or a job summary.

use crate::{
    CandidateView, CellView, Comparison, DoubtfulLabelView, Judgement, KeywordTable, PartView, Report, points,
};

const SHOWN_FAILURES: usize = 5;
const SHOWN_FIELDS: usize = 20;
const SHOWN_LABELS: usize = 20;
/// GitHub makes a link of what follows it.
const WEB: &str = "www.";

pub fn markdown(report: &Report) -> String {
    let mut lines = vec![format!(
        "## {} · {} {} · {}{}\n",
        plain(&report.campaign),
        report.kind.noun(),
        report.run,
        report.period_words().map(|period| period + " · ").unwrap_or_default(),
        report.status_word()
    )];
    // Whoever opens a red job wants its cause first.
    let gate = report.baseline.iter().map(|baseline| format!("Against the baseline: {}", baseline.summary));
    let candidates = report.candidate_views();
    let against_production = candidates.iter().map(|view| view.sentence.clone());
    let verdicts = gate.chain(against_production).chain([report.summary.clone()]);
    lines.extend(verdicts.map(|verdict| format!("{}**{}**\n", simulated(report.simulated), plain(&verdict))));
    lines.extend(
        report.events.iter().map(|event| format!("> **{}**: {}\n", event.kind.words(), plain(&event.text))),
    );
    lines.extend(report.notices.iter().map(|notice| format!("> {}\n", with_code(notice))));
    lines.extend(report.day.iter().map(|day| format!("{}\n", day.kept)));
    lines.push("| Cell | Parsed | Passed | Lower | Upper | Verdict |\n|---|--:|--:|--:|--:|---|".to_owned());
    let views = report.views();
    lines.extend(views.iter().map(ranking_row));
    lines.extend(report.baseline.iter().map(|baseline| format!("\n{}", differences(baseline))));
    lines.extend(candidates.iter().map(candidate));
    lines.extend(report.keywords.iter().map(keywords));
    lines.extend(views.iter().map(detail));
    lines.extend(doubtful_labels(report));
    lines.join("\n") + "\n"
}

fn candidate(view: &CandidateView) -> String {
    let row = |cells: [&String; 3]| format!("| {} |", cells.map(|cell| plain(cell)).join(" | "));
    let mut lines =
        vec![format!("\n### Against production\n\n{} {}\n", plain(&view.sentence), plain(&view.origin))];
    lines.extend(view.rows.iter().map(|cells| row(cells.each_ref())));
    lines.insert(2, "|---|--:|--:|".to_owned());
    lines.push(format!("\n{}", plain(&view.agreement)));
    if !view.fields.is_empty() {
        lines.push("\n| Field | Agree | |\n|---|--:|---|".to_owned());
        lines.extend(
            view.fields.iter().take(SHOWN_FIELDS).map(|field| row([&field.path, &field.same, &field.remark])),
        );
    }
    lines.join("\n")
}

fn keywords(table: &KeywordTable) -> String {
    let line = |first: &str, others: Vec<String>| {
        format!(
            "| {} | {} |\n",
            plain(first),
            others.iter().map(|it| plain(it)).collect::<Vec<_>>().join(" | ")
        )
    };
    let rows: String = table
        .rows
        .iter()
        .map(|row| line(&row.keyword, row.results.iter().map(|it| it.words()).collect()))
        .collect();
    format!(
        "\n### Keywords\n\n{}|---|{}\n{rows}",
        line("Keyword", table.models.clone()),
        "---|".repeat(table.models.len())
    )
}

fn ranking_row(view: &CellView) -> String {
    let CellView { title, rating, parsed, passed, trials, lower, upper, .. } = view;
    let verdict = rating.verdict().map_or(rating.label().to_owned(), |verdict| format!("`{verdict}`"));
    let so_far = if rating.is_provisional() { " so far" } else { "" };
    let required = view
        .meets_require
        .map_or("", |meets| if meets { ", meets `require`" } else { ", **misses `require`**" });
    let title = plain(title);
    format!(
        "| {title} | {parsed} | {passed} / {trials} | **{lower}** | {upper} | {verdict}{so_far}{required} |"
    )
}

fn detail(view: &CellView) -> String {
    let cell = view.cell;
    let mut lines = vec![format!(
        "\n### {}\n\n{} {}\n",
        plain(&view.title),
        plain(&cell.diagnosis),
        with_code(&cell.advice)
    )];
    // Each line but the first is a quoted or plain key, so none can close the fence.
    lines.extend(
        view.near_miss
            .iter()
            .map(|(sentence, yaml)| format!("{}\n\n```yaml\n{}\n```\n", plain(sentence), yaml.join("\n"))),
    );
    let failures = cell.failures.iter().take(SHOWN_FAILURES);
    lines.extend(failures.map(|failure| format!("- {} × {}", failure.count, plain(&failure.label()))));
    let lists = view.lists.iter().take(SHOWN_FAILURES).map(|list| &list.sentence);
    let enums = view.confused_values.iter().take(SHOWN_FAILURES).map(|table| &table.sentence);
    let nulls = view.nulls.iter().take(SHOWN_FAILURES).map(|null| &null.sentence);
    lines.extend(lists.chain(enums).chain(nulls).map(|sentence| format!("- {}", plain(sentence))));
    let of_tools = view.tool_steps.iter().chain(view.confusions.iter().take(SHOWN_FAILURES));
    lines.extend(of_tools.map(|row| format!("- {}", plain(&row.sentence))));
    lines.extend(view.perturbed.iter().map(|row| format!("- hard cases, {}", plain(&row.sentence))));
    lines.extend(view.repairs.iter().map(|row| format!("- repair call {}", plain(&row.sentence))));
    lines.extend(view.facts.iter().map(|(label, value)| format!("- {label}: {}", plain(value))));
    if !view.parts.is_empty() {
        lines.push("\n| Slice | Passed | Lower | Upper | |\n|---|--:|--:|--:|---|".to_owned());
        lines.extend(view.parts.iter().map(part_row));
    }
    lines.join("\n")
}

fn part_row(part: &PartView) -> String {
    let note = if part.misses() { format!("**{}**", part.note()) } else { part.note() };
    format!("| {} | {} | **{}** | {} | {note} |", plain(&part.title), part.score, part.lower, part.upper)
}

/// Without their values, which may quote a log.
fn doubtful_labels(report: &Report) -> Option<String> {
    let (lead, rows) = report.doubtful_label_views()?;
    let rows = rows.iter().take(SHOWN_LABELS).map(|DoubtfulLabelView { label, agreement }| {
        format!(
            "\n| {} | {} | {agreement} | {} |",
            plain(&label.case),
            plain(&label.path),
            label.example_trial
        )
    });
    let heading = "| Case | Field | Given by | Trial |\n|---|---|---|--:|";
    Some(format!("\n### Doubtful labels\n\n{lead}\n\n{heading}{}", rows.collect::<String>()))
}

pub fn comparison_markdown(comparison: &Comparison) -> String {
    let Comparison { first_run, second_run, summary, .. } = comparison;
    let verdict = format!("{}**{}**", simulated(comparison.simulated), plain(summary));
    format!("## Run {second_run} against run {first_run}\n\n{verdict}\n\n{}\n", differences(comparison))
}

fn differences(comparison: &Comparison) -> String {
    let is_one_run = comparison.differences.iter().all(|found| found.first.run == Some(comparison.first_run));
    let place = if is_one_run { format!("run {}", comparison.first_run) } else { "the baseline".to_owned() };
    let against = format!("| Cell | Against, in {place} | Points | Interval | Verdict |");
    let mut lines = vec![against, "|---|---|--:|--:|---|".to_owned()];
    for difference in &comparison.differences {
        let [second, first] = [&difference.second, &difference.first]
            .map(|cell| format!("{} ({} / {})", plain(&cell.title), cell.passed, cell.trials));
        let [estimate, lower, upper] =
            [difference.difference, difference.lower, difference.upper].map(points);
        let verdict =
            if difference.verdict == Judgement::Worse { "**worse**" } else { difference.verdict.words() };
        lines.push(format!("| {second} | {first} | {estimate} | {lower} to {upper} | {verdict} |"));
    }
    lines.extend(comparison.skipped.iter().map(|reason| format!("\nSkipped: {}", plain(reason))));
    lines.extend(
        comparison
            .cheapest
            .iter()
            .map(|cheapest| format!("\nCheapest that meets `require`: {}.", plain(cheapest))),
    );
    lines.extend(comparison.cautions.iter().map(|caution| format!("\n> {}", plain(caution))));
    lines.join("\n")
}

pub(crate) fn simulated(simulated: bool) -> &'static str {
    if simulated { "Simulated data. " } else { "" }
}

/// A sentence in which backticks mark code. A name may hold backticks of its own, so only what is harmless
/// outside a code span is put inside one.
fn with_code(text: &str) -> String {
    let is_harmless = |character: char| character.is_alphanumeric() || " _-.:[]".contains(character);
    let pieces =
        text.split('`').enumerate().filter(|(_, piece)| !piece.is_empty()).map(|(position, piece)| {
            let is_code = position % 2 == 1 && piece.chars().all(is_harmless) && !piece.contains(WEB);
            if is_code { format!("`{piece}`") } else { plain(piece) }
        });
    pieces.collect()
}

/// Names and keys come from users and models, and must not become markup, links or mentions.
pub(crate) fn plain(text: &str) -> String {
    let escaped = text.chars().map(|character| match character {
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '#' | '!' => format!("\\{character}"),
        '<' => "&lt;".to_owned(),
        '&' => "&amp;".to_owned(),
        '@' => "@&#8203;".to_owned(),
        other => other.to_string(),
    });
    escaped.collect::<String>().replace("://", ":&#8203;//").replace(WEB, "www&#8203;.")
}

#[cfg(test)]
mod tests {
    #[test]
    fn markup_in_a_name_stays_text() {
        assert_eq!(super::plain("a|<b>![x](http://y)@me"), r"a\|&lt;b>\!\[x\](http:&#8203;//y)@&#8203;me");
        assert_eq!(super::with_code("Name `a_b`<i>` in *it"), r"Name `a_b`&lt;i> in \*it");
        assert_eq!(super::with_code("`` www.a.com`<img src=x>`"), " www&#8203;.a.com&lt;img src=x>");
    }
}
