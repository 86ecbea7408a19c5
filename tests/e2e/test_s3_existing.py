"""An object with the right content is left, mended or reported, and a setting that a store drops is a failure."""

import base64
import gzip
import hashlib
import io
import time
import zlib

import pytest
from boto3.s3.transfer import TransferConfig

from support import faults
from support.s3 import MIB, PART, SMALL_PARTS, Bucket, content, write_file, write_tree

PAGE = b"<!doctype html>\n"
SIZES = pytest.mark.parametrize("size", [1000, PART + 1000], ids=["whole", "in parts"])
BROKEN = pytest.mark.parametrize(
    "headers",
    [{"ContentType": "text/html", "ContentEncoding": "gzip"}, {"ContentType": "binary/octet-stream"}],
    ids=["encoding", "type"],
)
# Each flag, and the header that carries it.
SETTINGS = {
    "--acl=public-read": "x-amz-acl",
    "--tag=team=web": "x-amz-tagging",
    "--cache-control=no-cache": "cache-control",
    "--metadata=team=web": "x-amz-meta-team",
    "--storage-class=STANDARD_IA": "x-amz-storage-class",
}


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def put(bucket, tmp_path):
    return ("s3", "put", write_file(tmp_path / "index.html", PAGE), bucket.url())


def codes(problems):
    return [problem["code"] for problem in problems]


def is_public(bucket, key):
    grants = bucket.s3.get_object_acl(Bucket=bucket.name, Key=key)["Grants"]
    return any(grant["Grantee"].get("URI", "").endswith("AllUsers") for grant in grants)


def in_base64(digest):
    return base64.b64encode(digest).decode()


@pytest.mark.parametrize(("flag", "header"), SETTINGS.items())
def test_a_setting_that_the_store_drops_is_a_failure(settle, proxy, bucket, put, flag, header):
    proxy.inject(faults.request_headers(remove=[header]), "PutObject")

    assert (codes(settle.report(*put, flag, code=1).errors()), bucket.versions()) == (["NotApplied"], 1)


def test_a_header_that_the_store_drops_fails_all_of_a_tree(settle, proxy, bucket, tmp_path):
    write_tree(tmp_path / "site", {f"{number}.html": PAGE for number in range(20)})
    proxy.inject(faults.request_headers(remove=["cache-control"]), "PutObject")

    report = settle.report("s3", "sync", "site", bucket.url(), "--cache-control=no-cache", code=1)

    assert codes(report.errors()) == ["NotApplied"] * 20


@pytest.mark.parametrize(("flag", "query"), [("--tag=a=1", "tagging="), ("--acl=private", "acl=")])
def test_a_store_that_answers_with_the_object_has_no_tags_or_acl(settle, proxy, put, flag, query):
    proxy.inject(faults.reply(200, PAGE.decode(), {"etag": '"1"'}), "GetObject*", contains=query)

    [error] = settle.report(*put, flag, code=1).errors()

    assert (error["code"], flag.split("=")[0] in error["hint"]) == ("NotApplied", True)


@pytest.mark.parametrize("flag", ["--acl=private", "--tag=team=web", "--cache-control=no-cache"])
def test_no_overwrite_fails_on_the_same_content_with_other_settings(settle, proxy, bucket, put, flag):
    bucket.put("index.html", PAGE, ContentType="text/html", ACL="public-read")

    assert codes(settle.report(*put, "--no-overwrite", flag, code=1).errors()) == ["NotApplied"]
    assert proxy.writes() == []


@BROKEN
def test_a_broken_page_is_mended_once_and_keeps_all_else(settle, bucket, put, headers):
    kept = {"CacheControl": "no-cache", "Metadata": {"build": "7"}, "StorageClass": "STANDARD_IA"}
    bucket.put("index.html", PAGE, ACL="public-read", Tagging="team=web", **headers, **kept)

    assert [settle.report(*put).target()["changed"] for _ in range(2)] == [True, False]

    stored = bucket.head("index.html")
    assert (stored["ContentType"], stored.get("ContentEncoding")) == ("text/html", None)
    assert {name: stored[name] for name in kept} == kept
    tags = bucket.s3.get_object_tagging(Bucket=bucket.name, Key="index.html")["TagSet"]
    assert (tags, is_public(bucket, "index.html"), bucket.versions()) == ([{"Key": "team", "Value": "web"}], True, 2)


