//! The files and streams that are uploaded, and their keys.

pub mod aside;
pub mod checksum_cache;
pub mod content;
pub mod content_type;
pub mod coverage;
pub mod destination;
pub mod digest;
pub mod filter;
pub mod fingerprint;
pub mod lease;
pub mod pattern;
pub mod payload;
pub mod secrets;
pub mod walk;
