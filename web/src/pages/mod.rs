mod overview;
mod problem;
mod run;
mod runs;
mod trend_filters;
mod trends;
mod trial;
mod trials;

pub use overview::overview_page;
pub use problem::problem_page;
pub use run::{report_file, run_page};
pub use runs::runs_page;
pub use trends::trends_page;
pub use trial::trial_page;
pub use trials::trials_page;
