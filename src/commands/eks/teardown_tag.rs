//! The tag on a cluster's security groups that lets a rerun go on once the cluster is gone. It is a stored format.

use jiff::Timestamp;

use crate::resources::Resource;

pub const KEY: &str = "settle:teardown";

pub fn value(arn: &str, created: Timestamp) -> String {
    format!("{arn}@{created:.0}")
}

/// When the cluster was made, if the group is tagged for this one.
pub fn read(group: &Resource, arn: &str) -> Option<Timestamp> {
    group.tag(KEY)?.strip_prefix(arn)?.strip_prefix('@')?.parse().ok()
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
