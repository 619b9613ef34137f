//! Sets of cases. A case's content is stored once, however many sets hold it. A set is written a piece at a
//! time, and can be used once it is sealed.

use std::{
    collections::{BTreeMap, HashMap},
    io,
};

use probity_domain::{Attachment, Case, CaseName, CaseSet, CaseSetHasher, CaseTraits, fingerprint};

use crate::{
    Result, Store, StoreError, Transaction,
    row::Row,
    sql::{args, columns, json},
};

/// A piece ends at either, which keeps memory flat and the write lock short.
const PIECE_CASES: usize = 2_000;
const PIECE_BYTES: usize = 1 << 20;
const PAGE: u64 = 20_000;

/// What a coordinator needs of a case.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CaseFacts {
    pub id: String,
    /// Of its variables, as JSON.
    pub bytes: u64,
    pub traits: CaseTraits,
}

impl Store {
    /// Reads none of `cases` if the set is stored already.
    pub async fn save_cases(
        &self,
        set: &CaseSet,
        cases: impl Iterator<Item = io::Result<Case>>,
    ) -> Result<()> {
        if set.is_implied() || self.read().await?.has_cases(set).await? {
            return Ok(());
        }
        self.add_cases(&set.id, 0, cases).await?;
        self.seal_cases(set).await
    }

    /// Puts cases in a set from position `first` on, unless it is sealed.
    pub async fn add_cases(
        &self,
        set: &str,
        mut first: u64,
        cases: impl Iterator<Item = io::Result<Case>>,
    ) -> Result<()> {
        let mut cases = cases.peekable();
        while cases.peek().is_some() {
            let (mut piece, mut bytes) = (Vec::new(), 0);
            while let Some(case) = cases.next_if(|_| piece.len() < PIECE_CASES && bytes < PIECE_BYTES) {
                piece.push(StoredCase::of(&case.map_err(StoreError::Cases)?));
                bytes += piece.last().map_or(0, |case| case.document.len());
            }
            let (transaction, count) = (self.write().await?, piece.len() as u64);
            if transaction.is_sealed(set).await? {
                break;
            }
            transaction.add_stored_cases(set, first, piece);
            transaction.commit().await?;
            first += count;
        }
        Ok(())
    }

    async fn seal_cases(&self, set: &CaseSet) -> Result<()> {
        let transaction = self.write().await?;
        transaction.seal_cases(set);
        transaction.commit().await
    }

    /// Seals a set that came in pieces from someone else, if they add up to it. Returns whether it can be used.
    pub async fn verify_cases(&self, set: &CaseSet) -> Result<bool> {
        let transaction = self.read().await?;
        if transaction.has_cases(set).await? {
            return Ok(true);
        }
        let sql = "SELECT COUNT(DISTINCT case_id) AS ids FROM cases WHERE set_id = $1 AND project = $2";
        let has_unique_ids =
            transaction.one(sql, args![&set.id, transaction.project()]).await?.get::<u64>("ids")?
                == set.count;
        let mut hasher = CaseSetHasher::default();
        for from in (0..set.count).step_by(PAGE as usize).take_while(|_| has_unique_ids) {
            let sql = "SELECT case_id, content FROM cases WHERE project = $4 AND set_id = $1 AND position >= $2 ORDER BY position LIMIT $3";
            let read = |row: &Row| Ok((row.get::<String>("case_id")?, row.get::<String>("content")?));
            for (id, content) in
                transaction.all(sql, args![&set.id, from, PAGE, transaction.project()], read).await?
            {
                hasher.add(&id, &content);
            }
        }
        drop(transaction);
        let is_whole = hasher.finish() == *set;
        if is_whole {
            self.seal_cases(set).await?;
        }
        Ok(is_whole)
    }
}

/// A case with its hashes worked out, which is not to be done under the write lock.
struct StoredCase {
    id: String,
    content: String,
    input: String,
    size: u64,
    document: Vec<u8>,
    slices: String,
    /// The paths of its labels, which most cases of a set share, as a hash and as JSON.
    labelled: (String, String),
    files: Vec<Attachment>,
}

impl StoredCase {
    fn of(case: &Case) -> Self {
        let variables = json(&case.variables);
        let labelled = case.labelled_paths();
        Self {
            slices: json(&case.slices()),
            labelled: (fingerprint(&labelled), json(&labelled)),
            files: Attachment::all_in(case.variables.values()),
            id: case.id.clone(),
            content: case.content(),
            input: case.input(),
            size: variables.len() as u64,
            document: format!(r#"{{"variables":{variables},"expect":{}}}"#, json(&case.expect)).into_bytes(),
        }
    }
}

impl Transaction {
    pub async fn has_cases(&self, set: &CaseSet) -> Result<bool> {
        Ok(set.is_implied() || self.is_sealed(&set.id).await?)
    }

    pub async fn is_sealed(&self, set: &str) -> Result<bool> {
        Ok(!self
            .all(
                "SELECT id FROM case_sets WHERE id = $1 AND project = $2",
                args![set, self.project()],
                |_| Ok(()),
            )
            .await?
            .is_empty())
    }

    /// Puts cases in a set that is not sealed, from position `first` on.
    pub(crate) fn add_cases(&self, set: &str, first: u64, cases: &[Case]) {
        self.add_stored_cases(set, first, cases.iter().map(StoredCase::of).collect());
    }

