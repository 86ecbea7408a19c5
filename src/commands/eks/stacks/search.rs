//! Finds a cluster's stacks, and decides whose each is and what it waits for.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use crate::commands::eks::marks;
use crate::commands::eks::subject::{LONGEST_STALE, Subject};
use crate::engine::{GraceTimer, Stop};
use crate::model::Problem;
use crate::resources::stack_contents::{IMPORTERS, RESOURCES};
use crate::resources::{Phase, Query, Resource, cluster, instance, instance_profile, stack};
use crate::teardown::{Claim, Finder, Found, Inventory};

pub const NAME_TAGS: [&str; 2] = ["alpha.eksctl.io/cluster-name", "eksctl.cluster.k8s.io/v1alpha1/cluster-name"];
pub const VPC: &str = "AWS::EC2::VPC";
/// A stack makes its network first, and its cluster within this time.
const UNTIL_CLUSTER: SignedDuration = SignedDuration::from_mins(10);

/// Names mislead, and anyone can copy a tag, so both must agree. A nested stack goes with its root.
pub fn is_eksctls(stack: &Resource, cluster: &str) -> bool {
    let named: Vec<_> = NAME_TAGS.iter().filter_map(|key| stack.tag(key)).collect();
    !named.is_empty()
        && named.iter().all(|name| *name == cluster)
        && stack.label.starts_with(&format!("eksctl-{cluster}-"))
        && stack.used_by.is_empty()
}

fn is_a(held: &Resource, type_name: &str) -> bool {
    held.evidence.name.as_deref() == Some(type_name)
}

pub struct StackSearch {
    finder: Finder,
    subject: Subject,
    /// The cluster as it was first described.
    live: Option<Resource>,
    created: Option<Timestamp>,
    /// The stack that eksctl makes first, which dates the others for a rerun. It may have been deleted.
    first_stack: RefCell<Option<Resource>>,
    /// The region's stacks, as they were last listed.
    listing: RefCell<Vec<Resource>>,
    /// By ARN: each stack's name, and whether it is to go.
    verdicts: RefCell<BTreeMap<String, (String, Claim)>>,
    /// By ARN: what each stack held when it was last listed.
    held: RefCell<BTreeMap<String, Vec<Resource>>>,
    /// By name: for how long each importer has shown that the listing lacks.
    unlisted: RefCell<BTreeMap<String, GraceTimer>>,
}

impl StackSearch {
    pub fn new(finder: Finder, subject: &Subject, live: Option<Resource>, created: Option<Timestamp>) -> Self {
        Self {
            finder,
            subject: subject.clone(),
            live,
            created,
            first_stack: RefCell::default(),
            listing: RefCell::default(),
            verdicts: RefCell::default(),
            held: RefCell::default(),
            unlisted: RefCell::default(),
        }
    }

    /// Lists every stack of the region. Returns the ARNs of those that eksctl made for a cluster of this name.
    pub async fn list(&self) -> Result<Vec<String>, Stop> {
        let mut stacks = self.finder.search(&stack::TYPE, &Query::All, &[]).await?;
        self.listing.replace(stacks.clone());
        stacks.retain(|stack| {
            is_eksctls(stack, &self.subject.name) && !matches!((stack::TYPE.phase)(stack), Phase::Gone)
        });
        if self.first_stack.borrow().is_none() {
            let first = match stacks.iter().find(|stack| stack.label == self.first_name()) {
                None if self.created.is_none() && self.verdicts.borrow().is_empty() => {
                    self.find_deleted_first().await?
                }
                first => first.cloned(),
            };
            self.first_stack.replace(first);
        }
        try_join_all(stacks.iter().map(|stack| self.judge(stack, false))).await?;
        Ok(stacks.into_iter().map(|stack| stack.id).collect())
    }

    fn first_name(&self) -> String {
        format!("eksctl-{}-cluster", self.subject.name)
    }

    async fn find_deleted_first(&self) -> Result<Option<Resource>, Stop> {
        let (calls, name) = (self.finder.calls(&stack::DELETED), self.first_name());
        let is_first = |stack: &Resource| stack.label == name;
        let deleted =
            self.finder.run.read_until(stack::DELETED.list, |token| calls.list(&Query::All, token), is_first).await?;
        let Some(latest) = deleted.into_iter().filter(is_first).max_by_key(|stack| stack.created) else {
            return Ok(None);
        };
        let described = self.finder.search(&stack::TYPE, &Query::Ids(vec![latest.id.clone()]), &[]).await?;
        Ok(described.into_iter().find(|stack| stack.id == latest.id && is_eksctls(stack, &self.subject.name)))
    }

