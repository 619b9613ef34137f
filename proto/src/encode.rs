//! Domain types to messages.

use probity_domain as domain;

use crate::*;

fn each<T, U: From<T>>(items: Vec<T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}

impl From<domain::WorkerProfile> for WorkerProfile {
    fn from(
        domain::WorkerProfile { id, name, concurrency, endpoints, plan_version, validators }: domain::WorkerProfile,
    ) -> Self {
        Self { id, name, concurrency, endpoints: each(endpoints), plan_version, validators }
    }
}

impl From<domain::Endpoint> for Endpoint {
    fn from(endpoint: domain::Endpoint) -> Self {
        Self {
            name: endpoint.name,
            api: endpoint.api.to_string(),
            base_url: endpoint.base_url,
            key_env: endpoint.key_env,
            provider: endpoint.provider.map(|provider| provider.to_string()),
            headers: endpoint
                .headers
                .into_iter()
                .map(|domain::Header { name, text, env }| Header { name, text, env })
                .collect(),
            app: endpoint.app.map(|app| App {
                command: app.command,
                body_json: app.body.map(|body| body.to_string()),
                output: app.output,
            }),
            identity: endpoint.identity.map(|identity| identity.to_string()),
            reuses_ids: endpoint.reuses_ids,
            rpm: endpoint.ceilings.rpm,
            tpm: endpoint.ceilings.tpm,
            concurrency: endpoint.ceilings.concurrency,
            timeout_ms: endpoint.timeout.map(|time| time.as_millis() as u64),
            max_silence_ms: endpoint.max_silence.map(|time| time.as_millis() as u64),
            max_outage_ms: endpoint.max_outage.map(|time| time.as_millis() as u64),
        }
    }
}

impl From<domain::Lease> for Lease {
    fn from(lease: domain::Lease) -> Self {
        Self { run: lease.run.0, trial: lease.trial, number: lease.number }
    }
}

impl From<domain::Assignment> for Assignment {
    fn from(assignment: domain::Assignment) -> Self {
        Self {
            grants: each(assignment.grants),
            dropped: each(assignment.dropped),
            ask_again_ms: assignment.ask_again_ms,
        }
    }
}

impl From<domain::Grant> for Grant {
    fn from(
        domain::Grant { lease, plan, cell, case, delay_ms, time, repairs, perturbation }: domain::Grant,
    ) -> Self {
        let repairs = repairs
            .into_iter()
            .map(|domain::RepairTurn { answer, feedback }| RepairTurn { answer, feedback });
        Self {
            lease: Some(lease.into()),
            plan,
            cell,
            case,
            delay_ms,
            time_ms: time,
            repairs: repairs.collect(),
            perturbation_json: perturbation.and_then(|it| serde_json::to_string(&it).ok()),
        }
    }
}

impl From<domain::Completion> for Completion {
    fn from(domain::Completion { lease, result, facts, signals, derived }: domain::Completion) -> Self {
        let result = match result {
            domain::CallResult::Measured(answer, grade) => {
                completion::Result::Measured(measured(answer, grade))
            }
            domain::CallResult::Unmeasured(fault) => {
                completion::Result::Unmeasured(Fault { kind: fault.kind.to_string(), message: fault.message })
            }
        };
        Self {
            lease: Some(lease.into()),
            result: Some(result),
            latency_ms: facts.latency_ms,
            first_token_ms: facts.first_token_ms,
            http_status: facts.http_status.map(u32::from),
            request_id: facts.request_id,
            limits: each(signals.limits),
            retry_after_s: signals.retry_after_s,
            derived_json: Some(derived)
                .filter(|it| *it != domain::Derived::default())
                .and_then(|it| serde_json::to_string(&it).ok()),
        }
    }
}

fn measured(answer: domain::Answer, grade: domain::Grade) -> Measured {
    Measured {
        text: answer.text,
        tool_calls: each(answer.tool_calls),
        cost: answer.cost,
        finish: answer.finish.to_string(),
        finish_reason: answer.finish_reason,
        usage: answer.usage.map(|domain::Usage { input, output, cached, reasoning, cache_write }| Usage {
            input,
            output,
            cached,
            reasoning,
            cache_write,
        }),
        served_model: answer.served_model,
        fingerprint: answer.fingerprint,
        reply_id: answer.reply_id,
        wrapping: grade.wrapping.map(|wrapping| wrapping.to_string()),
        violations: each(grade.violations),
        observation: grade.observation.map(|observation| (*observation).into()),
        tool_use: grade.tool_use.map(|tool_use| (*tool_use).into()),
    }
}

impl From<domain::ToolUse> for ToolUse {
    fn from(domain::ToolUse { steps, expected, confusions }: domain::ToolUse) -> Self {
        Self {
            steps: steps.into_iter().map(|(step, taken)| (step.to_string(), taken)).collect(),
            expected,
            confusions: confusions
                .into_iter()
                .map(|(expected, called)| Confusion { expected, called })
                .collect(),
        }
    }
}

impl From<domain::CalledTool> for CalledTool {
    fn from(domain::CalledTool { name, offered, arguments }: domain::CalledTool) -> Self {
        Self { name, offered, start: arguments.start, end: arguments.end }
    }
}

impl From<domain::Observation> for Observation {
    fn from(observation: domain::Observation) -> Self {
        let domain::Observation { shape, nulls, value_hash, fields, disputes, details } = observation;
        let domain::Shape { paths, open, missing, extra } = shape;
        let fields = fields
            .into_iter()
            .map(|field| FieldResult { path: field.path, finding: field.finding.to_string() });
        let disputes = disputes.into_iter().map(|domain::Dispute { path, value, value_hash, label }| {
            Dispute { path, value, value_hash, label }
        });
        Self {
            paths,
            open,
            missing,
            extra,
            nulls,
            value_hash,
            fields: fields.collect(),
            disputes: disputes.collect(),
            details: Some(details.into()),
        }
    }
}

impl From<domain::Violation> for Violation {
    fn from(domain::Violation { gate, reason, path, message, span }: domain::Violation) -> Self {
        let span = span.map(|domain::Span { start, end }| Span { start, end });
        Self { gate: gate.to_string(), reason, path, message, span }
    }
}

impl From<domain::Limit> for Limit {
    fn from(domain::Limit { resource, limit, remaining, reset_s, window_s }: domain::Limit) -> Self {
        Self { resource: resource.to_string(), limit, remaining, reset_s, window_s }
    }
}
