//! What somebody has agreed to, and the permits that it gives. A plan is an upper bound and never proof: ownership and
//! protection are judged again before each write.

use std::collections::BTreeMap;
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::Action;
use crate::model::{Item, Kind, Plan, Problem, Status, Target, not_in_plan};

/// Times of creation are not exact enough to tell a shorter lead.
const OLDER_THAN_PLAN: SignedDuration = SignedDuration::from_secs(60);

/// What the operator has agreed to.
#[derive(Clone, Debug)]
pub struct Consent(Option<Rc<Plan>>);

impl Consent {
    /// To whatever the rules find: by `--yes`, or by a command line that names its targets.
    pub(super) const TO_RULES: Self = Self(None);

    pub(super) fn to_plan(plan: Rc<Plan>) -> Self {
        Self(Some(plan))
    }

    /// The share of one owner in one region. Of the `late` kinds it also covers what has been made since the plan.
    pub fn part(&self, region: &str, owner: Option<&str>, late: &'static [Kind]) -> Part {
        let Some(plan) = &self.0 else { return Part { region: region.into(), bound: None } };
        let own = plan.items.iter().filter(|item| item.region == region && item.owner.as_deref() == owner);
        let items = own.map(|item| ((item.kind.clone(), item.id.clone()), item.clone())).collect();
        Part { region: region.into(), bound: Some(Bound { items, late, started: plan.started }) }
    }
}

/// The only source of permits.
pub struct Part {
    region: Rc<str>,
    bound: Option<Bound>,
}

struct Bound {
    items: BTreeMap<(String, String), Item>,
    late: &'static [Kind],
    started: Timestamp,
}

impl Part {
    fn permit_for(&self, action: Action) -> Permit {
        Permit { action, region: self.region.clone(), targets: Vec::new() }
    }

    pub fn item(&self, kind: Kind, id: &str) -> Option<&Item> {
        self.bound.as_ref()?.items.get(&(kind.0.into(), id.into()))
    }

    pub fn planned(&self, kind: Kind) -> impl Iterator<Item = &Item> {
        self.bound.iter().flat_map(|bound| bound.items.values()).filter(move |item| item.is_planned(kind))
    }

    pub fn allows(&self, kind: Kind, id: &str, action: &str, created: Option<Timestamp>) -> bool {
        let Some(bound) = &self.bound else { return true };
        match self.item(kind, id) {
            Some(item) => {
                let is_made_anew = kind.reuses_ids()
                    && item.evidence.created.zip(created).is_some_and(|(planned, found)| planned != found);
                item.status == Status::Planned && item.action == action && (!is_made_anew || bound.late.contains(&kind))
            }
            None => {
                let is_older = created.is_some_and(|created| bound.started.duration_since(created) >= OLDER_THAN_PLAN);
                bound.late.contains(&kind)
                    && !is_older
                    && bound.items.values().any(|item| item.status == Status::Planned)
            }
        }
    }

    /// For the action in the target's row, and for what that needs first, such as lifting its protection.
    pub fn permit(&self, target: &Target, created: Option<Timestamp>) -> Result<Permit, Problem> {
        let allowed = target.read(|row| self.allows(row.kind, &row.id, row.action, created).then_some(row.action));
        let action = Action::of_row(allowed.flatten().ok_or_else(not_in_plan)?);
        Ok(Permit { targets: vec![target.clone()], ..self.permit_for(action) })
    }

    /// One permit for targets that go in the same call or not at all.
    pub fn permit_all<'t>(
        &self,
        targets: impl Iterator<Item = (&'t Target, Option<Timestamp>)>,
    ) -> Result<Permit, Problem> {
        let mut permits = targets.map(|(target, created)| self.permit(target, created));
        let first = permits.next().unwrap_or_else(|| Err(not_in_plan()))?;
        permits.try_fold(first, |mut joint, next| joint.join(next?).map(|()| joint).map_err(|_| not_in_plan()))
    }

    /// For the versions of what the target stands for. A plan must have counted those.
    pub fn permit_versions(&self, target: &Target) -> Result<Permit, Problem> {
        let permit = self.permit(target, None)?;
        let is_agreed = target.read(|row| match self.item(row.kind, &row.id) {
            Some(item) => item.evidence.all_versions,
            None => row.evidence.takes_versions(),
        });
        if is_agreed != Some(true) || permit.action != Action::Delete {
            return Err(not_in_plan());
        }
        Ok(Permit { action: Action::DeleteVersion, ..permit })
    }

    /// For one of settle's own tags, which may also go on what the plan keeps.
    pub fn permit_tag(&self, kind: Kind, id: &str) -> Option<Permit> {
        let is_listed = |item: &Item| matches!(item.status, Status::Planned | Status::Kept);
        (self.bound.is_none() || self.item(kind, id).is_some_and(is_listed)).then(|| self.permit_for(Action::Tag))
    }

    /// For making something, such as a launch template or an upload's part. No plan can list that by its id, so only a
    /// command line can agree to it.
    pub fn permit_creation(&self) -> Result<Permit, Problem> {
        if self.bound.is_none() { Ok(self.permit_for(Action::Create)) } else { Err(not_in_plan()) }
    }
}

/// Leave to send one kind of write in one region. Every function that writes takes one, and only a `Part` can make one.
#[derive(Clone)]
pub struct Permit {
    action: Action,
    region: Rc<str>,
    targets: Vec<Target>,
}

