"""settle beside the AWS CLI, Terraform, s5cmd and rclone under the same faults. docs/measurements.md has the method."""

import argparse
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from pathlib import Path

from faults_cases import CASES, Case, Setup, Sources, Trial
from faults_clients import CLIENTS, Client
from faults_mirrors import MIRROR_CASES, print_mirrors
from faults_timing import print_noticing, print_stopping
from tools import machine, measure, note, peer, peer_version, print_table

from support.minio import Minio
from support.waiting import wait_for

LIMIT_SECONDS = 150
# After its fault has struck, a tool has the machine to itself for this long.
ALONE_SECONDS = 2
PACKAGES = ("awscli", "terraform", "terraform-provider-aws", "s5cmd", "rclone", "minio-server")
PARTS = ("peers", "mirrors", "noticing", "stopping")


def outcome(trial: Trial, label: str) -> str:
    """Runs the tool, and compares its exit code with the truth."""
    ran = measure(trial.command, trial.place.env, trial.place.folder, timeout=LIMIT_SECONDS)
    if not trial.trigger.hits:
        raise RuntimeError(f"{label} ended before the fault could strike:\n{ran.stderr}")
    truth = trial.truth()
    if ran.cost.wall_s >= LIMIT_SECONDS:
        verdict = "**stopped**"
    elif truth.overwritten:
        verdict = "reported" if ran.code else "not noticed"
    elif ran.code == 0:
        verdict = "done" if truth.held_at_exit else "**false success**"
    else:
        verdict = "**false failure**" if truth.holds_in_the_end else "true failure"
    seconds = f"{ran.cost.wall_s:.{2 if ran.cost.wall_s < 1 else 1 if ran.cost.wall_s < 10 else 0}f} s"
    cell = ", ".join([verdict, seconds, *truth.remarks])
    last_words = " ".join((ran.stderr or ran.stdout).split())[-300:] if ran.code else ""
    note(f"{label}: {cell} (exit {ran.code}) {last_words}")
    return cell


def start(trial: Trial, label: str, pool: ThreadPoolExecutor) -> Future[str]:
    """Returns once the tool only waits, so that no two start up or transfer at the same time."""
    running = pool.submit(outcome, trial, label)
    wait_for(lambda: running.done() or trial.trigger.hits, f"{label} to meet its fault", timeout=2 * LIMIT_SECONDS)
    if trial.trigger.hits:
        trial.on_trigger()
    wait([running], timeout=ALONE_SECONDS)
    return running


def print_peers(folder: Path, cases: list[Case], clients: list[Client]) -> None:
    with ExitStack() as stack:
        store = stack.enter_context(Minio(folder / "minio", peer("minio"))).endpoint
        sources = Sources(folder / "sources")
        note("Preparing every run")
        trials = {
            (case.title, client.name): case.prepare(
                Setup(client, Path(tempfile.mkdtemp(dir=folder)), store, sources, stack)
            )
            for case in cases
            for client in clients
            if case.suits(client)
        }
        with ThreadPoolExecutor(len(trials)) as pool:
            runs = {key: start(trial, " / ".join(key), pool) for key, trial in trials.items()}
        cells = {key: run.result() for key, run in runs.items()}
    rows = [[case.title, *(cells.get((case.title, client.name), "") for client in clients)] for case in cases]
    print_table(["Case", *(client.name for client in clients)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--case", default="", help="only the cases whose title holds this text")
    parser.add_argument("--tools", nargs="+", choices=[client.name for client in CLIENTS])
    options = parser.parse_args()
    cases = [case for case in CASES if options.case in case.title]
    clients = [client for client in CLIENTS if not options.tools or client.name in options.tools]
    mirror_cases = [case for case in MIRROR_CASES if options.case in case.title]
    mirror_clients = [client for client in clients if client.mirror]
    fits = {
        "peers": any(case.suits(client) for case in cases for client in clients),
        "mirrors": bool(mirror_cases and mirror_clients),
    }
    parts = [part for part in options.parts if fits.get(part, True)]
    if not parts or not any(fits.values()):
        parser.error("no case fits --case and --tools")

    print(machine(), *(f"{package} {peer_version(package)}" for package in PACKAGES), sep="; ", end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        if "peers" in parts:
            print_peers(Path(folder), cases, clients)
        if "mirrors" in parts:
            print_mirrors(Path(folder), mirror_cases, mirror_clients)
        if "noticing" in parts:
            print_noticing(Path(folder))
        if "stopping" in parts:
            print_stopping(Path(folder))


if __name__ == "__main__":
    main()
