//! A transaction, which gathers statements and sends them together.

use std::sync::{Arc, Mutex, PoisonError};

use probity_domain::{Millis, ProjectName};
use tokio::{sync::oneshot, time::timeout};

use crate::{
    Result, Scope, Store, StoreError,
    connection::{Connection, READERS, SharedPool},
    dialect::{Access, Dialect},
    row::Row,
    sql::{Conditions, Statement},
};

type RowSender = oneshot::Sender<Vec<Row>>;

/// Rolled back unless it is committed.
pub struct Transaction {
    shared: Arc<Shared>,
    pub(crate) scope: Scope,
    pub(crate) dialect: Dialect,
    now: Millis,
}

/// What a transaction has in common with its views of other projects.
struct Shared {
    /// `None` once it has ended, or a statement has failed.
    connection: tokio::sync::Mutex<Option<Box<dyn Connection>>>,
    unsent: Mutex<Vec<(Statement, Option<RowSender>)>>,
}

impl Transaction {
    pub(crate) async fn begin(store: &Store, pool: &SharedPool, access: Access) -> Result<Self> {
        let dialect = pool.dialect();
        let mut stale_connections = 0;
        loop {
            let acquired =
                timeout(access.patience(), pool.acquire()).await.map_err(|_| StoreError::timed_out())?;
            let connection = Some(acquired?).into();
            let shared = Arc::new(Shared { connection, unsent: Mutex::default() });
            let mut transaction = Self { shared, scope: store.scope.clone(), dialect, now: 0 };
            dialect.begin(access).iter().for_each(|sql| transaction.execute(*sql, Vec::new()));
            let now = timeout(access.patience(), transaction.one(dialect.now(), Vec::new())).await;
            match now.map_err(|_| StoreError::timed_out())? {
                Ok(row) => {
                    transaction.now = store.clock.read(row.get("now")?);
                    return Ok(transaction);
                }
                // After the server has restarted, each idle connection fails once.
                Err(StoreError::Disconnected(_)) if stale_connections < READERS => stale_connections += 1,
                Err(error) => return Err(error),
            }
        }
    }

    /// When the transaction began, by the database's clock, which all processes share.
    pub fn now(&self) -> Millis {
        self.now
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn project(&self) -> &ProjectName {
        &self.scope.project
    }

    /// The same transaction, for the data of another project.
    pub fn in_project(&self, project: &ProjectName) -> Self {
        Self {
            shared: self.shared.clone(),
            scope: Scope { project: project.clone(), ..self.scope.clone() },
            ..*self
        }
    }

    pub(crate) fn in_scope(&self) -> Conditions {
        Conditions::default().with("project = ?", Some(self.project()))
    }

    pub async fn commit(self) -> Result<()> {
        self.execute("COMMIT", Vec::new());
        self.flush().await?;
        self.shared.connection.lock().await.take();
        Ok(())
    }

    /// Notes a statement whose rows nobody needs. If it fails, so does the next read or the commit.
    pub(crate) fn note(&self, statement: Statement) {
        self.shared.unsent.lock().unwrap_or_else(PoisonError::into_inner).push((statement, None));
    }

    /// The rows of all the statements, in order.
    pub(crate) async fn rows(&self, statements: Vec<Statement>) -> Result<Vec<Row>> {
        let mut receivers = Vec::new();
        for statement in statements {
            let (sender, receiver) = oneshot::channel();
            self.shared.unsent.lock().unwrap_or_else(PoisonError::into_inner).push((statement, Some(sender)));
            receivers.push(receiver);
        }
        if self.dialect == Dialect::Postgres && !receivers.is_empty() {
            // Lets the reads that are awaited beside this one add their statements.
            tokio::task::yield_now().await;
        }
        // The lock is fair, so those who were answered together also add their next statements together.
        let mut connection = tokio::task::coop::unconstrained(self.shared.connection.lock()).await;
        let mut rows = Vec::new();
        for mut receiver in receivers {
            if receiver.is_empty() {
                self.send(&mut connection).await?;
            }
            rows.extend(receiver.try_recv().map_err(|_| StoreError::Aborted)?);
        }
        Ok(rows)
    }

    /// Sends what has been noted, so that it does not pile up in memory.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.send(&mut *self.shared.connection.lock().await).await
    }

    pub(crate) async fn run_script(&self, script: &'static str) -> Result<()> {
        self.flush().await?;
        let mut connection = self.shared.connection.lock().await;
        connection.as_mut().ok_or(StoreError::Aborted)?.run_script(script).await
    }

    async fn send(&self, slot: &mut Option<Box<dyn Connection>>) -> Result<()> {
        let unsent = std::mem::take(&mut *self.shared.unsent.lock().unwrap_or_else(PoisonError::into_inner));
        let (statements, senders): (Vec<_>, Vec<_>) = unsent.into_iter().unzip();
        // Out of its slot, so that an error, or a caller who stops waiting, ends the whole transaction.
        let mut in_use = InUse(slot.take());
        let connection = in_use.0.as_mut().ok_or(StoreError::Aborted)?;
        let results = if statements.is_empty() { Vec::new() } else { connection.run(statements).await? };
        *slot = in_use.0.take();
        for (sender, rows) in senders.into_iter().zip(results) {
            // Its reader may have stopped waiting.
            let _ = sender.map(|sender| sender.send(rows));
        }
        Ok(())
    }
}

/// A connection that must not go back to its pool as it is.
struct InUse(Option<Box<dyn Connection>>);

impl Drop for InUse {
    fn drop(&mut self) {
        if let Some(connection) = self.0.take() {
            connection.discard();
        }
    }
}

impl Drop for Shared {
    fn drop(&mut self) {
        let mut in_use = InUse(self.connection.get_mut().take());
        if in_use.0.is_some() {
            tokio::spawn(async move {
                if let Some(connection) = &mut in_use.0
                    && connection.run_script("ROLLBACK").await.is_ok()
                {
                    in_use.0.take();
                }
                drop(in_use);
            });
        }
    }
}
