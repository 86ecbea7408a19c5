//! A crash at every step of a scene, and a rerun that must end as an unbroken run does.

use std::rc::Rc;

use super::network::{Ending, Network, Step};

pub trait Rerun {
    /// Makes one real run, and checks its report against the model.
    async fn run_and_check(&self) -> Ending;

    /// What the model holds now, in terms that do not depend on the order of the calls.
    fn left(&self) -> Vec<String>;
}

/// Builds the scene anew for each step. Returns the unbroken run's ending and what that run left.
pub async fn at_every<S: Rerun>(step: Step, build: impl AsyncFn(Rc<Network>) -> S) -> (Ending, Vec<String>) {
    let scene = build(Network::calm_one().await).await;
    let unbroken = scene.run_and_check().await;
    let left = scene.left();
    for skip in 0.. {
        let network = Network::calm_one().await;
        let scene = build(network.clone()).await;
        network.crash_after(step, skip);
        if scene.run_and_check().await.report.is_some() {
            assert!(skip > 0, "the scene has no {step:?} to crash at");
            break;
        }
        network.calm().await;
        let rerun = scene.run_and_check().await;
        assert_eq!(scene.left(), left, "the rerun left something else after a crash at {step:?} {skip}");
        assert_eq!(rerun.exit(), unbroken.exit(), "the rerun's exit code differs after a crash at {step:?} {skip}");
    }
    (unbroken, left)
}
