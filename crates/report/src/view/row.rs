//! A row of one of a cell's lists, as people are shown it.

pub struct Row<'a, T> {
    pub item: &'a T,
    /// With its bounds.
    pub rate: String,
    /// A shape's example, a field's errors, a repair's cost or what a share counts. It may be empty.
    pub detail: String,
    /// The row in words, for where there is no table. A shape's leaves out its example.
    pub sentence: String,
}
