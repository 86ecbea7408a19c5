"""`s3 put` against the emulator. It checks no signatures, so the proxy can pose as other stores and regions.

tests/real/test_minio*.py has what needs a server that checks what it is sent.
"""

from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from support import faults
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.sealed import ACCOUNT


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


def test_a_file_is_read_back_and_a_rerun_sends_nothing(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "digits.txt", b"123456789")

    first = settle.report("s3", "put", "digits.txt", bucket.url()).target(bucket.url("digits.txt"))
    calls = [call.action for call in proxy.calls()]
    second = settle.report("s3", "put", "digits.txt", bucket.url()).target()

    stored = bucket.head("digits.txt")
    assert (first["kind"], first["status"], first["changed"]) == ("s3:object", "confirmed", True)
    assert first["evidence"] | {"etag": first["evidence"]["etag"].strip('"')} == {
        "level": "read-back",
        "size": 9,
        "checksum": "rosUhgp5mIg=",  # The check value of CRC-64/NVME, 0xAE8B14860A799888.
        "etag": stored["ETag"].strip('"'),
        "version_id": stored["VersionId"],
    }
    assert calls[-2:] == ["PutObject", "HeadObject"]
    assert (second["status"], second["changed"]) == ("confirmed", False)
    assert len(proxy.writes()) == bucket.versions() == 1


def test_a_tree_with_a_large_file_through_lost_replies(settle, proxy, bucket, tmp_path):
    files = numbered_files(5) | {"large.bin": content(PART + 1)}
    write_tree(tmp_path / "tree", files)
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", "CompleteMultipartUpload")

    settle.report("s3", "put", "tree", bucket.url("copy"), "--recursive", SMALL_PARTS)

    assert bucket.contents("copy/") == files
    assert lost.hits == bucket.versions() == len(files)
    assert bucket.uploads() == []


def test_a_lost_reply_to_create_leaves_an_upload_with_no_parts(settle, proxy, bucket, tmp_path):
    data = content(PART + 1)
    write_file(tmp_path / "large.bin", data)
    proxy.inject(faults.applied(faults.error(500, "InternalError")), "CreateMultipartUpload", times=1)

    report = settle.report("s3", "put", "large.bin", bucket.url(), SMALL_PARTS)

    assert [warning["code"] for warning in report.warnings()] == ["UploadIdLost"]
    assert bucket.contents() == {"large.bin": data}
    assert (len(bucket.uploads()), bucket.stray_parts()) == (1, 0)


def test_a_404_after_the_write_is_waited_out(settle, proxy, bucket):
    written = proxy.inject(faults.WATCH, "PutObject")
    lag = proxy.inject(faults.error(404, "NoSuchKey"), "HeadObject", after=written, times=2)

    settle.report("s3", "put", "-", bucket.url("key"), stdin=b"data")

    assert (lag.hits, written.hits) == (2, 1)
    assert bucket.get("key") == b"data"


def test_a_crashed_producer_leaves_the_old_object(settle, bucket):
    bucket.put("dump", b"old")

    report = settle.report("s3", "put", bucket.url("dump"), "--exec", "--", "sh", "-c", "echo half; exit 7", code=1)

    assert "7" in report.target()["error"]["message"]
    assert bucket.get("dump") == b"old"


@pytest.mark.parametrize("size", [10, PART + 1], ids=["whole", "in parts"])
def test_the_settings_that_only_aws_knows_are_sent(settle, proxy, bucket, tmp_path, size):
    write_file(tmp_path / "file", content(size))
    flags = ["--acl=public-read", "--storage-class=STANDARD_IA", "--website-redirect=/new", "--request-payer"]

    settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS, *flags, "--expected-bucket-owner", ACCOUNT)

    stored = bucket.head("file")
    grants = bucket.s3.get_object_acl(Bucket=bucket.name, Key="file")["Grants"]
    assert (stored["StorageClass"], stored["WebsiteRedirectLocation"]) == ("STANDARD_IA", "/new")
    assert any(grant["Grantee"].get("URI", "").endswith("AllUsers") for grant in grants)
    for call in proxy.calls("s3:*"):
        assert call.headers.get("x-amz-request-payer") == "requester", call.action
        assert call.headers.get("x-amz-expected-bucket-owner") == ACCOUNT, call.action


def test_dots_and_double_slashes_in_a_key_are_kept(settle, proxy, bucket):
    key = "a//b/./c/../d"

    settle.report("s3", "put", "-", bucket.url(key), stdin=b"data")

    assert {call.params["Key"] for call in proxy.calls("*Object")} == {key}
    assert bucket.keys() == [key]


@pytest.mark.parametrize(
    ("status", "code"),
    [(301, "PermanentRedirect"), (307, "TemporaryRedirect"), (400, "AuthorizationHeaderMalformed")],
)
def test_a_bucket_in_another_region_is_followed(settle, proxy, bucket, status, code):
    redirect = faults.error(status, code, headers={"x-amz-bucket-region": "eu-west-1"})
    wrong_region = proxy.inject(redirect, header="authorization: /us-east-1/")

    report = settle.report("s3", "put", "-", bucket.url("key"), "--timeout=60", stdin=b"data")

    assert wrong_region.hits > 0
    assert report.target()["region"] == "eu-west-1"
    assert bucket.get("key") == b"data"


