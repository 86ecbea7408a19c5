//! A model of stacks and networks, laid over that of the account.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::account::{Account, Client, missing};
use super::cluster_scene::NAME;
use super::codes;
use super::kubernetes::Objects;
use super::network::{Wire, page, refusal};
use crate::engine::{CallResult, Page, Permit};
use crate::model::{Kind, ResourceEvidence, ResourceId};
use crate::resources::stack_contents::{HOLDERS, IMPORTERS, RESOURCES};
use crate::resources::{
    Calls, Connect, Query, Resource, ResourceType, address, cluster, function, group_association, internet_gateway,
    kubernetes, nat_gateway, network_interface, route_table, security_group, security_group_rule, stack, subnet,
    transit_attachment, volume, vpc, vpc_endpoint, vpc_peering, vpn_gateway,
};

pub const ROLE: Kind = Kind("iam:role");
const NETWORK: [Kind; 7] = [
    address::KIND,
    internet_gateway::KIND,
    nat_gateway::KIND,
    route_table::KIND,
    subnet::KIND,
    vpc::KIND,
    vpc_endpoint::KIND,
];
/// These are listed whole, whatever the query.
const UNFILTERED: [Kind; 6] = [
    function::KIND,
    group_association::KIND,
    address::KIND,
    internet_gateway::KIND,
    vpc_peering::KIND,
    vpn_gateway::KIND,
];

/// How stacks and networks hang together. The account says which of them still exist.
#[derive(Default)]
pub struct Estate {
    /// By a stack's ARN.
    pub held: BTreeMap<String, Vec<ResourceId>>,
    /// Each export, with a stack that imports it.
    pub imports: Vec<(String, ResourceId)>,
    /// The network of the cluster's VPC, with the stack that holds it.
    pub parts: BTreeSet<ResourceId>,
    /// Another user of that VPC, with its interfaces.
    pub tenant: Vec<ResourceId>,
    /// A stack whose deletions end in `DELETE_FAILED`, as one of its resources is in use.
    pub stuck: Option<ResourceId>,
    /// When that use ends.
    pub stuck_until: Cell<Option<Instant>>,
}

/// One process's connection.
#[derive(Clone)]
pub struct EstateClient {
    client: Client,
    estate: Rc<Estate>,
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        cluster::KIND => "AWS::EKS::Cluster",
        vpc::KIND => "AWS::EC2::VPC",
        address::KIND => "AWS::EC2::EIP",
        internet_gateway::KIND => "AWS::EC2::InternetGateway",
        nat_gateway::KIND => "AWS::EC2::NatGateway",
        route_table::KIND => "AWS::EC2::RouteTable",
        security_group::KIND => "AWS::EC2::SecurityGroup",
        subnet::KIND => "AWS::EC2::Subnet",
        transit_attachment::KIND => "AWS::EC2::TransitGatewayAttachment",
        volume::KIND => "AWS::EC2::Volume",
        ROLE => "AWS::IAM::Role",
        _ => panic!("no stack of the model holds {kind}"),
    }
}

impl EstateClient {
    pub fn new(account: &Rc<Account>, estate: &Rc<Estate>, wire: &Wire) -> Self {
        Self { client: Client(account.clone(), wire.clone()), estate: estate.clone() }
    }

    fn account(&self) -> &Account {
        &self.client.0
    }

    fn at(&self, own: &ResourceId, at: Instant) -> Option<Resource> {
        self.account().things.borrow().get(own).and_then(|life| life.at(at).cloned())
    }

    fn first(&self, own: &ResourceId) -> Resource {
        self.account().things.borrow()[own].first().clone()
    }

    fn held(&self, stack: &str) -> Vec<ResourceId> {
        self.estate.held.get(stack).cloned().unwrap_or_default()
    }

    fn live_stacks(&self, at: Instant) -> Vec<Resource> {
        let live = self.account().find(at, |kind, _| kind == stack::KIND);
        live.iter().filter_map(|own| self.at(own, at)).collect()
    }

    fn importers(&self, export: &str, at: Instant) -> Vec<Resource> {
        let mut stacks = self.live_stacks(at);
        stacks.retain(|stack| self.estate.imports.iter().any(|(name, by)| name == export && by.id == stack.id));
        stacks
    }

    fn contents(&self, id: &str, at: Instant) -> Vec<Resource> {
        let is_live = self.live_stacks(at).iter().any(|stack| stack.id == id);
        let summary = |own: &ResourceId| Resource {
            id: format!("logical-{}", own.id),
            label: if own.kind == address::KIND { self.first(own).label } else { own.id.clone() },
            state: if is_live { "CREATE_COMPLETE" } else { "DELETE_COMPLETE" }.into(),
            evidence: ResourceEvidence { name: Some(type_name(own.kind).into()), ..ResourceEvidence::default() },
            ..Resource::default()
        };
        self.held(id).iter().map(summary).collect()
    }

