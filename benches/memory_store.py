"""An S3 store on loopback for more objects than MinIO takes in good time. It keeps each one's size and MD5, no bytes.

It serves PutObject, HeadObject and ListObjectsV2, in any bucket. It checks no signature, and repeats a checksum unread.
"""

import asyncio
import hashlib
import threading
from bisect import bisect_left, bisect_right
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import format_datetime
from http import HTTPStatus
from typing import NamedTuple, Self
from urllib.parse import parse_qsl, quote, unquote
from xml.sax.saxutils import escape

from support.sealed import Endpoint

PAGE_SIZE = 1000


class Stored(NamedTuple):
    size: int
    md5: str
    modified: datetime


class Reply(NamedTuple):
    status: HTTPStatus
    headers: dict[str, object]
    body: bytes = b""

    def encode(self) -> bytes:
        lines = "".join(
            f"{name}: {value}\r\n" for name, value in {"content-length": len(self.body), **self.headers}.items()
        )
        return f"HTTP/1.1 {self.status.value} {self.status.phrase}\r\n{lines}\r\n".encode() + self.body


def _refusal(status: HTTPStatus, code: str) -> Reply:
    return Reply(status, {}, f"<Error><Code>{code}</Code></Error>".encode())


class _Bucket:
    def __init__(self) -> None:
        self.objects: dict[str, Stored] = {}
        self._keys: list[str] = []
        self._is_sorted = True

    def put(self, key: str, headers: dict[str, str], body: bytes) -> Reply:
        if key not in self.objects:
            self._keys.append(key)
            self._is_sorted = False
        elif "if-none-match" in headers:
            return _refusal(HTTPStatus.PRECONDITION_FAILED, "PreconditionFailed")
        stored = self.objects[key] = Stored(len(body), hashlib.md5(body).hexdigest(), datetime.now(UTC))
        checksums = {name: value for name, value in headers.items() if name.startswith("x-amz-checksum-")}
        return Reply(HTTPStatus.OK, {"etag": f'"{stored.md5}"', **checksums})

    def head(self, key: str) -> Reply:
        if not (stored := self.objects.get(key)):
            return Reply(HTTPStatus.NOT_FOUND, {})
        modified = format_datetime(stored.modified, usegmt=True)
        return Reply(
            HTTPStatus.OK, {"content-length": stored.size, "etag": f'"{stored.md5}"', "last-modified": modified}
        )

    def page(self, query: dict[str, str]) -> Reply:
        if not self._is_sorted:
            self._keys.sort()
            self._is_sorted = True
        prefix, size = query.get("prefix", ""), min(int(query.get("max-keys", PAGE_SIZE)), PAGE_SIZE)
        after = bytes.fromhex(query.get("continuation-token", "")).decode() or query.get("start-after", "")
        start = max(bisect_left(self._keys, prefix), bisect_right(self._keys, after))
        keys = [key for key in self._keys[start : start + size + 1] if key.startswith(prefix)]
        is_encoded, is_truncated = "encoding-type" in query, len(keys) > size
        fields = [f"<IsTruncated>{str(is_truncated).lower()}</IsTruncated><KeyCount>{len(keys[:size])}</KeyCount>"]
        if is_encoded:
            fields.append("<EncodingType>url</EncodingType>")
        if is_truncated:
            fields.append(f"<NextContinuationToken>{keys[size - 1].encode().hex()}</NextContinuationToken>")
        for key in keys[:size]:
            stored = self.objects[key]
            fields.append(
                f"<Contents><Key>{quote(key) if is_encoded else escape(key)}</Key><Size>{stored.size}</Size>"
                f'<ETag>"{stored.md5}"</ETag><LastModified>{stored.modified:%FT%T}.000Z</LastModified></Contents>'
            )
        return Reply(HTTPStatus.OK, {}, f"<ListBucketResult>{''.join(fields)}</ListBucketResult>".encode())


class MemoryStore:
    """It runs in a thread of this process, which only waits while a tool is measured."""

    def __init__(self) -> None:
        self._buckets: defaultdict[str, _Bucket] = defaultdict(_Bucket)
        self._loop = asyncio.new_event_loop()
        self._server = self._loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1024))
        self.endpoint = Endpoint(self._server.sockets[0].getsockname()[1])
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._thread.start()

    def digests(self, bucket: str) -> dict[str, str]:
        return {key: stored.md5 for key, stored in self._buckets[bucket].objects.items()}

    def discard(self, bucket: str) -> None:
        del self._buckets[bucket]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(asyncio.IncompleteReadError, ConnectionError):
                while True:
                    request, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().splitlines()
                    headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
                    if "expect" in headers:
                        writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                    body = await reader.readexactly(int(headers.get("content-length", 0)))
                    method, target, _ = request.split()
                    writer.write(self._answer(method, target, headers, body).encode())
        finally:
            writer.close()

    def _answer(self, method: str, target: str, headers: dict[str, str], body: bytes) -> Reply:
        path, _, query = target.partition("?")
        name, _, key = unquote(path).removeprefix("/").partition("/")
        bucket = self._buckets[name]
        if method == "PUT" and key and "aws-chunked" not in headers.get("content-encoding", ""):
            return bucket.put(key, headers, body)
        if method == "HEAD":
            return bucket.head(key) if key else Reply(HTTPStatus.OK, {})
        if method == "GET" and "list-type=2" in query:
            return bucket.page(dict(parse_qsl(query)))
        return _refusal(HTTPStatus.NOT_IMPLEMENTED, "NotImplemented")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()
