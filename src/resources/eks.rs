//! What a cluster and its node groups, Fargate profiles and capabilities have in common.

use std::error::Error;

use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use super::{Calls, Details, Phase, Query, Resource, ResourceType};
use crate::aws::{self, Sdk, Session};
use crate::engine::{Api, CallError, CallResult, Page};
use crate::model::Kind;

pub const CLUSTER: Kind = Kind("eks:cluster");
const NOT_FOUND: &str = "ResourceNotFoundException";
pub const PAGE_SIZE: i32 = 100;

pub struct Eks(Sdk<aws_sdk_eks::Client>);

impl Eks {
    pub fn new(session: &Session) -> Self {
        Self(aws::connect!(aws_sdk_eks, session))
    }

    pub fn client(&self) -> &aws_sdk_eks::Client {
        &self.0.client
    }

    /// EKS has two ways to say that a cluster is gone, and one of them shares its code with denials.
    pub fn reply<T, E: ProvideErrorMetadata + Error + 'static>(
        &self,
        outcome: Result<T, SdkError<E, HttpResponse>>,
    ) -> CallResult<T> {
        self.0.reply(outcome).map_err(|mut error| {
            if error.code == "ClientException" && error.message.contains("No cluster found for name") {
                error.code = NOT_FOUND.into();
            }
            error
        })
    }
}

/// How EKS refuses a call that the region does not have, as GovCloud and China have no capabilities.
pub const NOT_IN_REGION: &str = "Unable to determine service/operation name to be authorized";
/// How EKS refuses Fargate's calls where there is no Fargate. A denial by IAM names the caller and the action instead.
pub const NOT_FOR_ACCOUNT: &str = "is not authorized to use this service";
pub const NOT_ON_OUTPOSTS: &str = "not supported for local EKS clusters";

pub const fn eks_type(
    kind: Kind,
    list: &'static Api,
    delete: &'static Api,
    connect: fn(&Session) -> Box<dyn Calls>,
) -> ResourceType {
    ResourceType {
        not_found: &[NOT_FOUND],
        busy: &["ResourceInUseException"],
        phase: |resource| match &*resource.state {
            "DELETING" => Phase::Leaving,
            "DELETE_FAILED" => Phase::Failed,
            _ => Phase::Ready,
        },
        ..ResourceType::new(kind, list, delete, connect)
    }
}

pub const fn described_by(api: &'static Api) -> Option<Details> {
    Some(Details { api, per_call: 1 })
}

type Names = (Option<Vec<String>>, Option<String>);

/// One page of a cluster's children, from their names and the token. A refusal that says one of `not_offered` means
/// that there can be none.
pub fn children(query: &Query, reply: CallResult<Names>, not_offered: &[&str]) -> CallResult<Page<Resource>> {
    let (names, next) = match reply {
        Err(error) if !error.should_retry() && not_offered.iter().any(|text| error.message.contains(text)) => {
            (Some(Vec::new()), None)
        }
        reply => reply?,
    };
    let cluster = query.name()?;
    let child =
        |name| Ok(Resource { uses: vec![CLUSTER.id(cluster)], ..Resource::named(&format!("{cluster}/{name}"))? });
    Page::of(names.ok_or_else(|| CallError::incomplete("list"))?.into_iter().map(child), next.as_deref())
}

/// The cluster's name and the child's own.
pub fn names(batch: &[Resource]) -> CallResult<(&str, &str)> {
    Resource::only(batch)?.id.split_once('/').ok_or_else(|| CallError::incomplete("name"))
}

pub fn with_state(mut batch: Vec<Resource>, state: Option<&str>, issues: Vec<String>) -> CallResult<Vec<Resource>> {
    let state = state.ok_or_else(|| CallError::incomplete("status"))?;
    batch.iter_mut().for_each(|child| (child.state, child.issues) = (state.into(), issues.clone()));
    Ok(batch)
}

/// A stack knows a role by its name, which is the end of its ARN.
pub fn role_names<'a>(arns: impl IntoIterator<Item = Option<&'a str>>) -> Vec<String> {
    arns.into_iter().flatten().filter_map(|arn| arn.rsplit('/').next()).map(String::from).collect()
}

pub fn issue(code: Option<&str>, message: Option<&str>, resources: &[String]) -> String {
    let about = if resources.is_empty() { String::new() } else { format!(" ({})", resources.join(", ")) };
    format!("{}: {}{about}", code.unwrap_or("Issue"), message.unwrap_or_default())
}