    /// What CloudFormation answers to any search but that for a stack by its ARN.
    fn search_stacks(&self, kind: Kind, query: &Query, at: Instant) -> CallResult<Vec<Resource>> {
        if kind == stack::DELETED.kind {
            let things = self.account().things.borrow();
            let stacks = things.iter().filter(|(own, _)| own.kind == stack::KIND).filter_map(|(_, life)| life.at(at));
            return Ok(stacks.filter(|stack| stack.state == "DELETE_COMPLETE").cloned().collect());
        }
        let Query::Named(name) = query else {
            return Ok(self.live_stacks(at).into_iter().map(|stack| Resource { protected: None, ..stack }).collect());
        };
        if kind == RESOURCES.kind {
            return Ok(self.contents(name, at));
        }
        let holds_it = |stack: &Resource| self.contents(&stack.id, at).iter().any(|held| held.label == *name);
        let stacks: Vec<Resource> = if kind == IMPORTERS.kind {
            self.importers(name, at)
        } else {
            // A deleted stack is found too.
            let all = self.estate.held.keys().filter_map(|id| self.at(&stack::KIND.id(id), at));
            all.filter(holds_it).collect()
        };
        if stacks.is_empty() {
            return missing(stack::KIND);
        }
        stacks
            .iter()
            .map(|stack| Resource::named(if kind == IMPORTERS.kind { &stack.label } else { &stack.id }))
            .collect()
    }

    fn check_turn(&self, own: &ResourceId) {
        let is_network = self.estate.parts.contains(own) || own.kind == security_group_rule::KIND;
        let has_cluster = self.account().get(&cluster::KIND.id(NAME)).is_some();
        let has_tenant = self.estate.tenant.iter().any(|tenant| self.account().get(tenant).is_some());
        assert!(
            !(has_cluster && (is_network || own.kind == stack::KIND)),
            "{own:?} was touched before the cluster went"
        );
        assert!(!(has_tenant && is_network), "{own:?} was touched while the VPC had another user");
    }

    fn all_in(&self, vpc: &Option<String>) -> Vec<ResourceId> {
        self.account().find(Instant::now(), |_, thing| vpc.is_some() && thing.vpc == *vpc)
    }

    fn end_of(&self, own: &ResourceId) -> Instant {
        Instant::now() + self.account().takes.borrow().get(own).copied().unwrap_or_default()
    }

    /// Ends a resource at `end`, with all that it takes along.
    fn end(&self, own: &ResourceId, end: Instant) {
        let account = self.account();
        let Some(thing) = account.get(own) else { return };
        thing.members.iter().for_each(|member| account.set(member, end, None));
        for used in thing.uses.iter().filter(|used| used.kind == address::KIND) {
            account.change(used, end, |its| (its.used_by, its.state) = (Vec::new(), "available".into()));
        }
        account.set(own, end, (own.kind == nat_gateway::KIND).then(|| Resource { state: "deleted".into(), ..thing }));
    }

    fn delete_part(&self, own: &ResourceId) -> CallResult<()> {
        let account = self.account();
        let Some(thing) = account.get(own) else { return missing(own.kind) };
        account.touch(own);
        let neighbours = self.all_in(&thing.vpc);
        let is_busy = match own.kind {
            address::KIND => thing.state != "available",
            subnet::KIND => neighbours.iter().any(|other| other.kind == network_interface::KIND),
            vpc::KIND => neighbours.iter().any(|other| other != own && !thing.members.contains(other)),
            _ => !thing.contents.is_empty(),
        };
        if is_busy {
            return refusal(400, codes::in_use(own.kind), "");
        }
        if thing.state != "deleting" {
            account.change(own, Instant::now(), |its| its.state = "deleting".into());
            self.end(own, self.end_of(own));
        }
        Ok(())
    }

    fn detach(&self, own: &ResourceId) -> CallResult<()> {
        let account = self.account();
        let Some(gateway) = account.get(own) else { return missing(own.kind) };
        account.touch(own);
        if gateway.vpc.is_none() {
            return refusal(400, "Gateway.NotAttached", "");
        }
        if self.all_in(&gateway.vpc).iter().any(|other| other.kind == nat_gateway::KIND) {
            return refusal(400, codes::in_use(own.kind), "has some mapped public address(es)");
        }
        account.change(own, Instant::now(), |its| (its.vpc, its.contents) = (None, Vec::new()));
        Ok(())
    }

