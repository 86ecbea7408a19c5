"""Downloads, comparisons and deletions in S3."""

import io
from pathlib import Path

import pytest

import settle_aws
from settle_aws import Failed, UsageError
from support.waiting import wait_for

SITE = {"site/index.html": b"home", "site/deep/app.log": b"log", "site/keep.log": b"kept", "site-old/a": b"old"}


@pytest.fixture
def site(aws, bucket):
    for key, content in SITE.items():
        aws.s3.put_object(Bucket=bucket, Key=key, Body=content)
    return f"s3://{bucket}/site"


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def keys(aws, bucket):
    return {entry["Key"] for entry in aws.s3.list_objects_v2(Bucket=bucket).get("Contents", [])}


def test_an_object_is_downloaded_under_any_name(package, site):
    for name in ("--force", Path("-")):
        [target] = package.s3_get(f"{site}/index.html", name, no_checksum_cache=True).targets

        assert Path(name).read_bytes() == Path(target.evidence["path"]).read_bytes() == b"home"
        assert (target.action, target.evidence["size"]) == ("get", 4)


def test_a_version_is_downloaded(aws, bucket):
    aws.s3.put_bucket_versioning(Bucket=bucket, VersioningConfiguration={"Status": "Enabled"})
    first, _ = (aws.s3.put_object(Bucket=bucket, Key="key", Body=body)["VersionId"] for body in (b"1", b"2"))

    settle_aws.s3_get(f"s3://{bucket}/key", "file", version_id=first)

    assert Path("file").read_bytes() == b"1"


def test_sync_downloads_and_include_wins_over_the_files_of_patterns(package, site):
    Path("logs").write_text("# logs\n*.log\n")
    Path("pages").write_text("*.html\n")

    package.s3_sync(site, "some", include="keep.log", exclude_from=["logs", Path("pages")], require_checksum=True)
    package.s3_get(site, "all", recursive=True)

    assert files("some") == {"keep.log": b"kept"}
    assert files("all") == {"index.html": b"home", "deep/app.log": b"log", "keep.log": b"kept"}


def test_an_upload_takes_a_file_of_patterns(aws, bucket):
    Path("tree").mkdir()
    for name in ("tree/a.txt", "tree/b.log", "-patterns"):
        Path(name).write_text("*.log")

    settle_aws.s3_sync("tree", f"s3://{bucket}/", exclude_from="-patterns", no_checksum_cache=True)

    assert keys(aws, bucket) == {"a.txt"}


def test_verify_raises_with_each_state(package, site):
    package.s3_sync(site, "copy")
    assert {target.state for target in package.s3_verify(Path("copy"), site, download=True).targets} == {"same"}
    Path("copy/index.html").write_bytes(b"HOME")
    Path("copy/keep.log").rename("copy/new")

    with pytest.raises(Failed) as raised:
        package.s3_verify("copy", site)

    states = {target.id.removeprefix(site): target.state for target in raised.value.report.targets}
    assert states == {"/deep/app.log": "same", "/index.html": "different", "/keep.log": "extra", "/new": "missing"}


def test_named_keys_go_unasked_and_a_folder_needs_consent(package, site, aws, bucket):
    package.s3_rm([f"{site}/index.html"], f"{site}/keep.log")
    with pytest.raises(UsageError, match="`yes=True`"):
        package.s3_rm(site, recursive=True)
    assert keys(aws, bucket) == {"site/deep/app.log", "site-old/a"}

    [folder] = package.s3_rm(site, recursive=True, yes=True).targets

    assert (folder.kind, folder.evidence["objects"], folder.evidence["bytes"]) == ("s3:prefix", 1, 3)
    assert keys(aws, bucket) == {"site-old/a"}


def test_a_report_serves_as_the_plan_of_a_deletion(site, aws, bucket):
    def plan_that_covers_the_keys():
        plan = settle_aws.s3_rm(site, recursive=True, exclude="*.log", dry_run=True)
        return plan if plan.targets[0].evidence["before"] > written else None

    newest = max(entry["LastModified"] for entry in aws.s3.list_objects_v2(Bucket=bucket)["Contents"])
    written = newest.strftime("%Y-%m-%dT%H:%M:%SZ")

    settle_aws.s3_rm(site, recursive=True, exclude="*.log", plan=wait_for(plan_that_covers_the_keys, "a later second"))

    assert keys(aws, bucket) == SITE.keys() - {"site/index.html"}


def test_a_bucket_goes_only_when_empty_or_forced(package, site, aws, bucket):
    with pytest.raises(Failed, match="`force=True`"):
        package.s3_rb(f"s3://{bucket}")
    assert keys(aws, bucket) == SITE.keys()

    package.s3_rb(f"s3://{bucket}", force=True, all_versions=True, yes=True)

    assert aws.s3.list_buckets()["Buckets"] == []


def test_wrong_arguments_are_refused_before_any_call(sealed, proxy):
    Path("tree").mkdir()
    cases = [
        (UsageError, settle_aws.s3_get, ["s3://bucket/key", "-"], {}),
        (UsageError, settle_aws.s3_get, ["s3://bucket/key", Path("/dev/stdout")], {}),
        (UsageError, settle_aws.s3_get, ["s3://bucket/key", "/proc/self/fd/1"], {}),
        (UsageError, settle_aws.s3_get, ["--recursive", "file"], {}),
        (TypeError, settle_aws.s3_get, ["s3://bucket/key", io.BytesIO()], {}),
        (UsageError, settle_aws.s3_sync, ["s3://bucket/site", "tree"], {"delete": True}),
        (UsageError, settle_aws.s3_sync, ["tree", "s3://bucket/site"], {"require_checksum": True}),
        (settle_aws.Failed, settle_aws.s3_sync, ["tree", "s3://bucket/"], {"delete": True, "allow_empty": True}),
        (UsageError, settle_aws.s3_verify, ["s3://bucket/key", "tree"], {}),
        (UsageError, settle_aws.s3_rm, [[]], {}),
        (UsageError, settle_aws.s3_rm, ["s3://bucket/"], {"recursive": True, "yes": True}),
        (UsageError, settle_aws.s3_rm, ["s3://bucket/a"], {"recursive": True, "yes": True, "exclude_from": "missing"}),
        (TypeError, settle_aws.s3_rm, [None], {}),
        (UsageError, settle_aws.s3_rb, ["s3://bucket/key"], {}),
    ]

    for kind, function, arguments, keywords in cases:
        with pytest.raises(kind):
            function(*arguments, **keywords)

    assert proxy.calls() == []
