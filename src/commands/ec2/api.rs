//! The calls that make a launch. Finding and removing it are in `resources`.

use std::collections::BTreeSet;

use async_trait::async_trait;

use super::{Allow, Market, Spec};
use crate::aws::apis;
use crate::engine::{Api, CallError, CallResult, Permit};
use crate::model::Tags;
use crate::resources::ec2::{CREATE_TAGS, DESCRIBE_SUBNETS};
use crate::resources::{Resource, instance, launch_template, network_interface, security_group};

apis! { CREATING:
    DESCRIBE_IMAGES = Api::read("ec2", "DescribeImages");
    CREATE_GROUP = Api::create("ec2", "CreateSecurityGroup").also_needing(&["ec2:CreateTags"]);
    AUTHORIZE = Api::create("ec2", "AuthorizeSecurityGroupIngress");
    CREATE_TEMPLATE = Api::create("ec2", "CreateLaunchTemplate").also_needing(&["ec2:CreateTags"]);
    CREATE_FLEET = Api::create("ec2", "CreateFleet").also_needing(&["ec2:RunInstances", "ec2:CreateTags", "iam:PassRole", "ssm:GetParameters"]);
}

pub fn teardown_calls() -> Vec<&'static Api> {
    let removed = [&instance::TYPE, &launch_template::TYPE, &security_group::TYPE]
        .into_iter()
        .flat_map(|of| [of.list, of.delete]);
    let protection = instance::TYPE.protection.as_ref().and_then(|protection| protection.read);
    removed.chain([network_interface::TYPE.list]).chain(protection).collect()
}

/// A launch that cannot be filled is torn down again.
pub fn launch_calls() -> Vec<&'static Api> {
    CREATING.iter().copied().chain([&CREATE_TAGS, &DESCRIBE_SUBNETS]).chain(teardown_calls()).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Subnet {
    pub id: String,
    pub vpc: String,
    pub zone: String,
}

pub struct NewTemplate<'a> {
    pub name: &'a str,
    pub spec: &'a Spec,
    pub tags: &'a Tags,
    pub temporary_group: Option<&'a str>,
    pub root_device: Option<&'a str>,
}

/// One request for instances. The same token must always go with the same fields.
pub struct FleetRequest<'a> {
    pub launch: &'a str,
    pub spec: &'a Spec,
    pub template: &'a str,
    pub subnets: &'a [String],
    pub token: &'a str,
    pub market: Market,
    pub count: u32,
}

#[derive(Clone, Debug, Default)]
pub struct FleetReply {
    pub instances: Vec<String>,
    /// These can accompany a full fill.
    pub errors: Vec<CallError>,
}

#[async_trait(?Send)]
pub trait Fleets {
    async fn subnets(&self, ids: &BTreeSet<String>) -> CallResult<Vec<Subnet>>;
    async fn root_device(&self, image: &str) -> CallResult<Option<String>>;
    async fn create_group(&self, permit: &Permit, name: &str, vpc: &str, tags: &Tags) -> CallResult<String>;
    async fn authorize(&self, permit: &Permit, group: &str, rules: &BTreeSet<Allow>) -> CallResult<()>;
    async fn create_template(&self, permit: &Permit, template: &NewTemplate<'_>) -> CallResult<Resource>;
    async fn create_fleet(&self, permit: &Permit, request: &FleetRequest<'_>) -> CallResult<FleetReply>;
}
