//! What somebody has agreed to, and the permits that it gives. A plan is an upper bound and never proof: ownership and
//! protection are judged again before each write.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::{Kind, Problem, Status, Target, TargetReport};

/// Times of creation are not exact enough to tell a shorter lead.
const OLDER_THAN_PLAN: SignedDuration = SignedDuration::from_secs(60);

/// The rows of a plan that was shown, or of a dry run's report.
#[derive(Clone, Debug, Deserialize)]
pub struct Plan {
    pub account: Option<String>,
    started: Timestamp,
    #[serde(rename = "targets")]
    items: Vec<Item>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Item {
    pub kind: String,
    pub id: String,
    pub region: String,
    pub owner: Option<String>,
    action: String,
    pub status: Status,
    pub state: Option<String>,
    #[serde(default)]
    pub evidence: Identity,
}

/// What tells a resource from a later one of its name.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Identity {
    pub created: Option<Timestamp>,
    pub etag: Option<String>,
}

impl Item {
    /// Whether it is to be changed, or has been found gone.
    pub fn is_agreed(&self) -> bool {
        matches!(self.status, Status::Planned | Status::Confirmed)
    }

    pub fn is_planned(&self, kind: Kind) -> bool {
        self.kind == kind.0 && self.status == Status::Planned
    }
}

impl Plan {
    pub fn shown(account: Option<String>, started: Timestamp, rows: &[TargetReport]) -> Self {
        let item = |row: &TargetReport| Item {
            kind: row.kind.0.into(),
            id: row.id.clone(),
            region: row.region.to_string(),
            owner: row.owner.as_deref().map(Into::into),
            action: row.action.into(),
            status: row.status,
            state: row.state.as_deref().map(Into::into),
            evidence: Identity { created: row.evidence.created(), etag: None },
        };
        Self { account, started, items: rows.iter().map(item).collect() }
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Whether the plan has a row for the resource, whatever its status.
    pub fn lists(&self, region: &str, kind: Kind, id: &str) -> bool {
        self.items.iter().any(|item| (&*item.region, &*item.kind, &*item.id) == (region, kind.0, id))
    }

    /// The owners in `region` of which something is to be changed, or has been found gone.
    pub fn owners(&self, region: &str) -> BTreeSet<&str> {
        let agreed = |item: &&Item| item.region == region && item.is_agreed();
        self.items.iter().filter(agreed).filter_map(|item| item.owner.as_deref()).collect()
    }
}

/// What the operator has agreed to.
#[derive(Clone, Debug)]
pub enum Consent {
    /// Whatever the rules find: by `--yes`, or by a command line that names its targets.
    ToRules,
    ToPlan(Rc<Plan>),
}

impl Consent {
    /// The share of one owner in one region. Of the `late` kinds it also covers what has been made since the plan.
    pub fn part(&self, region: &str, owner: Option<&str>, late: &'static [Kind]) -> Part {
        let Self::ToPlan(plan) = self else { return Part { bound: None } };
        let own = plan.items.iter().filter(|item| item.region == region && item.owner.as_deref() == owner);
        let items = own.map(|item| ((item.kind.clone(), item.id.clone()), item.clone())).collect();
        Part { bound: Some(Bound { items, late, started: plan.started }) }
    }
}

/// The only source of permits.
pub struct Part {
    bound: Option<Bound>,
}

struct Bound {
    items: BTreeMap<(String, String), Item>,
    late: &'static [Kind],
    started: Timestamp,
}

impl Part {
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
                let is_made_anew = item.evidence.created.zip(created).is_some_and(|(planned, found)| planned != found);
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
        let is_allowed = target.read(|row| self.allows(row.kind, &row.id, row.action, created));
        if is_allowed == Some(true) { Ok(Permit(vec![target.clone()])) } else { Err(not_in_plan()) }
    }

    /// For one of settle's own tags, which may also go on what the plan keeps.
    pub fn permit_tag(&self, kind: Kind, id: &str) -> Option<Permit> {
        let is_listed = |item: &Item| matches!(item.status, Status::Planned | Status::Kept);
        (self.bound.is_none() || self.item(kind, id).is_some_and(is_listed)).then(|| Permit(Vec::new()))
    }

    /// For making something, such as a launch template or an upload's part. No plan can list that by its id, so only a command line can agree to it.
    pub fn permit_creation(&self) -> Result<Permit, Problem> {
        if self.bound.is_none() { Ok(Permit(Vec::new())) } else { Err(not_in_plan()) }
    }
}

/// Leave to send one kind of write. Every function that writes takes one, and only a `Part` can make one.
#[derive(Clone)]
pub struct Permit(Vec<Target>);

impl Permit {
    /// For a call that names several resources.
    pub fn add(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn and(mut self, other: Self) -> Self {
        self.add(other);
        self
    }

    /// Those whose `changed` the write decides.
    pub fn targets(&self) -> &[Target] {
        &self.0
    }
}

pub const NOT_IN_PLAN: &str = "NotInPlan";

pub fn not_in_plan() -> Problem {
    Problem::failed(
        NOT_IN_PLAN,
        "It was left alone, because the plan that was agreed to does not cover it.",
        "Plan again, and check the new plan.",
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const NODE: Kind = Kind("ec2:instance");
    const VOLUME: Kind = Kind("ec2:volume");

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
        let consent = Consent::ToPlan(Rc::new(plan));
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
        let consent = Consent::ToPlan(Rc::new(plan));
        let part = consent.part("here", Some("shop"), &[NODE]);
        for (kind, created, is_allowed) in [(VOLUME, planned, true), (VOLUME, later, false), (NODE, later, true)] {
            assert_eq!(part.allows(kind, "planned", "delete", created.parse().ok()), is_allowed, "{kind} {created}");
        }
        assert_eq!(Vec::from_iter(part.planned(VOLUME).map(|item| &*item.id)), ["planned"]);
        assert_eq!(["planned", "kept", "failed"].map(|id| part.permit_tag(VOLUME, id).is_some()), [true, true, false]);
        assert!(!consent.part("here", Some("spared"), &[NODE]).allows(NODE, "new", "delete", None));
    }

    #[tokio::test]
    async fn a_joint_permit_names_every_target() {
        let (state, part) = (crate::model::RunState::silent(false), Consent::ToRules.part("here", None, &[]));
        let permit = |id| part.permit(&state.add(NODE, id, "here", "delete"), None).unwrap();
        assert_eq!(permit("first").and(permit("second")).targets().len(), 2);
    }
}
