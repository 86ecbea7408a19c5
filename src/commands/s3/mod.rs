//! `settle s3 put`.

mod put;

pub use put::put;
