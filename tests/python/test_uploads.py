"""The sources that `s3_put` takes, and that half of one is never committed."""

import asyncio
import gzip
import io
import os
import random
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest

import settle_aws
from settle_aws import aio
from support.sealed import ROOT

CONTENT = random.Random(0).randbytes(3 << 20)


def stored(aws, bucket):
    keys = [entry["Key"] for entry in aws.s3.list_objects_v2(Bucket=bucket).get("Contents", [])]
    return {key: aws.s3.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


def test_bytes_with_headers(aws, bucket):
    metadata, expires = {"note": 'a,b="c"'}, datetime(2030, 1, 31, 12, tzinfo=UTC)

    report = settle_aws.s3_put(
        f"s3://{bucket}/key", data=CONTENT, metadata=metadata, tag={"k": "v"}, expires=expires, sse=True
    )

    assert stored(aws, bucket) == {"key": CONTENT}
    assert report.targets[0].evidence["size"] == len(CONTENT)
    head = aws.s3.head_object(Bucket=bucket, Key="key")
    assert (head["Metadata"], head["Expires"], head["ServerSideEncryption"]) == (metadata, expires, "AES256")
    assert aws.s3.get_object_tagging(Bucket=bucket, Key="key")["TagSet"] == [{"Key": "k", "Value": "v"}]


def test_data_marks_its_end_and_so_replaces_the_only_copy(aws, bucket):
    aws.s3.put_object(Bucket=bucket, Key="key", Body=b"old")

    settle_aws.s3_put(f"s3://{bucket}/key", data=io.BytesIO(CONTENT * 2), part_size="5MiB")

    assert stored(aws, bucket) == {"key": CONTENT * 2}


def test_a_file_object_is_read_from_where_it_stands(aws, bucket):
    # Its fileno() leads to other bytes than its read() gives.
    Path("packed").write_bytes(gzip.compress(b"header\nbody"))

    with gzip.open("packed") as file:
        file.readline()
        settle_aws.s3_put("-", f"s3://{bucket}/key", data=file)

    assert stored(aws, bucket) == {"key": b"body"}


def test_a_file_object_is_whole_again_after_calls_that_did_not_upload_it(aws, bucket):
    file = io.BytesIO(b"skipped" + CONTENT)
    file.seek(len(b"skipped"))

    settle_aws.s3_put(f"s3://{bucket}/key", data=file, dry_run=True)
    with pytest.raises(settle_aws.Failed, match="NoSuchBucket"):
        settle_aws.s3_put("s3://missing/key", data=file, grace=0)
    settle_aws.s3_put(f"s3://{bucket}/key", data=file)

    assert stored(aws, bucket) == {"key": CONTENT}


def test_the_rest_of_a_stream_is_not_taken_for_the_whole(aws, bucket):
    class Stream(io.BytesIO):
        def seekable(self):
            return False

    stream = Stream(CONTENT)
    settle_aws.s3_put(f"s3://{bucket}/key", data=stream, dry_run=True)
    with pytest.raises(settle_aws.Failed, match="NoSuchBucket"):
        settle_aws.s3_put("s3://missing/key", data=stream, grace=0)

    with pytest.raises(settle_aws.UsageError, match="partly read"):
        settle_aws.s3_put(f"s3://{bucket}/key", data=stream, allow_empty=True)

    assert stored(aws, bucket) == {}


def test_empty_bytes_are_stored_and_an_empty_stream_must_be_allowed(aws, bucket):
    settle_aws.s3_put(f"s3://{bucket}/bytes", data=b"")
    with pytest.raises(settle_aws.Failed):
        settle_aws.s3_put(f"s3://{bucket}/key", data=io.BytesIO())
    settle_aws.s3_put(f"s3://{bucket}/allowed", data=io.BytesIO(), allow_empty=True)

    assert stored(aws, bucket) == {"allowed": b"", "bytes": b""}


def test_odd_names_stay_names(aws, bucket):
    names = ["--force", "$(touch x); é", "-"]
    for name in names:
        Path(name).write_text(name)

    settle_aws.s3_put(names[:2], Path("-"), f"s3://{bucket}/")

    assert stored(aws, bucket) == {name: name.encode() for name in names}


def test_include_takes_back_from_exclude(aws, bucket):
    Path("tree").mkdir()
    for name in ("a.txt", "b.log"):
        Path("tree", name).write_text("x")
    Path("tree/link.txt").symlink_to("a.txt")

    settle_aws.s3_put("tree", f"s3://{bucket}/", recursive=True, include=["*.txt"], exclude="*", follow_symlinks=False)

    assert list(stored(aws, bucket)) == ["a.txt"]


def test_sync_is_a_recursive_put(aws, bucket):
    Path("tree/deep").mkdir(parents=True)
    Path("tree/deep/new").write_text("new")
    aws.s3.put_object(Bucket=bucket, Key="old", Body=b"old")

    plan = asyncio.run(aio.s3_sync("tree", f"s3://{bucket}/", delete=True, dry_run=True))
    settle_aws.s3_sync("tree", f"s3://{bucket}/", delete=True, plan=plan)

    assert stored(aws, bucket) == {"deep/new": b"new"}


def test_exec_takes_its_words_as_they_are(aws, bucket):
    settle_aws.s3_put(f"s3://{bucket}/key", exec=["printf", "%s|", "--force", "$HOME", Path("a b")])

    assert stored(aws, bucket) == {"key": b"--force|$HOME|a b|"}


@pytest.mark.parametrize(
    ("ending", "raised"), [(ConnectionResetError("source"), ConnectionResetError), (None, TypeError)]
)
def test_a_source_that_breaks_commits_nothing(aws, bucket, ending, raised):
    class Breaking(io.BytesIO):
        def read(self, size):
            if chunk := super().read(size):
                return chunk
            if ending:
                raise ending
            return None  # What a non-blocking file gives when it has nothing yet.

    with pytest.raises(raised):
        settle_aws.s3_put(f"s3://{bucket}/key", data=Breaking(CONTENT))

    assert stored(aws, bucket) == {}


def test_a_refusal_is_reported_while_the_source_still_flows(bucket):
    with open("/dev/zero", "rb") as endless, pytest.raises(settle_aws.Failed, match="NoSuchBucket"):
        settle_aws.s3_put("s3://missing/key", data=endless, grace=0, part_size="5MiB")


def test_a_caller_that_is_killed_commits_nothing(aws, bucket):
    program = f"""
import functools, io, os, subprocess, settle_aws
subprocess.Popen = functools.partial(subprocess.Popen, close_fds=False)
class Dying(io.BytesIO):
    def read(self, size):
        return super().read(size) or os.kill(os.getpid(), 9)
settle_aws.s3_put("s3://{bucket}/key", data=Dying(bytes(1 << 20)))
"""
    # The binary inherits this pipe, whose end therefore shows that it has ended.
    watched, inherited = os.pipe()
    caller = subprocess.run(
        [sys.executable, "-c", program], env={**os.environ, "PYTHONPATH": ROOT / "python"}, pass_fds=[inherited]
    )
    os.close(inherited)
    with open(watched, "rb") as pipe:
        pipe.read()

    assert caller.returncode == -9
    assert stored(aws, bucket) == {}
