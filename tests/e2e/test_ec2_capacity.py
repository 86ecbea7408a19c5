"""`ec2 launch` and the errors inside a fleet's reply: shortfalls, deaths, the fallback and the rollback."""

import pytest

from support import faults
from support.ec2 import INSTANCE

NO_CAPACITY = ("InsufficientInstanceCapacity", "There is no Spot capacity available that matches your request.")
NEW_PROFILE = ("InvalidParameterValue", "Value (builder) is invalid. Invalid IAM Instance Profile name")
NO_SPOT_ROLE = ("AuthFailure.ServiceLinkedRoleCreationNotPermitted", "Cannot create the service-linked role for Spot.")
NO_PASS_ROLE = ("UnauthorizedOperation", "You are not authorized to perform: iam:PassRole")


def fleets(proxy):
    """The market and the count that each fleet asked for. A replay under the same token is no new fleet."""
    by_token = {call.params["ClientToken"]: call.params for call in proxy.calls("CreateFleet")}
    field = "TargetCapacitySpecification."
    return [(p[f"{field}DefaultTargetCapacityType"], int(p[f"{field}TotalTargetCapacity"])) for p in by_token.values()]


def test_a_reply_with_an_instance_and_an_error_is_success(settle, proxy, emulator, network):
    emulator.configure(ec2_unsold_types=["m5.xlarge"])

    report = settle.report(*network.launch("build", "m5.xlarge, m5.large"), "--temporary-security-group")

    [target], [instance] = report.targets(INSTANCE), network.instances()
    assert (target["id"], target["evidence"]["type"]) == (instance["InstanceId"], "m5.large")
    [warning] = target["warnings"]
    assert (warning["code"], "m5.xlarge" in warning["message"]) == ("InvalidFleetConfiguration", True)
    assert len(proxy.calls("CreateFleet")) == 1

    settle.report("ec2", "teardown", "build", "--grace=0")
    assert network.everything() == []


def test_a_shortfall_is_topped_up_by_just_what_is_missing(settle, proxy, emulator, network):
    emulator.configure(ec2_most_per_fleet=2)

    report = settle.report(*network.launch("build"), "--count=5")

    assert fleets(proxy) == [("spot", 5), ("spot", 3), ("spot", 1)]
    assert len(report.targets(INSTANCE)) == len(network.instances()) == 5


def test_an_instance_that_dies_while_pending_is_replaced(settle, proxy, emulator, network):
    emulator.configure(ec2_deaths=["Server.SpotInstanceTermination"])

    report = settle.report(*network.launch("build"), "--count=2")

    assert fleets(proxy) == [("spot", 2), ("spot", 1)]
    assert network.live() == dict.fromkeys(report.statuses(INSTANCE), "running")
    assert len(network.live()) == 2
    assert "Server.SpotInstanceTermination" in str(report.warnings())


def test_instances_that_always_die_end_the_launch_with_their_reason(settle, emulator, network):
    emulator.configure(ec2_deaths=["Client.VolumeLimitExceeded"] * 100)

    report = settle.report(*network.launch("build"), "--grace=0", "--on-demand-fallback", "--timeout=20", code=1)

    assert "Client.VolumeLimitExceeded" in str(report.errors())
    assert all(instance.get("InstanceLifecycle") == "spot" for instance in network.instances())
    assert network.everything() == []


@pytest.mark.parametrize(
    ("refusal", "grace"),
    [
        (NO_CAPACITY, 60),
        (NEW_PROFILE, 60),
        (("RequestLimitExceeded", "Slow down."), 0),
        (("InternalError", "Oops."), 0),
    ],
    ids=["capacity", "propagation", "throttling", "internal"],
)
def test_a_passing_error_inside_the_reply_is_tried_again(settle, proxy, emulator, network, refusal, grace):
    emulator.configure(ec2_fleet_refusals=[refusal])

    settle.report(*network.launch("build"), "--on-demand-fallback", f"--grace={grace}")

    assert fleets(proxy) == [("spot", 1), ("spot", 1)]
    assert len(network.instances()) == 1


def test_a_template_that_has_not_propagated_is_waited_for(settle, proxy, network):
    lag = proxy.inject(faults.error(400, "InvalidLaunchTemplateId.NotFound"), "CreateFleet", times=1)

    settle.report(*network.launch("build"))

    assert (lag.hits, len(network.instances()), len(network.templates())) == (1, 1, 1)


def test_the_fallback_buys_only_the_shortfall_on_demand(settle, proxy, emulator, network):
    emulator.configure(ec2_spot_capacity=1)
    launch = (*network.launch("build"), "--count=3", "--on-demand-fallback", "--max-price=0.05", "--grace=0")

    report = settle.report(*launch)

    lifecycles = sorted(target["evidence"]["lifecycle"] for target in report.targets(INSTANCE))
    assert (lifecycles, fleets(proxy)[-1]) == (["on-demand", "on-demand", "spot"], ("on-demand", 2))
    assert "on-demand" in str(report.warnings())

    # A rerun that has more patience and sees nothing in its searches must still arrive at the same instances.
    emulator.configure(ec2_spot_capacity=None, ec2_search_lag=3600)
    assert settle.report(*launch[:-1], "--grace=60").statuses(INSTANCE) == report.statuses(INSTANCE)
    assert len(network.instances()) == 3


