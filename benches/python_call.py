"""The time that a call of the Python package adds to the command's own: `make bench-python`.

Every form checks one ended EMR cluster against the emulator. They take turns in a shuffled order, and each is
compared with the bare command of the same round.
"""

import argparse
import asyncio
import os
import platform
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tools

import settle_aws
from settle_aws import aio
from support.emr import Clusters
from support.emulator import Emulator
from support.sealed import aws_environment, seal_this_process

MOST_ADDED_MS = 20
BARE = "The command, through `subprocess.run`"


def milliseconds(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return (time.perf_counter() - started) * 1000


def time_calls(cluster: str, env: dict[str, str], rounds: int) -> dict[str, list[float]]:
    command = [str(tools.settle_binary()), "emr", "terminate", cluster, "--output=json"]
    whole_env = {**os.environ, **env}
    events: list[settle_aws.Event] = []
    with asyncio.Runner() as loop:
        forms: dict[str, Callable[[], object]] = {
            BARE: lambda: subprocess.run(command, env=whole_env, capture_output=True, check=True),
            "`emr_terminate`": lambda: settle_aws.emr_terminate(cluster, env=env),
            "with `on_event`": lambda: settle_aws.emr_terminate(cluster, env=env, on_event=events.append),
            "`aio.emr_terminate`": lambda: loop.run(aio.emr_terminate(cluster, env=env)),
        }
        times: dict[str, list[float]] = {name: [] for name in forms}
        order = random.Random(0)
        for call in forms.values():
            call()
        for _ in range(rounds):
            for name in order.sample(list(forms), len(forms)):
                times[name].append(milliseconds(forms[name]))
    return times


def import_ms(module: str) -> float:
    """In a fresh interpreter, and so with the standard modules that it needs."""
    program = f"import time; began = time.perf_counter(); import {module}; print(time.perf_counter() - began)"
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", program])) for _ in range(15)) * 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    rounds = parser.parse_args().rounds
    seal_this_process()
    with tempfile.TemporaryDirectory() as home, Emulator(Path(home)) as emulator:
        clusters = Clusters(emulator)
        cluster = clusters.create()
        clusters.change(cluster, state="TERMINATED")
        times = time_calls(cluster, aws_environment(Path(home), emulator.endpoint), rounds)

    added = {
        name: statistics.median(took - bare for took, bare in zip(samples, times[BARE], strict=True))
        for name, samples in times.items()
    }
    print(f"{tools.machine()}; Python {platform.python_version()}; medians of {rounds} rounds\n")
    rows = [(name, f"{statistics.median(samples):.1f}", f"{added[name]:.1f}") for name, samples in times.items()]
    tools.print_table(["Call", "Time (ms)", "Added (ms)"], rows)
    print(f"Importing, once a process: settle_aws {import_ms('settle_aws'):.0f} ms, boto3 {import_ms('boto3'):.0f} ms")
    if max(added.values()) > MOST_ADDED_MS:
        tools.note(f"a call adds more than {MOST_ADDED_MS} ms")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
