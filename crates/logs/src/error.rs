use std::io;

/// What makes a whole log unusable. Trouble with one record is an [`Unusable`](crate::Unusable).
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error("cannot read the log: {0}")]
    Io(#[from] io::Error),
    #[error("the log holds no record; give a file with one logged answer on each line")]
    Empty,
    #[error("the log holds spans or observations, but no model call; export those of the calls themselves")]
    NoModelCall,
    #[error("the log is {kind}; {fix}")]
    NotText { kind: &'static str, fix: &'static str },
    #[error(
        "the log is not JSON, and as CSV it has no `output` column (line {line} is `{header}`); \
         name the column that holds the model's text `output`"
    )]
    NoOutputColumn { line: u64, header: String },
    #[error("two columns on line {line} are named `{name}`; rename one of them")]
    RepeatedColumn { line: u64, name: String },
    #[error(
        "the log is Probity's CSV export, whose outputs are altered to be safe in a spreadsheet; \
         use `probity export --format jsonl`"
    )]
    ExportedCsv,
    #[error(
        "the log is Langfuse's CSV export, whose rows are not all answers; export it as JSON or JSON Lines"
    )]
    LangfuseCsv,
    #[error(
        "the JSON array is broken on line {line} ({cause}), and the records after that cannot be told \
         apart; mend it, or write each record on a line of its own"
    )]
    BrokenArray { line: u64, cause: String },
}
