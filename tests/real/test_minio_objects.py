"""An object's headers, and when it counts as already in place."""

import os
from datetime import UTC, datetime
from email.header import decode_header, make_header

import pytest

from support import faults
from support.minio import KMS_KEY
from support.minio_fixtures import *  # noqa: F403
from support.s3 import PART, SMALL_PARTS, content, numbered_files, write_file, write_tree

# A flag, the field that HEAD shows it in, and the value there.
HEADERS = [
    ("--content-type=text/x-custom; charset=utf-8", "ContentType", "text/x-custom; charset=utf-8"),
    ("--cache-control=public, max-age=60", "CacheControl", "public, max-age=60"),
    ("--content-encoding=gzip", "ContentEncoding", "gzip"),
    ('--content-disposition=attachment; filename="a b"', "ContentDisposition", 'attachment; filename="a b"'),
    ("--content-language=de-CH", "ContentLanguage", "de-CH"),
    ("--expires=2031-01-31T12:00:00Z", "Expires", datetime(2031, 1, 31, 12, tzinfo=UTC)),
    ("--metadata=Build=42,branch=main", "Metadata", {"build": "42", "branch": "main"}),
    ("--storage-class=REDUCED_REDUNDANCY", "StorageClass", "REDUCED_REDUNDANCY"),
    ("--sse=AES256", "ServerSideEncryption", "AES256"),
]

both_sizes = pytest.mark.parametrize("size", [1000, PART + 1], ids=["whole", "in parts"])


def stored_headers(bucket, key):
    stored = bucket.head(key)
    return stored | {"Metadata": {name.lower(): value for name, value in stored["Metadata"].items()}}


def stored_tags(bucket, key):
    return {tag["Key"]: tag["Value"] for tag in bucket.s3.get_object_tagging(Bucket=bucket.name, Key=key)["TagSet"]}


@pytest.fixture
def command(bucket, tmp_path):
    write_file(tmp_path / "file", b"ours")
    return ["s3", "put", "file", bucket.url(), SMALL_PARTS, "--timeout=60"]


@both_sizes
def test_every_header_is_stored_and_recognised_by_a_rerun(settle, bucket, command, tmp_path, size):
    write_file(tmp_path / "file", content(size))
    flags = [*(flag for flag, _, _ in HEADERS), "--tag=team=data lake", "--tag=path=a+b/c=d", "--path-style"]

    settle.report(*command, *flags)
    rerun = settle.report(*command, *flags)

    stored = stored_headers(bucket, "file")
    assert {field: stored.get(field) for _, field, _ in HEADERS} == {field: value for _, field, value in HEADERS}
    assert stored_tags(bucket, "file") == {"team": "data lake", "path": "a+b/c=d"}
    assert rerun.target()["changed"] is False
    assert bucket.versions() == 1


def test_each_header_that_differs_sends_the_same_content_again(settle, bucket, command):
    settle.report(*command)

    for flag, field, value in HEADERS:
        assert settle.report(*command, flag).target()["changed"] is True, flag
        assert stored_headers(bucket, "file")[field] == value


def test_headers_that_no_flag_names_are_not_compared(settle, proxy, bucket, command):
    bucket.put("file", b"ours", ContentType="text/x-theirs", CacheControl="no-store", Metadata={"by": "them"})

    settle.report(*command, "--cache-control=no-store")

    assert proxy.writes() == []


def test_a_header_is_also_compared_for_a_tree_that_a_listing_would_confirm(settle, bucket, tmp_path):
    files = numbered_files(60)
    write_tree(tmp_path / "tree", files)
    command = ["s3", "put", "tree", bucket.url(), "--recursive"]

    settle.report(*command)
    for _ in range(2):
        settle.report(*command, "--cache-control=no-store")

    assert {bucket.head(key)["CacheControl"] for key in files} == {"no-store"}
    assert bucket.versions() == 2 * len(files)


def test_metadata_as_json_may_hold_commas(settle, bucket, command):
    settle.report(*command, '--metadata={"list": "a,b=c"}')

    assert stored_headers(bucket, "file")["Metadata"] == {"list": "a,b=c"}


def test_headers_that_are_not_ascii_are_recognised_by_a_rerun(settle, bucket, command):
    flags = ["--metadata=city=Zürich", '--content-disposition=attachment; filename="é.txt"']

    for _ in range(2):
        settle.report(*command, *flags)

    assert str(make_header(decode_header(stored_headers(bucket, "file")["Metadata"]["city"]))) == "Zürich"
    assert bucket.versions() == 1


def test_the_content_type_is_guessed_from_the_name(settle, bucket, tmp_path):
    types = {"a.html": "text/html", "b.JSON": "application/json", "c.svg": "image/svg+xml", "d.css": "text/css"}
    write_tree(tmp_path / "site", dict.fromkeys([*types, "unknown"], b"data"))

    settle.report("s3", "put", "site", bucket.url(), "--recursive")
    settle.report("s3", "put", "-", bucket.url("stream.html"), stdin=b"data")

    assert {key: bucket.head(key)["ContentType"] for key in types} == types
    assert bucket.head("unknown")["ContentType"].endswith("/octet-stream")
    assert bucket.head("stream.html")["ContentType"] == "text/html"


