//! A model of the resources in one region: what each search shows, and what a deletion needs and sets off.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;
use tokio::time::Instant;

use super::codes;
use super::kubernetes::Objects;
use super::network::{Network, Wire, page, refusal, seconds};
use super::records::{Hosted, Route53};
use super::timeline::Timeline;
use crate::engine::{CallResult, Page, Permit};
use crate::model::{Kind, ResourceId, Status, Within};
use crate::resources::{
    Calls, Connect, Query, Resource, ResourceType, auto_scaling_group, capability, cluster, fargate_profile, instance,
    launch_template, load_balancer, log_group, network_interface, nodegroup, security_group, security_group_rule,
    stack, target_group, volume,
};

const CHILDREN: [Kind; 3] = [capability::KIND, nodegroup::KIND, fargate_profile::KIND];

pub struct Account {
    pub network: Rc<Network>,
    pub things: RefCell<BTreeMap<ResourceId, Timeline<Resource>>>,
    /// All that settle may change. Touching anything else fails the simulation.
    pub fair_game: RefCell<BTreeSet<ResourceId>>,
    /// What it may only tag.
    pub taggable: RefCell<BTreeSet<ResourceId>>,
    /// The rows of the plan that bounds the writes, if one does.
    pub agreed: RefCell<Option<BTreeMap<ResourceId, Status>>>,
    /// What a controller has made since that plan.
    pub replacements: RefCell<BTreeSet<ResourceId>>,
    /// How long each deletion takes, where it is not immediate.
    pub takes: RefCell<BTreeMap<ResourceId, Duration>>,
    /// Node groups whose deletion fails while something else exists.
    pub stuck_on: RefCell<BTreeMap<ResourceId, ResourceId>>,
    /// When searches begin to show a new resource.
    pub indexed: RefCell<BTreeMap<ResourceId, Instant>>,
    pub denied_search: Cell<Option<Kind>>,
    pub may_unprotect: Cell<bool>,
    /// Pages as large as AWS's, in place of tiny ones.
    pub full_pages: Cell<bool>,
    pub writes: Cell<u64>,
    /// How often each kind has been listed.
    pub listings: RefCell<BTreeMap<Kind, u32>>,
    pub listed: Notify,
    pub hosted: Hosted,
    serial: Cell<u32>,
}

pub fn is_live(resource: &Resource) -> bool {
    !matches!(&*resource.state, "terminated" | "deleted" | "DELETE_COMPLETE")
}

pub fn missing<T>(kind: Kind) -> CallResult<T> {
    // These two services have no code for it, so their clients go by the message and name the error themselves.
    let code = match kind {
        auto_scaling_group::KIND => auto_scaling_group::TYPE.not_found[0],
        stack::KIND => stack::TYPE.not_found[0],
        _ => codes::not_found(kind),
    };
    refusal(400, code, "")
}

/// An instance has one of two guards, and anything else only one.
fn is_guarded(thing: &Resource, guard: &str) -> bool {
    thing.protected == Some(true) && thing.guards.first().is_none_or(|on| *on == guard)
}

impl Account {
    pub fn new(network: &Rc<Network>) -> Rc<Self> {
        let (things, fair_game, takes, stuck_on, indexed, denied_search, may_unprotect, full_pages, writes, serial) =
            Default::default();
        Rc::new(Self {
            network: network.clone(),
            things,
            fair_game,
            takes,
            stuck_on,
            indexed,
            denied_search,
            may_unprotect,
            full_pages,
            writes,
            taggable: RefCell::default(),
            agreed: RefCell::default(),
            replacements: RefCell::default(),
            listings: RefCell::default(),
            listed: Notify::new(),
            hosted: Hosted::default(),
            serial,
        })
    }

    pub fn new_id(&self, prefix: &str) -> String {
        format!("{prefix}-{:05}", self.serial.replace(self.serial.get() + 1))
    }

