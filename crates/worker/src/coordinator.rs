//! The worker's gRPC client.

use probity_proto::{MAX_DOCUMENT_BYTES, work_client::WorkClient};
use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::Channel,
};

/// The ways to the coordinator. Across a network they are two connections, as on a slow link whatever is sent after a
/// large message waits for all of it.
pub struct Link {
    /// For heartbeats, grants and small results, which must not wait.
    pub control: Channel,
    /// For plans, cases, files and large results.
    pub bulk: Channel,
}

/// Clones share their connection.
pub(crate) type Coordinator = WorkClient<InterceptedService<Channel, Credentials>>;

pub(crate) fn connect(channel: Channel, authorization: Option<AsciiMetadataValue>) -> Coordinator {
    WorkClient::with_interceptor(channel, Credentials(authorization))
        .max_decoding_message_size(MAX_DOCUMENT_BYTES)
}

#[derive(Clone)]
pub(crate) struct Credentials(Option<AsciiMetadataValue>);

impl Interceptor for Credentials {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(authorization) = &self.0 {
            request.metadata_mut().insert("authorization", authorization.clone());
        }
        Ok(request)
    }
}
