//! What all types of resource have in common.

use std::rc::Rc;

use async_trait::async_trait;
use jiff::Timestamp;

use super::facts::{ControlPlane, Facts};
use crate::aws::Session;
use crate::engine::{Api, CallError, CallResult, Class, Page, Permit};
use crate::model::{Billing, Code, Kind, Problem, ResourceEvidence, ResourceId, Tags, Within};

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
    pub uses: Vec<ResourceId>,
    /// What it is attached to, or a part of.
    pub used_by: Vec<ResourceId>,
    /// What goes when it goes.
    pub members: Vec<ResourceId>,
    /// What must be taken out of it before it can be deleted.
    pub contents: Vec<String>,
    /// What AWS says is wrong with it.
    pub issues: Vec<String>,
    /// A security group's rules that name another group.
    pub rules: Vec<Rule>,
    /// What a plan shows of it, besides its `Name` tag and its age.
    pub evidence: ResourceEvidence,
    pub facts: Facts,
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
    /// Kubernetes objects, by this version of their API.
    InCluster(Rc<ControlPlane>, &'static str),
}

impl Query {
    /// For a type that can only be searched by name.
    pub fn name(&self) -> CallResult<&str> {
        if let Self::Named(name) = self { Ok(name) } else { undeclared() }
    }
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

impl Phase {
    /// Something is in its way that a person must remove.
    pub fn stuck(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Stuck(Box::new(Problem::failed(code, message, hint).retryable()))
    }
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

/// A deletion that the service carries out for all that it names or for none, and that shows at once.
pub struct Transaction {
    /// What all in one call must share, and what those share that must go in the same call.
    pub group: fn(&Resource) -> (String, String),
    pub weigh: fn(&Resource) -> usize,
    pub most_weight: usize,
    /// Whether a call was refused because something in it has gone or changed since it was listed.
    pub is_outdated: fn(&CallError) -> bool,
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
    pub transaction: Option<Transaction>,
    pub one_at_a_time: bool,
    /// Whether a deletion can take an hour to fail, so that one is repeated only if something else has gone since.
    pub fails_slowly: bool,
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
            transaction: None,
            one_at_a_time: false,
            fails_slowly: false,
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

    /// How much a call with at most `most_members` holds, and how much of that these take, which go together.
    pub fn share_of_call(&self, resources: &[Resource], most_members: usize) -> (usize, usize) {
        let Some(Transaction { weigh, most_weight, .. }) = self.transaction else { return (most_members, 1) };
        (most_weight, resources.iter().map(weigh).sum::<usize>().max(most_weight / most_members))
    }

    pub fn is_gone(&self, resource: &Resource) -> bool {
        matches!((self.phase)(resource), Phase::Gone)
    }

    pub fn is_leaving(&self, resource: &Resource) -> bool {
        matches!((self.phase)(resource), Phase::Leaving)
    }

    pub fn is_leaving_or_gone(&self, resource: &Resource) -> bool {
        self.is_leaving(resource) || self.is_gone(resource)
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

pub(super) fn undeclared<T>() -> CallResult<T> {
    Err(CallError::new(
        Class::Refused,
        Code::UndeclaredCall,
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
