//! A launch as an owner: all that carries its tag goes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use tokio::time::Instant;

use super::instances::LONGEST_LAG;
use super::{marks, mistakes};
use crate::commands::{Cloud, regions};
use crate::engine::{Mode, Question, Run, Stop};
use crate::model::{Changed, Problem, VpcIds, Within};
use crate::resources::{
    Connect, Phase, Query, Resource, ResourceType, instance, launch_template, network_interface, security_group,
};
use crate::select::{Regions, search_regions};
use crate::teardown::{
    Claim, Finder, Found, Inventory, Owner, Stage, close, plan_side_by_side, protected, tear_down, tear_down_all,
};

/// Each waits for a whole search that shows those before it gone.
static STAGES: [Stage; 3] = [
    Stage::remove(&instance::TYPE, 0),
    Stage::remove(&launch_template::TYPE, 1),
    Stage::remove(&security_group::TYPE, GROUP_ROUND),
];
const GROUP_ROUND: u8 = 2;

/// Templates are searched first. One is deleted only after its instances are searchable, so if it is gone, the next
/// search finds them all.
static SEARCHED: [&ResourceType; 3] = [&launch_template::TYPE, &instance::TYPE, &security_group::TYPE];

/// What a launch knows of itself, which searches may not show yet.
pub struct Known {
    pub template: Option<String>,
    pub group: Option<String>,
    pub instances: Vec<String>,
    pub highest_attempt: u32,
    /// Whether there may be instances besides these, for which searches need time.
    pub may_lack_instances: bool,
    /// The digest of its options.
    pub options: String,
}

enum Occasion {
    Named,
    Expired,
    Rollback(Known),
    /// The end of `ec2 run`.
    Own(Known),
}

impl Occasion {
    fn known(&self) -> Option<&Known> {
        if let Self::Rollback(known) | Self::Own(known) = self { Some(known) } else { None }
    }
}

struct Teardown<'a> {
    finder: Finder,
    inventory: Inventory,
    name: &'a str,
    occasion: Occasion,
    /// Whether the group's deletion has been tried, after which what holds it is worth naming.
    tried_group: Cell<bool>,
    /// What the run has made itself, and no search has shown yet.
    unseen: RefCell<Vec<String>>,
    began: Instant,
}

pub async fn teardown(run: &Run, cloud: Rc<dyn Connect>, name: &str) -> Result<(), Stop> {
    run.check_plan_regions(&[run.region.to_string()])?;
    let teardown = Teardown::new(run, cloud, name, 0, Occasion::Named);
    tear_down(&teardown).await?;
    if teardown.inventory.is_empty() {
        if let Some(why) = mistakes::mistaken_name(name) {
            return Err(Stop::Usage(why));
        }
        run.state.warn("NothingFound", format!("Nothing in {} carries the tag {}={name}.", run.region, marks::LAUNCH));
    }
    Ok(())
}

pub async fn teardown_expired(
    run: &Run,
    cloud: &Cloud<'_, dyn Connect>,
    choice: &Regions,
    most: Option<usize>,
) -> Result<(), Stop> {
    let (_, names) = regions::resolve(run, cloud.account, choice).await?;
    let search = async |run: &Run| find_expired(&Finder::new(run, (cloud.region)(&run.region))).await;
    let searched = search_regions(run, choice, &names, search).await?;
    let launches: Vec<_> = searched.iter().flat_map(|(run, names)| names.iter().map(move |name| (run, name))).collect();
    if let Some(most) = most.filter(|&most| launches.len() > most) {
        let count = launches.len();
        return Err(Stop::Usage(format!(
            "{count} launches have expired, more than --max-targets ({most}); check them with --dry-run, then raise the limit"
        )));
    }
    if launches.is_empty() {
        let place = if run.saved_plan().is_some() { "the plan".into() } else { regions::searched_in(&searched) };
        run.state.warn("NothingFound", format!("No launch in {place} is past its --ttl."));
    }
    let plans = launches.into_iter().enumerate().map(|(position, (run, name))| {
        let teardown = Teardown::new(run, (cloud.region)(&run.region), name, position, Occasion::Expired);
        async move {
            let outcome = teardown.survey_all().await;
            outcome.inspect_err(|stop| close(&teardown, &Err(stop.clone()))).ok().map(|()| teardown)
        }
    });
    let question = |launches: &[&Teardown]| {
        let plural = if launches.len() == 1 { "" } else { "es" };
        vec![Question::YesOrNo(format!("Tear down {} expired launch{plural}", launches.len()))]
    };
    tear_down_all(run, plan_side_by_side(plans), question).await.map(drop)
}

