"""`--regions`: one plan, one prompt, one limit and one report for several regions."""

import json

import pytest

from support import faults
from support.eks import ROLE, tag_list
from support.emr import UNKNOWN_CLUSTER, Clusters
from support.sealed import ACCOUNT, REGION
from support.terminal import Terminal

IRELAND, MUMBAI = "eu-west-1", "ap-south-1"
EMR = ("emr", "terminate", "--match-name=etl")
EKS = ("eks", "teardown", "--match-name=pr-*", "--skip-kubernetes")
EC2 = ("ec2", "teardown", "--expired", "--grace=0")
BOTH = f"--regions={REGION},{IRELAND}"


class Account:
    """Makes something for one sweep to find in each enabled region."""

    def __init__(self, emulator, aws, command):
        emulator.configure(emr_termination_seconds=0, eks_deletion_seconds=0)
        self._emulator, self._aws, self.command = emulator, aws, command
        for region in (REGION, IRELAND, MUMBAI):
            self.add(region)

    def add(self, region, launch="build"):
        ec2 = self._aws.client("ec2", region)
        if self.command == EMR:
            Clusters(self._emulator, region).create()
        elif self.command == EKS:
            network = {"subnetIds": [ec2.describe_subnets()["Subnets"][0]["SubnetId"]]}
            self._aws.client("eks", region).create_cluster(name="pr-1", roleArn=ROLE, resourcesVpcConfig=network)
        else:
            tags = tag_list({"settle:launch": launch, "settle:expires": "2020-01-31T13:00:00Z"})
            ec2.create_launch_template(
                LaunchTemplateName=f"settle-launch-{launch}",
                LaunchTemplateData={"InstanceType": "m5.large"},
                TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags}],
            )

    def unswept(self):
        def has_any(region):
            if self.command == EMR:
                return "WAITING" in Clusters(self._emulator, region).states().values()
            if self.command == EKS:
                return self._aws.client("eks", region).list_clusters()["clusters"]
            return self._aws.client("ec2", region).describe_launch_templates()["LaunchTemplates"]

        return set(filter(has_any, (REGION, IRELAND, MUMBAI)))


@pytest.fixture
def account(request, emulator, aws):
    return Account(emulator, aws, getattr(request, "param", EMR))


each_sweep = pytest.mark.parametrize("account", [EMR, EKS, EC2], indirect=True, ids=lambda command: command[0])


def in_region(region):
    return {"header": f"authorization: /{region}/"}


@each_sweep
def test_listed_regions_share_one_plan_and_one_report(settle, proxy, account):
    plan = settle.report(*account.command, BOTH, f"--regions={IRELAND}", "--dry-run")
    assert proxy.writes() == []

    report = settle.report(*account.command, BOTH, "--plan=-", stdin=json.dumps(plan).encode())

    assert account.unswept() == {MUMBAI}
    rows = [sorted((target["region"], target["id"]) for target in each.targets()) for each in (plan, report)]
    assert rows[0] == rows[1]
    assert {target["region"] for target in report.targets()} == {REGION, IRELAND}
    assert proxy.calls("DescribeRegions") == []


@each_sweep
def test_all_is_the_enabled_regions_less_the_excluded(settle, proxy, account):
    settle.report(*account.command, "--regions=all", f"--exclude-regions={IRELAND}", "--yes")

    assert account.unswept() == {IRELAND}
    assert {call.region for call in proxy.calls()} == {REGION, MUMBAI}


@each_sweep
def test_a_denied_region_is_a_failed_target_and_gives_no_consent(settle, proxy, account):
    denial = proxy.inject(faults.DENY, **in_region(IRELAND))
    plan = settle.report(*account.command, "--regions=all", "--dry-run", code=4)
    denial.release()

    report = settle.report(*account.command, "--regions=all", "--plan=-", stdin=json.dumps(plan).encode(), code=1)

    assert plan.statuses("aws:region") == {IRELAND: "failed"}
    assert report["error"]["code"] == "FailedInPlan"
    assert IRELAND in report["error"]["message"]
    assert {target["status"] for target in report.targets() if target["region"] != IRELAND} == {"confirmed"}
    assert account.unswept() == {IRELAND}


@each_sweep
def test_a_plan_whose_every_region_was_denied_is_no_success(settle, proxy, account):
    command = (*account.command, f"--regions={IRELAND},{MUMBAI}")
    denial = proxy.inject(faults.DENY, "List*", "Describe*")
    plan = settle.report(*command, "--dry-run", code=4)
    denial.release()

    report = settle.report(*command, "--plan=-", stdin=json.dumps(plan).encode(), code=1)

    assert report["error"]["code"] == "FailedInPlan"
    assert proxy.writes() == []


@each_sweep
@pytest.mark.parametrize("slip", ["eu-west1", "eu-wset-1"])
def test_an_excluded_name_that_is_no_region_is_refused(settle, proxy, account, slip):
    assert slip in settle.usage_error(*account.command, "--regions=all", f"--exclude-regions={slip}", "--yes")
    assert proxy.writes() == []


