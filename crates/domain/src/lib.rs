//! The types that Probity's crates share, with no I/O.
//!
//! A `plan` is started as a `run`. A worker takes a `lease` on a trial, makes a `call`, and gives its answer a
//! `grade`. The finished `trial` is added to its cell's `counts` and `totals`, which reports are made from.

mod access;
mod app;
mod attachment;
mod call;
mod case;
mod case_order;
mod checks;
mod code;
mod conversation;
mod cost;
mod counts;
mod digest;
mod endpoint;
mod event;
mod feed;
mod fingerprint;
mod gap;
mod grade;
mod health;
mod keep;
mod lease;
mod limit;
mod matching;
mod model;
mod observation;
mod outline;
mod perturbation;
mod plan;
mod project;
mod prompt_version;
mod recorded;
mod replay;
mod revision;
mod run;
mod run_cell;
mod run_id;
mod run_kind;
mod schedule;
mod schema_version;
mod search;
mod slicing;
mod square;
mod subtotals;
pub mod text;
mod time;
mod tools;
mod totals;
mod traffic;
mod trial;
mod verdict;

pub use access::{AccessRole, Activity, ActivityKind, Permit, Token};
pub use app::App;
pub use attachment::{Attachment, FileFormat};
pub use call::{Answer, CallFacts, CallResult, CalledTool, Fault, FaultKind, Finish, Usage};
pub use case::{Case, CaseSet, CaseSetHasher};
pub use case_order::case_at;
pub use checks::{Checks, Evidence, Grounded, Rule};
pub use code::{Code, Launch, Library, Sdk};
pub use conversation::{AttachedFile, Content, EarlierCall, Message, Prompt, Role};
pub use cost::{CostBound, DOLLARS, Price, Spend, Tariff};
pub use counts::{Counts, Method};
pub use digest::{Block, Digest, DigestCell, Sign};
pub use endpoint::{Api, Ceilings, Endpoint, Header, Identity, Provider};
pub use event::{CellEvent, Event, EventKind, EventSource, Level};
pub use feed::{Feed, HourCounts};
pub use fingerprint::{fingerprint, short_hash};
pub use gap::Gap;
pub use grade::{Gate, Grade, Outcome, Span, Violation, Wrapping};
pub use health::{Health, Hold, SetAside, Trouble};
pub use keep::{Keep, KeptSample};
pub use lease::{Assignment, Checkin, Completion, Grant, Lease, WorkerProfile};
pub use limit::{Limit, RateSignals, Resource, Ticket};
pub use matching::{FieldDetails, ItemFieldCount, ItemSum, Leniency, ListCount, MatchRule, ValuePair};
pub use model::{Mode, Model};
pub use observation::{Dispute, FieldResult, Finding, Observation, Shape};
pub use outline::Outline;
pub use perturbation::{Derived, Perturbation, PerturbationKind, PerturbationResult};
pub use plan::{Budget, Cell, Plan};
pub use project::{Allowance, Charge, MonthlyBudget, ProjectName, Spending};
pub use prompt_version::{PromptVersion, RepairTurn};
pub use recorded::{Format, Recorded, RequestGap};
pub use replay::{LeftOut, ProductionAnswer, ReplaySource};
pub use revision::{Part, graded_revision, has_current_grading};
pub use run::{CutShort, Run, RunProgress, Status};
pub use run_cell::{CellLabel, CellProgress, RepairCount, RunCell};
pub use run_id::RunId;
pub use run_kind::RunKind;
pub use schedule::Schedule;
pub use schema_version::{Draft, SchemaVersion};
pub use search::{SearchStep, Variant};
pub use slicing::{CaseTraits, Slicing};
pub use square::{CaseName, Square};
pub use subtotals::{Held, Miss, RequiredField, SlicedVariable, Subtotal, Subtotals, slice_title};
pub use time::{DAY_MS, HOUR_MS, Millis, timestamp};
pub use tools::{ExpectedCall, Tool, ToolChoice, ToolStep, ToolUse, Toolset};
pub use totals::{AnswerCount, CaseCount, CaseSpread, CellResult, DoubtfulLabel, SlicedCases};
pub use traffic::{Arrival, ArrivalResult, Traffic};
pub use trial::{Call, ShapeExample, Tally, TallyCount, Trial, TrialResult};
pub use verdict::{Inputs, Verdict};

/// Declares a fieldless enum whose variants have one snake_case name in JSON, SQL, gRPC and text.
#[macro_export]
macro_rules! named_enum {
    ($(#[$meta:meta])* pub enum $name:ident { $($variants:tt)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, utoipa::ToSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $(#[$meta])*
        pub enum $name { $($variants)* }

        impl $name {
            pub const ALL: &'static [Self] = <Self as strum::VariantArray>::VARIANTS;

            pub fn name(self) -> &'static str {
                self.into()
            }
        }
    };
}
