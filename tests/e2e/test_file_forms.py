"""A file as people save it gives the same result as a clean one, or a message that names the cause."""

import base64
import gzip

import pytest

from support.s3 import MIB, Bucket, write_file, write_tree

A, B = "j-2AXXXXXXGAPLF", "j-3BYYYYYYHBQMG"
PLAN = ("emr", "terminate", "--dry-run", "--missing-ok")
LIST = (*PLAN, "--from-file=input")
TABLE = (*LIST, "--column=Id")
STATE = ("emr", "terminate", "--dry-run", "--terraform-state=input")
PUT = ("s3", "put", "input", "s3://bucket/key")
SCRIPT = b"#!/bin/sh\nid\n"
ARCHIVE = 'Content-Type: multipart/mixed; boundary="b"\n\n--b--\n'
ZIPPED = gzip.compress(SCRIPT, mtime=0)

LISTS = {
    "big-endian": (LIST, f"\ufeff{A}\r\n{B}".encode("utf-16-be")),
    "joined files": (LIST, f"\ufeff{A}\r\n\ufeff{B}\r\n\x1a".encode()),
    "windows-1252 table": (TABLE, f"Owner;Id\rZoë;{A}\rRenée;{B}\r".encode("cp1252")),
    "aligned markdown": (TABLE, f"| Id | Age |\n|:--|--:|\n| {A} | 1 |\n| {B} | 2 |\n".encode()),
}

REFUSED = {
    "keep in GBK": (LIST, f"{A} 保留\n{B}\n".encode("gbk"), "not all UTF-8"),
    "keep in windows-1251": (LIST, f"{A}\nоставить\n{B}\n".encode("cp1251"), "not all UTF-8"),  # noqa: RUF001
    "a first id with a dash": (LIST, f"j\u2013{A[2:]}\n{B}\n".encode("cp1252"), "line 1"),
    "quotes in windows-1252": (LIST, f"\u201c{A}\u201d\n".encode("cp1252"), "not all UTF-8"),
    "utf-16 with no mark": (LIST, f"{A}\r\n".encode("utf-16-le"), "byte order mark"),
    "an SQL comment": (LIST, f"{A}\n-- {B}\n".encode(), "line 2"),
    "an INI comment": (LIST, f"{A}\n; {B}\n".encode(), "line 2"),
    "a log line before records": (TABLE, f'Listing\n[{{"Id": "{A}"}}]'.encode(), "before JSON"),
    "a header in windows-1252": ((*PUT, "--content-disposition=file://input"), b"filename=\xe9", "not all UTF-8"),
    "a backend's settings": (STATE, b'{"version": 3, "backend": {"type": "s3"}}', "backend"),
    "terraform validate": (STATE, b'{"format_version": "1.0", "valid": true}', "not a Terraform state"),
}

USER_DATA = {
    "windows-1252 with CRLF": (b"#!/bin/sh\r\n# caf\xe9\r\n", b"#!/bin/sh\n# caf\xe9\n"),
    "base64 in utf-16": (base64.encodebytes(SCRIPT).decode().encode("utf-16"), SCRIPT),
    "an archive with a mark": (ARCHIVE.encode("utf-8-sig"), ARCHIVE.encode()),
    "base64 of gzip": (base64.b64encode(ZIPPED), ZIPPED),
}


@pytest.mark.parametrize("form", LISTS)
def test_a_list_gives_its_ids(settle, tmp_path, form):
    command, content = LISTS[form]
    write_file(tmp_path / "input", content)

    assert list(settle.report(*command).statuses()) == [A, B]


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_file_is_refused_before_any_call(settle, proxy, tmp_path, form):
    command, content, cause = REFUSED[form]
    write_file(tmp_path / "input", content)

    assert cause in settle.usage_error(*command)
    assert proxy.calls() == []


@pytest.mark.parametrize("form", USER_DATA)
def test_user_data_is_sent_as_it_was_meant(settle, network, tmp_path, form):
    saved, meant = USER_DATA[form]
    write_file(tmp_path / "input", saved)

    settle.report(*network.launch("build"), "--user-data=input")

    assert base64.b64decode(network.template_data()["UserData"]) == meant


@pytest.mark.parametrize(
    "content",
    ["*.log\r\ncafé\r\n".encode("utf-16"), "\ufeff*.log\n\ufeffcafé\n".encode(), "*.log\u00a0\rcafé ".encode()],
    ids=["utf-16", "joined files", "CR and spaces"],
)
def test_every_pattern_of_a_file_excludes(settle, aws, tmp_path, content):
    bucket = Bucket(aws)
    write_tree(tmp_path / "site", dict.fromkeys(["a.log", "café", "index.html"], b"x"))
    write_file(tmp_path / "input", content)

    settle.report("s3", "sync", "site", bucket.url("www"), "--exclude-from=input")

    assert list(bucket.contents("www/")) == ["index.html"]


def test_show_reads_a_report_after_blank_lines_and_names_events(settle):
    events = settle.run(*PLAN, A, "--output=jsonl").expect(0).stdout.encode()

    assert "--output jsonl" in settle.run("show", "-", stdin=events).expect(2).stderr
    assert A in settle.run("show", "-", stdin=b"\n" * 10_000 + events.splitlines()[-1]).expect(0).stdout


def test_a_large_config_file_is_refused(settle, tmp_path):
    write_file(tmp_path / "input", b"#" * (16 * MIB + 1))

    assert "16 MiB" in settle.usage_error(*PLAN, A, env={"AWS_CONFIG_FILE": "input"})
