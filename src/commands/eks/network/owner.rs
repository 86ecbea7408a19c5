//! A VPC as an owner: all in it that is only network goes, and then the VPC itself or the stack that holds it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use futures::future::try_join_all;

use super::census::{self, Surroundings, User};
use super::claims::{Claims, LAST_ROUND, STAGES};
use crate::commands::eks::Options;
use crate::commands::eks::interface_users::OF_ENDPOINT;
use crate::commands::eks::siblings::Deletions;
use crate::commands::eks::stacks::{Attempts, StackSearch, holders};
use crate::commands::eks::subject::{LONGEST_STALE, Subject};
use crate::commands::eks::teardown_tag::TeardownTags;
use crate::engine::{GraceTimer, Mode, Stop};
use crate::model::{Kind, Problem, Ref, Target, VpcIds, Within};
use crate::resources::{
    Phase, Query, Resource, ResourceType, address, internet_gateway, nat_gateway, network_interface, security_group,
    stack, subnet, vpc, vpc_endpoint,
};
use crate::teardown::{Claim, Finder, Found, Inventory, Owner, Stage, blocked_by, remove};

/// These lose their link to the VPC half-way, or are what a rerun starts from.
static TAGGED: [&ResourceType; 3] = [&vpc::TYPE, &internet_gateway::TYPE, &address::TYPE];

fn network_types() -> impl Iterator<Item = &'static ResourceType> {
    STAGES.iter().filter_map(|stage| stage.of).filter(|of| of.kind != stack::KIND)
}

/// The stack that holds a VPC.
pub struct Holder {
    pub search: Rc<StackSearch>,
    pub stack: String,
}

pub struct Network<'a> {
    finder: Finder,
    inventory: Inventory,
    subject: &'a Subject,
    holder: Option<Holder>,
    lifts_protection: bool,
    /// The VPC was not there to be checked, so nothing in it may be deleted.
    expects_nothing: bool,
    of_cluster: RefCell<Deletions>,
    claims: RefCell<Claims>,
    /// The other users that the latest whole search showed.
    tenants: RefCell<Vec<String>>,
    tenants_shown: RefCell<GraceTimer>,
    /// An interface that is still to go by itself. Nothing is touched until then, as it might prove to be a tenant's.
    lingering: RefCell<Option<String>>,
    untagged: RefCell<BTreeSet<Ref>>,
    attempts: Attempts,
}

impl<'a> Network<'a> {
    pub fn new(
        finder: Finder,
        subject: &'a Subject,
        vpc: &str,
        tags: TeardownTags,
        holder: Option<Holder>,
        options: &Options,
    ) -> Self {
        let inventory = Inventory::new(&finder.run, vpc, 0, &[]);
        STAGES
            .iter()
            .filter_map(|stage| stage.of)
            .filter(|of| !options.keep.contains(&of.kind))
            .for_each(|of| inventory.expect_planned(of));
        let keeps_addresses = options.keep.contains(&address::KIND);
        let claims = RefCell::new(Claims { vpc: vpc.into(), tags, keeps_addresses, ..Claims::default() });
        let (tenants, tenants_shown, lingering, untagged, attempts) = Default::default();
        Self {
            finder,
            inventory,
            subject,
            holder,
            lifts_protection: options.disable_protection,
            expects_nothing: false,
            of_cluster: RefCell::default(),
            claims,
            tenants,
            tenants_shown,
            lingering,
            untagged,
            attempts,
        }
    }

    pub fn expecting_nothing(self, expects_nothing: bool) -> Self {
        self.claims.borrow_mut().undated = expects_nothing.then(|| self.subject.arn.clone());
        Self { expects_nothing, ..self }
    }

    /// An address and a detached gateway outlast their VPC.
    fn shows_vpc(&self) -> bool {
        let mut is_shown = false;
        self.inventory.for_each_open(|kind, _, resource, _| {
            is_shown |= resource.vpc.is_some() || ![address::KIND, internet_gateway::KIND, stack::KIND].contains(&kind);
        });
        is_shown
    }

    fn is_clear(&self) -> bool {
        self.tenants.borrow().is_empty() && self.lingering.borrow().is_none()
    }

    pub fn vpc(&self) -> &str {
        &self.inventory.owner
    }

