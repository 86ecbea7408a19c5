//! The goal: nothing carries the launch's tag any more.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use futures::future::join_all;

use super::marks;
use crate::engine::{Ask, Goal, Mode, Next, Run, Stop, Verdict};
use crate::model::Problem;
use crate::resources::{
    Connect, Phase, Query, Resource, ResourceType, instance, launch_template, network_interface, security_group,
};
use crate::teardown::{Claim, Finder, Found, Inventory, Owner, blocked_by, protected, remove};

/// In the order in which they go.
static TYPES: [&ResourceType; 3] = [&instance::TYPE, &launch_template::TYPE, &security_group::TYPE];

/// Templates are searched first. One is deleted only after its instances are searchable, so if it is gone, the next
/// search finds them all.
static SEARCHED: [&ResourceType; 3] = [&launch_template::TYPE, &instance::TYPE, &security_group::TYPE];

/// What a launch that cannot be filled knows of itself, which searches may not show yet.
pub struct Rollback {
    pub template: Option<String>,
    pub group: Option<String>,
    pub instances: Vec<String>,
    pub highest_attempt: u32,
    pub had_instances: bool,
}

enum Occasion {
    Named,
    Expired,
    Rollback(Rollback),
}

struct Teardown<'a> {
    finder: Finder<'a>,
    inventory: Inventory<'a>,
    name: &'a str,
    occasion: Occasion,
    /// Whether the group's deletion has been tried, after which what holds it is worth naming.
    tried_group: Cell<bool>,
    /// What a rollback has made itself, and no search has shown yet.
    unseen: RefCell<Vec<String>>,
}

pub async fn teardown(run: &Run, cloud: &dyn Connect, name: &str) -> Result<(), Stop> {
    let teardown = Teardown::new(run, cloud, name, Occasion::Named);
    teardown.finish().await?;
    if teardown.inventory.is_empty() {
        run.state
            .warn("NothingFound", format!("Nothing in {} carries the tag {}={name}.", cloud.region(), marks::LAUNCH));
    }
    Ok(())
}

pub async fn teardown_expired(run: &Run, cloud: &dyn Connect) -> Result<(), Stop> {
    let (finder, tagged) =
        (Finder::new(run, cloud), Query::Tagged { keys: vec![marks::LAUNCH.into()], vpcs: Vec::new() });
    let mut all_expired = BTreeMap::new();
    for of in SEARCHED {
        for resource in finder
            .search(of, &tagged, &[])
            .await?
            .iter()
            .filter(|resource| !matches!((of.phase)(resource), Phase::Gone))
        {
            let Some(name) = resource.tag(marks::LAUNCH).filter(|name| marks::check_name(name).is_ok()) else {
                continue;
            };
            *all_expired.entry(name.to_owned()).or_insert(true) &= marks::has_expired(resource, run.clock.now());
        }
    }
    all_expired.retain(|_, expired| *expired);
    let launches: Vec<_> = all_expired.keys().map(|name| Teardown::new(run, cloud, name, Occasion::Expired)).collect();
    if launches.is_empty() {
        run.state.warn("NothingFound", format!("No launch in {} is past its --ttl.", cloud.region()));
    } else if run.mode == Mode::Apply {
        for launch in &launches {
            launch.survey_all().await?;
        }
        let question =
            format!("Tear down {} expired launch{}", launches.len(), if launches.len() == 1 { "" } else { "es" });
        run.agree_on_plan(vec![Ask::YesOrNo(&question)]).await?;
    }
    join_all(launches.iter().map(Teardown::finish)).await.into_iter().collect()
}

/// Returns whether everything is gone.
pub async fn roll_back(run: &Run, cloud: &dyn Connect, name: &str, known: Rollback) -> bool {
    let (instances, unseen) = (known.instances.clone(), known.template.iter().chain(&known.group).cloned().collect());
    let teardown =
        Teardown { unseen: RefCell::new(unseen), ..Teardown::new(run, cloud, name, Occasion::Rollback(known)) };
    instances.iter().for_each(|id| drop(teardown.inventory.target(&instance::TYPE, id)));
    teardown.finish().await.is_ok() && !teardown.has_failed()
}

