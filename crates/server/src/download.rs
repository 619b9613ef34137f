//! A response that a browser saves as a file.

use axum::http::{HeaderName, header};

/// The headers of a file to save. `name` is never a user's text.
pub(crate) fn download(name: &str, media_type: &str) -> [(HeaderName, String); 2] {
    [
        (header::CONTENT_TYPE, format!("{media_type}; charset=utf-8")),
        (header::CONTENT_DISPOSITION, format!("attachment; filename=\"probity-{name}\"")),
    ]
}