    pub fn first_stack(&self) -> Option<Resource> {
        self.first_stack.borrow().clone()
    }

    /// The VPC that the first stack made or borrowed.
    pub async fn vpc_of_first_stack(&self) -> Result<Option<String>, Stop> {
        let Some(first) = self.first_stack() else { return Ok(None) };
        if let Some(vpc) = first.fact(|facts| facts.outputs.get("VPC")) {
            return Ok(Some(vpc.clone()));
        }
        let mut held = self.finder.search(&RESOURCES, &Query::Named(first.id), &[]).await?.into_iter();
        Ok(held.find(|held| is_a(held, VPC) && !held.label.is_empty()).map(|held| held.label))
    }

    /// The physical ids of what the stack holds of one type.
    pub fn held_of_type(&self, id: &str, type_name: &str) -> Vec<String> {
        self.held(id).into_iter().filter(|held| is_a(held, type_name)).map(|held| held.label).collect()
    }

    /// An attachment's id names no gateway, and a VPC has at most one of each sort. So one that is not the internet
    /// gateway's is the virtual private gateway's.
    pub fn attaches_vpn(&self, id: &str, internet_gateways: usize) -> bool {
        let attachments = self.held_of_type(id, "AWS::EC2::VPCGatewayAttachment");
        attachments.len() > internet_gateways || attachments.iter().any(|id| id.to_lowercase().starts_with("vgw"))
    }

    pub fn last_listing(&self) -> Vec<Resource> {
        self.listing.borrow().clone()
    }

    async fn judge(&self, stack: &Resource, is_fresh_look: bool) -> Result<Claim, Stop> {
        if !is_eksctls(stack, &self.subject.name) {
            return Ok(Claim::Foreign);
        }
        // An update may add a resource at any time before the deletion.
        let is_leaving = matches!((stack::TYPE.phase)(stack), Phase::Leaving);
        if (!is_leaving && is_fresh_look) || !self.held.borrow().contains_key(&stack.id) {
            let held = self.finder.search(&RESOURCES, &Query::Named(stack.id.clone()), &[]).await?;
            self.held.borrow_mut().insert(stack.id.clone(), held);
        }
        let claim = self.claim(stack);
        // A failed deletion changes the times by which the stack was judged.
        Ok(self.verdicts.borrow_mut().entry(stack.id.clone()).or_insert((stack.label.clone(), claim)).1.clone())
    }

    fn claim(&self, stack: &Resource) -> Claim {
        match (self.created, stack.created) {
            (None, Some(own)) if self.first_stack.borrow().as_ref().is_some_and(|first| Some(own) < first.created) => {
                Claim::Kept("it is older than the stack that made the cluster".into())
            }
            (None, _) => Claim::Ours("it goes by its name and tag, as nothing dates the cluster".into()),
            (Some(cluster), Some(own)) if own >= cluster => Claim::Ours("eksctl made it for the cluster".into()),
            _ if self.made_the_cluster(stack) => Claim::Ours("it made the cluster".into()),
            _ => Claim::Kept("it is older than the cluster, and did not make it".into()),
        }
    }

    /// A stack knows its cluster by name alone, so holding one of this name proves nothing.
    fn made_the_cluster(&self, stack: &Resource) -> bool {
        if let Some(cluster) = &self.live {
            let group = stack.fact(|facts| facts.outputs.get("ClusterSecurityGroupId"));
            return cluster
                .tag(stack::ID_TAG)
                .map_or_else(|| cluster.uses.iter().any(|(_, id)| Some(id) == group), |id| id == stack.id);
        }
        let holds_it = self
            .held
            .borrow()
            .get(&stack.id)
            .into_iter()
            .flatten()
            .any(|held| is_a(held, "AWS::EKS::Cluster") && held.label == self.subject.name);
        holds_it
            && self
                .created
                .zip(stack.created)
                .is_some_and(|(cluster, own)| cluster.duration_since(own) <= UNTIL_CLUSTER)
    }

    /// What a stack holds that has not been deleted.
    pub fn held(&self, id: &str) -> Vec<Resource> {
        let all = self.held.borrow().get(id).cloned().unwrap_or_default();
        all.into_iter().filter(|held| held.state != "DELETE_COMPLETE" && !held.label.is_empty()).collect()
    }

    pub fn held_by_those_to_go(&self) -> Vec<Resource> {
        self.verdicts.borrow().keys().filter(|id| self.is_to_go(id)).flat_map(|id| self.held(id)).collect()
    }

    /// Only such a resource shows that a VPC is a stack's own: its `VPC` output names a borrowed one too.
    pub fn vpcs_of(&self, id: &str) -> Vec<String> {
        self.held_of_type(id, VPC)
    }

