//! One scene for each rule about what a cluster shares with others: a VPC, a load balancer, a stack or a run.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::Duration;

use tokio::time::Instant;

use super::account::Account;
use super::cluster_scene::{CLUSTER_AGE, NAME, Scene, VPC};
use super::crashes::{self, Rerun};
use super::eks::{left, request};
use super::estate::Estate;
use super::network::{ACCOUNT, Ending, Mishap, Network, REGION, Step, seconds};
use super::vpc_scene::{Shape, Takes, VpcScene};
use super::{bill, consent};
use crate::commands::Targets;
use crate::commands::eks::{Options, Request, parse_cluster};
use crate::engine::Mode;
use crate::model::{ResourceId, Status, Tags};
use crate::resources::{
    Resource, address, auto_scaling_group, cluster, instance, load_balancer, nat_gateway, network_interface,
    security_group, stack, target_group, volume,
};

const SIBLING: &str = "search";

struct Teardown {
    scene: Scene,
    estate: Rc<Estate>,
    request: Request,
}

impl Teardown {
    fn new(scene: Scene, estate: Estate, names: &[&str], options: &Options) -> Self {
        let named = |name: &&str| parse_cluster(&format!("arn:aws:eks:{REGION}:{ACCOUNT}:cluster/{name}")).unwrap();
        let targets = Targets::Named(names.iter().map(named).collect());
        Self { scene, estate: Rc::new(estate), request: request(targets, options) }
    }

    async fn run(&self, mode: Mode) -> Ending {
        Box::pin(bill::run(&self.scene.account, &self.estate, &self.request, mode)).await
    }
}

impl Rerun for Teardown {
    async fn run_and_check(&self) -> Ending {
        let ending = self.run(Mode::Apply).await;
        if ending.report.is_some() {
            assert_eq!(ending.exit(), Some(0), "{:?}", ending.report);
            assert!(left(&self.scene).is_empty(), "exit 0, and {:?} is left", left(&self.scene));
        }
        ending
    }

    fn left(&self) -> Vec<String> {
        self.scene.account.find(Instant::now(), |_, _| true).into_iter().map(|it| it.id).collect()
    }
}

fn with_network(network: &Rc<Network>, shape: Shape) -> VpcScene {
    let takes = Takes {
        workers: seconds(5),
        control_plane: seconds(20),
        importers: [seconds(3), seconds(3)],
        cluster_stack: seconds(5),
        nat_gateway: seconds(5),
        endpoint: seconds(2),
    };
    let account = Account::new(network);
    account.full_pages.set(true);
    VpcScene::new(&account, shape, &takes)
}

fn mark_of_sibling() -> Tags {
    [(format!("kubernetes.io/cluster/{SIBLING}"), "owned".to_owned())].into()
}

fn active_cluster(network: &Network, name: &str, vpc: &str) -> Resource {
    Resource {
        id: name.into(),
        state: "ACTIVE".into(),
        vpc: Some(vpc.into()),
        created: Some(network.stamp(CLUSTER_AGE)),
        protected: Some(false),
        ..Resource::default()
    }
}

/// A second cluster in the VPC, whose node also uses the first one's security group. Returns what needs the network.
fn add_sibling(scene: &mut Scene, node_takes: Duration) -> Vec<ResourceId> {
    let group = scene.own(security_group::KIND, Duration::ZERO, |own| own.tags = mark_of_sibling());
    let uses = vec![scene.cluster_group.clone(), group.clone()];
    let node = scene.own(instance::KIND, node_takes, |own| {
        own.tags = mark_of_sibling();
        own.uses.clone_from(&uses);
    });
    let interface = scene.own(network_interface::KIND, Duration::ZERO, |own| {
        own.tags.clear();
        own.uses = uses;
        own.used_by = vec![node.clone()];
        own.state = "in-use".into();
        own.ephemeral = true;
    });
    scene.own(auto_scaling_group::KIND, node_takes, |own| {
        own.tags = mark_of_sibling();
        own.members = vec![node.clone()];
    });
    let described = Resource { uses: vec![group], ..active_cluster(&scene.account.network, SIBLING, VPC) };
    let control_plane = scene.own(cluster::KIND, seconds(10), |own| *own = described);
    vec![control_plane, node, interface]
}