@BROKEN
def test_every_broken_page_of_a_large_tree_is_mended(settle, bucket, tmp_path, headers):
    pages = {f"{number}.html": PAGE for number in range(20)}
    write_tree(tmp_path / "site", pages)
    for key in pages:
        bucket.put(key, PAGE, **headers)

    settle.report("s3", "sync", "site", bucket.url())

    shown = {(stored["ContentType"], stored.get("ContentEncoding")) for stored in map(bucket.head, pages)}
    assert (shown, bucket.versions()) == ({("text/html", None)}, 40)


@pytest.mark.parametrize("obstacle", ["--no-overwrite", "tagging=", "acl=", "grant"])
def test_a_broken_page_that_cannot_be_mended_is_a_failure(settle, proxy, bucket, put, obstacle):
    grant = {"GrantRead": f'id="{"a" * 64}"'} if obstacle == "grant" else {}
    bucket.put("index.html", PAGE, ContentType="text/html", ContentEncoding="gzip", **grant)
    proxy.inject(faults.DENY, "GetObject*", contains=obstacle)

    report = settle.report(*put, *[obstacle] * obstacle.startswith("--"), code=1)

    assert (codes(report.errors()), proxy.writes()) == (["BrokenHeader"], [])


def test_a_true_encoding_and_a_type_that_is_not_guessed_stay(settle, proxy, bucket, put, tmp_path):
    packed = write_file(tmp_path / "app.js", gzip.compress(b"code"))
    bucket.put("app.js", packed.read_bytes(), ContentType="text/javascript", ContentEncoding="gzip")
    bucket.put("index.html", PAGE)

    settle.report("s3", "put", packed, bucket.url())
    settle.report(*put, "--no-guess-mime-type")

    assert proxy.writes() == []


@pytest.mark.parametrize("proof", ["etag", "composite checksum"])
def test_another_tools_parts_prove_the_content(settle, proxy, bucket, tmp_path, proof):
    data = content(8 * MIB + 1000)
    parts = TransferConfig(multipart_threshold=8 * MIB, multipart_chunksize=8 * MIB)
    bucket.s3.upload_fileobj(io.BytesIO(data), bucket.name, "file", Config=parts)
    assert bucket.head("file")["ETag"].endswith('-2"')
    sums = b"".join(zlib.crc32(part).to_bytes(4) for part in (data[: 8 * MIB], data[8 * MIB :]))
    composite = {
        "x-amz-checksum-crc32": f"{in_base64(zlib.crc32(sums).to_bytes(4))}-2",
        "x-amz-checksum-type": "COMPOSITE",
        "x-amz-server-side-encryption": "aws:kms",  # So that the ETag proves nothing.
    }
    shown = faults.reply_headers(remove=["x-amz-checksum-*"], add=None if proof == "etag" else composite)
    proxy.inject(shown, "HeadObject")
    compare = ("s3", "put", "file", bucket.url())

    write_file(tmp_path / "file", data)
    assert (settle.report(*compare).target()["changed"], proxy.writes()) == (False, [])

    write_file(tmp_path / "file", data[:-1] + bytes([data[-1] ^ 1]))
    settle.report(*compare, "--wait-only", "--timeout=0", code=3)


@pytest.mark.parametrize(("stored", "changed"), [("GLACIER", False), ("DEEP_ARCHIVE", False), ("STANDARD", True)])
def test_a_colder_class_is_a_lifecycle_rules_work(settle, bucket, put, stored, changed):
    bucket.put("index.html", PAGE, ContentType="text/html", StorageClass=stored)

    assert settle.report(*put, "--storage-class=STANDARD_IA").target()["changed"] is changed
    assert bucket.versions() == 1 + changed


def test_a_head_with_no_etag_confirms_by_its_checksum(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "digits", b"123456789")
    # The check value of CRC-64/NVME.
    proxy.inject(faults.reply_headers(remove=["etag"], add={"x-amz-checksum-crc64nvme": "rosUhgp5mIg="}), "HeadObject")

    targets = [settle.report("s3", "put", "digits", bucket.url(), "--timeout=30").target() for _ in range(2)]

    assert [(it["changed"], it["evidence"]["level"]) for it in targets] == [(True, "read-back"), (False, "read-back")]
    assert bucket.versions() == 1


