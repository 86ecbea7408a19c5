"""The accounts in which the release made its plans, and how to fit a recorded plan to a new staging of its account.

A world must keep its resources, as its plan cannot be made again. That is why none uses `Cluster.live_in`, which grows.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

from released import stage
from support.aws import Aws
from support.bill import Eksctl, Gateways, Zone, host_of, whole_inventory
from support.ec2 import Network
from support.eks import Cluster, Leftovers, inventory, owned_by
from support.emr import Clusters
from support.emr_serverless import Applications
from support.emulator import Emulator
from support.proxy import Proxy
from support.s3 import Bucket, write_tree
from support.sealed import REGION
from support.settle import Json, Settle

State = Mapping[str, object]
Times = dict[str, datetime]  # When each resource was made, by its id.
# Service, listing, and a JMESPath expression for each resource's id and time.
CREATION_TIMES = [
    ("ec2", "describe_instances", "Reservations[].Instances[].[InstanceId, LaunchTime]"),
    ("ec2", "describe_launch_templates", "LaunchTemplates[].[LaunchTemplateId, CreateTime]"),
    ("ec2", "describe_volumes", "Volumes[].[VolumeId, CreateTime]"),
    ("autoscaling", "describe_auto_scaling_groups", "AutoScalingGroups[].[AutoScalingGroupName, CreatedTime]"),
    ("elb", "describe_load_balancers", "LoadBalancerDescriptions[].[LoadBalancerName, CreatedTime]"),
    ("elbv2", "describe_load_balancers", "LoadBalancers[].[LoadBalancerArn, CreatedTime]"),
    ("iam", "list_instance_profiles", "InstanceProfiles[].[InstanceProfileName, CreateDate]"),
    ("cloudformation", "describe_stacks", "Stacks[].[StackId, CreationTime]"),
]
WAITS = (
    "emr_termination serverless_stop serverless_cancel eks_deletion elb_release ec2_shutdown nat_deletion"
    " stack_deletion"
)


@dataclass
class World:
    command: str
    ids: list[str]  # Those that differ from one staging to the next, in a fixed order.
    look: Callable[[], State]  # Through the second client.
    goal: State  # What `look` shows once the plan has been applied.
    times: Times
    # Adds something that the command would take but the plan lacks.
    add_latecomer: Callable[[], object] | None = None


@dataclass
class Site:
    emulator: Emulator
    settle: Settle
    proxy: Proxy

    def __post_init__(self) -> None:
        self.aws = Aws(self.emulator.endpoint)
        self.emulator.configure(**{f"{wait}_seconds": 0 for wait in WAITS.split()})

    def search(self, service: str, listing: str, expression: str, region: str = REGION, **arguments: str) -> list[Any]:
        return list(self.aws.client(service, region).get_paginator(listing).paginate(**arguments).search(expression))

    def times(self) -> Times:
        """Of what a teardown finds."""
        times = dict(row for listing in CREATION_TIMES for row in self.search(*listing))
        for name in self.search("eks", "list_clusters", "clusters"):
            times[name] = self.aws.eks.describe_cluster(name=name)["cluster"]["createdAt"]
            for group in self.search("eks", "list_nodegroups", "nodegroups", clusterName=name):
                described = self.aws.eks.describe_nodegroup(clusterName=name, nodegroupName=group)
                times[f"{name}/{group}"] = described["nodegroup"]["createdAt"]
        return times

    def interfaces(self, network: Network) -> list[str]:
        """Some are made by the emulator, for a control plane or a load balancer."""
        in_network = f"NetworkInterfaces[?VpcId=='{network.vpc}'].NetworkInterfaceId"
        return self.search("ec2", "describe_network_interfaces", in_network)


def emr_terminate(site: Site) -> World:
    here, there = Clusters(site.emulator), Clusters(site.emulator, "eu-west-1")
    taken = [here.create(), there.create()]
    spared = [here.create(protected=True), here.create(busy=True), here.create("adhoc")]

    def look() -> State:
        return here.states() | there.states()

    command = "emr terminate --match-name=etl --skip-protected --regions=us-east-1,eu-west-1"
    goal = {**look(), **dict.fromkeys(taken, "TERMINATED")}
    timeline = ("emr", "list_clusters", "Clusters[].[Id, Status.Timeline.CreationDateTime]")
    times = dict(site.search(*timeline) + site.search(*timeline, "eu-west-1"))
    return World(command, taken + spared, look, goal, times, here.create)


def emr_serverless(verb: str, site: Site) -> World:
    applications = Applications(site.emulator)
    idle, busy, spared = applications.create(), applications.create(), applications.create("adhoc", busy=True)
    job = applications.submit(busy)

    def look() -> State:
        states = applications.states()
        return states | {run: state for each in states for run, state in applications.jobs(each).items()}

    goal = {spared: "STARTED", **applications.jobs(spared)}
    if verb == "stop":
        goal |= {idle: "STOPPED", busy: "STOPPED", job: "CANCELLED"}
    command = f"emr-serverless {verb} --match-name=etl --cancel-jobs"
    times = dict(site.search("emr-serverless", "list_applications", "applications[].[id, createdAt]"))
    times.update(site.search("emr-serverless", "list_job_runs", "jobRuns[].[id, createdAt]", applicationId=busy))
    return World(command, [idle, busy, job], look, goal, times, applications.create)


def eks_by_name(site: Site) -> World:
    """One of each kind that lives in a cluster. The log group is kept."""
    network = Network(site.aws)
    neighbour = Leftovers(site.emulator, network, "shop-2")
    neighbour.interface([neighbour.security_group()])
    neighbour.volume()
    Leftovers(site.emulator, network).log_group()
    goal = inventory(site.aws)
    shop = Cluster(site.emulator, network)
    shop.capability()
    shop.nodegroup()
    shop.fargate_profile()
    shop.interface([shop.group])
    group, target = shop.security_group(owned_by(shop.name)), shop.target_group()
    shop.allow(shop.group, group)
    ids = [network.vpc, shop.group, group, target, shop.balancer([group], target), shop.classic_balancer([group])]
    ids += [shop.instance([shop.group]), shop.volume(), shop.oidc_provider()]
    ids += [shop.launch_template(), shop.instance_profile(), scaling := shop.scaling_group([shop.group])]
    [workers] = site.aws.autoscaling.describe_auto_scaling_groups(AutoScalingGroupNames=[scaling])["AutoScalingGroups"]
    ids += [instance["InstanceId"] for instance in workers["Instances"]]
    command = "eks teardown shop --skip-kubernetes --delete-volumes"
    return World(command, ids + site.interfaces(network), partial(inventory, site.aws), goal, site.times())


def eks_by_selectors(site: Site) -> World:
    network = Network(site.aws)
    Cluster(site.emulator, network, "pr-2", {"env": "ci", "keep": ""})
    goal = inventory(site.aws)
    cluster = Cluster(site.emulator, network, "pr-1", {"env": "ci"})
    return World(
        "eks teardown --skip-kubernetes --match-name=pr-* --match-tag=env=ci --exclude-tag=keep",
        [network.vpc, cluster.group, cluster.security_group(), *site.interfaces(network)],
        partial(inventory, site.aws),
        goal,
        site.times(),
        lambda: Cluster(site.emulator, network, "pr-3", {"env": "ci"}),
    )


def eks_with_network(by_stacks: bool, site: Site) -> World:
    """Its network goes with eksctl's stacks or by --delete-vpc, and its DNS records go too."""
    other, zone = Network(site.aws), Zone(site.aws)
    Eksctl(site.emulator, Cluster(site.emulator, other, "shop-2"), Gateways(site.aws, other))
    zone.record("mail", "CNAME", "mail.example.org")

    def look() -> State:
        return whole_inventory(site.aws) | {f"{name} {kind}": "" for name, kind, _ in zone.records()}

    goal, network = look(), Network(site.aws)
    shop, gateways = Cluster(site.emulator, network), Gateways(site.aws, network)
    balancer = shop.balancer()
    host = host_of(site.aws, balancer)
    zone.alias("www", host)
    zone.claim("a-www")
    ids = [zone.id, shop.group, balancer, host, network.vpc, *network.subnets, *gateways.tables]
    ids += [gateways.internet, gateways.nat, gateways.address, gateways.public_ip, gateways.endpoint()]
    ids += [group["GroupId"] for group in network.groups() if group["GroupName"] == "guardduty-data"]
    if by_stacks:
        stacks = Eksctl(site.emulator, shop, gateways)
        ids += [stacks.cluster, stacks.nodes]
    flag = "--delete-stacks" if by_stacks else f"--delete-vpc={network.vpc}"
    command = f"eks teardown shop --skip-kubernetes --delete-dns={zone.name} {flag}"
    return World(command, ids + site.interfaces(network), look, goal, site.times())


