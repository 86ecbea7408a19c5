"""Which files go to which keys: destinations, filters, links, odd names and files that cannot be sent."""

import ctypes
import os
import socket
from contextlib import chdir

import pytest

from support import faults
from support.minio_fixtures import *  # noqa: F403
from support.s3 import PART, SMALL_PARTS, content, numbered_files, write_file, write_tree

SITE = ["index.html", "app.js", "app.js.map", "img/logo.png", "img/raw/logo.psd", "logs/a.log", "logs/keep.log"]
ODD_NAMES = [
    "a space",
    " edges ",
    "a+plus",
    "100%",
    "%2F%20",
    "#hash?query&x=1",
    "caf\u00e9",
    "cafe\u0301",
    "日本語🙂",
    "<xml>&amp;'\"",
    "tab\tline\nreturn\r",
    "bell\x07escape\x1b[2Jdelete\x7f",
    "back\\slash",
    "-dash",
]
PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH = 24, 1, 2


def obey_permissions():
    """Root may read any file, unless it gives up these two capabilities."""
    if os.geteuid() == 0:
        for capability in (CAP_DAC_OVERRIDE, CAP_DAC_READ_SEARCH):
            assert ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0


def warning_text(report):
    return " ".join(warning["message"] for warning in report.warnings())


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", {name: name.encode() for name in SITE})


@pytest.mark.parametrize(
    ("sources", "destination", "keys"),
    [
        (["site/app.js"], "", ["app.js"]),
        (["site/app.js"], "/", ["app.js"]),
        (["site/app.js"], "/new", ["new"]),
        (["site/app.js"], "/new/", ["new/app.js"]),
        (["site/app.js", "site/img/logo.png"], "/new/", ["new/app.js", "new/logo.png"]),
        (["site/img", "-r"], "", ["logo.png", "raw/logo.psd"]),
        (["site/img", "-r"], "/new", ["new/logo.png", "new/raw/logo.psd"]),
        (["./site/logs/../img/", "-r"], "/new/", ["new/logo.png", "new/raw/logo.psd"]),
    ],
)
def test_destinations_follow_aws_s3_cp(settle, bucket, site, sources, destination, keys):
    report = settle.report("s3", "put", *sources, f"s3://{bucket.name}{destination}")

    assert bucket.keys() == keys
    assert sorted(target["id"] for target in report.targets()) == [bucket.url(key) for key in keys]


@pytest.mark.parametrize(
    ("filters", "left_out"),
    [
        (["--exclude=*.map"], ["app.js.map"]),
        (["--exclude=img/*"], ["img/logo.png", "img/raw/logo.psd"]),
        (["--exclude=img"], ["img/logo.png", "img/raw/logo.psd"]),
        (["--exclude=./logo.png"], []),
        (["--exclude=logs/?.log", "--exclude=*.ps[a-d]"], ["logs/a.log", "img/raw/logo.psd"]),
        (["--include=*"], []),
        (["--exclude=logs/*", "--include=*keep*"], ["logs/a.log"]),
        (["--exclude=*.log", "--include=*keep*", "--exclude=logs/*"], ["logs/a.log", "logs/keep.log"]),
        (["--exclude=*", "--include=*logo*", "--exclude=*.png"], [name for name in SITE if ".psd" not in name]),
    ],
)
def test_filters_follow_aws_s3_cp(settle, bucket, site, filters, left_out):
    settle.report("s3", "put", "site", bucket.url(), "--recursive", *filters)

    assert bucket.keys() == sorted(set(SITE) - set(left_out))


def test_a_filter_may_be_an_absolute_path(settle, bucket, site):
    settle.report("s3", "put", "site/logs", bucket.url(), "--recursive", "--exclude", f"{site}/logs/a.*")

    assert bucket.keys() == ["keep.log"]


def test_filters_apply_to_files_named_one_by_one(settle, bucket, site):
    settle.report("s3", "put", "site/app.js", "site/app.js.map", bucket.url(), "--exclude=*.map")

    assert bucket.keys() == ["app.js"]


def test_nothing_to_send_draws_a_warning(settle, proxy, bucket, site):
    report = settle.report("s3", "put", "site", bucket.url(), "--recursive", "--exclude=*")

    assert report.targets() == proxy.writes() == []
    assert report.warnings()


def test_hidden_and_empty_files_are_sent_and_secrets_only_if_allowed(settle, proxy, bucket, tmp_path):
    files = {".gitignore": b"*\n", ".git/config": b"c", ".env": b"A=1", ".well-known/id": b"i", "empty": b""}
    (write_tree(tmp_path / "tree", files) / "empty folder").mkdir()
    put = ("s3", "put", "tree", bucket.url(), "--recursive")

    assert "secrets: .env, .git. " in settle.usage_error(*put)
    assert proxy.calls() == []

    assert settle.report(*put, "--allow-secrets").warnings() == []
    assert bucket.contents() == files


@pytest.mark.parametrize(
    ("flags", "keys"),
    [([], ["file", "linked-file", "linked-folder/far"]), (["--no-follow-symlinks"], ["file"])],
)
def test_symlinks(settle, bucket, tmp_path, flags, keys):
    write_tree(tmp_path, {"tree/file": b"data", "outside/far": b"data"})
    (tmp_path / "tree/linked-file").symlink_to("../outside/far")
    (tmp_path / "tree/linked-folder").symlink_to("../outside")

    settle.report("s3", "put", "tree", bucket.url(), "--recursive", *flags)

    assert bucket.contents() == dict.fromkeys(keys, b"data")


