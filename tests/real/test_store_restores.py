"""Downloads, audits and deletions on the real S3 stores of test_stores.py."""

import pytest

from real.test_stores import (  # noqa: F401
    DEADLINE,
    LARGE,
    bucket,
    differences,
    only_on,
    pytest_generate_tests,
    served,
    server,
    upstream,
)
from support import faults
from support.restores import begin_upload, by_key, exists, files_in, fill, markers, put_in_parts, save_plan
from support.s3 import PART, SMALL_PARTS, Bucket, content, write_tree

# The fixtures are imported, and so look redefined.
# ruff: noqa: F811

TREE = {"dumps/large.bin": LARGE, "empty": b"", "a/b/c": b"deep", "r&d/50% + \u00fc.txt": b"odd", "a b+c": b"plus"}


@pytest.fixture
def s3(settle):
    return lambda *arguments, code=0: settle.report("s3", *arguments, DEADLINE, code=code)


def test_a_tree_is_put_restored_audited_and_removed(s3, proxy, bucket, setup, tmp_path):
    tree, out, url = write_tree(tmp_path / "tree", TREE), tmp_path / "out", bucket.url("backup")
    bucket.put("backup-old/kept", b"beside")
    s3("sync", tree, url, SMALL_PARTS)

    report = s3("sync", url, out, SMALL_PARTS)
    assert differences(files_in(out), TREE) == []
    assert {target["evidence"]["level"] for target in report.targets()} <= {"checksum", "etag"}
    s3("verify", out, url, "--download", SMALL_PARTS)

    write_tree(out, {"dumps/large.bin": LARGE[:-1] + b"!", "a/b/c": b"DEEP"})
    damaged = {f"backup/{name}": name in ("dumps/large.bin", "a/b/c") for name in TREE}
    states = by_key(s3("verify", out, url, code=1), bucket, "state")
    assert states == {key: "different" if is_damaged else "same" for key, is_damaged in damaged.items()}
    assert by_key(s3("sync", url, out, SMALL_PARTS), bucket, "changed") == damaged
    assert differences(files_in(out), TREE) == []

    lost = proxy.inject(faults.LOST_REPLY, "DeleteObjects", times=1)
    s3("rm", url, "--recursive", "--yes")
    assert [name for name in TREE if served(bucket, f"backup/{name}") is not None] == []
    assert (served(bucket, "backup-old/kept"), lost.hits) == (b"beside", 1)
    if setup.versioned:
        assert (len(markers(bucket)), bucket.versions("backup/")) == (len(TREE), len(TREE))

    s3("rb", bucket.url(), code=1)
    s3("rb", bucket.url(), "--force", "--yes", *(["--all-versions"] if setup.versioned else []))
    assert not exists(bucket)


