"""Sweeps that run unattended: the selectors of `eks teardown`, and the guards of `emr terminate`."""

import json
import re
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest

from support import faults
from support.ec2 import tags_of
from support.eks import Cluster, inventory
from support.emr_serverless import DELETE, STOP
from support.terminal import Terminal
from support.waiting import wait_for

EMR = ("emr", "terminate")
EKS = ("eks", "teardown", "--skip-kubernetes")
HOUR = 3600
TIMES = ("created", "idle_since")


@pytest.fixture
def eks(emulator, network):
    """Makes an EKS cluster, an hour old."""
    emulator.configure(eks_deletion_seconds=0)
    return lambda name, **tags: Cluster(emulator, network, name, tags)


def test_every_eks_selector_must_match_and_a_near_miss_still_excludes(settle, aws, emulator, eks):
    eks("shop", env="ci"), eks("pr-1", env="CI"), eks("pr-2", env="ci", Keep=""), eks("pr-Demo", env="ci")
    emulator.control("eks_age", name=eks("pr-3", env="ci").name, seconds=-HOUR)
    spared = inventory(aws)
    eks("pr-4", env="ci").security_group()
    selectors = ["--match-name=pr-*", "--match-tag=env=ci", "--exclude-tag=keep", "--exclude-name=*DEMO"]

    report = settle.report(*EKS, *selectors, "--older-than=30m", "--yes")

    assert report.statuses("eks:cluster") == {"pr-4": "confirmed"}
    assert inventory(aws) == spared


@pytest.mark.parametrize("service", ["eks", "clusters", "applications"])
def test_a_comma_starts_another_tag_in_every_selector(settle, request, service):
    maker = request.getfixturevalue(service)
    create = (lambda name, tags: maker(name, **tags).name) if service == "eks" else maker.create
    command = {"eks": EKS, "clusters": EMR, "applications": DELETE}[service]
    both = {"env": "ci", "team": "web"}
    chosen = create("both", both)
    for name, tags in {"one": {"env": "ci"}, "kept": both | {"keep": ""}, "live": both | {"stage": "live"}}.items():
        create(name, tags)

    report = settle.report(*command, "--match-tag=env=ci,team=web", "--exclude-tag=keep, stage = live", "--dry-run")

    kinds = ("eks:cluster", "emr:cluster", "emr-serverless:application")
    assert [target["id"] for kind in kinds for target in report.targets(kind)] == [chosen]


def test_no_eks_match_is_success_with_a_warning(settle, eks):
    eks("shop")

    report = settle.report(*EKS, "--match-name=pr-*", "--yes")

    assert (report.targets(), [warning["code"] for warning in report.warnings()]) == ([], ["NoMatch"])


def test_more_than_five_eks_matches_change_nothing(settle, proxy, eks):
    for number in range(6):
        eks(f"pr-{number}")

    assert "--max-targets (5)" in settle.usage_error(*EKS, "--match-name=pr-*", "--yes")
    assert proxy.writes() == []


def test_what_a_finished_teardown_has_kept_does_not_count_as_a_match(settle, eks):
    sweep = (*EKS, "--match-name=pr-*", "--keep=elbv2:load-balancer", "--max-targets=1", "--yes")
    first = eks("pr-1")
    first.balancer([first.group])
    settle.report(*sweep)
    eks("pr-2")

    assert settle.report(*sweep).statuses("eks:cluster") == {"pr-1": "confirmed", "pr-2": "confirmed"}


def test_an_eks_cluster_whose_tags_may_not_be_read_is_left_and_stops_no_other(settle, proxy, aws, eks):
    eks("pr-1", keep="1"), eks("pr-2")
    proxy.inject(faults.DENY, "eks:DescribeCluster", contains="pr-1")

    report = settle.report(*EKS, "--match-name=pr-*", "--exclude-tag=keep", "--yes", code=4)

    assert report.statuses("eks:cluster") == {"pr-1": "failed", "pr-2": "confirmed"}
    assert aws.eks.list_clusters()["clusters"] == ["pr-1"]


def test_the_prompt_asks_for_the_number_of_eks_clusters(settle, aws, eks):
    eks("pr-1"), eks("pr-2")

    for answer, code, left in [("y", 2, ["pr-1", "pr-2"]), ("2", 0, [])]:
        with Terminal(settle, *EKS, "--match-name=pr-*") as terminal:
            terminal.wait_for("pr-1", "pr-2", "number")
            terminal.type(answer + "\n")
            terminal.wait().expect(code)
        assert aws.eks.list_clusters()["clusters"] == left


