//! A name, a code or any other short text, in whatever case and spacing.

use regex::Regex;
use serde_json::Value;

use super::{Edit, Stated, numbers};

/// Longer texts are summaries, which no input states.
const MAX_CHARS: usize = 100;
/// Made up, and plain enough that a model takes each for a name.
const FRESH_WORDS: [&str; 6] = ["Brenmore", "Caldwick", "Dorvale", "Halsten", "Marlowick", "Tessendon"];

pub struct Name {
    text: String,
    pattern: Regex,
}

impl Name {
    pub fn new(text: &str) -> Option<Self> {
        let words: Vec<_> = text.split_whitespace().map(regex::escape).collect();
        let is_fit = text.chars().count() <= MAX_CHARS && folded(text).chars().count() >= 2;
        let pattern = Regex::new(&format!("(?i){}", is_fit.then(|| words.join(r"\s+"))?)).ok()?;
        Some(Self { text: text.to_owned(), pattern })
    }

    fn is_code(&self) -> bool {
        self.text.contains(|character| matches!(character, '1'..='9'))
    }
}

fn folded(text: &str) -> String {
    text.chars().filter(|character| character.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The first word in Latin letters that is long enough to tell a name by.
fn leading_word(text: &str) -> Option<&str> {
    words(text)
        .find(|word| word.chars().count() >= 3 && word.starts_with(|first: char| first.is_ascii_alphabetic()))
}

/// In the letter case of the word that it replaces.
fn with_word(text: &str, word: &str) -> Option<String> {
    let old = leading_word(text)?;
    let mut new = word.to_lowercase();
    if old == old.to_uppercase() {
        new = new.to_uppercase();
    } else if old != old.to_lowercase() {
        new.get_mut(..1)?.make_ascii_uppercase();
    }
    Some(text.replacen(old, &new, 1))
}

impl Stated for Name {
    fn fresh(&self, seed: usize) -> Vec<Value> {
        if self.is_code() {
            return numbers::steps(seed).map(|step| numbers::shifted(&self.text, step).into()).collect();
        }
        let words = FRESH_WORDS.iter().cycle().skip(seed % FRESH_WORDS.len()).take(FRESH_WORDS.len());
        words.filter_map(|word| with_word(&self.text, word)).map(Value::from).collect()
    }

    fn edits(&self, text: &str, fresh: &Value) -> Vec<Edit> {
        let is_joined = |character: char| character.is_ascii_alphanumeric();
        let whole = self.pattern.find_iter(text).filter(|found| {
            !text[..found.start()].ends_with(is_joined) && !text[found.end()..].starts_with(is_joined)
        });
        let new = |old: &str| match fresh.as_str()? {
            fresh if self.is_code() => Some(numbers::with_digits(old, &self.text, fresh)),
            fresh => with_word(old, leading_word(fresh)?),
        };
        whole.map(|found| (found.range(), new(found.as_str()))).collect()
    }

    /// A part will do: "Orchard" gives "Orchard Supplies" away.
    fn may_remain(&self, text: &str) -> bool {
        let is_telling =
            |word: &&str| word.chars().count() >= if word.contains(char::is_numeric) { 3 } else { 4 };
        let (telling, whole): (Vec<_>, _) =
            (words(&self.text).filter(is_telling).map(folded).collect(), folded(&self.text));
        words(text).map(folded).any(|word| word == whole || telling.contains(&word))
            || whole.chars().count() > 4 && folded(text).contains(&whole)
    }
}
