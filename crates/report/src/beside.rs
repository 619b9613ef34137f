//! Which probe a series of production calls is read against. A probe names its model as it was asked for, such as
//! `openai:gpt-4o`, and production as it answered, such as `gpt-4o-2024-08-06`.

use std::cmp::Reverse;

use probity_domain::{RunKind, Tally, TallyCount};

use crate::Series;

/// Sets [`Series::beside`]. `served` are the [`Tally::Served`] counts of the probes' latest points.
pub fn set_beside_probes(all: &mut [Series], served: &[TallyCount]) {
    for position in 0..all.len() {
        if all[position].source != RunKind::Probe {
            all[position].beside =
                probe_for(&all[position], all, served).map(|probe| probe.names().map(str::to_owned));
        }
    }
}

fn probe_for<'a>(production: &Series, all: &'a [Series], served: &[TallyCount]) -> Option<&'a Series> {
    let is_probe =
        |series: &&Series| series.source == RunKind::Probe && series.campaign == production.campaign;
    let probes: Vec<_> = all.iter().filter(is_probe).collect();
    let has_one_model = probes.iter().all(|probe| probe.model == probes[0].model);
    let was_served_it = |probe: &Series| {
        served.iter().any(|count| {
            matches!(&count.tally, Tally::Served { model: Some(model), .. } if *model == production.model)
                && probe.points.last().is_some_and(|point| (point.run, point.cell) == (count.run, count.cell))
        })
    };
    let candidates = probes.into_iter().filter(|probe| {
        has_one_model || is_version_of(&production.model, &probe.model) || was_served_it(probe)
    });
    candidates
        .min_by_key(|probe| Reverse((probe.schema == production.schema, probe.prompt == production.prompt)))
}

/// `probed` is `ENDPOINT:MODEL`. A version adds a date or a number of three digits or more to the model's name.
fn is_version_of(answered: &str, probed: &str) -> bool {
    fn without_vendor(name: &str) -> &str {
        name.rsplit('/').next().unwrap_or(name)
    }
    let id = probed.split_once(':').map_or(probed, |(_, id)| id);
    let id = without_vendor(id).trim_end_matches("-latest");
    let is_version = |rest: &str| {
        rest.strip_prefix(['-', '@'])
            .is_some_and(|rest| rest.bytes().take_while(u8::is_ascii_digit).count() >= 3)
    };
    answered == probed
        || without_vendor(answered)
            .strip_prefix(id)
            .is_some_and(|rest| matches!(rest, "" | "-latest") || is_version(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_told_from_another_model_of_the_family() {
        let table = [
            ("gpt-4o-2024-08-06", "openai:gpt-4o", true),
            ("openai/gpt-4o", "openai:gpt-4o", true),
            ("openai:gpt-4o", "openai:gpt-4o", true),
            ("claude-3-5-sonnet-20241022", "anthropic:claude-3-5-sonnet-latest", true),
            ("llama3:8b", "ollama:llama3:8b", true),
            ("gpt-4o-mini-2024-07-18", "openai:gpt-4o", false),
            ("claude-sonnet-4-5-20250929", "anthropic:claude-sonnet-4", false),
        ];
        for (answered, probed, expected) in table {
            assert_eq!(is_version_of(answered, probed), expected, "{answered}");
        }
    }
}
