"""What a first build costs: time and memory in a fresh clone of HEAD, with the crates already fetched.

Needs Linux. Run it with `PYTHONPATH=tests python3 benches/build.py`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tools import machine, note, print_table

from support.sealed import ROOT

COMMANDS = {"release": ["cargo", "build", "--release", "--locked", "--timings"], "demo": ["make", "demo"]}
SAMPLE_SECONDS = 0.2
# These would reuse an earlier build, or pass on the settings of a `make` that started this.
NOT_INHERITED = ("CARGO_TARGET_DIR", "CARGO_BUILD_", "RUSTC_WRAPPER", "SETTLE_", "MAKE", "MFLAGS", "PYTHONPATH")


@dataclass(frozen=True)
class BuildCost:
    wall_s: float
    peak_bytes: int  # The largest sampled sum of resident memory. Shared pages count once for each process.


def resident_bytes(root: int) -> int:
    """Of the process `root` and all its descendants."""
    children: defaultdict[int, list[int]] = defaultdict(list)
    pages: dict[int, int] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(FileNotFoundError, ProcessLookupError, PermissionError):
            # The fields after the program's name, which may hold spaces and brackets.
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            children[int(fields[1])].append(int(name))
            pages[int(name)] = int(fields[21])
    tree = [root]
    for pid in tree:
        tree += children.pop(pid, [])
    return sum(pages.get(pid, 0) for pid in tree) * os.sysconf("SC_PAGE_SIZE")


def measure_tree(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> BuildCost:
    """Runs `command`, which must succeed. What it prints goes to stderr."""
    peak = 0
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=sys.stderr) as process:
        while process.poll() is None:
            peak = max(peak, resident_bytes(process.pid))
            time.sleep(SAMPLE_SECONDS)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return BuildCost(time.perf_counter() - started, peak)


def measure_build(name: str, clone: Path) -> list[str]:
    env = {key: value for key, value in os.environ.items() if not key.startswith(NOT_INHERITED)}
    env["CARGO_TARGET_DIR"] = str(clone / "target")
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    subprocess.run(["cargo", "fetch", "--locked"], cwd=clone, env=env, check=True)
    command = " ".join(COMMANDS[name])
    note(f"{command}, in {clone}")
    cost = measure_tree(COMMANDS[name], clone, env)
    minutes, seconds = divmod(round(cost.wall_s), 60)
    size = f"{(clone / 'target/release/settle').stat().st_size / 1e6:.1f} MB" if name == "release" else ""
    return [f"`{command}`", f"{minutes} min {seconds} s", f"{cost.peak_bytes / 1e9:.1f} GB", size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", metavar="{release,demo}", help="what to measure (default: both)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work in DIR, and leave the clones and timings there")
    arguments = parser.parse_args()
    names = list(dict.fromkeys(arguments.builds or COMMANDS))
    for name in names:
        if name not in COMMANDS:
            parser.error(f"{name} is neither release nor demo")
        if arguments.keep and (arguments.keep / name).exists():
            parser.error(f"{arguments.keep / name} exists, so the build would not be a first one")

    with tempfile.TemporaryDirectory(prefix="settle-build-") as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        rows = [measure_build(name, folder / name) for name in names]
    print(f"{machine()}\n")
    print_table(["Command", "Wall time", "Peak memory", "Binary"], rows)


if __name__ == "__main__":
    main()
