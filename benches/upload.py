"""Measures `s3 put` beside s5cmd, rclone and the AWS CLI. docs/measurements.md has the method and the figures."""

import argparse
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import upload_rows
from tools import Cost, machine, measure, median_cost, note, peer_version, print_table, settle_binary
from upload_commands import COMMANDS, CRT, Job, Route, check_crt_is_used, environment
from upload_rows import GIB, ROWS, Row
from upload_sources import Source, make_source, make_tree
from upload_stores import InMemory, OnMinio, Store

from support.minio import MEMORY_DISK
from support.proxy import Proxy, SlowLink
from support.sealed import ROOT, seal_this_process

# /tmp may be a memory disk too.
DISK = ROOT / ".tools"
# A tool that takes longer than this gets no further round.
LONG_RUN_S = 40
FIELD_NAMES = {"wall_s": "wall", "cpu_s": "CPU", "peak_mib": "peak memory"}


@dataclass
class Runs:
    costs: list[Cost] = field(default_factory=list)
    requests: int = 0

    @property
    def median(self) -> Cost:
        return median_cost(self.costs)


# By row, then by tool.
Results = Mapping[str, Mapping[str, Runs]]


class Arena:
    """One store, and the link to it, for all the runs of a row."""

    def __init__(self, row: Row, stack: ExitStack) -> None:
        place = DISK if row.on_disk else MEMORY_DISK
        self.folder = Path(stack.enter_context(TemporaryDirectory(dir=place, prefix="settle-bench-")))
        self._store: Store = (
            InMemory(stack) if row.store == "memory" else OnMinio(self.folder, stack, https=row.link == "https")
        )
        self._counter: Proxy | None = None
        endpoint = self._store.endpoint
        self._direct = Route(self.folder, endpoint, self._store.trust)
        if row.link == "slow":
            link = SlowLink(endpoint, upload_rows.LINK_LATENCY_MS, upload_rows.LINK_BYTES_PER_SECOND)
            endpoint = stack.enter_context(link).endpoint
        elif row.link == "counted":
            self._counter = stack.enter_context(Proxy(endpoint))
            endpoint = self._counter.endpoint
        self._route = replace(self._direct, endpoint=endpoint)

    def warm_up(self, tools: Sequence[str]) -> None:
        source = make_tree(self.folder / "warm-up", 1, 1)
        for tool in tools:
            if tool == CRT:
                check_crt_is_used(Job(self._route, source, self._store.new_bucket()))
            self.run(tool, source)

    def run(self, tool: str, source: Source, reruns: int = 0, stale: Source | None = None) -> Runs:
        """Uploads into a new bucket and checks it.

        With `reruns`, measures that many further runs in that bucket. With `stale`, mirrors over those keys.
        """
        job = Job(self._route, source, self._store.new_bucket())
        if stale:
            self._upload("s5cmd", Job(self._direct, stale, job.bucket))
            self._check("s5cmd", job.bucket, stale)
            job = replace(job, mode="mirror")
        runs = self._upload(tool, job)
        if repeats := [self._upload(tool, replace(job, mode="rerun")) for _ in range(reruns)]:
            runs = Runs([repeat.costs[0] for repeat in repeats], repeats[-1].requests)
        self._check(tool, job.bucket, source)
        self._store.discard(job.bucket)
        return runs

    def _check(self, tool: str, bucket: str, source: Source) -> None:
        if not self._store.holds(bucket, source):
            raise SystemExit(f"{tool} exited 0, but the bucket does not hold just what it was given")

    def _upload(self, tool: str, job: Job) -> Runs:
        requests_before = self._requests()
        # No run pays for writing out what the one before it left in the page cache.
        os.sync()
        with job.source.stdin() as stdin:
            result = measure(COMMANDS[tool](job), environment(tool, job.route), stdin=stdin)
        if result.code != 0:
            raise SystemExit(f"{tool} exited {result.code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        return Runs([result.cost], self._requests() - requests_before)

    def _requests(self) -> int:
        return len(self._counter.calls()) if self._counter else 0


def check_room(row: Row, folder: Path) -> None:
    """A source that fills a memory disk would take the machine's other programs with it."""
    disk = os.statvfs(folder)
    needed = row.files * max(row.size, disk.f_frsize) * (1 if row.store == "memory" else 2)
    # A file system with no fixed number of inodes reports none.
    if needed > disk.f_bavail * disk.f_frsize or 0 < disk.f_favail < 1.1 * row.files:
        raise SystemExit(f"{row.title}: {folder.parent} needs {needed / GIB:.1f} GiB and room for {row.files:,} files")


def measure_row(row: Row, tools: Sequence[str]) -> dict[str, Runs]:
    with ExitStack() as stack:
        arena = Arena(row, stack)
        check_room(row, arena.folder)
        arena.warm_up(tools)
        source = make_source(row.shape, arena.folder / "source", row.files, row.size)
        stale = make_tree(arena.folder / "stale", row.stale_keys, row.size, ".old") if row.stale_keys else None
        if row.rerun:
            return {tool: arena.run(tool, source, reruns=row.rounds) for tool in tools}

        results = {tool: Runs() for tool in tools}
        for turn in range(row.rounds):
            first = turn % len(tools)
            for tool in (*tools[first:], *tools[:first]):
                runs = results[tool]
                if runs.costs and runs.costs[0].wall_s > LONG_RUN_S:
                    continue
                latest = arena.run(tool, source, stale=stale)
                runs.costs += latest.costs
                runs.requests = latest.requests
                note(f"{row.title}: {tool} {latest.median.wall_s:.3f} s")
        return results


def cost_lines(results: Results) -> Iterator[Sequence[object]]:
    for name, by_tool in results.items():
        if ROWS[name].link == "counted" and not ROWS[name].stale_keys:
            continue
        for position, (tool, runs) in enumerate(by_tool.items()):
            walls, median = [cost.wall_s for cost in runs.costs], runs.median
            spread = f"{len(walls)} ({min(walls):.3g} to {max(walls):.3g})" if len(walls) > 1 else "1"
            title = "" if position else ROWS[name].title
            yield title, tool, f"{median.wall_s:.3g}", f"{median.cpu_s:.3g}", f"{median.peak_mib:.0f}", spread


def request_lines(results: Results) -> Iterator[Sequence[object]]:
    for name, by_tool in results.items():
        if ROWS[name].link == "counted":
            yield ROWS[name].title, *(f"{by_tool[tool].requests:,}" if tool in by_tool else "" for tool in COMMANDS)


def targets(name: str, row: Row, results: Results) -> Iterator[tuple[str, float, float]]:
    """What is judged, settle's figure, and the most that it may be."""
    ours = results[name]["settle"]
    if s5cmd := results[name].get("s5cmd"):
        for cost, limit in row.ratios.items():
            yield f"{FIELD_NAMES[cost]} / s5cmd's", getattr(ours.median, cost) / getattr(s5cmd.median, cost), limit
    if row.link == "counted" and not row.rerun and not row.stale_keys:
        yield "requests a file", ours.requests / row.files, upload_rows.MOST_REQUESTS_A_FILE
    if row.tenth:
        if row.tenth in results:
            growth = ours.median.wall_s / results[row.tenth]["settle"].median.wall_s
            yield "wall / that of a tenth", growth, upload_rows.MOST_TENFOLD_GROWTH
        yield "peak memory, MiB", ours.median.peak_mib, upload_rows.MOST_TENFOLD_MIB


def target_lines(rows: Mapping[str, Row], results: Results) -> Iterator[Sequence[object]]:
    for name, row in rows.items():
        if "settle" in results[name]:
            for what, figure, limit in targets(name, row, results):
                yield row.title, what, f"{figure:.4g}", limit, "met" if figure <= limit else "**missed**"


def shrunk(row: Row, factor: int) -> Row:
    if row.shape == "tree":
        return replace(row, files=max(1, row.files // factor), stale_keys=math.ceil(row.stale_keys / factor))
    return replace(row, size=max(1, row.size // factor))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--tools", nargs="+", choices=COMMANDS, help="default: each row's own choice")
    parser.add_argument("--rounds", type=int, help="default: each row's own count")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="a trial with 1/N of the work")
    parser.add_argument("--in-memory", action="store_true", help="keep the on-disk rows in /dev/shm too")
    options = parser.parse_args()
    if options.shrink < 1 or (options.rounds is not None and options.rounds < 1):
        parser.error("--rounds and --shrink must be at least 1")

    seal_this_process()
    rows = {name: shrunk(ROWS[name], options.shrink) for name in options.rows}
    if options.in_memory:
        rows = {name: replace(row, on_disk=False) for name, row in rows.items()}
    results = {
        name: measure_row(replace(row, rounds=options.rounds or row.rounds), options.tools or row.tools)
        for name, row in rows.items()
    }

    versions = ", ".join(f"{name} {peer_version(name)}" for name in ("s5cmd", "rclone", "awscli", "minio-server"))
    print(f"{machine()}; {measure([settle_binary(), '--version'], {}).stdout.strip()}, {versions}\n")
    if options.shrink > 1:
        print(f"A trial: every size is 1/{options.shrink} of what its title says.\n")
    if options.in_memory:
        print("Every row was kept in memory, whatever its title says.\n")
    tables = [
        (["Work", "Tool", "Wall, s", "CPU, s", "Peak, MiB", "Runs (wall range)"], list(cost_lines(results))),
        (["Requests for", *COMMANDS], list(request_lines(results))),
        (["Work", "Measure", "settle", "Target, at most", "Result"], list(target_lines(rows, results))),
    ]
    for header, lines in tables:
        if lines:
            print_table(header, lines)


if __name__ == "__main__":
    main()
