use crate::failure::{Failure, Result};

/// Ctrl-C and, where there is one, SIGTERM. Once this exists, neither ends the process by itself.
#[cfg(unix)]
pub struct Interrupts([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Interrupts {
    pub fn listen() -> Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(Failure::bad_input);
        Ok(Self([listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?]))
    }

    pub async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
pub struct Interrupts(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Interrupts {
    pub fn listen() -> Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self).map_err(Failure::bad_input)
    }

    pub async fn next(&mut self) {
        self.0.recv().await;
    }
}