    /// Says what is no tenant and has no row here, because the cluster or one of its stacks takes it along.
    pub fn leave_to_others(&self, deletions: Deletions) {
        self.of_cluster.replace(deletions);
        let mut claims = self.claims.borrow_mut();
        claims.holders.clear();
        claims.in_last_stack =
            self.holder.iter().flat_map(|holder| holder.search.held(&holder.stack)).map(|held| held.label).collect();
    }

    fn within(&self) -> Within {
        VpcIds::new([self.vpc().into()]).map_or(Within::WholeRegion, Within::Vpcs)
    }

    fn last(&self) -> Target {
        match &self.holder {
            Some(holder) => self.inventory.target(&stack::TYPE, &holder.stack),
            None => self.inventory.target(&vpc::TYPE, self.vpc()),
        }
    }

    async fn list(&self, of: &'static ResourceType) -> Result<Vec<Resource>, Stop> {
        self.finder.search(of, &Query::In(self.within()), &self.inventory.open(of.kind)).await
    }

    fn hold_back(&self, phase: Phase) -> Phase {
        let cause = self.tenants.borrow().first().or(self.lingering.borrow().as_ref()).cloned();
        match (cause, &phase) {
            (Some(user), Phase::Ready | Phase::Failed | Phase::Held(_)) => {
                Phase::Later(format!("{user} to leave the VPC"))
            }
            _ => phase,
        }
    }

    fn take_in(&self, of: &'static ResourceType, resources: Vec<Resource>) {
        let claims = self.claims.borrow();
        let judge = |resource: Resource| {
            let (claim, phase) =
                (claims.claim(of.kind, &resource), claims.phase(of.kind, &resource, (of.phase)(&resource)));
            if matches!(claim, Claim::Ours(_))
                && TAGGED.iter().any(|tagged| tagged.kind == of.kind)
                && !claims.tags.are_on(&resource)
            {
                self.untagged.borrow_mut().insert((of.kind, resource.id.clone()));
            }
            Found { resource, claim, phase: self.hold_back(phase) }
        };
        self.inventory.record(of, resources.into_iter().map(judge).collect());
    }

    async fn survey_network(&self) -> Result<(), Stop> {
        let within = self.within();
        let listings =
            try_join_all(network_types().map(async |of| self.list(of).await.map(|listed| (of.kind, listed))));
        let (listings, users) =
            tokio::try_join!(biased; listings, census::search_users(&self.finder, self.subject, &within))?;
        let mut listings = BTreeMap::from_iter(listings);
        let mut deletions = self.subject.siblings.of_others(&self.subject.name);
        deletions.extend(&self.of_cluster.borrow());
        self.claims.borrow_mut().going = deletions.going;
        self.claims.borrow_mut().in_stacks = deletions.in_stacks;
        self.find_holders(security_group::KIND, &listings).await?;
        self.count_users(&listings, &users);
        self.find_holders(address::KIND, &listings).await?;
        network_types().for_each(|of| self.take_in(of, listings.remove(&of.kind).unwrap_or_default()));
        Ok(())
    }

    /// Asks which foreign stack holds each that would go. A group has its stack's tag, and an old address may have none.
    async fn find_holders(&self, kind: Kind, listings: &BTreeMap<Kind, Vec<Resource>>) -> Result<(), Stop> {
        let mut by_stack = BTreeMap::new();
        for resource in listings.get(&kind).into_iter().flatten() {
            let is_known = self.claims.borrow().holders.contains_key(&resource.id);
            if is_known || !matches!(self.claims.borrow().claim(kind, resource), Claim::Ours(_)) {
                continue;
            }
            let holder = match resource.tag(stack::ID_TAG) {
                Some(id) if let Some(known) = by_stack.get(id) => Option::clone(known),
                Some(id) => by_stack.entry(id).or_insert(holders::if_standing(&self.finder, id).await?).clone(),
                None if kind == address::KIND && !resource.label.is_empty() => {
                    holders::holder_of(&self.finder, &resource.label).await?
                }
                None => None,
            };
            self.claims.borrow_mut().holders.insert(resource.id.clone(), holder);
        }
        Ok(())
    }

    async fn survey_stack(&self) -> Result<(), Stop> {
        let ids = self.holder.iter().map(|holder| holder.stack.clone());
        let Some(Holder { search, stack }) = &self.holder else { return Ok(()) };
        let found = search.survey(ids, Some(stack)).await?;
        self.inventory.record(
            &stack::TYPE,
            found.into_iter().map(|found| Found { phase: self.hold_back(found.phase), ..found }).collect(),
        );
        Ok(())
    }

