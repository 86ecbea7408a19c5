//! Decides whose each resource is, from its kind's own rule and from what stays around it.

use super::kinds::{self, Kind, cluster, log_group, oidc_provider};
use super::kubernetes;
use super::scope::{Holder, Relations, Scope};
use super::teardown::Round;
use crate::sweep::ec2::{group, instance, interface};
use crate::sweep::{Claim, Found, Phase, Resource};

/// Notes what would take something of a kept kind along with it. `listings` has one for each kind, in order.
pub fn note_sheltering(scope: &mut Scope, listings: &[Vec<Resource>]) {
    for (kind, resources) in kinds::ALL.iter().zip(listings).rev() {
        for resource in resources {
            let is_kept = |member: &(&str, String)| {
                member.0 == instance::NAME && scope.options.keep.iter().any(|kept| kept == member.0)
            };
            if scope.keeps(kind.of.name)
                || resource.members.iter().any(|member| is_kept(member) || scope.sheltering.contains(member))
            {
                scope.sheltering.insert((kind.of.name, resource.id.clone()));
            }
        }
    }
}

/// The kind's own verdict, overruled by `--keep` and by whatever stays and needs the resource.
/// Also says whether it is kept on request.
fn claim(scope: &Scope, kind: &Kind, resource: &Resource) -> (Claim, bool) {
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
    if let Some(unsearched) = scope.kept_blind.get(name) {
        return (Claim::Kept(format!("{unsearched} is kept and could not be searched, and may need it")), true);
    }
    if scope.keeps(name) {
        return (Claim::Kept(format!("--keep {name}")), true);
    }
    if scope.sheltering.contains(&own) {
        return (Claim::Kept("it would take something of a kept kind along".into()), true);
    }
    let cluster_stays = scope.keeps(cluster::NAME) || scope.holder(&(cluster::NAME, scope.name.into())).is_some();
    let is_attached = name == interface::NAME && resource.state != "available";
    let goes_only_with_cluster = || {
        let waits = kind.round == Round::Main
            && matches!((kind.phase)(scope, resource, (kind.of.phase)(resource)), Phase::Later(_));
        waits || [oidc_provider::NAME, log_group::NAME].contains(&name)
    };
    if cluster_stays && !scope.cluster_gone && goes_only_with_cluster() {
        return (Claim::Kept("the cluster stays, and needs it".into()), true);
    }
    if is_attached
        && resource.used_by.is_empty()
        && (cluster_stays || (scope.keeps(instance::NAME) && !resource.managed))
    {
        return (Claim::Kept("a node or a pod that stays may be using it".into()), true);
    }
    let holder = scope.holder(&own).or_else(|| resource.used_by.iter().find_map(|user| scope.holder(user)));
    // A group that something foreign holds is an error, which its kind reports.
    match holder.filter(|holder| holder.on_request || name != group::NAME) {
        Some(holder) => (Claim::Kept(format!("{} stays, and needs it", holder.id)), holder.on_request),
        None => (claim, false),
    }
}

pub fn judge(scope: &mut Scope, kind: &Kind, resources: Vec<Resource>) -> Vec<Found> {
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
            scope.going.extend(resource.members.iter().cloned().chain([own]));
        } else if !matches!(phase, Phase::Gone | Phase::Leaving) {
            let holder = Holder { id: resource.id.clone(), on_request };
            // An interface may be part of something that goes, so the groups' own kind weighs their users.
            let uses = resource.uses.iter().filter(|_| on_request || name != interface::NAME);
            for held in uses.chain(&resource.members).cloned().chain([own.clone()]) {
                if on_request || !relations.held.contains_key(&held) {
                    relations.held.insert(held, holder.clone());
                }
            }
            relations.fronts.extend(kubernetes::fronted_by(name, &resource, claim != Claim::Foreign));
            relations.keeps_marked |= claim != Claim::Foreign;
            scope.going.remove(&own);
        }
        found.push(Found { resource, claim, phase });
    }
    scope.relations.insert(name, relations);
    found
}
