"""What exit 0 proves: lost replies, reads that lag, new buckets, and rival writers."""

import hashlib
from collections import Counter

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree

COMMITS = ("PutObject", "CompleteMultipartUpload")
NOT_FOUND = faults.error(404, "NoSuchKey")
OURS = content(1000)

both_sizes = pytest.mark.parametrize("size", [1000, PART + 1], ids=["whole", "in parts"])


@pytest.fixture
def command(bucket, tmp_path):
    write_file(tmp_path / "key", OURS)
    return ["s3", "put", "key", bucket.url(), SMALL_PARTS]


def old_answer(bucket):
    """What a store whose reads lag would say after the object is replaced."""
    old = bucket.head("key")["ResponseMetadata"]["HTTPHeaders"]
    kept = {name: old[name] for name in ("etag", "last-modified", "x-amz-version-id")}
    return faults.reply_headers(remove=["x-amz-checksum-*"], add=kept)


def test_damage_in_transit_is_refused_and_sent_again(settle, proxy, bucket, command):
    proxy.inject(faults.FLIP_BYTE, "PutObject", times=2)

    settle.report(*command)

    assert [call.status for call in proxy.writes()] == [400, 400, 200]
    assert bucket.get("key") == OURS


def test_damage_that_never_ends_does_not_harm_the_old_object(settle, proxy, bucket, command):
    bucket.put("key", b"old")
    proxy.inject(faults.FLIP_BYTE, "PutObject")

    assert settle.report(*command, code=1).target()["error"]["code"] == "UploadNotKept"
    assert bucket.get("key") == b"old"


@pytest.mark.parametrize("exists", [False, True], ids=["new", "over an old object"])
def test_a_lost_reply_is_followed_by_a_look(settle, proxy, bucket, command, exists):
    if exists:
        bucket.put("key", b"old")
    proxy.inject(faults.LOST_REPLY, "PutObject")

    assert settle.report(*command).target()["changed"] is True
    assert len(proxy.writes()) == 1
    assert bucket.get("key") == OURS


def test_a_resend_after_a_look_that_lagged_is_conditional(settle, proxy, bucket, command):
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    proxy.inject(NOT_FOUND, "HeadObject", after=lost, times=2)

    settle.report(*command)

    assert {call.headers.get("if-none-match") for call in proxy.writes()} == {"*"}
    assert proxy.writes()[1].status == 412
    assert bucket.versions() == 1


def test_a_resend_over_an_old_object_names_that_object(settle, proxy, bucket, command):
    bucket.put("key", content(len(OURS), seed=1))
    old_etag = bucket.head("key")["ETag"]
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    proxy.inject(old_answer(bucket), "HeadObject", after=lost, times=2)

    settle.report(*command)

    resend = proxy.writes()[1]
    assert (resend.headers["if-match"].strip('"'), resend.status) == (old_etag.strip('"'), 412)
    assert bucket.versions() == 2


def test_the_old_object_after_an_acknowledged_write_is_waited_out(settle, proxy, bucket, command):
    bucket.put("key", content(len(OURS), seed=1))
    written = proxy.inject(faults.WATCH, "PutObject")
    lag = proxy.inject(old_answer(bucket), "HeadObject", after=written, times=3)

    report = settle.report(*command)

    assert (lag.hits, written.hits) == (3, 1)
    assert report.target()["evidence"]["version_id"] == bucket.head("key")["VersionId"]


@pytest.mark.parametrize("limit", ["--timeout=3", "--stall-timeout=3"])
def test_an_object_that_never_shows_is_unconfirmed_and_written_once(settle, proxy, bucket, command, limit):
    proxy.inject(NOT_FOUND, "HeadObject")

    target = settle.report(*command, limit, code=3).target()
    proxy.heal()
    settle.report(*command)

    assert (target["status"], target["changed"]) == ("unconfirmed", True)
    assert len(proxy.writes()) == 1


def test_an_acknowledgement_alone_is_no_proof(settle, proxy, bucket, command):
    proxy.inject(faults.reply(200, headers={"etag": f'"{hashlib.md5(OURS).hexdigest()}"'}), "PutObject")

    settle.report(*command, "--timeout=2", code=3)

    assert bucket.keys() == []


def test_no_read_back_serves_a_bucket_whose_consumer_is_quick(settle, proxy, bucket, command):
    written = proxy.inject(faults.applied(faults.HOLD), "PutObject")

    run = settle.start("--output=json", *command, "--no-read-back")
    written.wait_held()
    assert bucket.get("key") == OURS
    bucket.delete("key")
    written.release()

    assert run.wait().report().target()["evidence"]["level"] == "receipt"
    assert proxy.calls()[-1].action == "PutObject"


