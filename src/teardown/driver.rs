//! The goal of every teardown: a whole search shows nothing left of the owner.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{join_all, ready};
use futures::stream::FuturesUnordered;
use futures::{Stream, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};

use super::removal::remove;
use super::{Owner, blocked_by};
use crate::engine::{Goal, Mode, Next, Question, Run, Stop, Verdict, Walked, walk};
use crate::model::{Changed, Kind, Ref};

const PLANS_WAITED_FOR: Duration = Duration::from_secs(5);

const PLANS_AT_ONCE: usize = 8;
/// A plan that takes longer gives up its place, so that owners that cannot be read do not starve the rest.
const PLACE_IS_KEPT: Duration = Duration::from_secs(2);

/// Makes a few plans at a time, and yields each owner whose plan is made.
pub fn plan_side_by_side<O>(plans: impl Iterator<Item = impl Future<Output = Option<O>>>) -> impl Stream<Item = O> {
    let places = Rc::new(Semaphore::new(PLANS_AT_ONCE));
    let in_turn = plans.map(|plan| {
        let places = places.clone();
        async move {
            let place = places.acquire().await;
            let mut plan = Box::pin(plan);
            let in_time = timeout(PLACE_IS_KEPT, &mut plan).await;
            drop(place);
            match in_time {
                Ok(owner) => owner,
                Err(_) => plan.await,
            }
        }
    });
    in_turn.collect::<FuturesUnordered<_>>().filter_map(ready)
}

/// Takes each owner whose plan is made, gets one consent for all, and tears them down side by side.
pub async fn tear_down_all<O: Owner>(
    run: &Run,
    plans: impl Stream<Item = O>,
    questions: impl Fn(&[&O]) -> Vec<Question>,
) -> Result<Vec<O>, Stop> {
    let agree = async |owners: &[O]| {
        let with_work: Vec<_> = owners.iter().filter(|owner| owner.has_work()).collect();
        let consent = run.agree_on_plan(&if with_work.is_empty() { Vec::new() } else { questions(&with_work) }).await?;
        for owner in owners {
            owner.inventory().bind(&consent, owner.late_kinds());
            owner.later_inventories().iter().for_each(|later| later.bind(&consent, &[]));
        }
        Ok::<_, Stop>(())
    };
    let mut plans = std::pin::pin!(plans.fuse());
    let mut first = first_plans(run, &mut plans).await;
    first.sort_by_key(|owner| owner.inventory().position());
    agree(&first).await?;
    let late = plans.map(async |owner| {
        // Nobody is asked about a late plan, so this only shows it.
        if agree(std::slice::from_ref(&owner)).await.is_ok() {
            drop(finish(&owner).await);
        }
        owner
    });
    let late = late.buffer_unordered(usize::MAX).collect::<Vec<_>>();
    let (_, late) = tokio::join!(biased; join_all(first.iter().map(finish)), late);
    Ok(first.into_iter().chain(late).collect())
}

/// Every plan, if the operator is to be asked. Otherwise an owner that cannot be read holds up the rest only briefly.
async fn first_plans<O: Owner>(run: &Run, plans: &mut (impl Stream<Item = O> + Unpin)) -> Vec<O> {
    let (mut planned, mut patience_ends) = (Vec::new(), None);
    loop {
        let next = match patience_ends {
            Some(end) => timeout_at(end, plans.next()).await.unwrap_or(None),
            None => plans.next().await,
        };
        let Some(owner) = next else { return planned };
        if owner.has_work() && !run.asks() {
            patience_ends.get_or_insert(Instant::now() + PLANS_WAITED_FOR);
        }
        planned.push(owner);
    }
}

/// For an owner that the command line names, so that nobody is asked and no plan is shown.
pub async fn tear_down(owner: &impl Owner) -> Result<(), Stop> {
    let outcome = owner.finder().run.converge(&mut Teardown { owner, has_looked: false }).await;
    close(owner, &outcome);
    outcome
}

/// Tears down an owner whose plan's search has been made, and gives each row its outcome.
pub async fn finish(owner: &impl Owner) -> Result<(), Stop> {
    let run = &owner.finder().run;
    // A run that will not write can take the plan's search for its first look.
    let mut teardown = Teardown { owner, has_looked: run.mode != Mode::Apply };
    let outcome = if owner.has_work() { run.converge(&mut teardown).await } else { Ok(()) };
    close(owner, &outcome);
    owner.carry_on(&outcome).await;
    outcome
}

