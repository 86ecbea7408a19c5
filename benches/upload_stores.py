"""The stores that the upload benchmark writes to, and the check of what a tool left in them."""

import hashlib
import ssl
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Protocol

import boto3
from botocore.config import Config
from memory_store import MemoryStore
from minimal_http import Server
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
    trust: Path | None = None

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        # The scanner would compete with whichever tool happened to be running.
        self._minio = stack.enter_context(Minio(folder, peer("minio"), {"MINIO_SCANNER_SPEED": "slowest"}))
        self.endpoint = self._minio.endpoint
        self._s3 = boto3.client(
            "s3",
            REGION,
            endpoint_url=self.endpoint.url,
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
        # MinIO computes an ETag itself, from the bytes that it stored. That of an object sent in parts is not its MD5.
        digests = {key: self._downloaded_digest(bucket, key) if "-" in etag else etag for key, etag in etags.items()}
        return digests == source.digests

    def _downloaded_digest(self, bucket: str, key: str) -> str:
        digest = hashlib.md5()
        for chunk in self._s3.get_object(Bucket=bucket, Key=key)["Body"].iter_chunks(MIB):
            digest.update(chunk)
        return digest.hexdigest()

    def discard(self, bucket: str) -> None:
        self._minio.discard(bucket)


class InMemory:
    """For more small files than MinIO takes in good time."""

    trust: Path | None = None

    def __init__(self, stack: ExitStack) -> None:
        self._store = MemoryStore()
        self.endpoint = stack.enter_context(closing(self._serve())).endpoint

    def _serve(self) -> Server:
        return Server(self._store.answer, hashes=True)

    def new_bucket(self) -> str:
        return _bucket_name()

    def holds(self, bucket: str, source: Source) -> bool:
        return {key: stored.etag for key, stored in self._store.objects(bucket).items()} == source.digests

    def discard(self, bucket: str) -> None:
        self._store.discard(bucket)


class HttpsSink(InMemory):
    """Replies as late as S3 does within a region. It hashes nothing, to leave the cores to the tool."""

    DELAY_MS = 20

    def __init__(self, folder: Path, stack: ExitStack) -> None:
        authority = Authority()
        self.trust = authority.write_bundle(folder / "authority.pem")
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(*authority.issue(folder))
        super().__init__(stack)

    def _serve(self) -> Server:
        return Server(self._store.answer, hashes=False, tls=self._tls, delay_ms=self.DELAY_MS)

    def holds(self, bucket: str, source: Source) -> bool:
        """Goes by keys and sizes alone."""
        sizes = {key: stored.size for key, stored in self._store.objects(bucket).items()}
        return sizes == dict.fromkeys(source.digests, source.size)
