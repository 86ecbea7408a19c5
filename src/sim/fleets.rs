//! A model of instant fleets: client tokens, scarce capacity, errors inside a reply, and searches that lag.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::rc::Rc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::account::Account;
use super::network::{Wire, refusal, seconds};
use crate::commands::ec2::api::{FleetReply, FleetRequest, Fleets, NewTemplate, Subnet};
use crate::commands::ec2::readiness::Probes;
use crate::commands::ec2::{Allow, Market, marks};
use crate::engine::{CallError, CallResult, Page, Permit};
use crate::model::{InstanceEvidence, Kind, ResourceId, Tags};
use crate::resources::{Facts, Resource, instance, launch_template, network_interface, security_group};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    Ample,
    /// A request gets some of what it asks for, and never nothing for long.
    Scarce,
    /// Spot has only this many, ever.
    SpotEndsAt(u32),
    /// The quota of spot fleets is used up. EC2 says so inside a reply, or by refusing the call.
    NoSpotFleets {
        refuses_call: bool,
    },
    Denied,
}

/// What can differ between two requests with one token.
type Body = (Market, u32);

pub struct Exchange {
    pub account: Rc<Account>,
    pub supply: Cell<Supply>,
    /// How many instances may yet die while pending.
    pub deaths: Cell<u32>,
    pub requests: Cell<u32>,
    pub launched: RefCell<Vec<(ResourceId, Market)>>,
    /// The processes that have been told that they made the template, or have asked for instances from it.
    pub owners: RefCell<BTreeSet<u32>>,
    replies: RefCell<BTreeMap<String, (Body, FleetReply)>>,
    was_empty: Cell<bool>,
    /// The temporary group that each template names.
    pub groups: RefCell<BTreeMap<String, String>>,
    /// The groups whose rules have been added.
    opened: RefCell<BTreeSet<ResourceId>>,
}

fn error(code: &str) -> CallError {
    *refusal::<()>(200, code, "").unwrap_err()
}

impl Exchange {
    fn group_of(&self, template: &Resource) -> Option<ResourceId> {
        self.groups.borrow().get(&template.id).map(|id| security_group::KIND.id(id))
    }

    pub fn new(account: &Rc<Account>, supply: Supply, deaths: u32) -> Rc<Self> {
        let (requests, launched, replies, was_empty) = Default::default();
        Rc::new(Self {
            account: account.clone(),
            owners: RefCell::default(),
            groups: RefCell::default(),
            opened: RefCell::default(),
            supply: Cell::new(supply),
            deaths: Cell::new(deaths),
            requests,
            launched,
            replies,
            was_empty,
        })
    }

    /// The launch's instances that are pending or running.
    pub fn live(&self, name: &str, at: Instant) -> Vec<ResourceId> {
        let is_live = |thing: &Resource| thing.tag(marks::LAUNCH) == Some(name) && thing.state != "shutting-down";
        self.account.find(at, |kind, thing| kind == instance::KIND && is_live(thing))
    }

    fn create(&self, kind: Kind, resource: Resource, lag: u64) -> ResourceId {
        let (account, own) = (&self.account, kind.id(&resource.id));
        account.set(&own, Instant::now(), Some(Resource { created: Some(account.network.stamp(0)), ..resource }));
        if account.network.chance(account.network.roughness.get() * 2.0) {
            account.indexed.borrow_mut().insert(own.clone(), account.network.later(0, lag));
        }
        account.fair_game.borrow_mut().insert(own.clone());
        own
    }

    fn create_named(&self, kind: Kind, name: &str, tags: &Tags, taken: &str) -> CallResult<ResourceId> {
        if !self.account.find(Instant::now(), |other, thing| other == kind && thing.label == name).is_empty() {
            return refusal(400, taken, "");
        }
        let resource = Resource {
            label: name.into(),
            tags: tags.clone(),
            vpc: Some("vpc-1".into()),
            ..Resource::named(&self.account.new_id(kind.0))?
        };
        Ok(self.create(kind, resource, 4))
    }

    fn start_instance(&self, request: &FleetRequest, template: &Resource) -> String {
        let (account, network) = (&self.account, &self.account.network);
        let mut tags = template.tags.clone();
        tags.insert(marks::TEMPLATE.into(), template.id.clone());
        let uses: Vec<_> = self.group_of(template).into_iter().collect();
        let own = self.create(
            instance::KIND,
            Resource {
                id: account.new_id("i"),
                state: "pending".into(),
                facts: Facts::Instance {
                    image: None,
                    evidence: Box::new(InstanceEvidence {
                        private_ip: Some("10.0.0.1".into()),
                        ..InstanceEvidence::default()
                    }),
                },
                tags,
                uses: uses.clone(),
                ..Resource::default()
            },
            15,
        );
        let attached = Resource {
            id: account.new_id("eni"),
            state: "in-use".into(),
            uses,
            used_by: vec![own.clone()],
            ephemeral: true,
            ..Resource::default()
        };
        let attached = self.create(network_interface::KIND, attached, 0);
        account.takes.borrow_mut().extend([own.clone(), attached].map(|own| (own, seconds(1 + network.up_to(20)))));
        if self.deaths.get() > 0 && network.chance(0.3) {
            self.deaths.set(self.deaths.get() - 1);
            account.remove(&own, network.later(0, 10));
        } else {
            account.change(&own, network.later(1, 20), |thing| thing.state = "running".into());
        }
        self.launched.borrow_mut().push((own.clone(), request.market));
        own.id
    }

