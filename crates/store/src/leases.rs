//! A lease in a query, and in a row.

use probity_domain::Lease;

use crate::{
    Result,
    row::Row,
    sql::{Arg, args},
};

pub(crate) fn keys(leases: &[Lease]) -> Vec<Vec<Arg>> {
    leases.iter().map(|lease| args![lease.run, lease.trial]).collect()
}

pub(crate) fn read_lease(row: &Row) -> Result<Lease> {
    Ok(Lease { run: row.get("run_id")?, trial: row.get("trial")?, number: row.get("lease")? })
}
