"""The channel that carries `data=` to the binary, which commits an upload when its stdin ends."""

import os
import socket
import sys
import threading
from contextlib import suppress
from typing import Any
from weakref import WeakValueDictionary

from ._arguments import Bytes, Readable
from ._errors import UsageError

_CHUNK = 1 << 20
_SECONDS_FOR_A_READ = 2
_PARTLY_READ: WeakValueDictionary[int, Readable] = WeakValueDictionary()

if sys.platform == "linux":

    class Channel:
        """A pipe would also end if this process were killed, and half an object would be committed.

        Linux resets a socket that is closed with a byte unread, so here the binary sees an error unless `end` ran.
        """

        def __init__(self) -> None:
            self._socket, theirs = socket.socketpair()
            self._socket.setblocking(True)  # Whatever socket.setdefaulttimeout says.
            theirs.setblocking(True)
            theirs.sendall(b"\0")
            self.child_end = theirs.detach()

        def write(self, chunk: Bytes) -> None:
            self._socket.sendall(chunk, socket.MSG_NOSIGNAL)

        def end(self) -> None:
            self._socket.recv(1)
            self._socket.shutdown(socket.SHUT_WR)

        def close(self) -> None:
            self._socket.close()

else:

    class Channel:
        def __init__(self) -> None:
            self.child_end, ours = os.pipe()
            self._pipe = open(ours, "wb")  # noqa: SIM115

        def write(self, chunk: Bytes) -> None:
            self._pipe.write(chunk)

        def end(self) -> None:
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
