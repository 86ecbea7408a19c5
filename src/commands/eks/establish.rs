//! The reads that give a cluster's facts: its description, or what vouches for one that is gone.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use super::facts::{ClusterFacts, OwnershipProof};
use super::subject::Subject;
use super::{Request, rules, teardown_tag};
use crate::engine::{CallError, Class, Run, Stop};
use crate::model::{Code, Item, Kind, Problem, VpcIds, Within};
use crate::resources::{Query, Resource, cluster, instance, security_group};
use crate::teardown::Finder;

/// One read that misses the cluster may be stale.
pub const ABSENT_READS: u32 = 3;
const BETWEEN_ABSENT_READS: Duration = Duration::from_millis(200);

/// Whether the search was turned down, which a search for a kept kind may be.
pub fn is_refusal(stop: &Stop) -> bool {
    stop.refusal().is_some_and(|error| !error.is_about_credentials())
}

impl<'a> ClusterFacts<'a> {
    /// Learns the VPC and the creation time: from the cluster, or else from an earlier run's `settle:teardown` tag or a
    /// Terraform state.
    pub async fn establish(finder: &Finder, subject: &'a Subject, request: &'a Request) -> Result<Self, Stop> {
        let mut facts = Self {
            selectors: request.targets.selectors(),
            is_known: subject.is_known,
            ..Self::new(&subject.name, &subject.arn, &subject.region, &request.options)
        };
        if let Some(cluster) = facts.describe(finder, ABSENT_READS).await? {
            subject.check_is_as_in_state(&cluster)?;
            rules::control_plane::check_can_be_torn_down(&cluster, facts.arn, facts.options)?;
            let within = Within::vpcs(cluster.vpc.clone());
            return Ok(Self {
                proof: OwnershipProof::Live,
                created: cluster.created,
                within,
                cluster: Some(cluster),
                ..facts
            });
        }
        let may_skip = |kind, stop: &Stop| is_refusal(stop) && request.options.keep.contains(&kind);
        let tagged = Query::Tagged(vec![teardown_tag::KEY.into()], Within::WholeRegion);
        let groups = match finder.search(&security_group::TYPE, &tagged, &[]).await {
            Err(stop) if may_skip(security_group::KIND, &stop) => Vec::new(),
            groups => groups?,
        };
        facts.take_vouchers(&groups, subject);
        if !subject.in_state.is_empty() && facts.knows_vpc() {
            facts.has_namesake = match facts.other_marked_vpcs(finder, &[]).await {
                Err(stop) if may_skip(instance::KIND, &stop) || may_skip(security_group::KIND, &stop) => true,
                vpcs => !vpcs?.is_empty(),
            };
        }
        Ok(facts)
    }

    fn take_vouchers(&mut self, groups: &[Resource], subject: &Subject) {
        let vouched = self.options.orphans_in.as_ref();
        let recorded = subject.in_state.iter().max_by_key(|recorded| recorded.created);
        let tagged = groups.iter().filter_map(|group| Some((group.vpc.clone()?, teardown_tag::read(group, self.arn)?)));
        let (mut vpcs, times): (BTreeSet<_>, Vec<_>) = tagged
            .chain(recorded.and_then(|it| it.vpc.clone().zip(it.created)))
            .filter(|(vpc, _)| vouched.is_none_or(|vouched| vouched == vpc))
            .unzip();
        vpcs.extend(vouched.cloned());
        self.proof = if vpcs.is_empty() { OwnershipProof::Unvouched } else { OwnershipProof::Vouched };
        self.within = Within::vpcs(vpcs);
        self.created = times.into_iter().max();
        self.issuer_in_state = recorded.and_then(|recorded| recorded.issuer.clone());
    }

    /// Takes the `settle:teardown` tag of a VPC in place of the groups', which go before it.
    pub fn vouch(&mut self, vpc: &str, created: Timestamp) {
        if let (OwnershipProof::Unvouched, Some(vpcs)) = (self.proof, VpcIds::new([vpc.into()])) {
            self.proof = OwnershipProof::Vouched;
            self.within = Within::Vpcs(vpcs);
            self.created = Some(created);
        }
    }

