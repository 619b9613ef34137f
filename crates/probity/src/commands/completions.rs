use clap::CommandFactory;
use clap_complete::Shell;

use crate::{
    arguments::Arguments,
    failure::{Exit, Result},
    terminal,
};

pub fn completions(shell: Shell) -> Result {
    // clap_complete panics on a failed write, such as to a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "probity", &mut script);
    terminal::print_bytes(&script)?;
    Ok(Exit::Done)
}