    fn delete_stack(&self, own: &ResourceId) -> CallResult<()> {
        let (account, now) = (self.account(), Instant::now());
        account.touch(own);
        let Some(stack) = account.get(own).filter(|stack| stack.state != "DELETE_IN_PROGRESS") else { return Ok(()) };
        if stack.protected == Some(true) {
            return refusal(400, "ValidationError", "Stack cannot be deleted while TerminationProtection is enabled");
        }
        // An export in use cancels the deletion without an error.
        if stack.facts.exports().iter().any(|export| !self.importers(export, now).is_empty()) {
            return Ok(());
        }
        let (held, end) = (self.held(&own.id), self.end_of(own));
        let mut taken = held.clone();
        taken.extend(held.iter().filter_map(|part| account.get(part)).flat_map(|part| part.members));
        for network in held.iter().filter(|part| part.kind == vpc::KIND) {
            let mut blockers = self.all_in(&Some(network.id.clone()));
            blockers.retain(|other| !taken.contains(other));
            assert!(blockers.is_empty(), "{own:?} would stop half-way, at {blockers:?}");
        }
        account.change(own, now, |its| its.state = "DELETE_IN_PROGRESS".into());
        if self.estate.stuck.as_ref() == Some(own) && self.estate.stuck_until.get().is_none_or(|until| now < until) {
            account.change(own, end, |its| its.state = "DELETE_FAILED".into());
            return Ok(());
        }
        for role in held.iter().filter(|part| part.kind == ROLE) {
            let runs_with = |_, user: &Resource| user.facts.roles().contains(&role.id);
            assert!(account.find(now, runs_with).is_empty(), "{role:?} was deleted while a cluster ran with it");
        }
        held.iter().for_each(|part| self.end(part, end));
        account.change(own, end, |its| its.state = "DELETE_COMPLETE".into());
        Ok(())
    }
}

impl Connect for EstateClient {
    fn calls(&self, of: &'static ResourceType) -> Box<dyn Calls> {
        if of.kind == kubernetes::INGRESS {
            let mut objects = Objects::new(&self.client, of.kind);
            objects.has_address = false;
            return Box::new(objects);
        }
        Box::new(Layer { model: self.clone(), below: self.client.calls(of), kind: of.kind })
    }
}

struct Layer {
    model: EstateClient,
    below: Box<dyn Calls>,
    kind: Kind,
}

#[async_trait(?Send)]
impl Calls for Layer {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let (model, kind) = (&self.model, self.kind);
        let is_of_contents = [RESOURCES.kind, IMPORTERS.kind, HOLDERS.kind, stack::DELETED.kind].contains(&kind);
        if is_of_contents || (kind == stack::KIND && matches!(query, Query::All)) {
            let serve = |at: Instant| -> CallResult<Page<Resource>> {
                let found: BTreeMap<String, Resource> =
                    model.search_stacks(kind, query, at)?.into_iter().map(|each| (each.id.clone(), each)).collect();
                Ok(page(found.into_iter(), token.as_deref(), model.account().page_size(kind)))
            };
            return model.client.1.read(("list", kind, query), serve).await;
        }
        let all = Query::All;
        self.below.list(if UNFILTERED.contains(&kind) { &all } else { query }, token).await
    }

    async fn delete(&self, permit: &Permit, batch: &[Resource]) -> CallResult<()> {
        let (model, kind) = (&self.model, self.kind);
        batch.iter().for_each(|resource| model.check_turn(&kind.id(&resource.id)));
        if kind != stack::KIND && !NETWORK.contains(&kind) {
            return self.below.delete(permit, batch).await;
        }
        let own = kind.id(Resource::only_id(batch)?);
        let serve = || if kind == stack::KIND { model.delete_stack(&own) } else { model.delete_part(&own) };
        model.client.1.write(("delete", &own), serve).await
    }

    async fn details(&self, batch: Vec<Resource>) -> CallResult<Vec<Resource>> {
        self.below.details(batch).await
    }

    async fn is_protected(&self, resource: &Resource, guard: &str) -> CallResult<bool> {
        self.below.is_protected(resource, guard).await
    }

    async fn unprotect(&self, permit: &Permit, resource: &Resource, guard: &str) -> CallResult<()> {
        self.model.check_turn(&self.kind.id(&resource.id));
        self.below.unprotect(permit, resource, guard).await
    }

    async fn take_out(&self, permit: &Permit, resource: &Resource, content: &str) -> CallResult<()> {
        let own = self.kind.id(&resource.id);
        self.model.check_turn(&own);
        if self.kind != internet_gateway::KIND {
            return self.below.take_out(permit, resource, content).await;
        }
        self.model.client.1.write(("detach", &own), || self.model.detach(&own)).await
    }

    async fn tag(&self, permit: &Permit, ids: &[String], key: &str, value: &str) -> CallResult<()> {
        self.below.tag(permit, ids, key, value).await
    }
}
