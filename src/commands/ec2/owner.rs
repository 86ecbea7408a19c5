//! A launch as an owner: all that carries its tag goes.

use std::cell::{Cell, RefCell};

use async_trait::async_trait;
use tokio::time::Instant;

use super::marks;
use crate::engine::{Lag, Mode, Run, Stop};
use crate::model::{Changed, Code, Problem, Within};
use crate::resources::{
    Phase, Query, Resource, ResourceType, instance, launch_template, network_interface, security_group,
};
use crate::teardown::{
    Claim, Context, Entry, Finder, Findings, Focus, Found, Inventory, Owner, Setup, Stage, protected,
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
pub static SEARCHED: [&ResourceType; 3] = [&launch_template::TYPE, &instance::TYPE, &security_group::TYPE];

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

pub enum Occasion {
    Named,
    Expired,
    Rollback(Known),
    /// The end of `ec2 run`.
    Own(Known),
}

impl Occasion {
    pub fn known(&self) -> Option<&Known> {
        if let Self::Rollback(known) | Self::Own(known) = self { Some(known) } else { None }
    }
}

pub struct LaunchOwner<'a> {
    name: &'a str,
    occasion: Occasion,
    /// Whether the group's deletion has been tried, after which what holds it is worth naming.
    tried_group: Cell<bool>,
    /// The run's own instances that no search has shown yet.
    unseen: RefCell<Vec<String>>,
    began: Instant,
}

/// What uses or names the group. It only serves a message, so a search that is refused names nothing.
async fn holders(finder: &Finder, held: &Resource) -> Result<Vec<String>, Stop> {
    let search = async |of, query| match finder.search(of, &query, &[]).await {
        Err(stop) if stop.refusal().is_some() => Ok(Vec::new()),
        found => found,
    };
    let interfaces = search(&network_interface::TYPE, Query::UsingGroups(vec![held.id.clone()])).await?;
    let groups = search(&security_group::TYPE, Query::In(Within::vpcs(held.vpc.clone()))).await?;
    let rules = groups.iter().flat_map(|other| &other.rules).filter(|rule| rule.names == held.id);
    Ok(interfaces
        .iter()
        .map(network_interface::describe)
        .chain(rules.map(|rule| format!("a rule of {}", rule.holder)))
        .collect())
}

impl<'a> LaunchOwner<'a> {
    pub fn new(name: &'a str, occasion: Occasion) -> Self {
        let unseen = if let Occasion::Own(known) = &occasion { known.instances.clone() } else { Vec::new() };
        Self { name, occasion, tried_group: Cell::default(), unseen: RefCell::new(unseen), began: Instant::now() }
    }

    fn claim(&self, run: &Run, resource: &Resource) -> Claim {
        match self.occasion {
            Occasion::Own(ref known) if known.instances.contains(&resource.id) => {
                Claim::Ours("this run launched it".into())
            }
            _ if resource.tag(marks::LAUNCH) != Some(self.name) => Claim::Foreign,
            // Another process may have taken the name meanwhile.
            Occasion::Own(ref known) if resource.tag(marks::OPTIONS) != Some(&known.options) => Claim::Foreign,
            Occasion::Expired if !marks::has_expired(resource, run.clock.now()) => Claim::Foreign,
            Occasion::Expired => {
                Claim::Ours(format!("expired at {}", resource.tag(marks::EXPIRES).unwrap_or_default()))
            }
            _ => Claim::Ours(format!("tagged {}={}", marks::LAUNCH, self.name)),
        }
    }

    /// While the template stands, a launch cannot start afresh. So it stays until searches can show its instances.
    fn template_phase(&self, run: &Run, template: &Resource) -> Phase {
        let knows_all = self.occasion.known().is_some_and(|known| !known.may_lack_instances);
        let is_young = match marks::last_attempt(template).1 {
            Some(at) => run.clock.since(at) < run.grace,
            // No search shows it yet.
            None => self.occasion.known().is_some() && self.began.elapsed() < run.grace,
        };
        if is_young && !knows_all { Phase::Later("--grace to pass, as searches may lag".into()) } else { Phase::Ready }
    }

