"""Consent bounds the writes: a plan that was saved and given with `--plan`, or one that was shown at a prompt."""

import json

import pytest

from support import faults
from support.eks import Cluster, inventory
from support.eks_fixtures import *  # noqa: F403
from support.sealed import ACCOUNT
from support.terminal import Terminal

SWEEP = ("emr", "terminate", "--match-name=etl")
SHOP = ("eks", "teardown", "shop", "--delete-volumes", "--skip-kubernetes")
BUILD = ("ec2", "teardown", "build", "--grace=0")


def apply(settle, command, plan, *flags, code=0):
    return settle.report(*command, *flags, "--plan=-", stdin=json.dumps(plan).encode(), code=code)


def codes(report):
    return {error["code"] for error in report.errors()}


def refusal(report, target):
    return report.target(target)["status"], report.target(target)["error"]["code"]


def test_a_plan_says_whose_it_is_and_what_a_person_needs_to_judge_it(settle, proxy, aws, cluster):
    volume = cluster.volume()
    claim = {"kubernetes.io/created-for/pvc/namespace": "orders", "kubernetes.io/created-for/pvc/name": "data"}
    aws.ec2.create_tags(Resources=[volume], Tags=[{"Key": key, "Value": value} for key, value in claim.items()])
    database = cluster.network.security_group("database")
    cluster.allow(database, cluster.group)

    plan = settle.report(*SHOP, "--dry-run")

    assert (plan["dry_run"], plan["account"], plan["status"]) == (True, ACCOUNT, "planned")
    assert plan.target("shop")["evidence"]["created"] < plan["started"]
    assert plan.target(volume)["evidence"].items() >= {"size_gib": 1, "claim": "orders/data"}.items()
    [rule] = plan.targets("ec2:security-group-rule")
    assert rule["evidence"] == {"group": database, "name": "database"}
    assert proxy.writes() == []


def test_a_selector_takes_only_what_is_planned_and_the_plan_serves_a_rerun(settle, proxy, clusters):
    planned, busy_then = clusters.create(), clusters.create(busy=True)
    plan = settle.report(*SWEEP, "--dry-run")
    later = clusters.create()
    clusters.change(busy_then, state="WAITING", steps="COMPLETED")

    first, second = apply(settle, SWEEP, plan), apply(settle, SWEEP, plan)

    assert clusters.states() == {planned: "TERMINATED", busy_then: "WAITING", later: "WAITING"}
    assert (first["dry_run"], first.target(planned)["changed"]) == (False, True)
    assert (second.target(planned)["status"], second.target(planned)["changed"]) == ("confirmed", False)
    assert len(proxy.writes()) == 1


def test_a_planned_cluster_is_judged_again(settle, proxy, aws, clusters):
    busy, tagged, protected = (clusters.create() for _ in range(3))
    plan = settle.report(*SWEEP, "--exclude-tag=keep", "--dry-run")
    clusters.add_step(busy)
    aws.emr.add_tags(ResourceId=tagged, Tags=[{"Key": "keep", "Value": ""}])
    aws.emr.set_termination_protection(JobFlowIds=[protected], TerminationProtected=True)

    report = apply(settle, SWEEP, plan, "--exclude-tag=keep", code=1)

    assert codes(report) == {"TerminationProtected"}
    assert clusters.states() == {busy: "RUNNING", tagged: "WAITING", protected: "WAITING"}


def test_a_planned_eks_cluster_must_still_match_and_no_other_joins(settle, aws, emulator, network, cluster):
    sweep = ("eks", "teardown", "--match-name=shop*", "--exclude-tag=keep", "--skip-kubernetes")
    Cluster(emulator, network, "shop-2")
    plan = settle.report(*sweep, "--dry-run")
    aws.eks.tag_resource(resourceArn=cluster.arn, tags={"keep": "yes"})
    Cluster(emulator, network, "shop-3")

    assert apply(settle, sweep, plan).statuses("eks:cluster") == {"shop": "kept", "shop-2": "confirmed"}
    assert aws.eks.list_clusters()["clusters"] == ["shop", "shop-3"]


def test_a_named_cluster_that_the_plan_lacks_or_has_as_failed_is_left(settle, clusters):
    planned, refused, absent = clusters.create(), clusters.create(protected=True), clusters.create()
    plan = settle.report("emr", "terminate", planned, refused, "--dry-run", code=1)

    report = apply(settle, ("emr", "terminate", planned, refused, absent), plan, "--disable-protection", code=1)

    assert refusal(report, refused) == refusal(report, absent) == ("failed", "NotInPlan")
    assert clusters.states() == {planned: "TERMINATED", refused: "WAITING", absent: "WAITING"}


