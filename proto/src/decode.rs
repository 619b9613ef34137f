//! Messages to domain types. A peer is not trusted to keep text short and printable or numbers finite,
//! and one value that a database refuses would fail the transaction of every worker that shares it.

use std::{str::FromStr, time::Duration};

use probity_domain::{self as domain, text::one_line};

use crate::*;

/// A message that this version of Probity cannot read.
#[derive(Debug, thiserror::Error)]
#[error("the message has a missing or unknown {0}; run the same version of Probity on both sides")]
pub struct Malformed(&'static str);

impl From<Malformed> for tonic::Status {
    fn from(malformed: Malformed) -> Self {
        Self::invalid_argument(malformed.to_string())
    }
}

type Result<T> = std::result::Result<T, Malformed>;

fn each<T, U: TryFrom<T, Error = Malformed>>(items: Vec<T>) -> Result<Vec<U>> {
    items.into_iter().map(U::try_from).collect()
}

pub(crate) fn named<T: FromStr>(name: &str, field: &'static str) -> Result<T> {
    name.parse().map_err(|_| Malformed(field))
}

pub(crate) fn label(text: String) -> String {
    let clean = text.len() <= 200 && !text.contains(domain::text::is_active);
    if clean { text } else { one_line(&text, 200) }
}

fn seconds(value: f64) -> Option<f64> {
    (0.0..1e9).contains(&value).then_some(value)
}

fn lease(lease: Option<Lease>) -> Result<domain::Lease> {
    lease.map(Into::into).ok_or(Malformed("lease"))
}

fn derived(json: &str) -> Result<domain::Derived> {
    let domain::Derived { perturbations, skipped } =
        serde_json::from_str(json).map_err(|_| Malformed("perturbation"))?;
    let most = domain::Perturbation::MAX_FIELDS * domain::PerturbationKind::ALL.len();
    let cleaned = |it: domain::Perturbation| domain::Perturbation {
        path: label(it.path),
        excerpt: label(it.excerpt),
        ..it
    };
    Ok(domain::Derived {
        perturbations: perturbations.into_iter().take(most).map(cleaned).collect(),
        skipped: skipped.into_iter().take(most).map(|(kind, path)| (kind, label(path))).collect(),
    })
}

impl From<Lease> for domain::Lease {
    fn from(lease: Lease) -> Self {
        Self { run: domain::RunId(lease.run), trial: lease.trial, number: lease.number }
    }
}

impl TryFrom<WorkerProfile> for domain::WorkerProfile {
    type Error = Malformed;

    fn try_from(
        WorkerProfile { id, name, concurrency, endpoints, plan_version, validators }: WorkerProfile,
    ) -> Result<Self> {
        Ok(Self {
            id: label(id),
            name: label(name),
            concurrency,
            endpoints: each(endpoints)?,
            plan_version,
            validators: validators.into_iter().map(label).collect(),
        })
    }
}

impl TryFrom<Endpoint> for domain::Endpoint {
    type Error = Malformed;

    fn try_from(endpoint: Endpoint) -> Result<Self> {
        Ok(Self {
            name: label(endpoint.name),
            api: named(&endpoint.api, "api")?,
            base_url: endpoint.base_url,
            declared: true,
            provider: endpoint.provider.map(|name| named(&name, "provider")).transpose()?,
            headers: endpoint
                .headers
                .into_iter()
                .map(|Header { name, text, env }| domain::Header { name, text, env })
                .collect(),
            app: endpoint.app.map(TryInto::try_into).transpose()?,
            identity: endpoint.identity.map(|name| named(&name, "identity")).transpose()?,
            reuses_ids: endpoint.reuses_ids,
            key_env: endpoint.key_env,
            ceilings: domain::Ceilings {
                rpm: endpoint.rpm,
                tpm: endpoint.tpm,
                concurrency: endpoint.concurrency,
            },
            timeout: endpoint.timeout_ms.map(Duration::from_millis),
            max_silence: endpoint.max_silence_ms.map(Duration::from_millis),
            max_outage: endpoint.max_outage_ms.map(Duration::from_millis),
        })
    }
}

impl TryFrom<App> for domain::App {
    type Error = Malformed;

    fn try_from(App { command, body_json, output }: App) -> Result<Self> {
        let body = body_json.map(|json| serde_json::from_str(&json).map_err(|_| Malformed("body")));
        Ok(Self { command, folder: String::new(), body: body.transpose()?, output })
    }
}

impl TryFrom<Checkin> for domain::Checkin {
    type Error = Malformed;

    fn try_from(checkin: Checkin) -> Result<Self> {
        Ok(Self {
            worker: label(checkin.worker),
            completions: each(checkin.completions)?,
            returned: checkin.returned.into_iter().map(Into::into).collect(),
            held: checkin.held.into_iter().map(Into::into).collect(),
            free_slots: checkin.free_slots,
        })
    }
}

impl TryFrom<Assignment> for domain::Assignment {
    type Error = Malformed;

    fn try_from(assignment: Assignment) -> Result<Self> {
        Ok(Self {
            grants: each(assignment.grants)?,
            dropped: assignment.dropped.into_iter().map(Into::into).collect(),
            ask_again_ms: assignment.ask_again_ms,
        })
    }
}

impl TryFrom<Grant> for domain::Grant {
    type Error = Malformed;

    fn try_from(grant: Grant) -> Result<Self> {
        let Grant { plan, cell, case, delay_ms, time_ms, repairs, .. } = grant;
        let repairs = repairs
            .into_iter()
            .map(|RepairTurn { answer, feedback }| domain::RepairTurn { answer, feedback });
        Ok(Self {
            lease: lease(grant.lease)?,
            plan,
            cell,
            case,
            delay_ms,
            time: time_ms,
            repairs: repairs.collect(),
            perturbation: grant
                .perturbation_json
                .map(|json| serde_json::from_str(&json))
                .transpose()
                .map_err(|_| Malformed("perturbation"))?,
        })
    }
}

impl TryFrom<Completion> for domain::Completion {
    type Error = Malformed;

    fn try_from(completion: Completion) -> Result<Self> {
        let result = match completion.result.ok_or(Malformed("result"))? {
            completion::Result::Measured(measured) => measured.try_into()?,
            completion::Result::Unmeasured(Fault { kind, message }) => {
                domain::CallResult::Unmeasured(domain::Fault::new(named(&kind, "fault")?, message))
            }
        };
        Ok(Self {
            lease: lease(completion.lease)?,
            derived: completion.derived_json.map(|json| derived(&json)).transpose()?.unwrap_or_default(),
            result,
            facts: domain::CallFacts {
                latency_ms: completion.latency_ms,
                first_token_ms: completion.first_token_ms,
                http_status: completion.http_status.and_then(|status| status.try_into().ok()),
                request_id: completion.request_id.map(label),
            },
            signals: domain::RateSignals {
                limits: each(completion.limits)?,
                retry_after_s: completion.retry_after_s.and_then(seconds),
            },
        })
    }
}

impl TryFrom<Measured> for domain::CallResult {
    type Error = Malformed;

    fn try_from(measured: Measured) -> Result<Self> {
        let tokens = |count: u64| count.min(u32::MAX.into());
        let tool_call = |CalledTool { name, offered, start, end }| domain::CalledTool {
            name: name.map(label),
            offered,
            arguments: domain::Span { start, end },
        };
        let answer = domain::Answer {
            text: measured.text,
            tool_calls: measured.tool_calls.into_iter().map(tool_call).collect(),
            cost: measured.cost.filter(|cost| cost.is_finite() && *cost >= 0.0),
            finish: named(&measured.finish, "finish")?,
            finish_reason: measured.finish_reason.map(label),
            usage: measured.usage.map(|usage| domain::Usage {
                input: tokens(usage.input),
                output: tokens(usage.output),
                cached: tokens(usage.cached),
                reasoning: tokens(usage.reasoning),
                cache_write: tokens(usage.cache_write),
            }),
            served_model: measured.served_model.map(label),
            fingerprint: measured.fingerprint.map(label),
            reply_id: measured.reply_id.map(label),
        };
        let wrapping = measured.wrapping.map(|name| named(&name, "wrapping")).transpose()?;
        let observation =
            measured.observation.map(|observation| observation.try_into().map(Box::new)).transpose()?;
        let tool_use = measured.tool_use.map(|tool_use| tool_use.try_into().map(Box::new)).transpose()?;
        Ok(Self::Measured(
            answer,
            domain::Grade { wrapping, violations: each(measured.violations)?, observation, tool_use },
        ))
    }
}

impl TryFrom<ToolUse> for domain::ToolUse {
    type Error = Malformed;

    fn try_from(ToolUse { steps, expected, confusions }: ToolUse) -> Result<Self> {
        let steps = steps.into_iter().map(|(step, taken)| Ok((named(&step, "step")?, taken)));
        Ok(Self {
            steps: steps.collect::<Result<_>>()?,
            expected: expected.into_iter().map(label).collect(),
            confusions: confusions.into_iter().map(|it| (label(it.expected), label(it.called))).collect(),
        })
    }
}

impl TryFrom<Observation> for domain::Observation {
    type Error = Malformed;

    fn try_from(observation: Observation) -> Result<Self> {
        let [paths, open, missing, extra, nulls] =
            [observation.paths, observation.open, observation.missing, observation.extra, observation.nulls]
                .map(|paths| paths.into_iter().map(label).collect());
        let field = |field: FieldResult| {
            Ok(domain::FieldResult { finding: named(&field.finding, "finding")?, path: label(field.path) })
        };
        let dispute = |dispute: Dispute| domain::Dispute {
            path: label(dispute.path),
            value: label(dispute.value),
            value_hash: dispute.value_hash,
            label: label(dispute.label),
        };
        let fields = observation.fields.into_iter().map(field).collect::<Result<_>>()?;
        Ok(Self {
            shape: domain::Shape { paths, open, missing, extra },
            nulls,
            value_hash: observation.value_hash,
            disputes: observation.disputes.into_iter().take(domain::Dispute::MAX).map(dispute).collect(),
            fields,
            details: observation.details.unwrap_or_default().try_into()?,
        })
    }
}

impl TryFrom<Violation> for domain::Violation {
    type Error = Malformed;

    fn try_from(violation: Violation) -> Result<Self> {
        Ok(Self {
            gate: named(&violation.gate, "gate")?,
            reason: label(violation.reason),
            path: label(violation.path),
            message: one_line(&violation.message, 1000),
            span: violation.span.map(|Span { start, end }| domain::Span { start, end }),
        })
    }
}

impl TryFrom<Limit> for domain::Limit {
    type Error = Malformed;

    fn try_from(limit: Limit) -> Result<Self> {
        Ok(Self {
            resource: named(&limit.resource, "resource")?,
            limit: limit.limit,
            remaining: limit.remaining,
            reset_s: limit.reset_s.and_then(seconds),
            window_s: seconds(limit.window_s).filter(|window| *window >= 0.001).ok_or(Malformed("window"))?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn completion() -> domain::Completion {
        let answer = domain::Answer {
            text: b"a\0\x1b\xed\xa0\x80".to_vec(),
            finish: domain::Finish::Length,
            finish_reason: Some("length".into()),
            usage: Some(domain::Usage { input: 4, output: 3, cached: 2, reasoning: 1, cache_write: 1 }),
            tool_calls: vec![domain::CalledTool {
                name: Some("search".into()),
                offered: false,
                arguments: domain::Span { start: 0, end: 1 },
            }],
            cost: Some(0.25),
            served_model: Some("m-1".into()),
            fingerprint: Some("fp".into()),
            reply_id: Some("id".into()),
        };
        let violation = domain::Violation {
            gate: domain::Gate::Contract,
            reason: "type".into(),
            path: "items[].sku".into(),
            message: "not a string".into(),
            span: Some(domain::Span { start: 1, end: 2 }),
        };
        let [paths, open, missing, extra, nulls] =
            ["p", "o", "m", "e", "n"].map(|path| vec![path.to_owned()]);
        let fields = vec![domain::FieldResult { path: "date".into(), finding: domain::Finding::Invented }];
        let observation = domain::Observation {
            shape: domain::Shape { paths, open, missing, extra },
            nulls,
            value_hash: u64::MAX,
            disputes: vec![domain::Dispute {
                path: "date".into(),
                value: "1".into(),
                value_hash: 7,
                label: "null".into(),
            }],
            fields,
            details: domain::FieldDetails::default(),
        };
        let grade = domain::Grade {
            wrapping: Some(domain::Wrapping::Prose),
            violations: vec![violation],
            observation: Some(observation.into()),
            tool_use: Some(Box::new(domain::ToolUse {
                steps: vec![(domain::ToolStep::RightTool, false)],
                expected: vec!["refund".into()],
                confusions: vec![("refund".into(), "search".into())],
            })),
        };
        let limit = domain::Limit {
            resource: domain::Resource::InputTokens,
            limit: Some(9),
            remaining: None,
            reset_s: Some(0.5),
            window_s: 60.0,
        };
        domain::Completion {
            lease: domain::Lease { run: domain::RunId(7), trial: 8, number: 9 },
            result: domain::CallResult::Measured(answer, grade),
            facts: domain::CallFacts {
                latency_ms: 5,
                first_token_ms: Some(2),
                http_status: Some(200),
                request_id: Some("r".into()),
            },
            signals: domain::RateSignals { limits: vec![limit], retry_after_s: Some(1.5) },
            derived: domain::Derived {
                perturbations: Vec::new(),
                skipped: vec![(domain::PerturbationKind::Remove, "date".into())],
            },
        }
    }

    #[test]
    fn a_completion_crosses_the_wire_unchanged() {
        assert_eq!(domain::Completion::try_from(Completion::from(completion())).unwrap(), completion());
    }

    #[test]
    fn values_that_a_database_would_refuse_are_made_harmless() {
        let sent = Completion {
            request_id: Some("a\0".into()),
            retry_after_s: Some(f64::NAN),
            ..completion().into()
        };
        let read = domain::Completion::try_from(sent).unwrap();
        assert_eq!((read.facts.request_id.as_deref(), read.signals.retry_after_s), (Some(r"a\u{0}"), None));
    }
}
