//! How often a cell's answers called a tool when they should, the right one, and with the right arguments.

use std::collections::BTreeMap;

use probity_domain::{Tally, TallyCount, ToolStep};
use probity_stats::wilson;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

const MAX_CONFUSIONS: usize = 50;

/// A share is null where it applied to no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToolReport {
    /// Of all answers.
    pub called: Share,
    /// Of those whose label or `tool_choice` asks for a call.
    pub called_when_due: Option<Share>,
    /// Of those whose label or `tool_choice` asks for none.
    pub held_back: Option<Share>,
    /// Of those that called a tool, where the label names some.
    pub right_tool: Option<Share>,
    /// Of those that called a tool.
    pub valid_arguments: Option<Share>,
    /// Of those with the right tools and valid arguments, where the label gives arguments.
    pub right_arguments: Option<Share>,
    /// Most frequent first.
    pub confusions: Vec<Confusion>,
}

/// `count` of `of` answers or items, with 95% bounds.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Share {
    pub count: u64,
    pub of: u64,
    pub rate: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Share {
    fn new(count: u64, of: u64) -> Self {
        let bounds = wilson(count, of);
        Self { count, of, rate: count as f64 / of as f64, lower: bounds.lower, upper: bounds.upper }
    }
}

/// Among the answers whose case expects the one tool, those that called the other. Null stands for no call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Confusion {
    pub expected: Option<String>,
    pub called: Option<String>,
    pub share: Share,
}

/// `tallies` are in order of frequency.
pub(crate) fn report(tallies: &[TallyCount]) -> Option<ToolReport> {
    let (mut steps, mut due) = (BTreeMap::<_, (u64, u64)>::new(), BTreeMap::new());
    for TallyCount { tally, count, .. } in tallies {
        match tally {
            Tally::ToolStep { step, taken } => {
                let (part, whole) = steps.entry(*step).or_default();
                *part += if *taken { *count } else { 0 };
                *whole += count;
            }
            Tally::ToolExpected(tool) => drop(due.insert(tool, *count)),
            _ => {}
        }
    }
    let named = |tool: &String| Some(tool.clone()).filter(|tool| !tool.is_empty());
    let confusions = tallies.iter().filter_map(|TallyCount { tally, count, .. }| {
        let Tally::Confusion { expected, called } = tally else { return None };
        Some(Confusion {
            expected: named(expected),
            called: named(called),
            share: Share::new(*count, *due.get(expected)?),
        })
    });
    let share = |step| steps.get(&step).map(|(count, of)| Share::new(*count, *of));
    Some(ToolReport {
        called: share(ToolStep::Called)?,
        called_when_due: share(ToolStep::CalledWhenDue),
        held_back: share(ToolStep::HeldBack),
        right_tool: share(ToolStep::RightTool),
        valid_arguments: share(ToolStep::ValidArguments),
        right_arguments: share(ToolStep::RightArguments),
        confusions: confusions.take(MAX_CONFUSIONS).collect(),
    })
}

impl ToolReport {
    /// Whether anything said when a call is due.
    pub(crate) fn is_labelled(&self) -> bool {
        self.called_when_due.is_some() || self.held_back.is_some()
    }
}
