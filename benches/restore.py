"""Measures `s3 get` and `s3 rm` beside s5cmd. docs/measurements.md has the method and the figures."""

import argparse
import filecmp
import shutil
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tools import Cost, machine, measure, median_cost, note, peer, peer_version, print_table, settle_binary
from upload_commands import COMMANDS, Command, Job, Route, environment
from upload_sources import make_tree
from upload_stores import OnMinio

from support.minio import MEMORY_DISK
from support.s3 import MIB
from support.sealed import seal_this_process

TREES = {"10,000 files of 4 KiB": (10_000, 4096), "five files of 200 MiB": (5, 200 * MIB)}
TOOLS = ("settle", "s5cmd")


def download(tool: str, job: Job, into: Path) -> Command:
    if tool == "settle":
        return [settle_binary(), "s3", "get", job.url, into, "--recursive"]
    return [peer("s5cmd"), "cp", f"{job.url}/*", f"{into}/"]


def removal(tool: str, job: Job) -> Command:
    if tool == "settle":
        return [settle_binary(), "s3", "rm", job.url, "--recursive", "--yes"]
    return [peer("s5cmd"), "rm", f"{job.url}/*"]


def cost_of(tool: str, command: Command, route: Route) -> Cost:
    result = measure(command, environment(tool, route))
    if result.code != 0:
        raise SystemExit(f"{tool} exited {result.code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
    return result.cost


def is_copy(copy: Path, source: Path) -> bool:
    names, copied = ([it.relative_to(root) for it in root.rglob("*") if it.is_file()] for root in (source, copy))
    return sorted(names) == sorted(copied) and all(filecmp.cmp(source / it, copy / it, shallow=False) for it in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    seal_this_process()
    costs: dict[tuple[str, str], list[Cost]] = defaultdict(list)
    for title, (files, size) in TREES.items():
        with ExitStack() as stack:
            folder = Path(stack.enter_context(TemporaryDirectory(dir=MEMORY_DISK, prefix="settle-bench-")))
            store = OnMinio(folder, stack, https=False)
            route, source = Route(folder, store.endpoint), make_tree(folder / "source", files, size)
            for turn in range(rounds):
                for tool in TOOLS if turn % 2 else reversed(TOOLS):
                    job, into = Job(route, source, store.new_bucket()), folder / "restored"
                    cost_of("s5cmd", COMMANDS["s5cmd"](job), route)
                    costs[f"get, {title}", tool].append(cost_of(tool, download(tool, job, into), route))
                    costs[f"rm, {title}", tool].append(cost_of(tool, removal(tool, job), route))
                    if not is_copy(into, source.path) or not store.holds(job.bucket, replace(source, digests={})):
                        raise SystemExit(f"{tool} exited 0, but the copy differs or a key is left")
                    shutil.rmtree(into)
                    note(f"{title}: {tool}")

    print(f"{machine()}; s5cmd {peer_version('s5cmd')}; medians of {rounds}\n")
    medians = {key: median_cost(runs) for key, runs in sorted(costs.items())}
    rows = [(*key, f"{it.wall_s:.3g}", f"{it.cpu_s:.3g}", f"{it.peak_mib:.0f}") for key, it in medians.items()]
    print_table(["Work", "Tool", "Wall, s", "CPU, s", "Peak, MiB"], rows)


if __name__ == "__main__":
    main()
