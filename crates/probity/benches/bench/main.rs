//! Measures the release binary against the simulator. `scripts/bench NAME` runs the
//! benchmarks whose names contain NAME. `docs/performance.md` holds the current figures.

#![expect(clippy::print_stdout, reason = "printing figures is this program's job")]

mod audit;
mod processes;
mod quota;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for scene in quota::scenes().into_iter().filter(|scene| scene.name.contains(&filter)) {
        println!("{}: {}", scene.name, scene.measure().await?);
    }
    if "audit".contains(&filter) {
        println!("audit: {}", audit::measure().await?);
    }
    Ok(())
}
