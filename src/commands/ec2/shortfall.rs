//! Why a fleet came back short.

use super::api::CREATE_FLEET;
use super::{Market, Spec};
use crate::engine::{CallError, Class};
use crate::model::{Code, Exit, Problem};
use crate::resources::launch_template;

/// Of several errors, the one declared last here decides: an unusable pool matters only if no other pool said more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Refused,
    /// A limit that on-demand instances would meet too.
    Limit,
    /// Spot capacity or price, or a limit on spot instances or fleets.
    Capacity,
    /// Something new that EC2 may not know of yet.
    Propagation,
    Passing,
    Denied,
}

/// What EC2 says of a thing that does not exist, and for a moment of one that was just made.
const UNKNOWN_SO_FAR: &[&str] = &[
    "InvalidAMIID.NotFound",
    "InvalidAMIID.Unavailable",
    "InvalidGroup.NotFound",
    "InvalidKeyPair.NotFound",
    "InvalidSecurityGroupID.NotFound",
    "InvalidSubnetID.NotFound",
    "InvalidVpcID.NotFound",
];
/// A profile's role spreads after the profile. Only the message tells these from other bad parameters.
const PROFILE_UNKNOWN_SO_FAR: &[&str] = &["Invalid IAM Instance Profile", "has no associated IAM Roles"];

pub fn cause(error: &CallError) -> Cause {
    match &*error.code {
        "InsufficientInstanceCapacity"
        | "InsufficientCapacity"
        | "UnfulfillableCapacity"
        | "MaxFleetCountExceeded"
        | "MaxSpotInstanceCountExceeded"
        | "SpotMaxPriceTooLow" => Cause::Capacity,
        "VcpuLimitExceeded" | "InstanceLimitExceeded" | "InsufficientFreeAddressesInSubnet" | "PendingVerification" => {
            Cause::Limit
        }
        code if is_missing_template(code) || UNKNOWN_SO_FAR.contains(&code) => Cause::Propagation,
        _ if PROFILE_UNKNOWN_SO_FAR.iter().any(|text| error.message.contains(text)) => Cause::Propagation,
        _ if error.should_retry() => Cause::Passing,
        _ if error.class() == Class::Refused => Cause::Refused,
        _ => Cause::Denied,
    }
}

pub fn is_missing_template(code: &str) -> bool {
    launch_template::TYPE.not_found.contains(&code) || code == "InvalidLaunchTemplateId.VersionNotFound"
}

/// The error that decides.
pub fn gravest(errors: &[CallError]) -> CallError {
    let unexplained =
        || *CallError::new(Class::Refused, Code::UnfulfillableCapacity, "EC2 launched too few and gave no reason");
    let mut gravest = errors.iter().max_by_key(|error| cause(error)).cloned().unwrap_or_else(unexplained);
    gravest.api = Some(&CREATE_FLEET);
    gravest
}

/// The end of an instance as an error. `reason` starts with its code, as in `Client.VolumeLimitExceeded: ...`.
pub fn death(reason: &str) -> CallError {
    let lacks_capacity = ["InsufficientInstanceCapacity", "SpotInstance"].iter().any(|sign| reason.contains(sign));
    let code = if lacks_capacity { Code::InsufficientInstanceCapacity } else { Code::InstancesKeepEnding };
    *CallError::new(Class::Refused, code, format!("one replacement after another has ended: {reason}"))
}

pub fn problem(error: &CallError, missing: u32, spec: &Spec) -> Problem {
    let count = spec.count;
    let message = format!("{missing} of {count} instances could not be launched: {error}.");
    let failed = |hint: &str| Problem::relayed(&error.code, Exit::Failed, &message, hint);
    match cause(error) {
        Cause::Denied if error.code.contains("ServiceLinkedRole") => {
            let hint = "Create the spot service role once, or allow iam:CreateServiceLinkedRole: \
                        aws iam create-service-linked-role --aws-service-name spot.amazonaws.com";
            Problem::relayed(&error.code, Exit::Denied, &message, hint)
        }
        Cause::Denied | Cause::Passing => Problem { message, ..error.problem() },
        Cause::Capacity if spec.on_demand_fallback || spec.market == Market::OnDemand => {
            failed("Offer more instance types or subnets, or wait longer with --grace.").retryable()
        }
        Cause::Capacity => {
            failed("Offer more instance types or subnets, wait longer with --grace, or pass --on-demand-fallback.")
                .retryable()
        }
        Cause::Limit if error.code == "PendingVerification" => {
            failed("AWS is validating the account for this region, and mails its owner when it has. Try again then.")
                .retryable()
        }
        Cause::Limit => failed("Free some of the quota or addresses, or ask AWS for more.").retryable(),
        Cause::Propagation => {
            failed("Check the name. If it was made a moment ago, a longer --grace waits for it.").retryable()
        }
        Cause::Refused if error.code == "AuthFailure" => {
            failed("Check --image: its owner may have withdrawn it, or not shared it with this account.")
        }
        Cause::Refused => failed("Mend what the message names, then run it again."),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::aws::class_of;

    fn decided(codes: &[&str]) -> Cause {
        cause(&gravest(
            &codes.iter().map(|code| *CallError::relayed(class_of(code, "", 200), code, "")).collect::<Vec<_>>(),
        ))
    }

    #[test]
    fn the_gravest_error_decides() {
        assert_eq!(decided(&["InvalidFleetConfiguration"]), Cause::Refused);
        assert_eq!(decided(&["InsufficientInstanceCapacity", "InvalidFleetConfiguration"]), Cause::Capacity);
        assert_eq!(decided(&["RequestLimitExceeded", "SpotMaxPriceTooLow"]), Cause::Passing);
        assert_eq!(decided(&["UnfulfillableCapacity", "InvalidGroup.NotFound"]), Cause::Propagation);
        assert_eq!(decided(&["UnauthorizedOperation", "InsufficientCapacity"]), Cause::Denied);
        assert_eq!(decided(&["AuthFailure.ServiceLinkedRoleCreationNotPermitted"]), Cause::Denied);
        assert_eq!(decided(&["VcpuLimitExceeded"]), Cause::Limit);
    }
}
