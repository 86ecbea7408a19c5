//! Deterministic simulation: the real engine and decisions over in-memory services, on paused time.
//!
//! A seed picks the account, the delays, and a fault at each call. After each run the model's truth is compared with the
//! report. Once the faults stop, a rerun must finish.

mod account;
mod applications;
mod bench;
mod bill;
mod cluster_scene;
mod codes;
mod consent;
mod crashes;
mod download;
mod download_tree;
mod ec2;
mod ec2_run;
mod eks;
mod eks_scenes;
mod emr;
mod emr_clusters;
mod emr_groups;
mod erase;
mod estate;
mod excuses;
mod fleets;
mod folder;
mod kubernetes;
mod link;
mod mirror;
#[cfg(unix)]
mod mirror_scenes;
mod network;
mod plans;
mod protection;
mod records;
mod regressions;
mod s3;
mod serverless;
mod serverless_scenes;
mod store;
mod terraform;
mod timeline;
mod verify;
mod versions;
mod vpc_scene;

use std::panic::catch_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

/// A soak of one command stops after this many seeds have failed.
const MOST_BROKEN: u64 = 8;
const COMMANDS: &[&str] = &[
    "emr",
    "serverless",
    "s3",
    "mirror",
    "protection",
    "rm",
    "get",
    "get-tree",
    "verify",
    "eks",
    "dns",
    "bill",
    "launch",
    "teardown",
    "run",
    "groups",
    "terraform",
    "plan-emr",
    "plan-eks",
    "plan-expired",
];

fn on_paused_time<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .start_paused(true)
        .build()
        .unwrap()
        .block_on(Box::pin(work))
}

/// Returns whether every promise was kept.
fn replay(command: &str, seed: u64) -> bool {
    let rng = Rng::with_seed(seed);
    let outcome = catch_unwind(|| match command {
        "emr" => on_paused_time(emr::simulate(rng)),
        "serverless" => on_paused_time(serverless::simulate(rng)),
        "s3" => on_paused_time(s3::simulate(rng)),
        "mirror" => on_paused_time(mirror::simulate(rng)),
        "protection" => on_paused_time(protection::simulate(rng)),
        "rm" => on_paused_time(erase::simulate(rng)),
        "get" => on_paused_time(download::simulate(rng)),
        "get-tree" => on_paused_time(download_tree::simulate(rng)),
        "verify" => on_paused_time(verify::simulate(rng)),
        "eks" => on_paused_time(eks::simulate(rng)),
        "dns" => on_paused_time(records::simulate(rng)),
        "bill" => on_paused_time(bill::simulate(rng)),
        "launch" => on_paused_time(ec2::simulate_launch(rng)),
        "teardown" => on_paused_time(ec2::simulate_teardown(rng)),
        "run" => on_paused_time(ec2_run::simulate(rng)),
        "groups" => on_paused_time(emr_groups::simulate(rng)),
        "terraform" => on_paused_time(terraform::simulate(rng)),
        "plan-emr" => on_paused_time(emr::simulate_consent(rng)),
        "plan-eks" => on_paused_time(plans::simulate_eks(rng)),
        "plan-expired" => on_paused_time(plans::simulate_expired(rng)),
        _ => panic!("the commands are {COMMANDS:?}"),
    });
    outcome.inspect_err(|_| eprintln!("to see every call: make replay CASE={command}:{seed}")).is_ok()
}

macro_rules! quick_set {
    ($($test:ident: $command:literal, $seeds:literal,)+) => {$(
        #[test]
        fn $test() {
            assert!((0..$seeds).all(|seed| replay($command, seed)));
        }
    )+};
}

quick_set! {
    emr_terminate_keeps_its_promises: "emr", 1200,
    emr_serverless_keeps_its_promises: "serverless", 300,
    s3_put_keeps_its_promises: "s3", 1200,
    s3_mirror_keeps_its_promises: "mirror", 300,
    s3_put_confirms_only_what_is_protected: "protection", 200,
    s3_rm_and_rb_keep_their_promises: "rm", 150,
    s3_get_keeps_its_promises: "get", 150,
    s3_get_restores_a_tree: "get-tree", 60,
    s3_verify_reports_the_true_states: "verify", 120,
    eks_teardown_keeps_its_promises: "eks", 400,
    eks_teardown_deletes_only_its_records: "dns", 200,
    eks_teardown_deletes_only_its_stacks_and_network: "bill", 120,
    ec2_launch_keeps_its_promises: "launch", 400,
    ec2_teardown_keeps_its_promises: "teardown", 400,
    ec2_run_always_tears_down: "run", 200,
    emr_terminate_deletes_only_groups_that_nothing_holds: "groups", 200,
    a_terraform_state_vouches_only_for_its_own_cluster: "terraform", 100,
    emr_terminate_keeps_to_its_plan: "plan-emr", 300,
    eks_teardown_keeps_to_its_plan: "plan-eks", 200,
    ec2_teardown_keeps_to_its_plan: "plan-expired", 200,
}

#[test]
#[ignore = "make soak and make replay run it"]
fn soak() {
    if let Some((command, seed)) = std::env::var("SETTLE_CASE").ok().as_ref().and_then(|case| case.split_once(':')) {
        network::TRACE.set(true);
        return assert!(replay(command, seed.parse().unwrap()));
    }
    let seeds: u64 = std::env::var("SETTLE_SEEDS").unwrap().parse().unwrap();
    let chosen = std::env::var("SETTLE_COMMANDS").unwrap_or_default();
    let mut all_broken = 0;
    for command in COMMANDS
        .iter()
        .copied()
        .filter(|command| chosen.is_empty() || chosen.split([' ', ',']).any(|name| name == *command))
    {
        let (began, next, broken) = (std::time::Instant::now(), AtomicU64::new(0), AtomicU64::new(0));
        let work = || {
            while let Some(seed) =
                Some(next.fetch_add(1, Relaxed)).filter(|&seed| seed < seeds && broken.load(Relaxed) < MOST_BROKEN)
            {
                broken.fetch_add(u64::from(!replay(command, seed)), Relaxed);
            }
        };
        std::thread::scope(|scope| {
            (0..std::thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
        });
        let (tried, broken) = (next.into_inner().min(seeds), broken.into_inner());
        println!("{command}: {tried} seeds in {:.0} s, {broken} with a broken promise", began.elapsed().as_secs_f64());
        excuses::print();
        all_broken += broken;
    }
    assert_eq!(all_broken, 0);
}
