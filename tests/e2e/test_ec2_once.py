"""`ec2 launch` starts exactly --count instances, whatever is lost, lags or runs beside it."""

import signal

import pytest

from support import faults
from support.ec2 import INSTANCE
from support.emulator import NEVER

WITH_A_GROUP = ("--temporary-security-group", "--allow=22:10.0.0.0/8")
WRITES = ["CreateSecurityGroup", "AuthorizeSecurityGroupIngress", "CreateLaunchTemplate", "CreateFleet"]


def assert_exactly(network, report, count):
    """No more than `count` instances were ever started, and the report lists them."""
    assert len(network.instances()) == count
    assert network.live() == dict.fromkeys(report.statuses(INSTANCE), "running")
    assert len(network.live()) == count


def test_the_reply_to_every_write_is_lost(settle, proxy, emulator, network):
    emulator.configure(ec2_search_lag=NEVER)
    lost = [proxy.inject(faults.LOST_REPLY, write, times=2 if write == "CreateFleet" else 1) for write in WRITES]

    report = settle.report(*network.launch("build"), *WITH_A_GROUP, "--count=2")

    assert [rule.hits for rule in lost] == [1, 1, 1, 2]
    assert_exactly(network, report, 2)
    assert all(target["changed"] for target in report.targets())
    first, *resent = (call.params for call in proxy.calls("CreateFleet"))
    assert resent == [first, first]
    [group], [_] = network.groups(), network.templates()
    assert len(group["IpPermissions"]) == 1


@pytest.mark.parametrize(
    "refusal", [faults.DENY, faults.error(400, "IdempotentCallInProgress")], ids=["denied", "in progress"]
)
def test_a_refused_resend_does_not_show_that_the_first_request_launched_nothing(
    settle, proxy, emulator, network, refusal
):
    emulator.configure(ec2_search_lag=NEVER)
    proxy.inject(faults.LOST_REPLY, "CreateFleet", times=1)
    refused = proxy.inject(refusal, "CreateFleet")

    run = settle.start(*network.launch("build"), "--output=json")
    refused.wait(2)
    emulator.configure(ec2_search_lag=0)

    assert_exactly(network, run.wait().report(), 1)


def test_one_stale_read_after_a_teardown_does_not_refuse_other_options(settle, proxy, network):
    settle.report(*network.launch("build"))
    settle.report("ec2", "teardown", "build", "--grace=0")
    revived = faults.replace_text("<name>terminated</name>", "<name>running</name>")
    stale = proxy.inject(revived, "DescribeInstances", times=1)

    report = settle.report(*network.launch("build"), "--count=2")

    assert (stale.hits, len(network.live())) == (1, 2)
    assert network.live() == dict.fromkeys(report.statuses(INSTANCE), "running")


def test_empty_user_data_is_warned_of(settle, network, tmp_path):
    (tmp_path / "empty").touch()

    report = settle.report(*network.launch("build"), "--user-data=empty")

    assert [warning["code"] for warning in report.warnings()] == ["EmptyUserData"]


def test_a_new_id_that_is_not_found_yet_is_not_a_dead_instance(settle, proxy, emulator, network):
    emulator.configure(ec2_search_lag=NEVER, ec2_id_lag=NEVER)
    fleet = proxy.inject(faults.WATCH, "CreateFleet")
    looks = proxy.inject(faults.WATCH, "DescribeInstances", after=fleet)

    run = settle.start(*network.launch("build"), "--grace=0", "--output=json")
    looks.wait(3)
    emulator.configure(ec2_search_lag=0, ec2_id_lag=0)

    assert_exactly(network, run.wait().report(), 1)


def test_a_rerun_while_searches_lag_starts_nothing(settle, emulator, network):
    emulator.configure(ec2_search_lag=NEVER, ec2_most_per_fleet=2)
    launch = (*network.launch("build"), "--count=3")
    settle.report(*launch)

    assert_exactly(network, settle.report(*launch), 3)


def test_four_processes_at_once_share_one_launch(settle, proxy, emulator, network):
    emulator.configure(ec2_search_lag=NEVER, ec2_most_per_fleet=2)
    first_write = proxy.inject(faults.HOLD, "Create*")

    runs = [settle.start(*network.launch("build"), *WITH_A_GROUP, "--count=3", "--output=json") for _ in range(4)]
    first_write.wait_held(4)
    first_write.release()

    for report in [run.wait().report() for run in runs]:
        assert_exactly(network, report, 3)
    assert (len(network.groups()), len(network.templates())) == (1, 1)


def test_of_two_processes_with_different_options_one_wins(settle, proxy, network):
    lock = proxy.inject(faults.HOLD, "CreateLaunchTemplate")

    runs = {count: settle.start(*network.launch("build"), f"--count={count}") for count in (1, 2)}
    lock.wait_held(2)
    lock.release()

    counts = {run.wait().code: count for count, run in runs.items()}
    assert counts.keys() == {0, 1}
    assert len(network.instances()) == counts[0]


@pytest.mark.parametrize("write", WRITES)
def test_a_rerun_finishes_what_a_killed_run_began(settle, proxy, emulator, network, write):
    emulator.configure(ec2_search_lag=NEVER)
    launch = (*network.launch("build"), *WITH_A_GROUP)
    done_but_unanswered = proxy.inject(faults.applied(faults.HOLD), write, times=1)
    run = settle.start(*launch)
    done_but_unanswered.wait_held()
    run.stop()

    assert_exactly(network, settle.report(*launch), 1)
    [group], [_] = network.groups(), network.templates()
    assert len(group["IpPermissions"]) == 1


def test_a_launch_and_its_teardown_in_a_storm(settle, proxy, emulator, network):
    emulator.configure(ec2_most_per_fleet=2)
    storm = proxy.storm(share=0.3, seed=2)

    assert_exactly(network, settle.report(*network.launch("build"), *WITH_A_GROUP, "--count=3"), 3)
    settle.report("ec2", "teardown", "build", "--grace=0")

    assert network.everything() == []
    assert sum(rule.hits for rule in storm) > 0


def test_an_interrupted_launch_lists_what_exists_and_removes_nothing(settle, emulator, network):
    emulator.configure(ec2_pending_seconds=NEVER)
    run = settle.start(*network.launch("build"), *WITH_A_GROUP, "--output=json")
    run.wait_for_stderr("pending")

    report = run.stop(signal.SIGTERM).report(143)

    assert sorted(report.statuses()) == network.everything()
    assert list(report.statuses(INSTANCE).values()) == ["unconfirmed"]


def test_a_fleet_that_is_never_answered_is_unconfirmed_and_not_rolled_back(settle, proxy, emulator, network):
    emulator.configure(ec2_search_lag=NEVER)
    proxy.inject(faults.LOST_REPLY, "CreateFleet")
    launch = (*network.launch("build"), "--grace=0", "--on-demand-fallback")

    # On a slow machine a short deadline may pass before the fleet has been sent and sent again.
    for seconds in (3, 9, 27):
        report = settle.report(*launch, f"--timeout={seconds}", code=3)
        if len(proxy.calls("CreateFleet")) > 1:
            break

    assert report["status"] == "unconfirmed"
    assert len({call.params["ClientToken"] for call in proxy.calls("CreateFleet")}) == 1
    assert (len(network.instances()), len(network.live()), len(network.templates())) == (1, 1, 1)
