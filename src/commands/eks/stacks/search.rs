//! Finds a cluster's stacks, and decides whose each is.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures::future::try_join_all;
use jiff::{SignedDuration, Timestamp};

use crate::commands::eks::teardown_tag;
use crate::engine::{GraceTimer, Lag, Stop};
use crate::model::Within;
use crate::resources::stack_contents::RESOURCES;
use crate::resources::{Query, Resource, stack, vpc};
use crate::teardown::{Claim, Finder};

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

/// As a plan lists it.
pub fn with_type(held: &Resource) -> String {
    format!("{} {}", held.evidence.name.as_deref().unwrap_or_default(), held.label)
}

pub struct StackSearch<'a> {
    /// The cluster's.
    name: &'a str,
    arn: &'a str,
    /// The cluster as it was first described.
    live: Option<Resource>,
    created: Option<Timestamp>,
    memory: RefCell<KnownStacks>,
}

#[derive(Default)]
struct KnownStacks {
    /// The stack that eksctl makes first, which dates the others for a rerun. It may have been deleted.
    first_stack: Option<Resource>,
    /// When the cluster was made, by the tag that an earlier run has left on its VPC.
    tagged: Option<Timestamp>,
    /// The region's stacks, as they were last listed.
    listing: Vec<Resource>,
    /// By ARN: each stack's name, and whether it is to go.
    verdicts: BTreeMap<String, (String, Claim)>,
    /// By ARN: what each stack held when it was last listed.
    held: BTreeMap<String, Vec<Resource>>,
    /// By name: for how long each importer has shown that the listing lacks.
    unlisted: BTreeMap<String, GraceTimer>,
}

impl<'a> StackSearch<'a> {
    pub fn new(name: &'a str, arn: &'a str, live: Option<Resource>, created: Option<Timestamp>) -> Self {
        Self { name, arn, live, created, memory: RefCell::default() }
    }

    /// Lists every stack of the region. Returns the ARNs of those that eksctl made for a cluster of this name.
    pub async fn list(&self, finder: &Finder) -> Result<Vec<String>, Stop> {
        let mut stacks = finder.search(&stack::TYPE, &Query::All, &[]).await?;
        self.memory.borrow_mut().listing = stacks.clone();
        stacks.retain(|stack| is_eksctls(stack, self.name) && !stack::TYPE.is_gone(stack));
        if self.memory.borrow().first_stack.is_none() {
            let first = match stacks.iter().find(|stack| stack.label == self.first_name()) {
                None if self.created.is_none() && self.memory.borrow().verdicts.is_empty() => {
                    self.find_deleted_first(finder).await?
                }
                first => first.cloned(),
            };
            self.memory.borrow_mut().first_stack = first;
        }
        if self.created.is_none() && !stacks.is_empty() && self.memory.borrow().verdicts.is_empty() {
            self.memory.borrow_mut().tagged = self.read_tag_of_vpc(finder).await?;
        }
        try_join_all(stacks.iter().map(|stack| self.judge(finder, stack, false))).await?;
        Ok(stacks.into_iter().map(|stack| stack.id).collect())
    }

    /// A tag that is older than the first stack is that of an earlier cluster.
    async fn read_tag_of_vpc(&self, finder: &Finder) -> Result<Option<Timestamp>, Stop> {
        let key = teardown_tag::kept_key(self.name);
        let tagged = Query::Tagged(vec![key.clone()], Within::WholeRegion);
        let vpcs = finder.search(&vpc::TYPE, &tagged, &[]).await?;
        let latest = vpcs.iter().filter_map(|vpc| teardown_tag::read_key(vpc, &key, self.arn)).max();
        Ok(latest.filter(|_| latest >= self.first_stack().and_then(|first| first.created)))
    }

    fn cluster_created(&self) -> Option<Timestamp> {
        self.created.or(self.memory.borrow().tagged)
    }

    /// The ARN of a kept stack that a rerun would take by its name, as no stack of the cluster's dates it as older.
    pub(super) fn kept_by_date_alone(&self) -> Option<String> {
        let dated_by = self.first_stack().filter(|first| self.is_to_go(&first.id)).and_then(|first| first.created);
        let memory = self.memory.borrow();
        let mut kept = memory.listing.iter().filter(|stack| self.is_kept(&stack.id));
        kept.find(|stack| stack.created >= dated_by).map(|stack| stack.id.clone())
    }