/// The VPC goes with its stack, as `--delete-vpc` takes only one cluster.
#[tokio::test(start_paused = true)]
async fn two_clusters_of_one_vpc_go_in_one_run_whichever_write_it_first_dies_at() {
    for (names, node_takes) in [([NAME, SIBLING], seconds(90)), ([SIBLING, NAME], seconds(2))] {
        let build = async |network: Rc<Network>| {
            let VpcScene { mut scene, mut estate, .. } = with_network(&network, Shape::VpcInStack);
            estate.tenant = add_sibling(&mut scene, node_takes);
            Teardown::new(scene, estate, &names, &Shape::VpcInStack.options())
        };
        Box::pin(crashes::at_every(Step::Write, build)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_user_that_moves_into_the_vpc_while_the_cluster_goes_keeps_the_network() {
    for shape in [Shape::VpcAlone, Shape::VpcInStack, Shape::BothFlags] {
        let VpcScene { scene, mut estate, .. } = with_network(&Network::calm_one().await, shape);
        // Only a whole search shows it, and nothing of the cluster's own makes the network wait for one.
        for own in scene.doomed.iter().filter(|own| own.kind == network_interface::KIND && !estate.parts.contains(own))
        {
            scene.account.set(own, Instant::now(), None);
        }
        let newcomer = Resource { id: "payments".into(), vpc: Some(VPC.into()), ..Resource::default() };
        estate.tenant.push(load_balancer::KIND.id(&newcomer.id));
        scene.account.set(&estate.tenant[0], Instant::now() + seconds(10), Some(newcomer));
        let ending = Teardown::new(scene, estate, &[NAME], &shape.options()).run(Mode::Apply).await;
        let mut errors = ending.targets().iter().filter_map(|row| row.error.as_ref());
        assert!(errors.any(|error| error.code == "VpcInUse"), "{shape:?}: {:?}", ending.report);
    }
}

#[tokio::test(start_paused = true)]
async fn a_load_balancer_whose_traffic_has_moved_to_the_next_cluster_stays() {
    let build = async |network: Rc<Network>| {
        let mut scene = Scene::bare(&Account::new(&network), seconds(20));
        let front = scene.own(load_balancer::KIND, Duration::ZERO, |own| own.id = "front".into());
        let next = scene.own(target_group::KIND, Duration::ZERO, |own| {
            own.tags = mark_of_sibling();
            own.used_by = vec![front.clone()];
        });
        for own in [&front, &next] {
            scene.doomed.remove(own);
            scene.account.fair_game.borrow_mut().remove(own);
        }
        Teardown::new(scene, Estate::default(), &[NAME], &Options::default())
    };
    let (ending, _) = Box::pin(crashes::at_every(Step::Write, build)).await;
    assert!(ending.targets().iter().any(|row| row.id == "front" && row.status == Status::Kept));
}

#[tokio::test(start_paused = true)]
async fn a_stack_that_has_gained_a_volume_since_its_plan_stops_the_teardown() {
    for position in 0..3 {
        let network = Network::calm_one().await;
        let VpcScene { scene, estate, .. } = with_network(&network, Shape::VpcInStack);
        let ResourceId { id: grown, .. } =
            scene.doomed.iter().filter(|own| own.kind == stack::KIND).nth(position).unwrap().clone();
        let mut teardown = Teardown::new(scene, estate, &[NAME], &Shape::VpcInStack.options());
        let plan = teardown.run(Mode::DryRun).await.report.unwrap();
        let disk = Resource { id: "vol-data".into(), state: "available".into(), ..Resource::default() };
        let disk = teardown.scene.account.hold(volume::KIND, disk);
        Rc::get_mut(&mut teardown.estate).unwrap().held.entry(grown.clone()).or_default().push(disk);
        consent::by_plan(&network, &plan);

        let ending = teardown.run(Mode::Apply).await;

        let error = ending.targets().iter().find(|row| row.id == grown).and_then(|row| row.error.as_ref());
        assert_eq!(error.map(|error| error.code.as_str()), Some("NotInPlan"), "{grown}");
        assert_eq!((ending.exit(), teardown.scene.account.writes.get()), (Some(1), 0), "{grown}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_lists_the_nat_gateway_only_if_another_user_will_keep_the_network() {
    for has_tenant in [false, true] {
        let mut built = with_network(&Network::calm_one().await, Shape::VpcAlone);
        if has_tenant {
            built.add_tenant();
        }
        let teardown = Teardown::new(built.scene, built.estate, &[NAME], &Shape::VpcAlone.options());
        let remains = teardown.run(Mode::DryRun).await.report.unwrap().remains.unwrap();
        assert_eq!(remains.iter().any(|remnant| remnant.kind == nat_gateway::KIND), has_tenant, "{remains:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_dry_run_lists_what_will_bill_in_a_network_that_stays() {
    let build = async |network: Rc<Network>| {
        let VpcScene { scene, estate, .. } = with_network(&network, Shape::StacksAlone);
        Teardown::new(scene, estate, &[NAME], &Shape::StacksAlone.options())
    };
    // A calm network has a fixed seed, so each build has the same ids.
    let teardown = build(Network::calm_one().await).await;
    let dry_run = teardown.run(Mode::DryRun).await;

    let (unbroken, left) = Box::pin(crashes::at_every(Step::Write, build)).await;

    let bills = |own: &ResourceId| [nat_gateway::KIND, address::KIND].contains(&own.kind);
    let staying = teardown.estate.parts.iter().filter(|own| bills(own) && left.contains(&own.id));
    let staying: BTreeSet<ResourceId> = staying.cloned().collect();
    assert_eq!(staying.len(), 2, "{staying:?}");
    for ending in [dry_run, unbroken] {
        let remains = ending.report.unwrap().remains.unwrap();
        let listed = remains.iter().map(|remnant| remnant.kind.id(&remnant.id));
        assert_eq!(BTreeSet::from_iter(listed.filter(bills)), staying, "{:?}", ending.mode);
    }
}

/// A teardown that also names clusters which never answer, and so lasts until its deadline.
struct AmongUnreadable(Teardown);

impl Rerun for AmongUnreadable {
    async fn run_and_check(&self) -> Ending {
        let (ending, scene) = (self.0.run(Mode::Apply).await, &self.0.scene);
        assert!(!ending.succeeded(), "exit 0, with clusters that were never read");
        let soon = ending.began + seconds(300);
        let late = scene.account.find(soon, |kind, thing| scene.doomed.contains(&kind.id(&thing.id)));
        assert!(ending.report.is_none() || late.is_empty(), "{late:?} was held up");
        ending
    }

    fn left(&self) -> Vec<String> {
        self.0.left()
    }
}

#[tokio::test(start_paused = true)]
async fn eight_unreadable_clusters_do_not_starve_a_ninth() {
    let unreadable = Vec::from_iter((0..8).map(|number| format!("unreadable-{number}")));
    let names = Vec::from_iter(unreadable.iter().map(String::as_str).chain([NAME]));
    let build = async |network: Rc<Network>| {
        network.script(|call| call.contains("unreadable-").then_some(Mishap::Dropped));
        let scene = Scene::bare(&Account::new(&network), seconds(10));
        AmongUnreadable(Teardown::new(scene, Estate::default(), &names, &Options::default()))
    };
    Box::pin(crashes::at_every(Step::Write, build)).await;
}

async fn requests_among(foreign_clusters: u64) -> u64 {
    let network = Network::calm_one().await;
    let VpcScene { scene, estate, .. } = with_network(&network, Shape::VpcAlone);
    for number in 0..foreign_clusters {
        scene.account.hold(cluster::KIND, active_cluster(&network, &format!("other-{number}"), "vpc-other"));
    }
    let teardown = Teardown::new(scene, estate, &[NAME], &Shape::VpcAlone.options());
    teardown.run_and_check().await.report.unwrap().requests
}

#[tokio::test(start_paused = true)]
async fn a_foreign_cluster_costs_at_most_two_requests() {
    let alone = requests_among(0).await;
    let crowded = requests_among(100).await;
    assert!(crowded <= alone + 200, "{crowded} requests, against {alone}");
}
