//! Decides whose each resource is, from its kind's own rule and from what stays around it.

use super::rules::{self, OwnershipRule, Round};
use super::scope::Scope;
use super::ties::{Ties, k8s_names};
use crate::model::ResourceId;
use crate::resources::{
    Phase, Resource, cluster, instance, load_balancer, network_interface, security_group, security_group_rule,
};
use crate::teardown::{Claim, Found, Stays};

/// Notes what would take something of a kept kind along with it. `listings` has one for each kind, in order.
pub fn note_containers_of_kept(scope: &mut Scope, listings: &[Vec<Resource>]) {
    let may_hide_some = |kind| scope.unsearched.contains_key(&kind);
    if scope.is_auto_mode() && [instance::KIND, load_balancer::KIND].into_iter().any(may_hide_some) {
        scope.dependencies.contains_kept.insert(cluster::KIND.id(scope.name));
    }
    let keeps_nodes = scope.options.keep.contains(&instance::KIND);
    for (rule, resources) in rules::ALL.iter().zip(listings).rev() {
        for resource in resources.iter().filter(|resource| !rule.of.is_gone(resource)) {
            let stays = |member: &ResourceId| {
                scope.dependencies.contains_kept.contains(member) || (keeps_nodes && scope.keeps(member.kind))
            };
            if scope.keeps(rule.of.kind) || resource.members.iter().any(stays) {
                scope.dependencies.contains_kept.insert(rule.of.kind.id(&resource.id));
                let carrier = (rule.goes_with)(scope, resource);
                scope.dependencies.contains_kept.extend(carrier);
            }
        }
    }
}

/// The kind's own verdict, overruled by `--keep` and by whatever stays and needs the resource.
fn claim(scope: &Scope, rule: &OwnershipRule, resource: &Resource) -> (Claim, Stays) {
    let kind = rule.of.kind;
    let own = rule.of.kind.id(&resource.id);
    if let Some(carrier) = scope.dependencies.carrier(&own) {
        return (Claim::Ours(format!("it goes with {carrier}")), Stays::ByRule);
    }
    let claim = match (rule.claim)(scope, resource) {
        Claim::Foreign if scope.dependencies.going.contains(&own) && rule.of.is_leaving(resource) => {
            Claim::Ours("it is already being deleted".into())
        }
        claim @ Claim::Ours(_) => claim,
        claim => return (claim, Stays::ByRule),
    };
    if let Some(unsearched) = scope.unsearched_user_of(kind) {
        return (
            Claim::Kept(format!("{unsearched} is kept and could not be searched, and may need it")),
            Stays::OnRequest,
        );
    }
    if scope.keeps(kind) {
        return (Claim::Kept(format!("--keep {kind}")), Stays::OnRequest);
    }
    if scope.dependencies.contains_kept.contains(&own) {
        return (Claim::Kept("deleting it would delete something that --keep names".into()), Stays::OnRequest);
    }
    let waits_for_cluster = || {
        rule.round == Round::Main && matches!((rule.phase)(scope, resource, (rule.of.phase)(resource)), Phase::Later(_))
    };
    if let Some(reason) =
        scope.for_kept_cluster().filter(|_| waits_for_cluster()).or((rule.serves_kept)(scope, resource))
    {
        return (Claim::Kept(reason.into()), Stays::OnRequest);
    }
    // The instances of a warm pool are not listed with their Auto Scaling group: only their own tag names it.
    let part_of = (rule.goes_with)(scope, resource).filter(|it| it.kind != cluster::KIND);
    let holder = scope
        .dependencies
        .holder(&own)
        .or_else(|| resource.used_by.iter().chain(&part_of).find_map(|user| scope.dependencies.holder(user)));
    // A group that something foreign holds is an error, which its kind reports.
    match holder.filter(|holder| holder.stays == Stays::OnRequest || kind != security_group::KIND) {
        Some(holder) => (Claim::Kept(format!("{} stays, and needs it", holder.id)), holder.stays),
        // A volume that a stranger lets go of for a moment is still the stranger's, and a plan's "keep" is a promise.
        None => match scope.dependencies.keeping(&own) {
            Some(kept) => (Claim::Kept(kept.reason.clone()), kept.stays),
            None => (claim, Stays::ByRule),
        },
    }
}

