//! The commands and their flags. Help, completions, man pages and the reference are all made from these.

mod aws_cli;
pub mod ec2;
pub mod eks;
pub mod emr;
pub mod emr_serverless;
mod global;
mod inputs;
pub mod rerun;
pub mod s3;
mod s3_get;
mod s3_protection;
mod s3_rm;
pub mod s3_shared;
mod selection;
mod short_help;
mod terraform;
pub mod typed;

use std::path::PathBuf;

use clap::{ArgMatches, CommandFactory, Parser, Subcommand};
pub use global::Global;

const AFTER_HELP: &str = "\
Exit codes:
  0 confirmed   1 failed   2 wrong usage   3 unconfirmed   4 not allowed

Examples:
  settle emr terminate j-2AXXXXXXGAPLF
  settle s3 put ./site s3://bucket/prefix/ --recursive
  settle eks teardown preprod --dry-run";

pub fn command() -> clap::Command {
    short_help::shortened(Cli::command())
}

/// Issues an AWS operation, then keeps looking until it has seen the final state
#[derive(Parser)]
#[command(name = "settle", bin_name = "settle", version, after_help = AFTER_HELP, max_term_width = 120)]
#[command(disable_help_subcommand = true, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Job(Job),
    /// Print saved reports or plans, as text or markdown
    #[command(after_help = "Examples:\n  settle show report.json\n  settle show plans/*.json --output markdown")]
    Show {
        /// Files written by --report or --output json; - is stdin
        #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
        files: Vec<PathBuf>,
    },
    /// Print a shell's completion script
    #[command(after_help = "Examples:\n  source <(settle completions bash)\n  \
                            settle completions fish > ~/.config/fish/completions/settle.fish")]
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    #[command(after_help = "Examples:\n  settle man ~/.local/share/man/man1")]
    Man {
        /// Where to write them; it is created if need be
        #[arg(value_hint = clap::ValueHint::DirPath)]
        directory: PathBuf,
    },
    /// Print the JSON Schema of the report and the events
    #[command(after_help = "Examples:\n  settle schema > settle.schema.json")]
    Schema,
    /// Print the IAM policy that a command needs; with --dry-run, just its reads
    #[command(after_help = "Examples:\n  settle iam-policy emr terminate\n  settle iam-policy eks teardown --dry-run")]
    IamPolicy {
        /// Such as emr terminate, or s3 put
        #[arg(required = true, value_name = "COMMAND")]
        command: Vec<String>,
        #[command(flatten)]
        flags: PolicyFlags,
    },
}

/// The commands that call AWS.
#[derive(Subcommand)]
pub enum Job {
    /// EMR clusters: terminate
    #[command(subcommand)]
    Emr(Emr),
    /// EMR Serverless applications: stop, delete
    #[command(subcommand)]
    EmrServerless(EmrServerless),
    /// S3 objects and buckets: put, get, sync, verify, rm, rb
    #[command(subcommand)]
    S3(S3),
    /// EKS clusters: teardown
    #[command(subcommand)]
    Eks(Eks),
    /// EC2 spot instances: launch, run, teardown
    #[command(subcommand)]
    Ec2(Ec2),
}

#[derive(Subcommand)]
pub enum Emr {
    Terminate(Box<emr::Terminate>),
}

#[derive(Subcommand)]
pub enum EmrServerless {
    /// Stop EMR Serverless applications, and wait until each has stopped
    #[command(after_help = emr_serverless::examples("stop"))]
    Stop(Box<emr_serverless::Flags>),
    /// Stop and delete EMR Serverless applications, and wait until each is terminated
    #[command(after_help = emr_serverless::examples("delete"))]
    Delete(Box<emr_serverless::Flags>),
}

#[derive(Subcommand)]
pub enum S3 {
    Put(Box<s3::Put>),
    Get(Box<s3_get::Get>),
    /// Upload a directory or download a prefix; --delete makes the bucket a mirror
    #[command(after_help = s3::SYNC_EXAMPLES, override_usage = s3::SYNC_USAGE)]
    #[command(mut_arg("recursive", |flag| flag.default_value("true").hide(true)))]
    #[command(mut_arg("paths", |paths| paths.help("Directories and then the s3:// destination, or the other way round")))]
    #[command(mut_arg("exec", |flag| flag.hide(true)), mut_arg("after_dashes", |words| words.hide(true)))]
    Sync(Box<s3::Sync>),
    Verify(Box<s3_get::Verify>),
    Rm(Box<s3_rm::Rm>),
    Rb(Box<s3_rm::Rb>),
}

#[derive(Subcommand)]
pub enum Eks {
    Teardown(Box<eks::EksTeardown>),
}

#[derive(Subcommand)]
pub enum Ec2 {
    Launch(Box<ec2::Launch>),
    Run(Box<ec2::Run>),
    Teardown(ec2::Ec2Teardown),
}

/// The flags that need more permissions. A value is accepted, so that a real command line can be pasted.
#[derive(clap::Args)]
pub struct PolicyFlags {
    /// Add what eks teardown --delete-stacks needs
    #[arg(long)]
    delete_stacks: bool,
    /// Add what eks teardown --delete-vpc needs
    #[arg(long, value_name = "VPC")]
    delete_vpc: Option<Option<String>>,
    /// Add what eks teardown --delete-dns needs
    #[arg(long, value_name = "ZONE")]
    delete_dns: Option<Option<String>>,
    /// Add what s3 put --delete needs
    #[arg(long)]
    delete: bool,
    /// Add what the --object-lock flags of s3 put need
    #[arg(long)]
    object_lock: bool,
    /// Add what --all-versions of s3 rm and s3 rb needs
    #[arg(long)]
    all_versions: bool,
    /// Add what s3 rb --force needs
    #[arg(long)]
    force: bool,
    /// Add what emr terminate --delete-security-groups needs
    #[arg(long)]
    delete_security_groups: bool,
    /// Add what --wait-for of ec2 launch and ec2 run needs
    #[arg(long, value_name = "CHECK")]
    wait_for: Option<Option<String>>,
}

impl PolicyFlags {
    pub fn given(matches: &ArgMatches) -> Vec<String> {
        let is_own = |arg: &clap::Arg| !arg.is_global_set() && !arg.is_positional();
        typed::all(matches).iter().filter(|it| is_own(&it.arg)).map(typed::Typed::name).collect()
    }
}
