//! What people are shown of a list.

use probity_domain::text;

use crate::{ItemField, ListReport, Row, Share, share};

/// A list as people are shown it.
pub struct ListView<'a> {
    pub name: &'a str,
    /// Found, missed, made up and altered.
    pub counts: [String; 4],
    pub precision: String,
    pub recall: String,
    pub sentence: String,
    /// Those that were ever wrong.
    pub fields: Vec<Row<'a, Share>>,
}

impl ListReport {
    pub(crate) fn view(&self) -> ListView<'_> {
        let rate = |it: &Share| share(it.count, it.of, it.lower, it.upper);
        let [precision, recall] =
            [&self.precision, &self.recall].map(|it| it.as_ref().map_or("–".to_owned(), rate));
        let counts = [self.found, self.missed, self.made_up, self.altered].map(text::thousands);
        let [found, missed, made_up, altered] = &counts;
        let name = if self.path.is_empty() { "the answer" } else { &self.path };
        let of_those =
            if self.altered > 0 { format!(" ({altered} of each with a wrong field)") } else { String::new() };
        let sentence = format!(
            "{name}: {found} found, {missed} missed, {made_up} made up{of_those}; precision {precision}, recall {recall}"
        );
        let fields = self.fields.iter().filter(|field| field.right.count < field.right.of).map(
            |ItemField { path, right }| Row {
                item: right,
                rate: rate(right),
                detail: path.clone(),
                sentence: format!(
                    "{path}: {} right, of {}",
                    rate(right),
                    text::count(right.of, "paired item")
                ),
            },
        );
        ListView { name, counts, precision, recall, sentence, fields: fields.collect() }
    }
}
