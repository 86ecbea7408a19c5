"""The channel that carries `data=` to the binary, and other content that it reads from stdin."""

import os
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from ._arguments import Bytes, Readable
from ._errors import UsageError

FRAMED = "--framed-stdin"
_CHUNK = 1 << 20
_SECONDS_FOR_A_READ = 2
_PARTLY_READ: WeakValueDictionary[int, Readable] = WeakValueDictionary()


class Channel:
    """A pipe also ends if this process is killed. If it is `framed`, the binary can tell that from a marked end."""

    def __init__(self, framed: bool) -> None:
        self.child_end, ours = os.pipe()
        self._pipe = open(ours, "wb")  # noqa: SIM115
        self._framed = framed

    def write(self, chunk: Bytes) -> None:
        if self._framed:
            self._pipe.write(memoryview(chunk).nbytes.to_bytes(4, "big"))
        self._pipe.write(chunk)
        self._pipe.flush()

    def end(self) -> None:
        self.write(b"")
        self._pipe.close()

    def close(self) -> None:
        with suppress(OSError):
            self._pipe.close()


class Source:
    """What a call reads. Called again with the rest of it, settle would confirm half an object."""

    def __init__(self, file: Any) -> None:
        if _PARTLY_READ.get(id(file)) is file:
            raise UsageError("data was partly read by an earlier call, and cannot be rewound; open it anew")
        self._file = file
        self._start: int | None = None
        with suppress(AttributeError, OSError, ValueError):
            self._start = self._file.tell() if self._file.seekable() else None

    def copy_to(self, channel: Channel) -> None:
        """Raises what the file raises, and then leaves the channel open. A binary that stops reading says why."""
        while True:
            chunk: object = self._file.read(_CHUNK)
            if not isinstance(chunk, Bytes):
                raise TypeError(f"data.read() must return bytes, not {type(chunk).__name__}")
            try:
                if not chunk:
                    return channel.end()
                channel.write(chunk)
            except OSError:
                return None

    def put_back(self, reader: threading.Thread) -> None:
        """Rewinds the file once `reader` has let go of it, or else bars it from further calls."""
        with suppress(TypeError):  # Not every object can be referred to weakly.
            _PARTLY_READ[id(self._file)] = self._file
        if self._start is not None:
            reader.join(_SECONDS_FOR_A_READ)
            if not reader.is_alive():
                with suppress(AttributeError, OSError, ValueError):
                    self._file.seek(self._start)
                    _PARTLY_READ.pop(id(self._file), None)