    fn count_users(&self, listings: &BTreeMap<Kind, Vec<Resource>>, users: &[(Kind, Resource)]) {
        let mut claims = self.claims.borrow_mut();
        let here = |kind| {
            listings.get(&kind).into_iter().flatten().filter(|resource| resource.vpc.as_deref() == Some(self.vpc()))
        };
        let live = |of: &'static ResourceType| {
            here(of.kind).filter(move |resource| !matches!((of.phase)(resource), Phase::Gone))
        };
        let around = Surroundings {
            vpc: self.vpc(),
            cluster: &self.subject.name,
            account: self.finder.run.state.account.borrow().clone(),
            going: &claims.going,
            in_stacks: &claims.in_stacks,
            stack_attaches_vpn: self
                .holder
                .as_ref()
                .is_some_and(|holder| holder.search.attaches_vpn(&holder.stack, here(internet_gateway::KIND).count())),
            groups: here(security_group::KIND).map(|group| &group.id).collect(),
            gateways: live(&nat_gateway::TYPE).chain(live(&vpc_endpoint::TYPE)).collect(),
            subnets: here(subnet::KIND).map(|subnet| &subnet.id).collect(),
        };
        let (mut tenants, mut lingering, mut loose) =
            (BTreeSet::from_iter(around.tenants_among(users)), None, BTreeSet::new());
        for interface in here(network_interface::KIND) {
            match around.user_of(interface) {
                User::Network => {}
                User::Leaving => lingering = Some(network_interface::describe(interface)),
                User::Loose => loose.extend([interface.id.clone()]),
                User::Tenant(name) => tenants.extend([name]),
            }
        }
        tenants.extend(
            here(security_group::KIND)
                .filter(|group| around.is_another_accounts(group))
                .map(|group| format!("another account: {}", group.id)),
        );
        for group in here(security_group::KIND).filter(|group| !claims.is_in_stack(security_group::KIND, group)) {
            let stack = claims.holders.get(&group.id).and_then(Option::as_ref);
            tenants.extend(stack.map(|stack| format!("the stack {stack}: {}", group.id)));
        }
        let pending = self.subject.siblings.pending(&self.subject.name);
        let mut present =
            here(security_group::KIND).chain(users.iter().map(|(_, user)| user).filter(|user| around.holds(user)));
        let lingering =
            lingering.or(present.find(|resource| pending.has(&resource.id)).map(|resource| resource.id.clone()));
        let in_last_stack = around.gateways.iter().filter(|gateway| claims.in_last_stack.contains(&gateway.id));
        let lasting: Vec<_> = in_last_stack.flat_map(|gateway| &gateway.members).map(|(_, id)| id).collect();
        claims.used_by_last_stack = here(network_interface::KIND)
            .filter(|its| lasting.contains(&&its.id))
            .flat_map(|its| its.uses.clone())
            .collect();
        let is_to_go = |group: &&Resource| {
            group.label != "default" && !claims.going.contains(&(security_group::KIND, group.id.clone()))
        };
        let groups: Vec<_> = here(security_group::KIND).filter(is_to_go).map(|group| group.id.clone()).collect();
        claims.groups.extend(groups);
        claims.loose_interfaces = loose;
        // An address of a gateway that was deleted earlier may have been kept on purpose.
        claims.of_gateways.extend(live(&nat_gateway::TYPE).flat_map(|gateway| &gateway.uses).cloned());
        claims.of_gateways.extend(here(nat_gateway::KIND).flat_map(|gateway| &gateway.members).cloned());
        if tenants.is_empty() {
            self.tenants_shown.take();
        }
        self.tenants.replace(tenants.into_iter().collect());
        self.lingering.replace(lingering);
    }

    fn in_use(&self) -> Option<Problem> {
        let tenants = self.tenants.borrow();
        let message =
            format!("{} is also used by {}, so no part of its network is deleted.", self.vpc(), tenants.join("; "));
        (!tenants.is_empty() && self.inventory.has_work())
            .then(|| Problem::failed("VpcInUse", message, "Move or delete those, then run it again.").retryable())
    }

    pub fn is_in_use(&self) -> bool {
        !self.tenants.borrow().is_empty()
    }

    pub fn warn_if_in_use(&self) {
        if let Some(problem) = self.in_use() {
            self.finder.run.state.warn(&problem.code, problem.message);
        }
    }

    /// Removes the endpoints and loose interfaces ahead of the cluster's security groups, as `users` are among them
    /// and hold one. Returns the ids of the users that will stay.
    pub async fn release_groups(&self, users: Vec<Resource>) -> Result<Vec<String>, Stop> {
        self.survey_all().await?;
        self.review();
        let stays = |user: &Resource| {
            let claims = self.claims.borrow();
            let owner = user.label.strip_prefix(OF_ENDPOINT).unwrap_or(&user.id);
            self.inventory.any_failure().is_some() || claims.in_stacks.contains(owner)
        };
        if !users.iter().all(stays) {
            self.tag_for_rerun().await?;
            remove(self, &vpc_endpoint::TYPE).await?;
            remove(self, &network_interface::TYPE).await?;
        }
        Ok(users.into_iter().filter(stays).map(|user| user.id).collect())
    }

    /// After a whole search, a VPC with no row is one that it did not show.
    pub fn confirm_if_gone(&self) {
        if self.holder.is_none() && self.inventory.find(|row| row.kind == vpc::KIND).is_none() {
            self.last().saw("gone");
            self.last().confirm();
        }
    }

    pub fn refuse_if_in_use(&self) {
        let Some(problem) = self.in_use() else { return };
        let last = self.last();
        last.fail(problem);
        last.read(|row| (row.kind, row.id.clone()))
            .into_iter()
            .for_each(|cause| self.inventory.for_each_open(|_, target, _, _| target.fail(blocked_by(&cause))));
    }

    pub async fn tag_for_rerun(&self) -> Result<(), Stop> {
        // Without its VPC, what is left has been found by the tag that it has.
        let Some(part) = self.inventory.part().filter(|_| !self.expects_nothing) else { return Ok(()) };
        let tags = self.claims.borrow().tags.clone();
        for of in TAGGED {
            let ids = self
                .inventory
                .open(of.kind)
                .into_iter()
                .filter(|id| self.untagged.borrow().contains(&(of.kind, id.clone())));
            let permitted: Vec<_> = ids.filter_map(|id| Some((part.permit_tag(of.kind, &id)?, id))).collect();
            tags.write(&self.finder, of, &permitted).await?;
        }
        self.untagged.take();
        Ok(())
    }
}