def ec2_teardown(selector: str, site: Site) -> World:
    network, launches = stage.launch_site(site.emulator, site.settle), stage.recorded("launches")
    stage.replay_launch(site.emulator, site.proxy, launches["plain"])
    goal = inventory(site.aws)
    stage.replay_launch(site.emulator, site.proxy, launches["full"])
    command, ids = f"ec2 teardown {selector} --grace=0", [network.vpc, *launches["full"]["made"]]
    return World(command, ids, partial(inventory, site.aws), goal, site.times())


def s3_put(site: Site) -> World:
    bucket = Bucket(site.aws)
    files = {"new": b"new", "changed": b"new", "same": b"same"}
    write_tree(site.settle.folder / "site", files)
    for key, data in {"site/changed": b"old", "site/same": b"same", "site/stale": b"old", "other": b"other"}.items():
        bucket.put(key, data)

    goal = {"other": b"other"} | {f"site/{name}": data for name, data in files.items()}
    command = f"s3 put site {bucket.url('site/')} --recursive --delete"
    times = {bucket.url(entry["Key"]): entry["LastModified"] for entry in bucket.listing()}
    return World(command, [bucket.name], bucket.contents, goal, times, lambda: bucket.put("site/late", b"late"))


def ec2_launch(site: Site) -> World:
    network = stage.launch_site(site.emulator, site.settle)
    command = " ".join([*network.launch("build"), "--count=2", "--temporary-security-group"])
    return World(command, [network.vpc], dict, {}, {})


