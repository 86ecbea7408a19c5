"""Narrow roles, credentials that expire, other regions, and stores that know less than S3 does."""

import json

import pytest

from support import faults
from support.aws import Aws
from support.minio import Minio
from support.minio_fixtures import *  # noqa: F403
from support.proxy import Proxy
from support.s3 import PART, SMALL_PARTS, Bucket, content, numbered_files, write_file, write_tree
from support.waiting import wait_for

NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
LARGE = content(2 * PART + 1)
SMALL = {f"small/{name}": data for name, data in numbered_files(60).items()}
TREE = SMALL | {"large": LARGE}
EXPIRED = faults.error(400, "ExpiredToken", "The provided token has expired.")


@pytest.fixture
def put_file(bucket, tmp_path):
    write_file(tmp_path / "file", b"ours")
    return ["s3", "put", "file", bucket.url(), "--timeout=60"]


@pytest.fixture
def put_large(bucket, tmp_path):
    write_file(tmp_path / "large", LARGE)
    return ["s3", "put", "large", bucket.url(), SMALL_PARTS, "--timeout=60"]


@pytest.fixture
def put_tree(bucket, tmp_path):
    write_tree(tmp_path / "tree", TREE)
    return ["s3", "put", "tree", bucket.url(), "--recursive", SMALL_PARTS, "--timeout=60"]


def levels(report):
    return {target["evidence"]["level"] for target in report.targets()}


def test_a_role_that_only_writes_gets_a_receipt_and_a_warning(settle, minio, bucket, put_file, put_tree):
    writer = minio.role("s3:PutObject")

    for command in (put_file, put_tree):
        report = settle.report(*command, env=writer)
        assert levels(report) == {"receipt"}
        assert "s3:GetObject" in str(report.warnings())

    assert bucket.contents() == TREE | {"file": b"ours"}


def test_one_unreadable_key_does_not_excuse_the_rest_from_being_read(settle, proxy, bucket, tmp_path):
    write_tree(tmp_path / "tree", {"a": b"secret"} | {f"b{number}": b"open" for number in range(8)})
    proxy.inject(faults.DENY, "ListObjectsV2")
    proxy.inject(faults.DENY, "HeadObject", contains="/up/a")
    later = proxy.inject(faults.HOLD, "PutObject", contains="/up/b")
    run = settle.start("s3", "put", "tree", bucket.url("up/"), "--recursive", "--output=jsonl")

    wait_for(lambda: "ReadBackDenied" in run.stdout, "the first object to be given up on")
    later.release()

    targets = run.wait().expect(0).events[-1]["targets"]
    assert [target["evidence"]["level"] for target in targets] == ["receipt"] + ["read-back"] * 8


def test_a_role_that_only_writes_resends_after_a_lost_reply(settle, proxy, minio, bucket, put_file):
    lost = proxy.inject(faults.LOST_REPLY, "PutObject", times=1)

    report = settle.report(*put_file, env=minio.role("s3:PutObject"))

    assert (lost.hits, levels(report)) == (1, {"receipt"})
    assert bucket.get("file") == b"ours"


def test_a_role_that_only_writes_cannot_pass_no_overwrite(settle, minio, bucket, put_file):
    bucket.put("file", b"them")

    settle.report(*put_file, "--no-overwrite", env=minio.role("s3:PutObject"), code=1)

    assert bucket.get("file") == b"them"


def test_require_read_back_names_the_missing_action(settle, minio, put_file):
    report = settle.report(*put_file, "--require-read-back", env=minio.role("s3:PutObject"), code=4)

    assert "s3:GetObject" in report.errors()[0]["hint"]


def test_a_role_that_may_not_list_reads_back_by_head(settle, proxy, minio, bucket, put_tree):
    role = minio.role("s3:PutObject", "s3:GetObject")

    for _ in range(2):
        assert levels(settle.report(*put_tree, "--require-read-back", env=role)) == {"read-back"}

    assert bucket.versions() == len(TREE)


def test_a_403_for_a_key_that_is_absent_is_not_taken_for_a_role_that_only_writes(settle, proxy, bucket, put_file):
    # AWS answers so when the role lacks s3:ListBucket.
    proxy.inject(faults.DENY, "ListObjectsV2", "HeadBucket")
    absent = proxy.inject(faults.DENY, "HeadObject")
    write = proxy.inject(faults.HOLD, "PutObject")

    run = settle.start("--output=json", *put_file, "--require-read-back")
    write.wait_held()
    absent.release()
    write.release()

    assert levels(run.wait().report()) == {"read-back"}