/// Gives an outcome to each row that has none.
pub fn close(owner: &impl Owner, outcome: &Result<(), Stop>) {
    let (run, inventory, obstacles) = (&owner.finder().run, owner.inventory(), Obstacles::of(owner));
    let had_failure = inventory.any_failure().is_some();
    inventory.for_each_open(|kind, target, _, _| match outcome {
        Err(stop) => run.give_up(target, stop),
        Ok(()) if run.mode == Mode::DryRun => target.plan(),
        Ok(()) => obstacles
            .blocked
            .get(&kind)
            .or(obstacles.parent_failure.as_ref())
            .into_iter()
            .for_each(|cause| target.fail(blocked_by(cause))),
    });
    // Every row may have its outcome while the last search, which alone justifies success, has not been made.
    if let Err(stop) = outcome
        && (had_failure || inventory.any_failure().is_none())
    {
        run.give_up_unnamed(stop, if inventory.has_changed_any() { Changed::Yes } else { Changed::No });
    }
    owner.after_close();
}

/// Before its first write, a teardown goes whole or not at all: `cause` fails every row that is still open.
pub fn refuse_all_if_any(owner: &impl Owner, cause: Option<Ref>) {
    let inventory = owner.inventory();
    if let Some(cause) = cause.filter(|_| owner.finder().run.mode == Mode::Apply && !inventory.has_changed_any()) {
        inventory.for_each_open(|_, target, _, _| target.fail(blocked_by(&cause)));
    }
}

/// What the failures so far hold back.
struct Obstacles {
    /// The stages that cannot go on, each with the failure that is the cause.
    blocked: BTreeMap<Kind, Ref>,
    /// Why a parent, such as the cluster, cannot be deleted. What AWS deletes with it will then never go.
    parent_failure: Option<Ref>,
}

impl Obstacles {
    fn of(owner: &impl Owner) -> Self {
        let (stages, inventory, mut blocked) = (owner.stages(), owner.inventory(), BTreeMap::new());
        for stage in stages {
            let earlier_rounds = stages.iter().filter(|other| other.round < stage.round).map(|other| other.kind);
            let mut earlier = stage.after.iter().copied().chain(earlier_rounds);
            let cause = earlier.find_map(|kind| inventory.first_failure(kind).or_else(|| blocked.get(&kind).cloned()));
            blocked.extend(cause.map(|cause| (stage.kind, cause)));
        }
        let parent_failure = stages.iter().filter(|stage| !stage.needs_gone.is_empty()).find_map(|stage| {
            let failure =
                [&stage.kind].into_iter().chain(stage.needs_gone).find_map(|&kind| inventory.first_failure(kind));
            failure.or_else(|| blocked.get(&stage.kind).cloned().filter(|_| inventory.has_open(stage.kind)))
        });
        Self { blocked, parent_failure }
    }
}

struct Teardown<'a, O> {
    owner: &'a O,
    has_looked: bool,
}

impl<O: Owner> Goal for Teardown<'_, O> {
    type Seen = ();
    type Step = u8;

    async fn look(&mut self) -> Result<(), Stop> {
        // Protection may have been set while the operator was being asked.
        if self.owner.finder().run.asks() && !self.owner.inventory().has_changed_any() {
            self.owner.finder().forget_protection();
        }
        if std::mem::take(&mut self.has_looked) { Ok(()) } else { self.owner.survey_all().await }
    }

    fn judge(&mut self, (): ()) -> Result<Verdict<u8>, Stop> {
        let inventory = self.owner.inventory();
        self.owner.review();
        refuse_all_if_any(self.owner, inventory.first_not_in_plan());
        let Obstacles { blocked, parent_failure } = Obstacles::of(self.owner);
        // What was to be taken along would wait for ever.
        let can_go = |kind| if parent_failure.is_some() { inventory.has_due(kind) } else { inventory.has_open(kind) };
        let open = self.owner.stages().iter().filter(|stage| can_go(stage.kind) && !blocked.contains_key(&stage.kind));
        Ok(open.map(|stage| stage.round).min().map_or(Verdict::Done, Verdict::Act))
    }

    async fn act(&mut self, round: u8) -> Result<Next, Stop> {
        let (owner, inventory) = (self.owner, self.owner.inventory());
        owner.begin_round(round).await?;
        let open_before = inventory.count_open();
        let stages: Vec<_> = owner.stages().iter().filter(|stage| stage.round == round).collect();
        let take = async |kind| {
            for stage in stages.iter().filter(|stage| stage.kind == kind) {
                match stage.of {
                    None => owner.hook(kind).await?,
                    Some(_) if stage.needs_gone.iter().any(|&needed| inventory.has_open(needed)) => {}
                    Some(of) => remove(owner, of).await?,
                }
            }
            Ok(if inventory.first_failure(kind).is_none() { Walked::Done } else { Walked::Failed })
        };
        walk(&stages.iter().map(|stage| (stage.kind, stage.after)).collect::<Vec<_>>(), take).await?;
        Ok(if inventory.count_open() < open_before { Next::Now } else { Next::AfterPause })
    }
}
