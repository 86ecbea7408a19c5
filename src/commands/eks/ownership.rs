//! Decides whose each resource is, from its kind's own rule and from what stays around it.

use super::kubernetes;
use super::rules::{self, OwnershipRule};
use super::scope::{Holder, Relations, Scope};
use super::teardown::Round;
use crate::resources::{
    Phase, Ref, Resource, cluster, instance, load_balancer, network_interface, security_group, security_group_rule,
};
use crate::teardown::{Claim, Found};

/// Notes what would take something of a kept kind along with it. `listings` has one for each kind, in order.
pub fn note_sheltering(scope: &mut Scope, listings: &[Vec<Resource>]) {
    let may_hide_some = |kind| scope.unsearched.contains(kind);
    if scope.fact(cluster::AUTO_MODE).is_some() && [instance::NAME, load_balancer::NAME].into_iter().any(may_hide_some)
    {
        scope.sheltering.insert((cluster::NAME, scope.name.into()));
    }
    let keeps_nodes = scope.options.keep.iter().any(|kept| kept == instance::NAME);
    for (kind, resources) in rules::ALL.iter().zip(listings).rev() {
        for resource in resources.iter().filter(|resource| !matches!((kind.of.phase)(resource), Phase::Gone)) {
            let stays = |member: &Ref| scope.sheltering.contains(member) || (keeps_nodes && scope.keeps(member.0));
            if scope.keeps(kind.of.name) || resource.members.iter().any(stays) {
                scope.sheltering.insert((kind.of.name, resource.id.clone()));
                let carrier = (kind.goes_with)(scope, resource);
                scope.sheltering.extend(carrier);
            }
        }
    }
}

/// The kind's own verdict, overruled by `--keep` and by whatever stays and needs the resource.
/// Also says whether it is kept on request.
fn claim(scope: &Scope, kind: &OwnershipRule, resource: &Resource) -> (Claim, bool) {
    let (name, own) = (kind.of.name, (kind.of.name, resource.id.clone()));
    if let Some(carrier) = scope.carrier(&own) {
        return (Claim::Ours(format!("a part of {carrier}")), false);
    }
    let claim = match (kind.claim)(scope, resource) {
        Claim::Foreign if scope.going.contains(&own) && matches!((kind.of.phase)(resource), Phase::Leaving) => {
            Claim::Ours("it is on its way out".into())
        }
        claim @ Claim::Ours(_) => claim,
        claim => return (claim, false),
    };
    if let Some(unsearched) = scope.unsearched_user_of(name) {
        return (Claim::Kept(format!("{unsearched} is kept and could not be searched, and may need it")), true);
    }
    if scope.keeps(name) {
        return (Claim::Kept(format!("--keep {name}")), true);
    }
    if scope.sheltering.contains(&own) {
        return (Claim::Kept("it would take something of a kept kind along".into()), true);
    }
    let waits_for_cluster = || {
        kind.round == Round::Main && matches!((kind.phase)(scope, resource, (kind.of.phase)(resource)), Phase::Later(_))
    };
    if let Some(reason) =
        scope.for_kept_cluster().filter(|_| waits_for_cluster()).or((kind.serves_kept)(scope, resource))
    {
        return (Claim::Kept(reason.into()), true);
    }
    // The instances of a warm pool are not listed with their Auto Scaling group: only their own tag names it.
    let part_of = (kind.goes_with)(scope, resource).filter(|(whole, _)| *whole != cluster::NAME);
    let holder =
        scope.holder(&own).or_else(|| resource.used_by.iter().chain(&part_of).find_map(|user| scope.holder(user)));
    // A group that something foreign holds is an error, which its kind reports.
    match holder.filter(|holder| holder.on_request || name != security_group::NAME) {
        Some(holder) => (Claim::Kept(format!("{} stays, and needs it", holder.id)), holder.on_request),
        // A volume that a stranger lets go of for a moment is still the stranger's, and a plan's "keep" is a promise.
        None => match scope.keeping(&own) {
            Some(kept) => (Claim::Kept(kept.reason.clone()), kept.on_request),
            None => (claim, false),
        },
    }
}