    fn first_name(&self) -> String {
        format!("eksctl-{}-cluster", self.name)
    }

    async fn find_deleted_first(&self, finder: &Finder) -> Result<Option<Resource>, Stop> {
        let calls = finder.calls(&stack::DELETED);
        let name = self.first_name();
        let is_first = |stack: &Resource| stack.label == name;
        let deleted =
            finder.run.read_until(stack::DELETED.list, |token| calls.list(&Query::All, token), is_first).await?;
        let Some(latest) = deleted.into_iter().filter(is_first).max_by_key(|stack| stack.created) else {
            return Ok(None);
        };
        let described = finder.search(&stack::TYPE, &Query::Ids(vec![latest.id.clone()]), &[]).await?;
        Ok(described.into_iter().find(|stack| stack.id == latest.id && is_eksctls(stack, self.name)))
    }

    pub fn first_stack(&self) -> Option<Resource> {
        self.memory.borrow().first_stack.clone()
    }

    /// The VPC that the first stack made or borrowed.
    pub async fn vpc_of_first_stack(&self, finder: &Finder) -> Result<Option<String>, Stop> {
        let Some(first) = self.first_stack() else { return Ok(None) };
        if let Some(vpc) = first.facts.output("VPC") {
            return Ok(Some(vpc.clone()));
        }
        let mut held = finder.search(&RESOURCES, &Query::Named(first.id), &[]).await?.into_iter();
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
        self.memory.borrow().listing.clone()
    }

    pub(super) async fn judge(&self, finder: &Finder, stack: &Resource, is_fresh_look: bool) -> Result<Claim, Stop> {
        if !is_eksctls(stack, self.name) {
            return Ok(Claim::Foreign);
        }
        // An update may add a resource at any time before the deletion.
        let is_leaving = stack::TYPE.is_leaving(stack);
        if (!is_leaving && is_fresh_look) || !self.memory.borrow().held.contains_key(&stack.id) {
            let held = finder.search(&RESOURCES, &Query::Named(stack.id.clone()), &[]).await?;
            self.memory.borrow_mut().held.insert(stack.id.clone(), held);
        }
        let claim = self.claim(stack);
        // A failed deletion changes the times by which the stack was judged.
        Ok(self.memory.borrow_mut().verdicts.entry(stack.id.clone()).or_insert((stack.label.clone(), claim)).1.clone())
    }

    fn claim(&self, stack: &Resource) -> Claim {
        match (self.cluster_created(), stack.created) {
            (None, Some(own))
                if self.memory.borrow().first_stack.as_ref().is_some_and(|first| Some(own) < first.created) =>
            {
                Claim::Kept("it is older than the stack that made the cluster".into())
            }
            (None, _) => Claim::Ours("its name and tag are the cluster's, whose age is not known".into()),
            (Some(cluster), Some(own)) if own >= cluster => Claim::Ours("eksctl made it for the cluster".into()),
            _ if self.made_the_cluster(stack) => Claim::Ours("it made the cluster".into()),
            _ => Claim::Kept("it is older than the cluster, and did not make it".into()),
        }
    }

    /// A stack knows its cluster by name alone, so holding one of this name proves nothing.
    fn made_the_cluster(&self, stack: &Resource) -> bool {
        if let Some(cluster) = &self.live {
            let group = stack.facts.output("ClusterSecurityGroupId");
            let uses_its_group = cluster.uses.iter().any(|used| Some(&used.id) == group);
            return cluster.tag(stack::ID_TAG).map_or(uses_its_group, |id| id == stack.id);
        }
        let is_cluster = |held: &Resource| is_a(held, "AWS::EKS::Cluster") && held.label == self.name;
        let holds_it = self.memory.borrow().held.get(&stack.id).is_some_and(|held| held.iter().any(is_cluster));
        let times = self.cluster_created().zip(stack.created);
        holds_it && times.is_some_and(|(cluster, own)| cluster.duration_since(own) <= UNTIL_CLUSTER)
    }

