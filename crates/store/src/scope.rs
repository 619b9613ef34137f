//! Whose data a store reads and writes, and how much of it may be seen.

use std::sync::Arc;

use probity_domain::ProjectName;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub project: ProjectName,
    /// Goes on record with what is done.
    pub author: Option<Arc<str>>,
    /// Nothing that a prompt, a case or an answer holds is read, nor any provider's words about them. It is left out
    /// here, so that no sentence that is made of the data can quote it.
    pub hides_text: bool,
}

impl Scope {
    pub fn of(project: &ProjectName) -> Self {
        Self { project: project.clone(), ..Self::default() }
    }
}
