//! Probity's database migrations. A released migration is never edited: databases hold its checksum.

pub struct Migration {
    pub name: &'static str,
    pub sqlite: &'static str,
    pub postgres: &'static str,
}

macro_rules! migration {
    ($name:literal) => {
        Migration {
            name: $name,
            sqlite: include_str!(concat!("../sqlite/", $name, ".sql")),
            postgres: include_str!(concat!("../postgres/", $name, ".sql")),
        }
    };
}

/// In order. The first is version 1.
pub const MIGRATIONS: &[Migration] = &[
    migration!("0001_initial"),
    migration!("0002_runs_without_canaries"),
    migration!("0003_columns_and_cases"),
    migration!("0004_traffic"),
    migration!("0005_squares"),
    migration!("0006_projects"),
    migration!("0007_runs_by_kind"),
];
