//! What all types of resource have in common.

use std::collections::BTreeMap;

use async_trait::async_trait;
use jiff::Timestamp;

use crate::aws::Session;
use crate::engine::{Api, CallError, CallResult, Class, Page, Permit};
use crate::model::{Billing, InstanceEvidence, Kind, Problem, Ref, ResourceEvidence, Tags, Within};

#[derive(Clone, Debug, Default)]
pub struct Resource {
    pub id: String,
    /// Whatever else it goes by: a name, a path, a description or a DNS name.
    pub label: String,
    pub state: String,
    pub tags: Tags,
    pub vpc: Option<String>,
    pub created: Option<Timestamp>,
    /// Whether an AWS service looks after it, and removes it along with something else.
    pub managed: bool,
    /// Whether it is deleted along with the instance that it is attached to.
    pub ephemeral: bool,
    pub protected: Option<bool>,
    /// Which of its type's guards are on, where that took calls to find out.
    pub guards: Vec<&'static str>,
    /// What it cannot do without.
    pub uses: Vec<Ref>,
    /// What it is attached to, or a part of.
    pub used_by: Vec<Ref>,
    /// What goes when it goes.
    pub members: Vec<Ref>,
    /// What must be taken out of it before it can be deleted.
    pub contents: Vec<String>,
    /// What AWS says is wrong with it.
    pub issues: Vec<String>,
    /// A security group's rules that name another group.
    pub rules: Vec<Rule>,
    /// What a plan shows of it, besides its `Name` tag and its age.
    pub evidence: ResourceEvidence,
    pub facts: Option<Box<Facts>>,
    pub instance: Option<Box<InstanceEvidence>>,
}

/// What only one type has.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    /// Of an Auto Scaling group.
    pub subnets: Vec<String>,
    /// Of a cluster's Kubernetes API, and the certificate authority for it in base64.
    pub endpoint: Option<String>,
    pub authority: Option<String>,
    /// Of a cluster's OIDC tokens.
    pub issuer: Option<String>,
    /// What a local cluster on an Outpost goes by in tokens.
    pub outpost_id: Option<String>,
    pub is_auto_mode: bool,
    /// Whether a cluster is only registered, through the EKS connector.
    pub is_connected: bool,
    /// The account that owns a VPC, a security group or an interface.
    pub account: Option<String>,
    /// Of an instance.
    pub image: Option<String>,
    /// Of a security group.
    pub description: Option<String>,
    /// Of a VPC, a network ACL or a route table.
    pub is_default: bool,
    /// The zones from which an address is advertised.
    pub border_group: Option<String>,
    /// Of a stack: the names of its exports, and its outputs.
    pub exports: Vec<String>,
    pub outputs: BTreeMap<String, String>,
    /// When an EMR Serverless application or job run last changed.
    pub updated: Option<Timestamp>,
    /// True if an application takes sessions through its API.
    pub has_sessions: bool,
    /// True if EMR Studio or Livy may connect to an application.
    pub has_notebooks: bool,
    /// The names of the IAM roles that a cluster, a node group or a Fargate profile runs with.
    pub roles: Vec<String>,
}

impl Resource {
    pub fn named(id: &str) -> CallResult<Self> {
        if id.is_empty() {
            return Err(CallError::incomplete("id"));
        }
        Ok(Self { id: id.into(), state: "present".into(), ..Self::default() })
    }

    /// The resource of a call that takes just one.
    pub fn only(batch: &[Self]) -> CallResult<&Self> {
        if let [resource] = batch { Ok(resource) } else { undeclared() }
    }

    pub fn only_id(batch: &[Self]) -> CallResult<&str> {
        Self::only(batch).map(|resource| &*resource.id)
    }

    pub fn fact<T>(&self, read: impl FnOnce(&Facts) -> Option<&T>) -> Option<&T> {
        read(self.facts.as_ref()?)
    }

    pub fn is_default(&self) -> bool {
        self.facts.as_ref().is_some_and(|facts| facts.is_default)
    }

