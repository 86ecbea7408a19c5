"""What the benchmarks share: finding the peers, measuring a command, and printing a table."""

import argparse
import os
import platform
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from support.sealed import ROOT, built_program

PEERS = ROOT / ".tools" / "peers"
# The tool that `--against` names.
EARLIER = "earlier"


def peer(name: str) -> Path:
    path = PEERS / "bin" / name
    if not path.is_file():
        raise RuntimeError(f"{path} is missing; `make peers` installs it")
    return path


def settle_binary() -> Path:
    return built_program("SETTLE_BIN")


def add_against(parser: argparse.ArgumentParser) -> None:
    def program(text: str) -> Path:
        if not (Path(text).is_file() and os.access(text, os.X_OK)):
            raise argparse.ArgumentTypeError(f"{text} is not a program")
        return Path(text).resolve()

    parser.add_argument("--against", type=program, metavar="PATH", help="an earlier build of settle to compare with")


def settle_builds(against: Path | None) -> dict[str, Path]:
    return {"settle": settle_binary()} | ({EARLIER: against} if against else {})


def version(settle: Path) -> str:
    return measure([settle, "--version"], {}).stdout.split()[-1]


def peer_version(package: str) -> str:
    """The version of a conda-forge package, such as `awscli`."""
    for record in (PEERS / "conda-meta").glob("*.json"):
        name, version, _build = record.stem.rsplit("-", 2)
        if name == package:
            return version
    raise RuntimeError(f"{package} is missing; `make peers` installs it")


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, {platform.system()}"


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float  # User and system, children included.
    peak_mib: float  # The resident memory of the largest process.


@dataclass(frozen=True)
class Measurement:
    cost: Cost
    code: int
    stdout: str
    stderr: str


def measure(
    command: Sequence[str | Path],
    env: Mapping[str, str],
    folder: Path | None = None,
    stdin: IO[bytes] | None = None,
    timeout: float = 3600,
) -> Measurement:
    """Runs `command` in `folder`. At the timeout it is killed, with its children, and its code is -9."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr, tempfile.NamedTemporaryFile() as peak:
        # Linux carries a parent's peak memory over to its child, so a parent as small as GNU time must start it.
        timed = [peer("time"), "--quiet", "--format=%M", f"--output={peak.name}", *command]
        started = time.perf_counter()
        process = subprocess.Popen(
            timed, env=env, cwd=folder, stdin=stdin or subprocess.DEVNULL, stdout=stdout, stderr=stderr, process_group=0
        )
        watchdog = threading.Timer(timeout, _kill_group, [process.pid])
        watchdog.start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
        except BaseException:
            _kill_group(process.pid)
            raise
        finally:
            watchdog.cancel()
        wall = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        cost = Cost(wall, usage.ru_utime + usage.ru_stime, int(_text(peak) or 0) / 1024)
        return Measurement(cost, process.returncode, _text(stdout), _text(stderr))


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(leader, signal.SIGKILL)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def median_cost(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.wall_s for cost in costs),
        statistics.median(cost.cpu_s for cost in costs),
        statistics.median(cost.peak_mib for cost in costs),
    )


def note(text: str) -> None:
    """Progress goes to stderr, which leaves stdout to the tables."""
    print(text, file=sys.stderr, flush=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
