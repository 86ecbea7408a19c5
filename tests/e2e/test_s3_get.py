"""`s3 get` gives a file its name only once it is proved, and writes nowhere else."""

import fcntl
import mmap
import os
import signal
import stat
import struct
import subprocess
import time

import pytest

from support import faults
from support.limits import capped
from support.restores import by_key, failures, files_in, fill, put_in_parts
from support.s3 import PART, SMALL_PARTS, Bucket, content, write_file, write_tree
from support.waiting import wait_for

# Text, so that the proxy can damage it in a chosen place.
SMALL = b"a needle in a haystack"
LARGE = content(PART + 500).hex().encode() + SMALL
SIZES = pytest.mark.parametrize("data", [SMALL, LARGE], ids=["small", "large"])
DAMAGE = faults.replace_text("needle", "noodle")
LAST_RANGE = f"range: bytes={2 * PART}-"


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out"


@pytest.fixture
def get(bucket, out):
    """The command that takes the key `dump` to `out/dump`."""
    return ("s3", "get", bucket.url("dump"), out / "dump", SMALL_PARTS)


@pytest.fixture
def restore(bucket, out):
    return ("s3", "get", bucket.url("site"), out, "--recursive", SMALL_PARTS)


def holds_only(folder, data):
    """A plain truth value, as a failed comparison would print megabytes."""
    return files_in(folder) == {"dump": data}


def test_a_tree_arrives_through_a_storm_and_a_rerun_fetches_nothing(settle, proxy, bucket, out, restore):
    tree = {f"{n % 3}/{n}": content(100, n) for n in range(12)} | {"empty": b"", "r&d/50% + \u00fc": b"odd"}
    fill(bucket, tree, "site/")
    storm = proxy.storm(0.3)

    settle.report(*restore)

    assert files_in(out) == tree
    assert sum(rule.hits for rule in storm) > 0
    proxy.heal()
    fetches = len(proxy.calls("GetObject"))
    assert set(by_key(settle.report(*restore), bucket, "changed").values()) == {False}
    assert (len(proxy.calls("GetObject")), proxy.writes()) == (fetches, [])


@SIZES
@pytest.mark.parametrize("fault", [faults.LOST_REPLY, faults.CUT_REPLY], ids=["lost", "cut"])
def test_a_broken_reply_is_asked_for_again(settle, proxy, bucket, out, get, data, fault):
    bucket.put("dump", data)
    broken = proxy.inject(fault, "GetObject", times=2)

    settle.report(*get)

    assert (holds_only(out, data), broken.hits) == (True, 2)


@SIZES
def test_a_body_that_is_damaged_once_is_fetched_again(settle, proxy, bucket, out, get, data):
    bucket.put("dump", data)
    proxy.inject(DAMAGE, "GetObject", header=LAST_RANGE if data is LARGE else None, times=1)

    report = settle.report(*get)

    assert (holds_only(out, data), report["retries"]) == (True, 1)


@SIZES
def test_a_run_with_no_time_tells_damage_on_the_way_from_a_damaged_object(settle, proxy, bucket, out, get, data):
    bucket.put("dump", data)
    damage = proxy.inject(DAMAGE, "GetObject")
    assert settle.report(*get, "--timeout=0", code=1).target()["error"]["code"] == "ContentMismatch"
    damage.release()
    proxy.inject(DAMAGE, "GetObject", header=LAST_RANGE if data is LARGE else None, times=1)

    settle.report(*get, "--timeout=0")

    assert holds_only(out, data)


@SIZES
def test_lasting_damage_leaves_the_old_file_and_no_other(settle, proxy, bucket, out, get, data):
    bucket.put("dump", data)
    write_file(out / "dump", b"old")
    proxy.inject(DAMAGE, "GetObject")

    target = settle.report(*get, "--grace=0", code=1).target()

    assert (target["error"]["code"], target["changed"], holds_only(out, b"old")) == ("ContentMismatch", False, True)


def test_parts_of_uneven_sizes_are_proved_by_their_etag(settle, proxy, bucket, out, get):
    put_in_parts(bucket, "dump", [LARGE[: PART + 7], LARGE[PART + 7 :]])
    damage = proxy.inject(DAMAGE, "GetObject")

    assert settle.report(*get, "--grace=0", code=1).target()["error"]["code"] == "ContentMismatch"
    assert not files_in(out)

    damage.release()
    assert settle.report(*get).target()["evidence"]["level"] in ("etag", "checksum")
    assert holds_only(out, LARGE)


