//! The input files that several commands take.

use std::path::PathBuf;

use clap::{Args, ValueHint};

#[derive(Args)]
pub struct PlanFlag {
    /// Change only what this saved output of --dry-run --output json lists, in place of --yes; - is stdin
    #[arg(id = "plan", long = "plan", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub path: Option<PathBuf>,
}

#[derive(Args)]
pub struct StateFlag {
    /// Take the clusters of this Terraform state unless some are named, and say what to run next; - is stdin
    #[arg(id = "terraform_state", long = "terraform-state", value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub path: Option<PathBuf>,
}