def test_a_store_that_refuses_path_style_is_no_missing_permission(settle, proxy, put):
    proxy.inject(faults.error(403, "SecondLevelDomainForbidden"), "s3:*")

    error = settle.report(*put, code=1).target()["error"]

    assert (error["code"], "addressing_style virtual" in error["hint"]) == ("PathStyleRefused", True)


@SIZES
def test_every_write_under_object_lock_has_its_md5(settle, proxy, emulator, aws, tmp_path, size):
    emulator.configure(s3_protects=True)
    aws.s3.create_bucket(Bucket="locked", ObjectLockEnabledForBucket=True)
    files = {"a": content(1000, seed=1), "b": content(size)}
    write_tree(tmp_path / "tree", files)
    lock = ("--object-lock-mode=GOVERNANCE", "--object-lock-retain-until-date=2099-01-01T00:00:00Z")

    settle.report("s3", "sync", "tree", "s3://locked/", SMALL_PARTS, "--concurrency=1", *lock)

    bodies = [data[start : start + PART] for data in files.values() for start in range(0, len(data), PART)]
    sent = {call.headers.get("content-md5") for call in proxy.calls("PutObject", "UploadPart")}
    assert sent == {in_base64(hashlib.md5(body).digest()) for body in bodies}


def test_a_second_night_goes_by_the_listing_and_still_sees_an_object_that_has_changed(settle, proxy, bucket, tmp_path):
    files = {f"{number:02}.bin": content(300_000, number) for number in range(20)}
    write_tree(tmp_path / "data", files)
    # The checksum cache passes over a file that is less than 3 s old.
    time.sleep(3.2)
    sync = ("s3", "sync", "data", bucket.url(), "--concurrency=1")
    settle.report(*sync)
    bucket.put("19.bin", content(300_000, 99))
    before = len(proxy.calls())

    settle.report(*sync)

    asked = [call.path.rsplit("/", 1)[-1] for call in proxy.calls()[before:] if call.action == "HeadObject"]
    assert len(set(asked) - {"19.bin"}) <= 3, asked
    assert bucket.contents() == files and bucket.versions() == len(files) + 2


OWN = {"ContentType": "text/x-own", "ContentDisposition": "inline", "Metadata": {"build": "7"}}


@SIZES
def test_a_changed_header_keeps_what_no_flag_gives_unless_forced(settle, bucket, tmp_path, size):
    file = write_file(tmp_path / "file.txt", content(size))
    bucket.put("file.txt", content(size), ACL="public-read", Tagging="team=web", ServerSideEncryption="AES256", **OWN)
    put = ("s3", "put", file, bucket.url(), SMALL_PARTS, "--cache-control=no-cache")

    assert [settle.report(*put).target()["changed"] for _ in range(2)] == [True, False]

    stored, expected = bucket.head("file.txt"), OWN | {"CacheControl": "no-cache", "ServerSideEncryption": "AES256"}
    assert {name: stored.get(name) for name in expected} == expected
    tags = bucket.s3.get_object_tagging(Bucket=bucket.name, Key="file.txt")["TagSet"]
    assert (tags, is_public(bucket, "file.txt")) == ([{"Key": "team", "Value": "web"}], True)
    settle.report(*put, "--force")
    assert (bucket.head("file.txt")["Metadata"], is_public(bucket, "file.txt")) == ({}, False)


@pytest.mark.parametrize("fault", [faults.DENY, faults.error(501, "NotImplemented")], ids=["denied", "lacking"])
@pytest.mark.parametrize("query", ["tagging=", "acl="])
def test_a_changed_header_is_sent_though_tags_or_the_acl_cannot_be_read(settle, proxy, bucket, put, query, fault):
    bucket.put("index.html", PAGE, **OWN)
    proxy.inject(fault, "GetObject*", contains=query)

    assert codes(settle.report(*put, "--cache-control=no-cache").warnings()) == ["SettingsNotKept"]

    stored = bucket.head("index.html")
    assert (stored["CacheControl"], stored["Metadata"]) == ("no-cache", OWN["Metadata"])
