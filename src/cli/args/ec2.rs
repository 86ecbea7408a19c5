//! The flags of `ec2 launch`, `ec2 run` and `ec2 teardown`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use clap::{Arg, ArgMatches, Args, ValueHint};
use ipnet::IpNet;

use super::inputs::PlanFlag;
use super::selection::RegionFlags;
use super::{Global, rerun};
use crate::cli::file_value::{self, or_file};
use crate::cli::tags::{self, TagList};
use crate::cli::{text_file, user_data, values};
use crate::commands::ec2::program::LocalProgram;
use crate::commands::ec2::{Allow, Check, Market, Request, Spec, marks};
use crate::render::Format;

const LAUNCH_EXAMPLES: &str = "\
Examples:
  settle ec2 launch build-42 --image ami-0abc --subnets subnet-0abc \\
    --instance-types m5.xlarge,m5.large --ttl 2h --on-demand-fallback
  settle ec2 launch build-43 --image ami-0abc --subnets subnet-0abc \\
    --instance-types c6i.large --temporary-security-group --allow 22:10.0.0.0/8
  settle ec2 launch build-42 --wait-only --output json";
const LAUNCH_USAGE: &str = "settle ec2 launch [OPTIONS] --image <AMI> --instance-types <TYPES> --subnets <IDS> <NAME>
       settle ec2 launch --wait-only [--count <COUNT>] <NAME>";
const RUN_EXAMPLES: &str = "\
The command gets SETTLE_HOST, SETTLE_INSTANCE_IDS, SETTLE_PRIVATE_IPS and SETTLE_PUBLIC_IPS.

Examples:
  settle ec2 run build-42 --image ami-0abc --subnets subnet-0abc \\
    --instance-types m5.large --wait-for port:22 --ttl 2h -- ./build.sh";
const RUN_USAGE: &str = "settle ec2 run [OPTIONS] --image AMI --instance-types TYPES --subnets IDS <NAME> -- <CMD>...";
const TEARDOWN_EXAMPLES: &str = "\
Examples:
  settle ec2 teardown build-42
  settle ec2 teardown --expired --yes";

const NETWORK: &str = "Network";
const MARKET: &str = "Market";

/// Launch spot instances exactly once, and wait until they run
#[derive(Args)]
#[command(after_help = LAUNCH_EXAMPLES, override_usage = LAUNCH_USAGE)]
pub struct Launch {
    /// Identifies the launch: the same name and options give the same instances
    #[arg(value_parser = marks::check_name)]
    pub name: String,
    /// An image id, or resolve:ssm:PARAMETER
    #[arg(long, value_name = "AMI", value_parser = or_file(image))]
    image: Option<String>,
    /// The instance types to choose from, split by commas
    #[arg(long, value_name = "TYPES")]
    instance_types: Vec<String>,
    /// How many instances must run [default: 1]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..=1000))]
    pub count: Option<u32>,
    /// Also wait until each instance passes port:N, status-checks or ssm; repeat it for more
    #[arg(long, value_name = "CHECK", value_parser = Check::parse)]
    pub wait_for: Vec<Check>,
    /// The instance profile's name or ARN
    #[arg(long, value_name = "PROFILE", value_parser = or_file(values::header))]
    instance_profile: Option<String>,
    /// The SSH key pair
    #[arg(long, value_name = "KEY", value_parser = or_file(values::header))]
    key_name: Option<String>,
    /// A file of user data, 16 KiB at most; - is stdin
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    user_data: Option<PathBuf>,
    /// The size of the image's root volume, in GiB
    #[arg(long, value_name = "GIB", value_parser = gibibytes)]
    disk_size: Option<i32>,
    /// Tags for all that is made, with commas between them
    #[arg(long, value_name = "KEY=VALUE", value_parser = TagList::with_values)]
    tag: Vec<TagList>,
    /// Let `ec2 teardown --expired` remove the launch after this long; a rerun past it renews it
    #[arg(long, value_name = "DURATION", value_parser = values::duration_with_unit)]
    ttl: Option<Duration>,
    /// How many network hops a reply from the metadata service may take
    #[arg(long, value_name = "HOPS", default_value_t = HOPS, value_parser = clap::value_parser!(i32).range(1..=64))]
    metadata_hop_limit: i32,

    /// The subnets to choose from, split by commas
    #[arg(long, value_name = "IDS", help_heading = NETWORK)]
    subnets: Vec<String>,
    /// Security groups to join, split by commas
    #[arg(long, value_name = "IDS", help_heading = NETWORK)]
    security_groups: Vec<String>,
    /// Make a security group for this launch, closed unless --allow opens it
    #[arg(long, help_heading = NETWORK)]
    temporary_security_group: bool,
    /// Open a TCP port or range of the temporary group, such as 22:10.0.0.0/8; repeat it for more
    #[arg(long, value_name = "PORT:CIDR", value_parser = allow, requires = "temporary_security_group")]
    #[arg(help_heading = NETWORK)]
    allow: Vec<Allow>,
    /// Give each instance a public IPv4 address [default: as the subnet says]
    #[arg(long, conflicts_with = "no_public_ip", help_heading = NETWORK)]
    public_ip: bool,
    /// Give no instance a public IPv4 address
    #[arg(long, help_heading = NETWORK)]
    no_public_ip: bool,

