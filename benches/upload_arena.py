"""The folders, the store and the link that the runs of one row share, and the measuring of one command there."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from tools import Cost, measure
from upload_commands import Job, Mode, Route, environment, peer_command, settle_command
from upload_rows import GIB, LINK_BYTES_PER_SECOND, LINK_LATENCY_MS, Row
from upload_sources import Source
from upload_stores import HttpsSink, InMemory, OnMinio, Store

from support.minio import MEMORY_DISK
from support.proxy import Proxy, SlowLink
from support.sealed import ROOT

# /tmp may be a memory disk too.
DISK = ROOT / ".tools"


@dataclass(frozen=True)
class Run:
    cost: Cost
    requests: int  # 0 unless the link is counted.


def file_system(folder: Path) -> str:
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    kinds = {point: kind for _, point, kind, *_ in mounts if folder.resolve().is_relative_to(point)}
    return kinds[max(kinds, key=len)]


def check_room(row: Row, disk: Path) -> None:
    """A source that fills a memory disk would take the machine's other programs with it."""
    copies = dict.fromkeys((disk, MEMORY_DISK), 0)
    copies[disk if row.on_disk else MEMORY_DISK] += 2 if row.mode == "get" else 1
    if row.store.startswith("minio"):
        copies[disk if row.store == "minio-on-disk" else MEMORY_DISK] += len(row.tools) if row.mode == "rerun" else 1
    for place, count in copies.items():
        free = os.statvfs(place)
        files = count * row.files
        needed = files * max(row.size, free.f_frsize)
        # A file system with no fixed number of inodes reports none.
        if needed > free.f_bavail * free.f_frsize or 0 < free.f_favail < 1.1 * files:
            raise SystemExit(f"{row.title}: {place} needs {needed / GIB:.1f} GiB and room for {files:,} files")


def _folder(place: Path, stack: ExitStack) -> Path:
    return Path(stack.enter_context(TemporaryDirectory(dir=place, prefix="settle-bench-")))


def _store(row: Row, disk: Path, stack: ExitStack) -> Store:
    match row.store:
        case "memory":
            return InMemory(stack)
        case "https":
            return HttpsSink(_folder(MEMORY_DISK, stack), stack)
    return OnMinio(_folder(disk if row.store == "minio-on-disk" else MEMORY_DISK, stack), stack)


class Arena:
    def __init__(self, row: Row, builds: Mapping[str, Path], disk: Path, stack: ExitStack) -> None:
        self.row = row
        self.folder = _folder(disk if row.on_disk else MEMORY_DISK, stack)
        self.store = _store(row, disk, stack)
        self._builds = builds
        self._counter: Proxy | None = None
        self._link = self.store.endpoint
        if row.link == "slow":
            self._link = stack.enter_context(SlowLink(self._link, LINK_LATENCY_MS, LINK_BYTES_PER_SECOND)).endpoint
        elif row.link == "counted":
            self._counter = stack.enter_context(Proxy(self._link))
            self._link = self._counter.endpoint

    def job(self, source: Source, bucket: str, mode: Mode = "upload", direct: bool = False) -> Job:
        """Each job has a new home, so that it finds no checksums that another has cached."""
        route = Route(Path(mkdtemp(dir=self.folder)), self.store.endpoint if direct else self._link, self.store.trust)
        return Job(route, source, bucket, mode, self.row.quiet)

    def run(self, tool: str, job: Job) -> Run:
        command = settle_command(self._builds[tool], job) if tool in self._builds else peer_command(tool, job)
        requests_before = self._requests()
        # No run pays for writing out what the one before it left in the page cache.
        os.sync()
        with job.source.stdin() as stdin:
            result = measure(command, environment(tool, job.route), stdin=stdin)
        if result.code != 0:
            raise SystemExit(f"{tool} exited {result.code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        return Run(result.cost, self._requests() - requests_before)

    def _requests(self) -> int:
        return len(self._counter.calls()) if self._counter else 0
