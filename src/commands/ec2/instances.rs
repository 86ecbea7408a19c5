//! The instances of a launch, each with its row in the report.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::check::Check;
use crate::engine::{CallError, GraceTimer, Lag, Run};
use crate::model::{Changed, Code, Evidence, InstanceEvidence, Kind, Problem, Target};
use crate::resources::{Facts, Resource, instance};

struct Member {
    target: Target,
    /// Unknown while the latest look does not show it.
    state: Option<String>,
    unseen: GraceTimer,
    /// How long it may stay invisible before it counts as long dead.
    patience: Duration,
    /// As last seen, with the checks that it has passed.
    evidence: Option<InstanceEvidence>,
}

impl Member {
    fn has_passed(&self, check: &Check) -> bool {
        self.evidence.as_ref().is_some_and(|seen| seen.ready.contains(&check.typed))
    }

    fn publish(&self, checks: &[Check]) {
        let evidence = self.evidence.clone().map(Box::new).map_or(Evidence::Nothing {}, Evidence::Instance);
        self.target.edit(|row| row.evidence = evidence);
        let lacking = Vec::from_iter(checks.iter().filter(|check| !self.has_passed(check)).map(|check| &*check.typed));
        self.target.waiting_for(Some(lacking.join(" and ")).filter(|_| !lacking.is_empty()));
    }
}

pub struct LaunchInstances<'a> {
    run: &'a Run,
    launch: &'a str,
    checks: &'a [Check],
    live: BTreeMap<String, Member>,
    /// Each with the reason for its end.
    dead: BTreeMap<String, String>,
    /// Those that a reply to this run has named. Only they are replaced, as only they count towards an order.
    /// Each with the instance that it replaces.
    ordered: BTreeMap<String, Option<String>>,
    /// Those that began and ended during this run.
    short_lived: BTreeSet<String>,
}

const CLOCK_SLACK: Duration = Duration::from_secs(5);

pub fn is_dead(instance: &Resource) -> bool {
    matches!(&*instance.state, "shutting-down" | "terminated")
}

impl<'a> LaunchInstances<'a> {
    pub fn new(run: &'a Run, launch: &'a str, checks: &'a [Check]) -> Self {
        Self {
            run,
            launch,
            checks,
            live: BTreeMap::new(),
            dead: BTreeMap::new(),
            ordered: BTreeMap::new(),
            short_lived: BTreeSet::new(),
        }
    }

    pub fn add_row(&self, kind: Kind, id: &str, action: &'static str) -> Target {
        let target = self.run.add_target(kind, id, action);
        target.edit(|row| row.owner = Some(self.launch.into()));
        target
    }

    fn enrol(&mut self, id: &str, changed: Changed) -> Option<&mut Member> {
        if !self.live.contains_key(id) && !self.dead.contains_key(id) {
            let target = self.add_row(instance::KIND, id, "launch");
            target.set_changed(changed);
            let member = Member {
                target,
                state: None,
                unseen: GraceTimer::default(),
                patience: Lag::NewResource.most(),
                evidence: None,
            };
            self.live.insert(id.into(), member);
        }
        self.live.get_mut(id)
    }

    /// Takes in an instance that a reply names. The errors beside it become its warnings.
    pub fn note_ordered(
        &mut self,
        id: &str,
        replaces: Option<&str>,
        errors: &[CallError],
        changed: Changed,
        patience: Duration,
    ) {
        self.ordered.insert(id.into(), replaces.map(Into::into));
        if let Some(member) = self.enrol(id, changed) {
            member.patience = patience;
            errors.iter().for_each(|error| member.target.warn_relayed(&error.code, &error.message));
        }
    }

    /// Takes in a look. `changed` is what is known of this run's part in an instance that no reply has named.
    pub fn observe(&mut self, instances: Vec<Resource>, changed: Changed) {
        let checks = self.checks;
        self.live.values_mut().for_each(|member| member.state = None);
        for seen in instances {
            if is_dead(&seen) {
                self.mark_ended(&seen.id, seen.issues.first().unwrap_or(&seen.state));
                let is_recent = seen
                    .created
                    .is_some_and(|created| self.run.clock.since(created) <= self.run.state.elapsed() + CLOCK_SLACK);
                self.short_lived.extend(is_recent.then_some(seen.id));
            } else if let Some(member) = self.enrol(&seen.id, changed) {
                member.target.saw(&seen.state);
                let ready = member.evidence.take().map(|known| known.ready).unwrap_or_default();
                if let Facts::Instance { evidence, .. } = seen.facts {
                    member.evidence = Some(InstanceEvidence { ready, ..*evidence });
                }
                member.publish(checks);
                member.state = Some(seen.state);
                member.unseen = GraceTimer::default();
            }
        }
        let unseen = self.live.iter_mut().filter(|(_, member)| member.state.is_none());
        let long_gone =
            unseen.filter_map(|(id, member)| (member.unseen.extend() > member.patience).then(|| id.clone()));
        for id in long_gone.collect::<Vec<_>>() {
            self.mark_ended(&id, "EC2 no longer lists it");
        }
    }

