//! Holds the requests that settle writes by hand to what AWS expects. Tests only.

mod calls;
mod requests;
mod stub;
