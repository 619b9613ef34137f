//! Delivers the outbox, at least once for each event, to the one address that the operator has set.

use std::time::Duration;

use probity_domain::{Event, Millis, short_hash};
use probity_store::{Result, Store};
use reqwest::{Client, header::CONTENT_TYPE, redirect::Policy};
use url::Url;

const POLL: Duration = Duration::from_millis(500);
const TIMEOUT: Duration = Duration::from_secs(10);
/// Other coordinators leave an event alone for this long while one is sending it.
const CLAIM_MS: Millis = 15_000;
const LONGEST_WAIT_MS: Millis = 600_000;
const GIVE_UP_AFTER_MS: Millis = 3 * probity_domain::DAY_MS;

pub struct Webhook {
    client: Client,
    /// It may hold a secret, as Slack's do, so it is never logged or stored.
    url: Url,
    signer: Option<standardwebhooks::Webhook>,
}

impl Webhook {
    pub fn new(url: &str, secret: Option<&str>) -> std::result::Result<Self, String> {
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("--webhook takes an http or https URL")?;
        let unusable = "PROBITY_WEBHOOK_SECRET must be base64, with or without `whsec_` in front; try `openssl rand -base64 32`";
        let signer = secret
            .map(str::trim)
            .map(|secret| {
                standardwebhooks::Webhook::new(secret).ok().filter(|_| !secret.is_empty()).ok_or(unusable)
            })
            .transpose()?;
        let mut builder = Client::builder().redirect(Policy::none()).timeout(TIMEOUT);
        if url.scheme() == "http" {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        Ok(Self { client: builder.build().map_err(|error| error.without_url().to_string())?, url, signer })
    }

    /// `site` is the dashboard's address, for links.
    pub async fn keep_delivering(self, store: Store, site: String) {
        loop {
            // The coordinator reports a failing database.
            if !self.deliver_next(&store, &site).await.unwrap_or(false) {
                tokio::time::sleep(POLL).await;
            }
        }
    }

    /// Returns whether an event was due.
    async fn deliver_next(&self, store: &Store, site: &str) -> Result<bool> {
        if store.read().await?.undelivered_event().await?.is_none() {
            return Ok(false);
        }
        let claim = store.write().await?;
        let (Some((event, tries)), now) = (claim.undelivered_event().await?, claim.now()) else {
            return Ok(false);
        };
        let is_stale = now - event.time.as_millisecond() > GIVE_UP_AFTER_MS;
        claim.schedule_delivery(event.id, tries + 1, (!is_stale).then_some(now + CLAIM_MS));
        claim.commit().await?;
        if is_stale {
            return Ok(true);
        }
        let failure = self.send(&event, site, now / 1000).await.err();
        failure.iter().for_each(|cause| {
            tracing::warn!(event = event.id, cause, "a webhook failed, and will be tried again")
        });
        let transaction = store.write().await?;
        let next = failure.map(|_| transaction.now() + (1_000 << tries.min(20)).min(LONGEST_WAIT_MS));
        transaction.schedule_delivery(event.id, tries + 1, next);
        transaction.commit().await.map(|()| true)
    }

    async fn send(&self, event: &Event, site: &str, now: i64) -> std::result::Result<(), String> {
        let (url, mut body) = (format!("{site}{}", event.path()), serde_json::json!(event));
        // Slack shows `text`, and reads these three characters as markup, such as `<!channel>`.
        body["text"] =
            format!("{} {url}", event.text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
                .into();
        body["url"] = url.into();
        let (body, id) = (
            body.to_string(),
            format!("msg_{:016x}", short_hash(&[format!("{} {}", event.run, event.id).as_bytes()])),
        );
        let mut request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &id)
            .header("webhook-timestamp", now);
        if let Some(signer) = &self.signer {
            request = request.header(
                "webhook-signature",
                signer.sign(&id, now, body.as_bytes()).map_err(|error| error.to_string())?,
            );
        }
        let status =
            request.body(body).send().await.map_err(|error| error.without_url().to_string())?.status();
        if status.is_success() { Ok(()) } else { Err(format!("HTTP {status}")) }
    }
}
