//! The key of server-side encryption with a customer's key (SSE-C).

use std::fmt;

use crate::s3::source::digest::{self, Algorithm};

#[derive(Clone)]
pub struct CustomerKey([u8; 32]);

impl CustomerKey {
    pub fn new(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    /// The key itself, for a request's header and nothing else.
    pub fn header(&self) -> String {
        digest::encode(self.0)
    }

    /// The digest by which S3 names the key.
    pub fn md5(&self) -> String {
        digest::encode(digest::of(Algorithm::Md5, &self.0))
    }
}

impl fmt::Debug for CustomerKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("CustomerKey")
    }
}