    /// Adds something that has been there for long.
    pub fn hold(&self, kind: Kind, resource: Resource) -> ResourceId {
        let own = kind.id(&resource.id);
        self.things.borrow_mut().insert(own.clone(), Timeline::of(resource));
        own
    }

    pub fn set(&self, own: &ResourceId, from: Instant, resource: Option<Resource>) {
        self.things.borrow_mut().entry(own.clone()).or_default().set(from, resource);
    }

    pub fn change(&self, own: &ResourceId, from: Instant, change: impl FnOnce(&mut Resource)) {
        self.things.borrow_mut().entry(own.clone()).or_default().change(from, change);
    }

    pub fn get(&self, own: &ResourceId) -> Option<Resource> {
        if own.kind == security_group_rule::KIND {
            return self.shown(security_group_rule::KIND, Instant::now()).into_iter().find(|rule| rule.id == own.id);
        }
        self.things.borrow().get(own)?.now().cloned().filter(is_live)
    }

    /// All that exists at `at` and passes `test`.
    pub fn find(&self, at: Instant, test: impl Fn(Kind, &Resource) -> bool) -> Vec<ResourceId> {
        let things = self.things.borrow();
        things
            .iter()
            .filter(|(own, life)| life.at(at).is_some_and(|thing| is_live(thing) && test(own.kind, thing)))
            .map(|(own, _)| own.clone())
            .collect()
    }

    fn shown(&self, kind: Kind, at: Instant) -> Vec<Resource> {
        if kind == security_group_rule::KIND {
            let rules = self
                .shown(security_group::KIND, at)
                .into_iter()
                .flat_map(|group| group.rules)
                .map(security_group_rule::resource);
            return rules.map(|rule| (rule.id.clone(), rule)).collect::<BTreeMap<_, _>>().into_values().collect();
        }
        let (things, indexed) = (self.things.borrow(), self.indexed.borrow());
        let of_kind = things.range(kind.id(String::new())..).take_while(|(own, _)| own.kind == kind);
        of_kind
            .filter(|(own, _)| indexed.get(own).is_none_or(|from| *from <= Instant::now()))
            .filter_map(|(_, life)| life.at(at).cloned())
            .collect()
    }

    fn is_in_use(&self, own: &ResourceId, at: Instant) -> bool {
        !self
            .find(at, |_, user| user.uses.contains(own) || user.rules.iter().any(|rule| rule.names == own.id))
            .is_empty()
    }

    fn check_deletable(&self, of: &ResourceType, resource: &Resource) -> CallResult<()> {
        let (own, now) = (of.kind.id(&resource.id), Instant::now());
        let is_leaving_profile = |kind: Kind, other: &Resource| kind == of.kind && other.state == "DELETING";
        let is_busy = match of.kind {
            cluster::KIND => {
                !self.find(now, |kind, child| CHILDREN.contains(&kind) && child.uses.contains(&own)).is_empty()
            }
            fargate_profile::KIND => !self.find(now, is_leaving_profile).is_empty(),
            security_group::KIND => self.is_in_use(&own, now),
            target_group::KIND => !resource.used_by.is_empty(),
            network_interface::KIND | volume::KIND => resource.state != "available",
            _ => !resource.contents.is_empty() || resource.state == "DELETING",
        };
        match is_busy.then(|| codes::in_use(of.kind)) {
            Some(code) => refusal(409, code, ""),
            None if resource.protected == Some(true) || (resource.managed && of.kind == instance::KIND) => {
                refusal(400, "OperationNotPermitted", "")
            }
            None => Ok(()),
        }
    }

