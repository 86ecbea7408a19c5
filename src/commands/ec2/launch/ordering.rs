//! Asks EC2 for instances, and takes in what it answers.

use std::time::Duration;

use tokio::time::Instant;

use super::{GivingUp, Launch, Proof};
use crate::commands::ec2::api::{CREATE_FLEET, FleetReply, FleetRequest};
use crate::commands::ec2::marks;
use crate::commands::ec2::orders::Attempt;
use crate::commands::ec2::shortfall::{self, Cause};
use crate::engine::{CallError, GraceTimer, Lag, Next, Stop};
use crate::model::{Changed, Code};
use crate::resources::ec2::CREATE_TAGS;
use crate::resources::launch_template;

/// A terminated instance stays listed about this long.
const DEAD_STAY_LISTED: Duration = Duration::from_secs(3600);
/// The template's note of the latest attempt is renewed when it is this old.
const NOTE_LASTS: Duration = Duration::from_secs(5);
const BETWEEN_REFUSALS: Duration = Duration::from_secs(2);

impl Launch<'_> {
    /// The goal has been observed by now, so a failure here changes nothing.
    pub(super) async fn note_reached(&self) {
        if self.template().is_some() {
            let tagging = self.run.retry(async || self.tag_template(marks::REACHED, "true").await);
            drop(tokio::time::timeout(NOTE_LASTS, tagging).await);
        }
    }

    pub(super) async fn prove_template(&mut self) -> Result<Next, Stop> {
        match self.tag_template(marks::LAUNCH, self.name).await {
            Ok(()) => self.preparation.template.iter_mut().for_each(|made| made.proven = true),
            Err(Stop::Call(error)) if shortfall::is_missing_template(&error.code) => {
                self.proof = Proof::NotFound;
                return Ok(Next::AfterPause);
            }
            Err(stop) if stop.refusal().is_some() => self.proof = Proof::NotAllowed,
            Err(stop) => return Err(stop),
        }
        Ok(Next::Now)
    }

    async fn tag_template(&self, key: &str, value: &str) -> Result<(), Stop> {
        let calls = self.finder.calls(&launch_template::TYPE);
        let ids = Vec::from_iter(self.template().map(|template| template.id.clone()));
        self.run.write(&CREATE_TAGS, &self.permit, || calls.tag(&self.permit, &ids, key, value)).await
    }

    /// Tells other processes which attempts are replays, and a teardown that searches may lag.
    async fn note_attempt(&mut self, number: u32) -> Result<(), Stop> {
        let is_recent = self.noted.map_or(self.template_age(), |(_, at)| at.elapsed()) < NOTE_LASTS;
        if number > self.highest_attempt() || !is_recent {
            let highest = number.max(self.highest_attempt());
            match self.tag_template(marks::ATTEMPT, &marks::attempt_value(highest, self.run.clock.now())).await {
                Err(stop) if stop.refusal().is_none() => return Err(stop),
                _ => self.noted = Some((highest, Instant::now())),
            }
        }
        Ok(())
    }

    pub(super) async fn order(&mut self, attempt: Attempt) -> Result<Next, Stop> {
        let Some(template) = self.template().map(|template| template.id.clone()) else { return Ok(Next::Now) };
        if attempt.number > self.highest_attempt() {
            self.raised_to = Some(attempt.number);
        }
        let may_be_replay =
            self.raised_to != Some(attempt.number) && !(self.made_template() && self.highest_attempt() == 0);
        let subnets = &self.preparation.check_surroundings().await?.subnets;
        self.note_attempt(attempt.number).await?;
        let token = &marks::token(&template, attempt.replaces.as_deref(), attempt.number);
        let request = FleetRequest {
            launch: self.name,
            spec: self.spec,
            template: &template,
            subnets,
            token,
            market: attempt.market,
            count: attempt.count,
        };
        match self.run.write(&CREATE_FLEET, &self.permit, || self.fleets.create_fleet(&self.permit, &request)).await {
            Ok(reply) => self.take_reply(&attempt, &reply, may_be_replay),
            Err(Stop::Call(error)) if shortfall::cause(&error) != Cause::Passing => {
                self.take_refusal(&attempt, *error)?
            }
            Err(stop) => {
                self.outcome_unknown |= stop.may_have_applied();
                return Err(stop);
            }
        }
        Ok(Next::Now)
    }

    /// Instances are counted before the errors are read.
    fn take_reply(&mut self, attempt: &Attempt, reply: &FleetReply, may_be_replay: bool) {
        self.outcome_unknown = false;
        self.refused_since_unknown = GraceTimer::default();
        let is_from_long_ago =
            attempt.replaces.is_none() && self.has_reached() && self.template_age() > DEAD_STAY_LISTED;
        let patience = if is_from_long_ago { self.run.grace } else { Lag::NewResource.most() };
        for id in &reply.instances {
            self.instances.note_ordered(
                id,
                attempt.replaces.as_deref(),
                &reply.errors,
                if may_be_replay { Changed::Unknown } else { Changed::Yes },
                patience,
            );
        }
        self.orders.note_reply(attempt, reply.instances.len() as u32);
        if reply.instances.is_empty() && !may_be_replay {
            self.note_nothing_gained(shortfall::gravest(&reply.errors), attempt, true);
        }
    }

    fn take_refusal(&mut self, attempt: &Attempt, error: CallError) -> Result<(), Stop> {
        if error.code == "IdempotentParameterMismatch" {
            return if self.orders.note_mismatch(attempt) { Ok(()) } else { Err(Box::new(error).into()) };
        }
        let is_proven = self.preparation.template.as_ref().is_some_and(|made| made.proven);
        if shortfall::is_missing_template(&error.code)
            && !self.template_shown
            && !is_proven
            && self.instances.live() == 0
        {
            self.start_over();
        } else if error.is_about_credentials() {
            return Err(Box::new(error).into());
        } else {
            if self.outcome_unknown && matches!(shortfall::cause(&error), Cause::Refused | Cause::Denied) {
                // A refusal may come before EC2 looks the token up, so searches get time to show what was launched.
                if !self.refused_since_unknown.outlasts(Lag::TagSearch.under(self.run.grace)) {
                    self.orders.postpone(BETWEEN_REFUSALS);
                    self.run.say_retry(&error, attempt.number + 1, BETWEEN_REFUSALS);
                    return Ok(());
                }
                self.outcome_unknown = false;
            }
            self.note_nothing_gained(error, attempt, false);
        }
        Ok(())
    }

    fn note_nothing_gained(&mut self, error: CallError, attempt: &Attempt, token_spent: bool) {
        let market = self.orders.market();
        let goes_on = self.orders.note_nothing_gained(&error);
        if self.orders.market() != market {
            self.warn_of_fallback(&error);
        } else if goes_on {
            self.run.say_retry(&error, attempt.number + 1, self.orders.pause());
        } else {
            self.verdict = Some(GivingUp { error, attempt: attempt.number, token_spent });
        }
    }

    pub(super) fn warn_of_fallback(&self, error: &CallError) {
        self.run
            .state
            .warn(Code::OnDemandFallback, format!("Spot falls short, so the rest is launched on-demand: {error}"));
    }
}
