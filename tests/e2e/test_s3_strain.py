"""`s3 put` with sources that change, writes that land late, keys that keep failing and a slow link."""

import json
import mmap
import os
import signal

import pytest

from support import faults
from support.s3 import MIB, PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.valve import Valve
from support.waiting import wait_for

SIZES = pytest.mark.parametrize("size", [1000, MIB, PART + 1000], ids=["small", "one piece", "in parts"])
COMMITS = ("PutObject", "CompleteMultipartUpload")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def put_while(change, settle, proxy, bucket):
    """Uploads `file`, and calls `change` while its only piece, or its second part, is held on the way."""
    is_whole = (settle.folder / "file").stat().st_size <= PART
    held = proxy.inject(faults.HOLD, "PutObject", "UploadPart", skip=int(not is_whole), times=1)
    run = settle.start("--output=json", "s3", "put", "file", bucket.url(), SMALL_PARTS, "--concurrency=1")
    held.wait_held()
    change()
    held.release()
    return run.wait()


@SIZES
@pytest.mark.parametrize("way", ["write", "mmap"])
def test_a_file_that_is_rewritten_with_its_old_time_fails(settle, proxy, bucket, tmp_path, size, way):
    path = write_file(tmp_path / "file", content(size))
    before = path.stat()

    def rewrite():
        with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
            (mapped if way == "mmap" else file).write(content(size, seed=1))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    report = put_while(rewrite, settle, proxy, bucket).report(1)

    assert report.target()["error"]["code"] == "SourceChanged"
    assert (bucket.contents(), bucket.uploads()) == ({} if size > PART else {"file": content(size)}, [])


def test_a_write_to_a_page_that_is_already_dirty_is_noticed_between_parts(settle, proxy, bucket, tmp_path):
    """Only the first write to a mapped page moves the file's times."""
    with write_file(tmp_path / "file", content(PART + 1000)).open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped[:3] = b"old"

        report = put_while(lambda: mapped.write(b"new"), settle, proxy, bucket).report(1)

    assert report.target()["error"]["code"] == "SourceChanged"
    assert (bucket.keys(), bucket.uploads()) == ([], [])


@SIZES
def test_a_new_mode_and_a_new_link_are_no_change(settle, proxy, bucket, tmp_path, size):
    path = write_file(tmp_path / "file", content(size))

    def touch():
        path.chmod(0o600)
        os.link(path, tmp_path / "backup")

    put_while(touch, settle, proxy, bucket).expect(0)

    assert (bucket.contents(), bucket.versions()) == ({"file": content(size)}, 1)


@pytest.mark.parametrize("size", [1000, PART + 1000], ids=["whole", "in parts"])
@pytest.mark.parametrize("old", [None, b"old"], ids=["a new key", "over an object"])
def test_a_write_that_lands_after_a_reruns_adds_no_version(settle, proxy, bucket, tmp_path, size, old):
    write_file(tmp_path / "file", content(size))
    if old:
        bucket.put("file", old)
    put = ("s3", "put", "file", bucket.url(), SMALL_PARTS)
    late = proxy.inject(faults.HOLD, *COMMITS, times=1)
    first = settle.start("--output=json", *put)
    late.wait_held()

    settle.report(*put, env={"HOME": str(tmp_path / "elsewhere")})
    late.release()

    assert first.wait().report().target()["changed"] is False
    assert proxy.calls(*COMMITS)[0].status == 412
    assert (bucket.get("file"), bucket.versions(), bucket.uploads()) == (content(size), 2 if old else 1, [])


@pytest.mark.parametrize("call", ["PutObject", "HeadObject"])
def test_more_failing_keys_than_places_do_not_starve_a_good_one(settle, proxy, bucket, tmp_path, call):
    files = {f"broken-{n}": b"%d" % n for n in range(6)} | {"fine": b"fine"}
    write_tree(tmp_path / "tree", files)
    outage = proxy.inject(faults.RESET, call, contains="broken-")
    run = settle.start("s3", "put", "tree", bucket.url(), "--recursive", "--concurrency=2")

    wait_for(lambda: "fine" in bucket.keys(), "the good key")  # noqa: SIM118
    outage.release()

    run.wait().expect(0)
    assert outage.hits >= 6
    assert (bucket.contents(), bucket.versions()) == (files, len(files))


@pytest.mark.parametrize("fault", [faults.RESET, faults.error(500, "InternalError")], ids=["reset", "500"])
def test_a_listing_that_keeps_failing_is_done_without(settle, proxy, bucket, tmp_path, fault):
    files = numbered_files(20)
    write_tree(tmp_path / "tree", files)
    outage = proxy.inject(fault, "ListObjectsV2")

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive")

    assert {target["evidence"]["level"] for target in report.targets()} == {"read-back"}
    assert (bucket.contents(), bucket.versions()) == (files, len(files))
    assert 0 < outage.hits < len(files)


def test_parts_that_stay_for_a_rerun_are_named_and_then_used(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "file", content(PART + 1))
    put = ("s3", "put", "file", bucket.url(), SMALL_PARTS, "--concurrency=1")
    silence = proxy.inject(faults.SILENCE, "UploadPart", contains="partNumber=2", times=1)
    run = settle.start("--output=json", *put)
    silence.wait()

    [warning] = run.stop(signal.SIGTERM).report(143).warnings()

    [upload] = bucket.uploads()
    assert (warning["code"], upload in warning["message"]) == ("PartsKept", True)
    assert settle.report(*put).warnings() == []
    assert [call.params["partNumber"] for call in proxy.calls("UploadPart")] == ["1", "2", "2"]
    assert (bucket.get("file"), bucket.uploads()) == (content(PART + 1), [])


def test_a_signal_before_an_uploads_id_arrives_is_owned_up_to(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "file", content(PART + 1))
    held = proxy.inject(faults.applied(faults.HOLD), "CreateMultipartUpload")
    run = settle.start("--output=json", "s3", "put", "file", bucket.url(), SMALL_PARTS)
    held.wait_held()

    report = run.stop(signal.SIGTERM).report(143)

    assert ([warning["code"] for warning in report.warnings()], len(bucket.uploads())) == (["UploadIdLost"], 1)


def test_progress_does_not_run_ahead_of_what_has_arrived(settle, proxy, bucket, tmp_path):
    files = numbered_files(4, size=2 * MIB)
    write_tree(tmp_path / "tree", files)
    buffered = len(files) * 64 * 1024  # More than the link acknowledges of each connection without passing it on.

    def progress():
        events = map(json.loads, run.stdout.split("\n")[:-1])
        return [event["bytes_done"] for event in events if event["type"] == "progress"]

    with Valve(proxy.endpoint) as link:
        run = settle.start(
            "--output=jsonl", "s3", "put", "tree", bucket.url(), "--recursive", "--endpoint-url", link.endpoint.url
        )
        for allowed in (MIB, 3 * MIB):
            link.allow(allowed)
            wait_for(lambda: max(progress(), default=0) >= allowed - buffered, "progress")  # noqa: B023
            assert max(progress()) <= link.passed + buffered
        link.allow(float("inf"))
        run.wait().expect(0)

    assert progress()[-1] == 8 * MIB
    assert (bucket.contents(), len(proxy.writes())) == (files, len(files))
