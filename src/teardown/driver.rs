//! The goal of every teardown: a whole search shows nothing left of any owner.

use tokio::time::timeout;

use super::obstacles::Obstacles;
use super::removal::remove;
use super::{Focus, Inventory, Role, Stage, Teardown};
use crate::engine::{Goal, Mode, Next, Stop, Verdict, Walked, walk};

impl Teardown<'_> {
    /// Makes the plan's search. Nothing if that failed, which the rows then say.
    pub async fn planned(self) -> Option<Self> {
        let outcome = self.look_ahead().await;
        outcome.inspect_err(|stop| self.close(&Err(stop.clone()))).ok().map(|()| self)
    }

    /// Carries out a teardown whose plan's search has been made, and gives each row its outcome.
    pub async fn finish(&self) {
        let trusts_plan = self.run().mode != Mode::Apply;
        let mut rounds =
            Rounds { teardown: self, round: 0, trusts_plan, has_looked: trusts_plan, latest: None, is_ending: false };
        self.close(&if self.has_work() { self.run().converge(&mut rounds).await } else { Ok(()) });
    }

    /// As `finish`, with no plan's search to go by.
    pub async fn search_and_finish(&self) -> Result<(), Stop> {
        let mut rounds =
            Rounds { teardown: self, round: 0, trusts_plan: false, has_looked: false, latest: None, is_ending: false };
        let outcome = self.run().converge(&mut rounds).await;
        self.close(&outcome);
        outcome
    }

    /// The owners that a round needs searched: those whose round it is, and later ones that have a stage in it.
    fn owners_of(&self, round: u8) -> Vec<usize> {
        let takes_part = |index: &usize| {
            let setup = &self.members[*index].setup;
            setup.rounds.contains(&round) || setup.stages.iter().any(|stage| stage.round == round)
        };
        (0..self.members.len()).filter(takes_part).collect()
    }

    async fn run_stage(&self, index: usize, stage: &Stage) -> Result<Walked, Stop> {
        let context = self.context(index);
        let is_due = !stage.needs_gone.iter().any(|&needed| context.inventory.has_open(needed));
        if let Some(limit) = self.members[index].owner.time_for(stage, context).filter(|_| is_due) {
            match timeout(limit, remove(self, index, stage)).await {
                Ok(Err(Stop::Deadline)) if stage.role == Role::Optional && self.run().looks_once() => {}
                Ok(outcome) => outcome?,
                Err(_) => self.search(index, Focus::Overdue(*stage)).await?,
            }
            self.shared.stages_run.borrow_mut().insert(stage.name);
        }
        let has_failed = stage.role != Role::Optional && context.inventory.first_failure(stage.of.kind).is_some();
        Ok(if has_failed { Walked::Failed } else { Walked::Done })
    }
}

struct Rounds<'t, 'a> {
    teardown: &'t Teardown<'a>,
    /// The one that was last found due.
    round: u8,
    /// A run that will not write takes the plan's search for its first look, and for all that is not yet due.
    trusts_plan: bool,
    has_looked: bool,
    /// The round that has run since the last judgement, and how many rows were open before it.
    latest: Option<(u8, usize)>,
    /// A failure holds back later owners, which are searched once more, so that what has gone is not reported as left.
    is_ending: bool,
}

impl Goal for Rounds<'_, '_> {
    /// The round that the owners were searched for.
    type Seen = u8;
    /// Nothing if another owner must be searched first.
    type Step = Option<u8>;

    /// Each owner's findings are recorded at once, since the next owner's claims may rest on them.
    async fn look(&mut self) -> Result<u8, Stop> {
        let teardown = self.teardown;
        let owners = teardown.owners_of(self.round);
        let is_untouched = !teardown.has_changed_any();
        if std::mem::take(&mut self.has_looked) {
            return Ok(self.round);
        }
        // Protection may have been set while the operator was being asked.
        if teardown.run().asks() && is_untouched {
            teardown.finder().forget_protection();
        }
        let looks_ahead = self.is_ending || (is_untouched && !self.trusts_plan);
        for (index, member) in teardown.members.iter().enumerate() {
            if owners.contains(&index) {
                teardown.search(index, Focus::Whole(self.round)).await?;
            } else if looks_ahead && *member.setup.rounds.start() > self.round {
                teardown.search(index, Focus::Ahead).await?;
            }
        }
        Ok(self.round)
    }

    fn judge(&mut self, searched_for: u8) -> Result<Verdict<Option<u8>>, Stop> {
        let teardown = self.teardown;
        if !teardown.has_changed_any() && teardown.run().mode != Mode::WaitOnly {
            teardown.check_before_first_write();
        }
        teardown.check_plan_covers(self.round);
        if let Some((round, _)) = self.latest.take().filter(|(_, open_before)| *open_before == teardown.count_open()) {
            teardown.give_up_slow_failures(round);
        }
        let Some(round) = Obstacles::of(teardown).next_round() else {
            let is_held_back = |inventory: &Inventory| *inventory.rounds.start() > self.round && inventory.has_work();
            let looks_again = teardown.has_changed_any()
                && !teardown.run().looks_once()
                && teardown.inventories().iter().any(is_held_back);
            let is_first = !std::mem::replace(&mut self.is_ending, true);
            return Ok(if looks_again && is_first { Verdict::Act(None) } else { Verdict::Done });
        };
        self.round = round;
        let is_past = |inventory: &Inventory| *inventory.rounds.end() < round;
        if teardown.inventories().iter().all(|each| is_past(each) || each.deletions.borrow().is_empty()) {
            teardown.shared.siblings.finish(&teardown.shared.name, true);
        }
        // Before its own rounds, an owner searches only for the sake of its stages in the round at hand.
        let was_searched = |owner: usize| teardown.members[owner].setup.rounds.contains(&searched_for);
        let is_fresh = round == searched_for || teardown.owners_of(round).into_iter().all(was_searched);
        Ok(Verdict::Act(is_fresh.then_some(round)))
    }

    async fn act(&mut self, round: Option<u8>) -> Result<Next, Stop> {
        let (teardown, Some(round)) = (self.teardown, round) else { return Ok(Next::Now) };
        for (index, member) in teardown.members.iter().enumerate().filter(|(_, it)| round <= *it.setup.rounds.end()) {
            member.owner.before_round(round, teardown.context(index)).await?;
        }
        let open_before = teardown.count_open();
        self.latest = Some((round, open_before));
        let stages = Vec::from_iter(teardown.stages().filter(|(_, stage)| stage.round == round));
        let follows = |later: usize, earlier: usize| stages[later].1.follows(stages[earlier].1);
        walk(stages.len(), follows, async |step| teardown.run_stage(stages[step].0, stages[step].1).await).await?;
        Ok(if teardown.count_open() < open_before { Next::Now } else { Next::AfterPause })
    }
}