def test_two_objects_are_never_mixed_where_the_store_ignores_if_match(settle, proxy, bucket, out, get):
    bucket.put("dump", LARGE)
    proxy.inject(faults.request_headers(remove=["if-match"]), "GetObject")
    last = proxy.inject(faults.HOLD, "GetObject", header=LAST_RANGE)
    run = settle.start("--output=json", *get)
    last.wait_held()

    bucket.put("dump", LARGE.upper())
    last.release()

    assert run.wait().report().target()["evidence"]["version_id"] == bucket.head("dump")["VersionId"]
    assert holds_only(out, LARGE.upper())


def test_an_object_that_is_deleted_midway_leaves_the_old_file(settle, proxy, bucket, out, get):
    bucket.put("dump", LARGE)
    write_file(out / "dump", b"old")
    last = proxy.inject(faults.HOLD, "GetObject", header=LAST_RANGE)
    run = settle.start("--output=json", *get, "--grace=0")
    last.wait_held()

    bucket.delete("dump")
    last.release()

    assert (run.wait().report(1).target()["error"]["code"], holds_only(out, b"old")) == ("NoSuchKey", True)


def test_an_object_that_is_replaced_after_the_listing_arrives_as_it_is_now(settle, proxy, bucket, out, restore):
    bucket.put("site/dump", b"first")
    fetch = proxy.inject(faults.HOLD, "GetObject")
    run = settle.start(*restore)
    fetch.wait_held()

    bucket.put("site/dump", b"the second")
    fetch.release()

    run.wait().expect(0)
    assert holds_only(out, b"the second")


@pytest.mark.parametrize("change", ["object", "partial file"])
def test_what_a_stopped_run_has_left_is_checked_before_it_counts(settle, proxy, bucket, out, get, change):
    bucket.put("dump", LARGE)
    last = proxy.inject(faults.HOLD, "GetObject", header=LAST_RANGE)
    run = settle.start(*get)
    last.wait_held()
    # The notes of finished ranges lie past the object's end.
    partial = wait_for(lambda: [it for it in out.iterdir() if it.stat().st_size == len(LARGE) + 32], "two ranges")[0]
    run.stop(signal.SIGTERM).expect(143)
    last.release()
    assert list(out.iterdir()) == [partial]

    wanted = LARGE.upper() if change == "object" else LARGE
    if change == "object":
        bucket.put("dump", wanted)
    else:
        with partial.open("r+b") as file:
            file.write(b"!")

    assert settle.report(*get)["retries"] == 0
    assert holds_only(out, wanted)


def test_two_runs_for_one_file_each_write_a_whole_object(settle, proxy, bucket, out, get):
    fill(bucket, {"dump": LARGE, "other": LARGE.upper()})
    last = proxy.inject(faults.HOLD, "GetObject", contains="/dump", header=LAST_RANGE)
    slow = settle.start(*get)
    last.wait_held()

    settle.report("s3", "get", bucket.url("other"), out / "dump", SMALL_PARTS)
    is_other = (out / "dump").read_bytes() == LARGE.upper()
    last.release()

    slow.wait().expect(0)
    assert (is_other, holds_only(out, LARGE)) == (True, True)