def test_a_named_cluster_that_has_turned_busy_since_its_plan_is_left(settle, clusters):
    turned, busy_all_along, idle = clusters.create(), clusters.create(busy=True), clusters.create()
    command = ("emr", "terminate", turned, busy_all_along, idle)
    plan = settle.report(*command, "--dry-run")
    clusters.add_step(turned)

    assert refusal(apply(settle, command, plan, code=1), turned) == ("failed", "NotInPlan")
    assert clusters.states() == {turned: "RUNNING", busy_all_along: "TERMINATED", idle: "TERMINATED"}


@pytest.mark.parametrize("status", ["failed", "unconfirmed"])
def test_a_selected_target_that_the_plan_could_not_judge_fails_the_run_after_the_rest(settle, proxy, clusters, status):
    hidden, planned = clusters.create(), clusters.create()
    denial = proxy.inject(faults.DENY, "ListSteps", contains=hidden)
    plan = settle.report(*SWEEP, "--dry-run", code=4)
    denial.release()
    plan.target(hidden)["status"] = status

    report = apply(settle, SWEEP, plan, code=1)

    assert report["error"]["code"] == "FailedInPlan"
    assert hidden in report["error"]["message"]
    assert report.target(planned)["status"] == "confirmed"
    assert clusters.states() == {hidden: "WAITING", planned: "TERMINATED"}


@pytest.mark.parametrize(
    ("flag", "cluster_is"),
    [("--include-busy", "busy"), ("--drain", "busy"), ("--disable-protection", "protected")],
)
def test_a_plan_that_needs_a_flag_of_emr_names_it(settle, proxy, clusters, flag, cluster_is):
    clusters.create(), clusters.create(**{cluster_is: True})
    plan = settle.report(*SWEEP, flag, "--dry-run")

    assert flag in settle.usage_error(*SWEEP, "--plan=-", stdin=json.dumps(plan).encode())
    assert proxy.writes() == []


@pytest.mark.parametrize("by", ["id", "selector"])
def test_a_plan_that_cancels_jobs_needs_the_flag(settle, proxy, applications, by):
    found = [applications.create(), applications.create(busy=True)]
    command = ("emr-serverless", "stop", *(found if by == "id" else ["--match-name=etl"]))
    plan = settle.report(*command, "--cancel-jobs", "--dry-run")

    assert "--cancel-jobs" in settle.usage_error(*command, "--plan=-", stdin=json.dumps(plan).encode())
    assert proxy.writes() == []


@pytest.mark.parametrize("case", ["a named cluster", "Trino", "an application"])
def test_a_plan_that_waits_for_work_or_ignores_it_needs_the_flag(settle, proxy, clusters, applications, case):
    clusters.create(applications=["Trino"])
    applications.create(busy=True)
    command, flag = {
        "a named cluster": (("emr", "terminate", clusters.create(name="load", busy=True)), "--drain"),
        "Trino": (SWEEP, "--include-busy"),
        "an application": (("emr-serverless", "delete", "--match-name=etl"), "--drain"),
    }[case]
    plan = settle.report(*command, flag, "--dry-run")

    assert flag in settle.usage_error(*command, "--plan=-", stdin=json.dumps(plan).encode())
    assert proxy.writes() == []
    assert apply(settle, command, plan, flag, "--dry-run").statuses() == plan.statuses()


def test_a_flag_that_the_plan_made_no_use_of_may_be_left_out(settle, clusters):
    cluster = clusters.create()
    plan = settle.report(*SWEEP, "--include-busy", "--disable-protection", "--dry-run")

    assert apply(settle, SWEEP, plan).statuses() == {cluster: "confirmed"}


def test_what_controllers_keep_replacing_goes_with_a_planned_cluster(settle, aws, emulator, network):
    empty = inventory(aws)
    emulator.configure(eks_deletion_seconds=0)
    cluster = Cluster(emulator, network)
    plan = settle.report(*SHOP, "--dry-run")
    cluster.instance([cluster.group]), cluster.interface(), cluster.launch_template(), cluster.target_group()

    apply(settle, SHOP, plan)

    assert inventory(aws) == empty
    assert apply(settle, SHOP, plan).target("shop")["status"] == "confirmed"


