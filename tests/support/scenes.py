"""One job for each command, beside things that it must leave alone, and the truth about it."""

from abc import ABC, abstractmethod

from support.aws import Aws
from support.ec2 import Network
from support.eks import Cluster, Leftovers, inventory
from support.emr import Clusters
from support.emr_serverless import APPLICATION, DELETE, Applications
from support.emulator import Emulator
from support.proxy import Call
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_tree
from support.settle import Report, Settle


class Scene(ABC):
    command: str
    arguments: list[str]
    main_write: str  # The call that does the job.
    main_kind: str  # The kind of target that it changes.

    @abstractmethod
    def __init__(self, emulator: Emulator, settle: Settle) -> None: ...

    @abstractmethod
    def reached(self) -> set[str]:
        """The ids of the targets whose goal holds."""

    @abstractmethod
    def touched(self) -> set[str]:
        """The ids of the targets that a write has changed."""

    @abstractmethod
    def check_finished(self, report: Report) -> None:
        """The whole job is done, once, and nothing else was changed."""

    def check_true(self, report: Report) -> None:
        """For the first run, however it ended: nothing failed, and the report claims nothing that is not so."""
        reached, touched = self.reached(), self.touched()
        for target in report.targets():
            assert target["status"] != "failed", target
            assert target["status"] != "confirmed" or target["id"] in reached, target
            if target["kind"] == self.main_kind and target["changed"] is not None:
                assert target["changed"] == (target["id"] in touched), target


def confirmed(report: Report, kind: str | None = None) -> set[str]:
    return {target["id"] for target in report.targets(kind) if target["status"] == "confirmed"}


class EmrTerminate(Scene):
    command = "emr terminate"
    main_write, main_kind = "TerminateJobFlows", "emr:cluster"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._clusters = Clusters(emulator)
        self._named = {self._clusters.create() for _ in range(12)}
        self._bystander = self._clusters.create()
        self.arguments = ["emr", "terminate", *sorted(self._named)]

    def reached(self) -> set[str]:
        return {cluster for cluster in self._named if self._clusters.state(cluster) == "TERMINATED"}

    def touched(self) -> set[str]:
        return {cluster for cluster in self._named if self._clusters.state(cluster) != "WAITING"}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report) == self.reached() == self._named
        assert self._clusters.state(self._bystander) == "WAITING"


class EmrServerlessDelete(Scene):
    """It stands for `stop` too, which is its first half."""

    command = "emr-serverless delete"
    main_write, main_kind = "StopApplication", APPLICATION

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._applications = Applications(emulator)
        self._named = {self._applications.create(busy=busy) for busy in (False, False, True)}
        self._bystander = self._applications.create(busy=True)
        self.arguments = [*DELETE, *sorted(self._named), "--cancel-jobs"]

    def reached(self) -> set[str]:
        jobs = {job: state for each in self._named for job, state in self._applications.jobs(each).items()}
        cancelled = {job for job, state in jobs.items() if state == "CANCELLED"}
        return self._named - set(self._applications.states()) | cancelled

    def touched(self) -> set[str]:
        return {application for application in self._named if self._applications.state(application) != "STARTED"}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report, APPLICATION) == self._named
        assert self._applications.states() == {self._bystander: "STARTED"}
        assert list(self._applications.jobs(self._bystander).values()) == ["RUNNING"]


class S3Put(Scene):
    """A tree with new keys, a key with other content, a key that is up to date, and a file that goes in parts."""

    command = "s3 put"
    main_write, main_kind = "PutObject", "s3:object"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        emulator.configure(s3_keeps_multipart_crc=True)
        self._bucket = Bucket(Aws(emulator.endpoint))
        self._files = numbered_files(12) | {"stale": b"new", "current": b"same", "large": content(PART + 1)}
        self._before = {"stale": b"old", "current": b"same", "bystander": b"not ours"}
        for key, data in self._before.items():
            self._bucket.put(key, data)
        tree = write_tree(settle.folder / "tree", self._files)
        self.arguments = ["s3", "put", str(tree), self._bucket.url(), "--recursive", SMALL_PARTS]

    def _holding(self, wanted: dict[str, bytes]) -> set[str]:
        return {self._bucket.url(key) for key, data in self._bucket.contents().items() if wanted.get(key) == data}

    def reached(self) -> set[str]:
        return self._holding(self._files)

    def touched(self) -> set[str]:
        return self.reached() - {self._bucket.url("current")}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report) == set(map(self._bucket.url, self._files))
        assert self._holding(self._before | self._files) == confirmed(report) | {self._bucket.url("bystander")}
        assert self._bucket.versions() == len(self._before) + len(self._files) - 1, "a key was written twice"