def test_an_eks_cluster_that_is_tagged_during_the_prompt_stays(settle, aws, eks):
    saved, _ = eks("pr-1"), eks("pr-2")

    with Terminal(settle, *EKS, "--match-name=pr-*", "--exclude-tag=keep") as terminal:
        terminal.wait_for("number")
        aws.eks.tag_resource(resourceArn=saved.arn, tags={"keep": "yes"})
        terminal.type("2\n")
        terminal.wait().expect(0)

    assert aws.eks.list_clusters()["clusters"] == ["pr-1"]


def test_a_wait_does_not_succeed_because_its_cluster_has_lost_the_tag(settle, proxy, aws, emulator, network):
    cluster = Cluster(emulator, network)
    aws.eks.tag_resource(resourceArn=cluster.arn, tags={"env": "ci"})
    run = settle.start("eks", "teardown", "--match-tag=env=ci", "--wait-only", "--timeout=6s")
    wait_for(lambda: len(proxy.calls("DescribeLaunchTemplates")) >= 2 or not run.is_running, "a second look")

    aws.eks.untag_resource(resourceArn=cluster.arn, tagKeys=["env"])

    assert run.wait().code == 3


def test_only_the_same_selectors_finish_a_teardown_whose_cluster_is_gone(settle, proxy, aws, emulator, eks):
    empty = inventory(aws)
    cluster = eks("pr-1", env="ci", team="web")
    group = cluster.security_group()
    deletion = proxy.inject(faults.applied(faults.HOLD), "DeleteCluster")
    run = settle.start(*EKS, "--match-tag=env=ci", "--match-tag=team=web", "--yes")
    deletion.wait_held()
    run.stop()
    deletion.release()
    emulator.skip_ahead()

    tags = tags_of(aws.ec2.describe_security_groups(GroupIds=[group])["SecurityGroups"][0])
    assert re.fullmatch(re.escape(cluster.arn) + r"@[-\d]{10}T[:\d]{8}Z", tags["settle:teardown"])
    assert tags["settle:selector"] == sha256(b'[[],[],[["env","ci"],["team","web"]],[],null]').hexdigest()[:32]
    assert settle.report(*EKS, "--match-tag=env=ci", "--yes").targets() == []

    settle.report(*EKS, "--match-tag=team=web", "--match-tag=env=ci", "--yes")

    assert inventory(aws) == empty


def test_a_teardown_by_name_writes_no_selector_tag(settle, proxy, eks):
    settle.report(*eks("shop").teardown)

    written = {value for call in proxy.calls("CreateTags") for key, value in call.params.items() if key.endswith("Key")}
    assert written == {"settle:teardown"}


@pytest.mark.parametrize(
    "arguments",
    [
        (*EKS,),
        (*EKS, "--older-than=7d"),
        (*EKS, "--exclude-tag=keep", "--exclude-name=prod"),
        (*EKS, "--match-name=*", "--older-than=7d"),
        (*EKS, "--match-name=pr-*", "shop"),
        (*EKS, "--exclude-tag=keep", "shop"),
        (*EKS, "--match-name=pr-*", "--orphans", "--vpc-id=vpc-12345678"),
        (*EKS, "--match-tag=env=ci", "--match-tag=env=test"),
        (*EMR, "--match-tag=env=ci", "--match-tag=env=test"),
        (*EMR, "--match-name=etl-*", "--match-name=adhoc-*"),
        (*EMR, "--match-tag=env=ci", "--exclude-tag=ENV"),
        (*EMR, "--match-name=etl-*", "--exclude-name=E*"),
        (*EMR, "--match-name=etl", "--exclude-name="),
        (*EMR, "--exclude-tag=keep"),
        (*EMR, "--exclude-tag=keep", "--exclude-name=prod"),
        (*EMR, "--exclude-tag=keep", "--match-name=*"),
        (*EMR, "--exclude-tag=keep", "--skip-protected", "--include-busy"),
        (*STOP, "--exclude-tag=keep"),
        (*STOP, "--exclude-tag=keep", "--match-name=*"),
        (*DELETE, "--exclude-tag=keep", "--exclude-name=prod"),
        (*EMR, "--idle-for=60"),
        (*EMR, "j-2AXXXXXXGAPLF", "--idle-for=1h"),
        (*EMR, "j-2AXXXXXXGAPLF", "--exclude-name=prod"),
        (*EMR, "--match-name=etl", "--skip-protected", "--disable-protection"),
    ],
    ids=" ".join,
)
def test_selectors_that_are_careless_or_can_never_match_are_refused(settle, proxy, arguments):
    settle.usage_error(*arguments, "--yes")

    assert proxy.calls() == []


