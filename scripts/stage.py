"""What the scripts run on: an emulated AWS, the fault proxy in front of it, and settle sealed in with them."""

import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from support.aws import Aws
from support.emulator import Emulator
from support.proxy import Proxy
from support.sealed import seal_this_process
from support.settle import Settle


@dataclass(frozen=True)
class Stage:
    emulator: Emulator
    proxy: Proxy
    aws: Aws  # A second client, which goes past the proxy.
    settle: Settle


@contextmanager
def open_stage() -> Iterator[Stage]:
    """However the script ends, every process and file of the stage ends with it."""
    seal_this_process()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    with (
        tempfile.TemporaryDirectory(prefix="settle-") as folder,
        Emulator(Path(folder)) as emulator,
        Proxy(emulator.endpoint) as proxy,
        closing(Settle(proxy.endpoint, home=Path(folder), folder=Path(folder))) as settle,
    ):
        yield Stage(emulator, proxy, Aws(emulator.endpoint), settle)
