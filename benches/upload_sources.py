"""What the upload benchmark sends."""

import hashlib
import random
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from support.s3 import MIB

Shape = Literal["file", "tree", "stream"]

# Where every tool puts a file or a stream, and the prefix under which it puts a tree.
KEY = "data"
FILES_A_FOLDER = 100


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


def make_source(shape: Shape, path: Path, files: int, size: int) -> Source:
    """Writes random bytes, the same on every run."""
    if shape == "tree":
        return make_tree(path, files, size)
    generator, digest = random.Random(0), hashlib.sha256()
    with path.open("wb") as file:
        for offset in range(0, size, MIB):
            chunk = generator.randbytes(min(MIB, size - offset))
            digest.update(chunk)
            file.write(chunk)
    return Source(shape, path, {KEY: digest.hexdigest()})


def make_tree(path: Path, files: int, size: int, suffix: str = ".bin") -> Source:
    generator, digests = random.Random(0), {}
    for number in range(files):
        name, data = f"{number // FILES_A_FOLDER:04}/{number:06}{suffix}", generator.randbytes(size)
        if number % FILES_A_FOLDER == 0:
            (path / name).parent.mkdir(parents=True)
        with open(f"{path}/{name}", "wb", buffering=0) as file:
            file.write(data)
        digests[f"{KEY}/{name}"] = hashlib.md5(data).hexdigest()
    return Source("tree", path, digests)
