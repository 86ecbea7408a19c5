//! Deterministic simulation: the real engine and decisions over in-memory services, on paused time.
//!
//! A seed picks the account, the delays, and a fault at each call. After each run the model's truth is compared with the
//! report. Once the faults stop, a rerun must finish.

mod account;
mod bench;
mod cluster_scene;
mod ec2;
mod eks;
mod emr;
mod fleets;
mod network;
mod s3;
mod store;
mod timeline;

use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering};

use fastrand::Rng;

const QUICK_SEEDS: u64 = 400;
const COMMANDS: [&str; 5] = ["emr", "s3", "eks", "launch", "teardown"];

fn on_paused_time<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(Box::pin(work))
}

fn replay(command: &str, seed: u64) {
    let rng = Rng::with_seed(seed);
    let outcome = catch_unwind(|| match command {
        "emr" => on_paused_time(emr::simulate(rng)),
        "s3" => on_paused_time(s3::simulate(rng)),
        "eks" => on_paused_time(eks::simulate(rng)),
        "launch" => on_paused_time(ec2::simulate_launch(rng)),
        "teardown" => on_paused_time(ec2::simulate_teardown(rng)),
        _ => panic!("the commands are {COMMANDS:?}"),
    });
    assert!(outcome.is_ok(), "a promise was broken; to see every call: make replay CASE={command}:{seed}");
}

macro_rules! quick_set {
    ($($test:ident: $command:literal,)+) => {$(
        #[test]
        fn $test() {
            (0..QUICK_SEEDS).for_each(|seed| replay($command, seed));
        }
    )+};
}

quick_set! {
    emr_terminate_keeps_its_promises: "emr",
    s3_put_keeps_its_promises: "s3",
    eks_teardown_keeps_its_promises: "eks",
    ec2_launch_keeps_its_promises: "launch",
    ec2_teardown_keeps_its_promises: "teardown",
}

#[test]
#[ignore = "make soak and make replay run it"]
fn soak() {
    if let Some((command, seed)) = std::env::var("SETTLE_CASE").ok().as_ref().and_then(|case| case.split_once(':')) {
        network::TRACE.set(true);
        return replay(command, seed.parse().unwrap());
    }
    let seeds: u64 = std::env::var("SETTLE_SEEDS").unwrap().parse().unwrap();
    for command in COMMANDS {
        let (began, next) = (std::time::Instant::now(), AtomicU64::new(0));
        let work = || {
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&seed| seed < seeds)
                .for_each(|seed| replay(command, seed))
        };
        std::thread::scope(|scope| {
            (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
        });
        println!("{command}: {seeds} seeds in {:.0} s, and no promise was broken", began.elapsed().as_secs_f64());
    }
}