@pytest.mark.parametrize("code", ["SpotMaxPriceTooLow", "MaxSpotInstanceCountExceeded", "MaxFleetCountExceeded"])
def test_price_and_spot_limits_fall_back_too(settle, proxy, emulator, network, code):
    emulator.configure(ec2_fleet_refusals=[(code, "Not at that price, or not that many.")])

    settle.report(*network.launch("build"), "--on-demand-fallback", "--grace=0")

    assert fleets(proxy) == [("spot", 1), ("on-demand", 1)]


def test_a_limit_on_fleets_that_refuses_the_whole_call_falls_back(settle, proxy, network):
    limit = faults.error(400, "MaxFleetCountExceeded", "You've reached your quota for maximum Spot Fleet Requests.")
    proxy.inject(limit, "CreateFleet", contains="DefaultTargetCapacityType=spot")

    report = settle.report(*network.launch("build"), "--on-demand-fallback", "--grace=0")

    assert [target["evidence"]["lifecycle"] for target in report.targets(INSTANCE)] == ["on-demand"]
    assert len(network.instances()) == 1


@pytest.mark.parametrize("where", ["as a 401", "inside a 200"])
def test_an_image_that_needs_a_subscription_is_not_called_bad_credentials(settle, proxy, emulator, network, where):
    refusal = ("OptInRequired", "In order to use this AWS Marketplace product you need to accept terms.")
    if where == "as a 401":
        proxy.inject(faults.error(401, *refusal), "CreateFleet")
    else:
        emulator.configure(ec2_fleet_refusals=[refusal] * 20)

    [error] = settle.report(*network.launch("build"), "--on-demand-fallback", "--grace=0", code=4).errors()

    assert error["code"] == "OptInRequired"
    assert "subscri" in error["hint"].lower()
    assert "credentials" not in error["hint"]
    assert {market for market, _ in fleets(proxy)} == {"spot"}
    assert network.everything() == []


@pytest.mark.parametrize(
    ("refusal", "code"),
    [
        (NO_SPOT_ROLE, 4),
        (NO_PASS_ROLE, 4),
        (NEW_PROFILE, 1),
        (("InvalidFleetConfiguration", "Your requested instance type (m5.larg) is not supported."), 1),
        (("NeverHeardOf", "Something new."), 1),
    ],
    ids=["spot role", "permission", "profile", "type", "unknown"],
)
def test_other_refusals_never_fall_back_and_leave_nothing(settle, proxy, emulator, network, refusal, code):
    emulator.configure(ec2_fleet_refusals=[refusal] * 20)
    flags = ("--temporary-security-group", "--on-demand-fallback", "--grace=0")

    report = settle.report(*network.launch("build"), *flags, code=code)

    assert refusal[1] in str(report.errors())
    assert {market for market, _ in fleets(proxy)} == {"spot"}
    assert network.everything() == []


@pytest.mark.parametrize("action", ["CreateSecurityGroup", "CreateLaunchTemplate", "CreateFleet"])
def test_a_denied_call_is_named_at_once_and_leaves_nothing(settle, proxy, network, action):
    denial = proxy.inject(faults.DENY, action)

    report = settle.report(*network.launch("build"), "--temporary-security-group", "--on-demand-fallback", code=4)

    assert f"ec2:{action}" in report.errors()[0]["hint"]
    assert (denial.hits, network.everything()) == (1, [])


def test_a_launch_that_cannot_be_filled_is_rolled_back(settle, proxy, emulator, network):
    emulator.configure(ec2_spot_capacity=1)

    report = settle.report(*network.launch("build"), "--count=2", "--temporary-security-group", "--grace=1", code=1)

    [error] = report.errors()
    assert (error["code"], error["retryable"]) == ("InsufficientInstanceCapacity", True)
    assert "--on-demand-fallback" in error["hint"]
    assert {market for market, _ in fleets(proxy)} == {"spot"}
    assert (len(network.instances()), network.everything()) == (1, [])


def test_the_summary_of_a_rolled_back_launch_does_not_read_like_success(settle, emulator, network):
    emulator.configure(ec2_spot_capacity=0)

    summary = settle.run(*network.launch("build"), "--grace=0").expect(1).stdout.splitlines()[-1]

    assert summary.startswith("ec2 launch: failed")


def test_a_launch_that_was_once_full_is_not_rolled_back(settle, emulator, aws, network):
    emulator.configure(ec2_spot_capacity=2)
    launch = (*network.launch("build"), "--count=2", "--grace=0")
    taken, at_work = settle.report(*launch).statuses(INSTANCE)
    aws.ec2.terminate_instances(InstanceIds=[taken])

    report = settle.report(*launch, code=1)

    assert network.live() == {at_work: "running"}
    assert report.target(at_work)["state"] == "running"