    pub fn is_to_go(&self, id: &str) -> bool {
        matches!(self.verdicts.borrow().get(id), Some((_, Claim::Ours(_))))
    }

    /// Describes each stack by its ARN. `last` is the one that goes after all the others.
    pub async fn survey(&self, ids: impl IntoIterator<Item = String>, last: Option<&str>) -> Result<Vec<Found>, Stop> {
        let ids = Vec::from_iter(BTreeSet::from_iter(ids));
        let described =
            try_join_all(ids.chunks(1).map(|id| self.finder.in_chunks(&stack::TYPE, id, Query::Ids))).await?;
        let stacks = described.into_iter().flatten().filter(|stack| ids.contains(&stack.id));
        try_join_all(stacks.map(|stack| self.examine(stack, last))).await
    }

    async fn examine(&self, mut stack: Resource, last: Option<&str>) -> Result<Found, Stop> {
        let (claim, mut phase) = (self.judge(&stack, true).await?, (stack::TYPE.phase)(&stack));
        let held = self.held(&stack.id);
        stack.evidence.holds = held
            .iter()
            .map(|held| format!("{} {}", held.evidence.name.as_deref().unwrap_or_default(), held.label))
            .collect();
        let failures = held.iter().filter(|held| held.state == "DELETE_FAILED");
        stack.issues.extend(failures.map(|held| format!("{} ({}): {}", held.id, held.label, held.issues.join("; "))));
        if matches!((&claim, &phase), (Claim::Ours(_), Phase::Ready | Phase::Failed)) {
            let (of_roles, of_profiles) =
                (self.wait_for_role_users(&stack).await?, self.wait_for_profile_users(&stack).await?);
            let causes = [self.wait_for_importers(&stack, last).await?, of_profiles, of_roles].into_iter().flatten();
            phase = causes.max_by_key(|cause| matches!(cause, Phase::Stuck(_))).unwrap_or(phase);
        }
        Ok(Found { resource: stack, claim, phase })
    }

    /// IAM deletes a role whoever runs with it, and EKS can then neither run nor delete that cluster.
    async fn wait_for_role_users(&self, stack: &Resource) -> Result<Option<Phase>, Stop> {
        let roles = self.held_of_type(&stack.id, "AWS::IAM::Role");
        if roles.is_empty() {
            return Ok(None);
        }
        let users = self.subject.neighbours.users_of(&self.finder, &self.subject.name, &roles).await?;
        let going = self.subject.siblings.of_others(&self.subject.name);
        let Some(user) = users.iter().find(|user| !going.going.contains(&(cluster::KIND, user.cluster.clone()))) else {
            return Ok(users
                .first()
                .map(|user| Phase::Later(format!("{} to go, which runs with its role", user.cluster))));
        };
        let message = format!("{} holds the role {}, which {} runs with.", stack.label, user.role, user.id);
        let hint = format!("Tear {} down first or in the same run, or drop --delete-stacks.", user.cluster);
        Ok(Some(Phase::Stuck(Box::new(Problem::failed("RoleInUse", message, hint).retryable()))))
    }

    /// The same for instances, such as another cluster's own nodes, which EKS does not list.
    async fn wait_for_profile_users(&self, stack: &Resource) -> Result<Option<Phase>, Stop> {
        let (roles, mut profiles) =
            (self.held_of_type(&stack.id, "AWS::IAM::Role"), self.held_of_type(&stack.id, "AWS::IAM::InstanceProfile"));
        if roles.is_empty() && profiles.is_empty() {
            return Ok(None);
        }
        let mut users = self.finder.search(&instance::TYPE, &Query::All, &[]).await?;
        let profile_of = |user: &Resource| user.uses.iter().find(|(kind, _)| *kind == instance_profile::KIND).cloned();
        users.retain(|user| {
            matches!((instance::TYPE.phase)(user), Phase::Ready)
                && profile_of(user).is_some()
                && !matches!(marks::claim(&self.subject.name, &user.tags), Claim::Ours(_))
                && user.tag(stack::ID_TAG).is_none_or(|its| !self.is_to_go(its))
        });
        if !users.is_empty() && !roles.is_empty() {
            let all = self.finder.search(&instance_profile::TYPE, &Query::All, &[]).await?.into_iter();
            profiles.extend(all.filter(|it| it.contents.iter().any(|role| roles.contains(role))).map(|it| it.id));
        }
        users.retain(|user| profile_of(user).is_some_and(|(_, profile)| profiles.contains(&profile)));
        let going = self.subject.siblings.of_others(&self.subject.name);
        let Some(user) = users.iter().find(|user| !going.has(&user.id)) else {
            return Ok(users.first().map(|user| Phase::Later(format!("{} to go, which runs with its role", user.id))));
        };
        let message = format!("{} holds the role or the instance profile that {} runs with.", stack.label, user.id);
        let hint = "Give that instance a role of its own, or drop --delete-stacks.";
        Ok(Some(Phase::Stuck(Box::new(Problem::failed("RoleInUse", message, hint).retryable()))))
    }

