//! `emr terminate --delete-security-groups`, where a second cluster or a foreign rule may hold the groups.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use async_trait::async_trait;
use fastrand::Rng;
use jiff::Timestamp;
use tokio::time::{Instant, sleep};

use super::account::{self, Account};
use super::network::{Ending, Network, Wire, seconds};
use super::timeline::Timeline;
use crate::commands::Targets;
use crate::commands::emr::api::{Activity, Cluster, Detail, Emr, ListFilter, NotebookRun, Sample, Window};
use crate::commands::emr::{self, Options, Request};
use crate::commands::{Cloud, TargetRef};
use crate::engine::{CallResult, Mode, Page, Permit};
use crate::model::ResourceId;
use crate::resources::{Connect, Facts, Resource, Rule, instance, network_interface, security_group};

const OURS: &str = "j-1";

struct Model {
    account: Rc<Account>,
    clusters: RefCell<BTreeMap<String, Timeline<Cluster>>>,
    node: ResourceId,
}

struct Client(Rc<Model>, Wire);

#[async_trait(?Send)]
impl Emr for Client {
    fn ec2(&self) -> Rc<dyn Connect> {
        Rc::new(account::Client(self.0.account.clone(), self.1.clone()))
    }

    async fn describe(&self, id: &str) -> CallResult<Option<Cluster>> {
        self.1.read(("describe", id), |at| Ok(self.0.clusters.borrow()[id].at(at).cloned())).await
    }

    async fn list(&self, filter: ListFilter, _: Option<String>) -> CallResult<Page<Cluster>> {
        let serve = |at| {
            let all = Vec::from_iter(self.0.clusters.borrow().values().filter_map(|life| life.at(at).cloned()));
            let listed = all.into_iter().filter(|it| filter.states.contains(&&*it.state));
            Ok(Page::new(listed.map(|it| Cluster { detail: None, ..it }), None))
        };
        self.1.read("list", serve).await
    }

    async fn steps(&self, _: &str, _: bool, _: Option<String>) -> CallResult<Page<Activity>> {
        panic!("a named cluster is taken however busy it is")
    }

    async fn sessions(&self, id: &str, only_active: bool, token: Option<String>) -> CallResult<Page<Activity>> {
        self.steps(id, only_active, token).await
    }

    async fn notebook_runs(
        &self,
        _: Option<&str>,
        _: Option<Timestamp>,
        _: Option<String>,
    ) -> CallResult<Page<NotebookRun>> {
        panic!("a named cluster is taken however busy it is")
    }

    async fn samples(&self, _: &[String], _: Window, _: Option<String>) -> CallResult<Page<Sample>> {
        panic!("a named cluster is taken however busy it is")
    }

    async fn unprotect(&self, _: &Permit, _: &[String]) -> CallResult<()> {
        panic!("no cluster is protected")
    }

    async fn terminate(&self, _: &Permit, ids: &[String]) -> CallResult<()> {
        let serve = || {
            assert_eq!(ids, [OURS]);
            let (mut clusters, end) = (self.0.clusters.borrow_mut(), self.1.0.network.later(1, 60));
            if let Some(life) = clusters.get_mut(OURS).filter(|life| life.now().unwrap().state == "WAITING") {
                life.change(Instant::now(), |cluster| cluster.state = "TERMINATING".into());
                life.change(end, |cluster| cluster.state = "TERMINATED".into());
                self.0.account.remove(&self.0.node, end);
            }
            Ok(())
        };
        self.1.write(("terminate", ids), serve).await
    }
}

fn group(account: &Account, id: &str, (label, role): (&str, &str), names: &str) -> ResourceId {
    let rule = Rule {
        holder: id.into(),
        holder_name: label.into(),
        egress: false,
        protocol: "tcp".into(),
        ports: None,
        names: names.into(),
    };
    let description = Some(format!("{role} group for Elastic MapReduce created on 2030-01-31"));
    let facts = Facts::SecurityGroup { account: None, description };
    let resource = Resource {
        label: label.into(),
        vpc: Some("vpc-1".into()),
        rules: vec![rule],
        facts,
        ..Resource::named(id).unwrap()
    };
    account.hold(security_group::KIND, resource)
}

async fn terminate(model: &Rc<Model>, mode: Mode) -> Ending {
    let targets = Targets::Named(vec![TargetRef { id: OURS.into(), arn: None }]);
    let request = Request::new(targets, Options { delete_security_groups: true, ..Options::default() });
    let command = async |run: &_, wire: &Wire| {
        let region = |_: &str| Rc::new(Client(model.clone(), wire.clone())) as Rc<dyn Emr>;
        emr::terminate(run, &Cloud { account: wire, region: &region }, &request).await
    };
    model.account.network.process(mode, command).await
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let account = Account::new(&network);
    let groups = [
        group(&account, "sg-master", ("ElasticMapReduce-master", "Master"), "sg-slave"),
        group(&account, "sg-slave", ("ElasticMapReduce-slave", "Slave"), "sg-master"),
    ];
    let (is_shared, is_named_by_stranger) = (network.chance(0.3), network.chance(0.2));
    group(
        &account,
        "sg-copy",
        ("ElasticMapReduce-master-prod", "Master"),
        if is_named_by_stranger { "sg-slave" } else { "sg-other" },
    );
    let tags = [("aws:elasticmapreduce:job-flow-id".into(), OURS.into())].into();
    let node = account
        .hold(instance::KIND, Resource { id: "i-1".into(), state: "running".into(), tags, ..Resource::default() });
    let interface = Resource {
        uses: groups.to_vec(),
        used_by: vec![node.clone()],
        ephemeral: true,
        ..Resource::named("eni-1").unwrap()
    };
    account.hold(network_interface::KIND, interface);
    account.takes.borrow_mut().insert(node.clone(), seconds(network.up_to(20)));
    let must_go = !is_shared && !is_named_by_stranger;
    let rules = ["sg-master/ingress/tcp/all/sg-slave", "sg-slave/ingress/tcp/all/sg-master"]
        .map(|id| crate::resources::security_group_rule::KIND.id(id));
    account.fair_game.borrow_mut().extend(groups.iter().cloned().chain(rules).filter(|_| must_go));
    let cluster = |id: &str, state: &str, managed_groups| {
        let detail = Some(Detail { managed_groups, ..Detail::default() });
        (id.to_owned(), Timeline::of(Cluster { id: id.into(), state: state.into(), detail, ..Cluster::default() }))
    };
    let ids = || Vec::from_iter(groups.iter().map(|it| it.id.clone()));
    let second = if is_shared { network.pick(&["STARTING", "WAITING"]) } else { "TERMINATED" };
    let clusters = [
        cluster(OURS, "WAITING", ids()),
        cluster("j-2", second, ids()),
        cluster("j-3", "RUNNING", vec!["sg-copy".into()]),
    ];
    let model = Rc::new(Model { account: account.clone(), clusters: RefCell::new(clusters.into()), node });
    let check = |ending: &Ending| {
        let is_gone = groups.iter().all(|own| account.get(own).is_none());
        assert!(!ending.succeeded() || is_gone || is_shared, "exit 0, and a group is left");
        assert!(!ending.has_failed() || is_named_by_stranger, "false failure");
    };
    for _ in 0..2 {
        check(&terminate(&model, network.mode()).await);
    }
    network.calm().await;
    sleep(seconds(120)).await;
    let last = terminate(&model, Mode::Apply).await;
    check(&last);
    assert_eq!(last.succeeded(), is_shared || !is_named_by_stranger);
}