    /// What a stack holds that has not been deleted.
    pub fn held(&self, id: &str) -> Vec<Resource> {
        let all = self.memory.borrow().held.get(id).cloned().unwrap_or_default();
        all.into_iter().filter(|held| held.state != "DELETE_COMPLETE" && !held.label.is_empty()).collect()
    }

    pub fn held_by_those_to_go(&self) -> Vec<Resource> {
        self.memory.borrow().verdicts.keys().filter(|id| self.is_to_go(id)).flat_map(|id| self.held(id)).collect()
    }

    /// Only such a resource shows that a VPC is a stack's own: its `VPC` output names a borrowed one too.
    pub fn vpcs_of(&self, id: &str) -> Vec<String> {
        self.held_of_type(id, VPC)
    }

    pub fn is_to_go(&self, id: &str) -> bool {
        matches!(self.memory.borrow().verdicts.get(id), Some((_, Claim::Ours(_))))
    }

    pub fn is_kept(&self, id: &str) -> bool {
        matches!(self.memory.borrow().verdicts.get(id), Some((_, Claim::Kept(_))))
    }

    /// Whether a stack of this name is to go before `last`.
    pub(super) fn goes_before(&self, name: &str, last: Option<&str>) -> bool {
        let verdicts = &self.memory.borrow().verdicts;
        verdicts.iter().any(|(id, (its, claim))| its == name && Some(&**id) != last && claim.is_ours())
    }

    /// A stale read may show a stack as an importer that an earlier run has deleted.
    pub(super) fn may_have_just_gone(&self, importer: &str) -> bool {
        let mut memory = self.memory.borrow_mut();
        importer.starts_with(&format!("eksctl-{}-", self.name))
            && !memory.listing.iter().any(|stack| stack.label == importer)
            && !memory.unlisted.entry(importer.into()).or_default().outlasts(Lag::StaleRead.most())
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

    fn search(live: Option<Resource>, created: Option<Timestamp>) -> StackSearch<'static> {
        StackSearch::new("shop", "arn", live, created)
    }

    fn held(type_name: &str, label: &str, state: &str) -> Resource {
        let mut held = Resource { label: label.into(), state: state.into(), ..Resource::default() };
        held.evidence.name = Some(type_name.into());
        held
    }

    fn goes(search: &StackSearch, created: i64) -> bool {
        let outputs = [("ClusterSecurityGroupId".into(), "sg-1".into())].into();
        let facts = Facts::Stack { outputs, exports: Vec::new() };
        let stack = Resource { id: "arn".into(), created: at(created), facts, ..Resource::default() };
        search.claim(&stack).is_ours()
    }

    #[tokio::test]
    async fn an_older_stack_goes_only_if_the_live_cluster_points_back_at_it() {
        let cluster = |made_by: Option<&str>, group: &str| Resource {
            tags: made_by.map(|id| (stack::ID_TAG.into(), id.into())).into_iter().collect(),
            uses: vec![security_group::KIND.id(group)],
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
            search.memory.borrow_mut().held.insert("arn".into(), vec![held(type_name, name, "")]);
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
        let dated = search(None, None);
        assert_eq!(dated.list(&finder(stacks)).await.unwrap(), ["older", "cluster"]);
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
            search.memory.borrow_mut().held.insert(id.into(), all);
            search.memory.borrow_mut().verdicts.insert(id.into(), (id.into(), claim));
        }
        assert_eq!(Vec::from_iter(search.held_by_those_to_go().into_iter().map(|held| held.label)), ["goes", "role"]);
        assert_eq!(search.vpcs_of("stays"), ["stays"]);
    }

    #[tokio::test(start_paused = true)]
    async fn only_an_unlisted_importer_of_eksctls_is_doubted_and_not_for_long() {
        let search = search(None, None);
        search.memory.borrow_mut().listing = vec![held("", "eksctl-shop-listed", "")];
        assert!(!search.may_have_just_gone("database") && !search.may_have_just_gone("eksctl-shop-listed"));
        for is_doubted in [true, true, false] {
            assert_eq!(search.may_have_just_gone("eksctl-shop-nodegroup"), is_doubted);
            tokio::time::sleep(Lag::StaleRead.most() / 2).await;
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
