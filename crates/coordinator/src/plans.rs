use std::{collections::HashMap, sync::Arc};

use probity_domain::{Plan, Run};
use probity_store::{Result, Transaction};

/// The plans of the running runs. A plan never changes, so a copy cannot go stale.
#[derive(Default)]
pub(crate) struct Plans(HashMap<String, Arc<Plan>>);

impl Plans {
    pub async fn of(&mut self, run: &Run, transaction: &mut Transaction) -> Result<Arc<Plan>> {
        if let Some(plan) = self.0.get(&run.plan) {
            return Ok(plan.clone());
        }
        let plan = Arc::new(transaction.plan_of(run).await?);
        self.0.insert(run.plan.clone(), plan.clone());
        Ok(plan)
    }

    pub fn keep_only(&mut self, runs: &[Run]) {
        self.0.retain(|id, _| runs.iter().any(|run| run.plan == *id));
    }
}
