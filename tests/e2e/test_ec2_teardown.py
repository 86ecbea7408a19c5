"""`ec2 teardown`: all that carries the launch's tag goes, and nothing else."""

import json
import signal
import time
from datetime import datetime, timedelta
from email.utils import formatdate

from support import faults
from support.ec2 import INSTANCE, tags_of
from support.emulator import NEVER
from support.sealed import ACCOUNT
from support.terminal import Terminal
from support.waiting import wait_for

TEARDOWN = ("ec2", "teardown")
AT_ONCE = "--grace=0"
GROUP = "ec2:security-group"


def launch(settle, network, name="build", *flags):
    return settle.report(*network.launch(name), "--temporary-security-group", *flags)


def two_hours_pass(proxy):
    """settle takes the time from AWS's replies, so that a wrong local clock cannot make a launch look old."""
    later = {"date": formatdate(time.time() + 7200, usegmt=True)}
    proxy.inject(faults.reply_headers(add=later))
    return later


def test_only_what_carries_the_tag_is_removed(settle, proxy, aws, network):
    shared_group = network.security_group("shared")
    aws.ec2.run_instances(ImageId=network.image, MinCount=1, MaxCount=1, SubnetId=network.subnets[0])
    launch(settle, network, "build-2")
    launch(settle, network, "Build")
    others = network.everything()
    made = launch(settle, network, "build", "--count=2", "--security-groups", shared_group)
    earlier_writes = len(proxy.writes())

    report = settle.report(*TEARDOWN, "build", AT_ONCE)

    assert network.everything() == others
    assert report.statuses() == dict.fromkeys(made.statuses(), "confirmed")
    assert [target["state"] for target in report.targets(INSTANCE)] == ["terminated"] * 2
    writes = [call.action for call in proxy.writes()[earlier_writes:]]
    assert writes == ["TerminateInstances", "DeleteLaunchTemplate", "DeleteSecurityGroup"]


def test_nothing_to_remove_is_success_with_a_warning(settle, proxy):
    report = settle.report(*TEARDOWN, "build")

    [warning] = report.warnings()
    assert "us-east-1" in warning["message"]
    assert (report.targets(), proxy.writes()) == ([], [])


def test_the_read_only_modes_remove_nothing(settle, network):
    made = launch(settle, network)

    plan = settle.report(*TEARDOWN, "build", "--dry-run")
    settle.report(*TEARDOWN, "build", "--wait-only", "--timeout=0", code=3)
    settle.report(*TEARDOWN, "build", "--expect-account=999999999999", code=4)

    assert plan.statuses() == dict.fromkeys(made.statuses(), "planned")
    assert network.everything() == sorted(made.statuses())


def test_the_template_stays_until_searches_can_show_a_young_launch(settle, proxy, emulator, network):
    emulator.configure(ec2_search_lag=NEVER)
    settle.report(*network.launch("build"))
    search = proxy.inject(faults.WATCH, "DescribeInstances")

    run = settle.start(*TEARDOWN, "build", "--grace=1h")
    search.wait(3)
    assert len(network.templates()) == 1
    emulator.configure(ec2_search_lag=0)
    two_hours_pass(proxy)
    run.wait().expect(0)

    assert network.everything() == []


def test_the_last_search_finds_an_instance_that_came_late(settle, proxy, aws, network):
    launch(settle, network)
    template = proxy.inject(faults.HOLD, "DeleteLaunchTemplate")
    tag = [{"ResourceType": "instance", "Tags": [{"Key": "settle:launch", "Value": "build"}]}]

    run = settle.start(*TEARDOWN, "build", AT_ONCE, "--output=json")
    template.wait_held()
    aws.ec2.run_instances(ImageId=network.image, MinCount=1, MaxCount=1, TagSpecifications=tag)
    template.release()

    assert len(run.wait().report().targets(INSTANCE)) == 2
    assert network.everything() == []


