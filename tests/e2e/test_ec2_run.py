"""`ec2 launch --wait-for` and `ec2 run`: an instance that is ready, and always goes."""

import json
import os
import signal
import socket
import sys
import time
from email.utils import formatdate

import pytest

from support import faults
from support.ec2 import INSTANCE
from support.emulator import NEVER
from support.waiting import wait_for

# It notes its start and each signal, and ends when the file `finish` appears, or at a signal unless it is stubborn.
JOB = """
import json, os, pathlib, signal, sys, time

def note(number, _frame):
    pathlib.Path(signal.Signals(number).name).touch()
    if "stubborn" not in sys.argv:
        os._exit(7)

for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
    signal.signal(number, note)
parent = os.getppid()
pathlib.Path("starting").write_text(json.dumps({"pid": os.getpid(), **os.environ}))
os.rename("starting", "started")
while not os.path.exists("finish") and os.getppid() == parent:
    time.sleep(0.05)
"""
TEMPORARY_GROUP = "--temporary-security-group"


@pytest.fixture(autouse=True)
def on_loopback(emulator):
    emulator.configure(ec2_on_loopback=True)


@pytest.fixture
def port():
    """It refuses connections until the test calls `listen`."""
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        yield server


def check_of(port):
    return f"port:{port.getsockname()[1]}"


class Job:
    def __init__(self, settle, network):
        self._settle, self._launch = settle, network.launch("build")[2:]

    def start(self, *flags, stubborn=False):
        command = [sys.executable, "-c", JOB, *["stubborn"] * stubborn]
        return self._settle.start("ec2", "run", *self._launch, "--output=json", *flags, "--", *command)

    def has(self, file):
        return (self._settle.folder / file).exists()

    def started(self):
        """The command's environment and its `pid`."""
        wait_for(lambda: self.has("started"), "the command to start")
        return json.loads((self._settle.folder / "started").read_text())

    def finish(self):
        (self._settle.folder / "finish").touch()

    def has_ended(self):
        try:
            os.kill(self.started()["pid"], 0)
        except ProcessLookupError:
            return True
        return False


@pytest.fixture
def job(settle, network):
    return Job(settle, network)


def test_the_command_waits_for_the_port_of_the_instance_that_replaces_an_interrupted_one(
    proxy, emulator, network, job, port
):
    run = job.start("--wait-for", check_of(port))
    proxy.wait_for_calls("CreateTags")
    [first] = network.live()
    emulator.control("ec2_interrupt", instance_id=first)
    [second] = wait_for(network.live, "a replacement")
    assert not job.has("started")

    port.listen()
    seen = job.started()
    job.finish()

    assert run.wait().report()["command_exit_code"] == 0
    assert (seen["SETTLE_INSTANCE_IDS"], seen["SETTLE_HOST"]) == (second, "127.0.0.1")
    assert network.everything() == []


def test_a_launch_that_is_not_ready_stays_and_a_wait_confirms_it_later(settle, network, port):
    check = check_of(port)

    early = settle.report(*network.launch("build"), "--wait-for", check, "--timeout=5s", code=3)

    [instance] = network.live()
    assert early.target(instance)["status"] == "unconfirmed"
    assert [each["id"] for each in early["remains"]] == [instance]

    port.listen()
    checks = ("--wait-for", check, "--wait-for=status-checks")
    report = settle.report("ec2", "launch", "build", "--wait-only", "--grace=0s", *checks)

    assert report.target(instance)["evidence"]["ready"] == [check, "status-checks"]


def test_a_launch_that_passes_its_ttl_during_the_checks_is_renewed(settle, proxy, network, port):
    run = settle.start(*network.launch("build"), "--ttl=1h", "--wait-for", check_of(port))
    proxy.wait_for_calls("CreateTags")
    # settle takes the time from AWS's replies.
    proxy.inject(faults.reply_headers(add={"date": formatdate(time.time() + 7200, usegmt=True)})).wait(2)

    port.listen()
    run.wait().expect(0)

    assert settle.report("ec2", "teardown", "--expired", "--dry-run").targets() == []


def test_only_the_instances_own_agent_online_passes(settle, proxy, network):
    settle.report(*network.launch("build"))
    [instance] = network.live()

    def agents(statuses, **when):
        listed = [{"InstanceId": each, "PingStatus": status} for each, status in statuses.items()]
        reply = faults.reply(200, json.dumps({"InstanceInformationList": listed}))
        return proxy.inject(reply, "DescribeInstanceInformation", **when)

    agents({instance: "ConnectionLost", "i-00000000000000000": "Online"}, times=2)
    online = agents({instance: "Online"})

    report = settle.report(*network.launch("build"), "--wait-for=ssm")

    assert (online.hits, report.target(instance)["evidence"]["ready"]) == (1, ["ssm"])
    asked = proxy.calls("DescribeInstanceInformation")[0]
    assert asked.params["Filters"] == [{"Key": "InstanceIds", "Values": [instance]}]


@pytest.mark.parametrize(
    ("check", "action"), [("status-checks", "ec2:DescribeInstanceStatus"), ("ssm", "ssm:DescribeInstanceInformation")]
)
def test_a_denied_check_runs_nothing_and_all_goes(proxy, network, job, check, action):
    proxy.inject(faults.DENY, action)

    report = job.start("--wait-for", check, TEMPORARY_GROUP).wait().report(4)

    assert action in json.dumps(report["error"])
    assert (job.has("started"), network.everything()) == (False, [])


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
def test_the_command_gets_the_very_signal_and_all_goes(network, job, number):
    run = job.start(TEMPORARY_GROUP)
    job.started()

    report = run.stop(number).report(128 + number)

    assert (job.has(number.name), report["command_exit_code"], network.everything()) == (True, 7, [])