@both_sizes
def test_a_bucket_that_is_not_there_yet_is_waited_for(settle, proxy, aws, tmp_path, size):
    bucket = Bucket(aws, create=False)
    write_file(tmp_path / "key", content(size))

    run = settle.start("s3", "put", "key", bucket.url(), SMALL_PARTS)
    proxy.wait_for_calls("*", 3)
    bucket.create()

    run.wait().expect(0)
    assert bucket.get("key") == content(size)


def test_a_mistyped_bucket_fails_after_the_grace_without_trying_every_file(settle, proxy, tmp_path):
    write_tree(tmp_path / "tree", numbered_files(500))

    report = settle.report("s3", "put", "tree", "s3://mistyped/", "--recursive", "--grace=1", code=1)

    assert "mistyped" in report.errors()[0]["message"]
    # At most 256 files are under way at once, and even the shortest pauses pass the grace before a sixth attempt.
    attempts = Counter(call.params["Key"] for call in proxy.writes())
    assert len({call.params["Key"] for call in proxy.calls("*Object")}) <= 256
    assert max(attempts.values()) <= 6


def race(settle, proxy, bucket, arguments, moment, theirs):
    """Lets another writer store `theirs` while the write is held, before or after the server carried it out."""
    held = proxy.inject(faults.HOLD if moment == "before" else faults.applied(faults.HOLD), *COMMITS, times=1)
    run = settle.start("--output=json", *arguments, "--timeout=60")
    held.wait_held()
    bucket.put("key", theirs)
    held.release()
    return run.wait()


@both_sizes
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_rivals_other_bytes_fail_the_run_and_stay(settle, proxy, bucket, command, tmp_path, moment, size):
    write_file(tmp_path / "key", content(size))
    theirs = content(size, seed=1)

    report = race(settle, proxy, bucket, command, moment, theirs).report(1)

    assert "writer" in report.target()["error"]["message"]
    assert bucket.get("key") == theirs
    assert bucket.uploads() == []


@both_sizes
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_rivals_same_bytes_are_success(settle, proxy, bucket, command, tmp_path, moment, size):
    write_file(tmp_path / "key", content(size))

    report = race(settle, proxy, bucket, command, moment, content(size)).report(0)

    assert report.target()["changed"] is (moment == "after")
    assert bucket.versions() == (2 if moment == "after" else 1)
    assert bucket.uploads() == []


def test_a_rival_after_a_lost_reply_is_not_overwritten(settle, proxy, bucket, command):
    bucket.put("key", b"old")
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    look = proxy.inject(faults.HOLD, "HeadObject", after=lost)

    run = settle.start(*command)
    look.wait_held()
    bucket.put("key", b"theirs")
    look.release()

    run.wait().expect(1)
    assert bucket.get("key") == b"theirs"


def test_a_listing_shows_a_rival_in_a_tree(settle, proxy, bucket, tmp_path):
    files = numbered_files(200)
    write_tree(tmp_path / "tree", files)
    contested = "0001/000150.bin"
    held = proxy.inject(faults.applied(faults.HOLD), "PutObject", contains=contested)

    run = settle.start("--output=json", "s3", "put", "tree", bucket.url(), "--recursive")
    held.wait_held()
    bucket.put(contested, bytes(len(files[contested])))
    held.release()

    report = run.wait().report(1)
    assert [target["id"] for target in report.targets() if target["status"] != "confirmed"] == [bucket.url(contested)]
    assert len(proxy.writes()) == len(files)


def test_of_parallel_jobs_with_no_overwrite_exactly_one_wins(settle, proxy, bucket, tmp_path):
    jobs = {f"job-{n}": content(1000, seed=n) for n in range(4)}
    write_tree(tmp_path, jobs)
    writes = proxy.inject(faults.HOLD, "PutObject")

    runs = {name: settle.start("s3", "put", name, bucket.url("key"), "--no-overwrite") for name in jobs}
    writes.wait_held(len(jobs))
    writes.release()

    codes = {name: run.wait().code for name, run in runs.items()}
    assert sorted(codes.values()) == [0, 1, 1, 1]
    assert bucket.get("key") == jobs[min(codes, key=codes.get)]
    assert bucket.versions() == 1


def test_a_storm_of_faults_makes_one_version_of_each_file(settle, proxy, bucket, tmp_path):
    files = numbered_files(150) | {"large": content(2 * PART + 1)}
    write_tree(tmp_path / "tree", files)
    storm = proxy.storm()

    settle.report("s3", "put", "tree", bucket.url(), "--recursive", SMALL_PARTS)

    assert sum(rule.hits for rule in storm) > 10
    assert bucket.contents() == files
    assert (bucket.versions(), bucket.stray_parts()) == (len(files), 0)
