"""The stores that the upload benchmark writes to, and the check of what a tool left in them."""

import hashlib
import uuid
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

import boto3
from botocore.config import Config
from memory_store import MemoryStore
from tools import peer
from upload_sources import Source

from support.certificates import Authority
from support.minio import Minio
from support.s3 import MIB
from support.sealed import REGION, Endpoint


class Store(Protocol):
    endpoint: Endpoint
    # The certificate of the authority that a client must trust, if the store speaks HTTPS.
    trust: Path | None

    def new_bucket(self) -> str: ...

    def holds(self, bucket: str, source: Source) -> bool:
        """Whether the bucket has the source's bytes, and nothing else."""

    def discard(self, bucket: str) -> None: ...


def _bucket_name() -> str:
    return f"bucket-{uuid.uuid4().hex[:12]}"


class OnMinio:
    def __init__(self, folder: Path, stack: ExitStack, https: bool) -> None:
        authority = Authority() if https else None
        self.trust = authority.write_bundle(folder / "authority.pem") if authority else None
        # The scanner would compete with whichever tool happened to be running.
        self._minio = stack.enter_context(Minio(folder, peer("minio"), {"MINIO_SCANNER_SPEED": "slowest"}, authority))
        self.endpoint = self._minio.endpoint
        self._s3 = boto3.client(
            "s3",
            REGION,
            endpoint_url=self.endpoint.url,
            verify=str(self.trust) if self.trust else None,
            aws_access_key_id=self.endpoint.access_key,
            aws_secret_access_key=self.endpoint.secret_key,
            config=Config(proxies={}, s3={"addressing_style": "path"}),
        )

    def new_bucket(self) -> str:
        name = _bucket_name()
        self._s3.create_bucket(Bucket=name)
        return name

    def holds(self, bucket: str, source: Source) -> bool:
        pages = self._s3.get_paginator("list_objects_v2").paginate(Bucket=bucket)
        etags = {entry["Key"]: entry["ETag"].strip('"') for page in pages for entry in page.get("Contents", [])}
        if source.shape == "tree":
            # MinIO computes these ETags itself, from the bytes that it stored.
            return etags == source.digests
        return {key: self._downloaded_digest(bucket, key) for key in etags} == source.digests

    def _downloaded_digest(self, bucket: str, key: str) -> str:
        digest = hashlib.sha256()
        for chunk in self._s3.get_object(Bucket=bucket, Key=key)["Body"].iter_chunks(MIB):
            digest.update(chunk)
        return digest.hexdigest()

    def discard(self, bucket: str) -> None:
        self._minio.discard(bucket)


class InMemory:
    """For trees only."""

    trust: Path | None = None

    def __init__(self, stack: ExitStack) -> None:
        self._store = stack.enter_context(MemoryStore())
        self.endpoint = self._store.endpoint

    def new_bucket(self) -> str:
        return _bucket_name()

    def holds(self, bucket: str, source: Source) -> bool:
        return self._store.digests(bucket) == source.digests

    def discard(self, bucket: str) -> None:
        self._store.discard(bucket)
