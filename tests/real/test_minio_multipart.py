"""Large files: parts, limits, clean-up, and resuming from the cache."""

import json
import os
import signal

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import MIB, PART, SMALL_PARTS, Bucket, content, write_file
from support.waiting import wait_for

DATA = content(3 * PART + 1000)


@pytest.fixture
def command(bucket, tmp_path):
    write_file(tmp_path / "large", DATA)
    return ["s3", "put", "large", bucket.url(), SMALL_PARTS]


def parts_of(calls):
    return sorted(int(call.params["partNumber"]) for call in calls if call.action == "UploadPart")


def records(cache):
    return list(cache.glob("settle/uploads/*.json"))


def interrupt(settle, proxy, command, how=signal.SIGKILL, env=None):
    """Stops an upload when every part but the third has arrived, and gives the number of calls so far."""
    stuck = proxy.inject(faults.SILENCE, "UploadPart", contains="partNumber=3")
    run = settle.start("--output=json", *command, env=env)
    wait_for(lambda: stuck.hits and parts_of(c for c in proxy.calls() if c.applied) == [1, 2, 4], "three parts")
    result = run.stop(how)
    if how != signal.SIGKILL:
        assert result.report(128 + how).target()["status"] == "unconfirmed"
    stuck.release()
    return len(proxy.calls())


def test_parts_go_in_parallel_under_one_checksum(settle, proxy, bucket, command):
    parts = proxy.inject(faults.HOLD, "UploadPart")

    run = settle.start("--output=json", *command)
    parts.wait_held(4)
    parts.release()

    evidence, stored = run.wait().report().target()["evidence"], bucket.head("large")
    assert (stored["ChecksumType"], stored["ChecksumCRC64NVME"]) == ("FULL_OBJECT", evidence["checksum"])
    assert sorted(call.body_size for call in proxy.calls("UploadPart")) == [1000, PART, PART, PART]
    assert bucket.get("large") == DATA
    assert bucket.uploads() == records(settle.home / ".cache") == []


@pytest.mark.parametrize(("size", "parts"), [(16 * MIB, []), (16 * MIB + 1, [1, 2])])
def test_only_files_above_16_mib_go_in_parts(settle, proxy, bucket, tmp_path, size, parts):
    write_file(tmp_path / "file", content(size))

    settle.report("s3", "put", "file", bucket.url())

    assert parts_of(proxy.calls()) == parts
    assert bucket.get("file") == content(size)


def test_parts_grow_so_that_a_terabyte_fits_in_10000(settle, proxy, bucket, tmp_path):
    size = 2**40
    os.truncate(write_file(tmp_path / "sparse", b""), size)
    proxy.inject(faults.DENY, "UploadPart")

    settle.report("s3", "put", "sparse", bucket.url(), "--concurrency=1", code=4)

    assert size / 10_000 <= proxy.calls("UploadPart")[0].body_size < size / 5_000


def test_concurrency_limits_the_parts_in_flight(settle, proxy, bucket, command):
    delay = 0.3
    proxy.inject(faults.delay(delay), "UploadPart")

    settle.report(*command, "--concurrency=1")

    arrivals = [call.at for call in proxy.calls("UploadPart")]
    assert arrivals[-1] - arrivals[0] >= 3 * delay
    assert bucket.get("large") == DATA


def test_max_bandwidth_holds_for_all_parts_together(settle, bucket, command):
    report = settle.report(*command, "--max-bandwidth=5MiB/s")

    # Three seconds' worth, less a second that may go as a burst. A slow machine only takes longer.
    assert report["elapsed_s"] >= 2
    assert bucket.get("large") == DATA


def test_only_a_damaged_part_is_sent_again(settle, proxy, bucket, command):
    proxy.inject(faults.FLIP_BYTE, "UploadPart", contains="partNumber=2", times=1)

    settle.report(*command)

    assert parts_of(proxy.calls()) == [1, 2, 2, 3, 4]
    assert bucket.get("large") == DATA


@pytest.mark.parametrize(
    "fault",
    [
        faults.LOST_REPLY,
        faults.CUT_REPLY,
        faults.RESET,
        faults.error(200, "InternalError"),
        faults.reply(200, "   "),
        faults.error(409, "ConditionalRequestConflict"),
    ],
    ids=["lost", "cut", "reset", "error inside a 200", "blank 200", "conflict"],
)
def test_an_unclear_completion_ends_in_one_version(settle, proxy, bucket, command, fault):
    rule = proxy.inject(fault, "CompleteMultipartUpload", times=1)

    report = settle.report(*command, "--timeout=60")

    assert report.target()["changed"] is True
    assert rule.hits == bucket.versions() == 1
    assert bucket.get("large") == DATA
    assert bucket.uploads() == []


def test_no_such_upload_may_mean_that_it_is_complete(settle, proxy, bucket, command):
    proxy.inject(faults.applied(faults.error(404, "NoSuchUpload")), "CompleteMultipartUpload")

    settle.report(*command)

    assert len(proxy.calls("CreateMultipartUpload")) == bucket.versions() == 1


def test_an_upload_that_vanishes_is_started_anew(settle, proxy, bucket, command):
    held = proxy.inject(faults.HOLD, "UploadPart", contains="partNumber=2")

    run = settle.start(*command, "--concurrency=1")
    held.wait_held()
    bucket.s3.abort_multipart_upload(Bucket=bucket.name, Key="large", UploadId=bucket.uploads()[0])
    held.release()

    run.wait().expect(0)
    assert len(proxy.calls("CreateMultipartUpload")) == 2
    assert bucket.get("large") == DATA


