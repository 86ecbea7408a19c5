"""`--report`, `--output markdown` and `settle show`."""

import json
import os
import re
import signal
import stat

import pytest

from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.restores import fill
from support.s3 import Bucket, write_file
from support.sealed import ACCOUNT

CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)")
MARKUP = "@team <img src=x> [a](b) `` *b* _c_ #12 :+1: www.example.com\n# title"


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "reports").mkdir()
    return tmp_path / "reports/run.json"


@pytest.fixture
def terminate(clusters):
    return ("emr", "terminate", clusters.create())


def test_the_file_replaces_an_earlier_one_with_what_stdout_gets(settle, terminate, saved):
    write_file(saved, b"x" * 10_000).chmod(0o600)

    report = settle.report(*terminate, UNKNOWN_CLUSTER, "--grace=0", "--report", saved, code=1)

    assert json.loads(saved.read_text()) == report
    assert (stat.S_IMODE(saved.stat().st_mode), list(saved.parent.iterdir())) == (0o600, [saved])


def test_a_run_without_credentials_leaves_no_earlier_success_in_the_file(settle, terminate, saved):
    settle.report(*terminate, "--report", saved)

    settle.run(*terminate, "--report", saved, env={"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}).expect(4)

    assert json.loads(saved.read_text())["status"] == "failed"


def test_a_hangup_while_the_input_is_read_writes_the_file(settle, saved, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    run = settle.start("s3", "rm", "s3://bucket/folder", "--recursive", "--plan=pipe", "--report", saved)

    # Opening a pipe returns once its reader has opened it too.
    with (tmp_path / "pipe").open("w"):
        run.stop(signal.SIGHUP).expect(129)

    assert json.loads(saved.read_text())["exit_code"] == 129


def test_a_file_that_cannot_be_written_in_the_end_is_no_success(settle, proxy, terminate, saved):
    write = proxy.inject(faults.HOLD, "TerminateJobFlows")
    run = settle.start(*terminate, "--report", saved)
    write.wait_held()

    saved.parent.rmdir()
    write.release()

    assert "--report could not be written" in run.wait().expect(1).stderr


@pytest.mark.parametrize("path", ["-", ".", "absent/", "absent/run.json"])
def test_a_path_that_is_no_file_is_refused_before_any_call(settle, proxy, terminate, path):
    assert "--report" in settle.usage_error(*terminate, "--report", path)
    assert proxy.calls() == []


def test_a_link_stays_and_its_file_gets_the_report(settle, terminate, saved, tmp_path):
    (tmp_path / "latest").symlink_to(saved)

    for _ in ("dangling", "leading to a file"):
        report = settle.report(*terminate, "--report=latest")
        assert ((tmp_path / "latest").is_symlink(), json.loads(saved.read_text())) == (True, report)


def test_a_pipe_and_a_log_behind_a_descriptor_are_written_into(settle, terminate, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    run = settle.start(*terminate, "--report=pipe")
    assert json.loads((tmp_path / "pipe").read_text())["status"] == "confirmed"
    run.wait().expect(0)

    with write_file(tmp_path / "log", b"earlier\n").open("ab") as log:
        settle.run(*terminate, f"--report=/dev/fd/{log.fileno()}", pass_fds=[log.fileno()]).expect(0)

    earlier, report = (tmp_path / "log").read_text().splitlines()
    assert (earlier, json.loads(report)["status"], (tmp_path / "pipe").is_fifo()) == ("earlier", "confirmed", True)


def test_a_download_to_stdout_has_its_report_in_the_file_alone(settle, bucket, saved):
    bucket.put("dump", b"data")

    assert settle.run("s3", "get", bucket.url("dump"), "-", "--report", saved).expect(0).stdout == "data"
    assert json.loads(saved.read_text())["targets"][0]["evidence"]["size"] == 4


def test_the_file_of_a_dry_run_is_a_plan(settle, bucket, saved):
    bucket.put("pr/page", b"page")
    rm = ("s3", "rm", bucket.url("pr"), "--recursive")

    page = settle.run(*rm, "--dry-run", "--output=markdown", "--report", saved).expect(0).stdout
    settle.report(*rm, "--plan", saved)

    assert ("Would change" in page, "Would go on billing" in page, bucket.keys()) == (True, True, [])


def test_names_and_the_messages_of_aws_make_no_markup(settle, proxy, clusters):
    cluster = clusters.create(name=MARKUP)
    plan = settle.run("emr", "terminate", cluster, "--dry-run", "--output=markdown").expect(0).stdout
    proxy.inject(faults.error(400, "ValidationException", MARKUP), "TerminateJobFlows")
    failure = settle.run("emr", "terminate", cluster, "--grace=0", "--output=markdown").expect(1).stdout

    for page in (plan, failure):
        lines = [re.sub(r"^### |^\*\*[\w ]+\*\*$", "", CODE_SPAN.sub("", line)) for line in page.splitlines()]
        assert "@team" in page
        assert not re.search(r"[@<\[`*_#]|:\+1:|www\.", "\n".join(lines)), page


def test_markdown_names_what_is_still_unconfirmed(settle, terminate):
    page = settle.run(*terminate, "--wait-only", "--timeout=0", "--output=markdown").expect(3).stdout

    assert ("unconfirmed" in page.splitlines()[0], terminate[-1] in page) == (True, True)


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_show_repeats_what_the_run_printed(settle, proxy, clusters, bucket, saved, tmp_path, output):
    fill(bucket, {"site/a": b"a", "site/b": b"b"})
    commands = [
        ("emr", "terminate", clusters.create(), "--dry-run"),
        ("emr", "terminate", clusters.create(), "--wait-only", "--timeout=0"),
        ("emr", "terminate", clusters.create(), clusters.create(protected=True)),
        ("s3", "get", bucket.url("site"), tmp_path / "site", "--recursive"),
        ("s3", "verify", tmp_path / "site", bucket.url("other")),
        ("s3", "rm", bucket.url("site"), "--recursive", "--yes"),
    ]

    for command in commands:
        printed = settle.run(*command, f"--output={output}", "--report", saved).stdout
        calls = len(proxy.calls())
        shown = settle.run("show", saved, f"--output={output}").expect(0).stdout
        assert set(printed.splitlines()) <= set(shown.splitlines()), f"{printed}\n{shown}"
        assert len(proxy.calls()) == calls


def test_a_long_report_crowds_out_neither_the_failure_nor_the_account_of_a_later_one(settle, terminate, tmp_path):
    plan = settle.report(*terminate, "--dry-run")
    plan["targets"] = [plan.target() | {"id": f"j-{n:013}X"} for n in range(3000)]
    failure = settle.report("emr", "terminate", UNKNOWN_CLUSTER, "--grace=0", code=1) | {"account": "999999999999"}
    files = [write_file(tmp_path / f"{n}.json", json.dumps(it).encode()) for n, it in enumerate([plan, failure])]

    page = settle.run("show", *files, "--output=markdown").expect(0).stdout

    assert len(page.encode()) < 60_000
    assert [text for text in (ACCOUNT, "999999999999", f"`{UNKNOWN_CLUSTER}`", "left out") if text not in page] == []


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda text: "", "is empty"),
        (lambda text: text[:-20], "is cut off"),
        (lambda text: text + text, "is not one report"),
        (lambda text: "{}", "is not one report"),
        (lambda text: text.replace('"schema":1', '"schema":2'), "later version"),
    ],
    ids=["empty", "cut", "two", "other JSON", "newer"],
)
def test_show_prints_nothing_if_one_file_cannot_be_read(settle, terminate, saved, tmp_path, spoil, reason):
    settle.report(*terminate, "--report", saved)
    (tmp_path / "bad.json").write_text(spoil(saved.read_text()))

    result = settle.run("show", saved, "bad.json").expect(2)

    assert (result.stdout, "bad.json" in result.stderr, reason in result.stderr) == ("", True, True), str(result)


def test_markdown_shows_whose_cluster_it_is_and_mentions_nobody(settle, clusters):
    cluster = clusters.create("etl", tags={"Owner": "@alice"})

    page = settle.run("emr", "terminate", "--match-name=etl", "--dry-run", "--output=markdown").expect(0).stdout

    assert f"`{cluster}` (owner `@alice`)" in page


@pytest.mark.parametrize(
    "command",
    [
        "emr terminate --dry-run --terraform-state=link",
        "emr terminate --dry-run --from-file=file://input",
        "eks teardown shop --plan=./input",
        "ec2 launch build --user-data=input",
        "s3 put . s3://bucket/site/ --recursive --exclude-from=input",
        "s3 put input s3://bucket/key",
        "s3 get s3://bucket/key out --sse-c --sse-c-key=fileb://input",
    ],
)
def test_the_report_replaces_no_input(settle, proxy, tmp_path, command):
    (tmp_path / "link").symlink_to(write_file(tmp_path / "input", b"the only copy"))

    result = settle.run(*command.split(), "--report", tmp_path / "input").expect(2)

    assert "--report would replace" in result.stderr
    assert ((tmp_path / "input").read_bytes(), proxy.calls()) == (b"the only copy", [])


def test_the_report_replaces_no_download(settle, bucket):
    bucket.put("dump", b"data")

    assert "--report would replace" in settle.run("s3", "get", bucket.url("dump"), "a", "--report=./a").expect(2).stderr


def test_a_pipe_that_nobody_reads_holds_back_neither_stdout_nor_the_end(settle, terminate, tmp_path):
    os.mkfifo(tmp_path / "pipe")

    result = settle.run(*terminate, "--report=pipe").expect(1)

    assert ("confirmed" in result.stdout, "nothing reads the pipe" in result.stderr) == (True, True)


def test_the_short_help_of_show_has_only_flags_that_it_uses(settle):
    assert set(re.findall(r"--[a-z-]+", settle.run("show", "-h").expect(0).stdout)) == {
        "--help",
        "--output",
        "--report",
    }
