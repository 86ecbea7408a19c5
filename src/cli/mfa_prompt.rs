//! Asking for an MFA code.

use std::io::{self, Write};
use std::rc::Rc;

use async_trait::async_trait;

use super::prompt::{Keyboard, OpenLine};
use crate::aws::AskCode;
use crate::model::text::escaped;

const TRIES: usize = 3;

#[derive(Debug)]
struct MfaPrompt(Keyboard);

/// There is nobody to ask without a terminal.
pub fn find(stdin_is_input: bool) -> Option<Rc<dyn AskCode>> {
    // The device comes first, because under xargs stdin is not the terminal.
    let keyboard = Keyboard::find(true).or_else(|_| Keyboard::find(stdin_is_input)).ok()?;
    Some(Rc::new(MfaPrompt(keyboard)))
}

#[async_trait(?Send)]
impl AskCode for MfaPrompt {
    async fn code(&self, device: &str) -> Option<String> {
        let keyboard = self.0;
        for _ in 0..TRIES {
            write!(io::stderr(), "Enter MFA code for {}: ", escaped(device)).ok()?;
            let mut line = OpenLine(true);
            let answer = tokio::task::spawn_blocking(move || keyboard.read_line()).await.ok()?.ok()?;
            line.0 = !answer.ends_with('\n');
            let code: String = answer.split_whitespace().collect();
            if code.is_empty() {
                return None;
            }
            // Anything else may be a password, which STS would quote in its refusal.
            if code.len() == 6 && code.bytes().all(|byte| byte.is_ascii_digit()) {
                return Some(code);
            }
            writeln!(io::stderr(), "An MFA code has six digits.").ok()?;
        }
        None
    }
}
