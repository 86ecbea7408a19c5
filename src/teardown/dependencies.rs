//! What goes along with something else, and what stays because something that stays needs it.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Kind, ResourceId};
use crate::resources::Resource;

/// Why a resource stays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stays {
    /// It is foreign, in doubt, or holds data.
    #[default]
    ByRule,
    /// Because of `--keep`, directly or not.
    OnRequest,
}

/// A resource that stays, and so holds on to another.
#[derive(Clone, Debug)]
pub struct Holder {
    pub id: String,
    pub stays: Stays,
}

#[derive(Default)]
pub struct Kept {
    pub reason: String,
    pub stays: Stays,
    /// What it has been seen attached to that did not count as ours.
    foreign_users: BTreeSet<ResourceId>,
}

/// What the latest search for one kind showed.
#[derive(Default)]
struct Relations {
    /// Those that stay, and what they use or contain.
    held: BTreeMap<ResourceId, Holder>,
    /// What will go along with one that is still to go.
    carried: BTreeMap<ResourceId, String>,
}

#[derive(Default)]
pub struct Dependencies {
    /// All that this run has taken for the owner's, gone by now or not.
    pub going: BTreeSet<ResourceId>,
    /// Those that are of a kept kind, or contain something that is.
    pub contains_kept: BTreeSet<ResourceId>,
    /// All that this run has called kept.
    kept: BTreeMap<ResourceId, Kept>,
    relations: BTreeMap<Kind, Relations>,
}

impl Dependencies {
    /// To be called before a new search for the kind is judged.
    pub fn forget(&mut self, kind: Kind) {
        self.relations.remove(&kind);
    }

    pub fn note_going(&mut self, kind: Kind, resource: &Resource) {
        let carried = resource.members.iter().map(|member| (member.clone(), resource.id.clone()));
        self.relations.entry(kind).or_default().carried.extend(carried);
        self.going.extend(resource.members.iter().cloned().chain([kind.id(&resource.id)]));
    }

    /// `needs` are what it cannot do without, besides its members.
    pub fn note_staying(&mut self, kind: Kind, resource: &Resource, needs: &[ResourceId], stays: Stays) {
        let own = kind.id(&resource.id);
        let held = &mut self.relations.entry(kind).or_default().held;
        for needed in needs.iter().chain(&resource.members).chain([&own]) {
            if stays == Stays::OnRequest || !held.contains_key(needed) {
                held.insert(needed.clone(), Holder { id: resource.id.clone(), stays });
            }
        }
        self.going.remove(&own);
    }

    pub fn note_kept(&mut self, own: ResourceId, reason: &str, stays: Stays, users: &[ResourceId]) {
        let kept = self.kept.entry(own).or_default();
        kept.reason = reason.into();
        kept.stays = stays;
        kept.foreign_users.extend(users.iter().filter(|user| !self.going.contains(user)).cloned());
    }

    /// An earlier verdict to keep, unless its foreign user has proved to be ours, which a search had missed.
    pub fn keeping(&self, own: &ResourceId) -> Option<&Kept> {
        self.kept.get(own).filter(|kept| kept.foreign_users.is_empty() || !kept.foreign_users.is_subset(&self.going))
    }

    pub fn holder(&self, of: &ResourceId) -> Option<&Holder> {
        self.relations.values().filter_map(|relations| relations.held.get(of)).max_by_key(|holder| holder.stays)
    }

    pub fn stays_on_request(&self, of: &ResourceId) -> bool {
        self.holder(of).is_some_and(|holder| holder.stays == Stays::OnRequest)
    }

    pub fn carrier(&self, of: &ResourceId) -> Option<&String> {
        self.relations.values().find_map(|relations| relations.carried.get(of))
    }

    /// The ids of those of one kind that will go along with another.
    pub fn carried(&self, kind: Kind) -> BTreeSet<String> {
        let all = self.relations.values().flat_map(|relations| relations.carried.keys());
        all.filter(|it| it.kind == kind).map(|it| it.id.clone()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NODE: Kind = Kind("node");
    const DISK: Kind = Kind("disk");

    fn node(id: &str) -> Resource {
        Resource { id: id.into(), members: vec![DISK.id("disk")], ..Resource::default() }
    }

    #[test]
    fn what_is_kept_on_request_is_the_holder_that_counts_until_the_next_search() {
        let (mut known, disk) = (Dependencies::default(), DISK.id("disk"));
        for (id, stays, holder) in [
            ("first", Stays::ByRule, "first"),
            ("second", Stays::ByRule, "first"),
            ("asked-for", Stays::OnRequest, "asked-for"),
            ("last", Stays::ByRule, "asked-for"),
        ] {
            known.note_staying(NODE, &node(id), &[], stays);
            assert_eq!(known.holder(&disk).unwrap().id, holder);
            assert_eq!(known.stays_on_request(&disk), holder == "asked-for");
        }
        known.forget(NODE);
        assert!(known.holder(&disk).is_none());
    }

    #[test]
    fn a_verdict_to_keep_lasts_unless_its_stranger_proves_to_be_ours() {
        let (mut known, disk, user) = (Dependencies::default(), DISK.id("other"), NODE.id("user"));
        known.note_kept(disk.clone(), "", Stays::ByRule, std::slice::from_ref(&user));
        assert!(known.keeping(&disk).is_some());
        known.note_going(NODE, &node("user"));
        assert!(known.keeping(&disk).is_none());
        known.note_kept(DISK.id("on-ours"), "", Stays::ByRule, &[user]);
        assert!(known.keeping(&DISK.id("on-ours")).is_some());
        assert_eq!(known.carrier(&DISK.id("disk")).unwrap(), "user");
        assert_eq!((known.carried(DISK), known.carried(NODE)), (["disk".into()].into(), [].into()));
    }
}
