//! settle issues an AWS operation, then keeps looking until it has seen the final state.

mod aws;
mod cli;
mod commands;
#[cfg(test)]
mod contract;
mod engine;
#[cfg(test)]
mod generated;
mod model;
mod render;
mod resources;
mod s3;
#[cfg(test)]
mod seeded;
mod select;
#[cfg(test)]
mod sim;
mod teardown;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    ExitCode::from(cli::main().code())
}
