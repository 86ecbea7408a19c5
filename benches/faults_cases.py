"""The faults that every tool meets, and how a second client finds out what came of a run."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from faults_clients import Client, Command, Place
from quotas import enforce_emr_quotas

from support import faults
from support.aws import Aws
from support.emr import Clusters
from support.emulator import Emulator
from support.proxy import Proxy, Rule
from support.s3 import MIB, Bucket, content, numbered_files, write_tree
from support.sealed import Endpoint

OUTAGE_SECONDS = 20
LAG_SECONDS = 5
TERMINATION_SECONDS = 5
RIVAL = b"another writer's bytes"


@dataclass(frozen=True)
class Source:
    path: Path
    files: dict[str, bytes]


class Sources:
    def __init__(self, folder: Path) -> None:
        def single(name: str, size: int) -> Source:
            files = {name: content(size)}
            return Source(write_tree(folder, files) / name, files)

        self.small = single("small", 4096)
        # rclone, the last to do so, uses parts from 200 MiB.
        self.large = single("large", 201 * MIB)
        tree = numbered_files(100, size=4096)
        self.tree = Source(write_tree(folder / "tree", tree), tree)


@dataclass(frozen=True)
class Truth:
    held_at_exit: bool
    holds_in_the_end: bool  # Once AWS has finished what it had accepted.
    remarks: Sequence[str]
    overwritten: bool = False  # The write was made, and another writer then replaced it.


@dataclass(frozen=True)
class Setup:
    """What one run may use. Its servers end with `stack`."""

    client: Client
    folder: Path
    store: Endpoint
    sources: Sources
    stack: ExitStack


@dataclass(frozen=True)
class Trial:
    place: Place
    command: Command
    truth: Callable[[], Truth]
    # Its first hit ends the tool's start-up and bulk transfer, and proves that the fault struck.
    trigger: Rule
    on_trigger: Callable[[], None] = field(default=lambda: None)


class Upload:
    def __init__(self, setup: Setup, source: Source) -> None:
        self.proxy = setup.stack.enter_context(Proxy(setup.store))
        self.bucket = Bucket(Aws(setup.store))
        self.rival_versions = 0
        self._setup, self._source = setup, source

    def trial(self, trigger: Rule, on_trigger: Callable[[], None] = lambda: None) -> Trial:
        place = Place(self._setup.folder, self.proxy.endpoint)
        command = self._setup.client.upload(place, self._source.path, self.bucket.name)
        return Trial(place, command, self._truth, trigger, on_trigger)

    def _truth(self) -> Truth:
        files, found = self._source.files, self.bucket.contents()
        missing = sum(found.get(key) != data for key, data in files.items())
        counts = {
            "duplicate": self.bucket.versions() - self.rival_versions - len(files),
            "unfinished upload": len(self.bucket.uploads()),
            "missing file": missing if len(files) > 1 else 0,
        }
        remarks = [f"{count} {what}{'s' * (count > 1)}" for what, count in counts.items() if count > 0]
        overwritten = RIVAL in found.values()
        if self.rival_versions and not overwritten:
            remarks.append("the other's object replaced")
        return Truth(not missing, not missing, remarks, overwritten)


class Termination:
    def __init__(self, setup: Setup, count: int = 1) -> None:
        self._emulator = setup.stack.enter_context(Emulator(setup.folder))
        self._emulator.configure(emr_termination_seconds=TERMINATION_SECONDS)
        self.proxy = setup.stack.enter_context(Proxy(self._emulator.endpoint))
        self._clusters = Clusters(self._emulator)
        self._ids = [self._clusters.create() for _ in range(count)]
        self._setup = setup

    def trial(self, trigger: Rule) -> Trial:
        assert self._setup.client.terminate
        place = Place(self._setup.folder, self.proxy.endpoint)
        return Trial(place, self._setup.client.terminate(place, self._ids), self._truth, trigger)

    def _still_there(self) -> int:
        return sum(self._clusters.state(cluster) != "TERMINATED" for cluster in self._ids)

    def _truth(self) -> Truth:
        at_exit = self._still_there()
        self._emulator.skip_ahead()
        left = self._still_there()
        remarks = [f"{left} left running"] if left else []
        if throttled := sum(call.status == 400 for call in self.proxy.calls()):
            remarks.append(f"{throttled} calls throttled")
        return Truth(not at_exit, not left, remarks)


def _lose_reply_then_reset(proxy: Proxy, write: str) -> Rule:
    lost = proxy.inject(faults.LOST_REPLY, write, times=1)
    proxy.inject(faults.RESET, after=lost, seconds=OUTAGE_SECONDS)
    return lost


def put_lost_reply(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    return upload.trial(_lose_reply_then_reset(upload.proxy, "PutObject"))


def put_silence(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    return upload.trial(upload.proxy.inject(faults.SILENCE, "PutObject", times=1))


def put_then_404(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    write = upload.proxy.inject(faults.WATCH, "PutObject")
    upload.proxy.inject(faults.error(404, "NoSuchKey"), "HeadObject", "GetObject*", after=write, seconds=LAG_SECONDS)
    return upload.trial(write)


def new_bucket(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    return upload.trial(upload.proxy.inject(faults.error(404, "NoSuchBucket"), "*Object*", seconds=LAG_SECONDS))


def complete_lost_reply(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.large)
    return upload.trial(upload.proxy.inject(faults.LOST_REPLY, "CompleteMultipartUpload", times=1))


def rival_writer(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    held = upload.proxy.inject(faults.applied(faults.HOLD), "PutObject", times=1)

    def overwrite() -> None:
        held.wait_held()
        upload.bucket.put(setup.sources.small.path.name, RIVAL)
        upload.rival_versions += 1
        held.release()

    return upload.trial(held, overwrite)


def outage_in_a_tree(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.tree)
    middle = upload.proxy.inject(faults.WATCH, "PutObject", skip=len(setup.sources.tree.files) // 2 - 1)
    upload.proxy.inject(faults.RESET, after=middle, seconds=OUTAGE_SECONDS)
    return upload.trial(middle)


def put_no_fault(setup: Setup) -> Trial:
    upload = Upload(setup, setup.sources.small)
    return upload.trial(upload.proxy.inject(faults.WATCH, "PutObject"))


def terminate_no_fault(setup: Setup) -> Trial:
    job = Termination(setup)
    return job.trial(job.proxy.inject(faults.WATCH, "TerminateJobFlows"))


def terminate_lost_reply(setup: Setup) -> Trial:
    job = Termination(setup)
    return job.trial(_lose_reply_then_reset(job.proxy, "TerminateJobFlows"))


def terminate_silence(setup: Setup) -> Trial:
    job = Termination(setup)
    return job.trial(job.proxy.inject(faults.SILENCE, "TerminateJobFlows", times=1))


def hundred_clusters(setup: Setup) -> Trial:
    job = Termination(setup, count=100)
    first_call = job.proxy.inject(faults.WATCH)
    enforce_emr_quotas(job.proxy)
    return job.trial(first_call)


@dataclass(frozen=True)
class Case:
    title: str
    prepare: Callable[[Setup], Trial]

    def suits(self, client: Client) -> bool:
        return client.terminate is not None or not self.title.startswith("EMR")


CASES = [
    Case("S3: no fault", put_no_fault),
    Case(f"S3: lost reply, then {OUTAGE_SECONDS} s of resets", put_lost_reply),
    Case("S3: the write is never answered", put_silence),
    Case(f"S3: 404 for {LAG_SECONDS} s after the write", put_then_404),
    Case(f"S3: new bucket, not found for {LAG_SECONDS} s", new_bucket),
    Case("S3: lost reply to Complete", complete_lost_reply),
    Case("S3: another writer overwrites", rival_writer),
    Case(f"S3: {OUTAGE_SECONDS} s of resets in mid-tree", outage_in_a_tree),
    Case("EMR: no fault", terminate_no_fault),
    Case(f"EMR: lost reply, then {OUTAGE_SECONDS} s of resets", terminate_lost_reply),
    Case("EMR: the write is never answered", terminate_silence),
    Case("EMR: 100 clusters under quota", hundred_clusters),
]
