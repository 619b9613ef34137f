use probity_domain::text;
use probity_report::{CandidateView, Judgement};

use super::{
    layout::paragraph,
    style,
    table::{Align, clipped, lines},
};

const SHOWN_FIELDS: usize = 10;

pub fn render(view: &CandidateView) -> String {
    let sign = match view.verdict {
        Some(Judgement::Better) => style::good("↗ "),
        Some(Judgement::Worse) => style::bad("↘ "),
        Some(Judgement::TooClose) | None => style::faint("≈ "),
    };
    let indented = |lines: Vec<String>| lines.iter().map(|line| format!("  {line}\n")).collect::<String>();
    let shown = view.fields.iter().take(SHOWN_FIELDS);
    let fields =
        shown.map(|field| [clipped(&field.path, 24), format!("{} agree", field.same), field.remark.clone()]);
    let more = view.fields.len().saturating_sub(SHOWN_FIELDS) as u64;
    [
        paragraph(&sign, &style::strong(&view.sentence)),
        paragraph("  ", &style::faint(&view.origin)),
        indented(lines([Align::Left, Align::Right, Align::Right], &view.rows)),
        "\n".to_owned(),
        paragraph("  ", &view.agreement),
        indented(lines([Align::Left, Align::Right, Align::Left], &Vec::from_iter(fields))),
        if more > 0 {
            paragraph(
                "  ",
                &style::faint(format!("and {} in the JSON report", text::count(more, "more field"))),
            )
        } else {
            String::new()
        },
    ]
    .concat()
}
