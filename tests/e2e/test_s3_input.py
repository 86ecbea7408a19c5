"""`s3 put` refuses bad input before any write, and names the cause."""

import pytest

from support.s3 import write_tree

URL = "s3://bucket/key"

# The arguments, and what the message must hold.
REFUSALS = {
    "no destination": (["a.txt"], "s3://"),
    "no source": ([URL], "source"),
    "an https URL": (["a.txt", "https://bucket.example/key"], "s3://"),
    "one slash": (["a.txt", "s3:/bucket/key"], "s3://"),
    "no bucket": (["a.txt", "s3:///key"], "bucket"),
    "a space in the bucket": (["a.txt", "s3://my bucket/key"], "my bucket"),
    "a download": ([URL, "a.txt"], "s3://"),
    "a missing source": (["a.txt", "gone.txt", "s3://bucket/"], "gone.txt"),
    "a directory without --recursive": (["one", "s3://bucket/"], "--recursive"),
    "two files for one key": (["one/same.txt", "two/same.txt", "s3://bucket/"], "same.txt"),
    "two trees for one key": (["one", "two", "s3://bucket/", "--recursive"], "same.txt"),
    "a stream with no key": (["-", "s3://bucket/folder/"], "key"),
    "a key of 1,025 bytes": (["a.txt", "s3://bucket/" + "é" * 512 + "x"], "1,024"),
    "a key that is not UTF-8": (["a.txt", b"s3://bucket/\xff"], "UTF-8"),
    "a line break in a header": (["a.txt", URL, "--cache-control", "a\r\nX-Other: b"], "line break"),
    "a line break in metadata": (["a.txt", URL, "--metadata", "note=a\nb"], "line break"),
    "metadata that is no pair": (["a.txt", URL, "--metadata", "note"], "--metadata"),
    "eleven tags": (["a.txt", URL, *(f"--tag=t{n}=v" for n in range(11))], "tag"),
    "too small a part": (["a.txt", URL, "--part-size", "1MiB"], "5MiB"),
    "--exec with no command": ([URL, "--exec"], "command"),
    "--exec with a source": (["a.txt", URL, "--exec", "--", "true"], "--exec"),
    "opposite flags": (["a.txt", URL, "--force", "--no-overwrite"], "--no-overwrite"),
}


@pytest.mark.parametrize(("arguments", "cause"), REFUSALS.values(), ids=REFUSALS)
def test_bad_input_is_a_usage_error(settle, proxy, tmp_path, arguments, cause):
    write_tree(tmp_path, {"a.txt": b"a", "one/same.txt": b"1", "two/same.txt": b"2"})

    message = settle.usage_error("s3", "put", *arguments).split("Usage:")[0]

    assert cause.lower() in message.lower()
    assert proxy.writes() == []
