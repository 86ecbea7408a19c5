"""S3: a multipart object can keep the CRC64NVME that came with Complete. moto alone stores a CRC32 under that name."""

from flask import request
from moto.s3.models import S3Backend
from moto.s3.responses import S3Response

from support.emulator.hooks import Setting, patch

# Off by default, since settle must also work with moto as it comes. The value is kept, not checked.
KEEPS_CRC = Setting("s3_keeps_multipart_crc", False)
# moto alone leaves the number of parts out of a composite checksum in a HEAD.
COUNTS_PARTS = Setting("s3_counts_checksum_parts", False)


@patch(S3Backend)
def complete_multipart_upload(original, backend, *arguments):
    key = original(backend, *arguments)
    if key and KEEPS_CRC.value and (declared := request.headers.get("x-amz-checksum-crc64nvme")):
        key.checksum_value = declared
    return key


@patch(S3Response)
def head_object(original, response, *arguments, **keywords):
    status, headers, body = original(response, *arguments, **keywords)
    _, is_multipart, parts = headers.get("ETag", "").strip('"').partition("-")
    if COUNTS_PARTS.value and status == 200 and is_multipart and "x-amz-checksum-sha256" in headers:
        headers["x-amz-checksum-sha256"] += f"-{parts}"
    return status, headers, body
