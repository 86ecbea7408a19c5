"""An S3 store that keeps each object's size, ETag and headers, and no bytes.

It serves uploads, whole or in parts, HeadObject and ListObjectsV2, in any bucket. It checks no signature, and repeats a
checksum unread.
"""

import base64
import hashlib
import uuid
from bisect import bisect_left, bisect_right
from collections import defaultdict
from datetime import UTC, datetime
from email.utils import format_datetime
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote
from xml.sax.saxutils import escape

from minimal_http import Reply, Request

PAGE_SIZE = 1000


class Stored(NamedTuple):
    size: int
    etag: str
    modified: datetime
    headers: dict[str, str]


class _Upload(NamedTuple):
    metadata: dict[str, str]
    parts: dict[int, Stored]


def _xml(status: HTTPStatus, root: str, **fields: str) -> Reply:
    children = "".join(f"<{name}>{escape(value)}</{name}>" for name, value in fields.items())
    return Reply(status, {}, f"<{root}>{children}</{root}>".encode())


def _headers(request: Request, *prefixes: str) -> dict[str, str]:
    return {name: value for name, value in request.headers.items() if name.startswith(prefixes)}


def _stored(request: Request) -> Stored:
    """A body that was not hashed gets the MD5 that the client claims, or else an arbitrary ETag, as under KMS."""
    etag = request.md5 or base64.b64decode(request.headers.get("content-md5", "")).hex() or uuid.uuid4().hex
    return Stored(request.size, etag, datetime.now(UTC), _headers(request, "x-amz-checksum-", "x-amz-meta-"))


def _receipt(stored: Stored) -> Reply:
    return Reply(HTTPStatus.OK, {"etag": f'"{stored.etag}"', **stored.headers})


class _Bucket:
    def __init__(self) -> None:
        self.objects: dict[str, Stored] = {}
        self._uploads: dict[str, _Upload] = {}
        self._keys: list[str] = []
        self._is_sorted = True

    def _keep(self, key: str, stored: Stored) -> Stored:
        if key not in self.objects:
            self._keys.append(key)
            self._is_sorted = False
        self.objects[key] = stored
        return stored

    def put(self, key: str, request: Request) -> Reply:
        if key in self.objects and "if-none-match" in request.headers:
            return _xml(HTTPStatus.PRECONDITION_FAILED, "Error", Code="PreconditionFailed")
        return _receipt(self._keep(key, _stored(request)))

    def begin(self, request: Request) -> Reply:
        upload_id = uuid.uuid4().hex
        self._uploads[upload_id] = _Upload(_headers(request, "x-amz-meta-"), {})
        reply = _xml(HTTPStatus.OK, "InitiateMultipartUploadResult", UploadId=upload_id)
        return reply._replace(headers=_headers(request, "x-amz-checksum-"))

    def put_part(self, upload_id: str, number: int, request: Request) -> Reply:
        stored = self._uploads[upload_id].parts[number] = _stored(request)
        return _receipt(stored)

    def complete(self, key: str, upload_id: str, request: Request) -> Reply:
        upload = self._uploads.pop(upload_id)
        parts = [upload.parts[number] for number in sorted(upload.parts)]
        etag = f"{hashlib.md5(bytes.fromhex(''.join(part.etag for part in parts))).hexdigest()}-{len(parts)}"
        checksums = _headers(request, "x-amz-checksum-")
        self._keep(key, Stored(sum(part.size for part in parts), etag, datetime.now(UTC), upload.metadata | checksums))
        fields = {
            "Checksum" + name.removeprefix("x-amz-checksum-").upper().replace("TYPE", "Type"): value
            for name, value in checksums.items()
        }
        return _xml(HTTPStatus.OK, "CompleteMultipartUploadResult", ETag=f'"{etag}"', **fields)

    def head(self, key: str) -> Reply:
        if not (stored := self.objects.get(key)):
            return Reply(HTTPStatus.NOT_FOUND, {})
        facts = {"content-length": str(stored.size), "last-modified": format_datetime(stored.modified, usegmt=True)}
        return Reply(HTTPStatus.OK, _receipt(stored).headers | facts)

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
                f'<ETag>"{stored.etag}"</ETag><LastModified>{stored.modified:%FT%T}.000Z</LastModified></Contents>'
            )
        return Reply(HTTPStatus.OK, {}, f"<ListBucketResult>{''.join(fields)}</ListBucketResult>".encode())


class MemoryStore:
    def __init__(self) -> None:
        self._buckets: defaultdict[str, _Bucket] = defaultdict(_Bucket)

    def objects(self, bucket: str) -> dict[str, Stored]:
        return self._buckets[bucket].objects

    def discard(self, bucket: str) -> None:
        del self._buckets[bucket]

    def answer(self, request: Request) -> Reply:
        path, _, parameters = request.target.partition("?")
        query = dict(parse_qsl(parameters, keep_blank_values=True))
        name, _, key = unquote(path).removeprefix("/").partition("/")
        bucket = self._buckets[name]
        match request.method:
            case "HEAD" | "PUT" if not key:
                return Reply(HTTPStatus.OK, {})
            case "HEAD":
                return bucket.head(key)
            case "PUT" if "uploadId" in query:
                return bucket.put_part(query["uploadId"], int(query["partNumber"]), request)
            case "PUT":
                return bucket.put(key, request)
            case "POST" if "uploads" in query:
                return bucket.begin(request)
            case "POST" if "uploadId" in query:
                return bucket.complete(key, query["uploadId"], request)
            case "GET" if "list-type" in query:
                return bucket.page(query)
        return _xml(HTTPStatus.NOT_IMPLEMENTED, "Error", Code="NotImplemented")
