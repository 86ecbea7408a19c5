//! The command that `ec2 run` runs on this machine.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};

use async_trait::async_trait;
use tokio::process::{Child, Command};

use crate::model::Exit;

pub trait Program {
    fn start(&self, environment: &[(&str, String)]) -> io::Result<Box<dyn Process>>;
}

#[async_trait(?Send)]
pub trait Process {
    /// Its exit code, or 128 and the number of the signal that ended it.
    async fn wait(&mut self) -> i32;
    /// Sends the signal that `exit` stands for.
    fn signal(&mut self, exit: Exit);
    fn kill(&mut self);
}

pub struct LocalProgram {
    path: PathBuf,
    words: Vec<OsString>,
    stdout_to_stderr: bool,
}

impl LocalProgram {
    /// The error is a usage message.
    pub fn find(words: Vec<OsString>, stdout_to_stderr: bool) -> Result<Self, String> {
        let name = words.first().ok_or("give the command to run after --")?;
        let path = which::which(name).map_err(|_| {
            format!("the command {name:?} is not found, or is not executable; no shell is used, so for one give: -- sh -c '...'")
        })?;
        Ok(Self { path, words, stdout_to_stderr })
    }
}

impl Program for LocalProgram {
    fn start(&self, environment: &[(&str, String)]) -> io::Result<Box<dyn Process>> {
        let mut command = Command::new(&self.path);
        command.args(&self.words[1..]).envs(environment.iter().cloned()).kill_on_drop(true);
        command.stdout(if self.stdout_to_stderr { io::stderr().into() } else { Stdio::inherit() });
        Ok(Box::new(command.spawn()?))
    }
}

#[async_trait(?Send)]
impl Process for Child {
    async fn wait(&mut self) -> i32 {
        Child::wait(self).await.ok().and_then(code).unwrap_or(1)
    }

    #[cfg(unix)]
    fn signal(&mut self, exit: Exit) {
        use rustix::process::{Pid, Signal, kill_process};
        let signal = match exit {
            Exit::Interrupted => Signal::INT,
            Exit::HungUp => Signal::HUP,
            _ => Signal::TERM,
        };
        // It has an id only until it has been waited for, so this reaches no other process.
        if let Some(pid) = self.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            let _ = kill_process(pid, signal);
        }
    }

    /// The console sends its own events to every process.
    #[cfg(not(unix))]
    fn signal(&mut self, _: Exit) {}

    fn kill(&mut self) {
        drop(self.start_kill());
    }
}

fn code(status: ExitStatus) -> Option<i32> {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return Some(128 + signal);
    }
    status.code()
}
