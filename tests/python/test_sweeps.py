"""Plans, regions, selectors and diagnostics, as keyword arguments."""

import asyncio
import json
import logging
import pickle
import re
from dataclasses import asdict
from datetime import datetime, timedelta
from pathlib import Path

import pytest

import settle_aws
from settle_aws import AccessDenied, Failed, UsageError, aio
from settle_aws._errors import keyword_note
from support import faults
from support.eks import Cluster, tag_list
from support.emr import Clusters

pytestmark = pytest.mark.usefixtures("sealed")


def as_bytes(report):
    return json.dumps(asdict(report)).encode()


def as_file(report):
    Path("-plan.json").write_bytes(as_bytes(report))
    return "-plan.json"


@pytest.mark.parametrize("form", [lambda report: pickle.loads(pickle.dumps(report)), asdict, as_bytes, as_file])
def test_a_dry_runs_report_bounds_the_next_call(clusters, form):
    planned = clusters.create()
    plan = settle_aws.emr_terminate(match_name="etl", dry_run=True)
    later = clusters.create()

    report = settle_aws.emr_terminate(match_name="etl", plan=form(plan))

    assert clusters.states() == {planned: "TERMINATED", later: "WAITING"}
    assert (plan.dry_run, report.dry_run) == (True, False)
    assert abs(datetime.fromisoformat(report.started) - datetime.fromisoformat(plan.started)) < timedelta(minutes=5)
    with pytest.raises(UsageError, match="--plan is `plan=`"):
        settle_aws.emr_terminate(match_name="etl", plan=form(report))


def test_a_plan_goes_beside_other_content(clusters):
    listed = clusters.create().encode()
    plan = settle_aws.emr_terminate(from_file=listed, dry_run=True)

    asyncio.run(aio.emr_terminate(from_file=listed, plan=plan))

    assert clusters.state(listed.decode()) == "TERMINATED"


def test_the_janitors_arguments(emulator, clusters):
    ireland = Clusters(emulator, "eu-west-1")
    idle, protected, shared = ireland.create(), ireland.create(protected=True), ireland.create("etl-Shared")
    for cluster in (idle, protected, shared):
        emulator.control("emr_history", cluster_id=cluster, region="eu-west-1", ready=7200)
    emulator.control("emr_history", cluster_id=clusters.create(), ready=7200)

    report = settle_aws.emr_terminate(
        idle_for=timedelta(hours=1),
        exclude_name=["*-shared", "-other"],
        skip_protected=True,
        regions="all",
        exclude_regions=["us-east-1", "ap-south-1"],
        yes=True,
    )

    assert {target.id: target.status for target in report.targets} == {idle: "confirmed", protected: "kept"}


def test_eks_selectors_with_a_plan(emulator, network, aws):
    emulator.configure(eks_deletion_seconds=0)
    for name, tags in [("pr-1", {}), ("pr-2", {"keep": "1"}), ("pr-demo", {})]:
        Cluster(emulator, network, name, {"env": "ci"} | tags)
    selectors = {"match_name": "pr-*", "match_tag": {"env": "ci"}, "exclude_tag": "keep", "exclude_name": "*demo"}
    limits = {"older_than": timedelta(minutes=5), "max_targets": 1, "regions": ["us-east-1", "eu-west-1"]}

    plan = settle_aws.eks_teardown(**selectors, **limits, dry_run=True)
    settle_aws.eks_teardown(**selectors, **limits, plan=plan)

    assert aws.eks.list_clusters()["clusters"] == ["pr-2", "pr-demo"]


def test_a_limit_on_expired_launches(aws):
    for name in ("build-1", "build-2"):
        tags = tag_list({"settle:launch": name, "settle:expires": "2020-01-31T13:00:00Z"})
        aws.ec2.create_launch_template(
            LaunchTemplateName=f"settle-launch-{name}",
            LaunchTemplateData={"InstanceType": "m5.large"},
            TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags}],
        )

    with pytest.raises(UsageError, match="--max-targets is `max_targets=`"):
        settle_aws.ec2_teardown(expired=True, max_targets=1, yes=True)
    assert len(settle_aws.ec2_teardown(expired=True, max_targets=2, dry_run=True).targets) == 2


def test_an_error_has_its_call_and_debug_goes_to_the_log(clusters, proxy, caplog):
    denial = faults.error(400, "AccessDeniedException", headers={"x-amzn-requestid": "req-7"})
    proxy.inject(denial, "TerminateJobFlows")

    with caplog.at_level(logging.INFO, "settle_aws"), pytest.raises(AccessDenied, match="request id req-7") as raised:
        settle_aws.emr_terminate(clusters.create(), debug=True)

    error = raised.value.report.targets[0].error
    assert (error.http_status, error.request_id) == (400, "req-7")
    assert "TerminateJobFlows" in error.operation
    assert "DescribeCluster" in caplog.text


@pytest.mark.parametrize(
    ("function", "keywords", "named"),
    [
        (settle_aws.emr_terminate, {"match_name": "etl"}, "`yes=True`"),
        (settle_aws.emr_terminate, {"older_than": "7"}, "`older_than=`"),
        (settle_aws.emr_terminate, {"match_name": "etl", "dry_run": True, "wait_only": True}, "`wait_only=True`"),
        (settle_aws.eks_teardown, {"match_name": "pr-*", "vpc_id": "vpc-12345678"}, "`orphans=True`"),
    ],
)
def test_a_usage_error_names_keywords(function, keywords, named):
    with pytest.raises(UsageError, match=named) as raised:
        function(**keywords)

    message, _, note = str(raised.value).rpartition("\nIn Python, ")
    assert set(re.findall(r"--[a-z-]+", message)) == set(re.findall(r"(--[a-z-]+) is `", note))


def test_a_hint_names_keywords(clusters):
    with pytest.raises(Failed, match="--disable-protection is `disable_protection=True`") as raised:
        settle_aws.emr_terminate(clusters.create(protected=True))

    assert raised.value.report.targets[0].error.hint in str(raised.value)


@pytest.mark.parametrize(
    ("message", "note"),
    [
        ("Check --region or (--force), then --region.", "\nIn Python, --region is `region=`, --force is `force=True`."),
        ("a value is required for '--sse [<SSE>]'", "\nIn Python, --sse is `sse=`."),
        ("./--force and a--force", ""),
        ("--force-all and --unknown", ""),
    ],
)
def test_only_the_calls_own_flags_get_a_note(message, note):
    assert keyword_note(message, {"region": None, "force": False, "sse": None}) == note
