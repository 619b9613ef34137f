//! Makes text from models, providers and users safe to show.

/// One line of at most `max_chars` characters, with control and invisible characters written out as escapes.
pub fn one_line(text: &str, max_chars: usize) -> String {
    if text.len() <= max_chars && is_plain(text) {
        return text.trim().to_owned();
    }
    let mut shown = escaped(text.trim(), |_| false);
    let mut line: String = shown.by_ref().take(max_chars).collect();
    if shown.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// The whole text, with the same characters written out, but for line feeds and tabs.
pub fn harmless(text: &str) -> String {
    if is_plain(text) { text.to_owned() } else { escaped(text, |kept| matches!(kept, '\n' | '\t')).collect() }
}

/// Most names and paths are printable ASCII, which is quick to tell and has nothing to escape.
fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

/// Whether a terminal or a page would act on this character and not show it.
pub fn is_active(character: char) -> bool {
    // Bidirectional overrides reorder the text around them.
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Such a character makes `payee` another key than the `payee` that it looks like.
fn is_invisible(character: char, previous: char) -> bool {
    match character {
        '\u{ad}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' => true,
        // Joiners, marks of direction and tags belong to Persian, Hebrew, emoji and flags.
        '\u{200c}'..='\u{200f}' | '\u{e0000}'..='\u{e007f}' => previous.is_ascii(),
        _ => false,
    }
}

fn escaped(text: &str, keep: fn(char) -> bool) -> impl Iterator<Item = char> {
    let mut previous = ' ';
    text.chars().flat_map(move |character| {
        let is_escaped = is_active(character) && !keep(character) || is_invisible(character, previous);
        previous = if is_escaped { previous } else { character };
        let escape = is_escaped.then(|| character.escape_default());
        escape.into_iter().flatten().chain((!is_escaped).then_some(character))
    })
}

/// `1 trial`, `1,200 trials`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `17 of 1,200`.
pub fn out_of(part: u64, whole: u64) -> String {
    format!("{} of {}", thousands(part), thousands(whole))
}

/// `1,200`.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
    }
}

/// `12 kB`, `3.9 MB`.
pub fn megabytes(bytes: u64) -> String {
    match bytes {
        0..999_500 => format!("{} kB", ((bytes + 500) / 1000).max(1)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6).replace(".0 ", " "),
    }
}

/// `850 ms`, `4.2 s`, `3 min 20 s`, `2 h 5 min`.
pub fn duration(millis: u64) -> String {
    let seconds = (millis + 500) / 1000;
    match millis {
        0..1000 => format!("{millis} ms"),
        1000..9950 => format!("{:.1} s", millis as f64 / 1000.0),
        _ if seconds < 60 => format!("{seconds} s"),
        _ if seconds < 3600 && seconds.is_multiple_of(60) => format!("{} min", seconds / 60),
        _ if seconds < 3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        _ if seconds % 3600 < 60 => format!("{} h", seconds / 3600),
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

/// A rate or bound to two decimals, or to as many more as it takes to stay on its own side of each of
/// `marks`, 0 and 1: 0.9496 must not read as 0.95 beside a verdict that says it falls short of 0.95.
pub fn rate(value: f64, marks: &[f64]) -> String {
    let faithful = |shown: f64| {
        marks.iter().all(|mark| (shown >= *mark) == (value >= *mark))
            && (shown > 0.0) == (value > 0.0)
            && (shown < 1.0) == (value < 1.0)
    };
    (2..=12)
        .map(|decimals| format!("{value:.decimals$}"))
        .find(|shown| shown.parse().is_ok_and(faithful))
        .unwrap_or_else(|| value.to_string())
}

/// A share in whole percent, or finer where that would read as none or all.
pub fn percent(part: u64, whole: u64) -> String {
    let share = if whole == 0 { 0.0 } else { part as f64 / whole as f64 };
    let is_faithful = |shown: &String| {
        part == 0 || part >= whole || shown.parse().is_ok_and(|shown: f64| 0.0 < shown && shown < 100.0)
    };
    (0..12).map(|decimals| format!("{:.decimals$}", share * 100.0)).find(is_faithful).unwrap_or_default()
        + "%"
}

/// `$12.35`, or `0.00123 EUR`: to three figures where it is small.
pub fn money(amount: f64, currency: &str) -> String {
    let decimals = if amount > 0.0 { (2.0 - amount.log10().floor()).clamp(2.0, 8.0) as usize } else { 2 };
    if currency == crate::DOLLARS {
        format!("${amount:.decimals$}")
    } else {
        format!("{amount:.decimals$} {currency}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_invisible_character_shows_unless_its_script_needs_it() {
        assert_eq!(
            harmless("\u{feff}pay\u{200b}ee\u{200d}\u{200d}"),
            r"\u{feff}pay\u{200b}ee\u{200d}\u{200d}"
        );
        for text in ["👩\u{200d}🔬", "می\u{200c}خواهم"] {
            assert_eq!(one_line(text, 99), text);
        }
    }

    #[test]
    fn rounding_never_crosses_a_threshold() {
        let shown = [0.6396, 0.9496, 0.95, 0.9996, 1.0, 0.0004].map(|value| rate(value, &[0.95]));
        assert_eq!(shown, ["0.64", "0.9496", "0.95", "0.9996", "1.00", "0.0004"]);
        assert_eq!([percent(17, 20), percent(999, 1000), percent(0, 0)], ["85%", "99.9%", "0%"]);
        assert_eq!([percent(199, 200), percent(1, 200)], ["99.5%", "0.5%"]);
        assert_eq!([12.345, 0.001_234, 0.0].map(|cost| money(cost, "USD")), ["$12.35", "$0.00123", "$0.00"]);
        assert_eq!(money(0.5, "EUR"), "0.500 EUR");
    }

    #[test]
    fn control_characters_are_written_out() {
        assert_eq!(one_line("a\0\x1b[2J\u{9b}\u{202e}\nb", 80), r"a\u{0}\u{1b}[2J\u{9b}\u{202e}\nb");
        assert_eq!(harmless("a\r\n\tb\x07"), "a\\r\n\tb\\u{7}");
    }

    #[test]
    fn a_long_line_ends_in_an_ellipsis() {
        assert_eq!(one_line("äbcdef", 4), "äbc…");
        assert_eq!(one_line("äbcd", 4), "äbcd");
    }

    #[test]
    fn numbers_and_durations_read_well() {
        assert_eq!(count(1, "trial"), "1 trial");
        assert_eq!(count(1_002_030, "call"), "1,002,030 calls");
        let shown = [850, 4200, 59_600, 200_000, 7_500_000].map(duration);
        assert_eq!(shown, ["850 ms", "4.2 s", "1 min", "3 min 20 s", "2 h 5 min"]);
    }
}
