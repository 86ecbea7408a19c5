"""How soon settle notices a final state, and how soon it stops after a signal."""

import signal
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from tools import print_table

from support import faults
from support.emr import Clusters
from support.emulator import NEVER, Emulator
from support.proxy import Proxy
from support.scenes import SCENES, Scene
from support.settle import Settle

WAITS = (2, 10, 30, 60, 120)
SAMPLES = 8


def promised_delay(waited: float) -> float:
    return min(5, max(0.5, waited / 10))


def _noticed_after(waited: float, settle: Settle, clusters: Clusters) -> float:
    """From the moment that the emulator is told to end the cluster until settle has exited."""
    cluster = clusters.create()
    run = settle.start("emr", "terminate", cluster)
    time.sleep(waited)
    ended = time.perf_counter()
    clusters.change(cluster, state="TERMINATED")
    run.process.wait()  # With a timeout it would poll, and add up to 50 ms.
    delay = time.perf_counter() - ended
    run.wait().expect(0)
    return delay


def print_noticing(folder: Path) -> None:
    with (
        Emulator(folder) as emulator,
        closing(Settle(emulator.endpoint, folder, folder)) as settle,
        ThreadPoolExecutor(len(WAITS) * SAMPLES) as pool,
    ):
        emulator.configure(emr_termination_seconds=NEVER)
        clusters = Clusters(emulator)
        clusters.create()  # moto loads EMR at the first call.
        delays = {}
        for wait in sorted(WAITS, reverse=True):
            # The ends are spread over one polling interval, so that one falls just after a look.
            samples = []
            for sample in range(SAMPLES):
                waited = wait - promised_delay(wait) * sample / SAMPLES
                samples.append(pool.submit(_noticed_after, waited, settle, clusters))
                time.sleep(0.6)
            delays[wait] = samples
        rows = []
        for wait in WAITS:
            seconds = [sample.result() for sample in delays[wait]]
            figures = (statistics.median(seconds), max(seconds), promised_delay(wait))
            rows.append([f"{wait} s", *(f"{figure:.2f} s" for figure in figures)])
    print_table(["The cluster ends after", "Noticed in, median", "Worst", "Promised"], rows)


def _stopped_after(scene_type: type[Scene], number: signal.Signals, emulator: Emulator, folder: Path) -> float:
    """The server goes silent at the command's main call, so any clean-up call hangs too."""
    emulator.reset()
    with Proxy(emulator.endpoint) as proxy, closing(Settle(proxy.endpoint, folder, folder)) as settle:
        scene = scene_type(emulator, settle)
        write = proxy.inject(faults.SILENCE, scene.main_call)
        proxy.inject(faults.SILENCE, after=write)
        run = settle.start("--output=json", *scene.arguments)
        write.wait()
        sent = time.perf_counter()
        run.process.send_signal(number)
        run.process.wait()
        delay = time.perf_counter() - sent
        run.wait().report(128 + number)
        return delay


def print_stopping(folder: Path) -> None:
    signals = (signal.SIGINT, signal.SIGTERM)
    with Emulator(folder) as emulator:
        rows = []
        for scene_type in SCENES:
            worst = [max(_stopped_after(scene_type, number, emulator, folder) for _ in range(3)) for number in signals]
            rows.append([f"`{scene_type.command}`", *(f"{seconds * 1000:.0f} ms" for seconds in worst)])
    print_table(["Command", *(f"{number.name}, worst of 3" for number in signals)], rows)