    fn add_stored_cases(&self, set: &str, first: u64, cases: Vec<StoredCase>) {
        let members = (first..).zip(&cases).map(|(position, case)| {
            columns! {
                project: self.project(), set_id: set, position: position, case_id: &case.id, content: &case.content, input: &case.input, size: case.size,
                slices: &case.slices, labelled: &case.labelled.0,
            }
        });
        self.upsert("cases", &["project", "set_id", "position"], members);
        self.hold_files(set, cases.iter().flat_map(|case| &case.files));
        let lists: BTreeMap<_, _> = cases.iter().map(|case| (&case.labelled.0, &case.labelled.1)).collect();
        let lists = lists.into_iter().map(
            |(hash, list)| columns! { hash: hash, project: self.project(), bytes: list.clone().into_bytes() },
        );
        self.insert("contents", lists, "ON CONFLICT DO NOTHING");
        let contents = cases
            .into_iter()
            .map(|case| columns! { hash: case.content, project: self.project(), bytes: case.document });
        self.insert("contents", contents, "ON CONFLICT DO NOTHING");
    }

    pub(crate) fn seal_cases(&self, set: &CaseSet) {
        self.insert(
            "case_sets",
            [columns! { id: &set.id, project: self.project() }],
            "ON CONFLICT DO NOTHING",
        );
    }

    /// `None` past the end of the set.
    pub async fn case(&self, set: &CaseSet, position: u32) -> Result<Option<Case>> {
        if set.is_implied() {
            return Ok((u64::from(position) < set.count).then(Case::default));
        }
        Ok(self.cases_at(set, &[position.into()]).await?.pop().map(|(_, case)| case))
    }

    /// The case as JSON, for a worker. Any project's will do, as a sealed set is named by what it holds.
    pub async fn case_document(&self, set: &str, position: u32) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT case_id, bytes FROM case_sets CROSS JOIN cases CROSS JOIN contents
            WHERE id = $1 AND cases.project = case_sets.project AND set_id = id AND position = $2
                AND hash = content AND contents.project = cases.project LIMIT 1";
        Ok(self.all(sql, args![set, position], read_document).await?.pop())
    }

    /// Each with its position, in no order.
    pub async fn cases_at(&self, set: &CaseSet, positions: &[u64]) -> Result<Vec<(u64, Case)>> {
        self.require_text()?;
        let sql = "WITH wanted (owner, id, number) AS (VALUES {rows})
            SELECT position, case_id, bytes FROM wanted CROSS JOIN cases CROSS JOIN contents
            WHERE cases.project = owner AND set_id = id AND position = number AND hash = content AND contents.project = owner";
        let keys = positions.iter().map(|position| args![self.project(), &set.id, *position]).collect();
        self.all_for_rows(sql, keys, |row| {
            Ok((row.get("position")?, serde_json::from_slice(&read_document(row)?)?))
        })
        .await
    }

    /// In no order.
    pub async fn case_names(&self, set: &CaseSet) -> Result<Vec<CaseName>> {
        let sql = "SELECT position, case_id, input, slices FROM cases WHERE project = $1 AND set_id = $2";
        self.require_text()?;
        self.all(sql, args![self.project(), &set.id], |row| {
            let traits = CaseTraits { slices: row.json("slices")?, labelled: Vec::new() };
            Ok(CaseName {
                case: row.get("position")?,
                id: row.get("case_id")?,
                input: row.get("input")?,
                traits,
            })
        })
        .await
    }

    /// Of the case with this input. Among several, the one with its id.
    pub async fn position_in(&self, set: &CaseSet, case: &Case) -> Result<Option<u32>> {
        let sql = "SELECT position FROM cases WHERE project = $4 AND set_id = $1 AND input = $2 ORDER BY case_id = $3 DESC, position LIMIT 1";
        Ok(self
            .all(sql, args![&set.id, case.input(), &case.id, self.project()], |row| row.get("position"))
            .await?
            .pop())
    }

    /// By position. The paths of their labels are read only `with_labels`.
    pub async fn case_facts(
        &self,
        set: &CaseSet,
        positions: &[u32],
        with_labels: bool,
    ) -> Result<HashMap<u32, CaseFacts>> {
        if set.is_implied() {
            return Ok([(
                0,
                CaseFacts { id: Case::default().id, bytes: "{}".len() as u64, traits: CaseTraits::default() },
            )]
            .into());
        }
        let labels = if with_labels {
            ", (SELECT bytes FROM contents WHERE hash = labelled AND contents.project = owner) AS paths"
        } else {
            ""
        };
        let sql = format!(
            "WITH wanted (owner, id, number) AS (VALUES {{rows}})
             SELECT position, case_id, size, slices{labels} FROM wanted CROSS JOIN cases
            WHERE cases.project = owner AND set_id = id AND position = number"
        );
        let keys = positions.iter().map(|position| args![self.project(), &set.id, *position]).collect();
        let read = |row: &Row| {
            let labelled =
                if with_labels { serde_json::from_slice(&row.get::<Vec<u8>>("paths")?)? } else { Vec::new() };
            let traits = CaseTraits { slices: row.json("slices")?, labelled };
            Ok((row.get("position")?, CaseFacts { id: row.get("case_id")?, bytes: row.get("size")?, traits }))
        };
        Ok(self.all_for_rows(&sql, keys, read).await?.into_iter().collect())
    }
}

fn read_document(row: &Row) -> Result<Vec<u8>> {
    let (id, content) = (json(&row.get::<String>("case_id")?), row.get::<Vec<u8>>("bytes")?);
    // The content is an object with all other members.
    Ok([br#"{"id":"#, id.as_bytes(), b",", content.get(1..).unwrap_or_default()].concat())
}