def test_a_role_that_may_not_decrypt_reads_back_without_the_checksum(settle, proxy, put_file):
    denied = proxy.inject(faults.DENY, "HeadObject", header="x-amz-checksum-mode")

    assert levels(settle.report(*put_file)) == {"read-back"}
    assert denied.hits > 0


def test_a_role_that_may_not_write_is_told_the_action(settle, minio, bucket, put_file, put_large):
    reader = minio.role("s3:GetObject", "s3:ListBucket")

    for command in (put_file, put_large):
        assert "s3:PutObject" in settle.report(*command, env=reader, code=4).errors()[0]["hint"]

    assert bucket.keys() == []


def test_one_denied_key_does_not_stop_the_rest(settle, proxy, bucket, put_tree):
    denied = next(iter(TREE))
    proxy.inject(faults.DENY, "PutObject", contains=denied)

    report = settle.report(*put_tree, code=4)

    assert [target["id"] for target in report.targets() if target["error"]] == [bucket.url(denied)]
    assert bucket.keys() == sorted(set(TREE) - {denied})


def test_the_printed_policy_is_enough(settle, minio, bucket, put_tree):
    policy = json.loads(settle.run("iam-policy", "s3", "put").expect(0).stdout)
    actions = {action for statement in policy["Statement"] for action in statement["Action"]}
    # MinIO has no ACLs, and refuses a policy with an action that it does not know.
    known = [action for action in actions if action.startswith("s3:") and not action.endswith("Acl")]

    report = settle.report(*put_tree, "--require-read-back", "--tag=a=b", env=minio.role(*known))

    assert report.warnings() == []
    assert bucket.contents() == TREE


@pytest.mark.parametrize("variable", ["AWS_SECRET_ACCESS_KEY", "AWS_ACCESS_KEY_ID"])
def test_wrong_keys_are_exit_4_and_the_secret_is_not_printed(settle, bucket, put_file, variable):
    wrong = {variable: "WRONGWRONGWRONGWRONG"}

    result = settle.run(*put_file, "-v", env=wrong).expect(4)

    assert (settle.env | wrong)["AWS_SECRET_ACCESS_KEY"] not in result.stdout + result.stderr
    assert bucket.keys() == []


def save_in_profile(home, keys):
    lines = [f"{name.lower()} = {value}" for name, value in keys.items()]
    write_file(home / ".aws/credentials", "\n".join(["[default]", *lines]).encode())


def save_for_process(home, keys):
    names = {"AWS_ACCESS_KEY_ID": "AccessKeyId", "AWS_SECRET_ACCESS_KEY": "SecretAccessKey"}
    answer = {"Version": 1} | {names.get(name, "SessionToken"): value for name, value in keys.items()}
    write_file(home / "keys.json", json.dumps(answer).encode())
    write_file(home / ".aws/config", f"[default]\ncredential_process = cat {home}/keys.json\n".encode())


@pytest.mark.parametrize("save", [save_in_profile, save_for_process])
def test_credentials_that_expire_mid_upload_are_reloaded(settle, proxy, minio, bucket, put_large, save):
    old, new = minio.role("s3:*"), minio.role("s3:*")
    save(settle.home, old)
    first_part = proxy.inject(faults.applied(faults.HOLD), "UploadPart", times=1)

    run = settle.start(*put_large, "--concurrency=1", env=NO_KEYS)
    first_part.wait_held()
    save(settle.home, new)
    expired = proxy.inject(EXPIRED, header=f"authorization: {old['AWS_ACCESS_KEY_ID']}")
    first_part.release()

    run.wait().expect(0)
    signers = [call.access_key for call in proxy.calls("UploadPart") if call.applied]
    assert signers == [keys["AWS_ACCESS_KEY_ID"] for keys in (old, new, new)]
    assert expired.hits > 0
    assert bucket.get("large") == LARGE


