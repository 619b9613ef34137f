//! How long calls took.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Of the calls that were graded, to three significant figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Latency {
    pub p50: u32,
    pub p95: u32,
    pub max: u32,
}

impl Latency {
    /// By nearest rank. `histogram` holds each time with its count.
    pub(crate) fn of(mut histogram: Vec<(u32, u64)>) -> Option<Self> {
        histogram.sort_unstable();
        let total: u64 = histogram.iter().map(|(_, count)| count).sum();
        let percentile = |percent: u64| {
            let mut seen = 0;
            histogram.iter().find_map(|(millis, count)| {
                seen += count;
                (seen * 100 >= total * percent).then_some(*millis)
            })
        };
        Some(Self { p50: percentile(50)?, p95: percentile(95)?, max: percentile(100)? })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_are_by_nearest_rank() {
        assert_eq!(
            Latency::of((1..=20).map(|millis| (millis, 1)).collect()),
            Some(Latency { p50: 10, p95: 19, max: 20 })
        );
        assert_eq!(Latency::of(Vec::new()), None);
    }
}
