//! A VPC as an owner: all in it that is only network goes, and then the VPC itself or the stack that holds it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::try_join_all;

use super::census;
use super::claims::{Claims, EARLY_STAGES, FIRST_ROUND, STAGES, types};
use super::occupancy::{Listings, Occupancy, Snapshot};
use crate::commands::eks::Options;
use crate::commands::eks::stacks::{StackSearch, Survey, holders};
use crate::commands::eks::subject::Subject;
use crate::commands::eks::teardown_tag::TeardownTags;
use crate::engine::{GraceTimer, Run, Stop};
use crate::model::{Code, Kind, Problem, ResourceId, Within};
use crate::resources::{Phase, Query, Resource, ResourceType, address, internet_gateway, security_group, stack, vpc};
use crate::teardown::{Context, Finder, Findings, Focus, Found, Owner, Ruling, Setup, Stage, blocked_by};

/// These lose their link to the VPC half-way, or are what a rerun starts from.
static TAGGED: [&ResourceType; 3] = [&vpc::TYPE, &internet_gateway::TYPE, &address::TYPE];

/// The stack that holds a VPC.
pub struct Holder<'a> {
    pub search: Rc<StackSearch<'a>>,
    pub stack: String,
}

pub struct Network<'a> {
    pub vpc: String,
    subject: &'a Subject,
    options: &'a Options,
    holder: Option<Holder<'a>>,
    /// The VPC was not there to be checked, so nothing in it may be deleted.
    expects_nothing: bool,
    memory: RefCell<NetworkSurvey>,
}

#[derive(Default)]
struct NetworkSurvey {
    claims: Claims,
    occupancy: Occupancy,
    tenants_shown: GraceTimer,
    untagged: BTreeSet<ResourceId>,
    /// Whether a search has been made since the cluster and its other stacks went.
    has_had_turn: bool,
}

/// An address and a detached gateway outlast their VPC.
fn shows_vpc(findings: &Findings) -> bool {
    findings
        .to_go()
        .any(|(of, it)| it.resource.vpc.is_some() || ![address::KIND, internet_gateway::KIND].contains(&of.kind))
}

impl<'a> Network<'a> {
    pub fn new(
        subject: &'a Subject,
        options: &'a Options,
        vpc: &str,
        tags: TeardownTags,
        holder: Option<Holder<'a>>,
        expects_nothing: bool,
    ) -> Self {
        let claims = Claims {
            vpc: vpc.into(),
            tags,
            undated: expects_nothing.then(|| subject.arn.clone()),
            keeps_addresses: options.keep.contains(&address::KIND),
            ..Claims::default()
        };
        let memory = RefCell::new(NetworkSurvey { claims, ..NetworkSurvey::default() });
        Self { vpc: vpc.into(), subject, options, holder, expects_nothing, memory }
    }

    /// As of the latest whole search.
    pub fn in_use(&self) -> Option<Problem> {
        let tenants = self.memory.borrow().occupancy.tenants.join("; ");
        let message = format!("{} is also used by {tenants}, so no part of its network is deleted.", self.vpc);
        (!tenants.is_empty())
            .then(|| Problem::failed(Code::VpcInUse, message, "Move or delete those, then run it again.").retryable())
    }

    fn within(&self) -> Within {
        Within::vpcs([self.vpc.clone()])
    }

    async fn list(&self, of: &'static ResourceType, context: Context<'_>) -> Result<Vec<Resource>, Stop> {
        context.finder.search(of, &Query::In(self.within()), &context.inventory.open(of.kind)).await
    }

    fn hold_back(&self, found: Found) -> Found {
        match (self.memory.borrow().occupancy.first_user(), &found.phase) {
            (Some(user), Phase::Ready | Phase::Failed | Phase::Held(_)) => {
                Found { phase: Phase::Later(format!("{user} to leave the VPC")), ..found }
            }
            _ => found,
        }
    }

