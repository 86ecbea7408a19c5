//! `--delete-dns`: the records that point at the cluster's load balancers go before those do.

mod claims;
mod loose_ends;
mod owner;
mod records;
mod zones;

pub use owner::Records;
pub use zones::{check_zones_of_plan, parse_zone};

use crate::engine::Api;
use crate::resources::{hosted_zone, record};

/// What `--delete-dns` adds to the command's calls.
pub fn calls() -> Vec<&'static Api> {
    [hosted_zone::BY_ID.list, hosted_zone::FROM_NAME.list].into_iter().chain(record::TYPE.apis()).collect()
}
