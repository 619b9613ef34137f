//! An address that the operator has set for a project's events. `outbox` delivers to it, at least once for each
//! event, what `message` has put into the receiver's form.

mod digest;
mod incidents;
mod message;
mod outbox;

use std::time::Duration;

use probity_domain::{EventKind, ProjectName};
use reqwest::{Client, StatusCode, header::CONTENT_TYPE, redirect::Policy};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

pub use self::outbox::Webhooks;

const TIMEOUT: Duration = Duration::from_secs(10);
const PAGERDUTY: &str = "https://events.pagerduty.com/v2/enqueue";
const DIGEST: &str = "digest";

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Format {
    #[default]
    Probity,
    Slack,
    Teams,
    PagerDuty,
}

/// As the settings file has it. Secrets are named by their variables.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookSettings {
    format: Format,
    url: Option<String>,
    url_env: Option<String>,
    /// The signing key of our own format, or PagerDuty's routing key.
    key_env: Option<String>,
    events: Option<Vec<String>>,
}

pub struct Webhook {
    project: ProjectName,
    name: String,
    format: Format,
    kinds: Vec<EventKind>,
    takes_digest: bool,
    client: Client,
    /// It may hold a secret, as Slack's do, so it is never logged or stored.
    url: Url,
    signer: Option<standardwebhooks::Webhook>,
    routing_key: Option<String>,
}

/// Why a message did not get through.
struct Refusal {
    cause: String,
    /// Sending it again would not help.
    is_final: bool,
}

impl Webhook {
    /// The one of `--webhook`, for the default project.
    pub fn of_option(url: String, env: &dyn Fn(&str) -> Option<String>) -> Result<Self, String> {
        let key_env = Some("PROBITY_WEBHOOK_SECRET".to_owned()).filter(|name| env(name).is_some());
        let settings = WebhookSettings { url: Some(url), key_env, ..WebhookSettings::default() };
        Self::new(ProjectName::default(), "PROBITY_WEBHOOK".to_owned(), settings, env)
            .map_err(|cause| format!("--webhook: {cause}"))
    }

    pub fn new(
        project: ProjectName,
        name: String,
        settings: WebhookSettings,
        env: &dyn Fn(&str) -> Option<String>,
    ) -> Result<Self, String> {
        let WebhookSettings { format, url, url_env, key_env, events } = settings;
        // What stands for a name may be the secret itself, so the error leaves it out.
        let secret = |key: &str, name: &str| {
            env(name)
                .map(|value| value.trim().to_owned())
                .filter(|value| !value.is_empty())
                .ok_or(format!("`{key}` must name a variable that is set, and not empty"))
        };
        let url = match (url, url_env) {
            (Some(url), None) => url,
            (None, Some(name)) => secret("url_env", &name)?,
            (None, None) if format == Format::PagerDuty => PAGERDUTY.to_owned(),
            _ => return Err("give either `url_env` or `url`".to_owned()),
        };
        let url = Url::parse(url.trim())
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or("its address must be an http or https URL")?;
        let (signer, routing_key) = match (format, key_env) {
            (Format::Probity, Some(name)) => {
                let unusable = |_| {
                    format!(
                        "{name} must be base64, with or without `whsec_` in front; try `openssl rand -base64 32`"
                    )
                };
                (Some(standardwebhooks::Webhook::new(&secret("key_env", &name)?).map_err(unusable)?), None)
            }
            (Format::PagerDuty, Some(name)) => (None, Some(secret("key_env", &name)?)),
            (Format::PagerDuty, None) => {
                return Err("`key_env` must name the variable with its routing key".to_owned());
            }
            (_, Some(_)) => {
                return Err("this format takes no `key_env`: its address is its secret".to_owned());
            }
            (_, None) => (None, None),
        };
        let (kinds, takes_digest) = chosen_events(format, events)?;
        let mut builder = Client::builder().redirect(Policy::none()).timeout(TIMEOUT);
        if url.scheme() == "http" {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| error.without_url().to_string())?;
        Ok(Self { project, name, format, kinds, takes_digest, client, url, signer, routing_key })
    }

    /// `id` is the same at each try, and `now` is in seconds.
    async fn post(&self, id: &str, body: &Value, now: i64) -> Result<(), Refusal> {
        let passing = |cause: String| Refusal { cause, is_final: false };
        let body = body.to_string();
        let mut request = self
            .client
            .post(self.url.clone())
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", id)
            .header("webhook-timestamp", now);
        if let Some(signer) = &self.signer {
            request = request.header(
                "webhook-signature",
                signer.sign(id, now, body.as_bytes()).map_err(|error| passing(error.to_string()))?,
            );
        }
        let response =
            request.body(body).send().await.map_err(|error| passing(cause_of(&error).to_owned()))?;
        let status = response.status();
        let is_final = status == StatusCode::BAD_REQUEST && self.format != Format::Probity;
        if status.is_success() { Ok(()) } else { Err(Refusal { cause: format!("HTTP {status}"), is_final }) }
    }
}

/// In our own words, since the error's may name the address.
fn cause_of(error: &reqwest::Error) -> &'static str {
    if error.is_timeout() {
        "no answer within 10 s"
    } else if error.is_connect() {
        "no connection: the host is unknown or down, or its certificate is not trusted"
    } else {
        "the connection broke off"
    }
}

/// The kinds of event, and whether the digest is among them.
fn chosen_events(format: Format, names: Option<Vec<String>>) -> Result<(Vec<EventKind>, bool), String> {
    let takes_digest = names.iter().flatten().any(|name| name == DIGEST);
    let unknown = |name: &str| {
        format!(
            "`{name}` is no event. They are {} and {DIGEST}",
            Vec::from_iter(EventKind::ALL.iter().map(|kind| kind.name())).join(", ")
        )
    };
    let mut kinds = match names {
        Some(names) => names
            .iter()
            .filter(|name| *name != DIGEST)
            .map(|name| name.parse().map_err(|_| unknown(name)))
            .collect::<Result<_, _>>()?,
        None if format == Format::PagerDuty => vec![EventKind::Regression],
        None => EventKind::ALL.to_vec(),
    };
    if format == Format::PagerDuty {
        if takes_digest {
            return Err("a digest is nothing to page anyone for".to_owned());
        }
        kinds.retain(|kind| *kind != EventKind::Recovery);
        kinds.extend(kinds.contains(&EventKind::Regression).then_some(EventKind::Recovery));
    }
    Ok((kinds, takes_digest))
}
