//! Whether an audit's time grows only with its log, and its memory not at all.

use std::{
    fs::File,
    io::{BufWriter, Write},
};

use probity_simulator::ticket_schema;
use serde_json::json;

use crate::{Result, processes::Usage};

pub async fn measure() -> Result<String> {
    let mut figures = Vec::new();
    for lines in [100_000, 1_000_000] {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("schema.json"), ticket_schema().to_string())?;
        let mut log = BufWriter::new(File::create(folder.path().join("log.jsonl"))?);
        for line in 0..lines {
            let severity = if line % 10 == 0 { "urgent" } else { "low" };
            let output = json!({"ticket_id": format!("TCK-{line:07}"), "severity": severity, "summary": "The printer is out of paper."});
            let record = json!({"id": line, "model": format!("model-{}", line % 3), "time": 1_790_000_000 + line, "output": output.to_string()});
            writeln!(log, "{record}")?;
        }
        log.flush()?;
        let usage = Usage::of(folder.path(), "audit log.jsonl --schema schema.json").await?;
        figures.push(format!("{lines} lines in {:.1} s and {:.0} MB", usage.wall_s, usage.peak_mb));
    }
    Ok(figures.join("; "))
}