    fn judge(&self, of: &'static ResourceType, resources: Vec<Resource>) -> Vec<Found> {
        let judge = |resource: Resource| {
            let NetworkSurvey { claims, untagged, .. } = &mut *self.memory.borrow_mut();
            let claim = claims.claim(of.kind, &resource);
            let phase = claims.phase(of.kind, &resource, (of.phase)(&resource));
            let needs_tag = claim.is_ours() && TAGGED.iter().any(|tagged| tagged.kind == of.kind);
            if needs_tag && !claims.tags.are_on(&resource) {
                untagged.insert(of.kind.id(&resource.id));
            }
            Found { resource, claim, phase }
        };
        resources.into_iter().map(judge).map(|found| self.hold_back(found)).collect()
    }

    async fn search_network(&self, context: Context<'_>) -> Result<Findings, Stop> {
        let finder = context.finder;
        let within = self.within();
        let listings =
            try_join_all(types().map(async |of| self.list(of, context).await.map(|listed| (of.kind, listed))));
        let (listings, users) =
            tokio::try_join!(biased; listings, census::search_users(finder, self.subject, &within))?;
        let mut listings = BTreeMap::from_iter(listings);
        let deletions = context.own_deletions().with(&context.others_deletions());
        self.memory.borrow_mut().claims.going = deletions.going;
        self.memory.borrow_mut().claims.in_stacks = deletions.in_stacks;
        self.find_holders(finder, security_group::KIND, &listings).await?;
        let gateways = listings.get(&internet_gateway::KIND).into_iter().flatten();
        let gateways = gateways.filter(|gateway| gateway.vpc.as_ref() == Some(&self.vpc)).count();
        let seen = Snapshot {
            vpc: &self.vpc,
            cluster: &self.subject.name,
            account: finder.run.state.account.borrow().clone(),
            listings: &listings,
            users: &users,
            stack_attaches_vpn: self.holder.as_ref().is_some_and(|it| it.search.attaches_vpn(&it.stack, gateways)),
            pending: context.others_pending(),
        };
        let occupancy = Occupancy::of(seen, &mut self.memory.borrow_mut().claims);
        self.memory.borrow_mut().occupancy = occupancy;
        self.find_holders(finder, address::KIND, &listings).await?;
        let searches = types().map(|of| (of, self.judge(of, listings.remove(&of.kind).unwrap_or_default()))).collect();
        Ok(Findings { searches, ..Findings::default() })
    }

    /// Asks which foreign stack holds each that would go. A group has its stack's tag, and an old address may have none.
    async fn find_holders(&self, finder: &Finder, kind: Kind, listings: &Listings) -> Result<(), Stop> {
        let mut by_stack = BTreeMap::new();
        for resource in listings.get(&kind).into_iter().flatten() {
            let is_known = self.memory.borrow().claims.holders.contains_key(&resource.id);
            if is_known || !self.memory.borrow().claims.claim(kind, resource).is_ours() {
                continue;
            }
            let holder = match resource.tag(stack::ID_TAG) {
                Some(id) if let Some(known) = by_stack.get(id) => Option::clone(known),
                Some(id) => by_stack.entry(id).or_insert(holders::if_standing(finder, id).await?).clone(),
                None if kind == address::KIND && !resource.label.is_empty() => {
                    holders::holder_of(finder, &resource.label).await?
                }
                None => None,
            };
            self.memory.borrow_mut().claims.holders.insert(resource.id.clone(), holder);
        }
        Ok(())
    }

    async fn search_stack(&self, context: Context<'_>) -> Result<Vec<Found>, Stop> {
        let Some(Holder { search, stack }) = &self.holder else { return Ok(Vec::new()) };
        let found = Survey { search, subject: self.subject, context }.stacks([stack.clone()], Some(stack)).await?;
        Ok(found.into_iter().map(|found| self.hold_back(found)).collect())
    }

