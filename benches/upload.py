"""Measures `s3 put`, `get` and `rm` beside s5cmd, rclone and the AWS CLI. docs/measurements.md has the method."""

import argparse
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tools import EARLIER, add_against, machine, measure, note, peer_version, settle_builds, version
from upload_arena import DISK, Arena, Run, check_room, file_system
from upload_commands import PEER_COMMANDS
from upload_rows import ROWS, Row, shrunk
from upload_sources import make_source
from upload_tables import Result, print_results
from upload_work import Work

from support.minio import MEMORY_DISK
from support.sealed import seal_this_process

# A peer that takes longer than this gets no further round.
LONG_RUN_S = 40
# settle caches the checksums only of files that are more than 3 s old.
AGEING_S = 3.5


def measure_row(row: Row, builds: Mapping[str, Path], disk: Path) -> Result:
    with ExitStack() as stack:
        arena = Arena(row, builds, disk, stack)
        warm_up = Work(arena, make_source("tree", arena.folder / "warm-up", 1, 1))
        for tool in row.tools:
            warm_up.warm_up(tool)
        source = make_source(row.shape, arena.folder / "source", row.files, row.size)
        stale = None
        if row.stale_keys:
            stale = make_source("tree", arena.folder / "stale", row.stale_keys, row.size, ".old")
        if row.on_disk:
            time.sleep(AGEING_S)
        work = Work(arena, source, stale)

        runs: dict[str, list[Run]] = {tool: [] for tool in row.tools}
        for turn in range(row.rounds):
            first = turn % len(row.tools)
            for tool in (*row.tools[first:], *row.tools[:first]):
                if tool in PEER_COMMANDS and runs[tool] and runs[tool][0].cost.wall_s > LONG_RUN_S:
                    continue
                runs[tool].append(work.run(tool))
                cost = runs[tool][-1].cost
                note(f"{row.title}: {tool} {cost.wall_s:.3f} s, CPU {cost.cpu_s:.3f} s, {cost.peak_mib:.0f} MiB")
        return Result(row, runs)


def chosen(row: Row, options: argparse.Namespace) -> Row:
    tools = tuple(dict.fromkeys(options.tools or row.tools))
    if options.against:
        command = row.mode if row.mode in ("get", "rm") else "put"
        if measure([options.against, "s3", command, "--help"], {}).code == 0:
            tools = tuple(dict.fromkeys(("settle", EARLIER, *tools)))
        else:
            note(f"{row.title}: the earlier build has no `s3 {command}`")
    return replace(shrunk(row, options.shrink), tools=tools, rounds=options.rounds or row.rounds)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--tools", nargs="+", choices=["settle", *PEER_COMMANDS], help="default: each row's own choice")
    parser.add_argument("--rounds", type=int, metavar="N", help="runs of each tool; default: each row's own count")
    add_against(parser)
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="a trial with 1/N of the work")
    parser.add_argument("--in-memory", action="store_true", help="keep the on-disk rows in /dev/shm too")
    options = parser.parse_args()
    if options.shrink < 1 or (options.rounds is not None and options.rounds < 1):
        parser.error("--rounds and --shrink must be at least 1")
    return options


def main() -> None:
    options = parse_options()
    seal_this_process()
    builds = settle_builds(options.against)
    disk = MEMORY_DISK if options.in_memory else DISK
    rows = {name: chosen(ROWS[name], options) for name in options.rows}
    for row in rows.values():
        check_room(row, disk)
    results = {name: measure_row(row, builds, disk) for name, row in rows.items()}

    versions = [f"{name} {version(path)}" for name, path in builds.items()]
    versions += [f"{name} {peer_version(name)}" for name in ("s5cmd", "rclone", "awscli", "minio-server")]
    print(f"{machine()}, {file_system(disk)}; {', '.join(versions)}\n")
    if options.shrink > 1:
        print(f"A trial: every size is 1/{options.shrink} of what its title says.\n")
    if file_system(disk) == "tmpfs":
        print("Every row was kept in memory, whatever its title says.\n")
    print_results(results)


if __name__ == "__main__":
    main()
