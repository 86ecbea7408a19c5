//! The flags of `ec2 launch` and `ec2 teardown`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, ValueHint};

use crate::cli::values;

const LAUNCH_EXAMPLES: &str = "\
Examples:
  settle ec2 launch build-42 --image ami-0abc --subnets subnet-0abc \\
    --instance-types m5.xlarge,m5.large --ttl 2h --on-demand-fallback
  settle ec2 launch build-43 --image ami-0abc --subnets subnet-0abc \\
    --instance-types c6i.large --temporary-security-group --allow 22:10.0.0.0/8";
const TEARDOWN_EXAMPLES: &str = "\
Examples:
  settle ec2 teardown build-42
  settle ec2 teardown --expired --yes";

const NETWORK: &str = "Network";
const MARKET: &str = "Market";

/// Launch spot instances exactly once, and wait until they run
#[derive(Args)]
#[command(after_help = LAUNCH_EXAMPLES)]
pub struct Launch {
    /// Identifies the launch: the same name and options give the same instances
    name: String,
    /// An image id, or resolve:ssm:PARAMETER
    #[arg(long, value_name = "AMI")]
    image: String,
    /// The instance types to choose from, split by commas
    #[arg(long, value_name = "TYPES", required = true)]
    instance_types: Vec<String>,
    /// How many instances must run
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    count: u32,
    /// The instance profile's name or ARN
    #[arg(long, value_name = "PROFILE")]
    instance_profile: Option<String>,
    /// The SSH key pair
    #[arg(long, value_name = "KEY")]
    key_name: Option<String>,
    /// A file of user data, 16 KiB at most; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    user_data: Option<PathBuf>,
    /// The size of the image's root volume, in GiB
    #[arg(long, value_name = "GIB")]
    disk_size: Option<String>,
    /// A tag for all that is made; repeat it for more
    #[arg(long, value_name = "KEY=VALUE", value_parser = values::key_value)]
    tag: Vec<(String, String)>,
    /// Let `ec2 teardown --expired` remove the launch after this long
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit)]
    ttl: Option<Duration>,
    /// How many network hops a reply from the metadata service may take
    #[arg(long, value_name = "HOPS", default_value_t = 2, value_parser = clap::value_parser!(i32).range(1..=64))]
    metadata_hop_limit: i32,

    /// The subnets to choose from, split by commas
    #[arg(long, value_name = "IDS", required = true, help_heading = NETWORK)]
    subnets: Vec<String>,
    /// Security groups to join, split by commas
    #[arg(long, value_name = "IDS", help_heading = NETWORK)]
    security_groups: Vec<String>,
    /// Make a security group for this launch, closed unless --allow opens it
    #[arg(long, help_heading = NETWORK)]
    temporary_security_group: bool,
    /// Open a TCP port or range of the temporary group, such as 22:10.0.0.0/8; repeat it for more
    #[arg(long, value_name = "PORT:CIDR", requires = "temporary_security_group", help_heading = NETWORK)]
    allow: Vec<String>,
    /// Give each instance a public IPv4 address [default: as the subnet says]
    #[arg(long, conflicts_with = "no_public_ip", help_heading = NETWORK)]
    public_ip: bool,
    /// Give no instance a public IPv4 address
    #[arg(long, help_heading = NETWORK)]
    no_public_ip: bool,

    /// The most to pay for a spot instance, in dollars an hour
    #[arg(long, value_name = "PRICE", conflicts_with = "on_demand", help_heading = MARKET)]
    max_price: Option<String>,
    /// Launch on-demand instances, not spot
    #[arg(long, conflicts_with = "on_demand_fallback", help_heading = MARKET)]
    on_demand: bool,
    /// Launch on-demand instances once spot capacity has been lacking for --grace
    #[arg(long, help_heading = MARKET)]
    on_demand_fallback: bool,
}

/// Remove all that a launch made, and search until nothing is left
#[derive(Args)]
#[command(after_help = TEARDOWN_EXAMPLES)]
pub struct Teardown {
    /// The name that was given to `ec2 launch`
    #[arg(required_unless_present = "expired")]
    name: Option<String>,
    /// Remove every launch that is past its --ttl
    #[arg(long, conflicts_with = "name")]
    expired: bool,
}
