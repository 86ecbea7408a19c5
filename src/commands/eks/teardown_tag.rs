//! The tags on a cluster's security groups and its network that let a rerun go on once the cluster is gone. They are a stored format.

use jiff::Timestamp;

use crate::engine::{Batch, Batches, Permit, Stop};
use crate::resources::ec2::CREATE_TAGS;
use crate::resources::{Resource, ResourceType, security_group};
use crate::teardown::Finder;

pub const KEY: &str = "settle:teardown";
/// Beside it, if selectors chose the cluster: their digest.
pub const SELECTOR: &str = "settle:selector";

/// The key that dates a cluster for the sake of a kept stack. It vouches for no deletion, and clusters share VPCs.
pub fn kept_key(cluster: &str) -> String {
    format!("settle:kept:{cluster}")
}

pub fn value(arn: &str, created: Timestamp) -> String {
    format!("{arn}@{created:.0}")
}

/// When the cluster was made, if the group is tagged for this one.
pub fn read(group: &Resource, arn: &str) -> Option<Timestamp> {
    read_key(group, KEY, arn)
}

pub fn read_key(resource: &Resource, key: &str, arn: &str) -> Option<Timestamp> {
    resource.tag(key)?.strip_prefix(arn)?.strip_prefix('@')?.parse().ok()
}

/// The two tags of one teardown.
#[derive(Clone, Default)]
pub struct TeardownTags {
    pub value: String,
    pub selector: Option<String>,
}

impl TeardownTags {
    pub fn are_on(&self, resource: &Resource) -> bool {
        let has_selector = |digest: &String| resource.tag(SELECTOR) == Some(digest);
        resource.tag(KEY) == Some(&self.value) && self.selector.as_ref().is_none_or(has_selector)
    }

    pub async fn write(
        &self,
        finder: &Finder,
        of: &'static ResourceType,
        ids: &[(Permit, String)],
    ) -> Result<(), Stop> {
        write(finder, of, ids, KEY, &self.value).await?;
        match &self.selector {
            Some(digest) => write(finder, of, ids, SELECTOR, digest).await,
            None => Ok(()),
        }
    }
}

pub async fn write(
    finder: &Finder,
    of: &'static ResourceType,
    permitted: &[(Permit, String)],
    key: &str,
    value: &str,
) -> Result<(), Stop> {
    let run = &finder.run;
    let calls = finder.calls(of);
    let tag = async |permit: &Permit, ids: &[String]| {
        run.retry(async || run.write(&CREATE_TAGS, permit, || calls.tag(permit, ids, key, value)).await).await
    };
    let is_gone = |stop: &Stop| stop.error().is_some_and(|error| of.is_not_found(error));
    let mut batches = Batches::default();
    for (permit, id) in permitted {
        batches.add((), security_group::TAGGED_PER_CALL, id.clone(), permit.clone());
    }
    for Batch { members, permit, .. } in batches.into_vec() {
        match tag(&permit, &members).await {
            // One that has gone meanwhile fails the whole call.
            Err(stop) if is_gone(&stop) => {
                for one in members.chunks(1) {
                    tag(&permit, one).await.or_else(|stop| if is_gone(&stop) { Ok(()) } else { Err(stop) })?;
                }
            }
            outcome => outcome?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_is_as_released() {
        let (arn, created) =
            ("arn:aws:eks:us-east-1:123456789012:cluster/shop", "2030-01-31T12:00:00Z".parse().unwrap());
        let stored = "arn:aws:eks:us-east-1:123456789012:cluster/shop@2030-01-31T12:00:00Z";
        assert_eq!(value(arn, created), stored);
        let group = Resource { tags: [("settle:teardown".into(), stored.into())].into(), ..Resource::default() };
        assert_eq!(read(&group, arn), Some(created));
        assert_eq!(read(&group, &arn[..arn.len() - 1]), None);
    }
}
