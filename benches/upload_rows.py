"""The pieces of work in the upload benchmark, and settle's targets for each."""

from dataclasses import dataclass, field
from typing import Literal

from upload_sources import Shape

KIB, MIB, GIB = 2**10, 2**20, 2**30
LINK_LATENCY_MS = 30
LINK_BYTES_PER_SECOND = 10_000_000

MOST_REQUESTS_A_FILE = 1.05
MOST_TENFOLD_GROWTH = 12
MOST_TENFOLD_MIB = 256


@dataclass(frozen=True)
class Row:
    title: str
    shape: Shape
    size: int
    files: int = 1
    # "counted" goes through the fault proxy, with no faults, for its log of requests.
    link: Literal["direct", "https", "slow", "counted"] = "direct"
    # "memory" is the store in memory_store.py.
    store: Literal["minio", "memory"] = "minio"
    on_disk: bool = False
    # Measures a second run, after the same tool has made the first.
    rerun: bool = False
    # Keys with no source that the bucket holds beforehand, and that the tool must delete.
    stale_keys: int = 0
    rounds: int = 3
    tools: tuple[str, ...] = ("settle", "s5cmd", "rclone", "aws")
    # The most that settle may take, as a multiple of s5cmd, by field of `Cost`.
    ratios: dict[str, float] = field(default_factory=dict)
    # The row that is a tenth of this one's size.
    tenth: str | None = None


def _ratios(wall: float, cpu: float | None = None, memory: float | None = None) -> dict[str, float]:
    limits = {"wall_s": wall, "cpu_s": cpu, "peak_mib": memory}
    return {name: limit for name, limit in limits.items() if limit is not None}


_FASTEST = ("settle", "s5cmd")
_WITH_CRT = (*Row.tools, "aws-crt")

ROWS = {
    "tiny": Row("One file of 1 KiB", "file", KIB, rounds=15, ratios=_ratios(1.0, memory=2.0)),
    "tree": Row("10,000 files of 4 KiB", "tree", 4 * KIB, 10_000, ratios=_ratios(0.9, 0.65, 1.25)),
    "large": Row("One file of 1 GiB", "file", GIB, ratios=_ratios(0.9, 0.4, 5.0)),
    "https-tree": Row("20,000 files of 4 KiB, HTTPS", "tree", 4 * KIB, 20_000, link="https", tools=_WITH_CRT),
    "https-medium": Row("1,000 files of 1 MiB, HTTPS", "tree", MIB, 1_000, link="https", tools=_WITH_CRT),
    "https-large": Row("One file of 2 GiB, HTTPS", "file", 2 * GIB, link="https", tools=_WITH_CRT),
    "slow-large": Row("One file of 1 GiB, slow link", "file", GIB, link="slow", ratios=_ratios(0.5)),
    "slow-tree": Row("10,000 files of 4 KiB, slow link", "tree", 4 * KIB, 10_000, link="slow", ratios=_ratios(1.0)),
    "rerun": Row("10,000 files of 4 KiB, unchanged", "tree", 4 * KIB, 10_000, rerun=True),
    "requests": Row("1,000 files of 4 KiB", "tree", 4 * KIB, 1_000, link="counted", rounds=1),
    "rerun-requests": Row("1,000 files, unchanged", "tree", 4 * KIB, 1_000, link="counted", rerun=True, rounds=1),
    "stale": Row("10,000 stale keys", "tree", 4 * KIB, 100, link="counted", stale_keys=10_000, tools=_FASTEST),
    "tree-x10": Row("100,000 files of 4 KiB", "tree", 4 * KIB, 100_000, tools=_FASTEST, tenth="tree"),
    "million": Row(
        "1,000,000 files of 1 KiB, minimal store", "tree", KIB, 1_000_000, store="memory", rounds=1, tools=("settle",)
    ),
    "disk": Row("One file of 1 GiB, on disk", "file", GIB, on_disk=True, tools=_FASTEST),
    "disk-x10": Row("One file of 10 GiB, on disk", "file", 10 * GIB, on_disk=True, tools=_FASTEST, tenth="disk"),
    "stream": Row("A stream of 1 GiB, on disk", "stream", GIB, on_disk=True, tools=_FASTEST),
    "stream-x10": Row("A stream of 10 GiB, on disk", "stream", 10 * GIB, on_disk=True, tools=_FASTEST, tenth="stream"),
}