    async fn search_all(&self, is_own_turn: bool, context: Context<'_>) -> Result<Findings, Stop> {
        let has_had_turn = std::mem::replace(&mut self.memory.borrow_mut().has_had_turn, is_own_turn);
        // The VPC's stack may hold roles.
        if is_own_turn && !has_had_turn && self.holder.is_some() {
            self.subject.forget_role_users().await;
        }
        // Until its own turn, stacks may still come and go.
        if !has_had_turn {
            let claims = &mut self.memory.borrow_mut().claims;
            claims.holders.clear();
            claims.in_last_stack =
                self.holder.iter().flat_map(|it| it.search.held(&it.stack)).map(|held| held.label).collect();
        }
        let run = &context.finder.run;
        let mut shown = GraceTimer::default();
        let mut findings = self.search_network(context).await?;
        while self.expects_nothing && shows_vpc(&findings) {
            if shown.outlasts(run.stale_read_lag()) {
                let message = format!("One search did not show {}, and later ones show its network.", self.vpc);
                return Err(Problem::failed(Code::VpcReappeared, message, "Run it again.").retryable().into());
            }
            run.pause(Duration::from_secs(1)).await?;
            findings = self.search_network(context).await?;
        }
        if self.holder.is_some() {
            findings.searches.push((&stack::TYPE, self.search_stack(context).await?));
        } else if findings
            .searches
            .iter()
            .all(|(of, found)| of.kind != vpc::KIND || found.iter().all(|it| it.resource.id != self.vpc))
        {
            findings.rule(&vpc::TYPE, &self.vpc, Ruling::Gone(Some("gone")));
        }
        Ok(findings)
    }

    /// A user that has just gone may still show in a stale read, so it must have lasted, unless `is_certain`.
    fn refuse_if_in_use(&self, run: &Run, is_certain: bool, findings: &mut Findings) {
        let Some(problem) = self.in_use() else {
            return self.memory.borrow_mut().tenants_shown = GraceTimer::default();
        };
        if is_certain || self.memory.borrow_mut().tenants_shown.outlasts(run.stale_read_lag()) {
            let last = self.holder.as_ref().map_or(vpc::KIND.id(&self.vpc), |it| stack::KIND.id(&it.stack));
            findings.refuse(|_, found| {
                Some(if found.resource.id == last.id { problem.clone() } else { blocked_by(&last) })
            });
        }
    }
}

#[async_trait(?Send)]
impl Owner for Network<'_> {
    fn setup(&self) -> Setup {
        let mut setup = Setup { lifts_protection: self.options.disable_protection, ..Setup::new(&self.vpc, &STAGES) };
        setup.planned.retain(|of| !self.options.keep.contains(&of.kind));
        setup.stages.splice(..0, EARLY_STAGES);
        setup
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        let round = match focus {
            Focus::Stage(Stage { of, .. }) | Focus::Overdue(Stage { of, .. }) => {
                let found = if of.kind == stack::KIND {
                    self.search_stack(context).await?
                } else {
                    self.judge(of, self.list(of, context).await?)
                };
                return Ok(Findings::of(of, found));
            }
            Focus::Ahead => return self.search_all(false, context).await,
            Focus::Whole(round) => round,
        };
        // A tenant may be why a security group of the cluster has failed.
        let is_group_in_use = context.principal().first_failure(security_group::KIND).is_some();
        if round < FIRST_ROUND && !is_group_in_use && !context.own_deletions().is_held_up {
            return Ok(Findings::default());
        }
        let mut findings = self.search_all(round >= FIRST_ROUND, context).await?;
        self.refuse_if_in_use(&context.finder.run, is_group_in_use, &mut findings);
        Ok(findings)
    }

    fn time_for(&self, stage: &Stage, context: Context<'_>) -> Option<Duration> {
        let is_needed_early = || context.own_deletions().is_held_up && context.inventory.any_failure().is_none();
        let is_clear = self.memory.borrow().occupancy.first_user().is_none();
        (is_clear && (stage.round >= FIRST_ROUND || is_needed_early())).then_some(Duration::MAX)
    }

    async fn before_round(&self, _: u8, Context { finder, inventory, .. }: Context<'_>) -> Result<(), Stop> {
        // Without its VPC, what is left has been found by the tag that it has.
        for of in TAGGED.into_iter().filter(|_| !self.expects_nothing) {
            let mut ids = inventory.open(of.kind);
            ids.retain(|id| self.memory.borrow().untagged.contains(&of.kind.id(id)));
            let permitted =
                Vec::from_iter(ids.into_iter().filter_map(|id| Some((inventory.permit_tag(of.kind, &id)?, id))));
            let tags = self.memory.borrow().claims.tags.clone();
            tags.write(finder, of, &permitted).await?;
        }
        self.memory.borrow_mut().untagged.clear();
        Ok(())
    }

    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        self.subject.check_is_gone(context.finder).await
    }
}
