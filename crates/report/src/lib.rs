//! Turns Probity's stored counts into reports.