pub fn judge(scope: &mut Scope, kind: &OwnershipRule, resources: Vec<Resource>) -> Vec<Found> {
    let name = kind.of.name;
    scope.relations.remove(name);
    let (mut relations, mut found) = (Relations::default(), Vec::new());
    for resource in resources {
        let own = (name, resource.id.clone());
        let (claim, on_request) = claim(scope, kind, &resource);
        let mut phase = (kind.of.phase)(&resource);
        if let Claim::Ours(_) = claim {
            phase = match scope.carrier(&own) {
                Some(carrier) if matches!(phase, Phase::Ready) => Phase::Later(format!("{carrier} to take it along")),
                _ => (kind.phase)(scope, &resource, phase),
            };
            relations.carried.extend(resource.members.iter().map(|member| (member.clone(), resource.id.clone())));
            relations
                .aliases
                .extend(Some(kubernetes::fronted_by(name, &resource, true)).filter(|names| names.len() > 1));
            scope.going.extend(resource.members.iter().cloned().chain([own]));
        } else if !matches!(phase, Phase::Gone | Phase::Leaving) {
            let on_request = on_request || resource.used_by.iter().any(|user| scope.stays_on_request(user));
            let holder = Holder { id: resource.id.clone(), on_request };
            // An interface may be part of something that goes, so the groups' own kind weighs their users.
            let uses = resource.uses.iter().filter(|_| on_request || name != network_interface::NAME);
            for held in uses.chain(&resource.members).cloned().chain([own.clone()]) {
                if on_request || !relations.held.contains_key(&held) {
                    relations.held.insert(held, holder.clone());
                }
            }
            relations.fronts.extend(kubernetes::fronted_by(name, &resource, claim != Claim::Foreign));
            if !on_request && (kind.goes_with)(scope, &resource).is_some_and(|(carrier, _)| carrier == cluster::NAME) {
                relations.stranded = Some(resource.id.clone());
            }
            scope.going.remove(&own);
            // A rule has no fate of its own: it goes when the group that it names does.
            if let Claim::Kept(reason) = &claim
                && name != security_group_rule::NAME
            {
                scope.note_kept(own, reason, on_request, &resource.used_by);
            }
        }
        found.push(Found { resource, claim, phase });
    }
    scope.relations.insert(name, relations);
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::eks::Options;
    use crate::resources::{auto_scaling_group, log_group, nodegroup};

    fn thing(id: &str, state: &str, is_marked: bool) -> Resource {
        let tags = is_marked.then(|| ("kubernetes.io/cluster/shop".into(), "owned".into())).into_iter().collect();
        Resource { id: id.into(), state: state.into(), tags, ..Resource::default() }
    }

    #[test]
    fn what_loses_its_mark_stays_the_clusters_only_while_it_is_leaving() {
        let options = Options::default();
        let mut scope = Scope::new("shop", "arn", "region", &options);
        let mut is_ours = |id, state, is_marked| {
            matches!(
                judge(&mut scope, rules::named(auto_scaling_group::NAME).unwrap(), vec![thing(id, state, is_marked)])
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
        let options = Options { keep: vec![instance::NAME.into()], ..Options::default() };
        for (node_is_marked, on_request) in [(true, true), (false, false)] {
            let mut scope = Scope::new("shop", "arn", "region", &options);
            judge(&mut scope, rules::named(instance::NAME).unwrap(), vec![thing("i-1", "running", node_is_marked)]);
            let attached = Resource { used_by: vec![(instance::NAME, "i-1".into())], ..thing("eni-1", "in-use", true) };
            let found = judge(&mut scope, rules::named(network_interface::NAME).unwrap(), vec![attached]);
            assert!(matches!(found[0].claim, Claim::Kept(_)));
            assert_eq!(scope.stays_on_request(&(network_interface::NAME, "eni-1".into())), on_request);
        }
    }

    #[test]
    fn the_log_group_stays_with_a_cluster_that_stays_for_any_reason() {
        for (keep, child, stays) in [("", false, false), (cluster::NAME, false, true), (nodegroup::NAME, true, true)] {
            let options = Options { keep: vec![keep.into()], delete_logs: true, ..Options::default() };
            let mut scope = Scope::new("shop", "arn", "region", &options);
            let web = Resource { uses: vec![(cluster::NAME, "shop".into())], ..thing("shop/web", "ACTIVE", false) };
            judge(&mut scope, rules::named(nodegroup::NAME).unwrap(), child.then_some(web).into_iter().collect());
            let found = judge(
                &mut scope,
                rules::named(log_group::NAME).unwrap(),
                vec![thing("/aws/eks/shop/cluster", "present", false)],
            );
            assert_eq!(matches!(found[0].claim, Claim::Kept(_)), stays, "{keep}");
        }
    }
}
