"""Mirrors, Object Lock and customer keys on a real server."""

from datetime import UTC, datetime

import boto3
import pytest

from support.certificates import Authority
from support.minio import Minio
from support.minio_fixtures import *  # noqa: F403
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.sealed import REGION

FILES = numbered_files(20) | {"large": content(PART + 1)}
UNTIL = datetime(datetime.now(UTC).year + 2, 1, 2, tzinfo=UTC)
LOCK = (
    "--object-lock-mode=GOVERNANCE",
    f"--object-lock-retain-until-date={UNTIL:%Y-%m-%dT%H:%M:%SZ}",
    "--object-lock-legal-hold-status=ON",
)


@pytest.fixture
def tree(tmp_path):
    return write_tree(tmp_path / "tree", FILES)


def test_stale_keys_go_in_batches_and_odd_names_alone(settle, proxy, bucket, tmp_path):
    for key in [*numbered_files(1001), "bell\x07", "pad ", "r&d <1>"]:
        bucket.put(key, b"stale")
    site = write_tree(tmp_path / "site", {"pad": b"new"})

    settle.report("s3", "sync", site, bucket.url(), "--delete", "--max-delete=1004")

    assert bucket.contents() == {"pad": b"new"}
    assert (len(proxy.calls("DeleteObjects")), len(proxy.calls("DeleteObject"))) == (2, 2)


def test_a_role_that_may_not_read_moves_nothing(settle, minio, bucket, tmp_path):
    file = write_file(tmp_path / "file", b"data")

    settle.report("s3", "put", file, bucket.url(), "--remove-source", env=minio.role("s3:PutObject"), code=4)

    assert file.exists()


def test_a_lock_is_applied_once(settle, aws, tree):
    bucket = Bucket(aws, create=False)
    bucket.s3.create_bucket(Bucket=bucket.name, ObjectLockEnabledForBucket=True)

    for _ in range(2):
        assert settle.report("s3", "sync", tree, bucket.url(), SMALL_PARTS, *LOCK).warnings() == []

    heads = [bucket.head(key) for key in FILES]
    assert {(head["ObjectLockRetainUntilDate"], head["ObjectLockLegalHoldStatus"]) for head in heads} == {(UNTIL, "ON")}
    assert bucket.versions() == len(FILES)


def test_a_bucket_without_object_lock_stores_nothing(settle, bucket, tree):
    settle.report("s3", "sync", tree, bucket.url(), *LOCK, code=1)

    assert bucket.keys() == []


def test_a_customer_key_encrypts_and_is_never_shown(settle, tree, tmp_path):
    authority, key = Authority(), "0123456789abcdefghijklmnopqrstuv"
    trust = authority.write_bundle(tmp_path / "ca.pem")
    with Minio(tmp_path / "minio", authority=authority) as server:
        endpoint = server.endpoint
        keys = {"aws_access_key_id": endpoint.access_key, "aws_secret_access_key": endpoint.secret_key}
        s3 = boto3.client("s3", REGION, endpoint_url=endpoint.url, verify=str(trust), **keys)
        s3.create_bucket(Bucket="secrets")
        reach = ("--endpoint-url", endpoint.url, "--ca-bundle", trust)
        command = ("s3", "sync", tree, "s3://secrets", SMALL_PARTS, *reach)
        secret = ("--sse-c", f"--sse-c-key=fileb://{write_file(tmp_path / 'key', key.encode())}")

        first = settle.run(*command, *secret, "--debug", "--verbose").expect(0)
        rerun = settle.report(*command, *secret)

        assert key not in first.stdout + first.stderr
        assert {target["changed"] for target in rerun.targets()} == {False}
        for name, data in FILES.items():
            found = s3.get_object(Bucket="secrets", Key=name, SSECustomerAlgorithm="AES256", SSECustomerKey=key)
            assert found["Body"].read() == data
