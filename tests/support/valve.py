"""A link on which the test decides how many bytes get through."""

import socket
import socketserver
import threading
from contextlib import suppress
from dataclasses import replace
from typing import Any

from support.sealed import Endpoint

BUFFER = 16 * 1024


class Valve(socketserver.ThreadingTCPServer):
    """All its connections share one allowance for what the client sends. Replies pass freely."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, upstream: Endpoint) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.endpoint = replace(upstream, port=self.server_address[1])
        self.passed = 0
        self._upstream, self._allowed, self._changed = upstream, 0.0, threading.Condition()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def server_bind(self) -> None:
        # The kernel acknowledges what fits into this buffer, read or not.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, BUFFER)
        super().server_bind()

    def allow(self, total: float) -> None:
        with self._changed:
            self._allowed = total
            self._changed.notify_all()

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", self._upstream.port)) as server:
            threading.Thread(target=_copy, args=(server, request), daemon=True).start()
            while chunk := request.recv(BUFFER):
                with self._changed:
                    self._changed.wait_for(lambda: self.passed < self._allowed)
                    self.passed += len(chunk)
                server.sendall(chunk)

    def __exit__(self, *_: object) -> None:
        self.allow(float("inf"))
        self.shutdown()
        self.server_close()


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with suppress(OSError):
        while chunk := source.recv(BUFFER):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
