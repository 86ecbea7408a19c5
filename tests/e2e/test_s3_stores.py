"""`s3 put` learns once what a store or a gateway cannot do, and never repeats what it has been refused."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support import faults
from support.proxy import Tunnel
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.sealed import ACCOUNT, REGION

SIZES = pytest.mark.parametrize("size", [1000, PART + 1000], ids=["whole", "in parts"])
COMMITS = ("PutObject", "CompleteMultipartUpload")
CONDITION_FAILED = faults.error(412, "PreconditionFailed")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def codes(problems):
    return [problem["code"] for problem in problems]


def test_ceph_gets_its_if_match_without_quotes_from_the_second_write_on(settle, proxy, bucket, tmp_path):
    files = numbered_files(3) | {"large": content(PART + 1)}
    write_tree(tmp_path / "tree", files)
    for key in files:
        bucket.put(key, b"old")
    quoted = proxy.inject(CONDITION_FAILED, *COMMITS, header='if-match: "')

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive", SMALL_PARTS, "--concurrency=1")

    assert (quoted.hits, report.warnings()) == (1, [])
    assert all("if-match" in call.headers for call in proxy.calls(*COMMITS))
    assert (bucket.contents(), bucket.versions()) == (files, 2 * len(files))


@pytest.mark.parametrize(("header", "refusals"), [("if-none-match", 1), ("if-match", 2)])
def test_a_store_that_fails_true_conditions_gets_plain_writes(settle, proxy, bucket, tmp_path, header, refusals):
    files = numbered_files(3)
    write_tree(tmp_path / "tree", files)
    for key in files if header == "if-match" else ():
        bucket.put(key, b"old")
    before = bucket.versions()
    refusal = proxy.inject(CONDITION_FAILED, "PutObject", header=header)

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive", "--concurrency=1", "--grace=0")

    assert (refusal.hits, codes(report.warnings())) == (refusals, ["ConditionsDropped"])
    assert (bucket.contents(), bucket.versions()) == (files, before + len(files))


def test_no_overwrite_never_drops_its_condition(settle, proxy, bucket):
    refusal = proxy.inject(CONDITION_FAILED, "PutObject", header="if-none-match")

    report = settle.report("s3", "put", "-", bucket.url("key"), "--no-overwrite", "--grace=0", stdin=b"data", code=1)

    assert (codes(report.errors()), refusal.hits, bucket.keys()) == (["PreconditionFailed"], 1, [])


def test_no_such_key_to_a_conditional_complete_costs_no_parts(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "file", content(PART + 1))
    refusal = proxy.inject(faults.error(404, "NoSuchKey"), "CompleteMultipartUpload", header="if-none-match")

    settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS)

    assert (refusal.hits, len(proxy.calls("UploadPart"))) == (1, 2)
    assert (bucket.get("file"), bucket.versions()) == (content(PART + 1), 1)


def check_sent_once_and_then_only_when_changed(settle, bucket, size):
    put = ("s3", "put", "file", bucket.url(), SMALL_PARTS)
    for seed, changed, versions in ((0, True, 1), (0, False, 1), (1, True, 2)):
        write_file(settle.folder / "file", content(size, seed))

        target = settle.report(*put).target()

        assert (target["changed"], target["evidence"]["level"], bucket.versions()) == (changed, "read-back", versions)
        assert (bucket.get("file"), bucket.uploads()) == (content(size, seed), [])


@SIZES
def test_a_head_with_no_length_still_confirms(settle, proxy, emulator, bucket, size):
    emulator.configure(s3_keeps_multipart_crc=True)
    proxy.inject(faults.reply_headers(remove=["content-length"]), "HeadObject")

    check_sent_once_and_then_only_when_changed(settle, bucket, size)

    assert any(call.headers.get("accept-encoding") == "gzip" for call in proxy.calls("HeadObject"))


@pytest.fixture
def odd_etags(emulator, proxy):
    """A store that knows only Content-MD5."""
    emulator.configure(s3_odd_etags=True)
    proxy.inject(faults.request_headers(remove=["x-amz-checksum-*", "x-amz-sdk-checksum-*"]))
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]))


def test_etags_that_are_no_md5_add_no_version(settle, bucket, odd_etags):
    check_sent_once_and_then_only_when_changed(settle, bucket, 1000)


def test_etags_that_are_no_md5_cost_one_probe_and_no_part_twice(settle, proxy, bucket, tmp_path, odd_etags):
    data = content(2 * PART + 1000)
    write_file(tmp_path / "file", data)

    settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS)

    assert sorted(call.body_size for call in proxy.calls("UploadPart")) == [1, 1000, PART, PART]
    assert (bucket.get("file"), bucket.versions()) == (data, 1)
    # With no checksum and the ETag of parts, a rerun has nothing to compare.
    assert codes(settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS).warnings()) == ["SentAgain"]


def test_etags_that_are_no_md5_hide_no_damage(settle, proxy, bucket, odd_etags):
    damage = proxy.inject(faults.FLIP_BYTE, "PutObject", times=1)

    settle.report("s3", "put", "-", bucket.url("key"), stdin=content(1000))

    assert (damage.hits, bucket.get("key")) == (1, content(1000))


def test_an_odd_etag_that_may_not_be_checked_is_unconfirmed(settle, proxy, bucket, odd_etags):
    proxy.inject(faults.DENY, "HeadObject", "GetObject", "ListObjectsV2")

    report = settle.report("s3", "put", "-", bucket.url("key"), stdin=b"data", code=3)

    assert (codes(report.errors()), bucket.versions()) == (["Unverifiable"], 1)


@SIZES
@pytest.mark.parametrize(("status", "hint"), [(413, "--part-size"), (308, "--endpoint-url"), (407, "HTTPS_PROXY")])
def test_a_gateways_refusal_is_final(settle, proxy, bucket, tmp_path, size, status, hint):
    write_file(tmp_path / "file", content(size))
    page = proxy.inject(faults.gateway_page(status), "PutObject", "UploadPart")

    [error] = settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS, "--concurrency=1", code=1).errors()

    assert (error["code"], hint in error["hint"]) == (f"Http{status}", True)
    assert (page.hits, bucket.keys(), bucket.uploads()) == (1, [], [])


def test_a_redirect_of_every_call_names_its_target(settle, proxy, bucket):
    elsewhere = f"{proxy.endpoint.url}/moved"
    proxy.inject(faults.reply(308, "<html>Moved</html>", {"location": elsewhere}))

    [error] = settle.report("s3", "put", "-", bucket.url("key"), stdin=b"data", code=1).errors()

    assert elsewhere in error["message"]
    assert not any(call.path.startswith("/moved") for call in proxy.calls())


def test_a_proxy_that_wants_a_login_for_its_tunnel_is_final(settle, proxy, bucket):
    class WantsLogin(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            self.send_error(407)

    with HTTPServer(("127.0.0.1", 0), WantsLogin) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        variables = {
            "HTTPS_PROXY": f"http://127.0.0.1:{server.server_port}",
            "AWS_ENDPOINT_URL": f"https://{proxy.endpoint.address}",
        }
        [error] = settle.report("s3", "put", "-", bucket.url("key"), stdin=b"data", env=variables, code=1).errors()
        server.shutdown()

    assert (error["code"], "HTTPS_PROXY" in error["hint"]) == ("Http407", True)


@pytest.mark.parametrize(
    ("status", "code"), [(403, "QuotaExceeded"), (400, "XMinioAdminBucketQuotaExceeded"), (507, "XMinioStorageFull")]
)
def test_a_full_bucket_is_no_missing_permission(settle, proxy, bucket, status, code):
    full = proxy.inject(faults.error(status, code), "PutObject")

    [error] = settle.report("s3", "put", "-", bucket.url("key"), stdin=b"data", code=1).errors()

    assert (error["code"], error["retryable"], "quota" in error["hint"], full.hits) == (code, True, True, 1)


@pytest.mark.parametrize("resource", ["accesspoint/jobs", "accesspoint:jobs"])
def test_an_access_point_stands_for_a_bucket(settle, proxy, aws, resource):
    host = f"jobs-{ACCOUNT}"
    aws.s3.create_bucket(Bucket=host)  # The emulator reads the host as a bucket's name.
    url = f"s3://arn:aws:s3:{REGION}:{ACCOUNT}:{resource}/a/b"
    # As a forward proxy, so that the host need not resolve.
    variables = {"AWS_ENDPOINT_URL": f"http://localhost:{proxy.port}", "HTTP_PROXY": proxy.endpoint.url}

    report = settle.report("s3", "put", "-", url, stdin=b"data", env=variables)

    assert report.statuses() == {url: "confirmed"}
    assert {call.headers["host"] for call in proxy.calls()} == {f"{host}.localhost:{proxy.port}"}
    assert aws.s3.get_object(Bucket=host, Key="a/b")["Body"].read() == b"data"


def test_a_multi_region_access_point_cannot_have_a_custom_endpoint(settle, proxy):
    url = f"s3://arn:aws:s3::{ACCOUNT}:accesspoint/mfzwi23gnjvgw.mrap/a"

    with Tunnel() as tunnel:
        message = settle.usage_error("s3", "put", "-", url, stdin=b"data", env={"HTTPS_PROXY": tunnel.url})
        assert tunnel.calls() == proxy.calls() == []

    assert "Multi-Region" in message


def test_an_access_point_that_cannot_be_addressed_fails_at_once(settle, proxy, tmp_path):
    arn = f"arn:aws:s3-outposts:{REGION}:{ACCOUNT}:outpost/op-01/accesspoint/jobs"
    write_file(tmp_path / "file", b"data")
    put = ("s3", "put", "file", f"s3://{arn}/a/", "--path-style", "--timeout=2")

    with Tunnel() as tunnel:
        report = settle.report(*put, env={"HTTPS_PROXY": tunnel.url}, code=1)
        assert tunnel.calls() == proxy.calls("s3*:*") == []

    assert "Path-style" in report.target(f"s3://{arn}/a/file")["error"]["message"]


def test_a_stale_head_after_a_lost_reply_is_not_given_as_evidence(settle, proxy, bucket):
    bucket.put("key", b"old!")
    old = bucket.head("key")
    headers = {"etag": old["ETag"], "content-length": "4", "x-amz-version-id": old["VersionId"]}
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]), "HeadObject")
    proxy.inject(faults.DENY, "GetObject", times=1)  # So that the first look does not learn that ETags are MD5s.
    proxy.inject(faults.reply_headers(add=headers), "HeadObject", after=lost, times=1)

    evidence = settle.report("s3", "put", "-", bucket.url("key"), stdin=b"new!").target()["evidence"]

    new = bucket.head("key")
    assert (evidence["etag"], evidence["version_id"]) == (new["ETag"].strip('"'), new["VersionId"])