def test_a_region_that_is_not_enabled_may_be_excluded(settle, account):
    report = settle.report(*EMR, "--regions=all", "--exclude-regions=me-south-1", "--yes")

    assert (report.warnings(), account.unswept()) == ([], set())


def test_a_launch_that_expires_after_the_plan_is_no_target(settle, emulator, aws):
    account = Account(emulator, aws, EC2)
    plan = settle.report(*EC2, "--regions=all", "--dry-run")
    account.add(IRELAND, "later")

    settle.report(*EC2, "--regions=all", "--plan=-", stdin=json.dumps(plan).encode())

    assert account.unswept() == {IRELAND}


def test_a_region_that_is_not_enabled_is_not_taken_for_empty(settle, proxy, account):
    proxy.inject(faults.error(400, "UnrecognizedClientException", "The token is invalid."), **in_region(IRELAND))

    report = settle.report(*EMR, BOTH, "--yes", code=4)

    assert "enabled" in report.target(IRELAND)["error"]["hint"]
    assert account.unswept() == {IRELAND, MUMBAI}


def test_a_region_that_never_answers_is_unconfirmed_and_the_others_are_planned(settle, proxy, account):
    proxy.inject(faults.RESET, **in_region(IRELAND))

    report = settle.report(*EMR, BOTH, "--dry-run", "--timeout=3", code=3)

    assert report.statuses("aws:region") == {IRELAND: "unconfirmed"}
    assert [target["region"] for target in report.targets("emr:cluster")] == [REGION]


def test_a_dead_region_does_not_use_up_a_short_timeout(settle, proxy, clusters):
    cluster = clusters.create()
    proxy.inject(faults.RESET, header="authorization: /eu-west-1/")

    report = settle.report("emr", "terminate", "--match-name=etl", "--regions=all", "--yes", "--timeout=6", code=3)

    assert report.statuses() == {cluster: "confirmed", "eu-west-1": "unconfirmed"}


def test_regions_are_searched_side_by_side_and_events_name_theirs(settle, proxy, account):
    searches = proxy.inject(faults.HOLD, "ListClusters")
    proxy.inject(faults.THROTTLE, "TerminateJobFlows", times=1, **in_region(MUMBAI))
    run = settle.start(*EMR, "--regions=all", "--yes", "--output=jsonl")
    searches.wait_held(3)
    searches.release()

    events = run.wait().expect(0).events

    def regions(kind):
        return {event["region"] for event in events if event["type"] == kind}

    assert {call.region for call in proxy.calls("ListClusters")[:3]} == {REGION, IRELAND, MUMBAI}
    assert regions("state") == regions("target") == {REGION, IRELAND, MUMBAI}
    assert regions("retry") == {MUMBAI}


def test_without_the_list_of_regions_nothing_counts_as_searched(settle, proxy, account):
    proxy.inject(faults.DENY, "DescribeRegions")

    [error] = settle.report(*EMR, "--regions=all", "--yes", code=4).errors()

    assert "ec2:DescribeRegions" in error["hint"]
    assert proxy.writes() == []


@each_sweep
def test_the_limit_counts_all_regions_together(settle, proxy, account):
    assert "--max-targets (2)" in settle.usage_error(*account.command, "--regions=all", "--max-targets=2", "--yes")
    assert proxy.writes() == []


def test_one_prompt_covers_all_regions(settle, account):
    with Terminal(settle, *EMR, BOTH) as terminal:
        terminal.wait_for(ACCOUNT, REGION, IRELAND, "[y/N]")
        terminal.type("y\n")
        terminal.wait().expect(0)

    assert account.unswept() == {MUMBAI}


def test_listed_regions_need_no_default_one(settle, account):
    settle.report(*EMR, f"--regions={IRELAND},{MUMBAI}", "--yes", env={"AWS_REGION": None})

    assert account.unswept() == {REGION}


@pytest.mark.parametrize(
    "arguments",
    [
        ("emr", "terminate", UNKNOWN_CLUSTER, BOTH),
        ("eks", "teardown", "shop", BOTH),
        ("ec2", "teardown", "build", BOTH),
        (*EMR, "--regions="),
        (*EMR, "--regions=EU West"),
        (*EMR, f"--regions=all,{IRELAND}"),
        (*EMR, f"--exclude-regions={IRELAND}"),
        (*EMR, f"--regions={IRELAND}", f"--exclude-regions={IRELAND}"),
    ],
    ids=" ".join,
)
def test_regions_that_make_no_sense_are_refused(settle, proxy, arguments):
    assert "regions" in settle.usage_error(*arguments, "--yes")
    assert proxy.calls() == []


@each_sweep
def test_a_denied_regions_hint_says_how_to_leave_it_out(settle, proxy, account):
    proxy.inject(faults.DENY, **in_region(IRELAND))

    plan = settle.report(*account.command, BOTH, "--dry-run", code=4)

    assert f"--exclude-regions {IRELAND}" in plan.target(IRELAND)["error"]["hint"]