    /// Starts a deletion, and schedules all that follows from it.
    pub fn remove(&self, own: &ResourceId, from: Instant) {
        let is_going = |resource: &Resource| matches!(&*resource.state, "shutting-down" | "terminated" | "deleting");
        let Some(resource) = self.things.borrow()[own].at(from).cloned().filter(|resource| !is_going(resource)) else {
            return;
        };
        self.hosted.check_none_points_at(&resource);
        let end = from + self.takes.borrow().get(own).copied().unwrap_or_default();
        let leaving = if own.kind == instance::KIND {
            "shutting-down"
        } else if own.kind.0.starts_with("eks:") {
            "DELETING"
        } else {
            "deleting"
        };
        self.change(own, from, |resource| resource.state = leaving.into());
        if self.stuck_on.borrow().get(own).is_some_and(|blocker| self.get(blocker).is_some()) {
            return self.change(own, end, |resource| {
                (resource.state, resource.issues) = ("DELETE_FAILED".into(), vec!["in use".into()])
            });
        }
        self.set(
            own,
            end,
            (own.kind == instance::KIND).then(|| Resource { state: "terminated".into(), ..resource.clone() }),
        );
        resource.members.iter().for_each(|member| self.remove(member, from));
        for attached in self.find(from, |_, thing| thing.used_by.contains(own)) {
            let released = end + self.takes.borrow().get(&attached).copied().unwrap_or_default();
            self.change(&attached, released, |thing| (thing.used_by, thing.state) = (Vec::new(), "available".into()));
            if self.things.borrow()[&attached].at(from).is_some_and(|thing| thing.ephemeral) {
                self.set(&attached, released, None);
            }
        }
        if own.kind == cluster::KIND {
            self.follow_cluster(&resource, from, end);
        }
    }

    /// EKS removes what it manages, and the cluster's own group if nothing else uses that.
    fn follow_cluster(&self, cluster: &Resource, from: Instant, end: Instant) {
        for managed in self.find(from, |_, thing| {
            thing.managed && thing.vpc == cluster.vpc && self.fair_game.borrow().iter().any(|own| own.id == thing.id)
        }) {
            self.remove(&managed, end);
        }
        for own in cluster.uses.iter().filter(|own| !self.is_in_use(own, end)) {
            self.set(own, end, None);
        }
    }

    fn delete(&self, of: &'static ResourceType, batch: &[Resource]) -> CallResult<()> {
        let own = |resource: &Resource| of.kind.id(&resource.id);
        let current = |resource: &Resource| {
            self.get(&own(resource)).or_else(|| self.things.borrow().get(&own(resource))?.now().cloned())
        };
        let Some(resources) = batch.iter().map(current).collect::<Option<Vec<_>>>() else {
            return missing(of.kind);
        };
        resources
            .iter()
            .filter(|resource| is_live(resource))
            .try_for_each(|resource| self.check_deletable(of, resource))?;
        for resource in &resources {
            self.touch(&own(resource));
            self.check_planned(&own(resource));
            match resource.rules.first().filter(|_| of.kind == security_group_rule::KIND) {
                Some(rule) => {
                    let named = security_group::KIND.id(&rule.names);
                    assert!(
                        self.find(Instant::now(), |_, user| user.uses.contains(&named)).is_empty(),
                        "a rule was revoked while its group was in use"
                    );
                    self.change(&security_group::KIND.id(&rule.holder), Instant::now(), |holder| {
                        holder.rules.retain(|other| other != rule)
                    });
                }
                None => self.remove(&own(resource), Instant::now()),
            }
            self.let_controllers_react(&own(resource), resource);
        }
        Ok(())
    }

    /// A live control plane makes its log group anew, and Karpenter replaces a node while it has one to run on.
    fn let_controllers_react(&self, own: &ResourceId, resource: &Resource) {
        let soon = Instant::now() + seconds(1);
        let is_active = |wanted: Kind| {
            !self
                .find(soon, |kind, thing| {
                    kind == wanted && thing.state == "ACTIVE" && self.fair_game.borrow().contains(&wanted.id(&thing.id))
                })
                .is_empty()
        };
        if own.kind == log_group::KIND && is_active(cluster::KIND) && self.network.chance(0.5) {
            self.set(own, soon, Some(resource.clone()));
        }
        assert!(
            own.kind != instance::KIND || !is_active(nodegroup::KIND),
            "a node was ended while Karpenter could replace it"
        );
    }

