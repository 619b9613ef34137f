//! Tests of Probity as a whole, in one binary to keep the build short.

#![expect(clippy::unwrap_used, reason = "a test's set-up fails by panicking")]

mod access;
mod audits;
mod bad_input;
mod blame;
mod browser;
mod budgets;
mod canned;
mod chaos;
mod chromium;
mod comparing;
mod costs;
mod dashboard;
mod database;
mod desk;
mod faults;
mod fleet;
mod formats;
mod grounding;
mod history;
mod interruption;
mod jobs;
mod labels;
mod leases;
mod logged_labels;
mod mishaps;
mod project;
mod providers;
mod pruning;
mod queries;
mod recordings;
mod repairs;
mod replies;
mod running;
mod schedules;
mod scripts;
mod sharing;
mod site;
mod storage;
mod targets;
mod terminal;
mod truth;
mod upgrades;
mod views;
mod watching;