/// `within_plan` takes back a claim that nobody has agreed to, so that what such a resource needs stays too.
pub fn judge(
    scope: &mut Scope,
    rule: &OwnershipRule,
    resources: Vec<Resource>,
    within_plan: impl Fn(&Resource, Claim) -> Claim,
) -> Vec<Found> {
    let kind = rule.of.kind;
    scope.dependencies.forget(kind);
    scope.ties.remove(&kind);
    let verdicts: Vec<_> = resources.iter().map(|resource| claim(scope, rule, resource)).collect();
    let mut ties = Ties::default();
    let mut found = Vec::new();
    for (resource, (claim, stays)) in resources.into_iter().zip(verdicts) {
        let own = kind.id(&resource.id);
        let claim = within_plan(&resource, claim);
        let mut phase = (rule.of.phase)(&resource);
        if let Claim::Ours(_) = claim {
            phase = match scope.dependencies.carrier(&own) {
                Some(carrier) if matches!(phase, Phase::Ready) => Phase::Later(format!("the deletion of {carrier}")),
                _ => (rule.phase)(scope, &resource, phase),
            };
            ties.aliases.extend(Some(k8s_names(kind, &resource, true)).filter(|names| names.len() > 1));
            scope.dependencies.note_going(kind, &resource);
        } else if !matches!(phase, Phase::Gone | Phase::Leaving) {
            let serves_kept = resource.used_by.iter().any(|user| scope.dependencies.stays_on_request(user));
            let stays = if serves_kept { Stays::OnRequest } else { stays };
            // An interface may be part of something that goes, so the groups' own rule weighs their users.
            let needs =
                if stays == Stays::ByRule && kind == network_interface::KIND { &[][..] } else { &resource.uses };
            scope.dependencies.note_staying(kind, &resource, needs, stays);
            ties.kept_k8s_names.extend(k8s_names(kind, &resource, claim != Claim::Foreign));
            if stays == Stays::ByRule
                && (rule.goes_with)(scope, &resource).is_some_and(|carrier| carrier.kind == cluster::KIND)
            {
                ties.kept_but_deleted_by_eks = Some(resource.id.clone());
            }
            // A rule has no fate of its own: it goes when the group that it names does.
            if let Claim::Kept(reason) = &claim
                && kind != security_group_rule::KIND
            {
                scope.dependencies.note_kept(own, reason, stays, &resource.used_by);
            }
        }
        found.push(Found { resource, claim, phase });
    }
    scope.ties.insert(kind, ties);
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::eks::Options;
    use crate::commands::eks::facts::ClusterFacts;
    use crate::model::Kind;
    use crate::resources::{ControlPlane, Facts, auto_scaling_group, log_group, nodegroup};

    fn judge(scope: &mut Scope, rule: &OwnershipRule, resources: Vec<Resource>) -> Vec<Found> {
        super::judge(scope, rule, resources, |_, claim| claim)
    }

    fn of_shop(options: &Options) -> Scope<'_> {
        Scope::new(ClusterFacts::new("shop", "arn", "region", options).into())
    }

    fn thing(id: &str, state: &str, is_marked: bool) -> Resource {
        let tags = is_marked.then(|| ("kubernetes.io/cluster/shop".into(), "owned".into())).into_iter().collect();
        Resource { id: id.into(), state: state.into(), tags, ..Resource::default() }
    }

    #[test]
    fn what_loses_its_mark_stays_the_clusters_only_while_it_is_leaving() {
        let options = Options::default();
        let mut scope = of_shop(&options);
        let mut is_ours = |id, state, is_marked| {
            matches!(
                judge(&mut scope, rules::of_kind(auto_scaling_group::KIND).unwrap(), vec![thing(id, state, is_marked)])
                    [0]
                .claim,
                Claim::Ours(_)
            )
        };
        assert!(is_ours("ours", "present", true));
        assert!(is_ours("ours", "deleting", false));
        assert!(!is_ours("theirs", "deleting", false));
        assert!(!is_ours("ours", "present", false));
    }

    #[test]
    fn a_kept_nodes_interface_is_kept_on_request_and_a_strangers_is_not() {
        let options = Options { keep: vec![instance::KIND], ..Options::default() };
        for (node_is_marked, on_request) in [(true, true), (false, false)] {
            let mut scope = of_shop(&options);
            judge(&mut scope, rules::of_kind(instance::KIND).unwrap(), vec![thing("i-1", "running", node_is_marked)]);
            let attached = Resource { used_by: vec![instance::KIND.id("i-1")], ..thing("eni-1", "in-use", true) };
            let found = judge(&mut scope, rules::of_kind(network_interface::KIND).unwrap(), vec![attached]);
            assert!(matches!(found[0].claim, Claim::Kept(_)));
            assert_eq!(scope.dependencies.stays_on_request(&network_interface::KIND.id("eni-1")), on_request);
        }
    }

    #[test]
    fn the_log_group_stays_with_a_cluster_that_stays_for_any_reason() {
        for (keep, child, stays) in
            [(Kind(""), false, false), (cluster::KIND, false, true), (nodegroup::KIND, true, true)]
        {
            let options = Options { keep: vec![keep], delete_logs: true, ..Options::default() };
            let mut scope = of_shop(&options);
            let web = Resource { uses: vec![cluster::KIND.id("shop")], ..thing("shop/web", "ACTIVE", false) };
            judge(&mut scope, rules::of_kind(nodegroup::KIND).unwrap(), child.then_some(web).into_iter().collect());
            let found = judge(
                &mut scope,
                rules::of_kind(log_group::KIND).unwrap(),
                vec![thing("/aws/eks/shop/cluster", "present", false)],
            );
            assert_eq!(matches!(found[0].claim, Claim::Kept(_)), stays, "{keep}");
        }
    }

    #[test]
    fn a_running_node_waits_for_its_auto_scaling_group_and_one_that_is_ending_does_not() {
        let options = Options::default();
        for (state, waits) in [("running", true), ("shutting-down", false)] {
            let mut scope = of_shop(&options);
            let group = Resource { members: vec![instance::KIND.id("i-1")], ..thing("web", "present", true) };
            judge(&mut scope, rules::of_kind(auto_scaling_group::KIND).unwrap(), vec![group]);
            let found = judge(&mut scope, rules::of_kind(instance::KIND).unwrap(), vec![thing("i-1", state, false)]);
            assert!(matches!(found[0].claim, Claim::Ours(_)));
            assert_eq!(matches!(found[0].phase, Phase::Later(_)), waits, "{state}");
        }
    }

    #[test]
    fn an_auto_mode_cluster_shelters_the_nodes_that_cannot_be_searched() {
        let options = Options::default();
        for (is_auto_mode, unsearched, stays) in
            [(true, instance::KIND, true), (false, instance::KIND, false), (true, log_group::KIND, false)]
        {
            let facts = Facts::Cluster(ControlPlane { is_auto_mode, ..ControlPlane::default() }.into());
            let cluster = Some(Resource { facts, ..Resource::default() });
            let mut scope =
                Scope::new(ClusterFacts { cluster, ..ClusterFacts::new("shop", "arn", "region", &options) }.into());
            scope.unsearched.insert(unsearched, Vec::new());
            note_containers_of_kept(&mut scope, &[]);
            assert_eq!(scope.keeps_cluster(), stays, "{is_auto_mode} {unsearched}");
        }
    }

    #[test]
    fn only_an_auto_mode_node_that_stays_unasked_is_stranded() {
        let (keeping, plain) = (Options { keep: vec![instance::KIND], ..Options::default() }, Options::default());
        for (options, mark, managed, is_stranded) in [
            (&plain, "shared", true, true),
            (&plain, "shared", false, false),
            (&plain, "owned", true, false),
            (&keeping, "owned", true, false),
        ] {
            let mut scope = of_shop(options);
            let tags = [("kubernetes.io/cluster/shop".into(), mark.into())].into();
            let node = Resource { managed, tags, ..thing("i-1", "running", false) };
            judge(&mut scope, rules::of_kind(instance::KIND).unwrap(), vec![node]);
            assert_eq!(scope.ties[&instance::KIND].kept_but_deleted_by_eks.is_some(), is_stranded, "{mark} {managed}");
        }
    }

    #[test]
    fn a_kept_cluster_keeps_only_what_could_not_go_before_it() {
        let options = Options { keep: vec![cluster::KIND], ..Options::default() };
        let mut scope = of_shop(&options);
        let control_plane = Resource { label: "Amazon EKS shop".into(), ..thing("eni-1", "available", false) };
        let interfaces = vec![control_plane, thing("eni-2", "available", true)];
        let found = judge(&mut scope, rules::of_kind(network_interface::KIND).unwrap(), interfaces);
        assert!(matches!((&found[0].claim, &found[1].claim), (Claim::Kept(_), Claim::Ours(_))));
    }
}
