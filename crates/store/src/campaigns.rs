//! Campaigns that were applied to a server.

use crate::{
    Result, Transaction,
    sql::{Row, args},
};

impl Transaction {
    /// The id of the plan that was last applied under this name.
    pub async fn applied_plan(&mut self, campaign: &str) -> Result<Option<String>> {
        Ok(self.all("SELECT plan_id FROM campaigns WHERE name = $1", args![campaign], Row::take).await?.pop())
    }

    pub async fn save_campaign(&mut self, campaign: &str, plan: &str) -> Result<()> {
        let sql = "INSERT INTO campaigns (name, plan_id, applied_at) VALUES ($1, $2, $3)
                   ON CONFLICT (name) DO UPDATE SET plan_id = excluded.plan_id, applied_at = excluded.applied_at";
        self.execute(sql, args![campaign, plan, self.now]).await.map(drop)
    }
}
