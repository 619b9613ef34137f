//! Runs the simulator for a program in another language.
//!
//! It prints its origin, and serves until its input ends. Each line of input is a script in JSON, which
//! replaces the current one. The reply is a line with the requests received since the line before.

use std::io::{self, Write};

use probity_simulator::{Script, Simulator};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let runtime = tokio::runtime::Runtime::new()?;
    let simulator = runtime.block_on(Simulator::start(Script::default()))?;
    writeln!(io::stdout(), "{}", simulator.origin())?;
    let mut reported = 0;
    for line in io::stdin().lines() {
        let next = serde_json::from_str(&line?)?;
        simulator.update(|script| *script = next);
        let (requests, received) = (simulator.requests(), usize::try_from(simulator.stats().requests)?);
        let fresh = &requests[requests.len().saturating_sub(received - reported)..];
        writeln!(io::stdout(), "{}", serde_json::to_string(fresh)?)?;
        reported = received;
    }
    Ok(())
}