/// The launches of which every resource is past its time. With a saved plan: its launches, unless one has been renewed.
async fn find_expired(finder: &Finder) -> Result<Vec<String>, Stop> {
    let (run, tagged) = (&finder.run, Query::Tagged(vec![marks::LAUNCH.into()], Within::WholeRegion));
    let mut all_expired = BTreeMap::new();
    for of in SEARCHED {
        for resource in finder
            .search(of, &tagged, &[])
            .await?
            .iter()
            .filter(|resource| !matches!((of.phase)(resource), Phase::Gone))
        {
            if let Some(name) = resource.tag(marks::LAUNCH) {
                *all_expired.entry(name.to_owned()).or_insert(true) &= marks::has_expired(resource, run.clock.now());
            }
        }
    }
    if let Some(plan) = run.saved_plan() {
        all_expired = plan
            .owners(&run.region)
            .into_iter()
            .map(|name| (name.into(), all_expired.get(name) != Some(&false)))
            .collect();
        for (name, _) in all_expired.iter().filter(|(_, expired)| !**expired) {
            run.state.warn(
                "NoLongerExpired",
                format!("The plan's launch {name} in {} is no longer past its --ttl, so it is left.", run.region),
            );
        }
    }
    Ok(all_expired
        .into_iter()
        .filter(|(name, expired)| *expired && marks::check_name(name).is_ok())
        .map(|(name, _)| name)
        .collect())
}

/// Returns whether everything is gone.
pub async fn roll_back(run: &Run, cloud: Rc<dyn Connect>, name: &str, known: Known) -> bool {
    let (instances, unseen) = (known.instances.clone(), known.template.iter().chain(&known.group).cloned().collect());
    let teardown =
        Teardown { unseen: RefCell::new(unseen), ..Teardown::new(run, cloud, name, 0, Occasion::Rollback(known)) };
    instances.iter().for_each(|id| drop(teardown.inventory.target(&instance::TYPE, id)));
    tear_down(&teardown).await.is_ok() && teardown.inventory.any_failure().is_none()
}

pub async fn tear_down_own(run: &Run, cloud: Rc<dyn Connect>, name: &str, known: Known) -> Result<(), Stop> {
    let made = [known.instances.clone(), Vec::from_iter(known.template.clone()), Vec::from_iter(known.group.clone())];
    let teardown =
        Teardown { unseen: RefCell::new(made.concat()), ..Teardown::new(run, cloud, name, 0, Occasion::Own(known)) };
    for (of, ids) in STAGES.iter().filter_map(|stage| stage.of).zip(made) {
        ids.iter().for_each(|id| drop(teardown.inventory.target(of, id)));
    }
    tear_down(&teardown).await
}

impl<'a> Teardown<'a> {
    fn new(run: &Run, cloud: Rc<dyn Connect>, name: &'a str, position: usize, occasion: Occasion) -> Self {
        let (finder, inventory) = (Finder::new(run, cloud), Inventory::new(run, name, position, &[]));
        SEARCHED.iter().for_each(|of| inventory.expect_planned(of));
        Self {
            finder,
            inventory,
            name,
            occasion,
            tried_group: Cell::default(),
            unseen: RefCell::default(),
            began: Instant::now(),
        }
    }

    fn claim(&self, resource: &Resource) -> Claim {
        match self.occasion {
            Occasion::Own(ref known) if known.instances.contains(&resource.id) => {
                Claim::Ours("this run launched it".into())
            }
            _ if resource.tag(marks::LAUNCH) != Some(self.name) => Claim::Foreign,
            // Another process may have taken the name meanwhile.
            Occasion::Own(ref known) if resource.tag(marks::OPTIONS) != Some(&known.options) => Claim::Foreign,
            Occasion::Expired if !marks::has_expired(resource, self.finder.run.clock.now()) => Claim::Foreign,
            Occasion::Expired => {
                Claim::Ours(format!("expired at {}", resource.tag(marks::EXPIRES).unwrap_or_default()))
            }
            _ => Claim::Ours(format!("tagged {}={}", marks::LAUNCH, self.name)),
        }
    }

