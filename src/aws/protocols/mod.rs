//! One small client for the services whose SDK crates would take longer to build than all the rest of settle.
//!
//! It runs on the SDK's own runtime and signer, so its errors are classified like the SDK's.

mod client;
mod endpoint;
mod form;
mod reply;
mod rest;
mod rest_json;
mod service;
mod signer;

#[cfg(test)]
pub use endpoint::of_aws;

pub use client::Client;
pub use form::Form;
pub use reply::{Items, JsonTime, MemberTags, Members, Time, elements};
pub use rest::Rest;
pub use service::*;
