//! settle issues an AWS operation, then keeps looking until it has seen the final state.

mod aws;
mod cli;
#[cfg(test)]
mod contract;
mod ec2;
mod eks;
mod emr;
mod engine;
#[cfg(test)]
mod generated;
mod glob;
mod report;
mod resources;
mod s3;
#[cfg(test)]
mod seeded;
#[cfg(test)]
mod sim;
mod sweep;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(cli::main().code())
}