    fn fill(&self, request: &FleetRequest) -> CallResult<FleetReply> {
        let network = &self.account.network;
        let Some(template) = self.account.get(&launch_template::KIND.id(request.template)) else {
            return refusal(400, "InvalidLaunchTemplateId.NotFound", "");
        };
        let lacks_group = self.group_of(&template).is_some_and(|group| self.account.get(&group).is_none());
        let (count, code) = match self.supply.get() {
            _ if lacks_group => (0, "InvalidGroup.NotFound"),
            Supply::Denied if network.chance(0.5) => return refusal(403, "UnauthorizedOperation", ""),
            Supply::Denied => (0, "AuthFailure.ServiceLinkedRoleCreationNotPermitted"),
            Supply::Scarce => {
                let least = u32::from(self.was_empty.get());
                (
                    least.max(network.up_to(request.count.into()) as u32),
                    network.pick(&["InsufficientInstanceCapacity", "RequestLimitExceeded", "InvalidGroup.NotFound"]),
                )
            }
            Supply::SpotEndsAt(most) if request.market == Market::Spot => {
                (request.count.min(most.saturating_sub(self.launched.borrow().len() as u32)), "UnfulfillableCapacity")
            }
            Supply::NoSpotFleets { refuses_call } if request.market == Market::Spot => {
                if refuses_call {
                    return refusal(400, "MaxFleetCountExceeded", "");
                }
                (0, "MaxFleetCountExceeded")
            }
            _ => (request.count, "InvalidFleetConfiguration"),
        };
        self.was_empty.set(count == 0);
        let instances = (0..count).map(|_| self.start_instance(request, &template)).collect();
        assert!(
            self.live(request.launch, Instant::now()).len() as u32 <= request.spec.count,
            "more instances are live than were asked for"
        );
        Ok(FleetReply { instances, errors: vec![error("InvalidFleetConfiguration"), error(code)] })
    }
}

pub struct Client(pub Rc<Exchange>, pub Wire);

#[async_trait(?Send)]
impl Fleets for Client {
    async fn subnets(&self, ids: &BTreeSet<String>) -> CallResult<Vec<Subnet>> {
        self.1
            .read("subnets", |_| {
                Ok(ids.iter().map(|id| Subnet { id: id.clone(), vpc: "vpc-1".into(), zone: "a".into() }).collect())
            })
            .await
    }

    async fn root_device(&self, _: &str) -> CallResult<Option<String>> {
        self.1.read("image", |_| Ok(Some("/dev/xvda".into()))).await
    }

    async fn create_group(&self, _: &Permit, name: &str, _: &str, tags: &Tags) -> CallResult<String> {
        self.1
            .write("create group", || {
                self.0.create_named(security_group::KIND, name, tags, "InvalidGroup.Duplicate").map(|own| own.id)
            })
            .await
    }

    async fn authorize(&self, _: &Permit, id: &str, _: &BTreeSet<Allow>) -> CallResult<()> {
        let own = security_group::KIND.id(id);
        let serve = || match self.0.account.get(&own).map(|_| self.0.opened.borrow_mut().insert(own.clone())) {
            None => refusal(400, "InvalidGroup.NotFound", ""),
            Some(false) => refusal(400, "InvalidPermission.Duplicate", ""),
            Some(true) => Ok(()),
        };
        self.1.write("authorize", serve).await
    }

    async fn create_template(&self, _: &Permit, new: &NewTemplate<'_>) -> CallResult<Resource> {
        let serve = || {
            let own = self.0.create_named(
                launch_template::KIND,
                new.name,
                new.tags,
                "InvalidLaunchTemplateName.AlreadyExistsException",
            )?;
            assert_eq!(new.temporary_group.is_some(), new.spec.temporary_group.is_some());
            self.0.groups.borrow_mut().extend(new.temporary_group.map(|group| (own.id.clone(), group.into())));
            Ok(self.0.account.get(&own).unwrap())
        };
        self.1.write("create template", serve).await.inspect(|_| self.note_owner())
    }

    async fn create_fleet(&self, _: &Permit, request: &FleetRequest<'_>) -> CallResult<FleetReply> {
        self.note_owner();
        let body = (request.market, request.count);
        let serve = || {
            self.0.requests.set(self.0.requests.get() + 1);
            if let Some((first, reply)) = self.0.replies.borrow().get(request.token) {
                return if *first == body {
                    Ok(reply.clone())
                } else {
                    refusal(400, "IdempotentParameterMismatch", "")
                };
            }
            self.0
                .fill(request)
                .inspect(|reply| drop(self.0.replies.borrow_mut().insert(request.token.into(), (body, reply.clone()))))
        };
        self.1.write(("fleet", request.token, body), serve).await
    }
}

impl Client {
    fn note_owner(&self) {
        self.0.owners.borrow_mut().insert(self.1.0.number);
    }

    async fn running(&self, call: &str, ids: &[String]) -> CallResult<Page<String>> {
        let runs = |id: &&String| {
            self.0.account.get(&instance::KIND.id((*id).clone())).is_some_and(|it| it.state == "running")
        };
        self.1.read(call, |_| Ok(Page::new(ids.iter().filter(runs).cloned(), None))).await
    }
}

#[async_trait(?Send)]
impl Probes for Client {
    async fn healthy(&self, ids: &[String], _: Option<String>) -> CallResult<Page<String>> {
        self.running("DescribeInstanceStatus", ids).await
    }

    async fn online(&self, ids: &[String], _: Option<String>) -> CallResult<Page<String>> {
        self.running("DescribeInstanceInformation", ids).await
    }

    async fn accepts(&self, _: SocketAddr) -> bool {
        self.0.account.network.chance(0.5)
    }
}