impl Owner for Network<'_> {
    fn finder(&self) -> &Finder {
        &self.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn stages(&self) -> &[Stage] {
        &STAGES
    }

    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        if of.kind == stack::KIND {
            self.survey_stack().await
        } else {
            self.list(of).await.map(|listed| self.take_in(of, listed))
        }
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        let (run, mut shown) = (&self.finder.run, GraceTimer::default());
        self.survey_network().await?;
        // A stale read may show a network that has only just gone.
        while self.expects_nothing && self.shows_vpc() {
            if shown.extend() >= run.affordable(run.grace.min(LONGEST_STALE)) {
                let message = format!("One search did not show {}, and later ones show its network.", self.vpc());
                return Err(Problem::failed("VpcReappeared", message, "Run it again.").retryable().into());
            }
            run.pause(Duration::from_secs(1)).await?;
            self.survey_network().await?;
        }
        self.survey_stack().await
    }

    fn review(&self) {
        let run = &self.finder.run;
        self.attempts.review(&self.inventory);
        // A user that has just gone may still show in a stale read.
        let has_lasted = || self.tenants_shown.borrow_mut().extend() >= run.affordable(run.grace.min(LONGEST_STALE));
        if run.mode == Mode::Apply && self.in_use().is_some() && has_lasted() {
            self.refuse_if_in_use();
        }
    }

    async fn check_identity(&self) -> Result<(), Stop> {
        self.subject.check_is_gone(&self.finder).await
    }

    async fn begin_round(&self, round: u8) -> Result<(), Stop> {
        self.attempts.begin_round(&self.inventory, round == LAST_ROUND && self.is_clear());
        self.tag_for_rerun().await
    }

    fn lifts_protection(&self) -> bool {
        self.lifts_protection && self.is_clear()
    }
}
