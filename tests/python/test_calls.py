"""Each function against the emulator: results, exceptions, events and arguments."""

import asyncio
import json
import logging
import pickle
import threading
from base64 import b64decode
from datetime import timedelta
from pathlib import Path

import pytest

import settle_aws
from settle_aws import AccessDenied, Failed, Unconfirmed, UsageError, aio
from support import faults
from support.ec2 import Network
from support.emr import Clusters
from support.sealed import ACCOUNT, REGION

pytestmark = pytest.mark.usefixtures("sealed")

UNKNOWN_CLUSTER = "j-2AXXXXXXGAPLF"


def test_a_call_streams_events_logs_progress_and_returns_the_report(emulator, proxy, caplog):
    clusters = Clusters(emulator)
    ids = [clusters.create(), clusters.create()]
    proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", times=1)
    events, threads = [], set()

    def on_event(event):
        events.append(event)
        threads.add(threading.current_thread())

    with caplog.at_level(logging.INFO, "settle_aws"):
        report = settle_aws.emr_terminate(ids, timeout=timedelta(minutes=1), on_event=on_event)

    assert (report.status, report.exit_code, report.error) == ("confirmed", 0, None)
    assert {target.id: target.state for target in report.targets} == dict.fromkeys(ids, "TERMINATED")
    assert [clusters.state(cluster) for cluster in ids] == ["TERMINATED"] * 2
    assert (events[0]["type"], events[-1]["type"]) == ("start", "report")
    assert {"state", "retry"} <= {event["type"] for event in events}
    assert threads == {threading.current_thread()}
    assert ids[0] in caplog.text
    assert pickle.loads(pickle.dumps(report)) == report


def test_coroutines_run_side_by_side_and_await_their_handler(emulator, proxy):
    clusters = Clusters(emulator)
    ids = [clusters.create(), clusters.create()]
    held = proxy.inject(faults.HOLD, "TerminateJobFlows")
    types = []

    async def on_event(event):
        await asyncio.sleep(0)
        types.append(event["type"])

    async def main():
        both = asyncio.gather(*(aio.emr_terminate(cluster, on_event=on_event) for cluster in ids))
        await asyncio.to_thread(held.wait_held, 2)
        held.release()
        return await both

    assert [report.targets[0].id for report in asyncio.run(main())] == ids
    assert types.count("report") == 2


@pytest.mark.parametrize(
    ("kind", "code", "fault", "keywords"),
    [
        (Failed, 1, None, {}),
        (Unconfirmed, 3, faults.RESET, {"timeout": 0}),
        (AccessDenied, 4, faults.DENY, {}),
    ],
)
def test_each_exit_code_has_its_exception_which_survives_pickling(proxy, kind, code, fault, keywords):
    if fault:
        proxy.inject(fault)

    with pytest.raises(kind) as raised:
        settle_aws.emr_terminate(UNKNOWN_CLUSTER, **keywords)

    error = pickle.loads(pickle.dumps(raised.value))
    assert (type(error), str(error), error.report) == (kind, str(raised.value), raised.value.report)
    assert error.report.exit_code == code
    assert error.retryable == (kind is Unconfirmed)
    assert UNKNOWN_CLUSTER in str(error)
    assert error.report.targets[0].error.hint in str(error)


def test_selectors_take_dicts_and_timedeltas(emulator):
    clusters = Clusters(emulator)
    old, spared, _young = (clusters.create("-etl", {"team": "a=b c", **more}) for more in ({}, {"keep": "1"}, {}))
    for cluster in (old, spared):
        clusters.change(cluster, age_seconds=8 * 86400)

    report = settle_aws.emr_terminate(
        match_name="-e*", match_tag={"team": "a=b c"}, exclude_tag={"keep": None}, older_than=timedelta(7), dry_run=True
    )

    assert (report.status, [target.id for target in report.targets]) == ("planned", [old])


def test_a_list_of_ids_comes_from_a_path_or_from_bytes(emulator):
    cluster = Clusters(emulator).create()
    Path("-").write_text(cluster)

    for source in (Path("-"), json.dumps([cluster]).encode()):
        assert settle_aws.emr_terminate(from_file=source, dry_run=True).targets[0].id == cluster


def test_env_sets_and_removes_variables_for_one_call():
    def region(**keywords):
        return settle_aws.emr_terminate(UNKNOWN_CLUSTER, missing_ok=True, **keywords).targets[0].region

    assert region(env={"AWS_REGION": "eu-west-1"}) == "eu-west-1"
    with pytest.raises(UsageError, match="no region is set"):
        region(env={"AWS_REGION": None})
    assert region() == REGION


def test_a_launch_and_its_teardown(aws):
    network = Network(aws)

    launched = settle_aws.ec2_launch(
        "build-42",
        image=network.image,
        instance_types=["m5.large", "m5.xlarge"],
        subnets=network.subnets,
        count=2,
        user_data=b"#!/bin/sh\n",
        tag={"team": "-ml"},
        ttl=timedelta(hours=2),
        max_price=0.25,
        public_ip=False,
    )

    running = {target.id for target in launched.targets if target.kind == "ec2:instance"}
    assert network.live() == dict.fromkeys(running, "running")
    assert len(running) == 2
    assert {"Key": "team", "Value": "-ml"} in network.instances()[0]["Tags"]
    [version] = aws.ec2.describe_launch_template_versions(
        LaunchTemplateId=network.templates()[0]["LaunchTemplateId"], Versions=["1"]
    )["LaunchTemplateVersions"]
    assert b64decode(version["LaunchTemplateData"]["UserData"]) == b"#!/bin/sh\n"
    assert version["LaunchTemplateData"]["NetworkInterfaces"][0]["AssociatePublicIpAddress"] is False

    settle_aws.ec2_teardown("build-42", grace=0)

    assert network.everything() == []


