"""A directory bucket gets only the calls and headers that S3 supports there.

The proxy names these calls by their HTTP method.
"""

import pytest

from support import faults
from support.s3 import Bucket

SESSION = """<CreateSessionResult><Credentials><SessionToken>token</SessionToken>
<SecretAccessKey>secret</SecretAccessKey><AccessKeyId>testing</AccessKeyId>
<Expiration>2999-01-01T00:00:00Z</Expiration></Credentials></CreateSessionResult>"""
NAME = "fast--use1-az4--x-s3"


@pytest.fixture
def bucket(aws, proxy):
    """The second client would ask for a session too, so it gives the name only on the wire."""
    proxy.inject(faults.reply(200, SESSION), contains="session=")
    made = Bucket(aws, create=False, versioned=False)

    def rename(request, **_):
        request.url = request.url.replace(made.name, NAME)

    made.s3.meta.events.register("before-send.s3", rename)
    made.create()
    made.put("logs/a", b"content")
    return made


def test_rb_asks_for_no_versions_and_names_no_owner_in_the_deletion(settle, proxy, bucket):
    settle.report("s3", "rb", f"s3://{NAME}", "--force", "--yes", "--expected-bucket-owner=123456789012")

    assert [call.params for call in proxy.calls() if call.params.keys() & {"versioning", "versions"}] == []
    assert ["x-amz-expected-bucket-owner" in call.headers for call in proxy.calls("DELETE")] == [False]


def test_uploads_are_listed_by_folder(settle, proxy, bucket):
    settle.report("s3", "rm", f"s3://{NAME}/logs/a", "--all-versions")

    assert {call.params["prefix"] for call in proxy.calls() if "uploads" in call.params} == {"logs/"}


def test_an_etag_is_not_taken_for_an_md5(settle, proxy, bucket, tmp_path):
    random_etag = faults.reply_headers(remove=["etag", "x-amz-checksum-*"], add={"etag": f'"{"5" * 32}"'})
    proxy.inject(faults.request_headers(remove=["if-match"]), "GET")
    proxy.inject(random_etag, "HEAD", "GET")

    report = settle.report("s3", "get", f"s3://{NAME}/logs/a", "a", "--grace=0")

    assert (report.target()["evidence"]["level"], (tmp_path / "a").read_bytes()) == ("size", b"content")
