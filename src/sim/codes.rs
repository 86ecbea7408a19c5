//! The error codes of the model. They are written from AWS's API references, apart from the types under test, so that a
//! wrong code in a type fails the simulation.

use crate::model::Kind;

pub fn not_found(kind: Kind) -> &'static str {
    match kind.0 {
        "ec2:address" => "InvalidAllocationID.NotFound",
        "ec2:instance" => "InvalidInstanceID.NotFound",
        "ec2:internet-gateway" => "InvalidInternetGatewayID.NotFound",
        "ec2:launch-template" => "InvalidLaunchTemplateId.NotFound",
        "ec2:nat-gateway" => "NatGatewayNotFound",
        "ec2:network-interface" => "InvalidNetworkInterfaceID.NotFound",
        "ec2:route-table" => "InvalidRouteTableID.NotFound",
        "ec2:security-group" => "InvalidGroup.NotFound",
        "ec2:security-group-rule" => "InvalidPermission.NotFound",
        "ec2:subnet" => "InvalidSubnetID.NotFound",
        "ec2:volume" => "InvalidVolume.NotFound",
        "ec2:vpc" => "InvalidVpcID.NotFound",
        "ec2:vpc-endpoint" => "InvalidVpcEndpoint.NotFound",
        name if name.ends_with("target-group") => "TargetGroupNotFound",
        name if name.starts_with("elb") => "LoadBalancerNotFound",
        name if name.starts_with("iam:") => "NoSuchEntity",
        name if ["eks:", "emr-serverless:", "logs:"].iter().any(|service| name.starts_with(service)) => {
            "ResourceNotFoundException"
        }
        _ => panic!("the model has no such code for {kind}"),
    }
}

/// The refusal to delete what is still in use.
pub fn in_use(kind: Kind) -> &'static str {
    match kind.0 {
        "ec2:address" => "InvalidIPAddress.InUse",
        "ec2:internet-gateway" | "ec2:route-table" | "ec2:subnet" | "ec2:vpc" => "DependencyViolation",
        "ec2:network-interface" => "InvalidNetworkInterface.InUse",
        "ec2:security-group" => "DependencyViolation",
        "ec2:volume" => "VolumeInUse",
        "emr-serverless:application" | "emr-serverless:job-run" => "ValidationException",
        "iam:instance-profile" => "DeleteConflict",
        name if name.ends_with("target-group") => "ResourceInUse",
        name if name.starts_with("eks:") => "ResourceInUseException",
        _ => panic!("the model has no such code for {kind}"),
    }
}
