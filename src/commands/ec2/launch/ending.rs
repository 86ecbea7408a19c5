//! How a launch ends: rolled back, or with a list of what exists.

use std::rc::Rc;

use super::{Launch, Own};
use crate::commands::ec2::marks;
use crate::commands::ec2::owner::Known;
use crate::commands::ec2::preparation::Made;
use crate::commands::ec2::teardown::roll_back;
use crate::engine::Stop;
use crate::model::{Changed, Code, Problem, Target};
use crate::resources::{Connect, instance, launch_template, security_group};

impl Launch<'_> {
    /// Whether another run's template may name a temporary group that is gone, as when it was made during a rollback.
    pub(super) fn may_have_lost_its_group(&self, stop: &Stop) -> bool {
        self.spec.temporary_group.is_some()
            && !self.made_template()
            && stop.problem().code == security_group::TYPE.not_found[0]
    }

    /// Returns whether everything is gone.
    pub(super) async fn roll_back(&self, cloud: Rc<dyn Connect>) -> bool {
        self.instances.withdraw();
        roll_back(self.run, cloud, self.name, self.known(self.instances.has_had_any())).await
    }

    fn known(&self, may_lack_instances: bool) -> Known {
        let made = |made: &Option<Made>| made.as_ref().map(|made| made.resource.id.clone());
        Known {
            template: made(&self.preparation.template),
            group: made(&self.preparation.group),
            instances: self.instances.ids(),
            highest_attempt: self.highest_attempt(),
            may_lack_instances,
            options: marks::options_digest(self.spec),
        }
    }

    /// A template or a group is known only once its options have been seen to be these.
    pub(super) fn own(&self, is_whole: bool) -> Option<Own> {
        let knows_all =
            !self.outcome_unknown && (is_whole || self.made_template() || self.instances.live() == self.spec.count);
        let known = self.known(!knows_all);
        let reply_was_lost = self.preparation.template_reply_lost || self.preparation.group_reply_lost;
        (is_whole || known.template.is_some() || known.group.is_some() || reply_was_lost)
            .then(|| Own { known, instances: self.instances.seen() })
    }

    pub(super) fn explain_rollback(&self, stop: &Stop, is_gone: bool) -> Stop {
        let mut problem = stop.problem();
        if is_gone {
            problem.message += " All that the launch had made was removed.";
        } else {
            problem.hint += &format!(" Some of the launch is left: settle ec2 teardown {} removes it.", self.name);
        }
        problem.into()
    }

    pub(super) fn list_what_exists(&self, outcome: &Result<(), Stop>) {
        // Only a dry run ends well with something still to be made.
        let planning = outcome.is_ok();
        let wanted = [
            (
                security_group::KIND,
                &self.preparation.group,
                self.spec.temporary_group.is_some() && self.template().is_none(),
            ),
            (launch_template::KIND, &self.preparation.template, true),
        ];
        for (kind, made, is_wanted) in wanted {
            if let Some(Made { resource, by_us, .. }) = made {
                let target = self.instances.add_row(kind, &resource.id, "create");
                target.set_changed(if *by_us { Changed::Yes } else { Changed::No });
                target.saw("present");
                target.confirm();
            } else if planning && is_wanted && self.instances.live() == 0 {
                self.instances.add_row(kind, &marks::resource_name(self.name), "create").plan();
            }
        }
        self.instances.close(|target: &Target| match outcome {
            Ok(()) => target.plan(),
            Err(Stop::Deadline) => {}
            Err(_) => target.fail(Problem::unconfirmed(
                Code::NotRunning,
                "It was not running, or not ready, when the launch stopped.",
                "See the launch's error.",
            )),
        });
        for number in (self.instances.live() + 1..=self.spec.count).filter(|_| planning) {
            self.instances.add_row(instance::KIND, &format!("{}#{number}", self.name), "launch").plan();
        }
    }

    /// A request that was accepted, or may have been, has not failed because a later call did.
    pub(super) fn explain(&self, stop: Stop) -> Stop {
        let cannot_see = stop.error().is_some_and(|error| error.api.is_some_and(|api| !api.writes()))
            && self.instances.has_ordered()
            && !self.instances.all_run();
        if matches!(stop, Stop::Deadline) {
            let unknown = if self.outcome_unknown {
                " A request for instances got no clear reply, and may have launched some."
            } else {
                ""
            };
            self.run.state.known_at_deadline.replace(Some(format!(
                "{} of {} instances are known to exist.{unknown}{}",
                self.instances.live(),
                self.spec.count,
                self.readiness.explain(&self.instances)
            )));
            return stop;
        }
        if !(self.outcome_unknown || cannot_see) {
            return stop;
        }
        stop.problem().hiding_result_of("Instances were asked for").into()
    }
}