def test_a_damaged_download_of_uneven_parts_replaces_no_file(s3, proxy, bucket, tmp_path):
    data = content(PART // 2 + 500).hex().encode() + b"needle"
    put_in_parts(bucket, "dump", [data[: PART + 7], data[PART + 7 :]])
    get = ("get", bucket.url("dump"), tmp_path / "dump")
    proxy.inject(faults.replace_text("needle", "noodle"), "GetObject", times=1)

    s3(*get)

    assert differences(files_in(tmp_path), {"dump": data}) == []


def test_an_earlier_version_is_fetched_or_refused_and_never_the_current_one(s3, bucket, setup, tmp_path):
    first = bucket.s3.put_object(Bucket=bucket.name, Key="dump", Body=b"first").get("VersionId")
    bucket.put("dump", b"later")
    version = first if first not in (None, "null") else "3f2b8c1e-0000-4000-8000-000000000000"

    s3("get", bucket.url("dump"), tmp_path, f"--version-id={version}", "--grace=0", code=0 if setup.versioned else 1)

    assert files_in(tmp_path) == ({"dump": b"first"} if setup.versioned else {})


def test_a_plan_spares_later_and_excluded_keys(s3, settle, bucket):
    fill(bucket, dict.fromkeys(["goes", "a/goes", "a/kept.log", "rewritten"], b"old"), "pr/")
    rm = ("rm", bucket.url("pr"), "--recursive", "--exclude=*.log")
    plan = save_plan(settle, "s3", *rm)
    fill(bucket, {"pr/rewritten": b"new", "pr/late": b"new"})

    s3(*rm, "--plan", plan, code=1)

    assert bucket.contents("pr/") == {"a/kept.log": b"old", "rewritten": b"new", "late": b"new"}


@pytest.mark.parametrize("key", ["pr", "pr/"])
def test_a_folder_that_is_named_as_a_key_keeps_its_keys(s3, bucket, key):
    bucket.put("pr/index.html", b"page")

    error = s3("rm", bucket.url(key), code=1).target()["error"]

    assert ("--recursive" in error["hint"], served(bucket, "pr/index.html")) == (True, b"page")


def test_all_versions_takes_the_history_and_the_uploads_of_its_folder_alone(s3, aws, bucket, setup):
    other = Bucket(aws, versioned=False)
    for data in (b"first", b"second"):
        fill(bucket, dict.fromkeys(["pr/a b+c", "pr/deleted", "pr-2/kept"], data))
    bucket.delete("pr/deleted")
    uploads = [(bucket, "pr/dump"), (bucket, "pr-2/dump"), (other, "pr/elsewhere")]
    for place, key in uploads:
        begin_upload(place, key)

    evidence = s3("rm", bucket.url("pr"), "--recursive", "--all-versions", "--yes").target()["evidence"]

    assert (bucket.keys(), evidence["uploads"]) == (["pr-2/kept"], 1)
    assert [len(place.uploads(key)) for place, key in uploads] == [0, 1, 1]
    if setup.versioned:
        assert (bucket.versions(), markers(bucket)) == (2, [])


@only_on("minio", "garage", "ceph")
def test_a_key_under_a_key_with_the_folders_name_goes_or_the_run_fails(settle, bucket):
    fill(bucket, {"pr/docs/page": b"page", "pr": b"neighbour"})

    result = settle.run("s3", "rm", bucket.url("pr/"), "--recursive", "--yes", DEADLINE)

    assert (result.code == 0) == (served(bucket, "pr/docs/page") is None), str(result)
    assert served(bucket, "pr") == b"neighbour"


@only_on("minio")
def test_a_legal_hold_keeps_its_version_and_the_marker_over_it(s3, aws):
    locked = Bucket(aws, create=False)
    locked.s3.create_bucket(Bucket=locked.name, ObjectLockEnabledForBucket=True)
    locked.put("pr/held", b"held", ObjectLockLegalHoldStatus="ON")
    locked.put("pr/free", b"free")
    locked.delete("pr/held")

    report = s3("rb", locked.url(), "--force", "--all-versions", "--yes", code=1)

    assert {error["code"] for error in report.errors()} == {"ObjectLocked"}
    assert (locked.keys(), locked.versions(), markers(locked)) == ([], 1, ["pr/held"])


@only_on("minio")
def test_a_mirror_puts_no_marker_over_a_folder(s3, proxy, bucket, setup, tmp_path):
    bucket.put("site/docs", b"a file")
    mirror = ("sync", write_tree(tmp_path / "tree", {"docs/page": b"page"}), bucket.url("site"), "--delete")

    if setup.versioned:
        error = s3(*mirror, code=1)["error"]
        assert (error["code"], "--all-versions" in error["hint"], proxy.writes()) == ("KeyConflict", True, [])
        s3("rm", bucket.url("site/docs"), "--all-versions")
    s3(*mirror)

    assert bucket.keys() == ["site/docs/page"]


@only_on("minio")
@pytest.mark.parametrize("flags", [[], ["--delete", "--exclude=docs", "--include=docs/*"]], ids=["upload", "mirror"])
def test_a_backup_that_listings_hide_fails_until_it_is_listed(s3, bucket, setup, tmp_path, flags):
    bucket.put("site/docs", b"a file")
    if setup.versioned:
        bucket.delete("site/docs")
    files = {f"docs/{number:02}": b"page" for number in range(16)}
    backup = ("sync", write_tree(tmp_path / "tree", files), bucket.url("site"), *flags)

    for _ in range(2):
        assert [error["code"] for error in s3(*backup, code=1).errors()] == ["KeyConflict"] * len(files)
    s3("rm", bucket.url("site/docs"), "--all-versions")
    s3(*backup)

    assert bucket.contents("site/") == files


@only_on("seaweedfs")
def test_an_upload_strands_no_object_and_a_new_tree_pays_little_for_that(s3, proxy, bucket, tmp_path):
    bucket.put("site/docs", b"a file")

    report = s3("sync", write_tree(tmp_path / "one", {"docs/page": b"page"}), bucket.url("site"), code=1)

    assert (report.target()["error"]["code"], proxy.writes()) == ("KeyConflict", [])
    before = len(proxy.calls("List*"))
    s3("sync", write_tree(tmp_path / "many", {f"{number:02}/page": b"page" for number in range(40)}), bucket.url("new"))
    assert len(proxy.calls("List*")) - before <= 6


@only_on("minio")
def test_a_plan_spares_a_key_that_its_listing_hid(s3, settle, bucket):
    fill(bucket, {"pr/a/one": b"1", "pr/a": b"2"})
    rm = ("rm", bucket.url("pr"), "--recursive", "--all-versions")
    plan = save_plan(settle, "s3", *rm)

    for _ in range(2):
        s3(*rm, "--plan", plan, code=1)

        assert bucket.contents() == {"pr/a/one": b"1"}


def test_a_changed_header_keeps_the_others(s3, bucket, tmp_path):
    bucket.put("site/page", b"page", ContentType="text/x-own", Metadata={"build": "7"})

    s3("sync", write_tree(tmp_path / "tree", {"page": b"page"}), bucket.url("site"), "--content-disposition=inline")

    stored = bucket.head("site/page")
    assert (stored["ContentDisposition"], stored["ContentType"]) == ("inline", "text/x-own")
    assert stored["Metadata"].get("build", stored["Metadata"].get("Build")) == "7"