TAKE_A_PLAN: dict[str, Callable[[Site], World]] = {
    "emr-terminate": emr_terminate,
    "emr-serverless-stop": partial(emr_serverless, "stop"),
    "emr-serverless-delete": partial(emr_serverless, "delete"),
    "eks-teardown": eks_by_name,
    "eks-teardown-selectors": eks_by_selectors,
    "eks-teardown-stacks": partial(eks_with_network, True),
    "eks-teardown-vpc": partial(eks_with_network, False),
    "ec2-teardown": partial(ec2_teardown, "full"),
    "ec2-teardown-expired": partial(ec2_teardown, "--expired"),
    "s3-put": s3_put,
}
WORLDS = TAKE_A_PLAN | {"ec2-launch": ec2_launch}


def fitted(recording: Json, world: World) -> Json:
    """The recorded command and report, changed only in what the emulator chooses: ids and times of creation."""
    renamed = dict(zip(recording["ids"], world.ids, strict=True))
    any_id = "|".join(map(re.escape, sorted(renamed, key=len, reverse=True)))
    fitting: Json = json.loads(re.sub(any_id, lambda found: renamed[found[0]], json.dumps(recording)))
    for target in fitting["report"]["targets"]:
        if target["evidence"].get("created"):
            target["evidence"]["created"] = f"{world.times[target['id']].astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    return fitting
