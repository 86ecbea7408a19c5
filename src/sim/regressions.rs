//! Races that soaks have found, as scripts. Each tries its stale read at every position, so that a change in the number
//! of calls cannot make it miss.

use tokio::time::{Instant, sleep};

use super::account::Account;
use super::cluster_scene::{NAME, Scene};
use super::network::{LAG, Mishap, Network, seconds};
use super::{ec2, eks};
use crate::commands::eks::Options;
use crate::engine::Mode;
use crate::resources::{auto_scaling_group, cluster, instance, launch_template};

async fn bare_cluster() -> Scene {
    Scene::bare(&Account::new(&Network::calm_one().await), seconds(10))
}

async fn assert_torn_down(scene: &Scene) {
    let ending = eks::tear_down(&scene.account, &Options::default(), Mode::Apply).await;
    eks::check(scene, &ending, false);
    assert!(ending.succeeded());
}

#[tokio::test(start_paused = true)]
async fn a_second_deletion_of_an_auto_scaling_group_that_has_gone_is_no_failure() {
    let mut scene = bare_cluster().await;
    scene.own(auto_scaling_group::KIND, seconds(0), |_| {});
    let mut stale_reads = None;
    scene.account.network.script(move |call| match stale_reads.as_mut() {
        _ if !call.contains(auto_scaling_group::KIND.0) => None,
        None if call.contains("delete") => stale_reads.replace(0..2).map_or(Some(Mishap::ReplyLost), |_| None),
        Some(left) if call.contains("list") => left.next().map(|_| Mishap::Stale),
        _ => None,
    });
    assert_torn_down(&scene).await;
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_of_the_deleted_cluster_is_not_taken_for_a_new_one() {
    for skip in 0..8 {
        let scene = bare_cluster().await;
        assert_torn_down(&scene).await;
        scene.account.network.make_stale(cluster::KIND.0, skip, 1);
        assert_torn_down(&scene).await;
        assert!(scene.account.get(&cluster::KIND.id(NAME)).is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_of_what_went_with_the_cluster_does_not_make_it_a_leftover() {
    for skip in 0..4 {
        let scene = bare_cluster().await;
        assert_torn_down(&scene).await;
        scene.account.network.make_stale(r#""ec2:security-group""#, skip, 1);
        assert_torn_down(&scene).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_of_an_unmarked_node_does_not_make_it_kept() {
    for (skip, takes) in (0..12).flat_map(|skip| [(skip, 1), (skip, 6)]) {
        let mut scene = bare_cluster().await;
        let node = scene.node(seconds(takes), seconds(0));
        scene.account.things.borrow_mut().get_mut(&node).unwrap().amend_always(|node| node.tags.clear());
        scene.own(auto_scaling_group::KIND, seconds(1), |group| group.members = vec![node]);
        scene.account.network.make_stale(instance::KIND.0, skip, 2);
        assert_torn_down(&scene).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_is_not_refused_for_one_search_that_misses_the_template() {
    let (exchange, spec) = ec2::launched().await;
    let account = &exchange.account;
    let template = ec2::tagged(account, ec2::NAME).into_iter().find(|own| own.kind == launch_template::KIND).unwrap();
    account.indexed.borrow_mut().insert(template, Instant::now() + LAG);
    assert_eq!(ec2::launch(&exchange, ec2::NAME, &spec, Mode::DryRun).await.exit(), Some(0));
}

#[tokio::test(start_paused = true)]
async fn a_teardown_beside_another_ends_only_once_the_instances_have() {
    for (skip, delay) in (0..4).flat_map(|skip| (0..40).step_by(4).map(move |delay| (skip, delay))) {
        let (exchange, _) = ec2::launched().await;
        let account = &exchange.account;
        let second = async {
            sleep(seconds(delay)).await;
            account.network.make_stale(instance::KIND.0, skip, 2);
            let ending = ec2::tear_down(account, false, Mode::Apply).await;
            assert!(ending.succeeded() && ec2::tagged(account, ec2::NAME).is_empty());
        };
        tokio::join!(ec2::tear_down(account, false, Mode::Apply), second);
    }
}
