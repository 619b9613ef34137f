//! Plans and runs.

use probity_domain::{CaseSet, Millis, Outline, Plan, Run, RunCell, RunId, RunKind, Status};

use crate::{
    Result, StoreError, Transaction,
    row::Row,
    sql::{args, columns, json},
    tallies::store_inputs,
};

/// Which runs to list, newest first.
#[derive(Clone, Debug, Default)]
pub struct RunFilter {
    pub id: Option<RunId>,
    pub campaign: Option<String>,
    /// Only runs listed after this one.
    pub before: Option<RunId>,
    /// Bounds on the start: from `since`, and before `until`.
    pub since: Option<Millis>,
    pub until: Option<Millis>,
    pub kind: Option<RunKind>,
    pub without_experiments: bool,
    pub limit: u32,
}

impl Transaction {
    /// Returns the plan's id. Its cases are saved apart.
    pub fn save_plan(&self, plan: &Plan) -> String {
        let id = plan.id();
        self.insert(
            "plans",
            [columns! { id: &id, document: json(plan).into_bytes() }],
            "ON CONFLICT DO NOTHING",
        );
        self.hold_files(&id, &plan.files());
        id
    }

    pub async fn plan_document(&self, id: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .all("SELECT document FROM plans WHERE id = $1", args![id], |row| row.get("document"))
            .await?
            .pop())
    }

    pub async fn plan_of(&self, run: &Run) -> Result<Plan> {
        self.plan(&run.plan).await
    }

    /// Only its set of cases, which any reader may know.
    pub async fn case_set_of(&self, run: &Run) -> Result<CaseSet> {
        Ok(self.read_plan(&run.plan).await?.cases)
    }

    pub async fn plan(&self, id: &str) -> Result<Plan> {
        self.require_text()?;
        self.read_plan(id).await
    }

    async fn read_plan(&self, id: &str) -> Result<Plan> {
        let missing = || StoreError::Unreadable(format!("plan {id} is missing"));
        Ok(serde_json::from_slice(&self.plan_document(id).await?.ok_or_else(missing)?)?)
    }

    /// An id that no run has.
    pub async fn new_run_id(&self) -> Result<RunId> {
        loop {
            let id = RunId::from_random(rand::random());
            if self.project_of(id).await?.is_none() {
                return Ok(id);
            }
        }
    }

    pub fn insert_run(&self, run: &Run, cells: &[RunCell]) {
        let row = columns! {
            id: run.id,
            name: run.id.to_string(),
            kind: run.kind.name(),
            project: &run.project,
            author: run.author.as_ref(),
            campaign: &run.campaign,
            plan_id: &run.plan,
            status: run.status.name(),
            driver: run.driver.as_ref(),
            started_at: run.started_at,
            finished_at: run.finished_at,
            planned_trials: run.outline.trials,
            repair: run.outline.repair,
            scheduled: run.outline.scheduled,
            applied: run.outline.applied,
            source_id: run.outline.source,
            cases: run.outline.cases,
            has_cases: run.outline.has_cases,
            require: run.outline.require,
            simulated: run.outline.simulated,
            seed: run.outline.seed,
            currency: &run.outline.currency,
            progress: json(&run.progress),
        };
        self.insert("runs", [row], "");
        self.save_cells(cells.iter().map(|cell| (run.id, cell)));
    }

    /// Raises the run's version by one. Whoever saves a run's cells calls this too.
    pub fn update_run(&self, run: &Run) {
        let sql = "UPDATE runs SET status = $2, driver = $3, finished_at = $4, progress = $5, plan_id = $6,
                       version = version + 1 WHERE id = $1";
        let progress = json(&run.progress);
        self.execute(
            sql,
            args![run.id, run.status.name(), run.driver.as_ref(), run.finished_at, progress, &run.plan],
        );
        if run.status != Status::Running && run.outline.cases_repeat() {
            self.execute(store_inputs("run_id = $1"), args![run.id]);
        }
    }

    pub async fn run(&self, id: RunId) -> Result<Option<Run>> {
        self.run_or_latest(Some(id)).await
    }

    pub async fn run_of_any_project(&self, id: RunId) -> Result<Option<Run>> {
        Ok(self.all("SELECT * FROM runs WHERE id = $1", args![id], read_run).await?.pop())
    }

    pub async fn run_or_latest(&self, id: Option<RunId>) -> Result<Option<Run>> {
        Ok(self.runs(&RunFilter { id, limit: 1, ..RunFilter::default() }).await?.pop())
    }

    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<Run>> {
        let conditions = self
            .in_scope()
            .with("id = ?", filter.id)
            .with("kind = ?", filter.kind.map(RunKind::name))
            // Spelt as in the partial indexes, so that both planners use them.
            .when(filter.id.is_none() && filter.kind != Some(RunKind::Canary), "kind <> 'canary'")
            .when(filter.kind == Some(RunKind::Canary), "kind = 'canary'")
            .when(filter.id.is_none() && filter.kind.is_none(), "kind NOT IN ('traffic', 'audited_day')")
            .when(filter.without_experiments, NO_EXPERIMENT)
            .with("campaign = ?", filter.campaign.as_ref())
            .with("(started_at, id) < (SELECT started_at, id FROM runs WHERE id = ?)", filter.before)
            .with("started_at >= ?", filter.since)
            .with("started_at < ?", filter.until);
        let (wanted, limit) = (conditions.sql(), filter.limit);
        let sql =
            format!("SELECT * FROM runs WHERE {wanted} ORDER BY started_at DESC, id DESC LIMIT {limit}");
        Ok(self.visible_runs(self.all(sql, conditions.args, read_run).await?))
    }

    /// The running runs of one local process or, with no driver, of the fleet. Oldest first.
    pub async fn running(&self, driver: Option<&str>) -> Result<Vec<Run>> {
        let sql = format!("SELECT * {RUNNING} AND project = $2 ORDER BY started_at");
        Ok(self
            .visible_runs(self.all(sql, args![driver.unwrap_or_default(), self.project()], read_run).await?))
    }

    /// The same in all projects, each as its id and its version.
    pub async fn running_versions(&self, driver: Option<&str>) -> Result<Vec<(RunId, u64)>> {
        let read = |row: &Row| Ok((row.get("id")?, row.get("version")?));
        self.all(
            format!("SELECT id, version {RUNNING} ORDER BY started_at"),
            args![driver.unwrap_or_default()],
            read,
        )
        .await
    }
}

/// Leaves out [`RunKind::EXPERIMENTS`].
pub(crate) const NO_EXPERIMENT: &str = "kind NOT IN ('replay', 'improve')";
const RUNNING: &str = "FROM runs WHERE status = 'running' AND COALESCE(driver, '') = $1";

pub(crate) fn read_run(row: &Row) -> Result<Run> {
    Ok(Run {
        id: row.get("id")?,
        kind: row.get("kind")?,
        project: row.get("project")?,
        author: row.optional("author")?,
        campaign: row.get("campaign")?,
        plan: row.get("plan_id")?,
        status: row.get("status")?,
        driver: row.optional("driver")?,
        started_at: row.get("started_at")?,
        finished_at: row.optional("finished_at")?,
        outline: Outline {
            trials: row.get("planned_trials")?,
            repair: row.get("repair")?,
            scheduled: row.get("scheduled")?,
            applied: row.get("applied")?,
            source: row.optional("source_id")?,
            cases: row.get("cases")?,
            has_cases: row.get("has_cases")?,
            require: row.optional("require")?,
            simulated: row.get("simulated")?,
            seed: row.get("seed")?,
            currency: row.get("currency")?,
        },
        progress: row.json("progress")?,
    })
}
