//! `eks teardown --terraform-state`: a state that is stale, and one whose cluster is gone, with or without a namesake.

use fastrand::Rng;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::account::Account;
use super::cluster_scene::{CLUSTER_AGE, NAME, Scene, VPC};
use super::eks::{left, request, run};
use super::network::{ACCOUNT, Network, REGION, seconds};
use crate::commands::Targets;
use crate::commands::eks::{Options, Request, parse_cluster};
use crate::commands::terraform::State;
use crate::engine::Mode;
use crate::resources::{Resource, cluster, security_group, volume};

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let mut scene = Scene::bare(&account, seconds(10));
    scene.node(seconds(network.up_to(20)), seconds(network.up_to(5)));
    let (own, disk) = (cluster::KIND.id(NAME), scene.own(volume::KIND, seconds(1), |_| {}));
    let (is_gone, is_stale, has_namesake) =
        network.pick(&[(false, false, false), (false, true, false), (true, false, false), (true, false, true)]);
    let created = if is_stale { Some(network.stamp(2 * CLUSTER_AGE)) } else { account.get(&own).unwrap().created };
    if has_namesake {
        let tags = [(format!("kubernetes.io/cluster/{NAME}"), "owned".into())].into();
        account.hold(
            security_group::KIND,
            Resource { vpc: Some("vpc-other".into()), tags, ..Resource::named("sg-other").unwrap() },
        );
        scene.doomed.remove(&disk);
        account.fair_game.borrow_mut().remove(&disk);
    }
    if is_gone {
        account.remove(&own, Instant::now());
        sleep(seconds(120)).await;
    }
    let arn = format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{NAME}");
    let attributes = json!({"arn": arn, "created_at": created, "vpc_config": [{"vpc_id": VPC}], "identity": [{"oidc": [{"issuer": "https://oidc/id/SHOP"}]}]});
    let block = json!({"mode": "managed", "type": "aws_eks_cluster", "name": "this", "instances": [{"attributes": attributes}]});
    let state = State::read(&mut json!({"version": 4, "resources": [block]}).to_string().as_bytes()).unwrap();
    let (targets, options) =
        (Targets::InState(vec![parse_cluster(&arn).unwrap()]), Options { delete_volumes: true, ..Options::default() });
    let (request, regions) =
        (Request { terraform: Some(state), ..request(targets, &options) }, [(REGION, account.clone())]);
    for is_last in [false, false, true] {
        if is_last {
            network.calm().await;
            sleep(seconds(120)).await;
        }
        let ending = run(&regions, &request, if is_last { Mode::Apply } else { network.mode() }).await;
        assert!(!is_stale || account.writes.get() == 0, "a cluster that only has the state's name was written to");
        assert!(!ending.succeeded() || left(&scene).is_empty(), "exit 0, and {:?} is left", left(&scene));
        assert!(!ending.has_failed() || is_stale, "false failure");
        assert!(!is_last || ending.succeeded() != is_stale, "the rerun is wrong");
    }
}
