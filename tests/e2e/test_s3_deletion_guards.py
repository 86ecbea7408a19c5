"""`s3 put` keeps a key or a file whose counterpart is not quite what it should be."""

from urllib.parse import quote

import pytest

from support import faults
from support.s3 import Bucket, numbered_files, write_file, write_tree


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def list_as(proxy, key, spelling):
    """Plays a store that takes two spellings for one key, and lists its own."""
    return proxy.inject(faults.replace_text(key, spelling), "ListObjectsV2")


@pytest.mark.parametrize(
    ("name", "spelling"), [("logo.png", "Logo.png"), ("caf\u00e9.png", "cafe\u0301.png")], ids=["case", "accent"]
)
def test_the_key_that_a_source_is_listed_under_is_never_deleted(settle, proxy, bucket, tmp_path, name, spelling):
    site = write_tree(tmp_path / "site", {name: b"image"})
    bucket.put("site/old", b"stale")
    bucket.put(f"site/{name}", b"image")
    list_as(proxy, quote(name), quote(spelling))

    report = settle.report("s3", "sync", site, bucket.url("site"), "--delete")

    assert [warning["code"] for warning in report.target(bucket.url(f"site/{spelling}"))["warnings"]] == [
        "AmbiguousKey"
    ]
    deleted = {target["id"] for target in report.targets() if target["action"] == "delete" and target["changed"]}
    assert (deleted, len(proxy.calls("Delete*"))) == ({bucket.url("site/old")}, 1)
    assert bucket.contents("site/") == {name: b"image"}


def test_a_store_that_lists_both_spellings_loses_the_one_without_a_source(settle, bucket, tmp_path):
    site = write_tree(tmp_path / "site", {"logo.png": b"image"})
    bucket.put("site/Logo.png", b"stale")

    settle.report("s3", "sync", site, bucket.url("site"), "--delete")

    assert bucket.contents("site/") == {"logo.png": b"image"}


@pytest.mark.parametrize("folder", ["", "media/"], ids=["the source", "a mount point in it"])
def test_a_mass_deletion_needs_max_delete(settle, proxy, bucket, tmp_path, folder):
    # Beside a mount point there are so many files that the source as a whole loses few keys.
    site = write_tree(tmp_path / "site", numbered_files(60 if folder else 0) | {f"{folder}.DS_Store": b"x"})
    for number in range(101):
        bucket.put(f"{folder}{number}", b"x")
    mirror = ("s3", "sync", site, bucket.url(), "--delete")

    error = settle.report(*mirror, code=1)["error"]

    assert (error["code"], "--max-delete 101" in error["hint"], proxy.writes()) == ("TooManyDeletions", True, [])
    settle.report(*mirror, "--max-delete=101")
    assert len(bucket.keys()) == (61 if folder else 1)


@pytest.fixture
def deploy(settle, proxy, bucket, tmp_path):
    """A mirror whose uploads are confirmed, and the rule that holds its last listing."""
    site = write_tree(tmp_path / "site", {"app.js": b"code"})
    bucket.put("old", b"stale")
    written = proxy.inject(faults.WATCH, "PutObject")
    listing = proxy.inject(faults.HOLD, "ListObjectsV2", after=written)
    run = settle.start("s3", "sync", site, bucket.url(), "--delete", "--grace=0", "--output=json")
    listing.wait_held()
    return run, listing


def test_a_key_whose_file_has_come_back_is_kept(bucket, deploy, tmp_path):
    run, listing = deploy
    write_file(tmp_path / "site/old", b"back")
    listing.release()

    target = run.wait().report().target(bucket.url("old"))

    assert (target["status"], [warning["code"] for warning in target["warnings"]]) == ("kept", ["SourceCameBack"])
    assert bucket.keys() == ["app.js", "old"]


@pytest.mark.parametrize("theirs", [None, b"edit"], ids=["deleted", "replaced"])
def test_a_source_that_a_second_deploy_has_undone_stops_every_deletion(proxy, bucket, deploy, theirs):
    run, listing = deploy
    bucket.put("app.js", theirs) if theirs else bucket.delete("app.js")
    listing.release()

    report = run.wait().report(1)

    assert report.target(bucket.url("app.js"))["error"]["code"] == "SourceNotListed"
    assert (report.target(bucket.url("old"))["status"], proxy.calls("Delete*")) == ("kept", [])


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