def test_emr_exclusions_ignore_letter_case(settle, clusters):
    taken = clusters.create("etl-1", {"keep": "no"})
    spared = [clusters.create("etl-Shared"), clusters.create("etl-demo"), clusters.create("etl-2", {"Keep": "TRUE"})]

    settle.report(
        *EMR, "--match-name=etl-*", "--exclude-name=*shared", "--exclude-name=*DEMO", "--exclude-tag=keep=true", "-y"
    )

    assert clusters.states() == dict.fromkeys(spared, "WAITING") | {taken: "TERMINATED"}


@pytest.fixture
def idle(emulator, clusters):
    """Makes an EMR cluster that became ready, and whose steps ended, so many hours ago."""

    def create(ready, *steps_ended):
        cluster = clusters.create()
        for _ in steps_ended:
            clusters.add_step(cluster)
        seconds = [hours * HOUR for hours in steps_ended]
        emulator.control("emr_history", cluster_id=cluster, ready=ready * HOUR, steps_ended=seconds)
        return cluster

    return create


def test_idle_time_counts_from_the_last_step_to_end_or_else_from_readiness(settle, clusters, idle):
    taken = [idle(9), idle(9, 8, 3)]
    spared = [idle(1), idle(9, 8, 1), idle(9, 1, 8)]

    evidence = settle.report(*EMR, "--idle-for=2h", "--dry-run").target(taken[1])["evidence"]
    settle.report(*EMR, "--idle-for=2h", "--yes")

    hours = [(datetime.now(UTC) - datetime.fromisoformat(evidence[key])) // timedelta(hours=1) for key in TIMES]
    assert (evidence["name"], hours) == ("etl", [9, 3])
    assert clusters.states() == dict.fromkeys(taken, "TERMINATED") | dict.fromkeys(spared, "WAITING")


@pytest.mark.parametrize("failures", [0, 4], ids=["read for the plan", "missed by the plan"])
def test_a_long_step_that_ended_last_counts_though_a_page_of_newer_ones_hides_it(
    settle, proxy, clusters, idle, failures
):
    def page(hours_ago, **marker):
        timeline = {"EndDateTime": (datetime.now(UTC) - timedelta(hours=hours_ago)).timestamp()}
        steps = [{"Status": {"State": "COMPLETED", "Timeline": timeline}}]
        return faults.reply(200, json.dumps({"Steps": steps, **marker}))

    used, unused = idle(9), idle(9)
    if failures:
        proxy.inject(faults.error(500, "InternalServerError"), "ListSteps", contains=used, times=failures)
    for cluster, hours in ((used, 1), (unused, 3)):
        proxy.inject(page(hours), "ListSteps", contains=f"older-{cluster}")
        proxy.inject(page(8, Marker=f"older-{cluster}"), "ListSteps", contains=cluster)

    report = settle.report(*EMR, "--idle-for=2h", "--yes")

    idle_since = datetime.fromisoformat(report.target(unused)["evidence"]["idle_since"])
    assert (datetime.now(UTC) - idle_since) // timedelta(hours=1) == 3
    assert clusters.states() == {used: "WAITING", unused: "TERMINATED"}


def test_a_step_that_comes_and_goes_during_the_prompt_saves_its_cluster(settle, emulator, clusters, idle):
    used, unused = idle(9), idle(9)

    with Terminal(settle, *EMR, "--idle-for=2h") as terminal:
        terminal.wait_for("[y/N]")
        clusters.add_step(used)
        emulator.control("emr_history", cluster_id=used, ready=9 * HOUR, steps_ended=[0])
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert clusters.states() == {used: "WAITING", unused: "TERMINATED"}


def test_an_idle_time_that_may_not_be_read_is_not_guessed(settle, proxy, idle):
    idle(9, 0)
    proxy.inject(faults.DENY, "ListSteps")

    [error] = settle.report(*EMR, "--idle-for=2h", "--yes", code=4).errors()

    assert "elasticmapreduce:ListSteps" in error["hint"]
    assert proxy.writes() == []


def test_skip_protected_keeps_a_sweep_green(settle, proxy, clusters):
    plain, protected = clusters.create(), clusters.create(protected=True)
    sweep = (*EMR, "--match-name=etl", "--skip-protected")

    plan, report = settle.report(*sweep, "--dry-run"), settle.report(*sweep, "--yes")

    assert plan.statuses() == {plain: "planned", protected: "kept"}
    assert report.statuses() == {plain: "confirmed", protected: "kept"}
    assert "protect" in report.target(protected)["reason"]
    assert clusters.states() == {plain: "TERMINATED", protected: "WAITING"}
