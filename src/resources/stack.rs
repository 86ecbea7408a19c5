//! CloudFormation stacks, by ARN: a name is free again once its stack is deleted.

use async_trait::async_trait;
use serde::Deserialize;

use super::{Calls, Facts, Phase, Protection, Query, Resource, ResourceType};
use crate::aws::protocols::{CLOUDFORMATION, Client, Form, MemberTags, Members, Time};
use crate::engine::{Api, CallError, CallResult, Page, Permit};
use crate::model::{Code, Kind, ResourceEvidence};

pub const KIND: Kind = Kind("cloudformation:stack");
/// The tag that CloudFormation puts on what a stack makes. Nobody else can set it.
pub const ID_TAG: &str = "aws:cloudformation:stack-id";
pub(super) const NOT_FOUND: &str = Code::StackNotFound.as_str();
const BUSY: &str = Code::StackBusy.as_str();

static LIFT: Api = Api::delete("cloudformation", "UpdateTerminationProtection");

pub static TYPE: ResourceType = ResourceType {
    fails_slowly: true,
    ids_per_query: 1,
    protection: Some(Protection { read: None, lift: &LIFT, guards: &["EnableTerminationProtection"] }),
    not_found: &[NOT_FOUND],
    busy: &[BUSY],
    phase,
    ..ResourceType::new(
        KIND,
        &Api::read("cloudformation", "DescribeStacks").also_needing(&["cloudformation:ListStacks"]),
        &Api::delete("cloudformation", "DeleteStack"),
        |session| Box::new(Stacks(Client::new(session, &CLOUDFORMATION))),
    )
};

/// The stacks that were deleted in the last 90 days, the newest first. Each has only its ARN, name and age.
pub static DELETED: ResourceType = ResourceType::read_only(
    Kind("cloudformation:deleted-stack"),
    &Api::read("cloudformation", "ListStacks"),
    |session| Box::new(DeletedStacks(Client::new(session, &CLOUDFORMATION))),
);

fn phase(stack: &Resource) -> Phase {
    match &*stack.state {
        "DELETE_COMPLETE" => Phase::Gone,
        "DELETE_IN_PROGRESS" => Phase::Leaving,
        "DELETE_FAILED" => Phase::Failed,
        "CREATE_IN_PROGRESS" => {
            let message = format!("The stack {} is still being created.", stack.label);
            Phase::stuck(Code::StackBeingCreated, message, "Find out who is making it, then run it again.")
        }
        state if state.ends_with("_IN_PROGRESS") && state != "REVIEW_IN_PROGRESS" => {
            Phase::Held(format!("{state} to end"))
        }
        _ => Phase::Ready,
    }
}

/// Nearly every refusal is a `ValidationError`, and only its message says which.
pub(super) fn name_refusal(error: Box<CallError>) -> Box<CallError> {
    let says = |text| error.code == "ValidationError" && error.message.contains(text);
    if (says("Stack ") && says("does not exist")) || says("is not imported by any stack") {
        error.renamed(NOT_FOUND)
    } else if says("cannot be deleted while in status") {
        error.renamed(BUSY)
    } else {
        error
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Listing {
    stacks: Members<Stack>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Stack {
    stack_id: String,
    stack_name: String,
    stack_status: String,
    stack_status_reason: Option<String>,
    creation_time: Option<Time>,
    parent_id: Option<String>,
    enable_termination_protection: Option<bool>,
    tags: Option<MemberTags>,
    outputs: Option<Members<Output>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Output {
    output_key: Option<String>,
    output_value: Option<String>,
    export_name: Option<String>,
}

fn resource(stack: Stack) -> CallResult<Resource> {
    let outputs = stack.outputs.unwrap_or_default().member;
    let exports =
        outputs.iter().filter_map(|output| output.export_name.clone()).filter(|name| !name.is_empty()).collect();
    let values = outputs.into_iter().filter_map(|output| output.output_key.zip(output.output_value)).collect();
    Ok(Resource {
        evidence: ResourceEvidence::named(Some(stack.stack_name.clone())),
        label: stack.stack_name,
        state: stack.stack_status,
        tags: stack.tags.unwrap_or_default().into(),
        created: Time::in_seconds(stack.creation_time),
        protected: stack.enable_termination_protection,
        used_by: stack.parent_id.into_iter().filter(|id| !id.is_empty()).map(|id| KIND.id(id)).collect(),
        issues: stack.stack_status_reason.into_iter().collect(),
        facts: Facts::Stack { exports, outputs: values },
        ..Resource::named(&stack.stack_id)?
    })
}

struct Stacks(Client);

#[async_trait(?Send)]
impl Calls for Stacks {
    /// Only a query by id shows a stack's protection, or a deleted stack.
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let id = if let Query::Ids(ids) = query { ids.first().map(String::as_str) } else { None };
        let form = Form::new().set("StackName", id).set("NextToken", token);
        let page: Listing = self.0.call(TYPE.list, form).await.map_err(name_refusal)?;
        Page::of(page.stacks.into_iter().map(resource), page.next_token.as_deref())
    }

    async fn unprotect(&self, permit: &Permit, stack: &Resource, guard: &str) -> CallResult<()> {
        let form = Form::new().set("StackName", &*stack.id).set(guard, false);
        self.0.send(permit, &LIFT, form).await.map_err(name_refusal)
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let form = Form::new().set("StackName", Resource::only_id(batch)?);
        self.0.send(permit, TYPE.delete, form).await.map_err(name_refusal)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summaries {
    stack_summaries: Members<Summary>,
    next_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Summary {
    stack_id: String,
    stack_name: String,
    creation_time: Option<Time>,
}

struct DeletedStacks(Client);

#[async_trait(?Send)]
impl Calls for DeletedStacks {
    async fn list(&self, _: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let form = Form::new().list("StackStatusFilter", ["DELETE_COMPLETE"]).set("NextToken", token);
        let page: Summaries = self.0.call(DELETED.list, form).await?;
        let read = |one: Summary| {
            Ok(Resource {
                label: one.stack_name,
                created: Time::in_seconds(one.creation_time),
                ..Resource::named(&one.stack_id)?
            })
        };
        Page::of(page.stack_summaries.into_iter().map(read), page.next_token.as_deref())
    }
}
