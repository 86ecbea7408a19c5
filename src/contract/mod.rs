//! Holds the requests that settle writes by hand to what AWS expects. Tests only.

mod calls;
mod fields;
mod models;
mod replies;
mod requests;
mod serverless;
mod stub;

pub use fields::note_fields;