@pytest.mark.parametrize("make", [Cluster.volume, Cluster.balancer, Cluster.security_group, Cluster.nodegroup])
def test_anything_else_that_is_new_stops_every_write(settle, proxy, cluster, make):
    plan = settle.report(*SHOP, "--dry-run")
    new = make(cluster)

    report = apply(settle, SHOP, plan, "--yes", code=1)

    assert refusal(report, new) == ("failed", "NotInPlan")
    assert proxy.writes() == []


def test_a_flag_that_the_plan_was_made_without_deletes_nothing_more(settle, proxy, cluster):
    volume = cluster.volume()
    plan = settle.report("eks", "teardown", "shop", "--dry-run")

    assert refusal(apply(settle, SHOP, plan, code=1), volume) == ("failed", "NotInPlan")
    assert proxy.writes() == []


def test_a_template_that_is_older_than_a_plan_which_lacks_it_is_not_covered(settle, proxy, emulator, cluster):
    template = cluster.launch_template()
    emulator.control("ec2_age_templates", seconds=600)
    plan = settle.report(*SHOP, "--dry-run")
    plan["targets"].remove(plan.target(template))

    assert refusal(apply(settle, SHOP, plan, code=1), template) == ("failed", "NotInPlan")
    assert proxy.writes() == []


def test_a_row_that_is_added_to_a_plan_proves_no_ownership(settle, aws, cluster):
    own, foreign = cluster.volume(), cluster.volume(tags={})
    plan = settle.report(*SHOP, "--dry-run")
    plan["targets"].append(plan.target(own) | {"id": foreign})

    report = apply(settle, SHOP, plan)

    assert [volume in inventory(aws) for volume in (own, foreign)] == [False, True]
    assert report.statuses().get(foreign) != "confirmed"


def test_a_plan_for_an_earlier_cluster_of_the_name_is_refused(settle, proxy, emulator, cluster):
    plan = settle.report(*SHOP, "--dry-run")
    emulator.control("eks_age", name="shop", seconds=-600)

    assert apply(settle, SHOP, plan, code=1).errors()
    assert proxy.writes() == []


def test_a_plan_that_keeps_an_earlier_cluster_of_the_name_is_refused(settle, proxy, emulator, cluster):
    cluster.nodegroup()
    plan = settle.report(*SHOP, "--keep=eks:cluster", "--dry-run")
    emulator.control("eks_age", name="shop", seconds=-600)

    assert plan.target("shop")["status"] == "kept"
    assert "PlanForAnotherCluster" in codes(apply(settle, SHOP, plan, "--keep=eks:cluster", code=1))
    assert proxy.writes() == []


def test_a_planned_node_group_that_was_made_anew_is_left(settle, proxy, aws, emulator, cluster):
    group = cluster.nodegroup()
    # Times of creation count in whole seconds, and the emulator remakes a group in less.
    emulator.control("eks_age", name="shop", nodegroup="web", seconds=60)
    plan = settle.report(*SHOP, "--dry-run")
    aws.eks.delete_nodegroup(clusterName="shop", nodegroupName="web")
    emulator.skip_ahead()
    cluster.nodegroup()

    assert plan.target(group)["status"] == "planned"
    assert refusal(apply(settle, SHOP, plan, code=1), group) == ("failed", "NotInPlan")
    assert proxy.writes() == []


def test_a_dry_run_that_failed_as_a_whole_is_no_plan(settle, proxy, clusters):
    clusters.create()
    denial = proxy.inject(faults.DENY, "ListClusters")
    plan = settle.report(*SWEEP, "--dry-run", code=4)
    denial.release()
    calls = proxy.calls()

    assert plan["error"]
    assert "failed" in settle.usage_error(*SWEEP, "--plan=-", stdin=json.dumps(plan).encode())
    assert proxy.calls() == calls


@pytest.mark.parametrize("command", [SWEEP, SHOP, BUILD], ids=lambda command: command[0])
def test_a_plan_for_another_account_or_region_is_refused(settle, proxy, clusters, cluster, network, command):
    clusters.create()
    settle.report(*network.launch("build"))
    plan, writes = settle.report(*command, "--dry-run"), proxy.writes()

    assert codes(apply(settle, command, plan | {"account": "9" * 12}, code=1)) == {"PlanForAnotherAccount"}
    assert codes(apply(settle, command, plan, "--region=eu-west-1", code=1)) == {"PlanForAnotherRegion"}
    assert proxy.writes() == writes