def test_a_command_that_ignores_the_signal_holds_up_no_teardown_and_is_killed(network, job):
    run = job.start(stubborn=True)
    job.started()

    run.process.send_signal(signal.SIGTERM)
    wait_for(lambda: not network.live(), "the instance to end")
    assert not job.has_ended()

    assert run.wait().report(143)["command_exit_code"] == 128 + signal.SIGKILL
    assert (job.has("SIGTERM"), job.has_ended(), network.everything()) == (True, True, [])


def test_a_second_signal_kills_the_command_and_names_what_still_bills(settle, proxy, emulator, network, job):
    emulator.configure(ec2_shutdown_seconds=NEVER)
    held = proxy.inject(faults.HOLD, "TerminateInstances")
    run = job.start(stubborn=True)
    instance = job.started()["SETTLE_INSTANCE_IDS"]
    run.process.send_signal(signal.SIGINT)
    held.wait_held()

    # One that comes at once is taken for a wrapper's copy of the first.
    wait_for(lambda: run.process.send_signal(signal.SIGINT) or not run.is_running, "the run to end")
    report = run.wait().report(130)

    assert job.has_ended()
    assert report.target(instance)["status"] == "unconfirmed"
    assert [(each["id"], "settle ec2 teardown build" in each["hint"]) for each in report["remains"]] == [
        (instance, True)
    ]


@pytest.mark.parametrize("action", ["CreateSecurityGroup", "CreateLaunchTemplate", "CreateFleet"])
def test_a_signal_during_a_write_leaves_nothing_of_what_it_made(proxy, network, job, action):
    held = proxy.inject(faults.applied(faults.HOLD), action)
    run = job.start("--grace=1s", *[TEMPORARY_GROUP] * (action != "CreateLaunchTemplate"))
    held.wait_held()

    run.stop(signal.SIGTERM).report(143)

    assert (job.has("started"), network.everything()) == (False, [])


def test_a_signal_during_the_rollback_of_a_short_launch_leaves_nothing(proxy, emulator, network, job):
    emulator.configure(ec2_spot_capacity=1)
    held = proxy.inject(faults.HOLD, "TerminateInstances", times=1)
    run = job.start("--count=2", "--grace=1s")
    held.wait_held()

    report = run.stop(signal.SIGTERM).report(143)

    [instance] = network.instances()
    assert (report.target(instance["InstanceId"])["status"], network.everything()) == ("confirmed", [])


def test_an_instance_that_ec2_does_not_know_yet_is_not_taken_for_gone(proxy, emulator, network, job):
    emulator.configure(ec2_search_lag=6, ec2_id_lag=6)
    too_new = proxy.inject(faults.error(400, "InvalidInstanceID.NotFound"), "TerminateInstances", times=1)
    ordered = proxy.inject(faults.WATCH, "CreateFleet")
    looked = proxy.inject(faults.WATCH, "DescribeInstances", after=ordered)
    run = job.start("--grace=1s")
    looked.wait()

    run.stop(signal.SIGTERM).report(143)

    assert (too_new.hits, network.everything()) == (1, [])


def test_a_spot_interruption_of_one_instance_stops_the_command_and_the_others_go(emulator, network, job):
    run = job.start("--count=2")
    taken, _ = job.started()["SETTLE_INSTANCE_IDS"].split()

    emulator.control("ec2_interrupt", instance_id=taken)
    report = run.wait().report(1)

    assert (report["error"]["code"], report["error"]["retryable"]) == ("InstanceEnded", True)
    assert "SpotInstanceTermination" in report["error"]["message"]
    assert (job.has("SIGTERM"), len(network.instances()), network.everything()) == (True, 2, [])


def test_a_command_that_dies_with_its_instance_is_a_spot_interruption(emulator, network, job):
    run = job.start()
    seen = job.started()

    emulator.control("ec2_interrupt", instance_id=seen["SETTLE_INSTANCE_IDS"])
    os.kill(seen["pid"], signal.SIGTERM)
    report = run.wait().report(1)

    assert (report["error"]["code"], report["error"]["retryable"]) == ("InstanceEnded", True)
    assert (report["command_exit_code"], network.everything()) == (7, [])


def test_a_look_that_is_refused_does_not_stop_the_command(proxy, network, job):
    run = job.start()
    job.started()
    denial = proxy.inject(faults.DENY, "DescribeInstances", times=1)
    denial.wait()

    job.finish()

    assert set(run.wait().report().statuses(INSTANCE).values()) == {"confirmed"}
    assert (job.has("SIGTERM"), network.everything()) == (False, [])


def test_a_run_that_loses_the_name_to_other_options_deletes_only_its_own_group(settle, proxy, network, job):
    held = proxy.inject(faults.HOLD, "CreateSecurityGroup", times=1)
    run = job.start(TEMPORARY_GROUP)
    held.wait_held()
    settle.report(*network.launch("build", types="c5.large"))
    winners = network.everything()

    held.release()

    assert run.wait().report(1)["error"]["code"] == "OptionsDiffer"
    assert (job.has("started"), network.everything()) == (False, winners)
