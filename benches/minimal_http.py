"""An HTTP/1.1 server on loopback that does as little as it can for a request, and keeps no body."""

import asyncio
import hashlib
import re
import ssl
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple

from support.sealed import Endpoint

PIECE_BYTES = 2**20
# The end of an aws-chunked body that is searched for trailers.
TAIL_BYTES = 512
CHECKSUM_TRAILER = re.compile(rb"\n(x-amz-checksum-[a-z0-9]+): ?([A-Za-z0-9+/=]+)")


class Request(NamedTuple):
    method: str
    target: str
    headers: dict[str, str]  # With the checksums that came as trailers.
    size: int
    md5: str | None


class Reply(NamedTuple):
    status: HTTPStatus
    headers: dict[str, str]
    body: bytes = b""

    def encode(self) -> bytes:
        lines = "".join(
            f"{name}: {value}\r\n" for name, value in {"content-length": len(self.body), **self.headers}.items()
        )
        return f"HTTP/1.1 {self.status.value} {self.status.phrase}\r\n{lines}\r\n".encode() + self.body


async def _pieces(reader: asyncio.StreamReader, size: int) -> AsyncIterator[bytes]:
    while size:
        if not (piece := await reader.read(min(size, PIECE_BYTES))):
            raise ConnectionResetError
        size -= len(piece)
        yield piece


async def _chunks(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while size := int((await reader.readuntil(b"\r\n")).split(b";")[0], 16):
        async for piece in _pieces(reader, size):
            yield piece
        await reader.readexactly(2)
    while await reader.readuntil(b"\r\n") != b"\r\n":
        pass


async def _receive(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, hashes: bool) -> Request:
    first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
    method, target, _ = first.split()
    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
    if "expect" in headers:
        writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = _chunks(reader) if "transfer-encoding" in headers else _pieces(reader, int(headers.get("content-length", 0)))
    size, tail, digest = 0, b"", hashlib.md5()
    async for piece in body:
        size += len(piece)
        tail = (tail + piece[-TAIL_BYTES:])[-TAIL_BYTES:]
        if hashes:
            digest.update(piece)
    if decoded_size := headers.get("x-amz-decoded-content-length"):
        trailers = {name.decode(): value.decode() for name, value in CHECKSUM_TRAILER.findall(tail)}
        return Request(method, target, headers | trailers, int(decoded_size), None)
    return Request(method, target, headers, size, digest.hexdigest() if hashes else None)


class Server:
    """It runs in a thread of this process, which only waits while a tool is measured."""

    def __init__(
        self, answer: Callable[[Request], Reply], hashes: bool, tls: ssl.SSLContext | None = None, delay_ms: int = 0
    ) -> None:
        """With `hashes`, a request has the MD5 of its body, unless that is aws-chunked."""
        self._answer = answer
        self._hashes = hashes
        self._delay_ms = delay_ms
        self._loop = asyncio.new_event_loop()
        starting = asyncio.start_server(self._serve, "127.0.0.1", 0, limit=PIECE_BYTES, backlog=1024, ssl=tls)
        self._server = self._loop.run_until_complete(starting)
        self.endpoint = Endpoint(self._server.sockets[0].getsockname()[1], scheme="https" if tls else "http")
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError, ssl.SSLError):
                while True:
                    reply = self._answer(await _receive(reader, writer, self._hashes))
                    if self._delay_ms:
                        await asyncio.sleep(self._delay_ms / 1000)
                    writer.write(reply.encode())
        finally:
            writer.close()

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()
