"""Buckets, as the second client sees them, and files to upload."""

import random
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from support.aws import Aws
from support.sealed import REGION

MIB = 1024 * 1024
# The smallest part that S3 accepts, and the flag that asks for it.
PART = 5 * MIB
SMALL_PARTS = "--part-size=5MiB"


def content(size: int, seed: int = 0) -> bytes:
    return random.Random(seed).randbytes(size)


def write_file(path: Path, data: bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path


def write_tree(folder: Path, files: Mapping[str, bytes]) -> Path:
    for name, data in files.items():
        write_file(folder / name, data)
    return folder


def numbered_files(count: int, size: int = 64, seed: int = 0) -> dict[str, bytes]:
    """Names and distinct contents, a hundred files to a folder."""
    source = random.Random(seed)
    return {f"{n // 100:04}/{n:06}.bin": source.randbytes(size) for n in range(count)}


class Bucket:
    """A bucket with a name of its own. It keeps versions, so that a write made twice shows."""

    def __init__(self, aws: Aws, create: bool = True, versioned: bool = True, region: str = REGION) -> None:
        self.name = f"bucket-{uuid.uuid4().hex[:12]}"
        self.s3 = aws.client("s3", region)
        self._versioned = versioned
        if create:
            self.create()

    def create(self) -> None:
        self.s3.create_bucket(Bucket=self.name)
        if self._versioned:
            self.s3.put_bucket_versioning(Bucket=self.name, VersioningConfiguration={"Status": "Enabled"})

    def url(self, key: str = "") -> str:
        return f"s3://{self.name}/{key}"

    def put(self, key: str, data: bytes, **options: Any) -> None:
        self.s3.put_object(Bucket=self.name, Key=key, Body=data, **options)

    def get(self, key: str) -> bytes:
        return bytes(self.s3.get_object(Bucket=self.name, Key=key)["Body"].read())

    def head(self, key: str) -> dict[str, Any]:
        return dict(self.s3.head_object(Bucket=self.name, Key=key, ChecksumMode="ENABLED"))

    def delete(self, key: str) -> None:
        self.s3.delete_object(Bucket=self.name, Key=key)

    def listing(self, prefix: str = "") -> list[dict[str, Any]]:
        return self._pages("list_objects_v2", "Contents", prefix)

    def keys(self, prefix: str = "") -> list[str]:
        return sorted(entry["Key"] for entry in self.listing(prefix))

    def contents(self, prefix: str = "") -> dict[str, bytes]:
        """Every object under `prefix`, by the rest of its key."""
        return {key.removeprefix(prefix): self.get(key) for key in self.keys(prefix)}

    def versions(self, prefix: str = "") -> int:
        return len(self._pages("list_object_versions", "Versions", prefix))

    def uploads(self, key: str = "") -> list[str]:
        """The ids of the unfinished multipart uploads for one key, or for all."""
        return [upload["UploadId"] for upload in self._unfinished(key)]

    def stray_parts(self) -> int:
        """What unfinished uploads hold. Under random faults `uploads` may list an empty one, from a lost reply."""
        named = [{"Key": upload["Key"], "UploadId": upload["UploadId"]} for upload in self._unfinished("")]
        return sum(len(self.s3.list_parts(Bucket=self.name, **upload).get("Parts", [])) for upload in named)

    def _unfinished(self, key: str) -> list[dict[str, Any]]:
        # MinIO answers truly only for a whole key: given none, it also lists other buckets' uploads.
        keys = [key] if key else {upload["Key"] for upload in self._pages("list_multipart_uploads", "Uploads", "")}
        listed = [(key, upload) for key in keys for upload in self._pages("list_multipart_uploads", "Uploads", key)]
        return [upload for key, upload in listed if upload["Key"] == key]

    def _pages(self, call: str, field: str, prefix: str) -> list[dict[str, Any]]:
        pages = self.s3.get_paginator(call).paginate(Bucket=self.name, Prefix=prefix)
        return [entry for page in pages for entry in page.get(field, [])]
