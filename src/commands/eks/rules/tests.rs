//! Each rule's verdict on a resource, and on those that differ from it in one way.

use jiff::Timestamp;

use super::*;
use crate::commands::eks::Options;
use crate::commands::eks::facts::{ClusterFacts, OwnershipProof};
use crate::commands::eks::scope::Scope;
use crate::model::{ResourceId, VpcIds, Within};
use crate::resources::{
    ControlPlane, Facts, Phase, Resource, Rule, instance_profile, log_group, network_interface, oidc_provider, volume,
};
use crate::teardown::Stays;

const MARK: (&str, &str) = ("kubernetes.io/cluster/shop", "owned");
const AUTO_MODE: (&str, &str) = ("eks:eks-cluster-name", "shop");

fn at(second: i64) -> Option<Timestamp> {
    Timestamp::from_second(second).ok()
}

fn node(id: &str) -> ResourceId {
    instance::KIND.id(id)
}

/// Of the live Auto Mode cluster `shop`, whose node is `i-ours`.
fn facts(options: &Options) -> ClusterFacts<'_> {
    let control_plane =
        ControlPlane { issuer: Some("https://oidc/id/1".into()), is_auto_mode: true, ..ControlPlane::default() };
    ClusterFacts {
        proof: OwnershipProof::Live,
        within: Within::Vpcs(VpcIds::new(["vpc-1".into()]).unwrap()),
        created: at(100),
        cluster: Some(Resource { facts: Facts::Cluster(control_plane.into()), ..Resource::default() }),
        ..ClusterFacts::new("shop", "arn", "eu-west-1", options)
    }
}

fn scope(options: &Options) -> Scope<'_> {
    scope_of(facts(options))
}