def test_kms_objects_are_confirmed_although_their_etag_is_no_md5(settle, bucket, tmp_path):
    files = numbered_files(60) | {"large": content(PART + 1)}
    write_tree(tmp_path / "tree", files)
    flags = ["--recursive", SMALL_PARTS, "--sse=aws:kms", "--sse-kms-key-id", KMS_KEY, "--timeout=60"]

    for _ in range(2):
        settle.report("s3", "put", "tree", bucket.url(), *flags)

    assert bucket.head("large")["SSEKMSKeyId"].endswith(KMS_KEY)
    assert bucket.contents() == files
    assert bucket.versions() == len(files)


@pytest.mark.parametrize("algorithm", ["CRC32", "SHA1", "SHA256"])
def test_another_tools_checksum_is_proof(settle, proxy, bucket, command, tmp_path, algorithm):
    # Encrypted with KMS, so that the ETag proves nothing.
    bucket.put("file", b"ours", ChecksumAlgorithm=algorithm, ServerSideEncryption="aws:kms", SSEKMSKeyId=KMS_KEY)

    assert settle.report(*command).target()["changed"] is False
    write_file(tmp_path / "file", b"OURS")
    assert settle.report(*command).target()["changed"] is True
    assert bucket.get("file") == b"OURS"


def test_an_md5_etag_is_proof(settle, proxy, bucket, command):
    bucket.put("file", b"ours")
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]))

    settle.report(*command)

    assert proxy.writes() == []


def test_without_proof_the_content_counts_as_different(settle, proxy, bucket, command):
    bucket.put("file", b"ours", ServerSideEncryption="aws:kms", SSEKMSKeyId=KMS_KEY)
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]), "HeadObject", times=1)

    settle.report(*command)

    assert bucket.versions() == 2


def test_a_large_file_is_recognised_whatever_the_part_size(settle, bucket, tmp_path):
    write_file(tmp_path / "large", content(2 * PART + 1))

    for part_size in ("5MiB", "7MiB", "1GiB"):
        settle.report("s3", "put", "large", bucket.url(), "--part-size", part_size)

    assert bucket.versions() == 1


def test_content_decides_and_modification_time_does_not(settle, proxy, bucket, tmp_path):
    files = numbered_files(60)
    tree = write_tree(tmp_path / "tree", files)
    edited, touched = list(files)[:2]
    settle.report("s3", "put", "tree", bucket.url(), "--recursive")
    times = (tree / edited).stat()
    files[edited] = bytes(times.st_size)
    os.utime(write_file(tree / edited, files[edited]), ns=(times.st_atime_ns, times.st_mtime_ns))
    os.utime(tree / touched, (2**31, 2**31))

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive")

    assert [target["id"] for target in report.targets() if target["changed"]] == [bucket.url(edited)]
    assert len(proxy.writes()) == len(files) + 1
    assert bucket.contents() == files


def test_force_sends_once_more_even_if_that_write_is_lost_on_the_way(settle, proxy, bucket, command):
    settle.report(*command)
    proxy.inject(faults.RESET, "PutObject", times=1)

    assert settle.report(*command, "--force").target()["changed"] is True
    assert bucket.versions() == 2


@both_sizes
def test_no_overwrite_accepts_only_an_absent_key_or_the_same_content(settle, proxy, bucket, command, tmp_path, size):
    write_file(tmp_path / "file", content(size))
    changed = [settle.report(*command, "--no-overwrite").target()["changed"] for _ in range(2)]
    write_file(tmp_path / "file", content(size, seed=1))

    refused = settle.report(*command, "--no-overwrite", code=1).target()

    assert [*changed, refused["changed"]] == [True, False, False]
    assert "--no-overwrite" in str(refused["error"])
    assert [call.headers["if-none-match"] for call in proxy.calls("PutObject", "Complete*")] == ["*"]
    assert bucket.get("file") == content(size)


def test_a_dry_run_plans_only_what_differs(settle, proxy, bucket, tmp_path):
    write_tree(tmp_path / "tree", {"same": b"same", "other": b"ours", "new": b"new"})
    bucket.put("same", b"same")
    bucket.put("other", b"them")
    command = ["s3", "put", "tree", bucket.url(), "--recursive", "--dryrun"]

    plan = settle.report(*command)
    refusal = settle.report(*command, "--no-overwrite", code=1)

    assert plan["status"] == plan.target(bucket.url("new"))["status"] == "planned"
    assert plan.target(bucket.url("other"))["status"] == "planned"
    assert plan.target(bucket.url("same"))["status"] == "confirmed"
    assert refusal.target(bucket.url("other"))["status"] == "failed"
    assert proxy.writes() == []


def test_a_dry_run_notices_a_missing_bucket(settle, proxy, tmp_path):
    write_file(tmp_path / "file", b"ours")

    report = settle.report("s3", "put", "file", "s3://mistyped/", "--dry-run", "--grace=0", code=1)

    assert "mistyped" in report.errors()[0]["message"]
    assert proxy.writes() == []


def test_wait_only_waits_until_another_tool_has_stored_the_content(settle, proxy, bucket, command):
    check = ["s3", "put", "file", bucket.url(), "--wait-only", "--timeout=0"]
    settle.report(*check, code=3)
    bucket.put("file", b"them")
    settle.report(*check, code=3)
    looks = len(proxy.calls("HeadObject"))

    run = settle.start("--output=json", *command, "--wait-only")
    proxy.wait_for_calls("HeadObject", looks + 2)
    bucket.put("file", b"ours")

    assert run.wait().report().target()["changed"] is False
    assert proxy.writes() == []