def test_a_launch_goes_by_its_plan_and_a_later_one_of_the_name_does_not(settle, network):
    settle.report(*network.launch("build"))
    plan = settle.report(*BUILD, "--dry-run")

    apply(settle, BUILD, plan)
    assert network.everything() == []
    assert apply(settle, BUILD, plan).statuses() == dict.fromkeys(plan.statuses(), "confirmed")

    later = sorted(settle.report(*network.launch("build")).statuses())
    assert "NotInPlan" in codes(apply(settle, BUILD, plan, code=1))
    assert network.everything() == later


def test_an_instance_that_was_restarted_is_still_the_planned_one(settle, emulator, network):
    settle.report(*network.launch("build"))
    plan = settle.report(*BUILD, "--dry-run")
    [instance] = network.live()
    emulator.control("ec2_restarted", instance_id=instance, in_seconds=600)

    assert apply(settle, BUILD, plan).target(instance)["status"] == "confirmed"
    assert network.everything() == []


def test_an_answer_agrees_only_to_what_was_shown(settle, proxy, cluster):
    with Terminal(settle, *SHOP) as terminal:
        terminal.wait_for("its name")
        unseen = cluster.volume()
        terminal.type("shop\n")
        screen = terminal.wait().expect(1).stderr

    assert unseen in screen
    assert proxy.writes() == []


def test_yes_alone_agrees_to_whatever_the_rules_find(settle, proxy, aws, cluster):
    first_write = proxy.inject(faults.HOLD, "CreateTags")
    run = settle.start(*SHOP, "--yes")
    first_write.wait_held()
    late = cluster.security_group()
    first_write.release()

    run.wait().expect(0)

    assert late not in inventory(aws)


def test_what_appears_after_the_first_write_is_left_too(settle, proxy, aws, cluster):
    (settle.folder / "plan.json").write_text(json.dumps(settle.report(*SHOP, "--dry-run")))
    first_write = proxy.inject(faults.HOLD, "CreateTags")
    run = settle.start(*SHOP, "--plan=plan.json", "--output=json")
    first_write.wait_held()
    late = cluster.volume()
    first_write.release()

    assert refusal(run.wait().report(1), late) == ("failed", "NotInPlan")
    assert late in inventory(aws)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xff\xfe" + text.replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: text.encode("utf-8-sig"),
        lambda text: json.dumps(json.loads(text) | {"added": [1]}, indent=2, sort_keys=True).encode(),
    ],
    ids=["PowerShell", "BOM", "reformatted and with a newer field"],
)
def test_a_plan_is_read_in_the_forms_that_people_save_it_in(settle, clusters, save):
    cluster = clusters.create()
    (settle.folder / "plan.json").write_bytes(save(settle.run(*SWEEP, "--dry-run", "--output=json").stdout))

    settle.report(*SWEEP, "--plan", "plan.json")

    assert clusters.state(cluster) == "TERMINATED"


def test_a_file_that_is_no_plan_says_what_it_is(settle, proxy, clusters):
    clusters.create()
    plan = settle.report(*SWEEP, "--dry-run")
    released = {field: value for field, value in plan.items() if field not in ("dry_run", "started")}
    cases = [
        ("empty", " \n"),
        ("cut off", json.dumps(plan)[:-20]),
        ("--output json", settle.run(*SWEEP, "--dry-run").stdout),
        ("--output json", settle.run(*SWEEP, "--dry-run", "--output=jsonl").stdout),
        ("eks teardown", json.dumps(plan | {"command": "eks teardown"})),
        ("--dry-run", json.dumps(plan | {"dry_run": False})),
        ("plan again", json.dumps(released)),
        ("later version", json.dumps(plan | {"schema": 2})),
        ("--plan", "[]"),
    ]
    calls = proxy.calls()
    with (settle.folder / "huge.json").open("wb") as huge:
        huge.truncate((256 << 20) + 1)

    for cause, content in cases:
        assert cause in settle.usage_error(*SWEEP, "--plan=-", stdin=content.encode()).lower(), content
    assert "256 MiB" in settle.usage_error(*SWEEP, "--plan=huge.json")
    assert "missing.json" in settle.usage_error(*SWEEP, "--plan=missing.json")
    assert "stdin" in settle.usage_error("emr", "terminate", "--from-file=-", "--plan=-")
    assert proxy.calls() == calls
