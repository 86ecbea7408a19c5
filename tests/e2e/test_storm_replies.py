"""Rare replies that the SDK's source and AWS's documentation allow, and that must not pass for a failure."""

import http.client
from contextlib import closing
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from support import faults
from support.ec2 import Network
from support.s3 import PART, SMALL_PARTS, Bucket, content, write_file
from support.sealed import ACCOUNT, REGION


@pytest.mark.parametrize(
    ("action", "code", "message"),
    [("sts:*", "SignatureDoesNotMatch", "Signature expired"), ("ec2:*", "AuthFailure", "not able to validate")],
)
def test_a_wrong_clock_is_corrected_from_the_refusal(action, code, message, settle, proxy, aws):
    now = datetime.now(UTC)
    server_date = {"date": format_datetime(now + timedelta(days=3), usegmt=True)}
    # Tomorrow too, in case midnight passes.
    refusals = [
        proxy.inject(faults.error(403, code, message, server_date), action, header=f"x-amz-date: {day:%Y%m%d}")
        for day in (now, now + timedelta(days=1))
    ]
    proxy.inject(faults.reply_headers(add=server_date), action)
    account = [f"--expect-account={ACCOUNT}"] if action == "sts:*" else []

    settle.report(*Network(aws).launch("build"), "--dry-run", "--timeout=60", *account)

    assert any(rule.hits for rule in refusals)


def test_an_object_with_a_latin_1_header_can_be_replaced(settle, aws):
    bucket = Bucket(aws)
    # boto3 would send the header as UTF-8. The emulator reads only the signature's scope.
    headers = {
        "Content-Disposition": b"attachment; filename=caf\xe9.txt",
        "Authorization": f"AWS4-HMAC-SHA256 Credential=key/20260101/{REGION}/s3/aws4_request, Signature=0",
    }
    with closing(http.client.HTTPConnection(aws.endpoint.address)) as connection:
        connection.request("PUT", f"/{bucket.name}/menu", b"old", headers)
        assert connection.getresponse().status == 200

    settle.report("s3", "put", "-", bucket.url("menu"), "--timeout=60", stdin=b"new")

    assert bucket.get("menu") == b"new"


@pytest.mark.parametrize(
    ("fault", "action"),
    [
        pytest.param(faults.applied(faults.error(200, "PreconditionFailed")), "Complete*", id="412 inside a 200"),
        pytest.param(faults.error(400, "KMS.ThrottlingException"), "UploadPart", id="KMS throttles"),
    ],
)
def test_a_multipart_upload_outlives(fault, action, settle, proxy, aws):
    bucket, data = Bucket(aws), content(PART + 1)
    rule = proxy.inject(fault, action, times=1)

    settle.report("s3", "put", write_file(settle.folder / "large", data), bucket.url(), SMALL_PARTS, "--timeout=60")

    assert bucket.get("large") == data
    assert bucket.versions() == rule.hits == 1
