//! What a launch needs before its instances: the temporary group, and then the template, whose unique name is the lock.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::api::{AUTHORIZE, CREATE_GROUP, CREATE_TEMPLATE, DESCRIBE_IMAGES, Fleets, NewTemplate, Subnet};
use super::shortfall::{self, Cause};
use super::{Spec, marks};
use crate::engine::{GraceTimer, Lag, Next, Permit, Run, Stop};
use crate::model::{Code, Problem};
use crate::resources::ec2::{CREATE_TAGS, DESCRIBE_SUBNETS};
use crate::resources::{Calls, Resource};

/// A group or a template.
#[derive(Clone)]
pub struct Made {
    pub resource: Resource,
    /// Whether this run made it, perhaps by a call whose reply was lost.
    pub by_us: bool,
    /// Whether a write has shown that it exists. A read may show one that an earlier teardown deleted.
    pub proven: bool,
}

/// What the subnets and the image turned out to be.
#[derive(Clone)]
pub struct Surroundings {
    vpc: String,
    /// One for each zone, as EC2 refuses a fleet with more.
    pub subnets: Vec<String>,
    root_device: Option<String>,
}

pub struct Preparation<'a> {
    run: &'a Run,
    fleets: &'a dyn Fleets,
    name: &'a str,
    spec: &'a Spec,
    pub group: Option<Made>,
    pub template: Option<Made>,
    surroundings: Option<Surroundings>,
    authorized: bool,
    pub group_reply_lost: bool,
    pub template_reply_lost: bool,
    /// By error code.
    refusals: BTreeMap<String, GraceTimer>,
}

