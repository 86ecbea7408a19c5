"""What `eks teardown` costs among thousands of stacks and DNS records that are not the cluster's: `make bench-scale`.

Each case is a real run against the emulator, with `--yes`, and a second client checks what it deleted.
"""

import argparse
import sys
import tempfile
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from scale_zone import CrowdedZone
from tools import machine, measure, note, print_table, settle_binary

from support.aws import Aws
from support.bill import Eksctl, Gateways, Zone, host_of
from support.ec2 import Network
from support.eks import Cluster
from support.emulator import Emulator
from support.proxy import Call, Proxy
from support.sealed import Endpoint, aws_environment, seal_this_process

MOST_MIB = 128
# Route 53's quota for a whole account.
MOST_DNS_REQUESTS_A_SECOND = 5
WAITS = ("eks_deletion", "elb_release", "nat_deletion", "stack_deletion")


@dataclass(frozen=True)
class Scene:
    title: str
    flag: str
    endpoint: Endpoint
    # Whether a call reads a page of the long listing.
    is_page: Callable[[Call], bool]
    # Whether all that was the cluster's is gone, and all that was not is still there.
    ended_well: Callable[[], bool]


def foreign_stacks(emulator: Emulator, cluster: Cluster, shrink: int, _: ExitStack) -> Scene:
    aws, count = Aws(emulator.endpoint), 5_000 // shrink

    def stacks() -> set[str]:
        return set(aws.cloudformation.get_paginator("describe_stacks").paginate().search("Stacks[].StackId"))

    emulator.control("stack_add_many", count=count)
    foreign = stacks()
    Eksctl(emulator, cluster, Gateways(aws, cluster.network))
    return Scene(
        f"`--delete-stacks` among {len(foreign):,} foreign stacks",
        "--delete-stacks",
        emulator.endpoint,
        lambda call: call.action == "DescribeStacks" and "StackName" not in call.params,
        lambda: stacks() == foreign,
    )


def foreign_records(emulator: Emulator, cluster: Cluster, shrink: int, servers: ExitStack) -> Scene:
    aws, count = Aws(emulator.endpoint), 50_000 // shrink
    zone, host = Zone(aws), host_of(aws, cluster.balancer())
    foreign = zone.records()
    # One name on the first page, and one on the last.
    for label in ("api", "www"):
        zone.alias(label, host)
        zone.claim(f"a-{label}")
    return Scene(
        f"`--delete-dns` among {count:,} foreign records",
        f"--delete-dns={zone.id}",
        servers.enter_context(CrowdedZone(emulator.endpoint, zone.name, count)).endpoint,
        lambda call: call.service == "route53" and call.method == "GET" and "/rrset" in call.path,
        lambda: zone.records() == foreign,
    )


CASES: dict[str, Callable[[Emulator, Cluster, int, ExitStack], Scene]] = {
    "stacks": foreign_stacks,
    "dns": foreign_records,
}


def most_in_a_second(times: Sequence[float]) -> int:
    ordered = sorted(times)
    return max((bisect_left(ordered, at + 1) - index for index, at in enumerate(ordered)), default=0)


def measure_case(name: str, folder: Path, shrink: int) -> tuple[list[object], bool]:
    """A line of the table, and whether it is within the limits."""
    with Emulator(folder) as emulator, ExitStack() as servers:
        emulator.configure(**{f"{wait}_seconds": 0 for wait in WAITS})
        cluster = Cluster(emulator, Network(Aws(emulator.endpoint)))
        scene = CASES[name](emulator, cluster, shrink, servers)
        proxy = servers.enter_context(Proxy(scene.endpoint))
        command = [str(settle_binary()), *cluster.teardown, "--skip-kubernetes", scene.flag]
        result = measure(command, aws_environment(folder, proxy.endpoint))
        if result.code != 0:
            raise SystemExit(f"settle exited {result.code}\n{result.stdout[-2000:]}\n{result.stderr[-2000:]}")
        if not scene.ended_well():
            raise SystemExit("settle exited 0, but did not delete just what was the cluster's")
        calls = proxy.calls()
    cost, pages = result.cost, sum(map(scene.is_page, calls))
    busiest = most_in_a_second([call.at for call in calls if call.service == "route53"])
    is_met = cost.peak_mib < MOST_MIB and busiest <= MOST_DNS_REQUESTS_A_SECOND
    figures = (len(calls), pages, f"{cost.wall_s:.1f}", f"{cost.peak_mib:.0f}", busiest)
    note(f"{scene.title}: {cost.wall_s:.1f} s")
    return [scene.title, *figures, "met" if is_met else "**missed**"], is_met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="a trial with 1/N of the stacks and records")
    options = parser.parse_args()
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")

    seal_this_process()
    with tempfile.TemporaryDirectory() as folder:
        results = [measure_case(name, Path(folder), options.shrink) for name in options.cases]
    print(f"{machine()}; the limits are {MOST_MIB} MiB and {MOST_DNS_REQUESTS_A_SECOND} Route 53 requests a second\n")
    header = ["`eks teardown`", "Requests", "Pages", "Wall, s", "Peak, MiB", "Most Route 53 requests in 1 s", "Limits"]
    print_table(header, (line for line, _ in results))
    return 0 if all(is_met for _, is_met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