    /// With no tag, eksctl's first stack still shows which VPC and which ages can be the cluster's. It vouches for none.
    pub fn bound(&mut self, vpc: Option<String>, not_before: Option<Timestamp>) {
        if self.proof == OwnershipProof::Unvouched {
            self.within = Within::vpcs(vpc);
            self.not_before = not_before;
        }
    }

    /// Refuses a saved plan that was made for an earlier cluster of this name.
    pub fn take_saved_plan(&mut self, run: &Run) -> Result<(), Problem> {
        let Some(consent) = run.standing_consent() else { return Ok(()) };
        let part = consent.part(self.region, Some(self.name), &[]);
        for of in rules::types().filter(|of| !self.options.keep.contains(&of.kind)) {
            self.planned.extend(part.planned(of.kind).map(|item| of.kind.id(&item.id)));
        }
        // A row that was never seen, or has failed for that, has no time to compare.
        let was_seen = |item: &&Item| item.is_agreed() || item.evidence.created.is_some();
        let Some(planned) = part.item(cluster::KIND, self.name).filter(was_seen) else { return Ok(()) };
        self.is_known |= planned.is_agreed();
        let is_another = match (planned.evidence.created, self.created) {
            (planned, found) if self.proof == OwnershipProof::Live => planned != found,
            // The `settle:teardown` tag holds whole seconds.
            (Some(planned), Some(tagged)) => planned.duration_since(tagged).abs().as_secs() > 0,
            _ => false,
        };
        if !is_another {
            return Ok(());
        }
        let message = format!("The plan was made for an earlier cluster named {}, not for this one.", self.name);
        Err(Problem::failed(Code::PlanForAnotherCluster, message, "Find out who made this cluster, then plan again."))
    }

    /// The VPCs that this run does not sweep, though something there carries the cluster's mark.
    pub async fn other_marked_vpcs(&self, finder: &Finder, unsearched: &[Kind]) -> Result<BTreeSet<String>, Stop> {
        let mut vpcs = BTreeSet::new();
        let Some(marked) = self.marked_anywhere() else { return Ok(vpcs) };
        for of in [&security_group::TYPE, &instance::TYPE].into_iter().filter(|of| !unsearched.contains(&of.kind)) {
            let mut found = finder.search(of, &marked, &[]).await?;
            found.retain(|resource| self.is_marked(resource) && !self.may_hold(resource));
            vpcs.extend(found.into_iter().filter_map(|resource| resource.vpc));
        }
        Ok(vpcs)
    }

    async fn describe(&self, finder: &Finder, reads: u32) -> Result<Option<Resource>, Stop> {
        let query = Query::Named(self.name.into());
        for read in 1..=reads {
            if let Some(cluster) = finder.search(&cluster::TYPE, &query, &[]).await?.pop() {
                return Ok(Some(cluster));
            }
            if read < reads {
                finder.run.within_deadline(tokio::time::sleep(BETWEEN_ABSENT_READS)).await?;
            }
        }
        Ok(None)
    }

    /// The cluster, unless another has taken its name.
    pub async fn same_cluster(&self, finder: &Finder, reads: u32) -> Result<Option<Resource>, Stop> {
        let is_another = |cluster: &Resource| cluster.created != self.created;
        let describe = async || match self.describe(finder, reads).await? {
            // It may be a stale read of the cluster that this run never saw.
            Some(cluster) if is_another(&cluster) && cluster::TYPE.is_leaving(&cluster) => Err(CallError::new(
                Class::NotApplied,
                Code::StaleRead,
                "EKS shows another cluster of this name being deleted",
            )
            .into()),
            cluster => Ok(cluster),
        };
        let cluster = finder.run.retry(describe).await?;
        if cluster.as_ref().is_some_and(is_another) {
            let message =
                format!("A new cluster named {} was made during the run, so the teardown has stopped.", self.name);
            return Err(Problem::failed(
                Code::ClusterReplaced,
                message,
                "Find out who made it. A rerun would delete the new cluster.",
            )
            .into());
        }
        Ok(cluster)
    }
}