@SIZES
def test_a_write_that_fails_leaves_the_old_file(settle, bucket, out, get, data):
    bucket.put("dump", data)
    write_file(out / "dump", b"old")

    # The limit would also cut off a report that goes to a file.
    result = settle.run(*get, preexec_fn=capped(fsize=10), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    assert (result.code, holds_only(out, b"old")) == (1, True)


def test_a_replaced_file_keeps_its_permissions_and_its_snapshot_keeps_its_bytes(settle, bucket, out, get, tmp_path):
    bucket.put("dump", b"new")
    write_file(out / "dump", b"old").chmod(0o640)
    os.link(out / "dump", tmp_path / "snapshot")

    settle.report(*get)

    found = (out / "dump").stat()
    assert (stat.S_IMODE(found.st_mode), found.st_mtime) == (0o640, bucket.head("dump")["LastModified"].timestamp())
    assert (holds_only(out, b"new"), (tmp_path / "snapshot").read_bytes()) == (True, b"old")


def test_no_overwrite_keeps_other_content_and_a_file_that_appears_meanwhile(settle, proxy, bucket, out, restore):
    fill(bucket, dict.fromkeys(["same", "other", "late", "new"], b"theirs"), "site/")
    write_tree(out, {"same": b"theirs", "other": b"ourown"})
    fetch = proxy.inject(faults.HOLD, "GetObject", contains="/late")
    run = settle.start("--output=json", *restore, "--no-overwrite")
    fetch.wait_held()

    write_file(out / "late", b"ourown")
    fetch.release()

    assert failures(run.wait().report(1), bucket).keys() == {"site/other", "site/late"}
    assert files_in(out) == {"same": b"theirs", "new": b"theirs", "other": b"ourown", "late": b"ourown"}


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "/escaped", "./a", "a//b", "x" * 300, "a/"], ids=len)
def test_a_key_that_is_no_path_writes_nothing(settle, proxy, bucket, tmp_path, restore, name):
    fill(bucket, {"fine": b"fine", "stand-in": b"unsafe"}, "site/")
    proxy.inject(faults.replace_text("stand-in", name), "ListObjectsV2")

    report = settle.report(*restore, code=1)

    assert failures(report, bucket) in ({f"site/{name}": "UnsafeKey"}, {f"site/{name}": "PathConflict"})
    assert files_in(tmp_path) == {"out/fine": b"fine"}


def test_an_object_with_the_name_of_the_folder_is_not_left_out_in_silence(settle, bucket, out, restore):
    fill(bucket, {"site/": b"data", "site/fine": b"fine"})

    assert failures(settle.report(*restore, code=1), bucket) == {"site/": "UnsafeKey"}
    assert files_in(out) == {"fine": b"fine"}


def test_links_pipes_and_folders_in_the_way_stay_as_they_are(settle, bucket, out, restore, tmp_path):
    outside = write_tree(tmp_path / "outside", {"file": b"mine"})
    for name, target in {"to-file": outside / "file", "to-folder": outside, "dangling": outside / "new"}.items():
        (out / name).symlink_to(target)
    write_tree(out, {"folder/file": b"mine", "file": b"mine"})
    os.mkfifo(out / "pipe")
    before = files_in(tmp_path)
    keys = ["to-file", "to-folder/file", "to-folder/marker/", "dangling", "folder", "file/under", "pipe"]
    fill(bucket, dict.fromkeys(keys, b""), "site/")

    report = settle.report(*restore, code=1)

    assert failures(report, bucket) == {f"site/{key}": "PathConflict" for key in keys}
    assert (files_in(tmp_path), os.listdir(outside), (out / "pipe").is_fifo()) == (before, ["file"], True)


def test_a_link_that_is_made_during_the_download_is_not_followed(settle, proxy, bucket, out, restore, tmp_path):
    bucket.put("site/a/file", b"data")
    (tmp_path / "outside").mkdir()
    fetch = proxy.inject(faults.HOLD, "GetObject")
    run = settle.start(*restore)
    fetch.wait_held()

    (out / "a").symlink_to(tmp_path / "outside")
    fetch.release()

    run.wait().expect(1)
    assert os.listdir(tmp_path / "outside") == []


def test_a_destination_that_is_a_link_stays_one(settle, bucket, out, get, tmp_path):
    bucket.put("dump", b"new")
    (out / "dump").symlink_to(write_file(tmp_path / "real", b"old"))

    settle.report(*get)

    assert ((out / "dump").is_symlink(), (tmp_path / "real").read_bytes()) == (True, b"new")


def test_a_descriptor_is_written_into_and_its_file_is_not_replaced(settle, bucket, tmp_path):
    bucket.put("dump", b"new")
    with write_file(tmp_path / "log", b"old, ").open("ab") as log:
        settle.run("s3", "get", bucket.url("dump"), f"/dev/fd/{log.fileno()}", pass_fds=[log.fileno()]).expect(0)

    assert (tmp_path / "log").read_bytes() == b"old, new"


def test_a_denied_key_fails_alone_and_keeps_its_old_file(settle, proxy, bucket, out, restore):
    fill(bucket, {"open": b"new", "secret": b"newer"}, "site/")
    write_file(out / "secret", b"old")
    proxy.inject(faults.DENY, "GetObject", "HeadObject", contains="/secret")

    report = settle.report(*restore, code=4)

    assert "s3:GetObject" in report.target(bucket.url("site/secret"))["error"]["hint"]
    assert files_in(out) == {"open": b"new", "secret": b"old"}