    pub fn tag(&self, key: &str) -> Option<&str> {
        self.tags.get(key).map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub holder: String,
    pub holder_name: String,
    pub egress: bool,
    pub protocol: String,
    pub ports: Option<(i32, i32)>,
    pub names: String,
}

/// A search. It may return more than was asked for, so its results are always judged one by one.
#[derive(Clone, Debug)]
pub enum Query {
    All,
    /// By its own name, or by that of the cluster it is a part of.
    Named(String),
    Ids(Vec<String>),
    /// With any of the tag keys.
    Tagged(Vec<String>, Within),
    TagIs(&'static str, String),
    In(Within),
    UsingGroups(Vec<String>),
    /// The job runs or sessions of this application, finished ones too, that were made after the time if there is one.
    History(String, Option<Timestamp>),
}

/// How far a resource is from being gone.
#[derive(Clone, Debug)]
pub enum Phase {
    /// It must be stopped before it can be deleted.
    Running,
    Ready,
    Leaving,
    /// Held by something that should let go in a moment.
    Held(String),
    /// Not before something else has happened.
    Later(String),
    /// An earlier deletion failed.
    Failed,
    /// It cannot be removed.
    Stuck(Box<Problem>),
    Gone,
}

/// A call that fills in what the listing leaves out.
pub struct Details {
    pub api: &'static Api,
    pub per_call: usize,
}

pub struct Protection {
    /// Not needed if the listing shows it.
    pub read: Option<&'static Api>,
    pub lift: &'static Api,
    /// The settings of which any prevents deletion. Each is read and lifted by a call of its own.
    pub guards: &'static [&'static str],
}

/// A type of resource, and the calls that find and remove it.
pub struct ResourceType {
    pub kind: Kind,
    pub action: &'static str,
    /// How one is billed while it stands idle.
    pub billing: Option<Billing>,
    pub list: &'static Api,
    /// How many that a search no longer shows can be asked for by id in one call; none if the listing shows all.
    pub ids_per_query: usize,
    /// Whether a deleted one stays listed for a while, so that one that is missing may only be lagging.
    pub lingers: bool,
    pub details: Option<Details>,
    pub protection: Option<Protection>,
    pub empty: Option<&'static Api>,
    pub stop: Option<&'static Api>,
    pub delete: &'static Api,
    pub per_delete: usize,
    pub one_at_a_time: bool,
    /// The error codes that say that there is no such resource.
    pub not_found: &'static [&'static str],
    /// The error codes of a deletion that mean "not yet".
    pub busy: &'static [&'static str],
    /// The error codes that may mean "already done" or "not yet" as well as "never". They get `--grace`.
    pub ambiguous: &'static [&'static str],
    pub phase: fn(&Resource) -> Phase,
    pub connect: fn(&Session) -> Box<dyn Calls>,
}

impl ResourceType {
    pub const fn new(
        kind: Kind,
        list: &'static Api,
        delete: &'static Api,
        connect: fn(&Session) -> Box<dyn Calls>,
    ) -> Self {
        Self {
            kind,
            action: "delete",
            billing: None,
            list,
            ids_per_query: 0,
            lingers: false,
            details: None,
            protection: None,
            empty: None,
            stop: None,
            delete,
            per_delete: 1,
            one_at_a_time: false,
            not_found: &[],
            busy: &[],
            ambiguous: &[],
            phase: |_| Phase::Ready,
            connect,
        }
    }

    /// For a type that is searched and never deleted.
    pub const fn read_only(kind: Kind, list: &'static Api, connect: fn(&Session) -> Box<dyn Calls>) -> Self {
        Self::new(kind, list, list, connect)
    }

    pub fn apis(&self) -> impl Iterator<Item = &'static Api> {
        let protection =
            self.protection.iter().flat_map(|protection| protection.read.into_iter().chain([protection.lift]));
        let optional = self.details.as_ref().map(|details| details.api).into_iter().chain(self.empty).chain(self.stop);
        [self.list, self.delete].into_iter().chain(optional).chain(protection)
    }

    pub fn is_not_found(&self, error: &CallError) -> bool {
        self.not_found.contains(&&*error.code)
    }
}

/// One type's calls, each a single attempt. Those that its `ResourceType` does not declare are never made.
#[async_trait(?Send)]
pub trait Calls {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>>;

    async fn delete(&self, _: &Permit, _batch: &[Resource]) -> CallResult<()> {
        undeclared()
    }

    /// Returns the resources with their details, less those that are gone.
    async fn details(&self, _batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        undeclared()
    }

    async fn is_protected(&self, _resource: &Resource, _guard: &str) -> CallResult<bool> {
        undeclared()
    }

    async fn unprotect(&self, _: &Permit, _resource: &Resource, _guard: &str) -> CallResult<()> {
        undeclared()
    }

    async fn stop(&self, _: &Permit, _resource: &Resource) -> CallResult<()> {
        undeclared()
    }

    async fn take_out(&self, _: &Permit, _resource: &Resource, _content: &str) -> CallResult<()> {
        undeclared()
    }

    async fn tag(&self, _: &Permit, _ids: &[String], _key: &str, _value: &str) -> CallResult<()> {
        undeclared()
    }
}

fn undeclared<T>() -> CallResult<T> {
    Err(CallError::new(
        Class::Refused,
        "UndeclaredCall",
        "this type of resource has no such call, which is a bug in settle",
    ))
}

/// One region of an account.
pub trait Connect {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls>;
}

impl Connect for Session {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls> {
        (of.connect)(self)
    }
}
