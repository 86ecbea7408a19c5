"""`--remove-source` removes only the very file that was read back, and takes no missing file for a moved one."""

import mmap
import os
import sys

import pytest

from support import faults
from support.s3 import Bucket, write_file, write_tree

MARK = ".settle-moving-0123abcd"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def outbox(tmp_path):
    return write_tree(tmp_path / "outbox", {"a.log": b"first", "b.log": b"other"})


@pytest.fixture
def move(bucket, outbox):
    return ("s3", "sync", outbox, bucket.url(), "--remove-source")


@pytest.fixture
def move_named(bucket, outbox):
    return ("s3", "put", outbox / "a.log", outbox / "b.log", bucket.url(), "--remove-source")


def codes(problems):
    return [problem["code"] for problem in problems]


def left_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@on_linux
def test_an_open_file_stays_until_it_is_closed(settle, bucket, outbox, move):
    with (outbox / "a.log").open("ab") as log, (outbox / "b.log").open("rb"):
        [error] = settle.report(*move, code=1).errors()
        log.write(b", second")

    assert (error["code"], error["retryable"], left_in(outbox)) == ("SourceInUse", True, {"a.log": b"first, second"})
    settle.report(*move)
    assert (bucket.contents(), left_in(outbox)) == ({"a.log": b"first, second", "b.log": b"other"}, {})


@on_linux
def test_a_mapped_file_stays(settle, outbox, move):
    with (outbox / "a.log").open("r+b") as file:
        mapped = mmap.mmap(file.fileno(), 0)

    with mapped:
        assert codes(settle.report(*move, code=1).errors()) == ["SourceInUse"]
        mapped[:] = b"later"

    assert left_in(outbox) == {"a.log": b"later"}


def test_a_file_that_is_renamed_into_place_is_not_the_one_removed(settle, proxy, bucket, outbox, move, tmp_path):
    written = proxy.inject(faults.WATCH, "PutObject", contains="a.log")
    read_back = proxy.inject(faults.applied(faults.HOLD), "HeadObject", contains="a.log", after=written)
    run = settle.start(*move, "--output=json")
    read_back.wait_held()

    twin, sent = write_file(tmp_path / "twin", b"newer"), (outbox / "a.log").stat()
    os.utime(twin, ns=(sent.st_atime_ns, sent.st_mtime_ns))
    twin.replace(outbox / "a.log")
    read_back.release()

    assert codes(run.wait().report(1).errors()) == ["SourceChanged"]
    assert (left_in(outbox), bucket.get("a.log")) == ({"a.log": b"newer"}, b"first")


def test_every_hard_link_is_moved_and_one_outside_stays(settle, bucket, outbox, move, tmp_path):
    names = [f"link-{number}" for number in range(6)]
    for path in (tmp_path / "outside", *(outbox / name for name in names)):
        path.hardlink_to(outbox / "a.log")

    settle.report(*move)

    assert bucket.contents() == dict.fromkeys(["a.log", *names], b"first") | {"b.log": b"other"}
    assert (left_in(outbox), (tmp_path / "outside").read_bytes()) == ({}, b"first")


@pytest.mark.parametrize("command", ["move", "move_named"])
@pytest.mark.parametrize("aside", [f"{MARK}.a.log", f"{MARK}/a.log"])
def test_a_file_that_a_crash_left_aside_is_moved_under_its_own_name(settle, request, bucket, outbox, command, aside):
    (outbox / "a.log").replace(write_file(outbox / aside, b""))

    settle.report(*request.getfixturevalue(command))

    assert (bucket.contents(), list(outbox.iterdir())) == ({"a.log": b"first", "b.log": b"other"}, [])


def test_a_file_left_aside_never_replaces_a_newer_one(settle, bucket, outbox, move):
    write_file(outbox / f"{MARK}.a.log", b"older")
    before = left_in(outbox)

    settle.report(*move, "--dry-run")
    assert left_in(outbox) == before

    assert codes(settle.report(*move).warnings()) == ["SourceRecovered"]
    assert bucket.contents() == {"a.log": b"first", "a.recovered-1.log": b"older", "b.log": b"other"}
    assert left_in(outbox) == {}


def test_only_an_unfinished_move_counts_a_missing_file_as_moved(settle, proxy, bucket, outbox, move_named, tmp_path):
    denial = proxy.inject(faults.DENY, "PutObject", contains="b.log")
    settle.report(*move_named, code=4)
    denial.release()
    assert left_in(outbox) == {"b.log": b"other"}

    assert "--missing-ok" in settle.usage_error(*move_named, env={"XDG_CACHE_HOME": str(tmp_path / "elsewhere")})
    assert codes(settle.report(*move_named).warnings()) == ["SourceGone"]

    assert (bucket.contents(), bucket.versions(), left_in(outbox)) == ({"a.log": b"first", "b.log": b"other"}, 2, {})
    assert "--missing-ok" in settle.usage_error(*move_named)


def test_a_dump_that_was_never_made_is_not_moved_without_missing_ok(settle, proxy, bucket, outbox, move_named):
    bucket.put("a.log", b"yesterday")
    (outbox / "a.log").unlink()

    assert "--missing-ok" in settle.usage_error(*move_named)
    assert proxy.writes() == []

    assert codes(settle.report(*move_named, "--missing-ok").warnings()) == ["SourceGone"]
    assert (bucket.contents(), left_in(outbox)) == ({"a.log": b"yesterday", "b.log": b"other"}, {})


def test_two_names_that_the_store_takes_for_one_key_both_stay(settle, proxy, outbox, move):
    write_file(outbox / "A.log", b"upper")
    proxy.inject(faults.replace_text("<Key>A.log", "<Key>a.log"), "ListObjectsV2")

    assert codes(settle.report(*move, "--grace=0", code=1).errors()) == ["KeyCollision"] * 2
    assert left_in(outbox) == {"A.log": b"upper", "a.log": b"first"}
