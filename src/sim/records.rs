//! `eks teardown --delete-dns` over a generated zone, among records that look like the cluster's and are not.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use tokio::time::{Instant, sleep};

use super::account::{Account, Client};
use super::cluster_scene::{Scene, VPC};
use super::crashes::{self, Rerun};
use super::network::{Ending, Network, Step, page, refusal, seconds};
use super::{consent, eks, on_paused_time};
use crate::commands::eks::Options;
use crate::engine::{CallResult, Mode, Page, Permit};
use crate::model::{Kind, Report, Status};
use crate::resources::{Calls, Query, Record, Resource, classic_load_balancer, hosted_zone, load_balancer, record};

const ZONE: &str = "ZSHOP";
const ZONES: [(&str, &str); 4] =
    [(ZONE, "example.com"), ("ZNEXT", "shop.example.net"), ("ZPUBLIC", "twin.org"), ("ZPRIVATE", "twin.org")];
const STRANGER: &str = "green-1.elb.amazonaws.com";

/// The records of the one zone that has any, by id. Route 53 shows a change at once, so no read is stale.
#[derive(Default)]
pub struct Hosted {
    records: RefCell<BTreeMap<String, Record>>,
    /// All that must be gone for exit 0, and all that may be deleted, each with its load balancer's DNS name.
    doomed: RefCell<BTreeMap<String, String>>,
    /// What external-dns puts back, once.
    comes_back: RefCell<BTreeSet<String>>,
    undeletable: RefCell<Option<String>>,
    pages: Cell<usize>,
}

impl Hosted {
    /// Once a load balancer is gone, no rerun can tell its records from a stranger's.
    pub fn check_none_points_at(&self, resource: &Resource) {
        for (id, balancer) in self.doomed.borrow().iter() {
            assert!(*balancer != resource.label || !self.has(id), "{} went before {id}", resource.id);
        }
    }

    fn has(&self, id: &str) -> bool {
        self.records.borrow().contains_key(id)
    }

    fn left(&self) -> Vec<String> {
        self.doomed.borrow().keys().filter(|id| self.has(id)).cloned().collect()
    }

    fn add(&self, record: Record) -> String {
        let id = record.id(ZONE);
        self.records.borrow_mut().insert(id.clone(), record);
        id
    }

    fn doom(&self, record: Record, balancer: &str) -> String {
        let id = self.add(record);
        self.doomed.borrow_mut().insert(id.clone(), balancer.into());
        id
    }

    fn delete(&self, batch: &[Record]) -> CallResult<()> {
        let ids: Vec<String> = batch.iter().map(|record| record.id(ZONE)).collect();
        for (id, record) in ids.iter().zip(batch) {
            assert!(self.doomed.borrow().contains_key(id), "{id} is not settle's to delete");
            let why = match self.records.borrow().get(id) {
                None => "but it was not found",
                Some(held) if held != record => "the values provided do not match",
                Some(_) if self.undeletable.borrow().as_ref() == Some(id) => "it is protected",
                Some(_) => continue,
            };
            return refusal(400, "InvalidChangeBatch", why);
        }
        for id in &ids {
            if !self.comes_back.borrow_mut().remove(id) {
                self.records.borrow_mut().remove(id);
            }
        }
        Ok(())
    }
}

pub struct Route53(pub Client, pub Kind);

fn zone(&(id, name): &(&str, &str)) -> Resource {
    Resource { id: id.into(), label: name.into(), ..Resource::default() }
}

impl Route53 {
    async fn zone(&self, id: &str) -> CallResult<Page<Resource>> {
        let serve = |_| match ZONES.iter().find(|(its, _)| *its == id) {
            Some(found) => Ok(Page::new([zone(found)], None)),
            None => refusal(404, "NoSuchHostedZone", ""),
        };
        self.0.1.read(("zone", id), serve).await
    }

    async fn zones_from(&self, name: &str) -> CallResult<Page<Resource>> {
        let serve = |_| Ok(Page::new(ZONES.iter().filter(|(_, its)| *its >= name).map(zone), None));
        self.0.1.read(("zones", name), serve).await
    }