impl<'a> Teardown<'a> {
    fn new(run: &'a Run, cloud: &'a dyn Connect, name: &'a str, occasion: Occasion) -> Self {
        let (finder, inventory) = (Finder::new(run, cloud), Inventory::new(run, cloud.region(), name));
        Self { finder, inventory, name, occasion, tried_group: Cell::default(), unseen: RefCell::default() }
    }

    fn has_failed(&self) -> bool {
        TYPES.iter().any(|of| self.inventory.first_failure(of.name).is_some())
    }

    async fn finish(&self) -> Result<(), Stop> {
        let run = self.finder.run;
        let outcome = run.converge(&mut &*self).await;
        let failure = TYPES.iter().find_map(|of| self.inventory.first_failure(of.name));
        self.inventory.for_each_open(|target, resource, _| match (&outcome, &failure) {
            (Err(stop), _) => run.give_up(target, stop),
            (Ok(()), Some(failure)) => target.fail(blocked_by(failure)),
            (Ok(()), None) if resource.protected == Some(true) => {
                let hint = "Lift it with aws ec2 modify-instance-attribute --no-disable-api-termination, or --no-disable-api-stop.".into();
                target.fail(Problem { hint, ..protected() });
            }
            (Ok(()), None) => target.plan(),
        });
        outcome
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        for of in SEARCHED {
            self.survey(of).await?;
        }
        Ok(())
    }

    fn claim(&self, resource: &Resource) -> Claim {
        match self.occasion {
            _ if resource.tag(marks::LAUNCH) != Some(self.name) => Claim::Foreign,
            Occasion::Expired if !marks::has_expired(resource, self.finder.run.clock.now()) => Claim::Foreign,
            Occasion::Expired => {
                Claim::Ours(format!("expired at {}", resource.tag(marks::EXPIRES).unwrap_or_default()))
            }
            _ => Claim::Ours(format!("tagged {}={}", marks::LAUNCH, self.name)),
        }
    }

    /// While the template stands, a launch cannot start afresh. So it stays until searches can show its instances.
    fn template_phase(&self, template: &Resource) -> Phase {
        let run = self.finder.run;
        let is_empty = matches!(&self.occasion, Occasion::Rollback(known) if !known.had_instances);
        let is_young = marks::last_attempt(template).1.is_some_and(|at| run.clock.since(at) < run.grace);
        if is_young && !is_empty { Phase::Later("--grace to pass, as searches may lag".into()) } else { Phase::Ready }
    }

    /// What uses or names the group. It only serves a message, so a search that is refused names nothing.
    async fn holders(&self, held: &Resource) -> Result<Vec<String>, Stop> {
        let search = async |of, query| match self.finder.search(of, &query, &[]).await {
            Err(stop) if stop.refusal().is_some() => Ok(Vec::new()),
            found => found,
        };
        let interfaces = search(&network_interface::TYPE, Query::UsingGroups(vec![held.id.clone()])).await?;
        let groups = search(&security_group::TYPE, Query::InVpcs(held.vpc.iter().cloned().collect())).await?;
        let rules = groups.iter().flat_map(|other| &other.rules).filter(|rule| rule.names == held.id);
        Ok(interfaces
            .iter()
            .map(network_interface::describe)
            .chain(rules.map(|rule| format!("a rule of {}", rule.holder)))
            .collect())
    }

    /// A rollback deletes what it made by id, whether or not a search shows it yet.
    fn add_unseen(&self, of: &ResourceType, resources: &mut Vec<Resource>) {
        let Occasion::Rollback(known) = &self.occasion else { return };
        let mut unseen = self.unseen.borrow_mut();
        unseen.retain(|id| resources.iter().all(|resource| resource.id != *id));
        let made = [(launch_template::NAME, &known.template), (security_group::NAME, &known.group)]
            .into_iter()
            .find(|(name, _)| *name == of.name);
        if let Some(id) = made
            .and_then(|(_, id)| id.as_ref())
            .filter(|id| unseen.contains(id) && self.inventory.awaits_deletion(of, id))
        {
            let tags = [(marks::LAUNCH.into(), self.name.into())].into();
            resources.push(Resource { id: id.clone(), state: "present".into(), tags, ..Resource::default() });
        }
    }
}

