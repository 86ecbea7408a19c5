"""One job for each command, beside things that it must leave alone, and the truth about it."""

from abc import ABC, abstractmethod

from support.aws import Aws
from support.ec2 import Network
from support.eks import Cluster, Leftovers, inventory
from support.emr import Clusters
from support.emr_serverless import APPLICATION, Applications
from support.emulator import Emulator
from support.proxy import Call
from support.restores import begin_upload, exists, files_in, fill, markers, put_in_parts
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_tree
from support.settle import Report, Settle


class Scene(ABC):
    command: str
    arguments: list[str]
    main_call: str  # The call that does the job.
    main_kind: str  # The kind of target that it is about.
    writes = True  # Whether that call changes anything in AWS.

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
    main_call, main_kind = "TerminateJobFlows", "emr:cluster"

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


class EmrServerlessScene(Scene):
    main_call, main_kind = "StopApplication", APPLICATION

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._applications = Applications(emulator)
        self._named = {self._applications.create(busy=busy) for busy in (False, False, True)}
        self._bystander = self._applications.create(busy=True)
        self.arguments = [*self.command.split(), *sorted(self._named), "--cancel-jobs"]

    @abstractmethod
    def _ended(self) -> set[str]: ...

    def reached(self) -> set[str]:
        jobs = {job: state for each in self._named for job, state in self._applications.jobs(each).items()}
        cancelled = {job for job, state in jobs.items() if state == "CANCELLED"}
        return self._ended() | cancelled

    def touched(self) -> set[str]:
        return {application for application in self._named if self._applications.state(application) != "STARTED"}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report, APPLICATION) == self._ended() == self._named
        assert self._applications.states()[self._bystander] == "STARTED"
        assert list(self._applications.jobs(self._bystander).values()) == ["RUNNING"]


class EmrServerlessStop(EmrServerlessScene):
    command = "emr-serverless stop"

    def _ended(self) -> set[str]:
        return {application for application, state in self._applications.states().items() if state == "STOPPED"}


class EmrServerlessDelete(EmrServerlessScene):
    command = "emr-serverless delete"

    def _ended(self) -> set[str]:
        return self._named - set(self._applications.states())


class S3Put(Scene):
    """A tree with new keys, a key with other content, a key that is up to date, and a file that goes in parts."""

    command = "s3 put"
    main_call, main_kind = "PutObject", "s3:object"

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


class S3Reading(Scene):
    """A prefix with small objects and one in parts, and a folder to compare it with."""

    main_call, main_kind = "GetObject", "s3:object"
    writes = False

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._bucket = Bucket(Aws(emulator.endpoint))
        self._folder = settle.folder / self._bucket.name
        small, parts = numbered_files(12) | {"stale": b"new", "current": b"same"}, [content(PART), b"end"]
        fill(self._bucket, small, "site/")
        put_in_parts(self._bucket, "site/large", parts)
        self._bucket.put("site-old/bystander", b"not ours")
        self._objects = small | {"large": b"".join(parts)}

    def _url(self, name: str) -> str:
        return self._bucket.url(f"site/{name}")

    def reached(self) -> set[str]:
        return {self._url(name) for name, data in files_in(self._folder).items() if self._objects.get(name) == data}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report) == self.reached() == set(map(self._url, self._objects))
        assert (self._bucket.versions(), markers(self._bucket)) == (len(self._objects) + 1, [])


class S3Get(S3Reading):
    command = "s3 get"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        self._before = {"stale": b"old", "current": b"same", "bystander": b"not ours"}
        write_tree(self._folder, self._before)
        self.arguments = ["s3", "get", self._url(""), str(self._folder), "--recursive", SMALL_PARTS]

    def touched(self) -> set[str]:
        return self.reached() - {self._url("current")}

    def check_true(self, report: Report) -> None:
        super().check_true(report)
        files = files_in(self._folder)
        for name in self._before | self._objects:
            assert files.get(name) in (self._before.get(name), self._objects.get(name, b"")), f"{name} is not whole"

    def check_finished(self, report: Report) -> None:
        super().check_finished(report)
        assert sorted(files_in(self._folder)) == sorted(self._before | self._objects)
        assert (self._folder / "bystander").read_bytes() == self._before["bystander"]


class S3Verify(S3Reading):
    """It reads every object, so a reply that breaks must not pass for a difference."""

    command = "s3 verify"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        write_tree(self._folder, self._objects)
        self.arguments = ["s3", "verify", str(self._folder), self._url(""), "--download"]

    def touched(self) -> set[str]:
        return set()


