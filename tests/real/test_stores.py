"""Uploads, mirrors and moves on real S3 stores. SETTLE_STORES names those to try; Ceph is tried only if named."""

import os
import shutil
import sysconfig
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from botocore.exceptions import ClientError

from support import faults
from support.minio import MEMORY_DISK, Minio
from support.s3 import MIB, PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.stores import Ceph, Garage, Rclone, SeaweedFs

SERVERS = {"minio": Minio, "seaweedfs": SeaweedFs, "garage": Garage, "rclone": Rclone, "ceph": Ceph}
STORES = os.environ.get("SETTLE_STORES", "minio seaweedfs garage rclone").split()
WITH_VERSIONS = {"minio", "seaweedfs", "ceph"}
WITH_TAGS = {"minio", "seaweedfs", "ceph"}
WITH_ACLS = {"ceph"}
# Two names, of which the store lists the second when it has been given both.
SPELLINGS = {"seaweedfs": ("scans\\may.pdf", "scans/may.pdf"), "rclone": ("cafe\u0301.txt", "caf\u00e9.txt")}

LARGE = content(2 * PART + 1000)
SIZES = pytest.mark.parametrize("data", [content(1000), LARGE], ids=["small", "large"])
# Shorter than the default grace, so that a run which waits that out is exit 3.
DEADLINE = "--timeout=25s"
LONG_DEADLINE = "--timeout=80s"
# For runs that must end in a refusal, which settle first takes for a read that lags.
SHORT_GRACE = "--grace=1s"
EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"


@dataclass(frozen=True)
class Setup:
    store: str
    versioned: bool

    def __str__(self):
        return self.store + ("-versioned" if self.versioned else "")


SETUPS = [Setup(store, kept) for store in STORES for kept in (False, True) if store in WITH_VERSIONS or not kept]


def pytest_generate_tests(metafunc):
    """Runs each test on every setup, or on those of the stores that `only_on` names. A store stays with one worker."""
    stores = getattr(metafunc.function, "stores", STORES)
    setups = [setup for setup in SETUPS if setup.store in stores]
    grouped = [pytest.param(setup, id=str(setup), marks=pytest.mark.xdist_group(setup.store)) for setup in setups]
    metafunc.parametrize("setup", grouped)


def only_on(*stores):
    def limit(test):
        test.stores = stores
        test.__test__ = any(store in STORES for store in stores)
        return test

    return limit


@pytest.fixture(scope="module")
def server():
    """Starts a store when it is first asked for."""
    has_room = MEMORY_DISK.is_dir() and shutil.disk_usage(MEMORY_DISK).free > 4096 * MIB
    with ExitStack() as running:

        @cache
        def start(store):
            folder = running.enter_context(TemporaryDirectory(dir=MEMORY_DISK if has_room else None))
            return running.enter_context(SERVERS[store](Path(folder)))

        yield start


@pytest.fixture
def upstream(server, setup):
    return server(setup.store).endpoint


@pytest.fixture
def bucket(aws, setup):
    return Bucket(aws, versioned=setup.versioned)


@pytest.fixture
def run(settle):
    """Runs an `s3` command, and returns the report of an exit with one of `codes`."""

    def run(*arguments, codes=(0,), stdin=b"", deadline=DEADLINE):
        result = settle.run("--output=json", "s3", *arguments, SMALL_PARTS, deadline, stdin=stdin)
        assert result.code in codes, str(result)
        return result.report(result.code)

    return run


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def served(bucket, key):
    """The object's bytes, or None. It asks no listing, as some hide keys."""
    try:
        reply = bucket.s3.get_object(Bucket=bucket.name, Key=key)
    except ClientError as error:
        if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
            raise
        return None
    # SeaweedFS serves a folder as an empty body with an empty ETag.
    return reply["Body"].read() if reply.get("ETag", "").strip('"') else None


def differences(found, expected):
    """The names whose bytes differ, which is all that a failure should print."""
    return sorted(name for name in found.keys() | expected.keys() if found.get(name) != expected.get(name))


def holds(bucket, key, data):
    return served(bucket, key) == data


