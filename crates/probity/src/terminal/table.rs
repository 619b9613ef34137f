//! Columns of styled text, without rules.

pub use textwrap::core::display_width as width;

#[derive(Clone, Copy)]
pub enum Align {
    Left,
    Right,
}

const GAP: &str = "  ";

/// One line for each row.
pub fn lines<const N: usize>(aligns: [Align; N], rows: &[[String; N]]) -> Vec<String> {
    let widths = widths(rows);
    let line = |row: &[String; N]| {
        let cells = (0..N).filter(|column| widths[*column] > 0).map(|column| {
            let padding = " ".repeat(widths[column] - width(&row[column]));
            match aligns[column] {
                Align::Left => format!("{}{padding}", row[column]),
                Align::Right => format!("{padding}{}", row[column]),
            }
        });
        cells.collect::<Vec<_>>().join(GAP).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// What is left of `total` for one more column, beside those that hold something.
pub fn room<const N: usize>(total: usize, rows: &[[String; N]]) -> usize {
    total.saturating_sub(widths(rows).iter().filter(|width| **width > 0).map(|width| width + GAP.len()).sum())
}

fn widths<const N: usize>(rows: &[[String; N]]) -> [usize; N] {
    std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0))
}

/// Plain text cut to a number of columns.
pub fn clipped(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fitting = text.chars().take_while(|character| {
        used += width(character.encode_utf8(&mut [0; 4]));
        used < columns
    });
    fitting.chain(['…']).collect()
}
