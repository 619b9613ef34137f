//! `grounded` and `evidence`: what an answer says must stand in the case's text.

use std::collections::HashMap;

use probity_domain::{Case, Checks, Gate, Violation};
use serde_json::Value;

use super::{
    failure::{RuleError, violation},
    placeholder::is_placeholder,
    quote,
    source::Source,
};
use crate::{
    contract::{Format, MAX_VIOLATIONS, Outline, shown},
    document::{Document, Step, shown_path},
    path::{self, Part, Segment},
    violation,
};

pub const UNGROUNDED: &str = "ungrounded";
pub const PLACEHOLDER: &str = "placeholder_ungrounded";
pub const NO_QUOTE: &str = "no_quote";
pub const QUOTE_NOT_FOUND: &str = "quote_not_found";

#[derive(Debug, Default)]
pub struct Grounding(Vec<Check>);

#[derive(Debug)]
struct Check {
    value: Path,
    /// `None` where the value itself must be in the source.
    quote: Option<Path>,
    source: String,
}

#[derive(Debug)]
struct Path {
    written: String,
    segments: Vec<Segment>,
}

impl Grounding {
    pub fn compile(checks: &Checks) -> Result<Self, RuleError> {
        let mut compiled = Vec::new();
        for check in &checks.grounded {
            compiled.push(Check {
                value: Path::of(&check.field)?,
                quote: None,
                source: check.source.clone(),
            });
        }
        for check in &checks.evidence {
            let (value, quote) = (Path::of(&check.value)?, Path::of(&check.quote)?);
            compiled.push(Check { value, quote: Some(quote), source: check.source.clone() });
        }
        Ok(Self(compiled))
    }

    pub fn violations(&self, document: &Document, outline: &Outline, case: &Case) -> Vec<Violation> {
        let mut sources = HashMap::new();
        let mut violations = Vec::new();
        for check in &self.0 {
            let read =
                || Some(Source::of(&*case.variable(&check.source).filter(|variable| !variable.is_null())?));
            let Some(source) = sources.entry(&check.source).or_insert_with(read) else {
                violations.push(check.no_source());
                continue;
            };
            let found = match &check.quote {
                None => check.ungrounded(document, outline, source),
                Some(quote) => {
                    [check.unquoted(quote, document, source), check.misquoted(quote, document, source)]
                        .concat()
                }
            };
            // Several values may share one quote.
            let new: Vec<_> = found.into_iter().filter(|violation| !violations.contains(violation)).collect();
            violations.extend(new);
        }
        violations
    }
}

impl Check {
    fn ungrounded(&self, document: &Document, outline: &Outline, source: &Source) -> Vec<Violation> {
        let is_stated = |part: &Part| {
            let mut formats = outline.place_of(&part.field).into_iter().flat_map(|place| &place.formats);
            source.states(part.value)
                || part.value.as_str().is_some_and(|text| {
                    formats.any(|format| match format {
                        Format::Decimal => source.states_decimal(text),
                        Format::Uuid | Format::Hostname => source.states_in_either_case(text),
                        _ => false,
                    })
                })
        };
        let absent = self.value.scalars(document).filter(|part| !is_stated(part));
        let worded = absent.take(MAX_VIOLATIONS).map(|part| {
            let (reason, kind) =
                if is_placeholder(part.value) { (PLACEHOLDER, "the placeholder ") } else { (UNGROUNDED, "") };
            let statement =
                format!("is {kind}{}, which does not occur in {}", shown(part.value), self.source);
            violation(reason, self.value.written.clone(), &part, &statement, document)
        });
        worded.collect()
    }

    fn unquoted(&self, quote: &Path, document: &Document, source: &Source) -> Vec<Violation> {
        let root = Part::root(&document.value);
        // Values that share their quotes come one after another, and are answered once.
        let (mut last, mut quotes) = (Vec::new(), Quotes::default());
        let bare = root.select(&self.value.segments).into_iter().filter_map(|value| {
            let paired = quote.beside(&self.value, &value);
            if paired != last {
                quotes = Quotes::of(root.select(&paired).iter().flat_map(Part::scalars), source);
                last = paired;
            }
            let is_bare = !value.scalars().all(|scalar| quotes.cover(scalar.value, source));
            is_bare.then(|| (value, quotes.scraps.first().copied()))
        });
        let worded = bare.take(MAX_VIOLATIONS).map(|(value, scrap)| {
            let lack = match scrap {
                None => format!("holds no quote from {} for it", self.source),
                Some(scrap) => format!("is {}, which says too little to be evidence", shown(scrap)),
            };
            let statement = format!("is {}, but {} {lack}", shown(value.value), quote.written);
            violation(NO_QUOTE, self.value.written.clone(), &value, &statement, document)
        });
        worded.collect()
    }

    fn misquoted(&self, quote: &Path, document: &Document, source: &Source) -> Vec<Violation> {
        let absent =
            quote.scalars(document).filter(|part| !is_blank(part.value) && !source.has_quote(part.value));
        let worded = absent.take(MAX_VIOLATIONS).map(|part| {
            let statement =
                format!("is {}, but must be a word-for-word quote from {}", shown(part.value), self.source);
            violation(QUOTE_NOT_FOUND, quote.written.clone(), &part, &statement, document)
        });
        worded.collect()
    }

    fn no_source(&self) -> Violation {
        let message =
            format!("the case has no variable {}, so {} cannot be checked", self.source, self.value.written);
        violation::new(Gate::Truth, "no_source", self.value.written.clone(), &message, None)
    }
}

/// The quotes that stand beside one value.
#[derive(Default)]
struct Quotes<'a> {
    has_evidence: bool,
    scraps: Vec<&'a Value>,
}

impl<'a> Quotes<'a> {
    fn of(parts: impl Iterator<Item = Part<'a>>, source: &Source) -> Self {
        let mut scraps = Vec::new();
        for written in parts.map(|part| part.value).filter(|written| !is_blank(written)) {
            // One that is not in the source has a violation of its own.
            if quote::has_substance(written, source) || !source.has_quote(written) {
                return Self { has_evidence: true, scraps };
            }
            scraps.extend((scraps.len() < MAX_VIOLATIONS).then_some(written));
        }
        Self { has_evidence: false, scraps }
    }

    fn cover(&self, value: &Value, source: &Source) -> bool {
        self.has_evidence || self.scraps.iter().any(|scrap| quote::is_the_value(scrap, value, source))
    }
}

impl Path {
    fn of(written: &str) -> Result<Self, RuleError> {
        let segments =
            path::parse(written).map_err(|message| RuleError { rule: written.to_owned(), message })?;
        Ok(Self { written: shown_path(written), segments })
    }

    fn scalars<'a>(&self, document: &'a Document) -> impl Iterator<Item = Part<'a>> {
        Part::root(&document.value).select(&self.segments).into_iter().flat_map(|part| part.scalars())
    }

    /// This path in the element where `part` was found by `other`: their `[]` and `*` pair up in order.
    fn beside(&self, other: &Self, part: &Part) -> Vec<Segment> {
        let is_every = |segment: &Segment| matches!(segment, Segment::EveryItem | Segment::EveryMember);
        let mut taken = other.segments.iter().zip(&part.field.0).filter(|(segment, _)| is_every(segment));
        let paired =
            self.segments.iter().map(|segment| match is_every(segment).then(|| taken.next()).flatten() {
                Some((_, Step::Index(index))) => Segment::Index(*index),
                Some((_, Step::Key(key))) => Segment::Key(key.to_string()),
                None => segment.clone(),
            });
        paired.collect()
    }
}

fn is_blank(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.trim().is_empty())
}