impl Owner for Teardown<'_> {
    fn finder(&self) -> &Finder<'_> {
        &self.finder
    }

    fn inventory(&self) -> &Inventory<'_> {
        &self.inventory
    }

    fn lifts_protection(&self) -> bool {
        false
    }

    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        let mut resources = self
            .finder
            .search(of, &Query::TagIs(marks::LAUNCH, self.name.into()), &self.inventory.open(of.name))
            .await?;
        // A lookup by name does not lag as a search by tag may.
        if of.name == launch_template::NAME && resources.is_empty() {
            resources = self.finder.search(of, &Query::Named(marks::resource_name(self.name)), &[]).await?;
        }
        self.add_unseen(of, &mut resources);
        let mut found = Vec::new();
        for resource in resources {
            let claim = self.claim(&resource);
            let mut phase =
                if of.name == launch_template::NAME { self.template_phase(&resource) } else { (of.phase)(&resource) };
            if of.name == security_group::NAME && self.tried_group.get() && claim != Claim::Foreign {
                let holders = self.holders(&resource).await?;
                if !holders.is_empty() {
                    phase = Phase::Later(format!("{} to let go of it", holders.join(", ")));
                }
            }
            found.push(Found { resource, claim, phase });
        }
        // A real run learns of protection from the refusal, so this read need not be allowed.
        if self.finder.run.mode == Mode::DryRun {
            let to_go =
                found.iter_mut().filter(|found| matches!((&found.claim, &found.phase), (Claim::Ours(_), Phase::Ready)));
            match self.finder.read_protection(of, to_go.map(|found| &mut found.resource)).await {
                Err(stop) if stop.is_denial() => {}
                outcome => outcome?,
            }
        }
        self.inventory.record(of, found);
        Ok(())
    }

    /// A rollback gives way to another process that has got further with the same launch.
    async fn before_writing(&self) -> Result<(), Stop> {
        let Occasion::Rollback(known) = &self.occasion else { return Ok(()) };
        let templates =
            self.finder.search(&launch_template::TYPE, &Query::Named(marks::resource_name(self.name)), &[]).await?;
        let is_theirs = |template: &Resource| {
            known.template.as_ref() != Some(&template.id) || template.tag(marks::REACHED).is_some()
        };
        let went_further = |template: &Resource| {
            marks::last_attempt(template).0 > known.highest_attempt && !self.inventory.has_changed_any()
        };
        if templates.iter().any(|template| is_theirs(template) || went_further(template)) {
            let message = "Another process has taken the launch further, so it was not rolled back.";
            return Err(Problem::failed("LaunchTakenOver", message, "Run the same command again to see its result.")
                .retryable()
                .into());
        }
        Ok(())
    }
}

impl Goal for &Teardown<'_> {
    type Seen = ();
    type Step = &'static ResourceType;

    async fn look(&mut self) -> Result<(), Stop> {
        self.survey_all().await
    }

    /// Each type waits for a whole search that shows those before it gone.
    fn judge(&mut self, (): ()) -> Result<Verdict<&'static ResourceType>, Stop> {
        let next = TYPES
            .into_iter()
            .find(|of| self.inventory.has_open(of.name) || self.inventory.first_failure(of.name).is_some());
        Ok(next.filter(|of| self.inventory.has_open(of.name)).map_or(Verdict::Done, Verdict::Act))
    }

    async fn act(&mut self, of: &'static ResourceType) -> Result<Next, Stop> {
        self.tried_group.set(self.tried_group.get() || of.name == security_group::NAME);
        remove(*self, of).await?;
        Ok(if self.inventory.has_open(of.name) { Next::AfterPause } else { Next::Now })
    }
}
