"""What `s3 put` makes of its sources and their names."""

import os

import pytest

from support import faults
from support.s3 import MIB, PART, SMALL_PARTS, Bucket, content, write_file, write_tree

PUT = ("s3", "put")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def codes(report):
    return [warning["code"] for warning in report.warnings()]


@pytest.mark.parametrize("size", [MIB, PART + 1])
def test_a_file_that_is_replaced_by_a_rename_has_changed(settle, proxy, bucket, tmp_path, size):
    write_file(tmp_path / "data", content(size))
    held = proxy.inject(faults.HOLD, "PutObject", "UploadPart", times=1)
    run = settle.start(*PUT, "data", bucket.url(), SMALL_PARTS, "--output=json")
    held.wait_held()

    os.replace(write_file(tmp_path / "newer", b"newer"), tmp_path / "data")
    held.release()

    assert run.wait().report(1).target()["error"]["code"] == "SourceChanged"


@pytest.mark.parametrize("root", ["site", "work/../site"])
def test_filters_match_letters_and_the_root_however_it_is_spelt(settle, bucket, tmp_path, root):
    write_tree(tmp_path, {"work/x": b"", "site/café.txt": b"", "site/secret.txt": b"", "site/index.html": b""})
    filters = ["--exclude=caf?.txt", f"--exclude={tmp_path}/{root}/secret*"]

    settle.report(*PUT, "work/../site", bucket.url(), "--recursive", *filters)

    assert bucket.keys() == ["index.html"]


def test_a_link_to_a_folder_above_the_source_is_a_loop(settle, bucket, tmp_path):
    write_tree(tmp_path / "project", {"site/index.html": b"", "private/key": b""})
    (tmp_path / "project/site/up").symlink_to("..")

    report = settle.report(*PUT, "project/site", bucket.url(), "--recursive")

    assert (bucket.keys(), codes(report)) == (["index.html"], ["SymlinkLoop"])


def test_a_folder_among_several_sources_draws_a_warning(settle, bucket, tmp_path):
    write_tree(tmp_path, {"css/a.css": b"", "index.html": b""})

    report = settle.report(*PUT, "css", "index.html", bucket.url(), "--recursive")

    assert (bucket.keys(), codes(report)) == (["a.css", "index.html"], ["FolderNameDropped"])


def test_a_packed_asset_has_its_inner_type_and_metadata_loses_its_quotes(settle, bucket, tmp_path):
    write_file(tmp_path / "a.css.gz", b"packed")

    settle.report(*PUT, "a.css.gz", bucket.url(), "--content-encoding=gzip", '--metadata=a="x,y=1",b=2')

    stored = bucket.head("a.css.gz")
    assert (stored["ContentType"], stored["Metadata"]) == ("text/css", {"a": "x,y=1", "b": "2"})
