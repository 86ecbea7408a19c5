//! What an interface's description says of its user. EC2 does not call every service's interfaces requester-managed.

use crate::resources::Resource;

pub const OF_ENDPOINT: &str = "VPC Endpoint Interface ";
pub const OF_NAT_GATEWAY: &str = "Interface for NAT Gateway ";

/// How a service begins the description of its interfaces. Anyone can write one, so it names a user and proves nothing.
const SERVICES: [(&str, &str); 12] = [
    ("RDSNetworkInterface", "RDS"),
    ("Network interface for DBProxy", "RDS Proxy"),
    ("ElastiCache", "ElastiCache"),
    ("RedshiftNetworkInterface", "Redshift"),
    ("DMSNetworkInterface", "DMS"),
    ("EFS mount target", "EFS"),
    ("AWS Lambda VPC ENI", "Lambda"),
    ("arn:aws:ecs:", "ECS"),
    ("Amazon EKS ", "EKS"),
    ("AWS ElasticMapReduce", "EMR"),
    ("Route 53 Resolver", "Route 53 Resolver"),
    ("Network Interface for Transit Gateway", "a transit gateway"),
];

pub fn service_of(interface: &Resource) -> Option<&'static str> {
    SERVICES.iter().find(|(start, _)| interface.label.starts_with(start)).map(|(_, name)| *name)
}

/// True if it is attached to nothing, and no service seems to have made it.
pub fn is_loose(interface: &Resource) -> bool {
    interface.state == "available"
        && interface.used_by.is_empty()
        && !interface.managed
        && service_of(interface).is_none()
}

/// True if it goes when the VPC's network does, unless a stack holds it.
pub fn may_be_network(interface: &Resource) -> bool {
    is_loose(interface) || interface.label.starts_with(OF_ENDPOINT)
}
