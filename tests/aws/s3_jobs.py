"""The jobs of the `s3` commands, each in buckets of its own."""

import os
import tempfile
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from pathlib import Path

from aws.account import Account, despite, refusal
from aws.scaffold import Scaffold

MIB = 1 << 20
# A bucket may answer 404 for 15 minutes after versioning is first turned on.
PUT = ["s3", "put", "--part-size=5MiB", "--require-read-back", "--stall-timeout=16m"]


@contextmanager
def tree(files: dict[str, bytes]) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        yield folder


def keys_of(account: Account, bucket: str, entries: str) -> list[str]:
    return sorted(account.find("s3", "list_object_versions", f"{entries}[].Key", Bucket=bucket))


def put_twice(account: Account, folder: str, bucket: str, *flags: str) -> None:
    first, again = (account.settle(*PUT, *flags, "--recursive", folder, f"s3://{bucket}/") for _ in range(2))
    assert "ProtectionNotShown" not in {warning["code"] for warning in first.warnings()}, first.warnings()
    assert not any(target["changed"] for target in again.targets()), "the rerun sent something"


def fetched(account: Account, url: str, *flags: str) -> bytes:
    with tree({}) as folder:
        report = account.settle("s3", "get", "--require-checksum", *flags, url, f"{folder}/file")
        assert report.target()["evidence"]["level"] == "checksum", report.target()
        return Path(folder, "file").read_bytes()


def remove_bucket(account: Account, bucket: str, *flags: str) -> None:
    account.settle("s3", "rb", f"s3://{bucket}", "--force", *flags, "--yes")
    assert refusal(partial(account.client("s3").head_bucket, Bucket=bucket)), "the bucket is still there"


def upload(account: Account, scaffold: Scaffold) -> None:
    client, bucket = account.client("s3"), scaffold.bucket("uploads")
    files = {"empty": b"", "a b+c é.txt": b"text", "parts.bin": os.urandom(6 * MIB)}
    stream = os.urandom(6 * MIB)
    with tree(files) as folder:
        put_twice(account, folder, bucket)
        account.settle(*PUT, "--no-overwrite", f"{folder}/empty", f"s3://{bucket}/parts.bin", code=1)
    account.settle(*PUT, "-", f"s3://{bucket}/stream.bin", stdin=stream)

    expected = files | {"stream.bin": stream}
    assert keys_of(account, bucket, "Versions") == sorted(expected), "each key should have one version"
    for key, content in expected.items():
        assert client.get_object(Bucket=bucket, Key=key)["Body"].read() == content, f"{key} has other bytes"
    assert not client.list_multipart_uploads(Bucket=bucket).get("Uploads"), "parts were left behind"

    with tree({}) as folder:
        account.settle("s3", "get", "--recursive", "--require-checksum", f"s3://{bucket}/", folder)
        assert {path.name: path.read_bytes() for path in Path(folder).iterdir()} == expected, "the restore differs"
        account.settle("s3", "verify", folder, f"s3://{bucket}/")
        Path(folder, "parts.bin").write_bytes(os.urandom(6 * MIB))
        account.settle("s3", "verify", folder, f"s3://{bucket}/", code=1)

    for _ in range(2):
        account.settle("s3", "rm", f"s3://{bucket}/a b+c é.txt")
    assert keys_of(account, bucket, "DeleteMarkers") == ["a b+c é.txt"], "the key should have one marker"

    # One call makes enough delete markers for a second page of versions.
    client.delete_objects(Bucket=bucket, Delete={"Objects": [{"Key": f"gone/{n}"} for n in range(1000)], "Quiet": True})
    assert len(keys_of(account, bucket, "DeleteMarkers")) > 1000, "the versions fit on one page"
    client.create_multipart_upload(Bucket=bucket, Key="a b+c é")
    remove_bucket(account, bucket, "--all-versions")


def download(account: Account, scaffold: Scaffold) -> None:
    """An object that boto3 wrote in uneven parts, whose composite checksum needs the size of each."""
    client, bucket = account.client("s3"), scaffold.bucket("downloads")
    named, url = {"Bucket": bucket, "Key": "parts.bin"}, f"s3://{bucket}/parts.bin"
    first = despite("NoSuchBucket", partial(client.put_object, **named, Body=b"first"), seconds=900)["VersionId"]
    parts, sent = [os.urandom(size * MIB) for size in (5, 7, 1)], []
    composite = {"ChecksumAlgorithm": "SHA256", "ChecksumType": "COMPOSITE"}
    named["UploadId"] = client.create_multipart_upload(**named, **composite)["UploadId"]
    for number, part in enumerate(parts, 1):
        checked = {"PartNumber": number, "ChecksumSHA256": b64encode(sha256(part).digest()).decode()}
        sent.append(checked | {"ETag": client.upload_part(**named, **checked, Body=part)["ETag"]})
    client.complete_multipart_upload(**named, MultipartUpload={"Parts": sent})

    assert fetched(account, url, "--part-size=5MiB") == b"".join(parts), "the ranges give other bytes"
    assert fetched(account, url, f"--version-id={first}") == b"first", "another version came"
    piped = account.run("s3", "get", "--part-size=5MiB", url, "-")
    assert (piped.returncode, piped.stdout == b"".join(parts)) == (0, True), "stdout has other bytes"


