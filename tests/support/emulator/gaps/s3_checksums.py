"""S3: a multipart object can keep the CRC64NVME that came with Complete. moto alone stores a CRC32 under that name."""

from flask import request
from moto.s3.models import S3Backend

from support.emulator.hooks import Setting, patch

# Off by default, since settle must also work with moto as it comes. The value is kept, not checked.
KEEPS_CRC = Setting("s3_keeps_multipart_crc", False)


@patch(S3Backend)
def complete_multipart_upload(original, backend, *arguments):
    key = original(backend, *arguments)
    if key and KEEPS_CRC.value and (declared := request.headers.get("x-amz-checksum-crc64nvme")):
        key.checksum_value = declared
    return key
