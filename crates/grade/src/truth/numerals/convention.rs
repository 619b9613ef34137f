//! Whether `1.200` is a thousand or a fraction, going by the other numbers of its text.

use icu_properties::{CodePointMapData, props::GeneralCategory};

use super::token::{Numeral, read, values};

/// In lower case. Dinars are left out, as they have three decimal places.
const CURRENCY_WORDS: &str = "eur euro euros usd dollar dollars gbp chf jpy cny rmb inr rs brl reais ars clp cop \
    mxn pesos idr rp vnd đ tl pln zł czk kč huf ron lei sek nok dkk kr rub руб cad aud krw 円 元 원";

const UNITS: &str = "g kg t l ml m mm cm km h kw kwh mio mrd prozent";

/// The decimal marks that a text uses.
#[derive(Default)]
pub struct Convention {
    /// In amounts of money, or beside a thousands separator.
    proven: Marks,
    /// In any number, which may also be a version, a time or a list.
    seen: Marks,
}

#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

impl Convention {
    pub(super) fn of<'a>(numerals: impl Iterator<Item = Numeral<'a>>) -> Self {
        let mut convention = Self::default();
        for numeral in numerals {
            let token = numeral.token;
            let is_point = match (read(token, '.'), read(token, ',')) {
                (Some(_), None) => true,
                (None, Some(_)) => false,
                _ => continue,
            };
            if is_money(numeral) || token.matches(['.', ',']).count() > 1 && !is_address(token) {
                convention.proven.add(is_point);
            } else if !is_code_or_date(numeral) && !is_list(numeral) {
                convention.seen.add(is_point);
            }
        }
        convention
    }

    /// Both values of `1.200`, where nothing tells them apart.
    pub(super) fn values(&self, numeral: Numeral) -> Vec<String> {
        let (with_point, with_comma) = match (read(numeral.token, '.'), read(numeral.token, ',')) {
            (Some(with_point), Some(with_comma)) if with_point != with_comma => (with_point, with_comma),
            _ => return values(numeral.token),
        };
        let marks = self.marks(numeral);
        [marks.point.then_some(with_point), marks.comma.then_some(with_comma)].into_iter().flatten().collect()
    }

    fn marks(&self, numeral: Numeral) -> Marks {
        let has_comma = numeral.token.contains(',');
        let as_thousands = Marks { point: has_comma, comma: !has_comma };
        match (self.proven, self.seen) {
            (proven, _) if proven.point != proven.comma => proven,
            _ if is_money(numeral) && !may_have_three_places(numeral) => as_thousands,
            (Marks { point: false, .. }, seen) if seen.point != seen.comma => seen,
            (proven, seen)
                if has_comma && !proven.comma && !seen.comma && !may_have_three_places(numeral) =>
            {
                as_thousands
            }
            _ => Marks { point: true, comma: true },
        }
    }
}

impl Marks {
    fn add(&mut self, is_point: bool) {
        self.point |= is_point;
        self.comma |= !is_point;
    }
}

/// As the price of fuel has: `1,799 €/l`, `$3.499`.
fn may_have_three_places(Numeral { before, token, after }: Numeral) -> bool {
    let unit = after.trim_start_matches(' ').trim_start_matches(is_currency).trim_start_matches("EUR");
    let is_per_litre = ["/l", "/L", " / l", " pro Liter"].iter().any(|per| unit.starts_with(per));
    is_per_litre || token.contains('.') && before.ends_with(['$', '£']) && !before.ends_with("R$")
}

/// Such as `192.168.100.200`.
fn is_address(token: &str) -> bool {
    token.matches('.').count() == 3 && token.split('.').all(|part| part.parse::<u8>().is_ok())
}

/// Such as `pages 3,4`, unlike `3,4 kg`.
fn is_list(Numeral { token, after, .. }: Numeral) -> bool {
    let after = after.trim_start_matches(' ');
    let word = after.split(|character: char| !character.is_alphabetic()).next().unwrap_or_default();
    let has_unit =
        after.starts_with(['%', '°']) || UNITS.split(' ').any(|unit| unit.eq_ignore_ascii_case(word));
    token.len() == 3 && token.contains(',') && !has_unit
}

/// Such as `v2.1`, `INV-1042,5`, `§ 4.2` or `am 12.03.`.
fn is_code_or_date(Numeral { before, token, after }: Numeral) -> bool {
    let is_within = |part: &str, most| part.len() == 2 && part.parse().is_ok_and(|part: u8| part <= most);
    let is_date =
        token.split_once('.').is_some_and(|(day, month)| is_within(day, 31) && is_within(month, 12));
    before.strip_suffix('-').unwrap_or(before).ends_with(|character: char| character.is_ascii_alphabetic())
        || before.trim_end_matches(' ').ends_with('§')
        || is_date && after.starts_with('.')
        || after.starts_with(" Uhr")
        || is_address(token)
}

pub(super) fn is_money(Numeral { before, after, .. }: Numeral) -> bool {
    let is_named = |word: Option<&str>| {
        let word = word.unwrap_or_default().to_lowercase();
        CURRENCY_WORDS.split_whitespace().any(|currency| currency == word)
    };
    let is_apart = |character: char| !character.is_alphabetic();
    let (left, right) = (before.trim_end_matches([' ', '-']), after.trim_start_matches(' '));
    left.ends_with(is_currency)
        || right.starts_with(is_currency)
        || after.starts_with(",-")
        || is_named(left.trim_end_matches('.').rsplit(is_apart).next())
        || is_named(right.split(is_apart).next())
}

pub fn is_currency(character: char) -> bool {
    CodePointMapData::<GeneralCategory>::new().get(character) == GeneralCategory::CurrencySymbol
}
