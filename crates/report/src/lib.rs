//! Turns stored counts into numbers and sentences. It is pure: `probity-queries` reads the counts.
//!
//! `run` and `cell` make a [`Report`], the JSON document, with words from `diagnosis`, `advice`, `shortfall` and `notices`.
//! `view` formats its cells once for the terminal, Markdown and the pages. `compare` sets reports against each
//! other, and `series`, `course` and `baseline` follow cells over many runs. `day`, `periods` and `production` do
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
mod latency;
mod latest_change;
mod lists;
mod markdown;
mod measures;
mod near_miss;
mod notices;
mod overview;
mod pairs;
mod period;
mod periods;
mod perturbed;
mod phrases;
mod point;
mod production;
mod projects;
mod query;
mod rating;
mod recommendation;
mod remedy;
mod repair;
mod repeatability;
mod replay;
mod run;
mod series;
mod shapes;
mod shortfall;
mod slices;
mod standing;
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
    comparison::{CellDifference, CellSlices, ComparedCell, Comparison, Judgement, Pairing},
    concerns::{Concern, ConcernKind, Overview},
    contender::Contender,
    course::{Course, extend_courses},
    day::{DayFacts, narrow_to_hour},
    diff::pieces,
    difference::{failure_changes, points},
    distinct::distinct,
    document::{CellReport, DayReport, Failure, FaultCount, HourTotal, NewInputs, Report, Served, Wrappings},
    export::{
        AnswerInProduction, AppRequest, ExportedCall, ExportedToolCall, ExportedTrial, SentRequest,
        TrialDetail, TrialPage, to_json,
    },
    fleet::{Fleet, FleetWorker, ModelQuota, ModelState, QueuedRun},
    insight::{
        CaseVariety, Choice, Diff, FieldAccuracy, Incidence, NullRate, Piece, Rename, RepairAttempt,
        RepairGain, Repeatability, ShapeShare, Side, WrongValue,
    },
    junit::{comparison_junit, junit},
    keywords::{Enforcement, KeywordResult, KeywordRow, KeywordTable},
    latency::Latency,
    lists::{ItemField, ListReport},
    markdown::{comparison_markdown, markdown},
    near_miss::NearMiss,
    overview::CampaignOverview,
    pairs::{AnswerFacts, Pairs, source_notices},
    period::{PeriodCell, PeriodCost, PeriodReport},
    periods::DayCounts,
    perturbed::Perturbed,
    phrases::{cell_title, failure_label, share},
    point::Point,
    production::{Production, ProductionCell, RaisedNull},
    projects::{ProjectSummary, WebhookState},
    query::{
        ActivityQuery, Age, BaselineQuery, CallQuery, CaseGroup, CaseOrder, CaseQuery, ComparePageQuery,
        CompareQuery, DataFormat, Dimension, EventQuery, ExportFormat, Facets, GateQuery, HourQuery, Measure,
        OverviewQuery, Period, PeriodFormat, PeriodQuery, Price, Range, Reason, RunPageQuery, RunQuery,
        Selection, TrendQuery, TrendView, TrialQuery,
    },
    rating::Rating,
    recommendation::{Offer, TradeOff},
    replay::{Agreement, Candidate, FieldAgreement, PairedSide, ReplayReport},
    run::{RunCounts, report},
    series::{Series, mark_events, series_of},
    shapes::shape_difference,
    slices::{FieldRequirement, Slice},
    standing::{Direction, Movement, Standing},
    summary::{AppliedCampaign, RunSummary, Trouble},
    tool_use::{Confusion, Share, ToolReport},
    trends::Trends,
    versions::{CampaignDetail, Version},
    view::{
        AgreementView, CandidateView, CellView, ConfusionView, DoubtfulLabelView, ListView, PartView, Row,
        SliceGrid, WrongValueView, WrongValuesView,
    },
    weak::WeakSlice,
};