    async fn records(&self, zone: &str, token: Option<String>) -> CallResult<Page<Resource>> {
        assert_eq!(zone, ZONE, "a zone was read that nobody named");
        let (account, hosted) = (&self.0.0, &self.0.0.hosted);
        let serve = |_| {
            hosted.pages.set(hosted.pages.get() + 1);
            let records = hosted.records.borrow();
            let rest = records
                .range(token.clone().unwrap_or_default()..)
                .map(|(id, each)| (id.clone(), record::resource(zone, each.clone())));
            Ok(page(rest, token.as_deref(), if account.full_pages.get() { 300 } else { 7 }))
        };
        self.0.1.read(("records", &token), serve).await
    }
}

#[async_trait(?Send)]
impl Calls for Route53 {
    async fn list(&self, query: &Query, token: Option<String>) -> CallResult<Page<Resource>> {
        let Query::Named(name) = query else { panic!("{query:?}") };
        match self.1 {
            record::KIND => self.records(name, token).await,
            kind if kind == hosted_zone::BY_ID.kind => self.zone(name).await,
            _ => self.zones_from(name).await,
        }
    }

    async fn delete(&self, permit: &Permit, sets: &[Resource]) -> CallResult<()> {
        let (zones, batch): (BTreeSet<_>, Vec<_>) =
            sets.iter().flat_map(record::parts).map(|(zone, it)| (zone, it.clone())).unzip();
        assert_eq!((zones, permit.targets().len()), ([ZONE].into(), batch.len()));
        let (account, ids) = (&self.0.0, Vec::from_iter(sets.iter().map(|set| &set.id)));
        let serve = || {
            account.writes.set(account.writes.get() + 1);
            account.hosted.delete(&batch)
        };
        self.0.1.write(("delete records", ids), serve).await
    }
}

fn with_value(name: &str, record_type: &str, value: &str) -> Record {
    Record {
        name: format!("{name}.example.com"),
        record_type: record_type.into(),
        values: vec![value.into()],
        listed: format!("{name} {value}"),
        ..Record::default()
    }
}

fn alias(name: &str, record_type: &str, target: &str) -> Record {
    let alias = Some(format!("{}.", target.to_lowercase()));
    Record { alias, values: Vec::new(), ..with_value(name, record_type, target) }
}

fn registry(name: &str, owner: &str) -> Record {
    with_value(name, "TXT", &format!("\"heritage=external-dns,external-dns/owner={owner}\""))
}

fn share(identifier: &str, record: Record) -> Record {
    Record { identifier: Some(identifier.into()), ..record }
}

/// A load balancer of the cluster's. Returns its DNS name.
fn add_balancer(scene: &mut Scene, number: u64) -> String {
    let (network, group) = (scene.account.network.clone(), scene.cluster_group.clone());
    let (kind, name) =
        (network.pick(&[classic_load_balancer::KIND, load_balancer::KIND]), format!("Shop-{number}.elb.amazonaws.com"));
    let is_left_to_eks = kind == load_balancer::KIND && network.chance(0.3);
    scene.own(kind, Duration::ZERO, |own| {
        (own.label, own.managed) = (name.clone(), is_left_to_eks);
        own.uses.extend((!is_left_to_eks).then_some(group));
    });
    name
}

/// One name that leads to `balancer`, with its neighbours. Returns the id of its record.
fn add_name(account: &Account, name: &str, balancer: &str) -> String {
    let (hosted, network) = (&account.hosted, &account.network);
    let pointer = match network.up_to(2) {
        0 => alias(name, "A", balancer),
        1 => alias(name, "A", &format!("dualstack.{balancer}")),
        _ => with_value(name, "CNAME", &balancer.to_uppercase()),
    };
    let txt = format!("{}{name}", network.pick(&["a-", "cname-"]));
    match network.up_to(5) {
        0 => {
            hosted
                .add(share("green", Record { record_type: pointer.record_type.clone(), ..alias(name, "A", STRANGER) }));
            hosted.add(share("green", registry(&txt, "green")));
            hosted.add(share("retired", registry(&txt, "retired")));
            hosted.doom(share("blue", registry(&txt, "shop")), balancer);
            return hosted.doom(share("blue", pointer), balancer);
        }
        // The TXT record may be the old form for a stranger's name.
        1 => {
            hosted.add(alias(&txt, "A", STRANGER));
            hosted.add(registry(&txt, "green"));
        }
        2 => {
            hosted.add(alias(name, "AAAA", STRANGER));
            hosted.add(registry(&txt, "green"));
        }
        3 => {
            hosted.add(with_value(name, "TXT", "\"v=spf1 -all\""));
            hosted.add(alias(&format!("my-{name}"), "A", &format!("my-{balancer}")));
            hosted.add(alias(&format!("sub.{name}"), "A", &format!("sub.{balancer}")));
        }
        _ => {
            hosted.doom(registry(&txt, "shop"), balancer);
        }
    }
    hosted.doom(pointer, balancer)
}

