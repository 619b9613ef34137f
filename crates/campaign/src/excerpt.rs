use std::ops::Range;

use miette::{MietteError, MietteSpanContents, SourceCode, SourceSpan, SpanContents};
use probity_domain::text::harmless;

use crate::{conceal, source::Source};

/// Bytes shown on either side of the start of the span.
const SHOWN: usize = 100;
/// Bytes searched for keys, more than are shown: the `api_key:` that marks a key may be cut off.
const SEARCHED: usize = 4096;

/// The one line that an error points at, made safe to show. The rest of the file is not kept.
#[derive(Clone, Debug)]
pub(crate) struct Excerpt {
    file: String,
    line: usize,
    /// Within `text`.
    pub span: Range<usize>,
    column: usize,
    text: String,
}

impl Excerpt {
    pub(crate) fn new(source: &Source, span: &Range<usize>) -> Self {
        let start = source.text.floor_char_boundary(span.start.min(source.text.trim_end().len()));
        let line_start = source.text[..start].rfind('\n').map_or(0, |position| position + 1);
        let line = source.text[line_start..].split('\n').next().unwrap_or_default();
        let before = start - line_start;

        let searched = around(line, before, SEARCHED);
        let concealed = conceal::in_line(&line[searched.clone()]);
        let from = concealed.floor_char_boundary(before - searched.start);
        let shown = around(&concealed, from, SHOWN);
        let to = concealed.floor_char_boundary((from + span.len()).min(shown.end));

        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        let lead = ellipsis(shown.start > 0).to_owned() + &harmless(&concealed[shown.start..from]);
        let marked = harmless(&concealed[from..to]);
        let rest = harmless(&concealed[to..shown.end]) + ellipsis(shown.end < concealed.len());
        Self {
            file: source.name(),
            line: source.line_of(start),
            span: lead.len()..lead.len() + marked.len(),
            column: line[..before].chars().count() + if line_start == 0 { source.first_column } else { 0 },
            text: format!("{lead}{marked}{rest}\n"),
        }
    }
}

fn around(text: &str, position: usize, reach: usize) -> Range<usize> {
    text.floor_char_boundary(position.saturating_sub(reach))..text.floor_char_boundary(position + reach)
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        _: &SourceSpan,
        _: usize,
        _: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let (name, whole) = (self.file.clone(), (0..self.text.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            self.text.as_bytes(),
            whole,
            self.line - 1,
            self.column,
            1,
        )))
    }
}
