//! How two texts differ, word by word.

use similar::{ChangeTag, TextDiff};

use crate::{Piece, Side};

/// Of each text, from shortly before the first difference.
const DIFF_CHARS: usize = 600;
const DIFF_LEAD: usize = 80;

pub fn pieces(first: &str, second: &str) -> Vec<Piece> {
    let skipped = first
        .chars()
        .zip(second.chars())
        .take_while(|(one, other)| one == other)
        .count()
        .saturating_sub(DIFF_LEAD);
    let [first, second] =
        [first, second].map(|text| text.chars().skip(skipped).take(DIFF_CHARS).collect::<String>());
    let mut pieces = Vec::from_iter((skipped > 0).then(|| Piece { side: Side::Both, text: "…".to_owned() }));
    for change in TextDiff::from_words(&first, &second).iter_all_changes() {
        let side = match change.tag() {
            ChangeTag::Equal => Side::Both,
            ChangeTag::Delete => Side::First,
            ChangeTag::Insert => Side::Second,
        };
        match pieces.last_mut().filter(|last| last.side == side) {
            Some(last) => last.text += change.value(),
            None => pieces.push(Piece { side, text: change.value().to_owned() }),
        }
    }
    pieces
}
