//! Probity's dashboard, REST API and gRPC on one port.
//!
//! A request passes `guard`, which refuses other sites, and `access`, which has `identity` find its caller, holds
//! them to the rule in `routes`, and gives the handler a coordinator for one project. A handler reads its address with
//! `lookup`, asks that coordinator or `probity-queries`, and hands the result to a page or to JSON. `ingest` takes
//! production's calls.
//! What fails becomes a [`Problem`]. Commands on a database call the same handlers through [`answer_locally`].

mod access;
mod api;
mod arrivals;
mod caller;
mod campaigns;
mod cases;
mod comparing;
mod download;
mod explain;
mod files;
mod guard;
mod guesses;
mod identity;
mod ingest;
mod jobs;
mod lookup;
mod metrics;
mod oidc;
mod outage;
mod pages;
mod problem;
mod projects;
mod readers;
mod readiness;
mod reuse;
mod routes;
mod server_tokens;
mod shown;
mod sign_in;
mod submission;
mod tokens;
mod upload;
mod viewer;
mod watching;
mod webhooks;

use std::{
    io,
    net::{SocketAddr, TcpListener},
    sync::Arc,
    time::Duration,
};

use axum::{
    Extension, Router, ServiceExt as _,
    extract::{DefaultBodyLimit, Request},
    http::Method,
    middleware,
    response::Response,
    routing::post_service,
};
pub use axum_server::tls_rustls::RustlsConfig as Tls;
use axum_server::{Handle, accept::NoDelayAcceptor, tls_rustls::RustlsAcceptor};
use futures_util::future::BoxFuture;
use probity_coordinator::Coordinator;
use probity_traffic::Ingest;
use probity_watch::Webhooks;
use tokio_util::sync::CancellationToken;
use tower::ServiceExt as _;

use crate::{
    access::Access,
    caller::{Caller, Scoped},
    identity::Identities,
    routes::Routes,
};

pub use crate::{
    files::HASHES_AT_ONCE,
    jobs::{PruneQuery, Pruned},
    oidc::{Provider, SignInSettings},
    problem::Problem,
    projects::{ProjectOrder, save_project},
    routes::{Need, Rule},
    server_tokens::ServerTokens,
    submission::{Accepted, MAX_PLAN_BYTES},
    tokens::{NewToken, TokenOrder},
    upload::upload,
    watching::{Action, Order},
    webhooks::WebhookTest,
};

const MAX_BODY_BYTES: usize = 64 << 10;
/// How long open requests may delay the end.
const CLOSING_GRACE: Duration = Duration::from_secs(3);

pub struct Server {
    pub coordinator: Coordinator,
    pub ingest: Ingest,
    pub tokens: ServerTokens,
    /// For signing in with the company's account.
    pub provider: Option<Arc<Provider>>,
    pub webhooks: Webhooks,
    pub tls: Option<Tls>,
    /// Once cancelled, the server says that it is not ready, and goes on serving.
    pub draining: CancellationToken,
}

impl Server {
    /// Serves until `stop` is cancelled. Boxed, so that the caller does not compile the HTTP server again.
    pub fn serve(self, listener: TcpListener, stop: CancellationToken) -> BoxFuture<'static, io::Result<()>> {
        Box::pin(async move {
            let routes = self.router().map_request(access::take_project_off_path);
            let (handle, routes) =
                (Handle::new(), routes.into_make_service_with_connect_info::<SocketAddr>());
            let server = axum_server::from_tcp(listener)?.handle(handle.clone());
            tokio::spawn(async move {
                stop.cancelled().await;
                handle.graceful_shutdown(Some(CLOSING_GRACE));
            });
            match self.tls {
                Some(tls) => {
                    server.acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor)).serve(routes).await
                }
                None => server.acceptor(NoDelayAcceptor).serve(routes).await,
            }
        })
    }

    /// Every route, with what its caller needs.
    pub fn rules(&self) -> Vec<Rule> {
        self.routes().into_parts().1
    }

    fn routes(&self) -> Routes {
        api_routes()
            .merge(pages::routes())
            .layered(|router| {
                router.route_layer(middleware::from_fn_with_state(readers::turns(), readers::take_turns))
            })
            .merge(sign_in::routes())
            .merge(readiness::routes(self.coordinator.clone(), self.draining.clone()))
            .merge(ingest::routes())
            .get("/metrics", Need::Rates, metrics::metrics)
            .add(
                Method::POST,
                "/probity.v1.Work/{method}",
                Need::Work,
                post_service(self.coordinator.work_service()),
            )
    }

    fn router(&self) -> Router {
        let identities =
            Identities::new(self.tokens.clone(), self.provider.clone(), self.coordinator.store().clone());
        let (router, rules) = self.routes().into_parts();
        let access = Access {
            coordinator: self.coordinator.clone(),
            identities: identities.clone(),
            rules: rules.into(),
        };
        router
            .fallback(Problem::no_such_page)
            .layer((
                Extension(self.ingest.clone()),
                Extension(self.webhooks.clone()),
                Extension(identities.clone()),
            ))
            .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
            .layer(middleware::from_fn_with_state(access, access::check))
            .layer(middleware::from_fn_with_state(self.coordinator.clone(), outage::answer_soon))
            .layer(middleware::from_fn_with_state(identities.is_open(), guard::refuse_other_sites))
            .layer(middleware::from_fn(ingest::answer_senders))
            .layer(middleware::from_fn_with_state(identities, explain::explain))
            .layer(middleware::map_response(shown::render))
            .layer(middleware::map_response(guard::harden))
    }
}

/// The REST API with no guards, in the coordinator's project. A failed response has its [`Problem`] among its extensions.
pub async fn answer_locally(coordinator: Coordinator, mut request: Request) -> Response {
    request.extensions_mut().insert(Scoped(coordinator));
    request.extensions_mut().insert(Caller::unasked());
    request.extensions_mut().insert(Webhooks::default());
    let Ok(response) = api_routes().into_parts().0.oneshot(request).await;
    response
}

fn api_routes() -> Routes {
    api::routes()
        .merge(submission::routes())
        .merge(files::routes())
        .merge(comparing::routes())
        .merge(cases::routes())
        .merge(campaigns::routes())
        .merge(watching::routes())
        .merge(arrivals::routes())
        .merge(jobs::routes())
        .merge(reuse::routes())
        .merge(projects::routes())
        .merge(tokens::routes())
        .merge(webhooks::routes())
}
