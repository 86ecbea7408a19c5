//! Amazon Resource Names.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arn {
    pub partition: String,
    pub service: String,
    pub region: String,
    pub account: String,
    pub resource: String,
}

impl Arn {
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.strip_prefix("arn:")?.splitn(5, ':').map(String::from);
        Some(Self {
            partition: parts.next()?,
            service: parts.next()?,
            region: parts.next()?,
            account: parts.next()?,
            resource: parts.next()?,
        })
    }

    /// The name in a well-formed `cluster/NAME` ARN of `service`.
    pub fn cluster(&self, service: &str) -> Option<&str> {
        self.name_after(service, "cluster/")
    }

    /// What follows `prefix` in the resource of a well-formed ARN of `service`.
    pub fn name_after(&self, service: &str, prefix: &str) -> Option<&str> {
        let sound = self.service == service
            && self.partition.starts_with("aws")
            && Self::is_region(&self.region)
            && Self::is_account(&self.account);
        self.resource.strip_prefix(prefix).filter(|_| sound)
    }

    /// The first target's region, if every target has an ARN.
    pub fn implied_region<'a>(arns: impl Iterator<Item = Option<&'a Self>>) -> Option<String> {
        arns.collect::<Option<Vec<_>>>()?.first().map(|arn| arn.region.clone())
    }

    pub fn is_account(text: &str) -> bool {
        text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// A region becomes part of a host name, so it must be one label.
    pub fn is_region(text: &str) -> bool {
        (1..64).contains(&text.len())
            && !text.starts_with('-')
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    }
}

impl fmt::Display for Arn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "arn:{}:{}:{}:{}:{}", self.partition, self.service, self.region, self.account, self.resource)
    }
}
