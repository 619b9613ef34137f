//! Cuts a stream of text into lines and table rows, for files of cases and for logs.
//!
//! A [`Window`] holds the next part of the stream, and grows until a whole record is in it. A [`Splitter`] reads
//! one CSV row from those bytes. The caller then drops the row from the window. After a broken row it can
//! drop one line instead, and go on. `spreadsheet` recognises the lines that spreadsheets add around a table.

mod row;
pub mod spreadsheet;
mod window;

pub use row::{Break, Dialect, Row, Splitter};
pub use window::Window;
