"""`ec2_launched` and `ec2_run`: the instances always go, and another launch of that name never does."""

import asyncio
import json
import logging
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

import settle_aws
from settle_aws import AccessDenied, Failed, Unconfirmed, UsageError, _child, aio
from support import faults
from support.sealed import ROOT
from support.waiting import wait_for

NAME = "build-42"
WAITS = [sys.executable, "-c", "import signal; open('started', 'w').close(); signal.pause()"]


@pytest.fixture
def options(sealed, network):
    return {"image": network.image, "instance_types": "m5.large", "subnets": network.subnets, "grace": 0}


@pytest.fixture(params=["blocking", "aio"])
def within(request):
    """Calls `block` with the launch's report, inside the `with` or the `async with`."""

    def blocking(block, **keywords):
        with settle_aws.ec2_launched(NAME, **keywords) as report:
            return block(report)

    async def awaitable(block, **keywords):
        async with aio.ec2_launched(NAME, **keywords) as report:
            return block(report)

    return blocking if request.param == "blocking" else lambda block, **more: asyncio.run(awaitable(block, **more))


def fail(_):
    raise LookupError("from the caller")


def instances(report):
    return [target for target in report.targets if target.kind == "ec2:instance"]


def test_the_block_has_ready_instances_which_then_go(within, options, network, monkeypatch):
    def block(report):
        assert network.live() == {target.id: "running" for target in instances(report)}
        assert [target.evidence["ready"] for target in instances(report)] == [["status-checks"]] * 2
        monkeypatch.setenv("AWS_REGION", "eu-west-1")

    within(block, **options, count=2, wait_for=["status-checks"], temporary_security_group=True, report="launch.json")

    assert network.everything() == []
    assert json.loads(Path("launch.json").read_text())["command"] == "ec2 launch"


def test_an_exception_in_the_block_is_raised_after_the_teardown(within, options, network):
    with pytest.raises(LookupError, match="from the caller"):
        within(fail, **options)

    assert (len(network.instances()), network.everything()) == (1, [])


def test_a_launch_that_fails_half_way_is_torn_down(within, options, network, proxy):
    proxy.inject(faults.DENY, "DescribeInstanceStatus")

    with pytest.raises(AccessDenied):
        within(fail, **options, wait_for="status-checks")

    assert (len(network.instances()), network.everything()) == (1, [])


def test_a_handler_that_keeps_raising_stops_the_launch_and_not_the_teardown(within, options, network):
    def on_event(event):
        if event["type"] == "state":
            fail(event)

    with pytest.raises(LookupError):
        within(print, **options, on_event=on_event)

    assert network.everything() == []


def test_a_teardown_that_fails_is_not_hidden_by_the_blocks_exception(within, options, proxy):
    proxy.inject(faults.DENY, "TerminateInstances")

    with pytest.raises(AccessDenied) as raised:
        within(fail, **options)

    assert raised.value.report.command == "ec2 teardown"
    assert isinstance(raised.value.__context__, LookupError)


def test_a_launch_with_other_options_is_left_alone(within, options, network):
    settle_aws.ec2_launch(NAME, **options, count=2)
    before = network.everything()

    with pytest.raises(Failed) as raised:
        within(fail, **options)
    with pytest.raises(LookupError):
        within(print, **options, on_event=fail)

    assert raised.value.code == "OptionsDiffer"
    assert network.everything() == before


@pytest.mark.parametrize("quiet", [False, True])
def test_a_launch_that_takes_the_name_during_the_block_is_left_alone(within, options, network, settle, quiet):
    def replace_it(_):
        settle.report("ec2", "teardown", NAME, "--grace=0")
        settle.report(*network.launch(NAME, "c5.large"), "--grace=0")
        return network.everything()

    assert within(replace_it, **options, quiet=quiet) == network.everything() != []