def test_a_symlink_loop_is_named_and_walked_once(settle, bucket, tmp_path):
    write_file(tmp_path / "tree/deep/file", b"data")
    (tmp_path / "tree/deep/upwards").symlink_to("..")

    result = settle.run("s3", "put", "tree", bucket.url(), "--recursive")

    assert "upwards" in result.stdout + result.stderr
    assert bucket.keys() == ["deep/file"]


def test_pipes_sockets_and_devices_in_a_tree_are_skipped(settle, bucket, tmp_path):
    tree = write_tree(tmp_path / "tree", {"file": b"data"})
    os.mkfifo(tree / "a-pipe")
    (tree / "a-device").symlink_to("/dev/zero")
    with chdir(tree), socket.socket(socket.AF_UNIX) as server:
        server.bind("a-socket")

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive")

    assert bucket.keys() == ["file"]
    assert all(name in warning_text(report) for name in ("a-pipe", "a-socket", "a-device"))


def test_what_cannot_be_read_fails_alone_unless_it_is_excluded(settle, bucket, tmp_path):
    tree = write_tree(tmp_path / "tree", {"good": b"good", "bad-file": b"new", "bad-folder/inside": b"new"})
    write_file(tree / os.fsdecode(b"bad-name-\xff"), b"new")
    (tree / "bad-link").symlink_to("nowhere")
    (tree / "bad-file").chmod(0)
    (tree / "bad-folder").chmod(0)
    bucket.put("bad-file", b"old")
    command = ["--output=json", "s3", "put", "tree", bucket.url(), "--recursive"]

    whole = settle.run(*command, preexec_fn=obey_permissions).report(1)
    filtered = settle.run(*command, "--exclude=bad-*", preexec_fn=obey_permissions).report(0)
    (tree / "bad-folder").chmod(0o700)

    failures = {target["id"]: target["error"]["message"] for target in whole.targets() if target["error"]}
    for name, cause in [("file", "denied"), ("folder", "denied"), ("name", "UTF-8"), ("link", "bad-link")]:
        [message] = [message for url, message in failures.items() if url.startswith(bucket.url(f"bad-{name}"))]
        assert cause in message
    assert whole.target(bucket.url("good"))["status"] == filtered.target()["status"] == "confirmed"
    assert filtered.warnings() == []
    assert bucket.contents() == {"good": b"good", "bad-file": b"old"}


def test_a_key_that_grows_too_long_in_a_tree_is_named(settle, bucket, tmp_path):
    prefix = ("p" * 199 + "/") * 5
    write_tree(tmp_path / "tree", {"f" * 24: b"fits", "g" * 25: b"one byte over"})

    report = settle.report("s3", "put", "tree", bucket.url(prefix), "--recursive", code=1)

    assert "1,024" in report.target(bucket.url(prefix + "g" * 25))["error"]["message"]
    assert bucket.contents(prefix) == {"f" * 24: b"fits"}


@pytest.mark.parametrize("change", ["rewrite", "append", "truncate"])
def test_a_file_that_changes_while_it_is_sent_fails_alone(settle, proxy, bucket, tmp_path, change):
    tree = write_tree(tmp_path / "tree", {"busy": content(2 * PART + 1), "calm": b"calm"})
    bucket.put("busy", b"old")
    first_part = proxy.inject(faults.HOLD, "UploadPart", times=1)

    run = settle.start("--output=json", "s3", "put", "tree", bucket.url(), "-r", SMALL_PARTS, "--concurrency=1")
    first_part.wait_held()
    with (tree / "busy").open("ab" if change == "append" else "r+b") as file:
        file.truncate(PART) if change == "truncate" else file.write(b"changed")
    first_part.release()

    assert "changed" in run.wait().report(1).target(bucket.url("busy"))["error"]["message"]
    assert bucket.contents() == {"busy": b"old", "calm": b"calm"}
    assert bucket.uploads() == []


def test_odd_keys_are_stored_as_given_and_found_again_in_a_listing(settle, proxy, bucket, tmp_path):
    files = numbered_files(100) | {name: name.encode() for name in ODD_NAMES}
    write_tree(tmp_path / "tree", files)
    prefix = "a b+c%/"

    result = settle.run("s3", "put", "tree", bucket.url(prefix), "--recursive", "-v", "--timeout=60").expect(0)
    # Only the two spellings that a store may take for one key get a HEAD, and in the rerun a sample of four.
    twins = [f"{prefix}cafe\u0301", f"{prefix}caf\u00e9"]
    assert sorted(call.params["Key"] for call in proxy.calls("HeadObject")) == twins
    settle.report("s3", "put", "tree", bucket.url(prefix), "--recursive", "--timeout=60")

    assert bucket.contents(prefix) == files
    assert len(proxy.writes()) == len(files)
    assert len(proxy.calls("HeadObject")) == 2 * len(twins) + 4
    assert not set("\x07\x1b\x7f\r") & set(result.stdout + result.stderr)


@pytest.mark.parametrize("size", [10, PART + 1], ids=["whole", "in parts"])
def test_an_odd_key_given_in_the_url(settle, bucket, tmp_path, size):
    key, data = "/".join(ODD_NAMES), content(size)
    write_file(tmp_path / "file", data)

    report = settle.report("s3", "put", "file", bucket.url(key), SMALL_PARTS, "--timeout=60")

    assert report.target()["id"] == bucket.url(key)
    assert bucket.contents() == {key: data}


def test_a_name_that_starts_with_a_dash_follows_two_dashes(settle, bucket, tmp_path):
    write_file(tmp_path / "--force", b"data")

    settle.report("s3", "put", "--", "--force", bucket.url())

    assert bucket.contents() == {"--force": b"data"}
