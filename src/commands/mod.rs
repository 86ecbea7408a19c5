//! One folder for each command: its plan, its goal and its rules of ownership.

mod command;
pub mod ec2;
pub mod eks;
pub mod emr;
mod regions;
pub mod s3;

pub use command::{About, Cloud, Command};

pub static ALL: [&About; 5] = [&emr::TERMINATE, &s3::PUT, &eks::TEARDOWN, &ec2::LAUNCH, &ec2::TEARDOWN];