    /// The most to pay for a spot instance, in dollars an hour
    #[arg(long, value_name = "PRICE", value_parser = price, conflicts_with = "on_demand", help_heading = MARKET)]
    max_price: Option<String>,
    /// Launch on-demand instances, not spot
    #[arg(long, conflicts_with = "on_demand_fallback", help_heading = MARKET)]
    on_demand: bool,
    /// Launch on-demand instances once spot capacity has been lacking for --grace
    #[arg(long, help_heading = MARKET)]
    on_demand_fallback: bool,
}

#[derive(Args)]
#[command(about = "Launch instances, run a command on this machine, then tear them down whatever happened")]
#[command(after_help = RUN_EXAMPLES, override_usage = RUN_USAGE)]
pub struct Run {
    #[command(flatten)]
    launch: Launch,
    /// The command and its arguments; no shell is used
    #[arg(last = true, required = true, value_name = "CMD")]
    command: Vec<OsString>,
}

impl Run {
    pub fn request(self, global: &Global, matches: &ArgMatches) -> Result<Request, String> {
        if global.wait_only {
            return Err(
                "ec2 run launches and tears down, so it has no --wait-only; use settle ec2 launch NAME --wait-only"
                    .into(),
            );
        }
        let program = LocalProgram::find(self.command, global.output != Format::Text)?;
        let spec = Box::new(self.launch.spec()?);
        // The rerun is an `ec2 teardown`, which has none of a launch's flags.
        let rerun_flags = rerun::flags(matches, Arg::is_global_set);
        Ok(Request::Run { name: self.launch.name, spec, checks: self.launch.wait_for, program, rerun_flags })
    }
}

/// Remove all that a launch made, and search until nothing is left
#[derive(Args)]
#[command(after_help = TEARDOWN_EXAMPLES)]
pub struct Ec2Teardown {
    /// The name that was given to `ec2 launch`
    #[arg(required_unless_present = "expired", value_parser = marks::check_name)]
    pub name: Option<String>,
    /// Remove every launch that is past its --ttl
    #[arg(long, conflicts_with = "name")]
    pub expired: bool,
    #[command(flatten)]
    pub plan: PlanFlag,
    /// Refuse to act on more expired launches than this [default: no limit]
    #[arg(long, value_name = "COUNT", conflicts_with = "name")]
    max_targets: Option<usize>,
    #[command(flatten)]
    regions: RegionFlags,
}

impl Ec2Teardown {
    pub fn request(self) -> Result<Request, String> {
        match self.name {
            Some(name) => self.regions.refuse_for_named("--expired").map(|()| Request::TearDown(name)),
            None => self.regions.choice().map(|regions| Request::TearDownExpired(regions, self.max_targets)),
        }
    }
}

const HOPS: i32 = 2;
const MOST_USER_DATA: u64 = 16 << 10;
/// EC2 allows 50 tags on a resource, and settle adds up to five.
const MOST_TAGS: usize = 45;
/// EC2 takes this many pairs of instance type and subnet.
const MOST_POOLS: usize = 300;

fn image(text: &str) -> Result<String, String> {
    if text.starts_with("resolve:ssm:") { values::header(text) } else { values::ec2_id("ami")(text) }
}

fn instance_type(text: &str) -> Result<String, String> {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    match text.split_once('.') {
        Some((family, size)) if is_word(family) && is_word(size) => Ok(text.to_ascii_lowercase()),
        _ => Err(format!("{text:?} is not an instance type such as m5.large")),
    }
}

fn gibibytes(text: &str) -> Result<i32, String> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let is_gib = ["", "g", "gb", "gib"].contains(&&*text[number.len()..].to_lowercase());
    let size = number.trim().parse().ok().filter(|size| is_gib && (1..=65_536).contains(size));
    size.ok_or_else(|| "expected a whole number of GiB, from 1 to 65536".into())
}

fn price(text: &str) -> Result<String, String> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    match text.parse::<f64>() {
        Ok(price) if is_plain && price > 0.001 && price < 1e6 => Ok(price.to_string()),
        _ => Err("expected a price in dollars above 0.001, such as 0.25".into()),
    }
}

