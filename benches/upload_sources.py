"""What the upload benchmark sends, and the check of a downloaded copy."""

import hashlib
import os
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
    size: int  # Of each file.
    digests: dict[str, str]  # Each file's MD5, by key.

    @contextmanager
    def stdin(self) -> Iterator[IO[bytes] | None]:
        """A stream comes through a pipe, so that no tool can learn its size or read it twice."""
        if self.shape != "stream":
            yield None
            return
        with subprocess.Popen(["cat", self.path], stdout=subprocess.PIPE) as producer:
            yield producer.stdout

    def evict(self) -> None:
        """Drops the files' bytes from the page cache. Their inodes stay in memory."""
        os.sync()
        for path in _files(self.path):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def is_copied_to(self, copy: Path) -> bool:
        """Whether `copy` has these files, and nothing else."""
        return {str(KEY / path.relative_to(copy)): _md5(path) for path in _files(copy)} == self.digests


def _files(root: Path) -> list[Path]:
    return [path for path in (root, *root.rglob("*")) if path.is_file()]


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").hexdigest()


def _write(path: Path, size: int, generator: random.Random) -> str:
    digest = hashlib.md5()
    with path.open("wb") as file:
        for offset in range(0, size, MIB):
            chunk = generator.randbytes(min(MIB, size - offset))
            digest.update(chunk)
            file.write(chunk)
    return digest.hexdigest()


def make_source(shape: Shape, path: Path, files: int, size: int, suffix: str = ".bin") -> Source:
    """Writes random bytes, the same on every run."""
    generator = random.Random(0)
    if shape != "tree":
        return Source(shape, path, size, {KEY: _write(path, size, generator)})
    digests = {}
    for number in range(files):
        name = f"{number // FILES_A_FOLDER:04}/{number:06}{suffix}"
        if number % FILES_A_FOLDER == 0:
            (path / name).parent.mkdir(parents=True)
        digests[f"{KEY}/{name}"] = _write(path / name, size, generator)
    return Source(shape, path, size, digests)
