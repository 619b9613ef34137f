//! An app that is a program: one process for each call, with no shell.

use std::{
    env::{self, consts::EXE_SUFFIX},
    io,
    path::{Path, PathBuf, is_separator},
};

use probity_domain::{Fault, FaultKind, text::one_line};
use serde_json::Value;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    process::{Child, Command},
};

use super::{Ending, MAX_ERROR_BYTES, with_words};
use crate::{
    body::{Body, MAX_BYTES},
    child::{ProcessGroup, child_command, without_inherited_keys},
    setup::Env,
};

/// Where the C library looks if `PATH` is not set.
const DEFAULT_PATH: &str = "/bin:/usr/bin";

#[derive(Debug)]
pub struct Program {
    path: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
}

impl Program {
    /// A name with a slash is a path from `folder`. Any other is looked for on `PATH`.
    pub fn find(name: &str, arguments: &[String], folder: &str, env: Env) -> Result<Self, String> {
        let (folder, shown) = (PathBuf::from(folder), one_line(name, 200));
        let (places, lack) = match name.contains(is_separator) {
            true => (vec![folder.clone()], format!("`{shown}` is not an executable file")),
            false => {
                let path = env("PATH").unwrap_or_else(|| DEFAULT_PATH.to_owned());
                let lack =
                    format!("no program `{shown}` is on PATH; for one beside the file, write `./{shown}`");
                (env::split_paths(&path).map(|place| folder.join(place)).collect(), lack)
            }
        };
        let names = [name.to_owned(), format!("{name}{EXE_SUFFIX}")];
        let mut paths = places.iter().flat_map(|place| names.iter().map(|name| place.join(name)));
        let path = paths.find(|path| is_executable(path)).ok_or(lack)?;
        Ok(Self { path, arguments: arguments.to_vec(), folder })
    }

    pub(super) async fn call(&self, input: &Value) -> Result<Ending, Fault> {
        let mut child = self.start()?;
        let group = ProcessGroup::led_by(child.id());
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(lost(io::ErrorKind::BrokenPipe.into()));
        };
        let feed = async move {
            // A program need not read its input.
            let _ = stdin.write_all(format!("{input}\n").as_bytes()).await;
            Ok(())
        };
        let mut bytes = Vec::new();
        let read = async {
            let length = stdout.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).await?;
            if length > MAX_BYTES { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(()) }
        };
        let wait = async {
            let status = child.wait().await;
            // What it left running may hold the pipes open.
            drop(group);
            status
        };
        let ended: io::Result<_> = tokio::try_join!(feed, read, last_of(stderr), wait);
        match ended {
            Ok((.., status)) if status.success() => Ok(Ending::Replied(Body { bytes, cut: false })),
            Ok((.., errors, status)) => {
                let output = if errors.trim_ascii().is_empty() { bytes } else { errors };
                let output = without_inherited_keys(&String::from_utf8_lossy(&output));
                let what =
                    status.code().map_or_else(|| status.to_string(), |code| format!("exit code {code}"));
                Ok(Ending::Failed {
                    cause: with_words(&what, output.trim_end().lines().last().unwrap_or("")),
                    output,
                })
            }
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                Ok(Ending::Replied(Body { bytes, cut: true }))
            }
            Err(error) => Err(lost(error)),
        }
    }

    fn start(&self) -> Result<Child, Fault> {
        let mut command = Command::from(child_command(&self.path));
        command.args(&self.arguments).current_dir(&self.folder).kill_on_drop(true);
        command.spawn().map_err(|error| {
            // Any other cause, such as a lack of memory or of file handles, may pass.
            let lasts = matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied);
            let kind = if lasts { FaultKind::NotFound } else { FaultKind::ServerError };
            Fault::new(
                kind,
                format!("cannot start {}, or the interpreter that it names: {error}", self.path.display()),
            )
        })
    }
}

/// Reads to the end, or the program would block, and keeps the last of it, where a traceback has its cause.
async fn last_of(mut pipe: impl AsyncRead + Unpin) -> io::Result<Vec<u8>> {
    let mut kept = Vec::with_capacity(4096);
    while pipe.read_buf(&mut kept).await? > 0 {
        kept.drain(..kept.len().saturating_sub(MAX_ERROR_BYTES));
        kept.reserve(4096);
    }
    Ok(kept)
}

fn lost(error: io::Error) -> Fault {
    Fault::new(FaultKind::ServerError, format!("the worker lost touch with the program: {error}"))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    path.is_file()
}
