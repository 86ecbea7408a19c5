"""S3: Complete obeys If-Match. With `s3_odd_etags` the store checks Content-MD5, and its ETags only look like MD5s."""

import base64
import hashlib

from flask import request
from moto.s3.exceptions import PreconditionFailed, S3ClientError
from moto.s3.models import FakeKey, S3Backend

from support.emulator.hooks import Setting, patch

ODD_ETAGS = Setting("s3_odd_etags", False)

_plain_etag = FakeKey.etag.fget


def _etag(key):
    etag = _plain_etag(key)
    return etag[::-1] if ODD_ETAGS.value and "-" not in etag else etag


FakeKey.etag = property(_etag)


@patch(S3Backend)
def upload_part(original, backend, bucket_name, multipart_id, part_id, value):
    declared = request.headers.get("content-md5")
    if ODD_ETAGS.value and declared and base64.b64decode(declared) != hashlib.md5(value).digest():
        raise BadDigest
    return original(backend, bucket_name, multipart_id, part_id, value)


class BadDigest(S3ClientError):
    code = 400

    def __init__(self):
        super().__init__("BadDigest", "The Content-MD5 you specified did not match what we received.")


@patch(S3Backend)
def complete_multipart_upload(original, backend, bucket_name, multipart_id, body):
    wanted, upload = request.headers.get("if-match"), backend.get_bucket(bucket_name).multiparts.get(multipart_id)
    current = upload and backend.get_object(bucket_name, upload.key_name)
    if wanted and current and wanted.strip('"') != current.etag.strip('"'):
        raise PreconditionFailed("If-Match")
    return original(backend, bucket_name, multipart_id, body)