def test_a_refused_upload_leaves_the_old_object_and_no_parts(settle, proxy, bucket, command):
    bucket.put("large", b"old")
    proxy.inject(faults.error(400, "EntityTooLarge"), "UploadPart", contains="partNumber=3")

    report = settle.report(*command, code=1)

    assert "EntityTooLarge" in str(report.target()["error"])
    assert bucket.get("large") == b"old"
    assert bucket.uploads() == records(settle.home / ".cache") == []


def test_another_persons_upload_is_neither_adopted_nor_aborted(settle, proxy, bucket, command):
    theirs = bucket.s3.create_multipart_upload(Bucket=bucket.name, Key="large")["UploadId"]
    lost = proxy.inject(faults.LOST_REPLY, "CreateMultipartUpload", times=1)

    settle.report(*command)

    assert lost.hits == 1
    assert theirs in bucket.uploads("large")
    assert all(call.params.get("uploadId") != theirs for call in proxy.calls())
    assert bucket.get("large") == DATA


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=lambda how: how.name)
def test_a_rerun_sends_only_the_missing_part(settle, proxy, bucket, command, how):
    before = interrupt(settle, proxy, command, how)
    assert (len(records(settle.home / ".cache")), bucket.stray_parts()) == (1, 3)

    settle.report(*command)

    assert parts_of(proxy.calls()[before:]) == [3]
    assert bucket.get("large") == DATA
    assert bucket.uploads() == records(settle.home / ".cache") == []


def test_the_record_is_versioned_private_and_under_xdg_cache_home(settle, proxy, command, tmp_path):
    interrupt(settle, proxy, command, env={"XDG_CACHE_HOME": str(tmp_path / "xdg")})

    [record] = records(tmp_path / "xdg")
    assert json.loads(record.read_text())["version"] == 1
    assert settle.env["AWS_SECRET_ACCESS_KEY"] not in record.read_text()
    assert record.stat().st_mode & record.parent.stat().st_mode & 0o022 == 0
    assert records(settle.home / ".cache") == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[: len(text) // 2],
        lambda text: b"\xff\x00" * 100,
        lambda text: b"[]",
        lambda text: json.dumps(json.loads(text) | {"version": 99}).encode(),
    ],
    ids=["cut off", "binary", "another shape", "a later version"],
)
def test_a_damaged_record_counts_as_absent(settle, proxy, bucket, command, damage):
    before = interrupt(settle, proxy, command)
    [record] = records(settle.home / ".cache")
    record.write_bytes(damage(record.read_bytes()))

    settle.report(*command)

    assert parts_of(proxy.calls()[before:]) == [1, 2, 3, 4]
    assert bucket.get("large") == DATA


def test_a_cache_that_cannot_be_written_does_not_stop_the_upload(settle, bucket, command):
    write_file(settle.home / ".cache", b"a file, not a folder")

    settle.report(*command)

    assert bucket.get("large") == DATA


def test_kept_parts_are_checked_by_content_and_not_by_time(settle, proxy, bucket, command, tmp_path):
    interrupt(settle, proxy, command)
    file, changed = tmp_path / "large", b"edit" + DATA[4:]
    times = file.stat()
    file.write_bytes(changed)
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))

    settle.report(*command)

    assert bucket.get("large") == changed
    assert bucket.uploads() == []


def test_a_rerun_with_other_headers_does_not_finish_the_old_upload(settle, proxy, bucket, command):
    interrupt(settle, proxy, [*command, "--cache-control=no-store"])

    settle.report(*command, "--cache-control=max-age=60", "--timeout=60")

    assert bucket.head("large")["CacheControl"] == "max-age=60"
    assert bucket.versions() == 1
    assert bucket.uploads() == []


def test_a_file_that_no_longer_needs_parts_leaves_none_behind(settle, proxy, bucket, command, tmp_path):
    interrupt(settle, proxy, command)
    write_file(tmp_path / "large", b"small now")

    settle.report(*command)

    assert bucket.get("large") == b"small now"
    assert bucket.uploads() == records(settle.home / ".cache") == []


def test_a_record_serves_only_its_own_bucket(settle, proxy, aws, bucket, command):
    interrupt(settle, proxy, command)
    other = Bucket(aws)

    settle.report("s3", "put", "large", other.url(), SMALL_PARTS)

    assert other.get("large") == DATA
    assert len(bucket.uploads()) == len(records(settle.home / ".cache")) == 1


def test_a_record_of_an_upload_that_expired_is_dropped(settle, proxy, bucket, command):
    interrupt(settle, proxy, command)
    bucket.s3.abort_multipart_upload(Bucket=bucket.name, Key="large", UploadId=bucket.uploads()[0])

    settle.report(*command)

    assert bucket.get("large") == DATA
    assert records(settle.home / ".cache") == []


def test_a_role_that_may_not_list_parts_still_finishes(settle, proxy, bucket, command):
    interrupt(settle, proxy, command)
    proxy.inject(faults.DENY, "ListParts")

    settle.report(*command)

    assert bucket.get("large") == DATA
    assert bucket.uploads() == []


def test_a_kill_just_after_the_completion_makes_no_second_version(settle, proxy, bucket, command):
    done = proxy.inject(faults.applied(faults.HOLD), "CompleteMultipartUpload")
    run = settle.start(*command)
    done.wait_held()
    run.stop()
    done.release()

    assert settle.report(*command).target()["changed"] is False
    assert bucket.versions() == 1
    assert records(settle.home / ".cache") == []
