"""examples/janitor.sh, with the real jq."""

import os
from contextlib import closing

import pytest

from support import faults
from support.aws import Aws
from support.eks import ROLE, tag_list
from support.emr import Clusters
from support.emr_serverless import Applications
from support.sealed import REGION, ROOT
from support.settle import Run

IRELAND = "eu-west-1"
HOUR, DAY = 3600, 86400
KEEP, PREVIEW = {"keep": "yes"}, {"env": "preview"}


class Region:
    """Holds one thing for each sweep in `litter`, and in `spared` what differs from those in a single way."""

    def __init__(self, emulator, name):
        self.name, self._emulator = name, emulator
        aws = Aws(emulator.endpoint)
        self._ec2, self._eks = aws.client("ec2", name), aws.client("eks", name)
        self._clusters, self._applications = Clusters(emulator, name), Applications(emulator, name)
        self.litter = {self.cluster(), self.application(), *self.launch("old", "2020"), self.preview("pr-1")}
        self.spared = {
            self.cluster(idle=HOUR),
            self.cluster(tags=KEEP),
            self.cluster(protected=True),
            self.cluster(busy=True),
            self.application(last_job=HOUR),
            self.application(tags=KEEP),
            self.application(busy=True),
            *self.launch("current", "2999"),
            *self.launch("lasting", None),
            self.preview("pr-2", age=DAY),
            self.preview("pr-3", tags=PREVIEW | KEEP),
            self.preview("pr-4", tags={"env": "prod"}),
        }
        emulator.control("ec2_age_templates", seconds=DAY, region=name)

    def cluster(self, idle=DAY, busy=False, **options):
        cluster = self._clusters.create(**options)
        self._emulator.control("emr_history", cluster_id=cluster, region=self.name, ready=idle)
        if busy:
            self._clusters.add_step(cluster)
        return cluster

    def application(self, last_job=DAY, **options):
        application = self._applications.create(age_seconds=2 * DAY, **options)
        self._applications.submit(application, "SUCCESS", age_seconds=last_job)
        return application

    def launch(self, name, year):
        """The ids of its template and its instance."""
        tags = tag_list({"settle:launch": name} | ({"settle:expires": f"{year}-01-31T13:00:00Z"} if year else {}))
        template = self._ec2.create_launch_template(
            LaunchTemplateName=f"settle-launch-{name}",
            LaunchTemplateData={"InstanceType": "m5.large"},
            TagSpecifications=[{"ResourceType": "launch-template", "Tags": tags}],
        )
        started = self._ec2.run_instances(
            ImageId=self._ec2.register_image(Name=name, RootDeviceName="/dev/sda1")["ImageId"],
            MinCount=1,
            MaxCount=1,
            TagSpecifications=[{"ResourceType": "instance", "Tags": tags}],
        )
        return template["LaunchTemplate"]["LaunchTemplateId"], started["Instances"][0]["InstanceId"]

    def preview(self, name, age=8 * DAY, tags=PREVIEW):
        network = {"subnetIds": [self._ec2.describe_subnets()["Subnets"][0]["SubnetId"]]}
        self._eks.create_cluster(name=name, roleArn=ROLE, resourcesVpcConfig=network, tags=tags)
        self._emulator.control("eks_age", name=name, seconds=age, region=self.name)
        return name

    def running(self):
        states = self._clusters.states() | self._applications.states()
        for reservation in self._ec2.describe_instances()["Reservations"]:
            states |= {each["InstanceId"]: each["State"]["Name"] for each in reservation["Instances"]}
        return {
            *(each for each, state in states.items() if state.upper() not in ("TERMINATED", "STOPPED")),
            *(each["LaunchTemplateId"] for each in self._ec2.describe_launch_templates()["LaunchTemplates"]),
            *self._eks.list_clusters()["clusters"],
        }


@pytest.fixture
def regions(emulator):
    delays = ("emr_termination", "serverless_stop", "ec2_pending", "ec2_shutdown", "eks_deletion")
    emulator.configure(**{f"{delay}_seconds": 0 for delay in delays})
    return Region(emulator, REGION), Region(emulator, IRELAND)


@pytest.fixture
def janitor(settle, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/settle").symlink_to(settle.binary)
    env = settle.env | {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{settle.env['PATH']}"}

    def run(*arguments):
        with closing(Run([str(ROOT / "examples/janitor.sh"), *arguments], env, tmp_path)) as script:
            return script.wait()

    return run


def planned(summary, region):
    rows = [line.split("\t") for line in summary.splitlines()]
    return {row[4] for row in rows if row[0] == "planned" and row[2] == region.name}


def test_what_the_summary_shows_goes_and_nothing_else(janitor, regions, proxy):
    summary = janitor("plan").expect(0).stdout

    assert proxy.writes() == []
    for region in regions:
        assert planned(summary, region) & (region.litter | region.spared) == region.litter
        region.spared |= {region.cluster(), region.application(), *region.launch("late", "2020")}
        region.spared.add(region.preview("pr-late"))

    outcome = janitor("apply").expect(0).stdout

    assert "emr-serverless stop: confirmed, 2 changed" in outcome.splitlines()
    for region in regions:
        assert region.running() == region.spared


def test_a_denied_region_and_a_refused_sweep_do_not_stop_the_rest(janitor, regions, proxy):
    home, ireland = regions
    proxy.inject(faults.DENY, header=f"authorization: /{IRELAND}/")
    too_many_previews = {"pr-1", *(home.preview(f"pr-1{number}") for number in range(5))}

    result = janitor().expect(1)

    assert f"{IRELAND}\taws:region" in result.stdout
    assert "--max-targets" in result.stderr
    assert home.running() == home.spared | too_many_previews
    assert ireland.running() == ireland.litter | ireland.spared


def test_a_night_with_nothing_to_do_succeeds(janitor):
    outcomes = janitor().expect(0).stdout.splitlines()

    assert [outcome.partition(": ")[2] for outcome in outcomes] == ["confirmed, 0 changed"] * 4


@pytest.mark.parametrize(("argument", "code", "advice"), [("apply", 1, "there is no plan"), ("--dry-run", 2, "usage")])
def test_nothing_is_called_without_a_plan_or_with_a_wrong_argument(janitor, proxy, argument, code, advice):
    assert advice in janitor(argument).expect(code).stderr
    assert proxy.calls() == []
