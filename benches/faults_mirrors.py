"""The cases in which a mirror can delete what it should not, and what each tool leaves of the keys at stake."""

import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from faults_clients import Client, Place
from tools import measure, note, peer, print_table

from support import faults
from support.aws import Aws
from support.emulator import Emulator
from support.minio import Minio
from support.proxy import Proxy
from support.s3 import Bucket, write_tree
from support.sealed import Endpoint

LIMIT_SECONDS = 60
SITE = {"app.js": b"code", "index.html": b"page"}
STALE = {"old.html": b"stale"}
REWRITTEN = {"old.html": b"another writer's bytes"}


@dataclass(frozen=True)
class MirrorCase:
    title: str
    files: dict[str, bytes]
    # The fault that parks a call while the key is rewritten, and the calls that it strikes.
    pause: tuple[faults.Fault, str] | None = None
    # moto obeys the ETag in a deletion, and MinIO ignores it.
    store: str = "MinIO"


_AFTER_LISTING = (faults.applied(faults.HOLD), "ListObjects*")
_BEFORE_DELETION = (faults.HOLD, "DeleteObject*")

MIRROR_CASES = [
    MirrorCase("The source folder is empty, as when a disk is not mounted", {}),
    MirrorCase("A sourceless key is rewritten after the first listing", SITE, _AFTER_LISTING),
    MirrorCase("It is rewritten just before its deletion; the store obeys conditions", SITE, _BEFORE_DELETION, "moto"),
    MirrorCase("It is rewritten just before its deletion; the store ignores conditions", SITE, _BEFORE_DELETION),
]


def outcome(case: MirrorCase, client: Client, store: Endpoint, folder: Path) -> str:
    assert client.mirror
    bucket, source = Bucket(Aws(store), versioned=False), write_tree(folder / "source", case.files)
    source.mkdir(exist_ok=True)
    at_stake = STALE if case.files else SITE
    for key, data in at_stake.items():
        bucket.put(key, data)
    with Proxy(store) as proxy, ThreadPoolExecutor(1) as pool:
        place = Place(folder, proxy.endpoint)
        held = proxy.inject(*case.pause, times=1) if case.pause else None
        running = pool.submit(measure, client.mirror(place, source, bucket.name), place.env, timeout=LIMIT_SECONDS)
        if held:
            held.wait_held()
            at_stake = REWRITTEN
            for key, data in at_stake.items():
                bucket.put(key, data)
            held.release()
        ran = running.result()
    found = bucket.contents()
    if not case.files.items() <= found.items():
        raise RuntimeError(f"{client.name} did not upload its source:\n{ran.stderr}")
    cell = f"{'kept' if at_stake.items() <= found.items() else '**deleted**'}, exit {ran.code}"
    note(f"{case.title} / {client.name}: {cell} {' '.join((ran.stdout + ran.stderr).split())[-300:]}")
    return cell


def print_mirrors(folder: Path, cases: Sequence[MirrorCase], clients: Sequence[Client]) -> None:
    with Minio(folder / "mirrors", peer("minio")) as minio, Emulator(folder) as emulator:
        stores = {"MinIO": minio.endpoint, "moto": emulator.endpoint}
        rows = []
        for case in cases:
            cells = [
                outcome(case, client, stores[case.store], Path(tempfile.mkdtemp(dir=folder))) for client in clients
            ]
            rows.append([case.title, case.store, *cells])
    print_table(["Case", "Store", *(client.name for client in clients)], rows)
