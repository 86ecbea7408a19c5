//! Several teardowns in one run: their plans, their one consent, and their work side by side.

use std::borrow::Borrow;
use std::rc::Rc;
use std::time::Duration;

use futures::future::{join_all, ready};
use futures::stream::FuturesUnordered;
use futures::{Stream, StreamExt};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout, timeout_at};

use super::Teardown;
use crate::engine::{Question, Run, Stop};

const PLANS_WAITED_FOR: Duration = Duration::from_secs(5);

const PLANS_AT_ONCE: usize = 8;
/// A plan that takes longer gives up its place, so that those that cannot be read do not starve the rest.
const PLACE_IS_KEPT: Duration = Duration::from_secs(2);

/// Makes a few plans at a time, and yields each teardown whose plan is made.
pub fn plan_side_by_side<T>(plans: impl Iterator<Item = impl Future<Output = Option<T>>>) -> impl Stream<Item = T> {
    let places = Rc::new(Semaphore::new(PLANS_AT_ONCE));
    let in_turn = plans.map(|plan| {
        let places = places.clone();
        async move {
            let place = places.acquire().await;
            let mut plan = Box::pin(plan);
            let in_time = timeout(PLACE_IS_KEPT, &mut plan).await;
            drop(place);
            match in_time {
                Ok(teardown) => teardown,
                Err(_) => plan.await,
            }
        }
    });
    in_turn.collect::<FuturesUnordered<_>>().filter_map(ready)
}

/// Takes each teardown whose plan is made, gets one consent for all, and carries them out side by side.
pub async fn tear_down_all<'a, T: Borrow<Teardown<'a>>>(
    run: &Run,
    plans: impl Stream<Item = T>,
    questions: impl Fn(&[&T]) -> Vec<Question>,
) -> Result<Vec<T>, Stop> {
    let agree = async |planned: &[T]| {
        let with_work: Vec<_> = planned.iter().filter(|&each| each.borrow().has_work()).collect();
        let consent = run.agree_on_plan(&if with_work.is_empty() { Vec::new() } else { questions(&with_work) }).await?;
        planned.iter().for_each(|each| each.borrow().bind(&consent));
        Ok::<_, Stop>(())
    };
    let mut plans = std::pin::pin!(plans.fuse());
    let mut first = first_plans(run, &mut plans).await;
    first.sort_by_key(|each| each.borrow().position);
    agree(&first).await?;
    let late = plans.map(async |planned| {
        // Nobody is asked about a late plan, so this only shows it.
        if agree(std::slice::from_ref(&planned)).await.is_ok() {
            planned.borrow().finish().await;
        }
        planned
    });
    let late = late.buffer_unordered(usize::MAX).collect::<Vec<_>>();
    let (_, late) = tokio::join!(biased; join_all(first.iter().map(|each| each.borrow().finish())), late);
    Ok(first.into_iter().chain(late).collect())
}

/// Every plan, if the operator is to be asked. Otherwise one that cannot be made holds up the rest only briefly.
async fn first_plans<'a, T: Borrow<Teardown<'a>>>(run: &Run, plans: &mut (impl Stream<Item = T> + Unpin)) -> Vec<T> {
    let mut planned = Vec::new();
    let mut patience_ends = None;
    loop {
        let next = match patience_ends {
            Some(end) => timeout_at(end, plans.next()).await.unwrap_or(None),
            None => plans.next().await,
        };
        let Some(teardown) = next else { return planned };
        if teardown.borrow().has_work() && !run.asks() {
            patience_ends.get_or_insert(Instant::now() + PLANS_WAITED_FOR);
        }
        planned.push(teardown);
    }
}