class EksTeardown(Scene):
    command = "eks teardown"
    main_write, main_kind = "DeleteNodegroup", "eks:nodegroup"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._aws = Aws(emulator.endpoint)
        network = Network(self._aws)
        neighbour = Leftovers(emulator, network, "shop-2")
        neighbour.interface([neighbour.security_group()])
        self._before = inventory(self._aws)
        self._cluster = cluster = Cluster(emulator, network)
        self._nodegroup = cluster.nodegroup()
        cluster.fargate_profile()
        self._named_group = group = cluster.security_group()
        cluster.allow(cluster.group, group)
        cluster.balancer([group], cluster.target_group())
        cluster.instance([cluster.group])
        cluster.interface([group])
        self._made = set(inventory(self._aws)) - set(self._before)
        self.arguments = list(cluster.teardown)

    def reached(self) -> set[str]:
        found, holder = inventory(self._aws), self._cluster.group
        is_revoked = self._named_group not in found.get(holder, "")
        rules = {f"{holder}/ingress/tcp/443/{self._named_group}"} if is_revoked else set()
        return self._made - set(found) | rules

    def touched(self) -> set[str]:
        try:
            group = self._aws.eks.describe_nodegroup(clusterName=self._cluster.name, nodegroupName="web")
        except self._aws.eks.exceptions.ResourceNotFoundException:
            return {self._nodegroup}
        return {self._nodegroup} if group["nodegroup"]["status"] == "DELETING" else set()

    def check_finished(self, report: Report) -> None:
        assert inventory(self._aws) == self._before
        assert self._cluster.name in confirmed(report)


class Ec2Scene(Scene):
    main_kind = "ec2:instance"
    COUNT = 3

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._network = Network(Aws(emulator.endpoint))
        neighbour = Leftovers(emulator, self._network)
        self._bystander = neighbour.instance(tags={"settle:launch": "build-2"})
        self.arguments = [*self._network.launch("build"), f"--count={self.COUNT}", "--temporary-security-group"]


class Ec2Launch(Ec2Scene):
    command = "ec2 launch"
    main_write = "CreateFleet"

    def is_proof(self, write: Call) -> bool:
        return self._network.is_proof(write, self.arguments[2])

    def reached(self) -> set[str]:
        starting = {instance for instance, state in self._network.live().items() if state != "running"}
        return set(self._network.everything()) - starting - {self._bystander}

    def touched(self) -> set[str]:
        return {instance["InstanceId"] for instance in self._network.instances()} - {self._bystander}

    def check_finished(self, report: Report) -> None:
        instances = confirmed(report, self.main_kind)
        assert self.touched() == instances and len(instances) == self.COUNT
        assert self._network.live() == dict.fromkeys(instances | {self._bystander}, "running")
        assert len(self._network.templates()) == len(self._network.groups()) == 1


class Ec2Teardown(Ec2Scene):
    command = "ec2 teardown"
    main_write = "TerminateInstances"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        settle.report(*self.arguments)
        self._made = set(self._network.everything()) - {self._bystander}
        self.arguments = ["ec2", "teardown", "build", "--grace=0"]

    def reached(self) -> set[str]:
        return self._made - set(self._network.everything())

    def touched(self) -> set[str]:
        return self._made - {instance for instance, state in self._network.live().items() if state == "running"}

    def check_finished(self, report: Report) -> None:
        assert self._network.everything() == [self._bystander]
        assert self._network.live() == {self._bystander: "running"}


SCENES: list[type[Scene]] = [EmrTerminate, EmrServerlessDelete, S3Put, EksTeardown, Ec2Launch, Ec2Teardown]