fn scope_of(facts: ClusterFacts<'_>) -> Scope<'_> {
    let mut scope = Scope::new(facts.into());
    scope.dependencies.going.insert(node("i-ours"));
    scope
}

/// In the cluster's VPC, and younger than it.
fn tagged(id: &str, tags: &[(&str, &str)]) -> Resource {
    let tags = tags.iter().map(|&(key, value)| (key.into(), value.into())).collect();
    Resource { id: id.into(), tags, vpc: Some("vpc-1".into()), created: at(200), ..Resource::default() }
}

fn marked() -> Resource {
    tagged("id", &[MARK])
}

fn variant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

#[track_caller]
fn assert_claims<const N: usize>(scope: &Scope, rule: &OwnershipRule, cases: [(Resource, &str); N]) {
    for (resource, claim) in cases {
        assert_eq!(variant((rule.claim)(scope, &resource)), claim, "{resource:?}");
    }
}

fn phase(scope: &Scope, rule: &OwnershipRule, resource: &Resource, own: Phase) -> String {
    variant((rule.phase)(scope, resource, own))
}

#[test]
fn a_log_group_goes_by_its_whole_name_if_asked_for_and_unprotected() {
    let group = || tagged("/aws/eks/shop/cluster", &[]);
    assert_claims(&scope(&Options::default()), &logs::RULE, [(group(), "Kept")]);
    let cases = [
        (group(), "Ours"),
        (Resource { protected: Some(false), ..group() }, "Ours"),
        (Resource { protected: Some(true), ..group() }, "Kept"),
        (tagged("/aws/eks/shop/cluster-2", &[MARK]), "Foreign"),
    ];
    assert_claims(&scope(&Options { delete_logs: true, ..Options::default() }), &logs::RULE, cases);
}

#[test]
fn a_volume_goes_if_asked_for_and_younger_and_no_stranger_has_it() {
    assert_claims(&scope(&Options::default()), &volumes::RULE, [(marked(), "Kept"), (tagged("id", &[]), "Foreign")]);
    let options = Options { delete_volumes: true, ..Options::default() };
    let cases = [
        (Resource { used_by: vec![node("i-ours")], ..marked() }, "Ours"),
        (Resource { used_by: vec![node("i-theirs")], ..marked() }, "Kept"),
        (Resource { created: at(99), ..marked() }, "Kept"),
        (Resource { ephemeral: true, ..marked() }, "Foreign"),
    ];
    assert_claims(&scope(&options), &volumes::RULE, cases);
    let (scope, of_auto_mode) = (scope(&options), tagged("id", &[AUTO_MODE]));
    assert_eq!(phase(&scope, &volumes::RULE, &of_auto_mode, Phase::Ready), "Ready");
    assert_eq!(phase(&scope, &volumes::RULE, &of_auto_mode, Phase::Held(String::new())), "Later");
    assert_eq!(phase(&scope, &volumes::RULE, &Resource { managed: true, ..marked() }, Phase::Ready), "Later");
}

#[test]
fn a_provider_goes_only_if_a_live_cluster_names_it() {
    let (options, provider) = (Options::default(), |id: &str| tagged(&format!("arn:oidc-provider/oidc/id/{id}"), &[]));
    let planned = || ClusterFacts { planned: [oidc_provider::KIND.id(provider("2").id)].into(), ..facts(&options) };
    let scope = scope_of(planned());
    assert_claims(&scope, &issuer::RULE, [(provider("1"), "Ours"), (provider("2"), "Foreign")]);
    let scope = scope_of(ClusterFacts { cluster: None, ..planned() });
    assert_claims(&scope, &issuer::RULE, [(provider("1"), "Foreign"), (provider("2"), "Kept"), (marked(), "Foreign")]);
    assert!((issuer::RULE.query)(&scope).is_some());
    let scope = scope_of(ClusterFacts { cluster: None, ..facts(&options) });
    assert!((issuer::RULE.query)(&scope).is_none());
}

#[test]
fn an_instance_profile_needs_the_clusters_region_and_no_foreign_user() {
    let (options, rule) = (Options::default(), &profiles::RULE);
    let at_path = |path: &str| Resource { label: path.into(), ..marked() };
    let (mut scope, ours) = (scope(&options), || at_path("/karpenter/eu-west-1/shop/"));
    let in_region = |region| tagged("id", &[MARK, ("topology.kubernetes.io/region", region)]);
    let cases = [
        (ours(), "Ours"),
        (in_region("eu-west-1"), "Ours"),
        (in_region("us-east-1"), "Foreign"),
        (at_path("/karpenter/us-east-1/shop/"), "Foreign"),
        (at_path("/"), "Kept"),
    ];
    assert_claims(&scope, rule, cases);
    for (profile, is_read) in [(ours(), true), (tagged("shop_1", &[]), true), (tagged("shop-2_1", &[]), false)] {
        assert_eq!((rule.is_candidate)(&scope, &profile), is_read);
    }
    for (user, claim) in [(tagged("i-ours", &[]), "Ours"), (marked(), "Ours"), (tagged("i-theirs", &[]), "Kept")] {
        scope.around.profile_users = vec![Resource { uses: vec![instance_profile::KIND.id("id")], ..user }];
        assert_claims(&scope, rule, [(ours(), claim)]);
    }
}

#[test]
fn an_auto_scaling_group_must_show_the_clusters_vpc() {
    let options = Options::default();
    let cases = [
        (marked(), "Ours"),
        (Resource { vpc: None, ..marked() }, "Kept"),
        (Resource { vpc: Some("vpc-2".into()), ..marked() }, "Foreign"),
        (Resource { vpc: None, ..tagged("id", &[]) }, "Foreign"),
    ];
    assert_claims(&scope(&options), &scaling::RULE, cases);
    let is_read = [marked(), tagged("id", &[])].map(|group| (scaling::RULE.is_candidate)(&scope(&options), &group));
    assert_eq!(is_read, [true, false]);
    let unvouched = Scope::new(ClusterFacts::new("shop", "arn", "eu-west-1", &options).into());
    assert_claims(&unvouched, &scaling::RULE, [(Resource { vpc: None, ..marked() }, "Ours")]);
}

#[test]
fn a_node_stays_with_a_foreign_auto_scaling_group_and_only_eks_ends_its_own() {
    let (options, rule) = (Options::default(), &nodes::RULE);
    let (mut scope, in_group) = (scope(&options), |name| tagged("id", &[MARK, ("aws:autoscaling:groupName", name)]));
    scope.dependencies.note_staying(auto_scaling_group::KIND, &tagged("theirs", &[]), &[], Stays::ByRule);
    assert_claims(&scope, rule, [(in_group("ours"), "Ours"), (in_group("theirs"), "Kept")]);
    let managed = Resource { managed: true, ..marked() };
    assert_eq!(phase(&scope, rule, &managed, Phase::Ready), "Later");
    assert_eq!(phase(&scope, rule, &managed, Phase::Leaving), "Leaving");
    assert_eq!(phase(&scope, rule, &tagged("id", &[AUTO_MODE]), Phase::Ready), "Ready");
    let carriers =
        [managed, in_group("ours"), marked()].map(|node| (rule.goes_with)(&scope, &node).map(|its| its.kind));
    assert_eq!(carriers, [Some(cluster::KIND), Some(auto_scaling_group::KIND), None]);
}

#[test]
fn an_interface_goes_unless_a_stranger_has_it_and_the_control_planes_goes_last() {
    let (options, rule) = (Options::default(), &interfaces::RULE);
    let (mut scope, described) = (scope(&options), |label: &str| Resource { label: label.into(), ..tagged("id", &[]) });
    scope.dependencies.note_staying(instance::KIND, &tagged("i-kept", &[]), &[], Stays::OnRequest);
    let on = |instance| Resource { used_by: vec![node(instance)], ..marked() };
    let cases = [
        (on("i-ours"), "Ours"),
        (on("i-kept"), "Ours"),
        (on("i-theirs"), "Kept"),
        (Resource { ephemeral: true, ..marked() }, "Foreign"),
        (described("Amazon EKS shop"), "Ours"),
        (described("Amazon EKS shop-2"), "Foreign"),
        (Resource { vpc: Some("vpc-2".into()), ..described("Amazon EKS shop") }, "Foreign"),
    ];
    assert_claims(&scope, rule, cases);
    for (cluster_gone, expected) in [(false, "Later"), (true, "Ready")] {
        scope.cluster_gone = cluster_gone;
        assert_eq!(phase(&scope, rule, &described("Amazon EKS shop"), Phase::Ready), expected);
        assert_eq!(phase(&scope, rule, &marked(), Phase::Ready), "Ready");
    }
}

#[test]
fn an_interface_with_an_unseen_user_stays_for_kept_nodes_or_a_kept_cluster() {
    let in_use = || Resource { state: "in-use".into(), ..marked() };
    for (keep, interface, stays) in [
        (volume::KIND, in_use(), false),
        (instance::KIND, in_use(), true),
        (instance::KIND, Resource { managed: true, ..in_use() }, false),
        (cluster::KIND, Resource { managed: true, ..in_use() }, true),
        (cluster::KIND, Resource { state: "available".into(), ..marked() }, false),
        (cluster::KIND, Resource { used_by: vec![node("i-ours")], ..in_use() }, false),
    ] {
        let options = Options { keep: vec![keep], ..Options::default() };
        assert_eq!((interfaces::RULE.serves_kept)(&scope(&options), &interface).is_some(), stays, "{keep}");
    }
}

fn group_user(label: &str, state: &str) -> Resource {
    let uses = vec![security_group::KIND.id("id")];
    Resource { label: label.into(), state: state.into(), uses, ..tagged("eni-1", &[]) }
}

#[test]
fn a_security_group_waits_for_users_that_will_go_and_is_stuck_on_any_other() {
    let options = Options::default();
    let default = Resource { label: "default".into(), ..marked() };
    assert_claims(&scope(&options), &groups::RULE, [(marked(), "Ours"), (default, "Kept")]);
    let on = |instance| Resource { used_by: vec![node(instance)], ..group_user("", "in-use") };
    for (user, has_fargate, cluster_gone, expected) in [
        (Resource { uses: Vec::new(), ..on("i-theirs") }, false, false, "Ready"),
        (on("i-ours"), false, false, "Later"),
        (on("i-theirs"), false, false, "Stuck"),
        (group_user("ELB app/web", "in-use"), false, false, "Later"),
        (group_user("Amazon EKS shop", "in-use"), false, false, "Later"),
        (group_user("RDS", "detaching"), false, false, "Later"),
        (group_user("RDS", "in-use"), true, false, "Stuck"),
        (group_user("", "in-use"), true, false, "Later"),
        (group_user("Fargate pod", "in-use"), true, false, "Later"),
        (group_user("EKS pod", "in-use"), true, false, "Later"),
        (group_user("", "in-use"), false, false, "Stuck"),
        (group_user("", "in-use"), true, true, "Stuck"),
        (group_user("", "available"), true, false, "Stuck"),
    ] {
        let mut scope = scope(&options);
        scope.cluster_gone = cluster_gone;
        scope.around.interfaces = vec![user];
        scope.dependencies.going.extend(has_fargate.then(|| fargate_profile::KIND.id("pods")));
        assert_eq!(phase(&scope, &groups::RULE, &marked(), Phase::Ready), expected, "{:?}", scope.around.interfaces);
    }
    let mut scope = scope(&options);
    scope.around.interfaces = vec![group_user("Amazon EKS shop", "in-use")];
    scope.dependencies.note_kept(network_interface::KIND.id("eni-1"), "", Stays::ByRule, &[]);
    assert_eq!(phase(&scope, &groups::RULE, &marked(), Phase::Ready), "Stuck");
}

#[test]
fn a_rule_is_revoked_only_if_the_group_that_it_names_can_go() {
    let (options, rule) = (Options::default(), &group_rules::RULE);
    let naming = |group: &str| {
        let (holder, holder_name, protocol) = Default::default();
        let rule = Rule { holder, holder_name, egress: false, protocol, ports: None, names: group.into() };
        Resource { rules: vec![rule], ..Resource::default() }
    };
    let mut scope = scope(&options);
    scope.dependencies.going.insert(security_group::KIND.id("id"));
    assert_claims(&scope, rule, [(naming("id"), "Ours"), (naming("theirs"), "Foreign")]);
    scope.around.interfaces = vec![group_user("ELB app/web", "in-use")];
    assert_eq!(phase(&scope, rule, &naming("id"), Phase::Ready), "Later");
    scope.around.interfaces = vec![group_user("RDS", "in-use")];
    assert_claims(&scope, rule, [(naming("id"), "Kept")]);
}

#[test]
fn rules_are_searched_only_where_one_may_have_to_go() {
    let keeping_groups = Options { keep: vec![security_group::KIND], ..Options::default() };
    let is_searched = |scope: &Scope| (group_rules::RULE.query)(scope).is_some();
    assert!(is_searched(&scope(&Options::default())));
    assert!(!is_searched(&scope_of(ClusterFacts { within: Within::WholeRegion, ..facts(&Options::default()) })));
    assert!(!is_searched(&scope(&keeping_groups)));
    let planned = [security_group_rule::KIND.id("id")].into();
    assert!(is_searched(&scope_of(ClusterFacts { planned, ..facts(&keeping_groups) })));
}

#[test]
fn the_control_plane_is_refused_if_it_would_take_something_kept_or_is_not_ours_to_end() {
    let options = Options::default();
    let (mut scope, rule) = (scope(&options), &control_plane::RULE);
    assert_eq!(phase(&scope, rule, &marked(), Phase::Ready), "Ready");
    scope.ties.entry(instance::KIND).or_default().kept_but_deleted_by_eks = Some("i-1".into());
    assert_eq!(phase(&scope, rule, &marked(), Phase::Ready), "Stuck");
    assert_eq!(phase(&scope, rule, &marked(), Phase::Leaving), "Leaving");

    let refusal = |cluster: &Resource, options: &Options| {
        control_plane::check_can_be_torn_down(cluster, "arn", options).err().map(|problem| problem.code.to_string())
    };
    let registered = ControlPlane { is_connected: true, ..ControlPlane::default() };
    let connected = Resource { facts: Facts::Cluster(registered.into()), ..marked() };
    let orphans = Options { orphans_in: Some("vpc-1".into()), ..Options::default() };
    assert_eq!(refusal(&marked(), &options), None);
    assert_eq!(refusal(&connected, &options).unwrap(), "ConnectedCluster");
    assert_eq!(refusal(&marked(), &orphans).unwrap(), "ClusterExists");
}

#[test]
fn a_load_balancer_is_read_only_in_the_vpc_and_goes_with_auto_mode() {
    let options = Options::default();
    let scope = scope(&options);
    for rule in
        [classic_load_balancer::KIND, load_balancer::KIND, target_group::KIND].map(|kind| of_kind(kind).unwrap())
    {
        assert!((rule.is_candidate)(&scope, &marked()));
        assert!(!(rule.is_candidate)(&scope, &Resource { vpc: Some("vpc-2".into()), ..marked() }));
        assert!((rule.goes_with)(&scope, &tagged("id", &[AUTO_MODE])).is_some());
        assert!((rule.goes_with)(&scope, &marked()).is_none());
    }
}

#[test]
fn a_kept_kind_that_cannot_be_searched_keeps_all_that_it_may_need() {
    let needs = |kind, other| needed_by(of_kind(kind).unwrap()).contains(&other);
    for (kind, other) in [
        (nodegroup::KIND, instance_profile::KIND),
        (nodegroup::KIND, oidc_provider::KIND),
        (fargate_profile::KIND, cluster::KIND),
        (auto_scaling_group::KIND, volume::KIND),
        (classic_load_balancer::KIND, security_group::KIND),
        (load_balancer::KIND, target_group::KIND),
        (network_interface::KIND, security_group::KIND),
    ] {
        assert!(needs(kind, other) && !needs(other, kind), "{kind} {other}");
    }
    assert!(keepable().any(|kind| kind == volume::KIND) && keepable().all(|kind| kind != security_group_rule::KIND));
}

#[test]
fn every_stage_comes_after_stages_of_its_own_round() {
    let stages = stages();
    for stage in &stages {
        assert_eq!(stages.iter().filter(|earlier| stage.follows(earlier)).count(), stage.after.len(), "{}", stage.name);
    }
    let stage = |kind| stages.iter().find(|stage| stage.name == kind).unwrap();
    assert!(stage(cluster::KIND).needs_gone.contains(&nodegroup::KIND));
    for (first, second) in [
        (capability::KIND, nodegroup::KIND),
        (capability::KIND, fargate_profile::KIND),
        (capability::KIND, auto_scaling_group::KIND),
        (auto_scaling_group::KIND, instance::KIND),
        (instance::KIND, launch_template::KIND),
        (instance::KIND, instance_profile::KIND),
        (instance::KIND, volume::KIND),
        (instance::KIND, log_group::KIND),
        (target_group::KIND, network_interface::KIND),
        (network_interface::KIND, oidc_provider::KIND),
        (oidc_provider::KIND, cluster::KIND),
        (security_group_rule::KIND, security_group::KIND),
        (instance::KIND, load_balancer::KIND),
        (load_balancer::KIND, target_group::KIND),
    ] {
        assert!(stage(second).after.contains(&first), "{second}");
    }
}

#[test]
fn the_users_of_a_group_are_searched_only_if_it_is_to_go() {
    let (options, in_question) = (Options::default(), groups::RULE.group_in_question.unwrap());
    let groups = [marked(), tagged("theirs", &[])].map(|group| in_question(&scope(&options), &group));
    assert_eq!(groups, [Some("id".into()), None]);
    assert!(group_rules::RULE.group_in_question.is_some());
}

#[test]
fn an_empty_auto_scaling_group_that_is_kept_keeps_groups_and_profiles() {
    let options = Options::default();
    for (stays, is_kept) in [(Stays::OnRequest, true), (Stays::ByRule, false)] {
        let (mut scope, needs) = (scope(&options), [auto_scaling_group::unseen_groups()]);
        scope.dependencies.note_staying(auto_scaling_group::KIND, &marked(), &needs, stays);
        for rule in [&groups::RULE, &profiles::RULE] {
            assert_eq!((rule.serves_kept)(&scope, &marked()).is_some(), is_kept);
        }
    }
}
