use miette::{GraphicalReportHandler, GraphicalTheme};
use probity_domain::text;

use super::{layout::WIDTH, streams::note, style};
use crate::{
    arguments::LogFormat,
    failure::{Exit, Failure},
};

/// Prints the failure on standard error.
pub fn explain(failure: Failure, logs: LogFormat) -> Exit {
    match failure {
        Failure::Unreachable(message) => explain(Failure::bad_input(message), logs),
        Failure::Campaign(error) if matches!(logs, LogFormat::Json) => {
            explain(Failure::bad_input(error), logs)
        }
        Failure::Message(exit, message) if matches!(logs, LogFormat::Json) => {
            tracing::error!("{message}");
            exit
        }
        Failure::Campaign(error) => {
            let mut rendered = String::new();
            // A path must stay in one piece, for editors that open `file:line`.
            let handler =
                GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_break_words(false);
            let _ = handler.with_width(WIDTH).render_report(&mut rendered, &*error);
            note(rendered.trim_end());
            Exit::BadInput
        }
        Failure::Message(exit, message) => {
            note(format!("{} {}", style::bad("error:"), text::harmless(&message)));
            exit
        }
    }
}
