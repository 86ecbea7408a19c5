"""`emr terminate --from-file`: a list gives the same targets as a clean one, or a message with the cause."""

import subprocess

import pytest

from support.emr import cluster_arn
from support.waiting import wait_for

FROM_FILE = ("emr", "terminate", "--from-file")
A, B, SPARED = "j-2AXXXXXXGAPLF", "j-3BYYYYYYHBQMG", "j-4CZZZZZZICRNH"

SAME_AS_CLEAN = {
    "aws text": f"{A}\t{B}\n".encode(),
    "aws json": f'[\n    "{A}",\n    "{B}"\n]\n'.encode(),
    "aws table": f"---------\n|ListClusters|\n+-------+\n|  {A}  |\n|  {B}  |\n+-------+\n".encode(),
    "one line": f"'{A}', \"{B}\"; {A}".encode(),
    "notepad": f"\ufeff{A.lower()}\r\n\r\n{B} \r\n{A}".encode(),
    "powershell": f"{A}\r\n{B}\r\n".encode("utf-16"),
    "excel": f"Clusters à arrêter;;\r\n;;\r\nId;;\r\n{A};;\r\n{B};;\r\n".encode("cp1252"),
    "notes": f"Old clusters\n\n- {A}  # nightly\n# {SPARED} stays\n- \u201c{B}\u201d\u00a0\n".encode(),
    "arns": f"{cluster_arn(A)}\n{B}\n{A}\n".encode(),
}

REFUSED = {
    "error message": (b"An error occurred (ExpiredToken) when calling ListClusters\n", "no cluster id"),
    "typo": (f"{A}\nj\u2013{B[2:]}\n".encode(), "line 2"),
    "typo in windows-1252": (f"{A}\nj\u2013{B[2:]}\n".encode("cp1252"), "line 2"),
    "error in utf-16": ("Unable to locate credentials\r\n".encode("utf-16"), "no cluster id"),
    "table": (f"Id,Action\n{A},end\n{SPARED},keep\n".encode(), "--column"),
    "second section": (f"{A}\nThese stay:\n{SPARED}\n".encode(), "line 2"),
    "cut off": (f'["{A}", "{B[:8]}'.encode(), "cut off"),
    "spreadsheet": (b"PK\x03\x04\x14\x00\x06\x00", "not text"),
}


def planned_ids(settle, *arguments, stdin=b""):
    """The emulator does not have these clusters, so --missing-ok lets the report list them."""
    return list(settle.report(*FROM_FILE, *arguments, "--dry-run", "--missing-ok", stdin=stdin).statuses())


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_a_list_as_people_save_it(settle, tmp_path, form):
    (tmp_path / "ids").write_bytes(SAME_AS_CLEAN[form])

    assert planned_ids(settle, "ids") == [A, B]


@pytest.mark.parametrize("form", REFUSED)
def test_a_doubtful_list_is_refused_before_any_call(settle, proxy, form):
    content, cause = REFUSED[form]

    assert cause in settle.usage_error(*FROM_FILE, "-", stdin=content)
    assert proxy.calls() == []


def test_only_the_named_column_of_a_table_is_terminated(settle, clusters):
    old, new = clusters.create(), clusters.create()
    table = f'Migration, week 3\r\n\r\nName,Cluster ID,Replaced by\r\n"etl, nightly",{old},{new}\r\n,,\r\n'

    settle.report(*FROM_FILE, "-", "--column=cluster id", stdin=table.encode("utf-8-sig"))

    assert clusters.states() == {old: "TERMINATED", new: "WAITING"}


def test_ids_and_a_list_add_up(settle):
    assert planned_ids(settle, "-", A, stdin=f"{B}\n{A}\n".encode()) == [A, B]


@pytest.mark.parametrize("content", [b"", b"[]\n", b"# none today\n"])
def test_an_empty_list_is_success_with_a_warning(settle, proxy, content):
    report = settle.report(*FROM_FILE, "-", stdin=content)

    assert (report.targets(), [warning["code"] for warning in report.warnings()]) == ([], ["EmptyList"])
    assert proxy.calls() == []


def test_a_list_that_cannot_be_read_or_is_too_long(settle, proxy):
    assert "absent.txt cannot be read" in settle.usage_error(*FROM_FILE, "absent.txt")
    assert "16 MiB" in settle.usage_error(*FROM_FILE, "-", stdin=b"\n" * (16 * 2**20 + 1))
    assert "100,000" in settle.usage_error(*FROM_FILE, "-", stdin=b"".join(b"j-%d\n" % n for n in range(100_001)))
    assert proxy.calls() == []


def test_every_list_that_is_given_is_read(settle, tmp_path):
    (tmp_path / "first").write_text(A)

    assert planned_ids(settle, "first", "--from-file=-", stdin=B.encode()) == [A, B]


def test_the_deadline_also_ends_a_wait_for_the_list(settle, proxy):
    run = settle.start(*FROM_FILE, "-", "--timeout=1", "--output=json", stdin=subprocess.PIPE)

    assert wait_for(lambda: run.stdout.endswith("\n"), "the report")
    assert run.wait().report(3)["error"]["code"] == "DeadlineExceeded"
    assert proxy.calls() == []