    pub fn touch(&self, own: &ResourceId) {
        assert!(self.fair_game.borrow().contains(own), "{own:?} is not settle's to change");
        self.writes.set(self.writes.get() + 1);
    }

    /// The seventh promise: every write is in the plan.
    fn check_planned(&self, own: &ResourceId) {
        let is_planned = |agreed: &BTreeMap<ResourceId, Status>| {
            agreed.get(own) == Some(&Status::Planned) || self.replacements.borrow().contains(own)
        };
        assert!(self.agreed.borrow().as_ref().is_none_or(is_planned), "{own:?} is not in the plan");
    }

    fn matches(query: &Query, kind: Kind, thing: &Resource) -> bool {
        let in_vpcs = |within: &Within| kind == security_group_rule::KIND || within.holds(thing.vpc.as_ref());
        match query {
            Query::All | Query::History(..) | Query::InCluster(..) => true,
            Query::Named(name) if CHILDREN.contains(&kind) => thing.uses.contains(&cluster::KIND.id(name)),
            Query::Named(name) if kind == log_group::KIND => thing.id.starts_with(name),
            Query::Named(name) => *name == *if kind == launch_template::KIND { &thing.label } else { &thing.id },
            Query::Ids(ids) => ids.contains(&thing.id),
            Query::Tagged(keys, vpcs) => keys.iter().any(|key| thing.tags.contains_key(key)) && in_vpcs(vpcs),
            // A search may return more than was asked for.
            Query::TagIs(key, value) => thing.tag(key).is_some_and(|own| own.starts_with(value)),
            Query::In(vpcs) => in_vpcs(vpcs),
            Query::UsingGroups(groups) => thing.uses.iter().any(|ResourceId { id, .. }| groups.contains(id)),
        }
    }

    pub fn page_size(&self, kind: Kind) -> usize {
        match kind {
            _ if !self.full_pages.get() => 4,
            launch_template::KIND => 200,
            volume::KIND => 500,
            auto_scaling_group::KIND => 100,
            _ if kind.0.starts_with("elb") => 400,
            _ => 1000,
        }
    }
}

#[derive(Clone)]
pub struct Client(pub Rc<Account>, pub Wire);

impl Client {
    pub fn in_region(regions: &[(&str, Rc<Account>)], name: &str, wire: &Wire) -> Self {
        Self(regions.iter().find(|(its, _)| *its == name).unwrap().1.clone(), wire.clone())
    }
}

impl Connect for Client {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls> {
        match of.kind.0.split(':').next() {
            Some("k8s") => Box::new(Objects::new(self, of.kind)),
            Some("route53") => Box::new(Route53(self.clone(), of.kind)),
            _ => Box::new(Typed { account: self.0.clone(), wire: self.1.clone(), of }),
        }
    }
}

struct Typed {
    account: Rc<Account>,
    wire: Wire,
    of: &'static ResourceType,
}

impl Typed {
    fn at(&self, id: &str, at: Instant) -> CallResult<Resource> {
        let found = self.account.things.borrow().get(&self.of.kind.id(id)).and_then(|life| life.at(at).cloned());
        found.map_or_else(|| missing(self.of.kind), Ok)
    }

    /// Changes a resource now and in all that is scheduled for it.
    fn amend(&self, id: &str, change: impl Fn(&mut Resource)) -> CallResult<()> {
        let own = self.of.kind.id(id);
        self.account.get(&own).map_or_else(|| missing(self.of.kind), |_| Ok(()))?;
        if !self.account.taggable.borrow().contains(&own) {
            self.account.touch(&own);
        }
        self.account.things.borrow_mut().get_mut(&own).unwrap().amend(change);
        Ok(())
    }