    fn mark_ended(&mut self, id: &str, reason: &str) {
        if let Some(member) = self.live.remove(id) {
            member.target.withdraw();
        }
        self.dead.entry(id.into()).or_insert_with(|| reason.into());
    }

    pub fn ids(&self) -> Vec<String> {
        self.live.keys().cloned().collect()
    }

    /// Those that have been seen, each as it was last.
    pub fn seen(&self) -> Vec<(String, InstanceEvidence)> {
        self.live.iter().filter_map(|(id, member)| Some((id.clone(), member.evidence.clone()?))).collect()
    }

    pub fn yet_to_pass(&self, check: &Check) -> Vec<(String, InstanceEvidence)> {
        self.seen().into_iter().filter(|(_, seen)| !seen.ready.contains(&check.typed)).collect()
    }

    pub fn note_passed(&mut self, check: &Check, ids: &[String]) {
        for (_, member) in self.live.iter_mut().filter(|(id, member)| ids.contains(id) && !member.has_passed(check)) {
            member.evidence.iter_mut().for_each(|seen| seen.ready.push(check.typed.clone()));
            member.publish(self.checks);
        }
    }

    fn is_ready(&self, member: &Member) -> bool {
        self.checks.iter().all(|check| member.has_passed(check))
    }

    pub fn all_are_ready(&self) -> bool {
        self.live.values().all(|member| self.is_ready(member))
    }

    pub fn knows(&self, id: &str) -> bool {
        self.live.contains_key(id)
    }

    pub fn live(&self) -> u32 {
        self.live.len() as u32
    }

    /// How many the latest look showed alive.
    pub fn shown(&self) -> u32 {
        self.live.values().filter(|member| member.state.is_some()).count() as u32
    }

    pub fn has_ordered(&self) -> bool {
        !self.ordered.is_empty()
    }

    pub fn has_had_any(&self) -> bool {
        !self.live.is_empty() || !self.ordered.is_empty()
    }

    /// Those to be replaced, each with the reason for its end.
    pub fn lost(&self) -> impl Iterator<Item = (&String, &String)> {
        self.dead.iter().filter(|(id, _)| self.ordered.contains_key(*id))
    }

    fn replacements(&self) -> impl Iterator<Item = (&String, String)> {
        self.lost().map(|(dead, reason)| (dead, format!("{dead} ended and had to be replaced: {reason}")))
    }

    /// The instance that `id` replaces, the one that that replaced, and so on.
    fn forerunners(&self, id: &str) -> impl Iterator<Item = &String> {
        let replaced_by = |id: &str| self.ordered.get(id)?.as_ref();
        std::iter::successors(replaced_by(id), move |id| replaced_by(id)).take(self.ordered.len())
    }

    /// How many in a row have ended during this run, up to and including `id`.
    pub fn deaths_in_a_row(&self, id: &String) -> usize {
        std::iter::once(id).chain(self.forerunners(id)).take_while(|id| self.short_lived.contains(*id)).count()
    }

    /// Whether the latest look showed every one, and all running.
    pub fn all_run(&self) -> bool {
        self.live.values().all(|member| member.state.as_deref() == Some("running"))
    }

    /// A stopped instance is somebody's doing, so it is neither started nor replaced.
    pub fn check_none_stopped(&self) -> Result<(), Problem> {
        let Some((id, _)) =
            self.live.iter().find(|(_, member)| member.state.as_ref().is_some_and(|state| state.starts_with("stop")))
        else {
            return Ok(());
        };
        let hint = format!("Start it, or run settle ec2 teardown {} and launch again.", self.launch);
        Err(Problem::failed(Code::InstanceStopped, format!("The launch's instance {id} has been stopped."), hint))
    }

    /// Gives each row its outcome: confirmed if it was last seen running, and has passed every check.
    pub fn close(&self, unfinished: impl Fn(&Target)) {
        for (dead, message) in self.replacements() {
            match self.live.iter().find(|(id, _)| self.forerunners(id).any(|earlier| earlier == dead)) {
                Some((_, member)) => member.target.warn(Code::InstanceReplaced, message),
                None => self.run.state.warn(Code::InstanceReplaced, message),
            }
        }
        for member in self.live.values() {
            if member.state.as_deref() == Some("running") && self.is_ready(member) {
                member.target.confirm()
            } else {
                unfinished(&member.target)
            }
        }
    }

    /// Takes the rows out of the report, because a rollback lists the instances anew.
    pub fn withdraw(&self) {
        self.replacements().for_each(|(_, message)| self.run.state.warn(Code::InstanceReplaced, message));
        self.live.values().for_each(|member| member.target.withdraw());
    }
}
