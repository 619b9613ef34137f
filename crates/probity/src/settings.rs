//! The file of `serve --settings`: sign-in, and each project's limits, groups and webhooks.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use probity_domain::{AccessRole, Allowance, MonthlyBudget, Permit, ProjectName, text};
use probity_server::{Provider, SignInSettings};
use probity_store::{Scope, Store};
use probity_watch::{Webhook, WebhookSettings};
use serde::Deserialize;

use crate::{
    arguments::env,
    failure::{Failure, Result},
};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    sign_in: Option<SignInSettings>,
    projects: BTreeMap<ProjectName, ProjectSettings>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProjectSettings {
    endpoints: Option<Vec<String>>,
    budget: Option<MonthlyBudget>,
    groups: BTreeMap<String, AccessRole>,
    webhooks: BTreeMap<String, WebhookSettings>,
}

/// The settings, checked and with their secrets read.
#[derive(Default)]
pub struct Company {
    pub provider: Option<Arc<Provider>>,
    pub webhooks: Vec<Webhook>,
    /// What the file leaves out of a project stays as `probity projects set` left it.
    limits: Vec<(ProjectName, Option<Vec<String>>, Option<MonthlyBudget>)>,
}

impl Settings {
    pub fn read(path: Option<&Path>) -> Result<Self> {
        Ok(path.map(probity_campaign::read_settings).transpose()?.unwrap_or_default())
    }

    pub fn has_sign_in(&self) -> bool {
        self.sign_in.is_some()
    }

    /// `site` is the dashboard's address.
    pub fn check(self, site: &str) -> Result<Company> {
        let unusable = |place: &str, cause: &str| {
            Failure::bad_input(text::one_line(&format!("--settings, {place}: {cause}"), 600))
        };
        let operators = self.sign_in.iter().flat_map(|sign_in| &sign_in.operators);
        let mut groups = Vec::from_iter(
            operators.map(|group| (group.clone(), Permit { project: None, role: AccessRole::Admin })),
        );
        let mut company = Company::default();
        for (name, project) in self.projects {
            let place = format!("project {name}");
            project
                .budget
                .iter()
                .try_for_each(MonthlyBudget::check)
                .map_err(|cause| unusable(&place, cause))?;
            for (group, role) in project.groups {
                if self.sign_in.is_none() || matches!(role, AccessRole::Ingest | AccessRole::Worker) {
                    return Err(unusable(
                        &place,
                        "`groups` need `sign_in`, and the role stakeholder, viewer, runner or admin",
                    ));
                }
                groups.push((group, Permit { project: Some(name.clone()), role }));
            }
            for (webhook, settings) in project.webhooks {
                let place = format!("{place}, webhook {webhook}");
                company.webhooks.push(
                    Webhook::new(name.clone(), webhook, settings, &env)
                        .map_err(|cause| unusable(&place, &cause))?,
                );
            }
            company.limits.push((name, project.endpoints, project.budget));
        }
        let secret = env("PROBITY_OIDC_SECRET")
            .map(|secret| secret.trim().to_owned())
            .filter(|secret| !secret.is_empty());
        let provider = self.sign_in.map(|sign_in| Provider::new(sign_in, secret, groups, site).map(Arc::new));
        Ok(Company {
            provider: provider.transpose().map_err(|cause| unusable("sign_in", &cause))?,
            ..company
        })
    }
}

impl Company {
    /// Makes the projects that are new, and gives each the limits that the file has for it.
    pub async fn save_projects(&self, store: &Store) -> Result<()> {
        if self.limits.is_empty() {
            return Ok(());
        }
        let transaction = store
            .within(Scope { author: Some("the settings file".into()), ..Scope::default() })
            .write()
            .await?;
        let stored = transaction.projects().await?;
        for (name, endpoints, budget) in &self.limits {
            let before = stored.get(name).cloned().unwrap_or_default();
            let after = Allowance {
                endpoints: endpoints
                    .as_ref()
                    .map_or(before.endpoints, |names| Allowance::listed(names.iter().map(String::as_str))),
                budget: budget.clone().unwrap_or(before.budget),
            };
            if stored.get(name) != Some(&after) {
                probity_server::save_project(&transaction.in_project(name), &after);
            }
        }
        Ok(transaction.commit().await?)
    }
}
