//! Runs steps in dependency order, as many at once as the order allows.

use futures::StreamExt;
use futures::stream::FuturesUnordered;

use super::Stop;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Walked {
    Done,
    /// What comes after it must not start.
    Failed,
}

/// Runs each of `count` steps once all that it `follows` have succeeded.
///
/// A step that fails holds back only the steps after it. Returns the first error.
pub async fn walk(
    count: usize,
    follows: impl Fn(usize, usize) -> bool,
    work: impl AsyncFn(usize) -> Result<Walked, Stop>,
) -> Result<(), Stop> {
    let mut waiting = Vec::from_iter(0..count);
    let mut succeeded = vec![false; count];
    let mut running = FuturesUnordered::new();
    let mut first_error = None;
    let work = &work;
    loop {
        for step in waiting.extract_if(.., |step| (0..count).all(|other| succeeded[other] || !follows(*step, other))) {
            running.push(async move { (step, work(step).await) });
        }
        match running.next().await {
            Some((step, Ok(Walked::Done))) => succeeded[step] = true,
            Some((_, Ok(Walked::Failed))) => {}
            Some((_, Err(stop))) => {
                if matches!(first_error, None | Some(Stop::Deadline)) {
                    first_error = Some(stop);
                }
            }
            None => return first_error.map_or(Ok(()), Err),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;
    use std::time::Duration;

    use tokio::time::{Instant, sleep};

    use super::*;

    const STEPS: &[(char, &[char])] = &[('a', &[]), ('b', &['a']), ('c', &['a']), ('d', &['b']), ('e', &['c', 'd'])];

    async fn started(failing: char) -> Vec<(char, u64)> {
        let (began, log) = (Instant::now(), RefCell::new(Vec::new()));
        let all = walk(
            STEPS.len(),
            |later, earlier| STEPS[later].1.contains(&STEPS[earlier].0),
            async |index| {
                let (step, _) = STEPS[index];
                log.borrow_mut().push((step, began.elapsed().as_secs()));
                sleep(Duration::from_secs(if step == 'c' { 5 } else { 1 })).await;
                Ok(if step == failing { Walked::Failed } else { Walked::Done })
            },
        );
        all.await.unwrap();
        log.take()
    }

    #[tokio::test(start_paused = true)]
    async fn each_step_starts_as_soon_as_it_may() {
        assert_eq!(started('-').await, [('a', 0), ('b', 1), ('c', 1), ('d', 2), ('e', 6)]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_failure_holds_back_only_what_follows_it() {
        assert_eq!(started('c').await, [('a', 0), ('b', 1), ('c', 1), ('d', 2)]);
    }
}
