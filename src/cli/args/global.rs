//! The flags that every command takes.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueEnum, ValueHint};

use super::aws_cli;
use crate::aws::SessionOptions;
use crate::cli::values;
use crate::engine::Mode;
use crate::render::Format;

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub struct Global {
    /// Only read, and print the plan that a real run would follow
    #[arg(long, global = true, alias = "dryrun")]
    pub dry_run: bool,
    /// Only read, and wait until the goal holds
    #[arg(long, global = true)]
    pub wait_only: bool,
    /// The deadline, such as 90s or 1h30m; 0 acts but does not wait [default: emr and emr-serverless 30m, eks 60m, ec2 15m, s3 none]
    #[arg(long, global = true, value_name = "DURATION", value_parser = values::duration)]
    pub timeout: Option<Duration>,
    /// How long a refusal may mean "not yet": a new bucket or instance profile, spot capacity
    #[arg(long, global = true, value_name = "DURATION", default_value = "30s", value_parser = values::duration)]
    pub grace: Duration,
    /// Do not ask before deleting
    #[arg(short, long, global = true)]
    pub yes: bool,
    /// Exit 4 before any write if the credentials belong to another account
    #[arg(long, global = true, value_name = "ID", value_parser = values::account)]
    pub expect_account: Option<String>,
    /// The AWS region
    #[arg(long, global = true)]
    pub region: Option<String>,
    /// The profile in the AWS config files
    #[arg(long, global = true)]
    pub profile: Option<String>,
    /// Send the command's calls to this address
    #[arg(long, global = true, value_name = "URL", value_hint = ValueHint::Url)]
    pub endpoint_url: Option<String>,
    /// Trust these PEM certificates in place of the system's
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub ca_bundle: Option<PathBuf>,
    /// What goes to stdout; jsonl is one event a line
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub output: Format,
    /// Also write the JSON report to this file
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub report: Option<PathBuf>,
    /// Print only errors
    #[arg(short, long, global = true)]
    pub quiet: bool,
    /// Print every call and every target
    #[arg(short, long, global = true)]
    pub verbose: bool,
    /// Log each request and reply line to stderr, without secrets
    #[arg(long, global = true)]
    pub debug: bool,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    pub color: ColorChoice,
    #[command(flatten)]
    aws_cli: aws_cli::OfEveryCommand,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ColorChoice {
    Auto,
    #[value(alias = "on")]
    Always,
    #[value(alias = "off")]
    Never,
}

impl Global {
    pub fn mode(&self) -> Result<Mode, String> {
        match (self.dry_run, self.wait_only) {
            (true, true) => Err("--dry-run and --wait-only cannot be used together".into()),
            (true, false) => Ok(Mode::DryRun),
            (false, true) => Ok(Mode::WaitOnly),
            (false, false) => Ok(Mode::Apply),
        }
    }

    pub fn color(&self) -> anstream::ColorChoice {
        match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        }
    }

    pub fn session(&self, implied_region: Option<String>) -> SessionOptions {
        SessionOptions {
            region: self.region.clone(),
            profile: self.profile.clone(),
            endpoint_url: self.endpoint_url.clone(),
            ca_bundle: self.ca_bundle.as_deref().map(crate::cli::file_url::path),
            implied_region,
            fallback_region: None,
            ask_code: None,
        }
    }
}