/// Returns the ids of the records that point at the cluster.
fn generate(account: &Rc<Account>) -> (Scene, Vec<String>) {
    let (mut scene, mut pointers) = (Scene::bare(account, seconds(20)), Vec::new());
    scene.node(seconds(5), seconds(1));
    for number in 0..=account.network.up_to(2) {
        let balancer = add_balancer(&mut scene, number);
        for each in 0..=account.network.up_to(2) {
            pointers.push(add_name(account, &format!("web{number}{each}"), &balancer));
        }
    }
    let stranger =
        Resource { id: "green".into(), label: STRANGER.into(), vpc: Some(VPC.into()), ..Resource::default() };
    account.hold(load_balancer::KIND, stranger);
    account.hosted.add(alias("green", "A", STRANGER));
    account.hosted.add(registry("a-green", "green"));
    (scene, pointers)
}

fn deleting_in(zones: &[&str]) -> Options {
    Options { delete_dns: zones.iter().map(|zone| zone.to_string()).collect(), ..Options::default() }
}

fn check(scene: &Scene, ending: &Ending) {
    let hosted = &scene.account.hosted;
    assert!(!ending.succeeded() || hosted.left().is_empty(), "exit 0, and {:?} is left", hosted.left());
    for row in ending.targets().iter().filter(|row| row.kind == record::KIND) {
        let (id, is_doomed) = (&row.id, hosted.doomed.borrow().contains_key(&row.id));
        match row.status {
            Status::Confirmed => assert!(!hosted.has(id), "false success for {id}"),
            Status::Planned => assert!(is_doomed, "{id} is planned"),
            Status::Kept => assert!(!is_doomed || hosted.undeletable.borrow().is_some(), "{id} is kept for no reason"),
            Status::Failed => assert!(hosted.undeletable.borrow().is_some(), "false failure for {id}"),
            Status::Unconfirmed => assert!(!ending.had_time, "{id} was given up on"),
        }
    }
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let (scene, pointers) = generate(&account);
    let mut options = deleting_in(&[network.pick(&[ZONE, "example.com", "Example.com."])]);
    let some_pointer = pointers[network.up_to(pointers.len() as u64 - 1) as usize].clone();
    let variant = network.up_to(9);
    match variant {
        0 => {
            options.delete_dns.push(network.pick(&["example.net", "twin.org", "ZNONE"]).into());
            let ending = eks::tear_down(&account, &options, Mode::Apply).await;
            return assert!(!ending.succeeded() && account.writes.get() == 0, "a wrong zone was let through");
        }
        1 => *account.hosted.undeletable.borrow_mut() = Some(some_pointer),
        2 | 3 => account.hosted.comes_back.borrow_mut().extend(pointers),
        _ => options.kubernetes = network.chance(0.5).then_some(seconds(10)),
    }
    if variant == 3 || variant == 4 {
        let run = async |mode: Mode| eks::tear_down(&account, &options, mode).await;
        consent::give(&network, run, |_| {}).await.into_iter().for_each(|ending| {
            // A plan that was cut short covers too little.
            assert!(!ending.succeeded() || account.hosted.left().is_empty(), "exit 0 under a plan, with records left")
        });
    }
    for _ in 0..3 {
        check(&scene, &eks::tear_down(&account, &options, network.mode()).await);
    }
    network.calm().await;
    sleep(seconds(120)).await;
    let last = eks::tear_down(&account, &options, Mode::Apply).await;
    check(&scene, &last);
    assert_eq!(last.succeeded(), variant != 1, "the rerun left {:?}", account.hosted.left());
}

#[test]
fn a_large_zone_is_read_a_few_times_however_long_the_teardown_takes() {
    on_paused_time(async {
        let account = Account::new(&Network::calm_one().await);
        account.full_pages.set(true);
        let mut scene = Scene::bare(&account, seconds(600));
        let balancer = add_balancer(&mut scene, 0);
        add_name(&account, "web", &balancer);
        for number in 0..50_000 {
            account.hosted.add(with_value(&format!("host-{number}"), "A", "192.0.2.1"));
        }
        let ending = eks::tear_down(&account, &deleting_in(&[ZONE]), Mode::Apply).await;
        assert!(ending.succeeded() && account.hosted.left().is_empty());
        assert!(account.hosted.pages.get() <= 5 * 167, "{} pages", account.hosted.pages.get());
    });
}

