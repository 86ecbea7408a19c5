"""Import `*` from here to put MinIO behind `proxy` and `aws`. Each file has one server, and each test one bucket."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from support.aws import Aws
from support.minio import MEMORY_DISK, Minio
from support.s3 import MIB, Bucket
from support.sealed import Endpoint

__all__ = ["bucket", "minio", "upstream"]


@pytest.fixture(scope="module")
def minio() -> Iterator[Minio]:
    # MinIO syncs every object, which on a real disk takes most of the tests' time.
    has_room = MEMORY_DISK.is_dir() and shutil.disk_usage(MEMORY_DISK).free > 4096 * MIB
    with TemporaryDirectory(dir=MEMORY_DISK if has_room else None) as folder, Minio(Path(folder)) as server:
        yield server


@pytest.fixture
def upstream(minio: Minio) -> Endpoint:
    return minio.endpoint


@pytest.fixture
def bucket(aws: Aws) -> Bucket:
    return Bucket(aws)