    /// What a listing shows of a resource.
    fn summary(&self, mut thing: Resource) -> Resource {
        match (self.of.kind, &self.of.details) {
            (auto_scaling_group::KIND, _) => thing.vpc = None,
            (_, Some(_)) => thing.tags.clear(),
            _ => {}
        }
        thing.guards.clear();
        thing.protected.take_if(|_| [instance::KIND, load_balancer::KIND].contains(&self.of.kind));
        thing
    }
}

#[async_trait(?Send)]
impl Calls for Typed {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let (account, kind) = (&self.account, self.of.kind);
        let serve = |at| {
            if account.denied_search.get() == Some(kind) {
                return refusal(403, "AccessDenied", "");
            }
            *account.listings.borrow_mut().entry(kind).or_default() += u32::from(token.is_none());
            account.listed.notify_one();
            let found = account.shown(kind, at).into_iter().filter(|thing| Account::matches(query, kind, thing));
            let page = page(
                found.map(|thing| (thing.id.clone(), self.summary(thing))),
                token.as_deref(),
                account.page_size(kind),
            );
            if page.items.is_empty() && kind == cluster::KIND && !matches!(query, Query::All) {
                missing(kind)
            } else {
                Ok(page)
            }
        };
        self.wire.read(("list", kind, query), serve).await
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        assert!(batch.len() <= self.of.details.as_ref().unwrap().per_call);
        let serve = |at| {
            let one = |listed: &Resource| match self.of.kind {
                auto_scaling_group::KIND => Ok(Resource {
                    vpc: self.account.things.borrow()[&self.of.kind.id(&listed.id)].first().vpc.clone(),
                    ..listed.clone()
                }),
                _ => self.at(&listed.id, at).map(|thing| Resource { protected: listed.protected, ..thing }),
            };
            batch.iter().map(one).collect()
        };
        self.wire.read(("details", self.of.kind), serve).await
    }

    async fn is_protected(&self, resource: &Resource, guard: &str) -> CallResult<bool> {
        self.wire.read(("is protected", &resource.id), |at| Ok(is_guarded(&self.at(&resource.id, at)?, guard))).await
    }

    async fn unprotect(&self, _: &Permit, resource: &Resource, guard: &str) -> CallResult<()> {
        assert!(self.account.may_unprotect.get(), "protection was lifted without the flag");
        self.account.check_planned(&self.of.kind.id(&resource.id));
        self.wire
            .write(("unprotect", &resource.id), || {
                self.amend(&resource.id, |thing| {
                    thing.protected = thing.protected.map(|on| on && !is_guarded(thing, guard))
                })
            })
            .await
    }

    async fn take_out(&self, _: &Permit, resource: &Resource, content: &str) -> CallResult<()> {
        self.wire
            .write(("take out", &resource.id), || {
                self.amend(&resource.id, |thing| thing.contents.retain(|own| own != content))
            })
            .await
    }

    async fn tag(&self, _: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        let is_listed =
            |agreed: &BTreeMap<ResourceId, Status>| ids.iter().all(|id| agreed.contains_key(&self.of.kind.id(id)));
        assert!(self.account.agreed.borrow().as_ref().is_none_or(is_listed), "{ids:?} are tagged, and not in the plan");
        let tag = |id: &String| self.amend(id, |thing| drop(thing.tags.insert(key.into(), value.into())));
        self.wire.write(("tag", ids, key, value), || ids.iter().try_for_each(tag)).await
    }

    async fn delete(&self, _: &Permit, batch: &[Resource]) -> CallResult<()> {
        assert!(batch.len() <= self.of.per_delete);
        let ids: Vec<_> = batch.iter().map(|resource| &resource.id).collect();
        self.wire.write(("delete", self.of.kind, ids), || self.account.delete(self.of, batch)).await
    }
}
