//! Asking the operator before a deletion.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};
use std::rc::Rc;

use async_trait::async_trait;

use crate::engine::{Operator, Question};
use crate::model::text::counted;
use crate::render::{Renderer, RetryWouldBlock};

const TERMINAL: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

/// Where answers are typed.
#[derive(Clone, Copy, Debug)]
pub enum Keyboard {
    Stdin,
    /// Stdin holds the command's input, so the terminal is opened anew.
    Device,
}

impl Keyboard {
    pub fn find(stdin_is_input: bool) -> Result<Self, String> {
        let (keyboard, present) = if stdin_is_input {
            (Self::Device, File::open(TERMINAL).is_ok())
        } else {
            (Self::Stdin, io::stdin().is_terminal())
        };
        if present && io::stderr().is_terminal() {
            return Ok(keyboard);
        }
        Err("this asks before it deletes, and there is no terminal: check the plan with --dry-run, then pass --yes or --plan"
            .into())
    }

    pub fn read_line(self) -> io::Result<String> {
        let mut line = String::new();
        match self {
            Self::Stdin => BufReader::with_capacity(1, RetryWouldBlock(io::stdin())).read_line(&mut line)?,
            Self::Device => BufReader::new(File::open(TERMINAL)?).read_line(&mut line)?,
        };
        Ok(line)
    }
}

/// Ends the prompt's line if no Enter did, as after Ctrl-C or Ctrl-D.
pub struct OpenLine(pub bool);

impl Drop for OpenLine {
    fn drop(&mut self) {
        if self.0 {
            drop(writeln!(io::stderr()));
        }
    }
}

pub struct Prompt {
    pub keyboard: Keyboard,
    pub renderer: Rc<Renderer>,
}

#[async_trait(?Send)]
impl Operator for Prompt {
    async fn agrees(&self, question: &Question, place: &str) -> bool {
        self.renderer.pause(true);
        let (asked, cue) = match question {
            Question::YesOrNo(question) => (format!("{question} in {place}?"), "[y/N]"),
            Question::TypeName(name) => (format!("To delete {name} in {place},"), "type its name:"),
            Question::TypeCount(count) => {
                (format!("To delete {} in {place},", counted(*count, "cluster", "clusters")), "type that number:")
            }
        };
        if write!(io::stderr(), "{}", self.renderer.prompt(&asked, cue)).is_err() {
            return false;
        }
        let keyboard = self.keyboard;
        let mut line = OpenLine(true);
        let Ok(Ok(answer)) = tokio::task::spawn_blocking(move || keyboard.read_line()).await else { return false };
        line.0 = !answer.ends_with('\n');
        self.renderer.pause(false);
        match question {
            Question::YesOrNo(_) => matches!(&*answer.trim().to_lowercase(), "y" | "yes"),
            Question::TypeName(name) => answer.trim() == name,
            Question::TypeCount(count) => answer.trim() == count.to_string(),
        }
    }
}
