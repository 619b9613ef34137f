use axum::{body::Body, http::Method};

/// A request to the REST API, without its path.
pub enum Request {
    Get,
    Post(Vec<u8>),
    /// A POST whose body is streamed, and whose answer may take any time.
    Job(Body),
}

impl Request {
    pub fn method(&self) -> Method {
        if matches!(self, Self::Get) { Method::GET } else { Method::POST }
    }
}
