//! One folder for each command: its plan, its goal and its rules of ownership.

mod command;
pub mod ec2;
pub mod eks;
pub mod emr;
pub mod emr_serverless;
mod named;
mod regions;
pub mod s3;
pub mod still_billing;
mod targets;
pub mod terraform;

pub use command::{About, Cloud, Command};
pub use named::{IdFormat, Token};
pub use targets::{TargetRef, Targets};

pub static ALL: [&About; 12] = [
    &emr::TERMINATE,
    &emr_serverless::STOP,
    &emr_serverless::DELETE,
    &s3::PUT,
    &s3::GET,
    &s3::VERIFY,
    &s3::RM,
    &s3::RB,
    &eks::TEARDOWN,
    &ec2::LAUNCH,
    &ec2::RUN,
    &ec2::TEARDOWN,
];
