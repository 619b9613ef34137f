use probity_report::{Enforcement, KeywordTable};

use super::{
    layout::paragraph,
    style,
    table::{Align::Left, clipped, lines},
};

/// A model at a time, as two would not fit side by side.
pub fn render(table: &KeywordTable) -> impl Iterator<Item = String> {
    table.models.iter().enumerate().map(|(column, model)| {
        let rows = table.rows.iter().filter_map(|row| {
            let result = row.results.get(column)?;
            let words = match result.finding {
                Enforcement::Broken => style::bad(result.words()),
                Enforcement::Rejected => style::caution(result.words()),
                Enforcement::NotBroken => style::good(result.words()),
                Enforcement::Untempted | Enforcement::Unmeasured => style::faint(result.words()),
            };
            Some([clipped(&row.keyword, 28), words])
        });
        let rows: String =
            lines([Left, Left], &Vec::from_iter(rows)).iter().map(|line| format!("  {line}\n")).collect();
        paragraph("", &style::strong(format!("What {model} enforces"))) + &rows
    })
}
