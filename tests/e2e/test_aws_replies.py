"""Stale reads, rarer refusals and failing shortcuts are judged by what they mean for the call at hand."""

import json

import pytest

from support import faults
from support.ec2 import INSTANCE
from support.eks import inventory
from support.eks_fixtures import *  # noqa: F403
from support.sealed import ACCOUNT

NOT_IN_REGION = faults.error(
    403, "AccessDeniedException", "Unable to determine service/operation name to be authorized"
)
NO_FARGATE = faults.error(403, "AccessDeniedException", f"Account {ACCOUNT} is not authorized to use this service")
ON_OUTPOSTS = faults.error(400, "InvalidRequestException", "This operation is not supported for local EKS clusters")
NEW_SUBNET = ("InvalidSubnetID.NotFound", "The subnet ID 'subnet-1' does not exist")
NEW_KEY = ("InvalidKeyPair.NotFound", "The key pair 'ci' does not exist")
NEW_ROLE = ("InvalidParameterValue", "IAM Instance Profile 'builder' has no associated IAM Roles")
UNSHARED = ("AuthFailure", "Not authorized for images: [ami-1]")


def recorded_reply(aws, call):
    """What EC2 answers now, to be replayed as a stale read."""
    replies, events = [], aws.ec2.meta.events

    def record(http_response, **_):
        replies.append(faults.reply(200, http_response.text, {"content-type": "text/xml"}))

    events.register("after-call", record)
    getattr(aws.ec2, call)()
    events.unregister("after-call", record)
    return replies[0]


def launch_and_tear_down(settle, proxy, aws, network, stale_reads):
    """Returns the rules that then show the launch as it was."""
    settle.report(*network.launch("build"))
    instances, templates = (recorded_reply(aws, call) for call in ("describe_instances", "describe_launch_templates"))
    settle.report("ec2", "teardown", "build", "--grace=0")
    return [
        proxy.inject(instances, "DescribeInstances", times=stale_reads),
        proxy.inject(templates, "DescribeLaunchTemplates", times=stale_reads),
    ]


@pytest.mark.parametrize("stale_reads", [1, 2])
def test_a_launch_just_after_a_teardown_confirms_nothing_that_is_gone(settle, proxy, aws, network, stale_reads):
    stale = launch_and_tear_down(settle, proxy, aws, network, stale_reads)

    report = settle.report(*network.launch("build"))

    assert [rule.hits for rule in stale] == [stale_reads] * 2
    assert report.statuses() == dict.fromkeys(network.everything(), "confirmed")
    assert (len(network.live()), len(network.instances())) == (1, 2)


def test_wait_only_does_not_go_by_one_stale_read(settle, proxy, aws, network):
    stale = launch_and_tear_down(settle, proxy, aws, network, stale_reads=1)

    report = settle.report(*network.launch("build"), "--wait-only", "--timeout=2", code=3)

    assert [rule.hits for rule in stale] == [1, 1]
    assert "confirmed" not in report.statuses(INSTANCE).values()


def test_a_rerun_that_may_not_tag_looks_more_than_once(settle, proxy, network):
    first = settle.report(*network.launch("build"))
    denial, looks = proxy.inject(faults.DENY, "CreateTags"), proxy.inject(faults.WATCH, "DescribeLaunchTemplates")

    second = settle.report(*network.launch("build"), "--grace=1")

    assert (second.statuses(), denial.hits) == (first.statuses(), 1)
    assert looks.hits > 1


@pytest.mark.parametrize("refusal", [NEW_SUBNET, NEW_KEY, NEW_ROLE], ids=["subnet", "key", "role"])
def test_what_was_just_created_gets_its_grace_and_no_more(settle, emulator, network, refusal):
    emulator.configure(ec2_fleet_refusals=[refusal] * 20)
    [error] = settle.report(*network.launch("build"), "--grace=0", code=1).errors()
    assert (error["code"], "--grace" in error["hint"], network.everything()) == (refusal[0], True, [])

    emulator.configure(ec2_fleet_refusals=[refusal])
    settle.report(*network.launch("build"))

    assert len(network.instances()) == 1


@pytest.mark.parametrize(
    ("call", "refusal"),
    [("DescribeSubnets", NEW_SUBNET), ("CreateLaunchTemplate", NEW_KEY), ("CreateFleet", NEW_ROLE)],
    ids=["subnet", "key", "role"],
)
def test_a_whole_call_that_is_refused_over_something_new_is_tried_again(settle, proxy, network, call, refusal):
    lag = proxy.inject(faults.error(400, *refusal), call, times=1)

    settle.report(*network.launch("build"))

    assert (lag.hits, len(network.instances())) == (1, 1)


@pytest.mark.parametrize("where", ["in the reply", "as the reply"])
def test_an_unshared_image_is_no_bad_credential_and_is_rolled_back(settle, proxy, emulator, network, where):
    if where == "in the reply":
        emulator.configure(ec2_fleet_refusals=[UNSHARED])
    else:
        proxy.inject(faults.error(400, *UNSHARED), "CreateFleet")

    [error] = settle.report(*network.launch("build"), "--temporary-security-group", code=1).errors()

    assert "--image" in error["hint"]
    assert (len(proxy.calls("CreateFleet")), network.everything()) == (1, [])


@pytest.mark.parametrize(
    "refusals",
    [
        {"ListCapabilities": NOT_IN_REGION, "ListFargateProfiles": NO_FARGATE},
        dict.fromkeys(["ListCapabilities", "ListFargateProfiles", "ListNodegroups"], ON_OUTPOSTS),
    ],
    ids=["region", "outpost"],
)
def test_a_feature_that_is_not_offered_is_no_denial(settle, proxy, aws, cluster, refusals):
    rules = [proxy.inject(refusal, call) for call, refusal in refusals.items()]

    settle.report(*cluster.teardown, "--skip-kubernetes")

    assert all(rule.hits for rule in rules)
    assert not cluster.owned & set(inventory(aws))


def test_node_groups_are_never_taken_to_be_missing_from_a_region(settle, proxy, cluster):
    proxy.inject(NOT_IN_REGION, "ListNodegroups")

    settle.report(*cluster.teardown, "--skip-kubernetes", code=4)

    assert proxy.writes() == []


def test_stop_protection_is_seen_before_any_write_and_lifted_by_the_flag(settle, proxy, aws, cluster):
    node = cluster.instance()
    aws.ec2.modify_instance_attribute(InstanceId=node, DisableApiStop={"Value": True})

    refused = settle.report(*cluster.teardown, "--skip-kubernetes", code=1)
    assert (refused.target(node)["error"]["code"], proxy.writes()) == ("DeletionProtected", [])

    settle.report(*cluster.teardown, "--skip-kubernetes", "--disable-protection")

    [lifted] = proxy.calls("ModifyInstanceAttribute")
    assert lifted.params["DisableApiStop.Value"] == "false"
    assert not cluster.owned & set(inventory(aws))


def test_a_long_emr_history_is_listed_only_once(settle, proxy, aws, clusters):
    ended = [clusters.create() for _ in range(14)]  # More than one look describes.
    for cluster in ended:
        clusters.change(cluster, state="TERMINATED")
    proxy.inject(faults.reply(200, json.dumps({"Clusters": [], "Marker": "more"})), "ListClusters")

    report = settle.report("emr", "terminate", *ended)

    begun = [str(call.params) for call in proxy.calls("ListClusters") if "Marker" not in call.params]
    assert report.statuses() == dict.fromkeys(ended, "confirmed")
    assert len(begun) == len(set(begun)) > 0