def test_the_group_goes_once_the_ended_instance_lets_go_of_it(settle, proxy, emulator, network):
    emulator.configure(ec2_release_seconds=NEVER)
    launch(settle, network)

    run = settle.start(*TEARDOWN, "build", AT_ONCE)
    proxy.wait_for_calls("DescribeNetworkInterfaces", 2)
    assert run.is_running
    emulator.skip_ahead()
    run.wait().expect(0)

    assert network.everything() == []


def test_a_group_that_stays_in_use_is_unconfirmed_and_names_what_holds_it(settle, proxy, aws, network):
    [group] = launch(settle, network).statuses(GROUP)
    interface = aws.ec2.create_network_interface(SubnetId=network.subnets[0], Groups=[group])["NetworkInterface"]
    database = network.security_group("database")
    rule = {"IpProtocol": "tcp", "FromPort": 5432, "ToPort": 5432, "UserIdGroupPairs": [{"GroupId": group}]}
    aws.ec2.authorize_security_group_ingress(GroupId=database, IpPermissions=[rule])
    # A first run with no deadline removes the rest, however slow the machine is.
    first = settle.start(*TEARDOWN, "build", AT_ONCE)
    proxy.wait_for_calls("DescribeNetworkInterfaces")
    first.stop()

    # On a slow machine a short deadline may pass before the holders have been looked up.
    for seconds in (3, 9, 27):
        report = settle.report(*TEARDOWN, "build", f"--timeout={seconds}", code=3)
        if database in str(report.errors()):
            break

    message = report.target(group)["error"]["message"]
    assert interface["NetworkInterfaceId"] in message
    assert database in message
    assert network.everything() == sorted([group, database])
    assert proxy.calls("Revoke*", "DeleteNetworkInterface") == []


def test_the_reply_to_every_deletion_is_lost(settle, proxy, network):
    launch(settle, network)
    lost = proxy.inject(faults.LOST_REPLY, "Terminate*", "Delete*")

    report = settle.report(*TEARDOWN, "build", AT_ONCE)

    assert (lost.hits, network.everything()) == (3, [])
    assert [target["changed"] for target in report.targets()] == [True] * 3


def test_an_instance_that_never_ends_is_unconfirmed_and_a_rerun_finishes(settle, emulator, network):
    emulator.configure(ec2_shutdown_seconds=NEVER)
    launch(settle, network)
    run = settle.start(*TEARDOWN, "build", AT_ONCE, "--output=json")
    run.wait_for_stderr("shutting-down")

    [instance] = run.stop(signal.SIGINT).report(130).targets(INSTANCE)

    assert (instance["status"], instance["changed"]) == ("unconfirmed", True)
    emulator.skip_ahead()
    settle.report(*TEARDOWN, "build", AT_ONCE)
    assert network.everything() == []


def test_a_denied_search_is_no_all_clear(settle, proxy):
    for search in ("DescribeInstances", "DescribeLaunchTemplates", "DescribeSecurityGroups"):
        denial = proxy.inject(faults.DENY, search)
        assert f"ec2:{search}" in settle.report(*TEARDOWN, "build", code=4).errors()[0]["hint"]
        denial.release()


def test_a_protected_instance_fails_and_the_others_end(settle, aws, network):
    protected, _ = launch(settle, network, "build", "--on-demand", "--count=2").statuses(INSTANCE)
    aws.ec2.modify_instance_attribute(InstanceId=protected, DisableApiTermination={"Value": True})

    report = settle.report(*TEARDOWN, "build", AT_ONCE, code=1)

    assert report.target(protected)["status"] == "failed"
    assert network.live() == {protected: "running"}


def test_expired_takes_only_launches_past_their_ttl(settle, proxy, network):
    launch(settle, network, "fresh", "--ttl=3h")
    launch(settle, network, "for-ever")
    others = network.everything()
    launch(settle, network, "stale-1", "--ttl=1h")
    launch(settle, network, "stale-2", "--ttl=90m")
    two_hours_pass(proxy)
    assert "--yes" in settle.usage_error(*TEARDOWN, "--expired")

    report = settle.report(*TEARDOWN, "--expired", "--yes")

    assert {target["owner"] for target in report.targets()} == {"stale-1", "stale-2"}
    assert network.everything() == others
    assert settle.report(*TEARDOWN, "--expired", "--yes").targets() == []


