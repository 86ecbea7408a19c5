"""Measures `s3 put` beside s5cmd, rclone and the AWS CLI. docs/upload-speed.md has the method and the figures."""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import upload_rows
from tools import Cost, machine, measure, median_cost, note, peer, peer_version, print_table, settle_binary
from upload_commands import COMMANDS, environment
from upload_rows import ROWS, Row
from upload_sources import Source, make_source

from support.aws import Aws
from support.minio import MEMORY_DISK, Minio
from support.proxy import Proxy, SlowLink
from support.s3 import Bucket
from support.sealed import ROOT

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
    """One MinIO, and the link to it, for all the runs of a row."""

    def __init__(self, row: Row, stack: ExitStack) -> None:
        place = DISK if row.on_disk else MEMORY_DISK
        self.folder = Path(stack.enter_context(TemporaryDirectory(dir=place, prefix="settle-bench-")))
        # The scanner would compete with whichever tool happened to be running.
        self._minio = stack.enter_context(Minio(self.folder, peer("minio"), {"MINIO_SCANNER_SPEED": "slowest"}))
        self._counter: Proxy | None = None
        endpoint = self._minio.endpoint
        if row.link == "slow":
            link = SlowLink(endpoint, upload_rows.LINK_LATENCY_MS, upload_rows.LINK_BYTES_PER_SECOND)
            endpoint = stack.enter_context(link).endpoint
        elif row.link == "counted":
            self._counter = stack.enter_context(Proxy(endpoint))
            endpoint = self._counter.endpoint
        self._env = environment(self.folder, endpoint)

    def run(self, tool: str, source: Source, rerun: bool = False, rounds: int = 1) -> Runs:
        """Uploads into a new bucket and checks it. With `rerun`, measures `rounds` further runs in that bucket."""
        bucket = Bucket(Aws(self._minio.endpoint), versioned=False)
        runs = self._upload(tool, source, bucket, rerun=False)
        if rerun:
            repeats = [self._upload(tool, source, bucket, rerun=True) for _ in range(rounds)]
            runs = Runs([repeat.costs[0] for repeat in repeats], repeats[-1].requests)
        if not source.is_stored_in(bucket):
            raise SystemExit(f"{tool} exited 0, but the bucket does not hold what it was given")
        self._minio.discard(bucket.name)
        return runs

    def _upload(self, tool: str, source: Source, bucket: Bucket, rerun: bool) -> Runs:
        requests_before = self._requests()
        # No run pays for writing out what the one before it left in the page cache.
        os.sync()
        with source.stdin() as stdin:
            result = measure(COMMANDS[tool](source, bucket.name, rerun), self._env, stdin=stdin)
        if result.code != 0:
            raise SystemExit(f"{tool} exited {result.code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        return Runs([result.cost], self._requests() - requests_before)

    def _requests(self) -> int:
        return len(self._counter.calls()) if self._counter else 0


def measure_row(row: Row, tools: Sequence[str]) -> dict[str, Runs]:
    with ExitStack() as stack:
        arena = Arena(row, stack)
        source = make_source(row.shape, arena.folder / "source", row.files, row.size)
        warm_up = make_source("file", arena.folder / "warm-up", 1, 1)
        for tool in tools:
            arena.run(tool, warm_up)
        if row.rerun:
            return {tool: arena.run(tool, source, rerun=True, rounds=row.rounds) for tool in tools}

        results = {tool: Runs() for tool in tools}
        for turn in range(row.rounds):
            first = turn % len(tools)
            for tool in (*tools[first:], *tools[:first]):
                runs = results[tool]
                if runs.costs and runs.costs[0].wall_s > LONG_RUN_S:
                    continue
                latest = arena.run(tool, source)
                runs.costs += latest.costs
                runs.requests = latest.requests
                note(f"{row.title}: {tool} {latest.median.wall_s:.3f} s")
        return results


def cost_lines(results: Results) -> Iterator[Sequence[object]]:
    for name, by_tool in results.items():
        if ROWS[name].link == "counted":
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
    if row.link == "counted" and not row.rerun:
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
        return replace(row, files=max(1, row.files // factor))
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