def test_a_wrong_clock_is_corrected_from_the_servers(settle, proxy, bucket):
    now = datetime.now(UTC)
    server_time = now + timedelta(days=3)
    date = {"date": format_datetime(server_time, usegmt=True)}
    # Tomorrow too, in case the test runs over midnight.
    refusals = [
        proxy.inject(faults.error(403, "RequestTimeTooSkewed", headers=date), header=f"x-amz-date: {day:%Y%m%d}")
        for day in (now, now + timedelta(days=1))
    ]
    proxy.inject(faults.reply_headers(add=date))

    report = settle.report("s3", "put", "-", bucket.url("key"), "--timeout=60", stdin=b"data")

    signed = datetime.fromisoformat(proxy.writes()[-1].headers["x-amz-date"])
    assert sum(rule.hits for rule in refusals) > 0
    assert abs(signed - server_time) < timedelta(minutes=15)
    assert report.target()["evidence"]["level"] == "read-back"
    assert bucket.get("key") == b"data"


@pytest.mark.parametrize(("ending", "code"), [("printf tail", 0), ("exec >&-; sleep 0.5; exit 1", 1)])
def test_a_stream_loses_nothing_when_its_first_part_starts_over(settle, proxy, bucket, ending, code):
    # The producer is slower than the refusal, so a read of the second part would be under way.
    script = f"head -c {PART + 1000} /dev/zero; sleep 0.5; {ending}"
    refusal = proxy.inject(faults.error(400, "InvalidArgument", "unknown checksum"), "UploadPart", times=1)

    settle.report("s3", "put", bucket.url("dump"), SMALL_PARTS, "--exec", "--", "sh", "-c", script, code=code)

    assert refusal.hits == 1
    assert bucket.contents() == ({} if code else {"dump": bytes(PART + 1000) + b"tail"})


@pytest.mark.parametrize("size", [1000, PART + 1000], ids=["whole", "in parts"])
def test_damage_is_caught_where_a_store_ignores_checksums(settle, proxy, bucket, tmp_path, size):
    data = content(size)
    write_file(tmp_path / "file", data)
    proxy.inject(faults.request_headers(remove=["x-amz-checksum-*", "x-amz-sdk-checksum-*", "content-md5"]))
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]))
    damage = proxy.inject(faults.FLIP_BYTE, "PutObject", "UploadPart", times=1)

    settle.report("s3", "put", "file", bucket.url(), SMALL_PARTS, "--timeout=60")

    assert damage.hits == 1
    assert bucket.get("file") == data


def test_no_overwrite_holds_where_a_store_ignores_conditions(settle, proxy, bucket):
    bucket.put("key", b"theirs")
    proxy.inject(faults.request_headers(remove=["if-none-match", "if-match"]))

    settle.report("s3", "put", "-", bucket.url("key"), "--no-overwrite", stdin=b"ours", code=1)

    assert bucket.get("key") == b"theirs"


@pytest.mark.parametrize("call", ["UploadPart", "CompleteMultipartUpload"])
def test_a_store_that_calls_a_lost_upload_no_such_key_still_gets_every_part(settle, proxy, bucket, tmp_path, call):
    write_file(tmp_path / "file", content(2 * PART + 1))
    part_before = proxy.inject(
        faults.applied(faults.HOLD), "UploadPart", skip=0 if call == "UploadPart" else 2, times=1
    )
    run = settle.start("s3", "put", "file", bucket.url(), SMALL_PARTS, "--concurrency=1", "--no-read-back")
    part_before.wait_held()

    [upload] = bucket.uploads()
    bucket.s3.abort_multipart_upload(Bucket=bucket.name, Key="file", UploadId=upload)
    loss = proxy.inject(faults.error(404, "NoSuchKey"), call, contains=upload)
    part_before.release()

    run.wait().expect(0)
    # Complete is tried once more without its condition, which some stores refuse in the same words.
    assert (loss.hits, len(proxy.calls("CreateMultipartUpload"))) == (1 if call == "UploadPart" else 2, 2)
    assert (bucket.get("file"), bucket.uploads()) == (content(2 * PART + 1), [])


def test_no_overwrite_replaces_its_own_damaged_write(settle, proxy, bucket):
    proxy.inject(faults.request_headers(remove=["x-amz-checksum-*", "x-amz-sdk-checksum-*", "content-md5"]))
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]))
    damage = proxy.inject(faults.FLIP_BYTE, "PutObject", times=1)

    settle.report("s3", "put", "-", bucket.url("key"), "--no-overwrite", stdin=content(1000))

    assert (damage.hits, bucket.get("key")) == (1, content(1000))
    assert "if-match" in proxy.writes()[-1].headers