@pytest.mark.parametrize("change", [Path.unlink, lambda path: path.write_text("#!/bin/bash\n")], ids=["gone", "other"])
def test_the_teardown_follows_a_block_that_has_changed_the_user_data(options, network, caplog, change):
    script = Path("boot.sh")
    script.write_text("#!/bin/sh\n")

    with settle_aws.ec2_launched(NAME, **options, user_data=script):
        change(script)

    assert network.everything() == []
    assert logging.ERROR not in {record.levelno for record in caplog.records}


def test_a_launch_that_could_not_see_whose_the_name_is_deletes_nothing(within, options, network, proxy):
    settle_aws.ec2_launch(NAME, **options, count=2)
    before = network.everything()
    proxy.inject(faults.DENY, "DescribeLaunchTemplates", times=1)

    with pytest.raises((AccessDenied, Failed)):
        within(fail, **options)

    assert network.everything() == before


def test_a_dry_run_and_wrong_arguments_tear_nothing_down(within, options, proxy):
    settle_aws.ec2_launch(NAME, **options)
    writes = len(proxy.writes())

    within(print, **options, dry_run=True)
    for wrong in ({"wait_only": True}, {"wait_for": "soon"}):
        with pytest.raises(UsageError):
            within(fail, **options, **wrong)

    assert len(proxy.writes()) == writes


@pytest.mark.parametrize("same_options", [True, False])
def test_after_a_launch_was_killed_a_dry_run_says_whose_the_name_is(options, network, monkeypatch, same_options):
    settle_aws.ec2_launch(NAME, **options, user_data=b"#!/bin/sh\n")
    before, spawn, children = network.everything(), _child.Child._spawn, []

    def spawn_and_kill_the_first(*arguments):
        children.append(spawn(*arguments))
        children[0].kill()
        return children[-1]

    monkeypatch.setattr(_child.Child, "_spawn", spawn_and_kill_the_first)
    user_data = b"#!/bin/sh\n" if same_options else b"#!/bin/bash\n"

    with pytest.raises(Unconfirmed), settle_aws.ec2_launched(NAME, **options, user_data=user_data):
        pass

    assert network.everything() == ([] if same_options else before)


async def cancelled(work, *moments):
    """Cancels `work` after each of `moments` has returned."""
    task = asyncio.create_task(work)
    for moment in moments:
        await asyncio.to_thread(moment)
        task.cancel()
    return task


def wait_for_the_start():
    wait_for(Path("started").exists, "the start")


async def block_that_waits(options):
    async with aio.ec2_launched(NAME, **options):
        Path("started").touch()
        await asyncio.Event().wait()


@pytest.mark.parametrize("work", [block_that_waits, lambda options: aio.ec2_run(NAME, WAITS, **options)])
def test_no_cancellation_cuts_the_teardown_short(options, network, proxy, work):
    held = proxy.inject(faults.HOLD, "TerminateInstances", times=1)

    async def main():
        task = await cancelled(work(options), wait_for_the_start, held.wait_held)
        await asyncio.to_thread(held.release)
        with pytest.raises(asyncio.CancelledError):
            await task
        return network.everything()

    assert asyncio.run(main()) == []


@pytest.mark.parametrize("action", ["CreateLaunchTemplate", "CreateFleet"])
def test_a_launch_that_is_cancelled_before_a_reply_is_torn_down(options, network, proxy, action):
    held = proxy.inject(faults.applied(faults.HOLD), action, times=1)

    async def main():
        with pytest.raises(asyncio.CancelledError):
            await (await cancelled(block_that_waits(options), held.wait_held))

    asyncio.run(main())

    assert network.everything() == []


PROGRAMS = {
    "with": "with settle_aws.ec2_launched(NAME, **options):\n    block()",
    "async with": """
async def main():
    async with aio.ec2_launched(NAME, **options):
        await asyncio.sleep(touch() or seconds)
asyncio.run(main())""",
    "run": "settle_aws.ec2_run(NAME, WAITS, **options)",
    "async run": "asyncio.run(aio.ec2_run(NAME, WAITS, **options))",
}


