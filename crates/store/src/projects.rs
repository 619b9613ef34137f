//! Projects, and what was spent for them. These queries are across projects.

use std::collections::BTreeMap;

use probity_domain::{Allowance, Charge, ProjectName, RunId, Spending};

use crate::{
    Result, Transaction,
    row::Row,
    sql::{args, columns, json},
};

impl Transaction {
    pub async fn projects(&self) -> Result<BTreeMap<ProjectName, Allowance>> {
        let read = |row: &Row| Ok((row.get("name")?, row.json("allowance")?));
        Ok(self.all("SELECT * FROM projects", args![], read).await?.into_iter().collect())
    }

    /// Of this transaction's project. `None` if there is no such project.
    pub async fn allowance(&self) -> Result<Option<Allowance>> {
        Ok(self
            .all("SELECT allowance FROM projects WHERE name = $1", args![self.project()], |row| {
                row.json("allowance")
            })
            .await?
            .pop())
    }

    /// Makes the project if it is new.
    pub fn save_allowance(&self, allowance: &Allowance) {
        self.upsert("projects", &["name"], [columns! { name: self.project(), allowance: json(allowance) }]);
    }

    pub async fn project_of(&self, run: RunId) -> Result<Option<ProjectName>> {
        Ok(self
            .all("SELECT project FROM runs WHERE id = $1", args![run], |row| row.get("project"))
            .await?
            .pop())
    }

    /// From a month on, by project and with the latest month first.
    pub async fn spending(&self, since: &str) -> Result<BTreeMap<ProjectName, Vec<Spending>>> {
        let read = |row: &Row| {
            // A call that was granted in one month may be given back in the next.
            let count = |name| row.get::<i64>(name).map(|count| count.max(0) as u64);
            let cost = Some((row.get("currency")?, row.get("cost")?)).filter(|(_, cost)| *cost > 0.0);
            let spent = Spending {
                month: row.get("month")?,
                calls: count("calls")?,
                tokens: count("tokens")?,
                unpriced: count("unpriced")?,
                estimated: count("estimated")?,
                costs: cost.into_iter().collect(),
            };
            Ok((row.get("project")?, spent))
        };
        let mut projects = BTreeMap::<_, Vec<Spending>>::new();
        for (project, spent) in self
            .all("SELECT * FROM spending WHERE month >= $1 ORDER BY month DESC", args![since], read)
            .await?
        {
            let months = projects.entry(project).or_default();
            match months.last_mut().filter(|last| last.month == spent.month) {
                None => months.push(spent),
                Some(last) => {
                    last.calls += spent.calls;
                    last.tokens += spent.tokens;
                    last.unpriced += spent.unpriced;
                    last.estimated += spent.estimated;
                    last.costs.extend(spent.costs);
                }
            }
        }
        Ok(projects)
    }

    /// Adds to this month's, by project and currency.
    pub fn add_spending(&self, charges: BTreeMap<(ProjectName, String), Charge>) {
        let month = Spending::month_of(self.now());
        let rows = charges.into_iter().filter(|(_, charge)| *charge != Charge::default()).map(|((project, currency), charge)| {
            let [calls, tokens, unpriced, estimated] =
                [charge.calls, charge.tokens, charge.unpriced, charge.estimated].map(|count| count.round() as i64);
            columns! {
                month: &month, project: &project, currency: currency, calls: calls, tokens: tokens, cost: charge.cost,
                unpriced: unpriced, estimated: estimated,
            }
        });
        let sums = ["calls", "tokens", "cost", "unpriced", "estimated"]
            .map(|name| format!("{name} = spending.{name} + excluded.{name}"));
        self.insert(
            "spending",
            rows,
            &format!("ON CONFLICT (month, project, currency) DO UPDATE SET {}", sums.join(", ")),
        );
    }
}