def test_expired_has_a_limit_on_launches_only_if_one_is_given(settle, proxy, network):
    for name in ("stale-1", "stale-2"):
        launch(settle, network, name, "--ttl=1h", "--count=2")
    two_hours_pass(proxy)
    writes = proxy.writes()

    assert "--max-targets (1)" in settle.usage_error(*TEARDOWN, "--expired", "--max-targets=1", "--yes")
    assert proxy.writes() == writes
    settle.report(*TEARDOWN, "--expired", "--max-targets=2", "--yes")
    assert network.everything() == []


def expiries(network):
    resources = (*network.templates(), *network.groups(), *network.instances())
    return [datetime.fromisoformat(tags_of(resource)["settle:expires"]) for resource in resources]


def test_a_rerun_renews_the_ttl_only_once_it_has_passed(settle, proxy, network):
    same = ("build", "--ttl=1h", "--count=2")
    made = launch(settle, network, *same).statuses()
    first = expiries(network)
    launch(settle, network, *same)
    assert expiries(network) == first
    two_hours_pass(proxy)
    launch(settle, network, *same, "--dry-run")
    launch(settle, network, *same, "--wait-only")
    assert expiries(network) == first
    plan = settle.report(*TEARDOWN, "--expired", "--dry-run")

    rerun = launch(settle, network, *same)

    assert (rerun.statuses(), rerun.warnings(), len(first)) == (made, [], 4)
    for before, after in zip(first, expiries(network), strict=True):
        assert abs(after - before - timedelta(hours=2)) < timedelta(minutes=5)
    assert settle.report(*TEARDOWN, "--expired", "--yes").targets() == []
    settle.report(*TEARDOWN, "--expired", "--plan=-", stdin=json.dumps(plan).encode())
    assert network.everything() == sorted(made)


def test_a_launch_whose_ttl_may_not_be_renewed_is_not_confirmed(settle, proxy, network):
    made = sorted(launch(settle, network, "build", "--ttl=1h").statuses())
    later = two_hours_pass(proxy)
    # With another date than the other replies, the denial would pass for the fault of a wrong clock.
    proxy.inject(faults.error(403, "UnauthorizedOperation", headers=later), "CreateTags")

    report = settle.report(*network.launch("build"), "--temporary-security-group", "--ttl=1h", code=4)

    assert "ec2:CreateTags" in report.errors()[0]["hint"]
    assert network.everything() == made


def test_expired_shows_the_plan_and_asks(settle, proxy, network):
    made = sorted(launch(settle, network, "stale", "--ttl=1h").statuses())
    two_hours_pass(proxy)

    for answer, code, left in [("n\n", 2, made), ("y\n", 0, [])]:
        with Terminal(settle, *TEARDOWN, "--expired") as terminal:
            terminal.wait_for(ACCOUNT, "us-east-1", *made, "[y/N]")
            terminal.type(answer)
            terminal.wait().expect(code)
        assert network.everything() == left


def test_a_dry_run_says_that_a_protected_instance_would_be_refused(settle, aws, network):
    settle.report(*network.launch("build"), "--on-demand")
    [instance] = network.live()
    aws.ec2.modify_instance_attribute(InstanceId=instance, DisableApiTermination={"Value": True})

    report = settle.report("ec2", "teardown", "build", "--dry-run", code=1)

    assert report.target(instance)["error"]["code"] == "DeletionProtected"


def test_server_errors_over_one_instance_do_not_hold_up_another(settle, proxy, network):
    settle.report(*network.launch("build"), "--count=2")
    broken, _ = network.live()
    errors = proxy.inject(faults.error(500, "InternalError"), "TerminateInstances", contains=broken)
    run = settle.start("ec2", "teardown", "build", "--grace=0")

    wait_for(lambda: list(network.live()) == [broken], "the sound instance to end")
    errors.release()

    run.wait().expect(0)
