"""examples/janitor.sh, over two regions."""

import os
import re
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
    env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary.md")

    def run(*arguments):
        with closing(Run([str(ROOT / "examples/janitor.sh"), *arguments], env, tmp_path)) as script:
            return script.wait()

    return run


def listed(folder, heading, region):
    """The ids that the job's summary has under `heading`."""
    sections = re.findall(rf"\*\*{heading}\*\*\n\n(.*?)\n\n", (folder / "summary.md").read_text(), re.DOTALL)
    return set(re.findall(rf"^- \w+ `\S+` `(\S+)`.* in {region.name}\b", "\n".join(sections), re.MULTILINE))


def test_what_the_summary_shows_goes_and_nothing_else(janitor, regions, proxy, tmp_path):
    log = janitor("plan").expect(0).stdout

    assert proxy.writes() == []
    for region in regions:
        assert listed(tmp_path, "Would change", region) & (region.litter | region.spared) == region.litter
        assert all(each in log for each in region.litter)
        region.spared |= {region.cluster(), region.application(), *region.launch("late", "2020")}
        region.spared.add(region.preview("pr-late"))

    janitor("apply").expect(0)

    assert "123456789012" in (tmp_path / "summary.md").read_text()
    for region in regions:
        assert listed(tmp_path, "Changed", region) >= region.litter
        assert region.running() == region.spared


def test_a_denied_region_and_a_refused_sweep_do_not_stop_the_rest(janitor, regions, proxy, tmp_path):
    home, ireland = regions
    proxy.inject(faults.DENY, header=f"authorization: /{IRELAND}/")
    too_many_previews = {"pr-1", *(home.preview(f"pr-1{number}") for number in range(5))}

    result = janitor().expect(1)

    assert f"`aws:region` `{IRELAND}`" in (tmp_path / "summary.md").read_text()
    assert "--max-targets" in result.stderr
    assert home.running() == home.spared | too_many_previews
    assert ireland.running() == ireland.litter | ireland.spared


def test_a_night_with_nothing_to_do_succeeds(janitor, tmp_path):
    janitor().expect(0)

    verdicts = re.findall(r"^### settle .*: (\w+)", (tmp_path / "summary.md").read_text(), re.MULTILINE)
    assert verdicts == ["plan"] * 4 + ["confirmed"] * 4


@pytest.mark.parametrize(("argument", "code", "advice"), [("apply", 1, "there is no plan"), ("--dry-run", 2, "usage")])
def test_nothing_is_called_without_a_plan_or_with_a_wrong_argument(janitor, proxy, argument, code, advice):
    assert advice in janitor(argument).expect(code).stderr
    assert proxy.calls() == []
