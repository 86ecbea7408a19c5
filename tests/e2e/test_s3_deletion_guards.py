"""`s3 put` keeps a key or a file whose counterpart is not quite what it should be."""

from urllib.parse import quote

import pytest

from support import faults
from support.s3 import Bucket, write_file, write_tree


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def list_as(proxy, key, spelling):
    """Plays a store that takes two spellings for one key, and lists its own."""
    return proxy.inject(faults.replace_text(key, spelling), "ListObjectsV2")


@pytest.mark.parametrize(
    ("name", "spelling"), [("logo.png", "Logo.png"), ("caf\u00e9.png", "cafe\u0301.png")], ids=["case", "accent"]
)
def test_a_source_listed_under_another_spelling_stops_every_deletion(settle, proxy, bucket, tmp_path, name, spelling):
    site = write_tree(tmp_path / "site", {name: b"image"})
    bucket.put("site/old", b"stale")
    list_as(proxy, quote(name), quote(spelling))

    report = settle.report("s3", "sync", site, bucket.url("site"), "--delete", code=1)

    error = report.target(bucket.url("site/old"))["error"]
    assert error["code"] == "SourceNotListed"
    assert f"site/{name}" in error["message"] and f"site/{spelling}" in error["message"]
    assert proxy.calls("Delete*") == []
    assert bucket.contents("site/") == {name: b"image", "old": b"stale"}


def test_a_store_that_lists_both_spellings_loses_the_one_without_a_source(settle, bucket, tmp_path):
    site = write_tree(tmp_path / "site", {"logo.png": b"image"})
    bucket.put("site/Logo.png", b"stale")

    settle.report("s3", "sync", site, bucket.url("site"), "--delete")

    assert bucket.contents("site/") == {"logo.png": b"image"}


@pytest.fixture
def ledger(tmp_path):
    return write_file(tmp_path / "ledger", b"figures")


@pytest.fixture
def move(bucket, ledger):
    return ("s3", "put", ledger, bucket.url(), "--remove-source", "--sse=aws:kms")


def test_a_move_keeps_a_file_whose_object_is_in_place_without_the_encryption(settle, proxy, bucket, ledger, move):
    bucket.put("ledger", b"figures")

    error = settle.report(*move, "--no-overwrite", code=1).target()["error"]

    assert error["code"] == "NotApplied" and "--no-overwrite" in error["hint"]
    assert (ledger.read_bytes(), proxy.writes()) == (b"figures", [])

    settle.report(*move)
    assert (ledger.exists(), bucket.head("ledger")["ServerSideEncryption"]) == (False, "aws:kms")


def test_a_move_removes_a_file_whose_object_is_in_place_with_the_encryption(settle, proxy, bucket, ledger, move):
    bucket.put("ledger", b"figures", ServerSideEncryption="aws:kms")

    settle.report(*move, "--no-overwrite")

    assert (ledger.exists(), proxy.writes()) == (False, [])
