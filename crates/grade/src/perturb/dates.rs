//! A date, however a text spells it.

use std::{ops::Range, sync::LazyLock};

use jiff::{ToSpan, civil::Date};
use regex::{Captures, Regex};
use serde_json::Value;

use super::{Edit, Stated};

/// In English, German, French, Spanish, Italian, Portuguese and Dutch. The first three letters or more stand for each.
const MONTHS: [&str; 12] = [
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
];

/// Words from which a reader could work a date out.
const HINTS: &str = "today tomorrow yesterday tonight heute gestern morgen hier demain hoy ayer mañana";

/// Each has the groups `day`, `month` and perhaps `year`. Where two overlap, the earlier in this list counts.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let (day, year) = ("(?<day>[0-9]{1,2})", "(?<year>[0-9]{4})");
    let (number, name, suffix) =
        ("(?<month>[0-9]{1,2})", r"(?<month>\p{L}{3,10})", "(?<suffix>st|nd|rd|th|er|º)?");
    let any_year = "(?<year>[0-9]{4}|[0-9]{2})";
    let forms = [
        format!(r"{year}\s?[-/.年년]\s?{number}\s?[-/.月월]\s?{day}(?:[日일]|T[0-9:.]+(?:Z|[-+][0-9:]+)?)?"),
        format!(r"{day}[-/.]{number}[-/.]{any_year}"),
        format!(r"{number}[-/.]{day}[-/.]{any_year}"),
        format!("{year}(?<month>[0-9]{{2}})(?<day>[0-9]{{2}})"),
        format!("{day}-{name}-{any_year}"),
        format!(r"{day}{suffix}\.?\s*(?:(?:of|de)\s+)?{name}(?:\.?,?\s*(?:de\s+)?{year})?"),
        format!(r"{name}\.?\s+{day}{suffix}(?:,?\s+{year})?"),
    ];
    forms.iter().filter_map(|form| Regex::new(&format!("(?i){form}")).ok()).collect()
});

fn month_of(written: &str) -> Option<i8> {
    let written = written.to_lowercase();
    let named = || MONTHS.iter().position(|names| names.split(' ').any(|name| name.starts_with(&written)));
    written.parse().ok().or_else(|| named().map(|position| position as i8 + 1))
}

/// A stretch of text that reads as a date.
struct Written<'t> {
    span: Range<usize>,
    parts: Captures<'t>,
    day: i8,
    month: i8,
    year: Option<i16>,
}

/// `03/04/2025` is there twice, once for each way to read it.
fn all_in(text: &str) -> Vec<Written<'_>> {
    let mut found = Vec::new();
    for parts in FORMS.iter().flat_map(|form| form.captures_iter(text)) {
        let span = parts.get_match().range();
        let is_whole = !text[..span.start].ends_with(|last: char| last.is_ascii_alphanumeric())
            && !text[span.end..].starts_with(|next: char| next.is_ascii_digit());
        let (Ok(day @ 1..=31), Some(month @ 1..=12), true) =
            (parts["day"].parse(), month_of(&parts["month"]), is_whole)
        else {
            continue;
        };
        let year = parts.name("year").and_then(|year| year.as_str().parse().ok());
        found.push(Written { span, parts, day, month, year });
    }
    found
}

/// With spaces for every date, so that its parts are not taken for numbers.
pub fn blanked(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for written in all_in(text).into_iter().filter(|written| written.year.is_some()) {
        bytes[written.span].fill(b' ');
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub struct Day(Date);

impl Day {
    pub fn new(text: &str) -> Option<Self> {
        text.parse().ok().filter(|date: &Date| date.to_string() == text).map(Self)
    }

    fn is(&self, written: &Written) -> bool {
        let year = self.0.year();
        (written.day, written.month) == (self.0.day(), self.0.month())
            && written.year.is_none_or(|written| written == year || written == year % 100)
    }
}

impl Stated for Day {
    /// Whole weeks away in the same month, so that a weekday or a month's name beside it stays true.
    fn fresh(&self, seed: usize) -> Vec<Value> {
        let mut weeks = [1, -1, 2, -2, 3, -3];
        weeks.rotate_left(seed % 6);
        let dates = weeks.into_iter().filter_map(|weeks: i32| self.0.checked_add(weeks.weeks()).ok());
        dates.filter(|date| date.month() == self.0.month()).map(|date| date.to_string().into()).collect()
    }

    fn edits(&self, text: &str, fresh: &Value) -> Vec<Edit> {
        let mut found: Vec<_> = all_in(text).into_iter().filter(|written| self.is(written)).collect();
        found.sort_by_key(|written| written.span.start);
        let mut edits = Vec::<Edit>::new();
        for written in found {
            match edits.last_mut().filter(|(span, _)| written.span.start < span.end) {
                // In `05/05/2025`, nothing says which is the day.
                Some((span, new)) if *span == written.span => *new = None,
                Some(_) => {}
                None => edits.push((
                    written.span.clone(),
                    fresh
                        .as_str()
                        .and_then(Self::new)
                        .and_then(|fresh| respelled(text, &written, fresh.0.day())),
                )),
            }
        }
        edits
    }

    fn may_remain(&self, text: &str) -> bool {
        let (rest, month) = (blanked(text).to_lowercase(), MONTHS[self.0.month() as usize - 1]);
        let year = self.0.year().to_string();
        let is_trace =
            |word: &str| word == year || month.split(' ').chain(HINTS.split(' ')).any(|known| known == word);
        !self.edits(text, &Value::Null).is_empty()
            || rest.split(|character: char| !character.is_alphanumeric()).any(is_trace)
    }
}

fn respelled(text: &str, written: &Written, day: i8) -> Option<String> {
    let (old, suffix) = (written.parts.name("day")?, written.parts.name("suffix"));
    let is_padded = old.as_str().starts_with('0') || old.len() == 2 && written.parts["month"].len() == 2;
    let ending = match (suffix.map(|suffix| suffix.as_str().to_lowercase()).as_deref(), day) {
        (None | Some("er" | "º"), _) => "",
        (_, 1 | 21 | 31) => "st",
        (_, 2 | 22) => "nd",
        (_, 3 | 23) => "rd",
        _ => "th",
    };
    let (before, after) =
        (&text[written.span.start..old.start()], &text[suffix.unwrap_or(old).end()..written.span.end]);
    Some(format!("{before}{day:0width$}{ending}{after}", width = if is_padded { 2 } else { 1 }))
}
