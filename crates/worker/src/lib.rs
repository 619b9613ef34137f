//! Probity's worker: lease, pace, call, grade, report.
