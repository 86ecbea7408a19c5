//! The files and streams that are uploaded, and their keys.

pub mod content;
pub mod content_type;
pub mod coverage;
pub mod destination;
pub mod digest;
pub mod filter;
pub mod payload;
pub mod walk;
