//! Images and PDFs, each stored once under the hash of its bytes.

use std::{collections::HashSet, io};

use probity_domain::Attachment;

use crate::{
    Result, Store, StoreError, Transaction,
    sql::{Conditions, args, columns},
};

/// Small files share a transaction up to this size.
const PIECE_BYTES: usize = 4 << 20;

impl Store {
    pub async fn save_files(&self, files: impl Iterator<Item = io::Result<Vec<u8>>>) -> Result<()> {
        let mut files = files.peekable();
        while files.peek().is_some() {
            let (mut piece, mut size) = (Vec::new(), 0);
            while let Some(bytes) = files.next_if(|_| size < PIECE_BYTES) {
                let bytes = bytes.map_err(StoreError::Cases)?;
                size += bytes.len();
                piece.push(columns! { hash: Attachment::hash_of(&bytes), project: &self.scope.project, bytes: bytes });
            }
            let transaction = self.write().await?;
            transaction.insert("contents", piece, "ON CONFLICT DO NOTHING");
            transaction.commit().await?;
        }
        Ok(())
    }
}

impl Transaction {
    /// Those of `hashes` under which no file is stored.
    pub async fn missing_files(&self, mut hashes: Vec<String>) -> Result<Vec<String>> {
        let sql = "WITH wanted (id, owner) AS (VALUES {rows}) SELECT hash FROM wanted CROSS JOIN contents WHERE hash = id AND project = owner";
        let keys =
            hashes.iter().filter(|hash| is_hash(hash)).map(|hash| args![hash, self.project()]).collect();
        let stored = HashSet::<String>::from_iter(self.all_for_rows(sql, keys, |row| row.get("hash")).await?);
        hashes.retain(|hash| !stored.contains(hash));
        Ok(hashes)
    }

    /// Notes that a plan or a set of cases needs these.
    pub(crate) fn hold_files<'a>(&self, holder: &str, files: impl IntoIterator<Item = &'a Attachment>) {
        let rows = files
            .into_iter()
            .map(|file| columns! { project: self.project(), holder: holder, hash: &file.hash });
        self.insert("file_holders", rows, "ON CONFLICT DO NOTHING");
    }

    /// Deletes those of its files that have no other holder.
    pub(crate) fn release_files(&self, holder: &str) {
        for sql in [
            "DELETE FROM contents WHERE project = $2 AND hash IN (
                 SELECT hash FROM file_holders AS own WHERE project = $2 AND holder = $1 AND NOT EXISTS (
                     SELECT 1 FROM file_holders AS other WHERE other.project = $2 AND other.hash = own.hash AND other.holder <> $1))",
            "DELETE FROM file_holders WHERE project = $2 AND holder = $1",
        ] {
            self.execute(sql, args![holder, self.project()]);
        }
    }

    pub async fn file(&self, hash: &str) -> Result<Option<Vec<u8>>> {
        self.require_text()?;
        self.file_among(self.in_scope(), hash).await
    }

    /// For a worker. A plan is taken only if its own project has its files.
    pub async fn file_of_any_project(&self, hash: &str) -> Result<Option<Vec<u8>>> {
        self.file_among(Conditions::default(), hash).await
    }

    async fn file_among(&self, conditions: Conditions, hash: &str) -> Result<Option<Vec<u8>>> {
        if !is_hash(hash) {
            return Ok(None);
        }
        let conditions = conditions.with("hash = ?", Some(hash));
        let sql = format!("SELECT bytes FROM contents WHERE {} LIMIT 1", conditions.sql());
        Ok(self.all(sql, conditions.args, |row| row.get("bytes")).await?.pop())
    }
}

/// Cases lie in the same table, under shorter hashes.
fn is_hash(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
