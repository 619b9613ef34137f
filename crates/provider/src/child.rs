//! What holds for every program of the user's that Probity starts.

use std::{
    env,
    path::Path,
    process::{Command, Stdio},
};

use crate::key::{Key, Keys};

/// With three pipes, and as the leader of a [`ProcessGroup`].
pub fn child_command(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    withhold_own_variables(&mut command);
    // In a group of its own, it can be killed with its children, and Ctrl-C does not make it fail.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// The worker's token and the database's address are none of a program's business.
pub(crate) fn withhold_own_variables(command: &mut Command) {
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("PROBITY_")) {
        command.env_remove(name);
    }
}

/// Kills a program's process group when it is dropped.
pub struct ProcessGroup(Option<u32>);

impl ProcessGroup {
    pub fn led_by(process: Option<u32>) -> Self {
        Self(process)
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        if let Some(leader) = self.0.and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // An error only means that none of them is left.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// A program's error may echo a key from its environment.
pub fn without_inherited_keys(output: &str) -> String {
    let mut keys = Keys::default();
    for (name, value) in env::vars_os() {
        let (name, value) = (name.to_string_lossy().to_ascii_uppercase(), value.to_string_lossy());
        let is_secret = ["KEY", "TOKEN", "SECRET", "PASSWORD"].iter().any(|word| name.contains(word));
        if is_secret && value.trim().len() >= 12 && value.is_ascii() {
            keys.add(Key::new(value.trim()));
        }
    }
    keys.scrub(output)
}
