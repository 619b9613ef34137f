//! Runs statements in a transaction, for one row or for many.

use crate::{
    Result, StoreError, Transaction,
    row::Row,
    sql::{Arg, Columns, Sql, Statement},
};

impl Transaction {
    pub(crate) fn execute(&self, sql: impl Into<Sql>, args: Vec<Arg>) {
        self.note(Statement { sql: sql.into(), args });
    }

    pub(crate) async fn one(&self, sql: impl Into<Sql>, args: Vec<Arg>) -> Result<Row> {
        let row = self.rows(vec![Statement { sql: sql.into(), args }]).await?.pop();
        row.ok_or_else(|| StoreError::Unreadable("a missing row".to_owned()))
    }

    pub(crate) async fn all<T>(
        &self,
        sql: impl Into<Sql>,
        args: Vec<Arg>,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(vec![Statement { sql: sql.into(), args }]).await?.iter().map(read).collect()
    }

    /// Runs `sql` with its `{rows}` standing for the given tuples.
    pub(crate) async fn all_for_rows<T>(
        &self,
        sql: &str,
        rows: Vec<Vec<Arg>>,
        read: impl Fn(&Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.rows(self.for_rows(sql, rows)).await?.iter().map(read).collect()
    }

    pub(crate) fn execute_for_rows(&self, sql: &str, rows: impl IntoIterator<Item = Vec<Arg>>) {
        self.for_rows(sql, rows).into_iter().for_each(|statement| self.note(statement));
    }

    /// Every row has the same columns. `on_conflict` is a whole clause, or empty.
    pub(crate) fn insert(&self, table: &str, rows: impl IntoIterator<Item = Columns>, on_conflict: &str) {
        let rows = Vec::from_iter(rows);
        let Some(first) = rows.first() else { return };
        // Most of a call's columns are null, and a null costs as much to send as a number. No column that may be
        // null has another default, so one that is null in every row can be left out.
        let has_value = |column: usize| rows.iter().any(|row| !matches!(row[column].1, Arg::Null));
        let are_sent = Vec::from_iter((0..first.len()).map(has_value));
        let names = first.iter().zip(&are_sent).filter_map(|((name, _), is_sent)| is_sent.then_some(*name));
        let names = Vec::from_iter(names).join(", ");
        let sent = |row: Columns| {
            row.into_iter()
                .zip(&are_sent)
                .filter_map(|((_, value), is_sent)| is_sent.then_some(value))
                .collect()
        };
        let values = rows.into_iter().map(sent);
        self.execute_for_rows(
            &format!("INSERT INTO {table} ({names}) VALUES {{rows}} {on_conflict}"),
            values,
        );
    }

    /// Inserts the rows, or overwrites those that have their `key`.
    pub(crate) fn upsert(&self, table: &str, key: &[&str], rows: impl IntoIterator<Item = Columns>) {
        let mut rows = rows.into_iter().peekable();
        let Some(first) = rows.peek() else { return };
        let others = first.iter().filter(|(name, _)| !key.contains(name));
        let updates = Vec::from_iter(others.map(|(name, _)| format!("{name} = excluded.{name}"))).join(", ");
        self.insert(table, rows, &format!("ON CONFLICT ({}) DO UPDATE SET {updates}", key.join(", ")));
    }

    fn for_rows(&self, sql: &str, rows: impl IntoIterator<Item = Vec<Arg>>) -> Vec<Statement> {
        let (mut rows, mut statements) = (Vec::from_iter(rows).into_iter(), Vec::new());
        while let Some(width) = rows.as_slice().first().map(Vec::len) {
            let count = self.dialect.chunk_of(rows.len());
            // SQLite looks each `$N` up by name, which takes quadratic time in a long statement.
            let tuples = format!(",({})", &",?".repeat(width)[1..]).repeat(count);
            let mut args = Vec::with_capacity(count * width);
            rows.by_ref().take(count).for_each(|row| args.extend(row));
            statements.push(Statement { sql: sql.replace("{rows}", &tuples[1..]).into(), args });
        }
        statements
    }
}
