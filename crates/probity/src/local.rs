//! Joins a worker to a coordinator in one process. They talk gRPC through memory: there is no socket for
//! another local user to connect to.

use futures_util::{StreamExt, stream};
use hyper_util::rt::TokioIo;
use probity_coordinator::Coordinator;
use probity_worker::Link;
use tonic::transport::{Endpoint, Server};

const PIPE_BYTES: usize = 256 << 10;

pub fn connect(coordinator: &Coordinator) -> Link {
    let service = coordinator.work_service();
    let connector = tower::service_fn(move |_| {
        let (near, far) = tokio::io::duplex(PIPE_BYTES);
        // The server's accept loop ends after this one connection, which it goes on serving.
        let incoming = stream::iter([far]).map(Ok::<_, std::io::Error>);
        tokio::spawn(Server::builder().serve_with_incoming(service.clone(), incoming));
        std::future::ready(Ok::<_, std::io::Error>(TokioIo::new(near)))
    });
    let channel = Endpoint::from_static("http://in-process").connect_with_connector_lazy(connector);
    Link { control: channel.clone(), bulk: channel }
}