@contextmanager
def caller(form, options, seconds=600):
    """A program with a process group of its own, as on a terminal. Yields what presses Ctrl-C there."""
    program = f"""
import asyncio, pathlib, signal, time, settle_aws
from settle_aws import aio
signal.signal(signal.SIGINT, signal.default_int_handler)
NAME, WAITS, options, seconds = {(NAME, WAITS, options, seconds)!r}
touch = pathlib.Path("started").touch
block = lambda: time.sleep(touch() or seconds)
{PROGRAMS[form]}
"""
    environment = {**os.environ, "PYTHONPATH": ROOT / "python"}
    with subprocess.Popen([sys.executable, "-c", program], env=environment, start_new_session=True) as process:
        try:
            yield lambda: os.killpg(process.pid, signal.SIGINT)
            assert process.wait(60) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.parametrize("form", PROGRAMS)
def test_ctrl_c_is_raised_after_the_teardown(options, network, form):
    with caller(form, options) as ctrl_c:
        wait_for_the_start()
        ctrl_c()

    assert (len(network.instances()), network.everything()) == (1, [])


@pytest.mark.parametrize("action", ["CreateFleet", "TerminateInstances"])
@pytest.mark.parametrize("form", ["with", "async with"])
def test_ctrl_c_during_the_launch_or_the_teardown_leaves_nothing(options, network, proxy, form, action):
    held = proxy.inject(faults.applied(faults.HOLD), action, times=1)

    with caller(form, options, seconds=0) as ctrl_c:
        held.wait_held()
        ctrl_c()

    assert (len(network.instances()), network.everything()) == (1, [])


@pytest.mark.parametrize("form", ["with", "run"])
def test_a_second_ctrl_c_gives_the_teardown_up(options, network, proxy, form):
    held = proxy.inject(faults.HOLD, "TerminateInstances")

    with caller(form, options) as ctrl_c:
        wait_for_the_start()
        ctrl_c()
        held.wait_held()
        ctrl_c()

    assert len(network.live()) == 1


def test_a_command_runs_with_its_words_and_its_output_is_logged(package, options, network, caplog):
    command = ["sh", "-c", 'echo "$SETTLE_INSTANCE_IDS $0 $1"', "--force", Path("a b")]

    with caplog.at_level(logging.INFO, "settle_aws"):
        report = package.ec2_run(NAME, command, **options, user_data=b"#!/bin/sh\n", public_ip=False)

    assert (report.command_exit_code, network.everything()) == (0, [])
    assert f"{network.instances()[0]['InstanceId']} --force a b" in caplog.messages


def test_a_command_that_fails_raises_with_its_exit_code(options, network):
    with pytest.raises(Failed) as raised:
        settle_aws.ec2_run(NAME, ["sh", "-c", "exit 7"], **options)

    assert (raised.value.code, raised.value.report.command_exit_code) == ("CommandFailed", 7)
    assert network.everything() == []


def test_the_log_says_what_a_cancelled_run_could_not_tear_down(options, network, proxy, caplog):
    proxy.inject(faults.DENY, "TerminateInstances")

    async def main():
        with pytest.raises(asyncio.CancelledError):
            await (await cancelled(aio.ec2_run(NAME, WAITS, **options), wait_for_the_start))

    asyncio.run(main())

    [error] = [record.getMessage() for record in caplog.records if record.levelno == logging.ERROR]
    assert next(iter(network.live())) in error


def test_a_wrong_command_or_name_is_refused_before_any_call(options, proxy):
    cases = [(TypeError, NAME, "echo shell"), (UsageError, NAME, []), (UsageError, NAME, ["./missing"])]

    for kind, name, command in [*cases, (UsageError, "--help", ["true"]), (TypeError, None, ["true"])]:
        with pytest.raises(kind):
            settle_aws.ec2_run(name, command, **options)

    assert proxy.calls() == []