def stray_parts(bucket):
    try:
        return bucket.stray_parts()
    except bucket.s3.exceptions.NoSuchUpload as error:
        # rclone answers so for a bucket that has never had a multipart upload.
        if error.operation_name != "ListMultipartUploads":
            raise
        return 0


def writes(proxy):
    return [(call.action, call.params.get("Key"), call.status) for call in proxy.writes()]


def test_a_real_tree_is_mirrored_rerun_changed_and_moved(run, proxy, bucket, setup, tmp_path):
    tree, library = tmp_path / "tree", Path(sysconfig.get_path("stdlib"))
    for package in ("asyncio", "email", "json"):
        shutil.copytree(library / package, tree / package, ignore=shutil.ignore_patterns("__pycache__"))
    write_tree(tree, {"dumps/large.bin": LARGE, "empty": b"", "json.txt": b"beside", "r&d/50% + \u00fc.txt": b"odd"})
    bucket.put("mirror-old/kept", b"beside the folder")

    def mirror():
        run("sync", tree, bucket.url("mirror"), "--delete", deadline=LONG_DEADLINE)
        assert differences(bucket.contents("mirror/"), files_in(tree)) == []

    mirror()
    first, sent = files_in(tree), writes(proxy)
    mirror()
    assert writes(proxy) == sent
    assert not setup.versioned or bucket.versions("mirror/") == len(first)

    changes = {"dumps/large.bin": LARGE[:-1] + b"!", "json.txt": b"BESIDE", "new/file": b"new"}
    write_tree(tree, changes)
    shutil.rmtree(tree / "email/mime")
    mirror()
    last, sent, copy = files_in(tree), writes(proxy), shutil.copytree(tree, tmp_path / "copy")

    run("sync", tree, bucket.url("mirror"), "--remove-source", deadline=LONG_DEADLINE)
    assert writes(proxy) == sent
    run("sync", copy, bucket.url("moved"), "--remove-source", deadline=LONG_DEADLINE)

    assert [*files_in(tree), *files_in(copy)] == []
    assert differences(bucket.contents("mirror/"), last) == differences(bucket.contents("moved/"), last) == []
    assert holds(bucket, "mirror-old/kept", b"beside the folder")
    assert stray_parts(bucket) == 0
    if setup.versioned:
        assert (bucket.versions("mirror/"), bucket.versions("moved/")) == (len(first) + len(changes), len(last))


@only_on("seaweedfs", "rclone")
def test_a_mirror_reads_every_page_of_a_listing_that_is_out_of_order(run, proxy, bucket, tmp_path):
    """SeaweedFS lists `0001/` before `0001.txt`, and rclone lists by time."""
    files = numbered_files(1010) | {f"{n:04}.txt": b"beside" for n in range(11)}
    tree = write_tree(tmp_path / "tree", files)
    run("sync", tree, bucket.url(), deadline=LONG_DEADLINE)
    sent = len(writes(proxy))
    for name in ("0000.txt", "0010/001009.bin"):
        (tree / name).unlink()
        del files[name]

    run("sync", tree, bucket.url(), "--delete", deadline=LONG_DEADLINE)

    assert set(bucket.keys()) ^ set(files) == set()
    assert [write for write in writes(proxy)[sent:] if not write[0].startswith("Delete")] == []


def test_a_large_file_is_sent_once_whatever_the_cache_holds(run, settle, proxy, bucket, setup, tmp_path):
    file = write_file(tmp_path / "large", LARGE)
    run("put", file, bucket.url())
    sent = writes(proxy)
    shutil.rmtree(settle.home / ".cache", ignore_errors=True)

    assert run("put", file, bucket.url()).target()["changed"] is False

    assert writes(proxy) == sent
    assert holds(bucket, "large", LARGE)
    assert not setup.versioned or bucket.versions() == 1


@SIZES
def test_a_lost_reply_adds_no_version(run, proxy, bucket, setup, tmp_path, data):
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", "CompleteMultipartUpload", times=1)

    run("put", write_file(tmp_path / "file", data), bucket.url())

    assert lost.hits == 1
    assert holds(bucket, "file", data)
    assert not setup.versioned or bucket.versions() == 1


