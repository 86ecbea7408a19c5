//! The bucket: its calls, what its store can do, and how many calls are made at once.

pub mod api;
pub mod bucket;
pub mod concurrency;
pub mod customer_key;
pub mod features;
pub mod listing;
pub mod meter;
pub mod obstacles;
pub mod sdk;
pub mod settings;