/// A zone of CNAMEs, in which `old` leads through `www` and `store` to the cluster, and `docs` to a stranger.
struct Chain {
    scene: Scene,
    plan: Option<Report>,
}

impl Chain {
    fn new(network: &Rc<Network>) -> Self {
        let (account, balancer) = (Account::new(network), "shop-0.elb.amazonaws.com");
        let mut scene = Scene::bare(&account, seconds(20));
        scene.own(load_balancer::KIND, Duration::ZERO, |own| own.label = balancer.into());
        let stranger =
            Resource { id: "green".into(), label: STRANGER.into(), vpc: Some(VPC.into()), ..Resource::default() };
        account.hold(load_balancer::KIND, stranger);
        account.hosted.doom(with_value("store", "CNAME", balancer), balancer);
        for (name, target) in [("www", "store.example.com"), ("old", "www.example.com"), ("docs", STRANGER)] {
            account.hosted.add(with_value(name, "CNAME", target));
        }
        Self { scene, plan: None }
    }

    async fn run(&self, zones: &[&str], mode: Mode) -> Ending {
        if let Some(plan) = &self.plan {
            consent::by_plan(&self.scene.account.network, plan);
        }
        Box::pin(eks::tear_down(&self.scene.account, &deleting_in(zones), mode)).await
    }

    fn resolves(&self, name: &str) -> bool {
        let account = &self.scene.account;
        !account.find(Instant::now(), |_, thing| thing.label == name).is_empty()
            || account.hosted.records.borrow().values().any(|it| it.name == name && self.resolves(&it.values[0]))
    }

    /// The ids of the records that lead nowhere.
    fn dangling(&self) -> BTreeSet<String> {
        let records = self.scene.account.hosted.records.borrow();
        records.values().filter(|it| !self.resolves(&it.values[0])).map(|it| it.id(ZONE)).collect()
    }
}

impl Rerun for Chain {
    async fn run_and_check(&self) -> Ending {
        let ending = self.run(&[ZONE], Mode::Apply).await;
        check(&self.scene, &ending);
        if ending.report.is_some() {
            assert_eq!(ending.exit(), Some(0), "{:?}", ending.report);
            assert!(eks::left(&self.scene).is_empty(), "exit 0, and {:?} is left", eks::left(&self.scene));
        }
        ending
    }

    fn left(&self) -> Vec<String> {
        self.scene.account.hosted.records.borrow().keys().cloned().collect()
    }
}

/// A rerun's `remains` is not checked: once `store` is deleted, nothing shows a later run that it was the cluster's.
#[tokio::test(start_paused = true)]
async fn records_that_are_left_leading_to_a_deleted_name_are_in_remains() {
    let chain = Chain::new(&Network::calm_one().await);
    let dry_run = chain.run(&[ZONE], Mode::DryRun).await;
    let real_run = chain.run_and_check().await;

    assert_eq!(chain.dangling().len(), 2);
    for ending in [dry_run, real_run] {
        let remains = ending.report.unwrap().remains.unwrap();
        let listed = remains.into_iter().filter(|remnant| remnant.kind == record::KIND).map(|remnant| remnant.id);
        assert_eq!(BTreeSet::from_iter(listed), chain.dangling(), "{:?}", ending.mode);
    }
    Box::pin(crashes::at_every(Step::Write, async |network: Rc<Network>| Chain::new(&network))).await;
}

#[tokio::test(start_paused = true)]
async fn a_plan_with_records_is_refused_without_their_zone_and_kept_whole_with_it() {
    let build = async |network: Rc<Network>| {
        let mut chain = Chain::new(&network);
        let dry_run = chain.run(&[ZONE], Mode::DryRun).await;
        chain.plan = Some(dry_run.report.unwrap());
        chain
    };
    for zones in [Vec::new(), vec!["ZNEXT"]] {
        let chain = build(Network::calm_one().await).await;
        chain.scene.account.network.expects_usage_error.set(true);
        chain.run(&zones, Mode::Apply).await;
        assert_eq!(chain.scene.account.writes.get(), 0, "{zones:?}");
    }
    Box::pin(crashes::at_every(Step::Write, build)).await;
}