class S3Deletion(Scene):
    main_call = "DeleteObjects"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        self._aws = Aws(emulator.endpoint)
        self._bucket = Bucket(self._aws)
        self._objects = numbered_files(12)
        fill(self._bucket, self._objects, "pr-4/")


class S3Rm(S3Deletion):
    """A folder in a bucket that keeps versions, where a deletion that is made twice leaves two markers."""

    command = "s3 rm"
    main_kind = "s3:prefix"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        self._bystanders = {"pr-4": b"an object", "pr-42/index.html": b"a neighbour"}
        fill(self._bucket, self._bystanders)
        self._url = self._bucket.url("pr-4/")
        self.arguments = ["s3", "rm", self._url, "--recursive", "--yes"]

    def reached(self) -> set[str]:
        return set() if self._bucket.keys("pr-4/") else {self._url}

    def touched(self) -> set[str]:
        return {self._url} if markers(self._bucket) else set()

    def check_finished(self, report: Report) -> None:
        assert confirmed(report) == {self._url}
        assert self._bucket.contents() == self._bystanders
        assert markers(self._bucket) == [f"pr-4/{name}" for name in self._objects]
        assert self._bucket.versions("pr-4/") == len(self._objects)


class S3Rb(S3Deletion):
    """A bucket with versions, a delete marker and an unfinished upload."""

    command = "s3 rb"
    main_kind = "s3:bucket"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        self._bucket.delete(f"pr-4/{min(self._objects)}")
        begin_upload(self._bucket, "unfinished")
        self._bystander = Bucket(self._aws)
        fill(self._bystander, self._objects)
        self._url = f"s3://{self._bucket.name}"
        self.arguments = ["s3", "rb", self._url, "--force", "--all-versions", "--yes"]

    def reached(self) -> set[str]:
        return set() if exists(self._bucket) else {self._url}

    def touched(self) -> set[str]:
        is_whole = exists(self._bucket) and self._bucket.versions() == len(self._objects) and self._bucket.uploads()
        return set() if is_whole else {self._url}

    def check_finished(self, report: Report) -> None:
        assert confirmed(report) == self.reached() == {self._url}
        assert self._bystander.contents() == self._objects


class EksTeardown(Scene):
    command = "eks teardown"
    main_call, main_kind = "DeleteNodegroup", "eks:nodegroup"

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
    main_call = "CreateFleet"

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
    main_call = "TerminateInstances"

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


class Ec2Run(Ec2Scene):
    """Each run launches anew, and the first signal starts its teardown."""

    command = "ec2 run"
    main_call = "CreateFleet"

    def __init__(self, emulator: Emulator, settle: Settle) -> None:
        super().__init__(emulator, settle)
        self._log = settle.folder / "ran-on"
        self._log.touch()
        program = ["sh", "-c", 'echo "$SETTLE_INSTANCE_IDS" >> "$0"', str(self._log)]
        self.arguments = ["ec2", "run", *self.arguments[2:], "--grace=1", "--", *program]

    def ran_on(self) -> list[set[str]]:
        """The instances that the command was given, each time that it ran."""
        return [set(line.split()) for line in self._log.read_text().splitlines()]

    def left(self) -> set[str]:
        return set(self._network.everything()) - {self._bystander}

    def reached(self) -> set[str]:
        return self.touched() - self.left()

    def check_true(self, report: Report) -> None:
        """A template or a group that is gone leaves no id to compare with."""
        assert "failed" not in report.statuses().values(), report
        assert not confirmed(report) & self.left()
        assert confirmed(report, self.main_kind) <= self.reached()

    def touched(self) -> set[str]:
        return {instance["InstanceId"] for instance in self._network.instances()} - {self._bystander}

    def check_finished(self, report: Report) -> None:
        [instances] = self.ran_on()
        assert instances == confirmed(report, self.main_kind) and len(instances) == self.COUNT
        assert report["command_exit_code"] == 0
        assert (self.left(), self._network.live()) == (set(), {self._bystander: "running"})


# Those that a signal ends at once, and whose rerun changes nothing: all but `ec2 run`.
SCENES: list[type[Scene]] = [
    EmrTerminate,
    EmrServerlessStop,
    EmrServerlessDelete,
    S3Put,
    S3Get,
    S3Verify,
    S3Rm,
    S3Rb,
    EksTeardown,
    Ec2Launch,
    Ec2Teardown,
]
