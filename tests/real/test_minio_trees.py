"""Many files: the count of requests, scarce descriptors, throttling, and what is printed."""

import re
import resource

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import MIB, PART, SMALL_PARTS, content, numbered_files, write_tree
from support.terminal import Terminal


def put_tree(bucket, tmp_path, files, prefix=""):
    return ["s3", "put", write_tree(tmp_path / "tree", files), bucket.url(prefix), "--recursive", SMALL_PARTS]


def test_a_tree_costs_a_request_a_file_and_its_rerun_a_few_pages(settle, proxy, bucket, tmp_path):
    files = numbered_files(1100)
    command = put_tree(bucket, tmp_path, files)

    first = settle.report(*command)
    assert first["requests"] == len(proxy.calls()) <= 1.05 * len(files)
    rerun = settle.report(*command)

    # A listing shows no headers, so four objects stand for the rest.
    assert (rerun["requests"], len(proxy.calls("HeadObject"))) == (2 + 4, 4)
    assert {target["evidence"]["level"] for target in first.targets() + rerun.targets()} == {"read-back"}
    assert {target["changed"] for target in rerun.targets()} == {False}
    assert bucket.keys() == sorted(files)


def test_a_small_upload_does_not_list_a_crowded_prefix(settle, proxy, minio, bucket, tmp_path):
    # The crowd lies between the first key of the upload and its last.
    crowd = write_tree(tmp_path / "crowd", numbered_files(3100, size=0))
    settle.run("s3", "put", crowd, bucket.url("logs/m"), "-r", "--endpoint-url", minio.endpoint.url).expect(0)
    files = {f"{letter}{n:02}": content(10, seed=n) for letter in "az" for n in range(20)}

    settle.report(*put_tree(bucket, tmp_path, files, "logs/"))

    # Reading all of it, before and after, would take eight pages.
    assert len(proxy.calls("List*")) <= 5
    assert {name: bucket.get(f"logs/{name}") for name in files} == files


def test_64_file_descriptors_are_enough(settle, proxy, bucket, tmp_path):
    files = numbered_files(400) | {f"large-{n}": content(2 * PART + 1, seed=n) for n in range(3)}
    files["/".join("d" * 100) + "/deep"] = b"deep"
    proxy.inject(faults.delay(0.1), "PutObject")

    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    settle.run(*put_tree(bucket, tmp_path, files), "--concurrency=256", preexec_fn=limit_descriptors).expect(0)

    assert bucket.contents() == files
    assert bucket.versions() == len(files)


def test_throttling_slows_the_whole_upload_down(settle, proxy, bucket, tmp_path):
    files = numbered_files(300)
    throttled = proxy.inject(faults.quota(burst=5, per_second=60), "PutObject")

    settle.report(*put_tree(bucket, tmp_path, files))

    assert throttled.hits < 2 * len(files)
    assert bucket.versions() == len(bucket.keys()) == len(files)


def test_a_rerun_after_a_kill_sends_only_the_rest(settle, proxy, bucket, tmp_path):
    files = numbered_files(200)
    command = put_tree(bucket, tmp_path, files)
    stuck = proxy.inject(faults.SILENCE, "PutObject", skip=100)
    run = settle.start(*command)
    stuck.wait()
    run.stop()
    stuck.release()

    report = settle.report(*command)

    assert {target["changed"] for target in report.targets()} == {True, False}
    assert bucket.contents() == files
    assert bucket.versions() == len(files)


def test_a_big_tree_prints_a_summary_and_its_failures(settle, proxy, bucket, tmp_path):
    files = numbered_files(300)
    refused = "0002/000222.bin"
    proxy.inject(faults.error(400, "EntityTooLarge"), "PutObject", contains=refused)

    result = settle.run(*put_tree(bucket, tmp_path, files)).expect(1)

    printed = result.stdout + result.stderr
    assert len(printed.splitlines()) < 25, printed
    assert "299" in result.stdout
    assert refused in printed


def test_progress_counts_bytes_and_files(settle, proxy, bucket, tmp_path):
    files = {"same": b"same", "new": b"new", "large": content(PART + 1)}
    bucket.put("same", b"same")

    events = settle.run("--output=jsonl", *put_tree(bucket, tmp_path, files)).expect(0).events

    last = [event for event in events if event["type"] == "progress"][-1]
    assert (last["sent"], last["skipped"], last["confirmed"], last["total"]) == (2, 1, 3, 3)
    assert last["bytes_done"] == last["bytes_total"] == sum(map(len, files.values()))


def test_a_terminal_shows_bytes_rate_time_left_and_counts(settle, proxy, bucket, tmp_path):
    bucket.put("same", b"same")
    command = put_tree(bucket, tmp_path, {"same": b"same", "new": b"new", "slow": content(MIB)})
    slow = proxy.inject(faults.HOLD, "PutObject", contains="slow")

    with Terminal(settle, *command) as terminal:
        terminal.wait_for("1 sent, 1 skipped, 2 of 3 confirmed")
        slow.release()
        terminal.wait().expect(0)

    assert re.search(r"/1\.00 MiB .*B/s .* left", terminal.raw)
    assert "left" not in terminal.text


@pytest.mark.parametrize("flag", ["--quiet", "--only-show-errors"])
def test_quiet_prints_only_failures(settle, proxy, bucket, tmp_path, flag):
    command = [*put_tree(bucket, tmp_path, {"good": b"good", "refused": b"refused"}), flag]
    refusal = proxy.inject(faults.error(400, "EntityTooLarge"), "PutObject", contains="refused")

    failed = settle.run(*command).expect(1)
    refusal.release()
    passed = settle.run(*command).expect(0)

    assert bucket.url("refused") in failed.stderr
    assert bucket.url("good") not in failed.stdout + failed.stderr
    assert passed.stdout == passed.stderr == ""


def test_no_progress_keeps_the_summary(settle, bucket, tmp_path):
    result = settle.run(*put_tree(bucket, tmp_path, {"file": b"data"}), "--no-progress").expect(0)

    assert bucket.url("file") in result.stdout
    assert result.stderr == ""