def unversioned(account: Account, scaffold: Scaffold) -> None:
    """Buckets in which a key's version is `null`."""
    client = account.client("s3")
    for purpose, versioning, flags in (("plain", None, []), ("suspended", "Suspended", ["--all-versions"])):
        bucket = scaffold.bucket(purpose, versioning)
        for key in ("named", "other"):
            despite("NoSuchBucket", partial(client.put_object, Bucket=bucket, Key=key, Body=b"text"), seconds=900)
        account.settle("s3", "rm", f"s3://{bucket}/named")
        assert account.find("s3", "list_objects_v2", "Contents[].Key", Bucket=bucket) == ["other"]
        account.settle("s3", "rb", f"s3://{bucket}", code=1)
        remove_bucket(account, bucket, *flags)


def mirror(account: Account, scaffold: Scaffold) -> None:
    client, bucket = account.client("s3"), scaffold.bucket("mirror")
    # XML must escape the second, and the third goes in a call of its own.
    stale, spared = ["site/old", "site/a+b &<é>", "site/ends in a space "], ["site-old/a", "site/rewritten"]

    def put(key: str, content: bytes) -> None:
        despite("NoSuchBucket", partial(client.put_object, Bucket=bucket, Key=key, Body=content), seconds=900)

    for key in stale + spared:
        put(key, b"stale")
    # settle's own conditions hold, so they cannot show that S3 judges them.
    wrong = {"Objects": [{"Key": stale[0], "ETag": f'"{"0" * 32}"'}], "Quiet": True}
    assert client.delete_objects(Bucket=bucket, Delete=wrong).get("Errors"), "S3 ignored a wrong ETag"

    with tree({"index.html": b"page"}) as folder:
        sync = [*PUT, "--recursive", "--delete", folder, f"s3://{bucket}/site/"]
        plan = account.settle(*sync, "--dry-run")
        put("site/rewritten", b"newer")
        for _ in range(2):
            warnings = account.apply(plan, *sync).warnings()
            assert [warning["code"] for warning in warnings] == ["NotInPlan"], warnings
    assert keys_of(account, bucket, "DeleteMarkers") == sorted(stale), "each stale key should have one marker"

    remove = ["s3", "rm", "--recursive", f"s3://{bucket}/site-old/"]
    plan = account.settle(*remove, "--dry-run")
    put("site-old/later", b"newer")
    codes = {error["code"] for error in account.apply(plan, *remove, code=1).errors()}
    left = account.find("s3", "list_objects_v2", "Contents[].Key", Bucket=bucket, Prefix="site-old/")
    assert (codes, left) == ({"NotInPlan"}, ["site-old/later"]), f"just the later key should stay: {codes}, {left}"


def customer_key(account: Account, scaffold: Scaffold) -> None:
    client, bucket = account.client("s3"), scaffold.bucket("sse-c")
    rule = {
        "ApplyServerSideEncryptionByDefault": {"SSEAlgorithm": "AES256"},
        "BlockedEncryptionTypes": {"EncryptionType": ["NONE"]},
    }
    client.put_bucket_encryption(Bucket=bucket, ServerSideEncryptionConfiguration={"Rules": [rule]})
    secret, files = os.urandom(32), {"small": b"text", "parts.bin": os.urandom(6 * MIB)}
    with_key = {"Bucket": bucket, "SSECustomerAlgorithm": "AES256", "SSECustomerKey": secret}
    despite("AccessDenied", lambda: client.put_object(Key="probe", **with_key))

    with tree(files) as folder, tree({"key": secret}) as keys:
        flags = ["--sse-c", f"--sse-c-key=fileb://{keys}/key"]
        put_twice(account, folder, bucket, *flags)
        restored = fetched(account, f"s3://{bucket}/parts.bin", *flags, "--part-size=5MiB")
        assert restored == files["parts.bin"], "the restore differs"

    for key, content in files.items():
        assert client.get_object(Key=key, **with_key)["Body"].read() == content, f"{key} has other bytes"
        assert refusal(partial(client.head_object, Bucket=bucket, Key=key)), f"{key} can be read without the key"


def lock(account: Account, scaffold: Scaffold) -> None:
    """Never in COMPLIANCE mode, which nobody could lift."""
    client, bucket = account.client("s3"), scaffold.bucket("lock", ObjectLockEnabledForBucket=True)
    files = {"small": b"text", "parts.bin": os.urandom(6 * MIB)}
    end = datetime.now(UTC).replace(microsecond=0) + timedelta(hours=1)
    flags = ["--object-lock-mode=GOVERNANCE", f"--object-lock-retain-until-date={end:%Y-%m-%dT%H:%M:%SZ}"]

    with tree(files) as folder:
        put_twice(account, folder, bucket, *flags, "--object-lock-legal-hold-status=ON")
    errors = account.settle("s3", "rm", f"s3://{bucket}/small", "--all-versions", "--yes", code=1).errors()
    assert {error["code"] for error in errors} == {"ObjectLocked"}, errors

    assert keys_of(account, bucket, "Versions") == sorted(files), "each key should have one version"
    for key in files:
        head = client.head_object(Bucket=bucket, Key=key)
        shown = [head.get(f"ObjectLock{field}") for field in ("Mode", "RetainUntilDate", "LegalHoldStatus")]
        assert shown == ["GOVERNANCE", end, "ON"], f"{key} has the lock {shown}"