fn allow(text: &str) -> Result<Allow, String> {
    let (ports, network) = text.split_once(':').ok_or("expected PORT:CIDR, such as 22:10.0.0.0/8")?;
    let (from, to) = ports.split_once('-').unwrap_or((ports, ports));
    let range = from.parse::<u16>().ok().zip(to.parse::<u16>().ok()).filter(|(from, to)| from <= to && *to > 0);
    let (from, to) = range.ok_or("expected a port from 1 to 65535, or a range such as 8000-8100")?;
    let cidr: IpNet =
        network.parse().map_err(|_| format!("{network:?} is not a CIDR block such as 10.0.0.0/8 or 192.0.2.7/32"))?;
    if cidr != cidr.trunc() {
        return Err(format!(
            "the CIDR block {cidr} would open all of {}; write that, or the one address",
            cidr.trunc()
        ));
    }
    Ok(Allow { from, to, cidr: cidr.to_string() })
}

/// The items of a flag that is split by commas or spaces, and may be repeated, a JSON array or a file.
fn items(
    flag: &str,
    lists: &[String],
    parse: impl Fn(&str) -> Result<String, String>,
) -> Result<BTreeSet<String>, String> {
    let lists: Result<Vec<String>, String> = lists.iter().map(|list| file_value::text(list)).collect();
    let lists = lists.map_err(|why| format!("{flag}: {why}"))?;
    let words = lists
        .iter()
        .flat_map(|list| list.split(|c: char| ",[]\"".contains(c) || c.is_whitespace()))
        .filter(|word| !word.is_empty());
    let items = words.map(parse).collect::<Result<BTreeSet<_>, _>>().map_err(|why| format!("{flag}: {why}"))?;
    if items.is_empty() && !lists.is_empty() { Err(format!("{flag} is empty")) } else { Ok(items) }
}

impl Launch {
    /// Whether no option but `--count` and `--wait-for` is given, which is enough for `--wait-only`.
    pub fn is_name_alone(&self) -> bool {
        let texts = [&self.image, &self.instance_profile, &self.key_name, &self.max_price];
        let lists = [&self.instance_types, &self.subnets, &self.security_groups];
        let switches =
            [self.temporary_security_group, self.public_ip, self.no_public_ip, self.on_demand, self.on_demand_fallback];
        texts.iter().all(|text| text.is_none())
            && lists.iter().all(|list| list.is_empty())
            && !switches.contains(&true)
            && self.user_data.is_none()
            && self.disk_size.is_none()
            && self.tag.is_empty()
            && self.ttl.is_none()
            && self.metadata_hop_limit == HOPS
    }

    /// The parser cannot require these, as it does not see a `--wait-only` that comes before the subcommand.
    fn check_required(&self) -> Result<(), String> {
        let lacks = [
            (self.image.is_none(), "--image"),
            (self.instance_types.is_empty(), "--instance-types"),
            (self.subnets.is_empty(), "--subnets"),
        ];
        let missing: Vec<&str> =
            lacks.into_iter().filter(|(is_missing, _)| *is_missing).map(|(_, flag)| flag).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(format!("{} must be given; only --wait-only also takes the name with no option", missing.join(", ")))
    }

    pub fn spec(&self) -> Result<Spec, String> {
        self.check_required()?;
        let user_data = self.user_data.as_ref().map(|path| text_file::read_bytes(path, MOST_USER_DATA)).transpose();
        let user_data = user_data.map_err(|why| format!("--user-data: {why}"))?;
        let spec = Spec {
            image: self.image.clone().unwrap_or_default(),
            instance_types: items("--instance-types", &self.instance_types, instance_type)?,
            subnets: items("--subnets", &self.subnets, values::ec2_id("subnet"))?,
            count: self.count.unwrap_or(1),
            instance_profile: self.instance_profile.clone(),
            key_name: self.key_name.clone(),
            user_data: user_data
                .map(|bytes| base64::engine::general_purpose::STANDARD.encode(user_data::as_meant(bytes))),
            security_groups: items("--security-groups", &self.security_groups, values::ec2_id("sg"))?,
            temporary_group: self.temporary_security_group.then(|| self.allow.iter().cloned().collect()),
            tags: tags::to_set(&self.tag, MOST_TAGS)?,
            market: if self.on_demand { Market::OnDemand } else { Market::Spot },
            on_demand_fallback: self.on_demand_fallback,
            max_price: self.max_price.clone(),
            ttl_seconds: self.ttl.map(|ttl| ttl.as_secs()),
            disk_gib: self.disk_size,
            public_ip: (self.public_ip || self.no_public_ip).then_some(self.public_ip),
            metadata_hop_limit: self.metadata_hop_limit,
        };
        let flaw = if spec.tags.keys().any(|key| key.starts_with("settle:")) {
            "--tag keys that start with settle: are settle's own"
        } else if spec.instance_types.len() * spec.subnets.len() > MOST_POOLS {
            "EC2 takes 300 pairs of instance type and subnet at most"
        } else if spec.ttl_seconds == Some(0) {
            "--ttl must be a second at least"
        } else if spec.disk_gib.is_some() && !spec.image.starts_with("ami-") {
            "--disk-size needs the image's id, to learn its root device"
        } else {
            return Ok(spec);
        };
        Err(flaw.into())
    }
}
