//! Turns stored counts into numbers and sentences. It is pure: `probity-queries` reads the counts.
//!
//! `run` and `cell` make a [`Report`], the JSON document, with words from `diagnosis`, `advice` and `notices`.
//! `view` formats its cells once for the terminal, Markdown and the pages. `compare` sets reports against each
//! other, and `trends`, `course` and `baseline` follow cells over many runs. `day`, `periods` and `production` do
//! the same for production calls. `case_grid` and `case_detail` go down to single cases, and `concerns` says what is
//! wrong now. `query` holds what a request may ask for.

mod advice;
mod arrivals;
mod baseline;
mod beside;
mod breakdown;
mod case_detail;
mod case_grid;
mod cell;
mod compare;
mod comparison;
mod concerns;
mod contender;
mod counterparts;
mod course;
mod day;
mod diagnosis;
mod diff;
mod difference;
mod distinct;
mod document;
mod export;
mod facts;
mod fields;
mod fleet;
mod insight;
mod junit;
mod keywords;
mod latest_change;
mod lists;
mod markdown;
mod measures;
mod near_miss;
mod notices;
mod overview;
mod period;
mod periods;
mod perturbed;
mod production;
mod projects;
mod query;
mod recommendation;
mod remedy;
mod repair;
mod repeatability;
mod replay;
mod run;
mod shapes;
mod slices;
mod summary;
mod tool_use;
mod trends;
mod values;
mod versions;
mod view;
mod weak;

pub use crate::{
    arrivals::{Arrivals, arrival_cause, arrival_origin, arrival_words},
    baseline::advance_baseline,
    beside::set_beside_probes,
    breakdown::{PointTallies, break_down},
    case_detail::{CaseAnswer, CaseDetail, CaseInRun, FieldRow},
    case_grid::{CaseGrid, GridColumn, GridFilters, GridRow, GridSquare, RunSquares, case_holds},
    compare::compare,
    comparison::{CellDifference, ComparedCell, Comparison, Judgement, Pairing},
    concerns::{Concern, ConcernKind, Overview},
    contender::Contender,
    course::{Course, extend_courses},
    day::{DayFacts, DayReport, HourTotal, narrow_to_hour},
    diff::pieces,
    difference::{failure_changes, points},
    distinct::distinct,
    document::{
        CellReport, Failure, FaultCount, Latency, NewInputs, Report, Served, Wrappings, cell_title,
        failure_label,
    },
    export::{
        AnswerInProduction, AppRequest, ExportedCall, ExportedToolCall, ExportedTrial, SentRequest,
        TrialDetail, TrialPage, to_json,
    },
    facts::share,
    fleet::{Fleet, FleetWorker, ModelQuota, ModelState, QueuedRun},
    insight::{
        CaseVariety, Diff, FieldAccuracy, Incidence, NullRate, Piece, Rename, RepairAttempt, RepairGain,
        Repeatability, ShapeShare, Side,
    },
    junit::{comparison_junit, junit},
    keywords::{Enforcement, KeywordResult, KeywordRow, KeywordTable},
    lists::{ItemField, ListReport, ListView},
    markdown::{comparison_markdown, markdown},
    near_miss::NearMiss,
    overview::{CampaignOverview, Direction, Movement, Standing},
    period::{PeriodCell, PeriodCost, PeriodReport},
    periods::DayCounts,
    perturbed::Perturbed,
    production::{Production, ProductionCell, RaisedNull},
    projects::{ProjectSummary, WebhookState},
    query::{
        ActivityQuery, Age, BaselineQuery, CallQuery, CaseGroup, CaseOrder, CaseQuery, ComparePageQuery,
        CompareQuery, DataFormat, Dimension, EventQuery, ExportFormat, GateQuery, HourQuery, Measure,
        OverviewQuery, Period, PeriodFormat, PeriodQuery, Price, Range, Reason, RunPageQuery, RunQuery,
        Selection, TrendQuery, TrendView, TrialQuery,
    },
    recommendation::{Offer, TradeOff},
    replay::{
        Agreement, AnswerFacts, Candidate, FieldAgreement, PairedSide, Pairs, ReplayReport, source_notices,
    },
    run::{RunCounts, report},
    shapes::shape_difference,
    slices::{FieldRequirement, Slice},
    summary::{AppliedCampaign, RunSummary, Trouble},
    tool_use::{Confusion, Share, ToolReport},
    trends::{Facets, Point, Series, Trends, mark_events, series_of},
    values::{Choice, ConfusionView, WrongValue, WrongValueView, WrongValuesView},
    versions::{CampaignDetail, Version},
    view::{AgreementView, CandidateView, CellSlices, CellView, DoubtView, PartView, Rating, Row, SliceGrid},
    weak::WeakSlice,
};