    /// What the run has made is deleted by id. A search may lack what is so new, even after another has shown it.
    fn add_unseen(&self, inventory: &Inventory, of: &'static ResourceType, resources: &mut Vec<Resource>) {
        let Some(known) = self.occasion.known() else { return };
        let shown = Vec::from_iter(resources.iter().map(|resource| resource.id.clone()));
        let mut unseen = self.unseen.borrow_mut();
        unseen.retain(|id| !shown.contains(id));
        let (made, state) = match of.kind {
            launch_template::KIND => (known.template.as_slice(), "present"),
            security_group::KIND => (known.group.as_slice(), "present"),
            _ => (&unseen[..], "running"),
        };
        // An instance stays known after its end, so one that EC2 does not know is too new.
        let is_too_new = |entry: &Entry| {
            of.lingers && self.began.elapsed() < Lag::NewResource.most() && entry.changed() == Changed::No
        };
        let is_due =
            |id| inventory.read(of.kind, id, |entry| !entry.deletion_answered || is_too_new(entry)) != Some(false);
        for id in made.iter().filter(|id| !shown.contains(id) && is_due(id)) {
            let tags =
                [(marks::LAUNCH.into(), self.name.into()), (marks::OPTIONS.into(), known.options.clone())].into();
            resources.push(Resource { id: id.clone(), state: state.into(), tags, ..Resource::default() });
        }
    }

    async fn search(&self, of: &'static ResourceType, context: Context<'_>) -> Result<Vec<Found>, Stop> {
        let Context { finder, inventory, .. } = context;
        let (tagged, named) = marks::queries(self.name);
        let mut resources = finder.search(of, &tagged, &inventory.open(of.kind)).await?;
        // A lookup by name does not lag as a search by tag may.
        if of.kind == launch_template::KIND && resources.is_empty() {
            resources = finder.search(of, &named, &[]).await?;
        }
        self.add_unseen(inventory, of, &mut resources);
        let mut found = Vec::new();
        for resource in resources {
            let claim = self.claim(&finder.run, &resource);
            let mut phase = if of.kind == launch_template::KIND {
                self.template_phase(&finder.run, &resource)
            } else {
                (of.phase)(&resource)
            };
            if of.kind == security_group::KIND && self.tried_group.get() && claim != Claim::Foreign {
                let holders = holders(finder, &resource).await?;
                if !holders.is_empty() {
                    phase = Phase::Later(format!("{} to let go of it", holders.join(", ")));
                }
            }
            found.push(Found { resource, claim, phase });
        }
        // A real run learns of protection from the refusal, so this read need not be allowed.
        if finder.run.mode == Mode::DryRun {
            let to_go =
                found.iter_mut().filter(|found| matches!((&found.claim, &found.phase), (Claim::Ours(_), Phase::Ready)));
            match finder.read_protection(of, to_go.map(|found| &mut found.resource)).await {
                Err(stop) if stop.is_denial() => {}
                outcome => outcome?,
            }
        }
        Ok(found)
    }
}

#[async_trait(?Send)]
impl Owner for LaunchOwner<'_> {
    fn setup(&self) -> Setup {
        Setup { planned: SEARCHED.into(), ..Setup::new(self.name, &STAGES) }
    }

    async fn look(&self, focus: Focus, context: Context<'_>) -> Result<Findings, Stop> {
        let mut findings = Findings::default();
        for of in SEARCHED.into_iter().filter(|of| focus.covers(of)) {
            findings.searches.push((of, self.search(of, context).await?));
        }
        let hint =
            "Lift it with aws ec2 modify-instance-attribute --no-disable-api-termination, or --no-disable-api-stop.";
        findings.refuse(|_, found| {
            (found.resource.protected == Some(true)).then(|| Problem { hint: hint.into(), ..protected() })
        });
        Ok(findings)
    }

    async fn before_round(&self, round: u8, _: Context<'_>) -> Result<(), Stop> {
        self.tried_group.set(self.tried_group.get() || round == GROUP_ROUND);
        Ok(())
    }

    /// A rollback gives way to another process that has got further with the same launch.
    async fn check_identity(&self, context: Context<'_>) -> Result<(), Stop> {
        let Occasion::Rollback(known) = &self.occasion else { return Ok(()) };
        let templates =
            context.finder.search(&launch_template::TYPE, &Query::Named(marks::resource_name(self.name)), &[]).await?;
        let is_theirs = |template: &Resource| {
            known.template.as_ref() != Some(&template.id) || template.tag(marks::REACHED).is_some()
        };
        let went_further = |template: &Resource| {
            marks::last_attempt(template).0 > known.highest_attempt && !context.inventory.has_changed_any()
        };
        if templates.iter().any(|template| is_theirs(template) || went_further(template)) {
            let message = "Another process has taken the launch further, so it was not rolled back.";
            return Err(Problem::failed(
                Code::LaunchTakenOver,
                message,
                "Run the same command again to see its result.",
            )
            .retryable()
            .into());
        }
        Ok(())
    }
}