def test_an_eks_teardown_needs_yes(aws):
    subnets = {"subnetIds": Network(aws).subnets}
    aws.eks.create_cluster(name="preprod", roleArn=f"arn:aws:iam::{ACCOUNT}:role/eks", resourcesVpcConfig=subnets)

    with pytest.raises(UsageError, match="yes"):
        settle_aws.eks_teardown("preprod", skip_kubernetes=True)
    assert aws.eks.list_clusters()["clusters"] == ["preprod"]

    state = json.dumps({"version": 4, "resources": []}).encode()
    report = settle_aws.eks_teardown("preprod", yes=True, skip_kubernetes=True, terraform_state=state)

    assert aws.eks.list_clusters()["clusters"] == []
    assert report.terraform_commands == []


async def a_coroutine_function(_event):
    raise AssertionError("it must never be called")


def test_wrong_arguments_are_refused_before_any_call(proxy):
    terminate, put = settle_aws.emr_terminate, settle_aws.s3_put
    Path("file").write_text("content")
    cases = [
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"dryrun": True}),
        (TypeError, terminate, [None], {}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"timeout": object()}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"on_event": "print"}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"on_event": a_coroutine_function}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"env": ["A=b"]}),
        (UsageError, terminate, [[]], {}),
        (UsageError, terminate, ["--match-name=etl"], {"yes": True}),
        (UsageError, terminate, [UNKNOWN_CLUSTER + "\0"], {}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"dry_run": "false"}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"region": True}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"timeout": timedelta(seconds=-1)}),
        (UsageError, terminate, [["j-" + "A" * 100] * 100_000], {}),
        (UsageError, terminate, [], {"from_file": "-"}),
        (TypeError, terminate, [], {"from_file": f"{UNKNOWN_CLUSTER}\n"}),
        (UsageError, terminate, [], {"older_than": 7, "yes": True}),
        (UsageError, terminate, [], {"older_than": "7d", "match_tag": {}, "yes": True}),
        (UsageError, terminate, [], {"older_than": "7d", "match_name": iter([]), "yes": True}),
        (UsageError, terminate, [], {"match_tag": {"a=b": "c"}, "yes": True}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"region": ["us-east-1", "eu-west-1"]}),
        (TypeError, put, ["file", "s3://bucket/key"], {"content_type": ("application/x-tar", "gzip")}),
        (TypeError, put, ["s3://bucket/key"], {"data": "text"}),
        (TypeError, put, ["s3://bucket/key"], {"exec": "echo shell"}),
        (UsageError, put, ["-", "s3://bucket/key"], {}),
        (UsageError, put, ["file", "s3://bucket/key"], {"data": b"content"}),
        (UsageError, put, ["s3://bucket/key"], {"data": b"content", "exec": ["true"]}),
        (UsageError, put, ["missing", "s3://bucket/key"], {}),
        (UsageError, settle_aws.ec2_teardown, [], {}),
        (UsageError, settle_aws.ec2_teardown, [], {"expired": True, "regions": [], "yes": True}),
        (UsageError, settle_aws.eks_teardown, [], {"match_name": "pr-*", "match_tag": {}, "yes": True}),
        (UsageError, terminate, [], {"idle_for": 60, "yes": True}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"plan": "-"}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"plan": b""}),
        (UsageError, terminate, [UNKNOWN_CLUSTER], {"plan": {}}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"plan": '{"schema": 1}'}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"plan": True}),
        (TypeError, terminate, [UNKNOWN_CLUSTER], {"session": "default"}),
    ]

    for kind, function, arguments, keywords in cases:
        with pytest.raises(kind):
            function(*arguments, **keywords)

    assert proxy.calls() == []


@pytest.mark.parametrize("function", ["emr_terminate", "eks_teardown"])
@pytest.mark.parametrize("others", [{"match_name": "etl"}, {"terraform_state": b'{"version": 4, "resources": []}'}])
def test_an_empty_list_never_leaves_the_choice_to_a_state_or_a_selector(proxy, function, others):
    with pytest.raises(UsageError, match="empty list"):
        getattr(settle_aws, function)([], **others, yes=True)

    assert proxy.calls() == []


def test_an_empty_list_may_stand_beside_a_file_of_ids(clusters):
    cluster = clusters.create()

    assert [target.id for target in settle_aws.emr_terminate([], from_file=cluster.encode()).targets] == [cluster]


def test_a_usage_error_gives_the_cause_alone():
    with pytest.raises(UsageError) as raised:
        settle_aws.emr_terminate(UNKNOWN_CLUSTER, timeout="soon")

    assert "expected a duration" in str(raised.value)
    assert "--help" not in str(raised.value)
    assert raised.value.report is None


def test_a_tag_from_a_dict_is_one_tag_whatever_it_holds(sealed, clusters):
    tags = {"list": "a=1,b=2", "command": "run x=1; y=2&z=3", "two words": " padded ", "path": "c:\\,d=1"}
    chosen = clusters.create(tags=tags)
    clusters.create(tags=tags | {"list": "a=1", "b": "2"})
    clusters.create(tags=tags | {"keep": "x,y=1"})

    report = settle_aws.emr_terminate(match_tag=tags, exclude_tag={"keep": "x,y=1"}, dry_run=True)

    assert [target.id for target in report.targets] == [chosen]
