//! Makes text from models, providers and users safe to show.

/// One line of at most `max_chars` characters, with control characters written out as escapes.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let mut shown = text.trim().chars().flat_map(|character| escape(character, |_| false));
    let mut line: String = shown.by_ref().take(max_chars).collect();
    if shown.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// The whole text, with every control character but line feeds and tabs written out as an escape.
pub fn harmless(text: &str) -> String {
    text.chars().flat_map(|character| escape(character, |kept| matches!(kept, '\n' | '\t'))).collect()
}

/// Whether a terminal or a page would act on this character and not show it.
pub fn is_active(character: char) -> bool {
    // Bidirectional overrides reorder the text around them.
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(character: char, keep: fn(char) -> bool) -> impl Iterator<Item = char> {
    let escaped = is_active(character) && !keep(character);
    escaped.then(|| character.escape_default()).into_iter().flatten().chain((!escaped).then_some(character))
}

/// `1 trial`, `1,200 trials`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", thousands(number), if number == 1 { "" } else { "s" })
}

/// `1,200`.
pub fn thousands(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", thousands(number / 1000), number % 1000),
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
        _ => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
