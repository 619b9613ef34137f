//! The project that the environment names.

use probity_domain::ProjectName;

use crate::{
    arguments::env,
    failure::{Failure, Result},
};

pub(super) fn project_in_environment() -> Result<Option<ProjectName>> {
    let name = env("PROBITY_PROJECT").filter(|name| !name.trim().is_empty());
    name.map(|name| name.parse().map_err(|cause| Failure::bad_input(format!("PROBITY_PROJECT: {cause}"))))
        .transpose()
}

/// What a later command needs in order to act in the same project.
pub(super) fn project_flag(project: &ProjectName) -> String {
    let implied = project_in_environment().ok().flatten().unwrap_or_default();
    if *project == implied { String::new() } else { format!(" --project {project}") }
}
