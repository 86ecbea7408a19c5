"""What the upload benchmark sends, and the check of what a tool stored."""

import hashlib
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from support.s3 import MIB, Bucket, numbered_files, write_tree

Shape = Literal["file", "tree", "stream"]

# Where every tool puts a file or a stream, and the prefix under which it puts a tree.
KEY = "data"


@dataclass(frozen=True)
class Source:
    shape: Shape
    path: Path
    # By key: the MD5 of each file in a tree, or the SHA-256 of the one file.
    digests: dict[str, str]

    @contextmanager
    def stdin(self) -> Iterator[IO[bytes] | None]:
        """A stream comes through a pipe, so that no tool can learn its size or read it twice."""
        if self.shape != "stream":
            yield None
            return
        with subprocess.Popen(["cat", self.path], stdout=subprocess.PIPE) as producer:
            yield producer.stdout

    def is_stored_in(self, bucket: Bucket) -> bool:
        if self.shape == "tree":
            # MinIO computes these ETags itself, from the bytes that it stored.
            return {entry["Key"]: entry["ETag"].strip('"') for entry in bucket.listing()} == self.digests
        return {key: _downloaded_digest(bucket, key) for key in bucket.keys()} == self.digests  # noqa: SIM118


def make_source(shape: Shape, path: Path, files: int, size: int) -> Source:
    """Writes random bytes, the same on every run."""
    if shape == "tree":
        tree = numbered_files(files, size)
        digests = {f"{KEY}/{name}": hashlib.md5(data).hexdigest() for name, data in tree.items()}
        return Source(shape, write_tree(path, tree), digests)
    generator, digest = random.Random(0), hashlib.sha256()
    with path.open("wb") as file:
        for offset in range(0, size, MIB):
            chunk = generator.randbytes(min(MIB, size - offset))
            digest.update(chunk)
            file.write(chunk)
    return Source(shape, path, {KEY: digest.hexdigest()})


def _downloaded_digest(bucket: Bucket, key: str) -> str:
    digest = hashlib.sha256()
    for chunk in bucket.s3.get_object(Bucket=bucket.name, Key=key)["Body"].iter_chunks(MIB):
        digest.update(chunk)
    return digest.hexdigest()