def test_credentials_that_stay_expired_are_exit_4_and_a_rerun_resumes(settle, proxy, bucket, put_large):
    first_part = proxy.inject(faults.WATCH, "UploadPart")
    proxy.inject(EXPIRED, after=first_part)

    report = settle.report(*put_large, "--concurrency=1", code=4)
    proxy.heal()
    settle.report(*put_large)

    assert "expired" in report.errors()[0]["message"].lower()
    assert len([call for call in proxy.calls("UploadPart") if call.applied]) == 3
    assert bucket.get("large") == LARGE


def test_a_server_in_another_region_is_followed(settle, tmp_path, tmp_path_factory):
    write_tree(tmp_path / "tree", TREE)
    settings = {"MINIO_SITE_REGION": "eu-north-1"}
    with Minio(tmp_path_factory.mktemp("abroad"), settings=settings) as abroad, Proxy(abroad.endpoint) as proxy:
        bucket = Bucket(Aws(abroad.endpoint), region="eu-north-1")
        flags = ["--recursive", SMALL_PARTS, "--endpoint-url", proxy.endpoint.url, "--timeout=60"]

        reports = [settle.report("s3", "put", source, bucket.url(), *flags) for source in ("tree/large", "tree")]

        assert {target["region"] for report in reports for target in report.targets()} == {"eu-north-1"}
        assert bucket.contents() == TREE


@pytest.mark.parametrize(
    ("status", "code"),
    [(403, "SignatureDoesNotMatch"), (400, "InvalidArgument"), (400, "InvalidRequest"), (501, "NotImplemented")],
)
def test_a_store_that_refuses_checksums_gets_content_md5(settle, proxy, bucket, put_tree, status, code):
    headers = ["x-amz-checksum-crc64nvme", "x-amz-checksum-algorithm", "x-amz-sdk-checksum-algorithm"]
    refusals = [proxy.inject(faults.error(status, code), header=header) for header in headers]
    damage = proxy.inject(faults.FLIP_BYTE, "UploadPart", times=1)

    for _ in range(2):
        assert levels(settle.report(*put_tree)) == {"read-back"}

    assert sum(rule.hits for rule in refusals) > 0
    assert damage.hits == 1
    assert all("content-md5" in call.headers for call in proxy.calls("PutObject", "UploadPart") if call.applied)
    assert bucket.contents() == TREE
    # A multipart ETag is no MD5, so here only the small files can be recognised.
    assert bucket.versions("small/") == len(SMALL)


def test_a_store_that_refuses_every_checksum_header_even_on_head(settle, proxy, bucket, put_file):
    for header in ("x-amz-checksum-crc64nvme", "x-amz-checksum-mode"):
        proxy.inject(faults.error(400, "InvalidArgument"), header=header)

    assert levels(settle.report(*put_file)) == {"read-back"}
    assert bucket.get("file") == b"ours"


def test_a_store_that_echoes_no_checksum_is_judged_by_its_etags(settle, proxy, bucket, put_tree):
    proxy.inject(faults.reply_headers(remove=["x-amz-checksum-*"]))

    for _ in range(2):
        assert levels(settle.report(*put_tree)) == {"read-back"}

    assert bucket.contents() == TREE
    # A multipart ETag is no MD5, so here only the small files can be recognised.
    assert bucket.versions("small/") == len(SMALL)


@pytest.mark.parametrize(("status", "code"), [(501, "NotImplemented"), (400, "InvalidArgument")])
def test_a_store_that_refuses_conditions_gets_plain_writes(settle, proxy, bucket, put_tree, status, code):
    refusal = proxy.inject(faults.error(status, code), header="if-none-match")

    settle.report(*put_tree)

    assert refusal.hits > 0
    assert all("x-amz-checksum-crc64nvme" in call.headers for call in proxy.calls("PutObject") if call.applied)
    assert bucket.contents() == TREE
    assert bucket.uploads() == []


def test_no_overwrite_is_never_turned_into_a_plain_write(settle, proxy, bucket, put_file):
    proxy.inject(faults.error(501, "NotImplemented"), header="if-none-match")

    report = settle.report(*put_file, "--no-overwrite", code=1)

    assert "--no-overwrite" in str(report.errors())
    assert bucket.keys() == []


def test_a_refused_setting_fails_with_the_servers_reason(settle, bucket, put_file):
    report = settle.report(*put_file, "--storage-class=GLACIER", code=1)

    assert "storage class" in report.target()["error"]["message"].lower()
    assert bucket.keys() == []