    /// A stale read may show a stack as an importer that an earlier run has deleted.
    fn may_have_just_gone(&self, importer: &str) -> bool {
        importer.starts_with(&format!("eksctl-{}-", self.subject.name))
            && !self.listing.borrow().iter().any(|stack| stack.label == importer)
            && self.unlisted.borrow_mut().entry(importer.into()).or_default().extend() < LONGEST_STALE
    }

    /// An export in use cancels a deletion without an error.
    async fn wait_for_importers(&self, stack: &Resource, last: Option<&str>) -> Result<Option<Phase>, Stop> {
        let mut waiting = None;
        for export in stack.facts.iter().flat_map(|facts| &facts.exports) {
            for importer in self.finder.search(&IMPORTERS, &Query::Named(export.clone()), &[]).await? {
                let goes_first = |(id, (name, claim)): (&String, &(String, Claim))| {
                    *name == importer.id && Some(&**id) != last && matches!(claim, Claim::Ours(_))
                };
                if !self.verdicts.borrow().iter().any(goes_first) && !self.may_have_just_gone(&importer.id) {
                    let message = format!(
                        "The stack {} imports {export} from {}, and is not to be deleted.",
                        importer.id, stack.label
                    );
                    let hint = "Delete that stack or its import, or drop --delete-stacks.";
                    return Ok(Some(Phase::Stuck(Box::new(Problem::failed("ExportInUse", message, hint).retryable()))));
                }
                waiting = Some(Phase::Later(format!("{} to go, which imports from it", importer.id)));
            }
        }
        Ok(waiting)
    }
}

/// A deletion can take an hour to fail, so one is repeated only if something else has gone since.
#[derive(Default)]
pub struct Attempts {
    /// How many rows were open when the latest round began, if that was a round of stacks.
    open_before: Cell<Option<usize>>,
}

impl Attempts {
    pub fn begin_round(&self, inventory: &Inventory, is_of_stacks: bool) {
        self.open_before.set(is_of_stacks.then(|| inventory.count_open()));
    }