def test_a_file_that_changes_during_a_write_whose_reply_is_lost_fails(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "file", b"half")
    write = proxy.inject(faults.HOLD, "PutObject", times=1)
    proxy.inject(faults.LOST_REPLY, "PutObject", times=1)
    run = settle.start("--output=json", "s3", "put", "file", bucket.url())
    write.wait_held()

    write_file(tmp_path / "file", b"half and the rest")
    write.release()

    assert run.wait().report(1).target()["error"]["code"] == "SourceChanged"


def test_a_grant_to_another_account_is_not_private(settle, bucket):
    bucket.put("key", b"data", GrantRead=f'id="{"a" * 64}"')
    put = ("s3", "put", "-", bucket.url("key"))

    assert settle.report(*put, "--acl=private", stdin=b"data").target()["changed"] is True
    assert settle.report(*put, "--acl=private", stdin=b"data").target()["changed"] is False
    owners = settle.report(*put, "--acl=bucket-owner-full-control", stdin=b"data")
    assert (owners.target()["changed"], owners.warnings()) == (False, [])


def test_a_large_file_in_a_tree_is_counted_once(settle, bucket, tmp_path):
    files = numbered_files(16) | {"large": content(PART + 1)}
    write_tree(tmp_path / "tree", files)

    events = (
        settle.run("--output=jsonl", "s3", "put", "tree", "--recursive", bucket.url(), SMALL_PARTS).expect(0).events
    )

    assert [event for event in events if event["type"] == "progress"][-1]["bytes_done"] == sum(map(len, files.values()))


def test_a_key_that_keeps_failing_does_not_hold_up_the_next(settle, proxy, bucket, tmp_path):
    files = {"a-broken": b"1", "b-fine": b"2"}
    write_tree(tmp_path / "tree", files)
    outage = proxy.inject(faults.error(500, "InternalError"), "PutObject", contains="a-broken")
    fine = proxy.inject(faults.WATCH, "PutObject", contains="b-fine")

    run = settle.start("s3", "put", "tree", bucket.url(), "--recursive", "--concurrency=1")
    fine.wait()
    outage.release()

    run.wait().expect(0)
    assert bucket.contents() == files


def test_a_tag_that_another_service_adds_causes_no_second_version(settle, bucket):
    put = ("s3", "put", "-", bucket.url("key"), "--tag=team=data")
    settle.report(*put, stdin=b"data")
    tags = [{"Key": "team", "Value": "data"}, {"Key": "scanned", "Value": "clean"}]
    bucket.s3.put_object_tagging(Bucket=bucket.name, Key="key", Tagging={"TagSet": tags})

    assert (settle.report(*put, stdin=b"data").target()["changed"], bucket.versions()) == (False, 1)


def test_a_role_that_may_not_list_does_not_overwrite_a_rival(settle, proxy, bucket, tmp_path):
    write_file(tmp_path / "key", b"ours")
    proxy.inject(faults.DENY, "ListObjectsV2")
    absent = proxy.inject(faults.DENY, "HeadObject")
    held = proxy.inject(faults.HOLD, "PutObject", times=1)
    run = settle.start("s3", "put", "key", bucket.url(), "--output=json")
    held.wait_held()

    bucket.put("key", b"theirs")
    absent.release()
    held.release()

    assert (run.wait().report(1).target()["error"]["code"], bucket.get("key")) == ("AnotherWriter", b"theirs")


@pytest.mark.parametrize("flags", [[], ["--no-read-back"]])
def test_a_role_that_only_writes_tries_a_condition_on_its_first_object_alone(settle, proxy, bucket, tmp_path, flags):
    files = numbered_files(3)
    write_tree(tmp_path / "tree", files)
    for key in files:
        bucket.put(key, b"old")
    proxy.inject(faults.DENY, "ListObjectsV2", "HeadObject")

    report = settle.report("s3", "put", "tree", bucket.url(), "--recursive", "--concurrency=1", *flags)

    assert {target["evidence"]["level"] for target in report.targets()} == {"receipt"}
    assert (bucket.contents(), bucket.versions(), len(proxy.writes())) == (files, 6, 4)


def test_an_object_that_cannot_be_compared_is_sent_again_with_a_warning(settle, proxy, bucket):
    put = ("s3", "put", "-", bucket.url("key"), "--cache-control=no-cache")
    settle.report(*put, stdin=b"data")
    proxy.inject(faults.DENY, "HeadObject")

    warnings = settle.report(*put, stdin=b"data").warnings()

    assert [warning["code"] for warning in warnings] == ["SentAgain", "ProtectionNotShown"]


def test_a_long_stream_is_recognised_in_a_later_object_with_another_checksum(settle, proxy, bucket, tmp_path):
    data = content(PART + 1)
    with write_file(tmp_path / "data", data).open("rb") as stream:
        run = settle.start("s3", "put", "-", bucket.url("key"), SMALL_PARTS, "--wait-only", stdin=stream)
    proxy.wait_for_calls("HeadObject", 2)

    bucket.put("key", data, ChecksumAlgorithm="CRC32")

    run.wait().expect(0)