@SIZES
def test_a_body_that_is_damaged_on_the_way_is_sent_again(run, proxy, bucket, tmp_path, data):
    damage = proxy.inject(faults.FLIP_BYTE, "PutObject", "UploadPart", times=1)

    run("put", write_file(tmp_path / "file", data), bucket.url())

    assert damage.hits == 1
    assert holds(bucket, "file", data)


@SIZES
def test_a_changed_file_goes_up_without_waiting_out_the_grace(run, bucket, setup, tmp_path, data):
    """With versioning, Ceph fails every If-Match."""
    bucket.put("file", bytes(len(data)))

    run("put", write_file(tmp_path / "file", data), bucket.url())

    assert holds(bucket, "file", data)
    assert not setup.versioned or bucket.versions() == 2


@SIZES
def test_a_stream_replaces_only_what_is_kept_as_a_version(run, bucket, setup, data):
    """Garage gives each write a version id, and keeps no version."""
    bucket.put("dump", b"yesterday")

    run("put", "-", bucket.url("dump"), stdin=data, codes=[0 if setup.versioned else 1])

    assert holds(bucket, "dump", data if setup.versioned else b"yesterday")
    assert not setup.versioned or bucket.versions() == 2
    assert stray_parts(bucket) == 0


@SIZES
def test_a_stream_may_be_new_or_the_same_or_forced(run, bucket, setup, data):
    for _ in range(2):
        run("put", "-", bucket.url("dump"), stdin=data)
        assert holds(bucket, "dump", data)
    assert not setup.versioned or bucket.versions() == 1

    run("put", "-", bucket.url("dump"), "--force", stdin=data[::-1])

    assert holds(bucket, "dump", data[::-1])


@SIZES
def test_no_overwrite_takes_the_same_content_and_leaves_any_other(run, bucket, setup, tmp_path, data):
    file = write_file(tmp_path / "file", data)
    for _ in range(2):
        run("put", file, bucket.url(), "--no-overwrite")

    run("put", write_file(file, data[::-1]), bucket.url(), "--no-overwrite", codes=[1])
    run("put", "-", bucket.url("file"), "--no-overwrite", stdin=data[::-1], codes=[1])

    assert holds(bucket, "file", data)
    assert not setup.versioned or bucket.versions() == 1


def test_no_overwrite_yields_to_a_rival_who_writes_between_the_parts(settle, proxy, bucket, setup, tmp_path):
    file = write_file(tmp_path / "file", LARGE)
    parts = proxy.inject(faults.HOLD, "UploadPart")
    upload = settle.start("s3", "put", file, bucket.url(), "--no-overwrite", SMALL_PARTS, DEADLINE)
    parts.wait_held()

    bucket.put("file", b"the rival's")
    parts.release()

    upload.wait().expect(1)
    assert holds(bucket, "file", b"the rival's")
    assert not setup.versioned or bucket.versions() == 1
    assert stray_parts(bucket) == 0


def test_names_that_a_store_tells_apart_are_all_mirrored_and_moved(run, bucket, setup, tmp_path):
    names = [name for store, pair in SPELLINGS.items() if store != setup.store for name in pair]
    files = {name: content(100, seed) for seed, name in enumerate(names)}
    tree = write_tree(tmp_path / "tree", files)

    for flag in ("--delete", "--delete", "--remove-source"):
        run("sync", tree, bucket.url(), flag)
        assert differences(bucket.contents(), files) == []

    assert list(files_in(tree)) == []


@pytest.fixture
def twins(setup):
    """Two files of one size, whose names are one key."""
    return {name: content(100, seed) for seed, name in enumerate(SPELLINGS[setup.store])}


ORDERS = pytest.mark.parametrize("flags", [[], ["--concurrency=1"]], ids=["at-once", "in-turn"])


@only_on(*SPELLINGS)
@ORDERS
def test_two_names_for_one_key_are_never_both_confirmed(run, bucket, twins, tmp_path, flags):
    tree = write_tree(tmp_path / "tree", twins | {"other": b"other"})

    for _ in range(2):
        statuses = run("sync", tree, bucket.url(), SHORT_GRACE, *flags, codes=[1]).statuses()

        confirmed = [name for name in twins if statuses.get(bucket.url(name)) == "confirmed"]
        assert [name for name in confirmed if not holds(bucket, name, twins[name])] == []
        assert holds(bucket, "other", b"other")