    pub fn review(&self, inventory: &Inventory) {
        let mut tried = inventory.open(stack::KIND);
        tried.retain(|id| !inventory.awaits_deletion(&stack::TYPE, id));
        if self.open_before.get() != Some(inventory.count_open()) {
            return;
        }
        inventory.for_each_open(|_, target, stack, phase| {
            if matches!(phase, Phase::Failed) && tried.contains(&stack.id) {
                let message = format!("The deletion of {} failed. {}", stack.label, stack.issues.join(" "));
                target.fail(
                    Problem::failed("DeleteFailed", message, "Remove what the reason names, then run it again.")
                        .retryable(),
                );
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::engine::{Limits, Mode, Run};
    use crate::resources::listed::Listed;
    use crate::resources::{Facts, security_group};

    const MADE: i64 = 10_000;

    fn at(second: i64) -> Option<Timestamp> {
        Timestamp::from_second(second).ok()
    }

    fn finder(stacks: Vec<Resource>) -> Finder {
        Finder::new(&Run::for_test(Mode::DryRun, Limits::default(), "region"), Listed::only(stack::KIND, stacks))
    }

    fn shop() -> Subject {
        Subject { name: "shop".into(), ..Subject::default() }
    }

    fn search(live: Option<Resource>, created: Option<Timestamp>) -> StackSearch {
        StackSearch::new(finder(Vec::new()), &shop(), live, created)
    }

    fn held(type_name: &str, label: &str, state: &str) -> Resource {
        let mut held = Resource { label: label.into(), state: state.into(), ..Resource::default() };
        held.evidence.name = Some(type_name.into());
        held
    }

    fn goes(search: &StackSearch, created: i64) -> bool {
        let outputs = [("ClusterSecurityGroupId".into(), "sg-1".into())].into();
        let facts = Some(Box::new(Facts { outputs, ..Facts::default() }));
        let stack = Resource { id: "arn".into(), created: at(created), facts, ..Resource::default() };
        matches!(search.claim(&stack), Claim::Ours(_))
    }

    #[tokio::test]
    async fn an_older_stack_goes_only_if_the_live_cluster_points_back_at_it() {
        let cluster = |made_by: Option<&str>, group: &str| Resource {
            tags: made_by.map(|id| (stack::ID_TAG.into(), id.into())).into_iter().collect(),
            uses: vec![(security_group::KIND, group.into())],
            ..Resource::default()
        };
        for (live, created, is_ours) in [
            (cluster(None, "sg-2"), MADE, true),
            (cluster(None, "sg-2"), MADE - 1, false),
            (cluster(None, "sg-1"), 0, true),
            (cluster(Some("arn"), "sg-2"), 0, true),
            (cluster(Some("another"), "sg-1"), 0, false),
        ] {
            assert_eq!(goes(&search(Some(live.clone()), at(MADE)), created), is_ours, "{live:?} {created}");
        }
    }

    #[tokio::test]
    async fn with_the_cluster_gone_an_older_stack_must_hold_it_and_be_barely_older() {
        for (type_name, name, lead, is_ours) in [
            ("AWS::EKS::Cluster", "shop", 600, true),
            ("AWS::EKS::Cluster", "shop", 601, false),
            ("AWS::EKS::Cluster", "shop-2", 1, false),
            ("AWS::IAM::Role", "shop", 1, false),
        ] {
            let search = search(None, at(MADE));
            search.held.borrow_mut().insert("arn".into(), vec![held(type_name, name, "")]);
            assert_eq!(goes(&search, MADE - lead), is_ours, "{type_name} {name} {lead}");
        }
    }

    #[tokio::test]
    async fn with_nothing_to_date_the_cluster_its_first_stack_dates_the_others() {
        let stack = |suffix: &str, created, state: &str| Resource {
            id: suffix.into(),
            label: format!("eksctl-shop-{suffix}"),
            state: state.into(),
            created: at(created),
            tags: [(NAME_TAGS[0].into(), "shop".into())].into(),
            ..Resource::default()
        };
        let stacks = vec![
            stack("older", MADE - 1, "CREATE_COMPLETE"),
            stack("cluster", MADE, "CREATE_COMPLETE"),
            stack("deleted", MADE, "DELETE_COMPLETE"),
        ];
        let dated = StackSearch::new(finder(stacks), &shop(), None, None);
        assert_eq!(dated.list().await.unwrap(), ["older", "cluster"]);
        assert!(dated.is_to_go("cluster") && !dated.is_to_go("older"));
        assert_eq!(dated.last_listing().len(), 3);
        assert!(goes(&search(None, None), 0));
    }

    #[tokio::test]
    async fn a_stack_takes_along_only_what_it_still_holds() {
        let search = search(None, None);
        for (id, claim) in [("goes", Claim::Ours(String::new())), ("stays", Claim::Kept(String::new()))] {
            let vpc = |label, state| held("AWS::EC2::VPC", label, state);
            let all = vec![vpc(id, ""), vpc("deleted", "DELETE_COMPLETE"), vpc("", ""), held("other", "role", "")];
            search.held.borrow_mut().insert(id.into(), all);
            search.verdicts.borrow_mut().insert(id.into(), (id.into(), claim));
        }
        assert_eq!(Vec::from_iter(search.held_by_those_to_go().into_iter().map(|held| held.label)), ["goes", "role"]);
        assert_eq!(search.vpcs_of("stays"), ["stays"]);
    }

    #[tokio::test(start_paused = true)]
    async fn only_an_unlisted_importer_of_eksctls_is_doubted_and_not_for_long() {
        let search = search(None, None);
        search.listing.replace(vec![held("", "eksctl-shop-listed", "")]);
        assert!(!search.may_have_just_gone("database") && !search.may_have_just_gone("eksctl-shop-listed"));
        for is_doubted in [true, true, false] {
            assert_eq!(search.may_have_just_gone("eksctl-shop-nodegroup"), is_doubted);
            tokio::time::sleep(LONGEST_STALE / 2).await;
        }
    }

    #[test]
    fn a_stack_needs_both_the_name_and_the_tag() {
        for (name, tagged, is_ours) in [
            ("eksctl-shop-cluster", &["shop"][..], true),
            ("eksctl-shop-cluster", &[], false),
            ("eksctl-shop-cluster", &["shop", "shop-2"], false),
            ("eksctl-shop-2-cluster", &["shop-2"], false),
            ("payments", &["shop"], false),
        ] {
            let tags = NAME_TAGS.iter().zip(tagged).map(|(&key, &value)| (key.into(), value.into())).collect();
            assert_eq!(
                is_eksctls(&Resource { label: name.into(), tags, ..Resource::default() }, "shop"),
                is_ours,
                "{name} {tagged:?}"
            );
        }
    }
}