    /// While the template stands, a launch cannot start afresh. So it stays until searches can show its instances.
    fn template_phase(&self, template: &Resource) -> Phase {
        let run = &self.finder.run;
        let knows_all = self.occasion.known().is_some_and(|known| !known.may_lack_instances);
        let is_young = match marks::last_attempt(template).1 {
            Some(at) => run.clock.since(at) < run.grace,
            // No search shows it yet.
            None => self.occasion.known().is_some() && self.began.elapsed() < run.grace,
        };
        if is_young && !knows_all { Phase::Later("--grace to pass, as searches may lag".into()) } else { Phase::Ready }
    }

    /// What uses or names the group. It only serves a message, so a search that is refused names nothing.
    async fn holders(&self, held: &Resource) -> Result<Vec<String>, Stop> {
        let search = async |of, query| match self.finder.search(of, &query, &[]).await {
            Err(stop) if stop.refusal().is_some() => Ok(Vec::new()),
            found => found,
        };
        let interfaces = search(&network_interface::TYPE, Query::UsingGroups(vec![held.id.clone()])).await?;
        let groups = search(
            &security_group::TYPE,
            Query::In(VpcIds::new(held.vpc.clone()).map_or(Within::WholeRegion, Within::Vpcs)),
        )
        .await?;
        let rules = groups.iter().flat_map(|other| &other.rules).filter(|rule| rule.names == held.id);
        Ok(interfaces
            .iter()
            .map(network_interface::describe)
            .chain(rules.map(|rule| format!("a rule of {}", rule.holder)))
            .collect())
    }

    /// What the run has made is deleted by id, whether or not a search shows it yet.
    fn add_unseen(&self, of: &'static ResourceType, resources: &mut Vec<Resource>) {
        let Some(known) = self.occasion.known() else { return };
        let mut unseen = self.unseen.borrow_mut();
        unseen.retain(|id| resources.iter().all(|resource| resource.id != *id));
        let (made, state) = match of.kind {
            launch_template::KIND => (known.template.as_slice(), "present"),
            security_group::KIND => (known.group.as_slice(), "present"),
            _ => (&known.instances[..], "running"),
        };
        // An instance stays known after its end, so one that EC2 does not know is too new.
        let is_too_new = |id: &str| {
            of.lingers && self.began.elapsed() < LONGEST_LAG && self.inventory.target(of, id).changed() == Changed::No
        };
        for id in
            made.iter().filter(|id| unseen.contains(id) && (self.inventory.awaits_deletion(of, id) || is_too_new(id)))
        {
            let tags =
                [(marks::LAUNCH.into(), self.name.into()), (marks::OPTIONS.into(), known.options.clone())].into();
            resources.push(Resource { id: id.clone(), state: state.into(), tags, ..Resource::default() });
        }
    }
}

impl Owner for Teardown<'_> {
    fn finder(&self) -> &Finder {
        &self.finder
    }

    fn inventory(&self) -> &Inventory {
        &self.inventory
    }

    fn stages(&self) -> &[Stage] {
        &STAGES
    }

    async fn survey_all(&self) -> Result<(), Stop> {
        for of in SEARCHED {
            self.survey(of).await?;
        }
        Ok(())
    }

    fn review(&self) {
        self.inventory.for_each_open(|_, target, resource, _| {
            if resource.protected == Some(true) {
                let hint = "Lift it with aws ec2 modify-instance-attribute --no-disable-api-termination, or --no-disable-api-stop.".into();
                target.fail(Problem { hint, ..protected() });
            }
        });
    }

    async fn begin_round(&self, round: u8) -> Result<(), Stop> {
        self.tried_group.set(self.tried_group.get() || round == GROUP_ROUND);
        Ok(())
    }

    async fn survey(&self, of: &'static ResourceType) -> Result<(), Stop> {
        let mut resources = self
            .finder
            .search(of, &Query::TagIs(marks::LAUNCH, self.name.into()), &self.inventory.open(of.kind))
            .await?;
        // A lookup by name does not lag as a search by tag may.
        if of.kind == launch_template::KIND && resources.is_empty() {
            resources = self.finder.search(of, &Query::Named(marks::resource_name(self.name)), &[]).await?;
        }
        self.add_unseen(of, &mut resources);
        let mut found = Vec::new();
        for resource in resources {
            let claim = self.claim(&resource);
            let mut phase =
                if of.kind == launch_template::KIND { self.template_phase(&resource) } else { (of.phase)(&resource) };
            if of.kind == security_group::KIND && self.tried_group.get() && claim != Claim::Foreign {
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
    async fn check_identity(&self) -> Result<(), Stop> {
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
