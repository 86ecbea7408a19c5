"""`kill -9` at seeded moments of a move loses no file, and the same command then finishes it."""

import os
import random
import signal
import time

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import PART, SMALL_PARTS, content, numbered_files, write_tree
from support.waiting import PATIENCE, wait_for

FILES = {os.path.basename(name): data for name, data in numbered_files(40).items()} | {"large": content(PART + 1)}
# Calls that every move of FILES makes, and at least how often.
CALLS = {
    "PutObject": 40,
    "CreateMultipartUpload": 1,
    "UploadPart": 2,
    "CompleteMultipartUpload": 1,
    "read-back": 1,
}


@pytest.fixture
def outbox(tmp_path):
    return write_tree(tmp_path / "outbox", FILES)


@pytest.fixture(params=["tree", "named"])
def move(request, outbox, bucket):
    sources = [outbox, "--recursive"] if request.param == "tree" else [outbox / name for name in FILES]
    return "--output=json", "s3", "put", *sources, bucket.url(), "--remove-source", SMALL_PARTS


def assert_nothing_is_lost(outbox, bucket):
    """A file may be under another name for now."""
    local = {path.read_bytes() for path in outbox.rglob("*") if path.is_file()}
    stored = bucket.contents()
    assert [name for name, data in FILES.items() if data not in local and stored.get(name) != data] == []


def assert_all_is_moved(outbox, bucket):
    assert list(outbox.rglob("*")) == []
    assert [path.name for path in outbox.parent.iterdir()] == [outbox.name]
    assert bucket.keys() == sorted(FILES)
    assert_nothing_is_lost(outbox, bucket)
    assert bucket.versions() == len(FILES)


def kill_once_gone(run, outbox, count):
    """Polls without a pause, since a file's removal takes microseconds. Returns whether the run was unfinished."""
    deadline = time.monotonic() + PATIENCE
    while len(FILES.keys() - os.listdir(outbox)) < count and run.is_running and time.monotonic() < deadline:
        pass
    result = run.stop()
    assert result.code in (0, -signal.SIGKILL), str(result)
    return not result.stdout


@pytest.mark.parametrize("applied", [False, True], ids=["before", "after"])
@pytest.mark.parametrize("action", CALLS)
def test_a_move_that_is_killed_at_a_call(settle, proxy, bucket, outbox, move, action, applied, request):
    skip = random.Random(request.node.name).randrange(CALLS[action])
    hold = faults.applied(faults.HOLD) if applied else faults.HOLD
    if action == "read-back":
        first_write = proxy.inject(faults.WATCH, "PutObject")
        held = proxy.inject(hold, "HeadObject", "ListObjectsV2", after=first_write, times=1)
    else:
        held = proxy.inject(hold, action, skip=skip, times=1)
    run = settle.start(*move)
    wait_for(lambda: proxy.rule_counts(held)["held"] or not run.is_running, f"call {skip + 1} of {action}")

    run.stop().expect(-signal.SIGKILL)

    assert_nothing_is_lost(outbox, bucket)
    settle.run(*move).report()
    assert_all_is_moved(outbox, bucket)


@pytest.mark.parametrize("seed", range(8))
def test_a_move_that_is_killed_again_and_again_while_it_removes_files(settle, bucket, outbox, move, seed):
    for count in sorted(random.Random(seed).sample(range(1, len(FILES) - 5), 3)):
        unfinished = kill_once_gone(settle.start(*move), outbox, count)
        assert_nothing_is_lost(outbox, bucket)
        if not unfinished:
            break
    else:
        settle.run(*move).report()

    assert_all_is_moved(outbox, bucket)
