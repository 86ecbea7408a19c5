//! What every command gives the command line.

use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;

use crate::aws::Session;
use crate::aws::identity::Account;
use crate::engine::{Api, Run, Stop};
use crate::model::Progress;

type Calls = fn() -> Vec<&'static Api>;

/// What is known of a command before any input is read.
pub struct About {
    pub name: &'static str,
    pub progress: Progress,
    pub default_timeout: Option<Duration>,
    /// Every call that it may make, for its IAM policy.
    pub calls: Calls,
    /// The searches that it goes on without.
    pub optional_calls: Calls,
    /// The calls that only a flag makes, by that flag.
    pub flag_calls: &'static [(&'static str, Calls)],
    /// The calls that only selectors and `--regions all` make.
    pub selector_calls: &'static [&'static Api],
}

/// A request whose input has been read and checked.
#[async_trait(?Send)]
pub trait Command: Send {
    /// Makes the plan, gets consent to it, and carries it out.
    async fn run(self: Box<Self>, run: &Run, session: &Session) -> Result<(), Stop>;
}

/// An account, and a client for any of its regions.
pub struct Cloud<'a, Client: ?Sized> {
    pub account: &'a dyn Account,
    pub region: &'a dyn Fn(&str) -> Rc<Client>,
}
