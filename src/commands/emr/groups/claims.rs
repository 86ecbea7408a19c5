//! Which of a VPC's security groups EMR made, and which of those may go.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Code, Problem};
use crate::resources::{Facts, Phase, Resource, Rule, security_group_rule};
use crate::teardown::{Claim, Found};

pub const SERVICE_ACCESS: &str = "ElasticMapReduce-ServiceAccess";

/// Each name with the start of its description.
const MADE_BY_EMR: [(&str, &str); 5] = [
    ("ElasticMapReduce-master", "Master"),
    ("ElasticMapReduce-slave", "Slave"),
    ("ElasticMapReduce-Master-Private", "Master"),
    ("ElasticMapReduce-Slave-Private", "Slave"),
    (SERVICE_ACCESS, "Service access"),
];

/// Users copy the names and the tags, so only the name together with the description tells.
pub fn is_made_by_emr(group: &Resource) -> bool {
    let Facts::SecurityGroup { description: Some(description), .. } = &group.facts else { return false };
    let rest =
        MADE_BY_EMR.iter().find(|(name, _)| *name == group.label).and_then(|(_, role)| description.strip_prefix(role));
    rest.is_some_and(|rest| rest.trim_start_matches(" group").starts_with(" for Elastic MapReduce created on "))
}

/// What uses a group.
#[derive(Default)]
pub struct Users {
    /// By group, one that stays.
    pub staying: BTreeMap<String, String>,
    /// By group, one that is on its way out.
    pub leaving: BTreeMap<String, String>,
}

pub struct Verdicts {
    pub groups: Vec<Found>,
    pub rules: Vec<Found>,
}

/// `all` has every group of the VPCs of `candidates`. `rerun` is for the hint.
pub fn judge(all: Vec<Resource>, candidates: &BTreeSet<String>, users: &Users, rerun: &str) -> Verdicts {
    let rules: Vec<Rule> = all.iter().flat_map(|group| group.rules.clone()).collect();
    let mut kept = BTreeMap::from_iter(
        candidates.iter().filter_map(|id| Some((id, format!("{} uses it", users.staying.get(id)?)))),
    );
    let is_foreign = |rule: &&Rule| !candidates.contains(&rule.holder) && candidates.contains(&rule.names);
    let blocked = BTreeMap::from_iter(rules.iter().filter(is_foreign).map(|rule| (&rule.names, rule)));
    // A group that stays loses no rule, so what its rules name stays too.
    loop {
        let stays = |id: &String| kept.contains_key(id) || blocked.contains_key(id);
        let Some(rule) =
            rules.iter().find(|rule| stays(&rule.holder) && candidates.contains(&rule.names) && !stays(&rule.names))
        else {
            break;
        };
        kept.insert(&rule.names, format!("{} stays, and has a rule that names it", rule.holder));
    }
    let goes = |id: &String| candidates.contains(id) && !kept.contains_key(id) && !blocked.contains_key(id);
    // No rule is revoked while a node may still need it.
    let leaving = users.leaving.iter().find(|(id, _)| goes(id));
    let phase = leaving.map_or(Phase::Ready, |(_, user)| Phase::Later(format!("{user} to go")));
    let between = rules.iter().filter(|rule| goes(&rule.holder) && goes(&rule.names)).map(|rule| Found {
        resource: security_group_rule::resource(rule.clone()),
        claim: Claim::Ours(format!("it holds {}", rule.names)),
        phase: phase.clone(),
    });
    let staying = rules.iter().filter(|rule| !(goes(&rule.holder) && goes(&rule.names))).map(|rule| Found {
        resource: security_group_rule::resource(rule.clone()),
        claim: Claim::Foreign,
        phase: Phase::Later(format!("{} to go", rule.holder)),
    });
    let verdict = |group: Resource| {
        let ours = Claim::Ours("EMR made it for the cluster".into());
        let (claim, phase) = match (kept.get(&group.id), blocked.get(&group.id)) {
            _ if !candidates.contains(&group.id) => (Claim::Foreign, Phase::Ready),
            (Some(reason), _) => (Claim::Kept(reason.clone()), Phase::Ready),
            (None, Some(rule)) => (ours, Phase::Stuck(Box::new(named_by(rule, rerun)))),
            (None, None) => (ours, phase.clone()),
        };
        Found { resource: group, claim, phase }
    };
    Verdicts { rules: between.chain(staying).collect(), groups: all.into_iter().map(verdict).collect() }
}

fn named_by(rule: &Rule, rerun: &str) -> Problem {
    let message =
        format!("A rule of {} ({}), which EMR did not make, names this group.", rule.holder, rule.holder_name);
    Problem::failed(Code::GroupInUse, message, format!("Revoke that rule, then run {rerun}")).retryable()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(id: &str, names: &[&str]) -> Resource {
        let rule = |named: &&str| Rule {
            holder: id.into(),
            holder_name: id.into(),
            egress: false,
            protocol: "tcp".into(),
            ports: None,
            names: (*named).into(),
        };
        Resource { id: id.into(), rules: names.iter().map(rule).collect(), ..Resource::default() }
    }

    /// The groups that go, and how many rules.
    fn going(database_names: &[&str], used: Option<&str>) -> (Vec<String>, usize) {
        let all = vec![
            group("master", &["slave"]),
            group("slave", &["master"]),
            group("service", &["master"]),
            group("database", database_names),
        ];
        let users =
            Users { staying: used.map(|id| (id.into(), "j-2".into())).into_iter().collect(), ..Users::default() };
        let Verdicts { groups, rules } =
            judge(all, &["master", "slave", "service"].map(String::from).into(), &users, "");
        let goes = |found: &Found| matches!((&found.claim, &found.phase), (Claim::Ours(_), Phase::Ready));
        (
            groups.into_iter().filter(goes).map(|found| found.resource.id).collect(),
            rules.into_iter().filter(goes).count(),
        )
    }

    #[test]
    fn a_group_that_stays_keeps_its_rules_and_the_groups_that_they_name() {
        assert_eq!(going(&[], None), (vec!["master".into(), "slave".into(), "service".into()], 3));
        assert_eq!(going(&[], Some("service")), (Vec::new(), 0));
        assert_eq!(going(&[], Some("slave")), (vec!["service".into()], 0));
        assert_eq!(going(&["slave"], None), (vec!["service".into()], 0));
    }

    #[test]
    fn only_the_name_with_its_description_shows_that_emr_made_a_group() {
        for (name, description, is_emrs) in [
            ("ElasticMapReduce-master", "Master group for Elastic MapReduce created on 2023-10-07T19:46:33.968Z", true),
            ("ElasticMapReduce-master", "Managed by Terraform", false),
            (
                "ElasticMapReduce-master-prod",
                "Master group for Elastic MapReduce created on 2023-10-07T19:46:33.968Z",
                false,
            ),
            ("ElasticMapReduce-slave", "Master group for Elastic MapReduce created on 2023-10-07T19:46:33.968Z", false),
        ] {
            let facts = Facts::SecurityGroup { account: None, description: Some(description.into()) };
            assert_eq!(
                is_made_by_emr(&Resource { label: name.into(), facts, ..Resource::default() }),
                is_emrs,
                "{name}"
            );
        }
    }
}