@only_on(*SPELLINGS)
@ORDERS
def test_a_move_of_two_names_for_one_key_loses_neither_nor_does_its_rerun(run, bucket, twins, tmp_path, flags):
    tree = write_tree(tmp_path / "tree", twins)

    for attempt in ("run", "rerun"):
        report = run("sync", tree, bucket.url(), "--remove-source", SHORT_GRACE, *flags, codes=[0, 1])

        left = files_in(tree)
        lost = [name for name, data in twins.items() if data not in (left.get(name), served(bucket, name))]
        assert (lost, report["exit_code"]) == ([], 1), f"after the {attempt}: {report}"


@only_on(*SPELLINGS)
def test_a_mirror_does_not_delete_its_file_under_the_stores_spelling(run, proxy, bucket, setup, tmp_path):
    ours, listed = SPELLINGS[setup.store]
    tree = write_tree(tmp_path / "tree", {ours: b"content"})
    bucket.put(listed, b"content")

    for _ in range(2):
        run("sync", tree, bucket.url(), "--delete", codes=[0, 1])

        assert holds(bucket, ours, b"content")
    assert proxy.calls("Delete*") == []


@pytest.mark.parametrize(("old", "new"), [("docs/page", "docs"), ("docs", "docs/page")], ids=["to-file", "to-folder"])
def test_a_name_that_changes_between_file_and_folder_is_mended_or_fails(run, bucket, setup, tmp_path, old, new):
    run("sync", write_tree(tmp_path / "before", {old: b"old", "index": b"index"}), bucket.url("site"), "--delete")
    tree = write_tree(tmp_path / "after", {new: b"new", "index": b"index"})
    codes = [0] if setup.store in ("garage", "ceph") else [0, 1]

    for _ in range(2):
        report = run("sync", tree, bucket.url("site"), "--delete", SHORT_GRACE, codes=codes, deadline=LONG_DEADLINE)

        statuses = report.statuses()
        if report["exit_code"] == 0 or statuses.get(bucket.url(f"site/{new}")) == "confirmed":
            assert served(bucket, f"site/{new}") == b"new", str(report)
        if report["exit_code"] == 0 or statuses.get(bucket.url(f"site/{old}")) == "confirmed":
            assert served(bucket, f"site/{old}") is None, str(report)
        assert holds(bucket, "site/index", b"index")


EXISTING = pytest.mark.parametrize("exists", [False, True], ids=["new", "existing"])


@EXISTING
def test_a_tag_is_applied_or_the_run_fails(run, bucket, setup, tmp_path, exists):
    """rclone takes a read or a write of tags for one of the object."""
    if exists:
        bucket.put("file", b"content")
    keeps_tags = setup.store in WITH_TAGS

    run("put", write_file(tmp_path / "file", b"content"), bucket.url(), "--tag=team=ml", codes=[0 if keeps_tags else 1])

    assert served(bucket, "file") in ([b"content"] if exists or keeps_tags else [b"content", None])
    if keeps_tags:
        assert bucket.s3.get_object_tagging(Bucket=bucket.name, Key="file")["TagSet"] == [
            {"Key": "team", "Value": "ml"}
        ]


@EXISTING
def test_an_acl_is_applied_or_the_run_fails(run, bucket, setup, tmp_path, exists):
    """SeaweedFS drops the ACL of an upload, but takes one that is set afterwards."""
    if exists:
        bucket.put("file", b"content")
    codes = [0] if setup.store in WITH_ACLS else [0, 1] if setup.store == "seaweedfs" else [1]

    report = run("put", write_file(tmp_path / "file", b"content"), bucket.url(), "--acl=public-read", codes=codes)

    applied = report["exit_code"] == 0
    assert served(bucket, "file") in ([b"content"] if exists or applied else [b"content", None])
    if applied:
        grants = bucket.s3.get_object_acl(Bucket=bucket.name, Key="file")["Grants"]
        assert (EVERYONE, "READ") in [(grant["Grantee"].get("URI"), grant["Permission"]) for grant in grants]
