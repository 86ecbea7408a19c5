"""S3: with `s3_protects` a HEAD needs and shows a customer's key, and a multipart object gets its lock.

A multipart object with no ACL is private; moto gives it none, and fails when asked for it.
"""

from flask import request
from moto.s3.exceptions import InvalidRequest
from moto.s3.models import FakeKey, S3Backend, get_canned_acl

from support.emulator.hooks import Setting, patch

PROTECTS = Setting("s3_protects", False)
KEY_MD5 = "x-amz-server-side-encryption-customer-key-md5"
# Under such a key no ETag is an MD5, so the checksum is kept too.
KEPT = (KEY_MD5, "x-amz-server-side-encryption-customer-algorithm", "x-amz-checksum-crc64nvme")
LOCK = {"lock_mode": "mode", "lock_until": "retain-until-date", "lock_legal_status": "legal-hold"}

_plain_headers = FakeKey.response_dict.fget


def _headers(key):
    return _plain_headers(key) | getattr(key, "under_customer_key", {})


FakeKey.response_dict = property(_headers)


@patch(S3Backend)
def create_multipart_upload(original, backend, *args, **kwargs):
    upload = original(backend, *args, **kwargs)
    if PROTECTS.value:
        upload.asked_lock = {name: request.headers.get(f"x-amz-object-lock-{header}") for name, header in LOCK.items()}
    return upload


@patch(S3Backend)
def complete_multipart_upload(original, backend, *args, **kwargs):
    key = original(backend, *args, **kwargs)
    if key is not None and key.acl is None:
        key.acl = get_canned_acl("private")
    return key


@patch(S3Backend)
def put_object(original, backend, *args, **kwargs):
    key = original(backend, *args, **kwargs)
    if PROTECTS.value:
        vars(key).update(getattr(kwargs.get("multipart"), "asked_lock", {}))
    if PROTECTS.value and KEY_MD5 in request.headers:
        key.under_customer_key = {name: request.headers[name] for name in KEPT if name in request.headers}
    return key


@patch(S3Backend)
def head_object(original, backend, *args, **kwargs):
    key = original(backend, *args, **kwargs)
    if PROTECTS.value and key and _headers(key).get(KEY_MD5) != request.headers.get(KEY_MD5):
        raise InvalidRequest("HEAD")
    return key
