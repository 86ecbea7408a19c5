//! What every AWS service shares: configuration, credentials, the connection and the error classifier.

mod arn;
mod assume_role;
mod classify;
mod config_files;
mod credentials;
mod endpoints;
pub mod http;
pub mod identity;
mod ini;
mod mfa;
pub mod private_file;
pub mod protocols;
mod reply_check;
mod role_cache;
mod session;
mod sign_in;
mod sources;

pub use arn::Arn;
pub use classify::{causes, class_of, root_cause};
use jiff::Timestamp;
pub use mfa::AskCode;
pub use session::{Sdk, Session, SessionOptions};

use crate::model::Tags;

/// Collects a resource's tags from the key and value of each.
pub fn tags<'a>(pairs: impl IntoIterator<Item = (Option<&'a str>, Option<&'a str>)>) -> Tags {
    pairs.into_iter().filter_map(|(key, value)| Some((key?.into(), value.unwrap_or_default().into()))).collect()
}

pub fn timestamp(time: Option<&aws_smithy_types::DateTime>) -> Option<Timestamp> {
    Timestamp::from_second(time?.secs()).ok()
}

/// Declares a service's calls, and the list of them from which `settle iam-policy` is made.
macro_rules! apis {
    ($all:ident: $($name:ident = $api:expr;)+) => {
        $(pub static $name: $crate::engine::Api = $api;)+
        pub static $all: &[&$crate::engine::Api] = &[$(&$name),+];
    };
}
pub(crate) use apis;

/// Makes an `Sdk` of one of the SDK's crates, whose clients share no trait.
macro_rules! connect {
    ($sdk:ident, $session:expr) => {{
        let shared = $session.config_for(stringify!($sdk).trim_start_matches("aws_sdk_"));
        let config = $sdk::config::Builder::from(&shared).interceptor($session.reply_check());
        $crate::aws::Sdk::new($sdk::Client::from_conf(config.build()), $session)
    }};
}
pub(crate) use connect;