impl<'a> Preparation<'a> {
    pub fn new(run: &'a Run, fleets: &'a dyn Fleets, name: &'a str, spec: &'a Spec) -> Self {
        Self {
            run,
            fleets,
            name,
            spec,
            group: None,
            template: None,
            surroundings: None,
            authorized: false,
            group_reply_lost: false,
            template_reply_lost: false,
            refusals: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, group: Option<Resource>, template: Option<Resource>) {
        for (known, seen, reply_lost) in
            [(&mut self.group, group, self.group_reply_lost), (&mut self.template, template, self.template_reply_lost)]
        {
            match (known, seen) {
                (Some(known), Some(seen)) if known.resource.id == seen.id => known.resource = seen,
                (known @ None, Some(resource)) => *known = Some(Made { resource, by_us: reply_lost, proven: false }),
                _ => {}
            }
        }
    }

    /// Forgets what only a stale read had shown.
    pub fn start_over(&mut self) {
        self.group = None;
        self.template = None;
        self.authorized = false;
    }

    pub async fn check_surroundings(&mut self) -> Result<Surroundings, Stop> {
        if let Some(known) = &self.surroundings {
            return Ok(known.clone());
        }
        let run = self.run;
        let spec = self.spec;
        let described = run.read(&DESCRIBE_SUBNETS, || self.fleets.subnets(&spec.subnets)).await?;
        let mut zones = BTreeSet::new();
        let mut subnets = Vec::new();
        for Subnet { id, zone, .. } in &described {
            if zones.insert(zone) {
                subnets.push(id.clone());
            } else {
                run.state
                    .warn(Code::SubnetUnused, format!("{id} is not used, since a fleet takes one subnet in {zone}."));
            }
        }
        let vpcs: BTreeSet<_> = described.iter().map(|subnet| subnet.vpc.clone()).collect();
        let has_groups = spec.temporary_group.is_some() || !spec.security_groups.is_empty();
        let Some(vpc) = vpcs.first().filter(|_| vpcs.len() == 1 || !has_groups) else {
            let message = format!("The subnets are in {} VPCs, and a security group belongs to one.", vpcs.len());
            return Err(Problem::failed(Code::SubnetsInSeveralVpcs, message, "Give subnets of one VPC.").into());
        };
        let mut root_device = None;
        if spec.disk_gib.is_some() {
            let missing = || {
                Problem::failed(
                    Code::ImageNotFound,
                    format!("{} has no root volume here.", spec.image),
                    "Check --image and --region.",
                )
            };
            root_device =
                Some(run.read(&DESCRIBE_IMAGES, || self.fleets.root_device(&spec.image)).await?.ok_or_else(missing)?);
        }
        Ok(self.surroundings.insert(Surroundings { vpc: vpc.clone(), subnets, root_device }).clone())
    }

    /// Sends each write that is still needed, once.
    pub async fn advance(&mut self, permit: &Permit, groups: &dyn Calls) -> Result<Next, Stop> {
        match self.create(permit, groups).await {
            Err(Stop::Call(error))
                if error.code == "InvalidGroup.NotFound"
                    || error.code.contains("Duplicate")
                    || error.code.contains("AlreadyExists") =>
            {
                if error.code == "InvalidGroup.NotFound" {
                    self.group.take_if(|group| !group.proven);
                }
                if !self.refusals.entry(error.code.clone()).or_default().outlasts(Lag::TakenName.under(self.run.grace))
                {
                    return Ok(Next::AfterPause);
                }
                let hint = "Choose another name. Security group names ignore case.";
                Err(Problem::failed(
                    Code::NameTaken,
                    format!("{error}, and no search shows it as this launch's."),
                    hint,
                )
                .into())
            }
            Err(stop) => self.wait_out_propagation(stop),
            Ok(()) => Ok(Next::Now),
        }
    }

    /// A subnet, an image or a key that was made a moment ago gets `--grace` to become known.
    pub fn wait_out_propagation(&mut self, stop: Stop) -> Result<Next, Stop> {
        let Some(error) = stop.refusal().filter(|error| shortfall::cause(error) == Cause::Propagation) else {
            return Err(stop);
        };
        let timer = self.refusals.entry(error.code.clone()).or_default();
        if !timer.has_begun() {
            self.run.say_retry(error, 1, Duration::from_millis(500));
        }
        if timer.outlasts(self.run.grace) { Err(stop) } else { Ok(Next::AfterPause) }
    }

    async fn create(&mut self, permit: &Permit, groups: &dyn Calls) -> Result<(), Stop> {
        let run = self.run;
        let fleets = self.fleets;
        let spec = self.spec;
        let Surroundings { vpc, root_device, .. } = self.check_surroundings().await?;
        let name = &marks::resource_name(self.name);
        let tags = &marks::tags(self.name, spec, run.clock.now());
        if spec.temporary_group.is_some() && self.group.is_none() {
            let created = run.write(&CREATE_GROUP, permit, || fleets.create_group(permit, name, &vpc, tags)).await;
            let id = created.inspect_err(|stop| self.group_reply_lost |= stop.may_have_applied())?;
            let resource = Resource { tags: tags.clone(), vpc: Some(vpc), ..Resource::named(&id)? };
            self.group = Some(Made { resource, by_us: true, proven: true });
        }
        if let Some(group) = self.group.as_mut().filter(|group| !group.proven) {
            let ids = [group.resource.id.clone()];
            run.write(&CREATE_TAGS, permit, || groups.tag(permit, &ids, marks::LAUNCH, self.name)).await?;
            group.proven = true;
        }
        let group = self.group.as_ref().map(|group| &*group.resource.id);
        if let Some((group, rules)) =
            group.zip(spec.temporary_group.as_ref()).filter(|(_, rules)| !rules.is_empty() && !self.authorized)
        {
            // The rules go in one call, so a duplicate means that all are there.
            match run.write(&AUTHORIZE, permit, || fleets.authorize(permit, group, rules)).await {
                Err(stop) if !stop.has_code("InvalidPermission.Duplicate") => return Err(stop),
                _ => self.authorized = true,
            }
        }
        let new = NewTemplate { name, spec, tags, temporary_group: group, root_device: root_device.as_deref() };
        let created = run.write(&CREATE_TEMPLATE, permit, || fleets.create_template(permit, &new)).await;
        let resource = created.inspect_err(|stop| self.template_reply_lost |= stop.may_have_applied())?;
        self.template = Some(Made { resource, by_us: true, proven: true });
        Ok(())
    }
}