def test_a_denied_listing_is_no_empty_folder(settle, proxy, restore):
    proxy.inject(faults.DENY, "ListObjectsV2")

    assert "s3:ListBucket" in settle.report(*restore, "--allow-empty", code=4)["error"]["hint"]


def test_a_version_is_fetched_from_under_a_delete_marker(settle, bucket, out, get):
    bucket.put("dump", b"first")
    first = bucket.head("dump")["VersionId"]
    bucket.put("dump", b"later")
    bucket.delete("dump")

    assert settle.report(*get, "--grace=0", code=1).target()["error"]["code"] == "NoSuchKey"
    assert settle.report(*get, f"--version-id={first}").target()["evidence"]["version_id"] == first
    assert holds_only(out, b"first")


def test_stdout_says_by_the_exit_code_that_its_bytes_are_damaged(settle, proxy, bucket):
    bucket.put("dump", SMALL)
    proxy.inject(DAMAGE, "GetObject")

    result = settle.run("s3", "get", bucket.url("dump"), "-").expect(1)

    assert (result.stdout.count("haystack"), "must not be used" in result.stderr) == (1, True)


def test_stdout_does_not_start_again_once_bytes_have_gone_out(settle, proxy, bucket):
    bucket.put("dump", LARGE)
    last = proxy.inject(faults.HOLD, "GetObject", header=LAST_RANGE)
    run = settle.start("s3", "get", bucket.url("dump"), "-", SMALL_PARTS)
    last.wait_held()
    wait_for(lambda: len(run.stdout) == 2 * PART, "two ranges")

    bucket.put("dump", LARGE.upper())
    last.release()

    result = run.wait()
    assert (result.code, len(result.stdout), "replaced" in result.stderr) == (1, 2 * PART, True)


def test_a_remembered_checksum_hides_no_change_to_a_file(settle, bucket, out, restore):
    tree = {name: content(32 * 1024) for name in ("same", "edited", "swapped", "mapped")}
    fill(bucket, tree, "site/")
    write_tree(out, tree)
    with (out / "mapped").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        # Once a page is dirty, further writes to it move no time.
        mapped[0] = tree["mapped"][0]
        newest = max(path.stat().st_ctime for path in out.iterdir())
        wait_for(lambda: time.time() > newest + 3.1, "the files to be old enough to remember")
        settle.report(*restore)
        mapped[0] ^= 1
    times = {name: ((out / name).stat().st_atime_ns, (out / name).stat().st_mtime_ns) for name in ("edited", "swapped")}
    write_file(out / "edited", content(32 * 1024, 1))
    write_file(out / "new", content(32 * 1024, 2)).rename(out / "swapped")
    for name, old in times.items():
        os.utime(out / name, ns=old)

    report = settle.report(*restore)

    assert by_key(report, bucket, "changed") == {f"site/{name}": name != "same" for name in tree}
    assert [name for name, data in files_in(out).items() if data != tree[name]] == []


@SIZES
@pytest.mark.parametrize("holder", ["file", "folder"])
def test_a_replaced_file_keeps_its_posix_acl_and_gains_none(settle, bucket, out, get, data, holder):
    # The owner and the user 1234 may read and write, which is also the mask. The group and others may not.
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    bucket.put("dump", data)
    file = write_file(out / "dump", b"old")
    try:
        os.setxattr(
            *((file, "system.posix_acl_access") if holder == "file" else (out, "system.posix_acl_default")), acl
        )
    except (AttributeError, OSError):
        pytest.skip("this file system has no POSIX ACLs")
    before = {name: os.getxattr(file, name) for name in os.listxattr(file)}

    settle.report(*get)

    assert {name: os.getxattr(file, name) for name in os.listxattr(file)} == before


def test_a_tree_that_ends_well_removes_the_temporary_files_that_no_run_holds(settle, bucket, out):
    bucket.put("site/a/page", b"page")
    top, deep, held = (f"{folder}.settle-{digit * 32}.part" for folder, digit in [("", "1"), ("a/", "2"), ("", "3")])
    write_tree(out, dict.fromkeys([top, deep, held, ".settle-mine.part"], b"part"))

    with (out / held).open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        settle.report("s3", "sync", bucket.url("site"), out)

    assert set(files_in(out)) == {"a/page", held, ".settle-mine.part"}
