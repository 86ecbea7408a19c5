//! `ec2 run` with a signal, a crash or a spot interruption at any step.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::time::Duration;

use async_trait::async_trait;
use fastrand::Rng;
use tokio::time::{Instant, sleep, sleep_until};

use super::account::{self, Account};
use super::ec2::{NAME, spec, tagged};
use super::excuses;
use super::fleets::{self, Exchange, Supply};
use super::network::{Ending, LAG, Network, Wire, seconds};
use crate::commands::ec2::program::{Process, Program};
use crate::commands::ec2::readiness::Readiness;
use crate::commands::ec2::{Check, Order, Spec, run_on_launch};
use crate::engine::{Mode, Run};
use crate::model::{Exit, ResourceId};
use crate::resources::{instance, launch_template, security_group};

struct Script {
    exchange: Rc<Exchange>,
    count: u32,
    code: i32,
    ignores_signals: bool,
    /// When it ends and with what code, once it has started.
    end: Cell<Option<(Instant, i32)>>,
    instances: RefCell<Vec<String>>,
}

impl Program for Rc<Script> {
    fn start(&self, environment: &[(&str, String)]) -> io::Result<Box<dyn Process>> {
        let (account, network) = (&self.exchange.account, &self.exchange.account.network);
        let ids = Vec::from_iter(environment[0].1.split(' ').map(String::from));
        assert_eq!(ids.len() as u32, self.count, "the command was not given every instance");
        for id in &ids {
            let has_run = account.things.borrow()[&instance::KIND.id(id)]
                .since(Instant::now() - 4 * LAG)
                .any(|it| it.state == "running");
            assert!(has_run, "the command began before {id} ran");
        }
        if network.chance(network.roughness.get()) {
            account.remove(&instance::KIND.id(ids[0].clone()), network.later(0, 30));
        }
        self.instances.replace(ids);
        assert!(self.end.replace(Some((network.later(0, 90), self.code))).is_none(), "the command ran twice");
        Ok(Box::new(self.clone()))
    }
}

#[async_trait(?Send)]
impl Process for Rc<Script> {
    async fn wait(&mut self) -> i32 {
        let (at, code) = self.end.get().unwrap();
        sleep_until(at).await;
        code
    }

    fn signal(&mut self, exit: Exit) {
        if !self.ignores_signals {
            self.end.set(Some((Instant::now(), exit.code().into())));
        }
    }

    fn kill(&mut self) {
        self.end.set(Some((Instant::now(), 137)));
    }
}

/// Sends the first signal, and tells the network that the command is not timed and that the teardown is timed anew.
async fn accompany(run: &Run, network: &Network, signal: Option<Instant>) -> ! {
    let mut is_tearing_down = false;
    loop {
        if signal.is_some_and(|at| Instant::now() >= at) {
            run.interrupt(Exit::Terminated);
        }
        let has_begun = run.state.rerun.borrow().is_some();
        if !is_tearing_down && (has_begun || run.state.runs_command.get()) {
            network.answered.set(Some(Instant::now()));
        }
        is_tearing_down = has_begun;
        sleep(Duration::from_millis(250)).await;
    }
}

async fn run_once(exchange: &Rc<Exchange>, spec: &Spec, mode: Mode) -> Ending {
    let (account, network) = (&exchange.account, &exchange.account.network);
    let is_rough = network.roughness.get() > 0.0;
    let signal = (is_rough && network.chance(0.3)).then(|| network.later(0, network.pick(&[2, 30, 120])));
    let (code, ignores_signals) = (i32::from(is_rough && network.chance(0.2)), network.chance(0.3));
    let script = Rc::new(Script {
        exchange: exchange.clone(),
        count: spec.count,
        code,
        ignores_signals,
        end: Cell::default(),
        instances: RefCell::default(),
    });
    let checks = Vec::from_iter(
        ["port:22", "status-checks", "ssm"].into_iter().filter(|_| network.chance(0.3)).flat_map(Check::parse),
    );
    let command = async |run: &Run, wire: &Wire| {
        let (cloud, fleets) =
            (Rc::new(account::Client(account.clone(), wire.clone())), &fleets::Client(exchange.clone(), wire.clone()));
        let order = Order { cloud, fleets, name: NAME, spec, readiness: Readiness { checks: &checks, probes: fleets } };
        tokio::select! {
            biased;
            never = accompany(run, network, signal) => never,
            outcome = run_on_launch(run, &order, &script, String::new()) => outcome,
        }
    };
    let ending = network.process(mode, command).await;
    let (end, left) = (script.end.get(), tagged(account, NAME));
    assert!(mode == Mode::Apply || end.is_none(), "a dry run ran the command");
    assert!(
        ending.report.is_none() || end.is_none_or(|(at, _)| at <= Instant::now()),
        "settle ended before its command"
    );
    assert!(
        !ending.succeeded() || (left.is_empty() && end.is_some_and(|(_, code)| code == 0)),
        "false success, with {left:?}"
    );
    if ending.ran_to_its_end() {
        let was_signalled = signal.is_some_and(|at| at <= Instant::now());
        let was_early = was_signalled && !exchange.owners.borrow().contains(&ending.process);
        // The manual also excuses an earlier run's instances, but only a scene's first run gets a signal.
        let may_stay =
            left.iter().all(|ResourceId { kind, .. }| [launch_template::KIND, security_group::KIND].contains(kind));
        let excuse = ("a signal came before the run had seen the name to be its own", was_early && may_stay);
        excuses::check("ec2 run leaves nothing", format!("{left:?}"), left.is_empty(), &[excuse]);
    }
    ending
}

pub async fn simulate(rng: Rng) {
    let network = Network::new(rng).await;
    let (account, spec) = (Account::new(&network), spec(&network));
    let exchange = Exchange::new(&account, network.pick(&[Supply::Ample, Supply::Scarce]), network.pick(&[0, 0, 1]));
    run_once(&exchange, &spec, network.pick(&[Mode::Apply, Mode::Apply, Mode::DryRun])).await;
    network.calm().await;
    sleep(seconds(120)).await;
    exchange.deaths.set(0);
    assert!(run_once(&exchange, &spec, Mode::Apply).await.succeeded(), "the rerun did not finish");
}
