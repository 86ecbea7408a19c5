"""The pieces of work in the upload benchmark, and settle's targets for each."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from upload_commands import Mode
from upload_sources import Shape

KIB, MIB, GIB = 2**10, 2**20, 2**30
LINK_LATENCY_MS = 30
LINK_BYTES_PER_SECOND = 10_000_000

MOST_REQUESTS_A_FILE = 1.05
MOST_TENFOLD_GROWTH = 12
MOST_OVER_EARLIER = 1.05

_FASTEST = ("settle", "s5cmd")
_WITH_CLASSIC = (*_FASTEST, "rclone", "aws")
_WITH_CRT = (*_FASTEST, "rclone", "aws-crt")


@dataclass(frozen=True)
class Row:
    title: str
    shape: Shape
    size: int
    files: int = 1
    mode: Mode = "upload"
    # "counted" goes through the fault proxy, with no faults, for its log of requests.
    link: Literal["direct", "slow", "counted"] = "direct"
    # "minio" keeps its data in memory. "memory" and "https" are memory_store.py.
    store: Literal["minio", "minio-on-disk", "memory", "https"] = "minio"
    # Where the files that a tool reads or writes are.
    on_disk: bool = False
    # Drops the source from the page cache before each run.
    evicted: bool = False
    # Keys with no source that the bucket holds beforehand, and that a mirror must delete.
    stale_keys: int = 0
    # Who uploads what is then downloaded or removed. s5cmd stores no checksum, which leaves the ETag as the proof.
    filled_by: str = "settle"
    # The tools print only errors.
    quiet: bool = False
    rounds: int = 3
    tools: tuple[str, ...] = _WITH_CLASSIC
    # The most that settle may take, as a multiple of the fastest peer, by field of `Cost`.
    ratios: dict[str, float] = field(default_factory=dict)
    most_mib: int | None = None
    # The row that is a tenth of this one's size.
    tenth: str | None = None
    # The row that uploads the same files, and whose peak memory this one must not pass.
    upload: str | None = None


def _ratios(wall: float | None = None, cpu: float | None = None, memory: float | None = None) -> dict[str, float]:
    limits = {"wall_s": wall, "cpu_s": cpu, "peak_mib": memory}
    return {name: limit for name, limit in limits.items() if limit is not None}


_https = partial(Row, store="https", on_disk=True, quiet=True, tools=_WITH_CRT)
_on_disk = partial(Row, store="minio-on-disk", on_disk=True, tools=_FASTEST)
_get = partial(Row, mode="get", on_disk=True, tools=_WITH_CRT)

ROWS = {
    "tiny": Row("One file of 1 KiB", "file", KIB, rounds=15, ratios=_ratios(1.0, memory=2.0)),
    "tree": Row("10,000 files of 4 KiB", "tree", 4 * KIB, 10_000, tools=_WITH_CRT, ratios=_ratios(0.9, 0.5, 1.25)),
    "large": Row("One file of 1 GiB", "file", GIB, ratios=_ratios(0.9, 0.4, 5.0)),
    "https-tree": _https("20,000 files of 4 KiB, HTTPS", "tree", 4 * KIB, 20_000, ratios=_ratios(cpu=0.2)),
    "https-medium": _https("1,000 files of 1 MiB, HTTPS", "tree", MIB, 1_000, ratios=_ratios(cpu=0.35)),
    "https-large": _https("One file of 2 GiB, HTTPS", "file", 2 * GIB, ratios=_ratios(cpu=0.55)),
    "slow-large": Row("One file of 1 GiB, slow link", "file", GIB, link="slow", ratios=_ratios(0.5)),
    "slow-tree": Row("10,000 files of 4 KiB, slow link", "tree", 4 * KIB, 10_000, link="slow", ratios=_ratios(1.0)),
    "rerun": Row("10,000 files of 4 KiB, unchanged", "tree", 4 * KIB, 10_000, "rerun"),
    "second-night": _on_disk(
        "2,000 files of 1 MB, unchanged and not in memory",
        "tree",
        10**6,
        2_000,
        "rerun",
        evicted=True,
        tools=_WITH_CRT,
        ratios=_ratios(0.7),
    ),
    "requests": Row("1,000 files of 4 KiB", "tree", 4 * KIB, 1_000, link="counted", rounds=1),
    "rerun-requests": Row("1,000 files, unchanged", "tree", 4 * KIB, 1_000, "rerun", link="counted", rounds=1),
    "stale": Row("10,000 stale keys", "tree", 4 * KIB, 100, "mirror", "counted", stale_keys=10_000, tools=_FASTEST),
    "tree-x10": Row("100,000 files of 4 KiB", "tree", 4 * KIB, 100_000, tools=_FASTEST, most_mib=256, tenth="tree"),
    "million": Row(
        "1,000,000 files of 1 KiB, minimal store", "tree", KIB, 1_000_000, store="memory", rounds=1, tools=("settle",)
    ),
    "disk": _on_disk("One file of 1 GiB, on disk", "file", GIB),
    "disk-x10": _on_disk("One file of 10 GiB, on disk", "file", 10 * GIB, most_mib=256, tenth="disk"),
    "stream": _on_disk("A stream of 1 GiB, on disk", "stream", GIB),
    "stream-x10": _on_disk("A stream of 10 GiB, on disk", "stream", 10 * GIB, most_mib=256, tenth="stream"),
    "get-tree": _get("get, 10,000 files of 4 KiB", "tree", 4 * KIB, 10_000, ratios=_ratios(0.9, 0.5)),
    "get-large": _get("get, five files of 200 MiB", "tree", 200 * MIB, 5, ratios=_ratios(1.0, 0.9)),
    "get-large-etag": _get("get, five files of 200 MiB with no checksum", "tree", 200 * MIB, 5, filled_by="s5cmd"),
    "get-slow": _get("get, one file of 1 GiB, slow link", "file", GIB, link="slow", ratios=_ratios(0.5)),
    "get-tree-x10": _get("get, 100,000 files of 4 KiB", "tree", 4 * KIB, 100_000, rounds=1, upload="tree-x10"),
    "get-disk-x10": _get("get, one file of 10 GiB", "file", 10 * GIB, store="minio-on-disk", rounds=1, most_mib=128),
    "rm": Row("rm, 10,000 keys", "tree", 4 * KIB, 10_000, "rm"),
}


def shrunk(row: Row, factor: int) -> Row:
    """Takes fewer files, and once one is left, a smaller one."""
    files = max(1, row.files // factor)
    size = max(1, min(row.size, row.files * row.size // factor))
    return replace(row, files=files, size=size, stale_keys=math.ceil(row.stale_keys / factor))
