"""Times `emr terminate --match-name` on idle clusters under EMR's quotas, and counts its requests."""

import argparse
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from quotas import enforce_emr_quotas
from tools import Cost, add_against, machine, measure, note, print_table, settle_builds, version

from support.emr import Clusters
from support.emulator import Emulator
from support.proxy import Proxy
from support.sealed import aws_environment, seal_this_process

TERMINATION_SECONDS = 5
MOST_WALL_OVER_EARLIER = 1.5


@dataclass(frozen=True)
class Sweep:
    cost: Cost
    requests: Counter[str]
    throttled: int


def create_idle(clusters: Clusters, count: int, with_sessions: bool) -> None:
    for number in range(count):
        cluster = clusters.create(f"etl-{number}")
        clusters.add_sample(cluster)
        if with_sessions:
            clusters.add_session(cluster, "TERMINATED", changed=3600)


def sweep(settle: Path, count: int, with_sessions: bool) -> Sweep:
    """Each run has its own emulator, and starts with full quotas."""
    with TemporaryDirectory() as folder, Emulator(Path(folder)) as emulator, Proxy(emulator.endpoint) as proxy:
        emulator.configure(emr_termination_seconds=TERMINATION_SECONDS)
        clusters = Clusters(emulator)
        create_idle(clusters, count, with_sessions)
        enforce_emr_quotas(proxy)
        command = [str(settle), "emr", "terminate", "--match-name", "etl-*", f"--max-targets={count}", "--yes"]
        result = measure(command, aws_environment(Path(folder), proxy.endpoint))
        states = Counter(clusters.states().values())
        if result.code != 0 or states != {"TERMINATED": count}:
            raise SystemExit(f"{settle} exited {result.code}, and left {dict(states)}\n{result.stderr[-2000:]}")
        calls = proxy.calls()
    note(f"{settle}: {result.cost.wall_s:.1f} s")
    return Sweep(result.cost, Counter(call.action for call in calls), sum(call.status == 400 for call in calls))


def print_sweeps(sweeps: dict[str, Sweep]) -> None:
    runs = sweeps.values()
    actions = sorted({action for run in runs for action in run.requests})
    lines = [
        ["Wall, s", *(f"{run.cost.wall_s:.1f}" for run in runs)],
        ["CPU, s", *(f"{run.cost.cpu_s:.2f}" for run in runs)],
        ["Peak, MiB", *(f"{run.cost.peak_mib:.0f}" for run in runs)],
        *([action, *(str(run.requests[action]) for run in runs)] for action in actions),
        ["All requests", *(str(run.requests.total()) for run in runs)],
        ["Throttled", *(str(run.throttled) for run in runs)],
    ]
    print_table(["Measure", *sweeps], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clusters", type=int, default=100, metavar="N", help="default: 100")
    parser.add_argument("--sessions", action="store_true", help="give each cluster a session that has ended")
    add_against(parser)
    options = parser.parse_args()
    if options.clusters < 1:
        parser.error("--clusters must be at least 1")

    seal_this_process()
    builds = settle_builds(options.against)
    sweeps = {name: sweep(path, options.clusters, options.sessions) for name, path in builds.items()}

    versions = ", ".join(f"{name} {version(path)}" for name, path in builds.items())
    print(f"{machine()}; {versions}; {options.clusters} idle clusters{' with sessions' * options.sessions}\n")
    print_sweeps(sweeps)
    if options.against:
        now, earlier = (run.cost.wall_s for run in sweeps.values())
        verdict = "met" if now / earlier <= MOST_WALL_OVER_EARLIER else "**missed**"
        print(
            f"Wall over the earlier build's: {now / earlier:.2f}. Target, at most {MOST_WALL_OVER_EARLIER}: {verdict}."
        )


if __name__ == "__main__":
    main()
