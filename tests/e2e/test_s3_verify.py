"""`s3 verify` is exit 0 only for what it has compared, and never calls a fault a difference."""

import pytest

from support import faults
from support.restores import by_key, files_in, fill, put_in_parts
from support.s3 import PART, Bucket, content, write_file, write_tree

TREE = {"index.html": b"a needle in a haystack", "img/logo": b"image", "empty": b"", "r&d/50% + \u00fc": b"odd"}
DAMAGE = faults.replace_text("needle", "noodle")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", TREE)


@pytest.fixture
def verify(bucket, site):
    fill(bucket, TREE, "site/")
    return ("s3", "verify", site, bucket.url("site"))


def differences(report, bucket):
    return {key: state for key, state in by_key(report, bucket, "state").items() if state != "same"}


@pytest.mark.parametrize("flags", [(), ("--download",), ("--ignore-etag",)], ids=str)
def test_a_storm_neither_makes_nor_hides_a_difference(settle, proxy, bucket, site, verify, flags):
    storm = proxy.storm(0.3)
    assert differences(settle.report(*verify, *flags), bucket) == {}

    write_file(site / "img/logo", b"imagE")

    assert differences(settle.report(*verify, *flags, code=1), bucket) == {"site/img/logo": "different"}
    assert (sum(rule.hits for rule in storm) > 0, proxy.writes()) == (True, [])
    assert files_in(site) == TREE | {"img/logo": b"imagE"}


def test_markers_neighbours_and_excluded_keys_are_no_extras(settle, bucket, site, verify):
    fill(bucket, {"site/": b"", "site/img/": b"", "site-old/a": b"a", "site": b"a", "site/run.log": b"a"})
    write_file(site / "local.log", b"a")

    assert differences(settle.report(*verify, "--exclude=*.log"), bucket) == {}
    assert differences(settle.report(*verify, code=1), bucket) == {"site/run.log": "extra", "site/local.log": "missing"}


def test_one_way_passes_over_extras_alone(settle, bucket, verify):
    bucket.put("site/extra", b"a")
    settle.report(*verify, "--one-way")

    bucket.delete("site/empty")

    assert differences(settle.report(*verify, "--one-way", code=1), bucket) == {"site/empty": "missing"}


def test_filters_that_leave_no_file_are_no_success(settle, verify):
    assert settle.report(*verify, "--exclude=*", "--one-way", code=1)["error"]["code"] == "EmptySource"


def test_a_link_that_leads_nowhere_is_no_success(settle, bucket, site, verify):
    (site / "empty").unlink()
    (site / "empty").symlink_to("nowhere")

    assert differences(settle.report(*verify, code=1), bucket).keys() == {"site/empty"}


def test_damage_on_the_way_is_no_difference(settle, proxy, verify):
    damage = proxy.inject(DAMAGE, "GetObject", contains="index.html", times=1)

    settle.report(*verify, "--download")

    assert damage.hits == 1


def test_only_a_download_finds_an_object_that_has_decayed(settle, proxy, bucket, verify):
    proxy.inject(DAMAGE, "GetObject")
    settle.report(*verify)

    assert differences(settle.report(*verify, "--download", code=1), bucket) == {"site/index.html": "different"}


def test_an_object_that_is_replaced_midway_is_compared_as_it_is_now(settle, proxy, bucket, verify):
    fetch = proxy.inject(faults.HOLD, "GetObject", contains="logo")
    run = settle.start("--output=json", *verify, "--download")
    fetch.wait_held()

    bucket.put("site/img/logo", b"imagE")
    fetch.release()

    assert differences(run.wait().report(1), bucket) == {"site/img/logo": "different"}


def test_one_changed_byte_is_found_in_parts_of_uneven_sizes(settle, bucket, tmp_path):
    data = content(PART + 1000)
    put_in_parts(bucket, "dump", [data[: PART + 7], data[PART + 7 :]])
    verify = ("s3", "verify", write_file(tmp_path / "dump", data), bucket.url("dump"))
    assert settle.report(*verify).target()["state"] == "same"

    write_file(tmp_path / "dump", data[:-1] + bytes([data[-1] ^ 1]))

    assert settle.report(*verify, code=1).target()["state"] == "different"


def test_a_denied_key_is_neither_same_nor_missing(settle, proxy, bucket, site, verify):
    proxy.inject(faults.DENY, "GetObject", "HeadObject", contains="logo")
    one_file = ("s3", "verify", site / "img/logo", bucket.url("site/img/logo"))

    assert differences(settle.report(*verify, "--download", code=4), bucket) == {"site/img/logo": None}
    assert settle.report(*one_file, code=4).target()["state"] is None


def test_a_denied_listing_is_no_success(settle, proxy, verify):
    proxy.inject(faults.DENY, "ListObjectsV2")

    assert "s3:ListBucket" in settle.report(*verify, code=4)["error"]["hint"]


def test_a_missing_bucket_is_named(settle, site):
    report = settle.report("s3", "verify", site, "s3://no-such-bucket/site", "--grace=0", code=1)

    assert report["error"]["code"] == "NoSuchBucket"
