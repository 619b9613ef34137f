//! `audit` and `regrade`: runs that grade answers which are there already.

use std::path::Path;

use probity_audit::{Audit, AuditError};
use probity_campaign::{Grading, Overrides};
use probity_domain::{RunId, text};
use probity_logs::LeftOut;

use super::database::Database;
use crate::{
    arguments::Standard,
    failure::{Failure, Result},
    terminal,
};

/// Later ones are only counted. `export` lists them all.
const NAMED_BAD_LINES: u64 = 20;

pub async fn audit(database: &Database, path: &Path, standard: Standard) -> Result<RunId> {
    let (grading, name) = (grading(standard)?, path.display());
    let failure = |error: AuditError| match error {
        AuditError::Log(_) | AuditError::Refused(_) => Failure::bad_input(format!("{name}: {error}")),
        other => other.into(),
    };
    let audit = Audit::open(path, grading).map_err(failure)?;
    if let Some(warning) = &audit.warning {
        terminal::warn(&format!("{name}: {warning}"));
    }
    let store = database.open_or_create().await?;
    let mut bad_lines = 0;
    let name_line = |message: &str| {
        bad_lines += 1;
        if bad_lines <= NAMED_BAD_LINES {
            terminal::warn(&format!("{name}: {message}"));
        }
    };
    let (id, left_out) = audit.run(&store, name_line).await.map_err(failure)?;
    note_left_out(left_out);
    if bad_lines > NAMED_BAD_LINES {
        terminal::warn(&format!(
            "{name}: {} in all; `probity export {id}{}` lists them as unmeasured",
            text::count(bad_lines, "bad line"),
            database.flag()
        ));
    }
    store.close().await;
    Ok(id)
}

pub async fn regrade(database: &Database, id: RunId, standard: Standard) -> Result<RunId> {
    let (grading, (store, source)) = (grading(standard)?, database.find(Some(id)).await?);
    let source = probity_coordinator::unpruned(source)?;
    let id = probity_audit::regrade(&store, grading, &source, terminal::warn).await?;
    store.close().await;
    Ok(id)
}

fn note_left_out(LeftOut { repeats, others }: LeftOut) {
    for (records, why) in
        [(repeats, "of a call that the log holds more than once"), (others, "with no model call")]
    {
        if records > 0 {
            terminal::note(format!("Left out {} {why}.", text::count(records, "record")));
        }
    }
}

fn grading(standard: Standard) -> Result<Grading> {
    let overrides = Overrides { require: standard.require, draft: standard.draft, ..Overrides::default() };
    let mut grading = match standard.campaign {
        Some(campaign) => probity_campaign::load_grading(&campaign, &overrides)?,
        None => probity_campaign::load_schema(&standard.schema.unwrap_or_default(), &overrides)?,
    };
    grading.warnings.iter().for_each(|warning| terminal::warn(warning));
    grading.name = standard
        .name
        .map(|name| text::one_line(&name, 200))
        .filter(|name| !name.is_empty())
        .unwrap_or(grading.name);
    Ok(grading)
}
