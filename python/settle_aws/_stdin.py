"""The channel that carries `data=` to the binary, which commits an upload when its stdin ends."""

import os
import socket
import sys
from contextlib import suppress

from ._arguments import Bytes, Readable

_CHUNK = 1 << 20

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


def copy(source: Readable, channel: Channel) -> None:
    """Raises what `source` raises, and then leaves the channel open. A binary that stops reading says why itself."""
    while True:
        chunk: object = source.read(_CHUNK)
        if not isinstance(chunk, Bytes):
            raise TypeError(f"data.read() must return bytes, not {type(chunk).__name__}")
        try:
            if not chunk:
                return channel.end()
            channel.write(chunk)
        except OSError:
            return None
