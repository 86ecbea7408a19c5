//! `ec2 run`: a launch, a command, and then the teardown, whatever happened.

use std::time::Duration;

use tokio::time::{sleep, timeout};

use super::instances::is_dead;
use super::launch::{Order, Own, launch_as_own};
use super::program::{Process, Program};
use super::readiness::host;
use super::teardown::tear_down_own;
use crate::engine::{Mode, Run, Stop};
use crate::model::{Code, Exit, InstanceEvidence, Problem};
use crate::resources::{Query, instance};
use crate::teardown::Finder;

const BETWEEN_LOOKS: Duration = Duration::from_secs(5);
const LAST_LOOK: Duration = Duration::from_secs(2);
const KILLED_AFTER: Duration = Duration::from_secs(10);

/// `rerun` is the command that finishes a teardown that was cut short.
pub async fn run_on_launch(run: &Run, order: &Order<'_>, program: &dyn Program, rerun: String) -> Result<(), Stop> {
    let mut own = None;
    let launched = run.phase(true, async |run| launch_as_own(run, order, &mut own).await).await;
    let Some(own) = own.filter(|_| run.mode == Mode::Apply) else { return launched };
    let (mut process, outcome) = match launched.and_then(|()| start(run, program, &own)) {
        Ok(mut process) => {
            let outcome = run.phase(false, async |run| attend(run, order, &own, &mut *process).await).await;
            (run.state.runs_command.get().then_some(process), outcome)
        }
        Err(stop) => (None, Err(stop)),
    };
    if let Err(stop) = outcome {
        let mut problem = stop.problem();
        if problem.code == Code::Interrupted {
            problem.hint = "A rerun launches again, and runs the command again.".into();
        }
        run.state.fail(problem);
    }
    run.state.rerun.replace(Some(rerun));
    run.state.withdraw_all();
    let stopping = async {
        if let Some(process) = &mut process {
            stop(run, &mut **process).await;
        }
    };
    tokio::join!(biased; stopping, tear_down_own(run, order.cloud.clone(), order.name, own.known)).1
}

fn start(run: &Run, program: &dyn Program, own: &Own) -> Result<Box<dyn Process>, Stop> {
    if run.interrupted().is_some() {
        return Err(Problem::unconfirmed(
            Code::Interrupted,
            "The run was interrupted before the command.",
            "Run it again.",
        )
        .into());
    }
    let each = |read: fn(&InstanceEvidence) -> Option<&String>| {
        Vec::from_iter(own.instances.iter().filter_map(|(_, seen)| read(seen).cloned()))
    };
    let environment = [
        ("SETTLE_INSTANCE_IDS", Vec::from_iter(own.instances.iter().map(|(id, _)| &**id)).join(" ")),
        ("SETTLE_PRIVATE_IPS", each(|seen| seen.private_ip.as_ref()).join(" ")),
        ("SETTLE_PUBLIC_IPS", each(|seen| seen.public_ip.as_ref()).join(" ")),
        ("SETTLE_HOST", each(host).into_iter().next().unwrap_or_default()),
    ];
    let process = program.start(&environment).map_err(|error| {
        Problem::failed(
            Code::CommandFailed,
            format!("The command could not be started: {error}."),
            "A script needs a first line such as #!/bin/sh.",
        )
    })?;
    run.state.runs_command.set(true);
    Ok(process)
}

fn note_end(run: &Run, code: i32) {
    run.state.runs_command.set(false);
    run.state.command_exit_code.set(Some(code));
}

/// Waits for the command, unless an instance ends first.
async fn attend(run: &Run, order: &Order<'_>, own: &Own, process: &mut dyn Process) -> Result<(), Stop> {
    let finder = &Finder::new(run, order.cloud.clone());
    let ids = &own.known.instances;
    let first_to_end = async {
        loop {
            sleep(BETWEEN_LOOKS).await;
            if let Some(ended) = ended_instance(finder, ids).await {
                break ended;
            }
        }
    };
    let code = tokio::select! {
        biased;
        code = run.within_deadline(process.wait()) => code?,
        ended = first_to_end => return Err(ended.into()),
    };
    note_end(run, code);
    if code == 0 {
        return Ok(());
    }
    // A command such as ssh fails at once when its instance is taken away.
    let ended = timeout(LAST_LOOK, ended_instance(finder, ids)).await.ok().flatten();
    let failed =
        || Problem::failed(Code::CommandFailed, format!("The command ended with code {code}."), "See its output.");
    Err(ended.unwrap_or_else(failed).into())
}

/// Only a look that shows an instance's end counts, never one that fails or misses it.
async fn ended_instance(finder: &Finder, ids: &[String]) -> Option<Problem> {
    let seen = finder.in_chunks(&instance::TYPE, ids, Query::Ids).await.ok()?;
    let ended = seen.iter().find(|it| ids.contains(&it.id) && (is_dead(it) || it.state.starts_with("stop")))?;
    let message = format!("{} ended while the command ran: {}", ended.id, ended.issues.first().unwrap_or(&ended.state));
    Some(
        Problem::failed(Code::InstanceEnded, message, "Run it again; --on-demand rules out a spot interruption.")
            .retryable(),
    )
}

async fn stop(run: &Run, process: &mut dyn Process) {
    process.signal(run.interrupted().unwrap_or(Exit::Terminated));
    let code = match run.within_deadline(timeout(KILLED_AFTER, process.wait())).await {
        Ok(Ok(code)) => code,
        _ => {
            process.kill();
            process.wait().await
        }
    };
    note_end(run, code);
}