impl Permit {
    #[cfg(test)]
    pub fn for_test(action: Action) -> Self {
        Self { action, region: "region".into(), targets: Vec::new() }
    }

    /// What may be made may be tagged, and what may be deleted may be stopped first.
    pub(super) fn covers(&self, needed: Action) -> bool {
        self.action == needed
            || matches!((self.action, needed), (Action::Create, Action::Tag) | (Action::Delete, Action::Stop))
    }

    pub(super) fn holds_in(&self, region: &str) -> bool {
        *self.region == *region
    }

    /// Joins a permit for the same action and region, for a call that names several resources. Gives back any other.
    pub(super) fn join(&mut self, other: Self) -> Result<(), Self> {
        if other.action != self.action || other.region != self.region {
            return Err(other);
        }
        self.targets.extend(other.targets);
        Ok(())
    }

    /// Those whose `changed` the write decides.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NODE: Kind = Kind("ec2:instance");
    const VOLUME: Kind = Kind("named:volume");

    #[test]
    fn a_part_allows_what_is_planned_and_late_kinds_unless_kept_or_old() {
        let row = |kind: Kind, id, status, region, owner| json!({"kind": kind, "id": id, "region": region, "owner": owner, "action": "delete", "status": status});
        let rows = [
            row(VOLUME, "planned", "planned", "here", "shop"),
            row(VOLUME, "failed", "failed", "here", "shop"),
            row(VOLUME, "elsewhere", "planned", "there", "shop"),
            row(VOLUME, "anothers", "planned", "here", "blog"),
            row(NODE, "kept", "kept", "here", "shop"),
        ];
        let plan = serde_json::from_value(json!({"started": "2030-01-31T12:00:00Z", "targets": rows})).unwrap();
        let consent = Consent::to_plan(Rc::new(plan));
        let (part, at) = (consent.part("here", Some("shop"), &[NODE]), |time: &str| time.parse().ok());
        assert!(part.allows(VOLUME, "planned", "delete", None) && !part.allows(VOLUME, "planned", "stop", None));
        for id in ["failed", "elsewhere", "anothers", "new"] {
            assert!(!part.allows(VOLUME, id, "delete", None), "{id}");
        }
        assert!(
            part.allows(NODE, "new", "delete", None) && part.allows(NODE, "new", "delete", at("2030-01-31T11:59:01Z"))
        );
        assert!(
            !part.allows(NODE, "old", "delete", at("2030-01-31T11:59:00Z"))
                && !part.allows(NODE, "kept", "delete", None)
        );
        assert!(!consent.part("here", Some("unplanned"), &[NODE]).allows(NODE, "new", "delete", None));
        assert!(part.permit_creation().is_err() && part.permit_tag(VOLUME, "new").is_none());
    }

    #[test]
    fn a_namesake_is_not_what_was_planned_and_only_listed_resources_are_tagged() {
        let (planned, later) = ("2030-01-01T00:00:00Z", "2030-02-01T00:00:00Z");
        let row = |kind: Kind, owner, status| json!({"kind": kind, "id": status, "region": "here", "owner": owner, "action": "delete", "status": status, "evidence": {"created": planned}});
        let rows = [
            row(VOLUME, "shop", "planned"),
            row(NODE, "shop", "planned"),
            row(VOLUME, "shop", "kept"),
            row(VOLUME, "shop", "failed"),
            row(VOLUME, "gone", "confirmed"),
            row(NODE, "spared", "kept"),
        ];
        let plan: Plan = serde_json::from_value(json!({"started": "2030-01-31T12:00:00Z", "targets": rows})).unwrap();
        assert_eq!((plan.owners("here"), plan.owners("there")), (["gone", "shop"].into(), [].into()));
        assert!(plan.lists("here", VOLUME, "failed") && !plan.lists("there", VOLUME, "failed"));
        let consent = Consent::to_plan(Rc::new(plan));
        let part = consent.part("here", Some("shop"), &[NODE]);
        for (kind, created, is_allowed) in [(VOLUME, planned, true), (VOLUME, later, false), (NODE, later, true)] {
            assert_eq!(part.allows(kind, "planned", "delete", created.parse().ok()), is_allowed, "{kind} {created}");
        }
        assert_eq!(Vec::from_iter(part.planned(VOLUME).map(|item| &*item.id)), ["planned"]);
        assert_eq!(["planned", "kept", "failed"].map(|id| part.permit_tag(VOLUME, id).is_some()), [true, true, false]);
        assert!(!consent.part("here", Some("spared"), &[NODE]).allows(NODE, "new", "delete", None));
    }

    #[test]
    fn a_restarted_instance_is_still_the_one_that_was_planned() {
        let evidence = json!({"created": "2030-01-01T00:00:00Z"});
        let row = json!({"kind": NODE, "id": "i-1", "region": "here", "action": "terminate", "status": "planned", "evidence": evidence});
        let plan = serde_json::from_value(json!({"started": "2030-01-31T12:00:00Z", "targets": [row]})).unwrap();
        let part = Consent::to_plan(Rc::new(plan)).part("here", None, &[]);
        assert!(part.allows(NODE, "i-1", "terminate", "2030-02-01T00:00:00Z".parse().ok()));
    }
}
