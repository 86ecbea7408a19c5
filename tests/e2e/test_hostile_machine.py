"""A full disk, a home that cannot be written, a damaged cache and lost output cost no work and cause no panic.

`Run.wait` fails on a panic. Nothing here relies on file modes, which do not bind root.
"""

import json
import os
import subprocess
from contextlib import contextmanager

import pytest

from support import faults
from support.emr import Clusters
from support.limits import capped
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.scenes import Ec2Launch, S3Put
from support.settle import Report
from support.waiting import wait_for


@contextmanager
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as stream:
        yield stream


def full_disk():
    return open("/dev/full", "wb")


@pytest.fixture
def large(settle, aws):
    """A bucket, the bytes of a file of two parts, and the arguments that upload it."""
    bucket, data = Bucket(aws), content(PART + 1)
    source = write_file(settle.folder / "large", data)
    return bucket, data, ("s3", "put", source, bucket.url("large"), SMALL_PARTS)


@pytest.mark.parametrize("scene_type", [S3Put, Ec2Launch])
def test_a_full_disk_takes_the_cache_and_the_log_but_not_the_job(scene_type, settle, emulator):
    scene = scene_type(emulator, settle)

    with full_disk() as log:
        run = settle.start(
            "--output=json", *scene.arguments, stdout=subprocess.PIPE, stderr=log, preexec_fn=capped(fsize=0)
        )
    stdout, _ = run.process.communicate()

    run.wait().expect(0)
    scene.check_finished(Report(json.loads(stdout)))


@pytest.mark.parametrize("home", ["a file", "missing", "unset"])
def test_a_large_upload_needs_no_home(home, large, settle):
    bucket, data, upload = large
    paths = {"a file": str(write_file(settle.folder / "home", b"")), "missing": "/proc/nobody", "unset": None}
    # With no HOME, the account's real home would be looked up.
    elsewhere = {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull, "TMPDIR": "/proc/nobody"}
    if home == "unset":
        elsewhere["XDG_CACHE_HOME"] = "/proc/nobody"

    settle.report(*upload, env={"HOME": paths[home], **elsewhere})

    assert bucket.get("large") == data
    assert (bucket.versions(), bucket.uploads()) == (1, [])


def cut_off(record):
    record.write_bytes(record.read_bytes()[: record.stat().st_size // 2])


def noise(record):
    record.write_bytes(content(4096))


def endless(record):
    record.unlink()
    record.symlink_to("/dev/zero")


def a_folder(record):
    record.unlink()
    record.mkdir()


@pytest.mark.parametrize("damage", [cut_off, noise, endless, a_folder])
def test_a_damaged_resume_record_is_only_a_lost_shortcut(damage, large, settle, proxy):
    bucket, data, upload = large
    held = proxy.inject(faults.HOLD, "UploadPart", contains="partNumber=2")
    run = settle.start(*upload)
    held.wait_held()
    records = wait_for(lambda: [path for path in settle.home.rglob("*") if path.is_file()], "the resume record")
    run.stop()
    proxy.heal()
    for record in records:
        damage(record)

    settle.run(*upload, preexec_fn=capped(data=2 << 30, cpu=20)).expect(0)

    assert bucket.get("large") == data
    assert bucket.versions() == 1


def test_a_tree_is_uploaded_with_few_file_descriptors(settle, aws):
    bucket, files = Bucket(aws), numbered_files(60)
    tree = write_tree(settle.folder / "tree", files)

    settle.run("s3", "put", tree, bucket.url(), "--recursive", preexec_fn=capped(nofile=40)).expect(0)

    assert bucket.keys() == sorted(files)
    assert bucket.versions() == len(files)


@pytest.mark.parametrize("output", ["text", "json", "jsonl"])
def test_a_closed_pipe_stops_no_work_and_hides_no_failure(output, settle, emulator):
    clusters = Clusters(emulator)
    cluster, protected = clusters.create(), clusters.create(protected=True)

    with closed_pipe() as pipe:
        settle.start("emr", "terminate", cluster, protected, "--output", output, stdout=pipe).wait().expect(1)
        assert clusters.state(cluster) == "TERMINATED"
        settle.start("emr", "terminate", cluster, "--output", output, stdout=pipe, stderr=pipe).wait().expect(0)


def test_a_report_that_a_full_disk_swallowed_is_not_exit_0(settle, emulator):
    clusters = Clusters(emulator)
    cluster = clusters.create()

    with full_disk() as report:
        result = settle.start("emr", "terminate", cluster, "--output=json", stdout=report).wait()

    assert "No space left" in result.expect(1).stderr
    assert clusters.state(cluster) == "TERMINATED"


def test_a_run_that_starts_with_no_standard_streams_writes_nothing_into_its_connections(settle, proxy, emulator):
    clusters = Clusters(emulator)
    cluster = clusters.create()

    settle.run("emr", "terminate", cluster, "--output=jsonl", preexec_fn=lambda: os.closerange(0, 3)).expect(0)

    assert clusters.state(cluster) == "TERMINATED"
    assert {call.status for call in proxy.calls()} == {200}
