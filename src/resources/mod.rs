//! One file for each type of AWS resource: how to list it and delete it, and what its error codes mean.
//! No file here knows whose a resource is.

pub mod address;
pub mod application;
pub mod auto_scaling_group;
pub mod capability;
pub mod classic_load_balancer;
pub mod cluster;
pub mod ec2;
mod ec2_item;
pub mod egress_only_gateway;
mod eks;
mod elb;
pub mod emr_serverless;
mod facts;
pub mod fargate_profile;
pub mod function;
pub mod group_association;
pub mod hosted_zone;
pub mod instance;
pub mod instance_profile;
pub mod internet_gateway;
pub mod job_run;
pub mod kubernetes;
pub mod launch_template;
#[cfg(test)]
pub mod listed;
pub mod load_balancer;
pub mod log_group;
pub mod nat_gateway;
pub mod network_acl;
pub mod network_interface;
pub mod nodegroup;
pub mod oidc_provider;
pub mod record;
mod resource;
mod route53;
pub mod route_table;
pub mod security_group;
pub mod security_group_rule;
pub mod session;
pub mod stack;
pub mod stack_contents;
pub mod subnet;
pub mod target_group;
pub mod transit_attachment;
pub mod volume;
pub mod vpc;
pub mod vpc_endpoint;
pub mod vpc_peering;
pub mod vpn_gateway;

pub use facts::{ControlPlane, Facts, Object, Record};
pub use resource::{Calls, Connect, Details, Phase, Protection, Query, Resource, ResourceType, Rule, Transaction};
pub use route53::plain_name;
