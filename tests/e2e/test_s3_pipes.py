"""A pipe that breaks looks like one that ends, so it never replaces the only copy."""

import pytest

from support import faults
from support.s3 import PART, SMALL_PARTS, Bucket, content

SIZES = pytest.mark.parametrize("size", [1000, PART + 1000], ids=["whole", "in parts"])
READS = ("HeadObject", "GetObject", "ListObjectsV2", "GetBucketVersioning")


@pytest.fixture
def bucket(aws):
    bucket = Bucket(aws, versioned=False)
    bucket.put("dump", b"yesterday")
    return bucket


def pipe(settle, bucket, data, *flags, key="dump", code=0):
    return settle.report("s3", "put", "-", bucket.url(key), SMALL_PARTS, *flags, stdin=data, code=code)


def set_versioning(bucket, status):
    bucket.s3.put_bucket_versioning(Bucket=bucket.name, VersioningConfiguration={"Status": status})


@SIZES
def test_the_only_copy_is_replaced_by_force_alone(settle, bucket, size):
    [error] = pipe(settle, bucket, content(size), code=1).errors()

    assert error["code"] == "OnlyCopy" and "--exec" in error["hint"] and "--force" in error["hint"]
    assert (bucket.get("dump"), bucket.uploads()) == (b"yesterday", [])

    pipe(settle, bucket, content(size), "--force")
    assert bucket.get("dump") == content(size)
    assert pipe(settle, bucket, content(size)).target()["status"] == "confirmed"


def test_a_new_key_and_a_command_need_no_force(settle, proxy, bucket):
    pipe(settle, bucket, b"today", key="new")
    settle.report("s3", "put", bucket.url("dump"), "--exec", "--", "printf", "today")

    assert (bucket.contents(), proxy.calls("GetBucketVersioning")) == ({"dump": b"today", "new": b"today"}, [])


def test_content_that_stays_as_a_version_is_replaced(settle, bucket):
    set_versioning(bucket, "Enabled")

    pipe(settle, bucket, b"today")

    assert (bucket.get("dump"), bucket.versions()) == (b"today", 2)


def test_suspended_versioning_keeps_no_null_version(settle, bucket):
    set_versioning(bucket, "Suspended")

    assert pipe(settle, bucket, b"half", code=1).target()["error"]["code"] == "OnlyCopy"
    assert bucket.get("dump") == b"yesterday"


def test_a_version_id_will_do_where_versioning_may_not_be_read(settle, proxy, aws):
    versioned = Bucket(aws)
    versioned.put("dump", b"yesterday")
    denial = proxy.inject(faults.DENY, "GetBucketVersioning")

    pipe(settle, versioned, b"today")

    assert (denial.hits, versioned.get("dump"), versioned.versions()) == (1, b"today", 2)


@SIZES
def test_a_role_that_only_writes_spares_the_only_copy(settle, proxy, bucket, size):
    proxy.inject(faults.DENY, *READS)

    assert pipe(settle, bucket, content(size), code=1).target()["error"]["code"] == "OnlyCopy"
    pipe(settle, bucket, content(size), "--no-read-back", key="new")

    assert (bucket.contents(), bucket.uploads()) == ({"dump": b"yesterday", "new": content(size)}, [])
