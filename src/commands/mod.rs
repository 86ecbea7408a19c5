//! One folder for each command: its plan, its goal and its rules of ownership.

pub mod ec2;
pub mod eks;
pub mod emr;
pub mod s3;
