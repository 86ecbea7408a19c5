"""`s3 put` deletes a key or a file only when it has seen that this is safe."""

import json

import pytest

from support import faults
from support.s3 import Bucket, write_tree

FILES = {"app.js": b"code", "index.html": b"page"}
SITE = ["site/app.js", "site/index.html"]
KEY = "0123456789abcdefghijklmnopqrstuv"


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", FILES)


@pytest.fixture
def mirror(bucket, site):
    for key in ("site/old", "site/older"):
        bucket.put(key, b"stale")
    return ("s3", "sync", site, bucket.url("site"), "--delete")


def test_only_keys_without_a_source_go_and_the_text_names_them(settle, proxy, bucket, mirror):
    spared = ["site-old/a", "site/a.log", "site/folder/"]
    for key in spared:
        bucket.put(key, b"")

    text = settle.run(*mirror, "--exclude=*.log").expect(0).stdout

    assert bucket.keys() == sorted(SITE + spared)
    assert bucket.url("site/older") in text and "2 deleted" in text
    assert len(proxy.calls("DeleteObjects")) == 1


def test_a_lost_reply_is_looked_into_and_not_sent_again(settle, proxy, bucket, mirror):
    proxy.inject(faults.LOST_REPLY, "DeleteObjects", times=1)

    report = settle.report(*mirror)

    assert report.target(bucket.url("site/old"))["changed"] is True
    assert (bucket.keys(), len(proxy.calls("DeleteObjects"))) == (SITE, 1)


def test_a_store_without_batches_gets_single_deletions(settle, proxy, bucket, mirror):
    proxy.inject(faults.error(400, "NotImplemented"), "DeleteObjects")

    settle.report(*mirror)

    assert bucket.keys() == SITE
    assert all("if-match" in call.headers for call in proxy.calls("DeleteObject"))


def test_a_failed_upload_holds_back_the_last_files_and_every_deletion(settle, bucket, site, mirror):
    (site / "video").symlink_to("not-mounted")

    settle.report(*mirror, "--last=*.html", code=1)

    assert bucket.keys() == ["site/app.js", "site/old", "site/older"]


@pytest.mark.parametrize(("flag", "code"), [("--exclude=*", "EmptySource"), ("--max-delete=1", "TooManyDeletions")])
def test_a_doubtful_mirror_writes_nothing(settle, proxy, mirror, flag, code):
    assert settle.report(*mirror, flag, code=1)["error"]["code"] == code
    assert proxy.writes() == []


def test_a_plan_keeps_what_is_new_or_rewritten(settle, bucket, mirror):
    plan = json.dumps(settle.report(*mirror, "--dry-run")).encode()
    for key in ("site/new", "site/older"):
        bucket.put(key, b"theirs")

    report = settle.report(*mirror, "--plan=-", stdin=plan)

    assert bucket.keys() == [*SITE, "site/new", "site/older"]
    assert [warning["code"] for warning in report.warnings()] == ["NotInPlan"] * 2


def test_the_text_of_a_move_counts_what_was_removed(settle, bucket, site):
    count = sum(path.is_file() for path in site.rglob("*"))

    text = settle.run("s3", "sync", site, bucket.url(), "--remove-source").expect(0).stdout

    assert text.count("source removed") == count
    assert f"{count} sources removed" in text


def test_a_finished_move_is_run_again_only_with_missing_ok(settle, bucket, site):
    move = ("s3", "put", site / "app.js", bucket.url(), "--remove-source")

    assert settle.report(*move).target()["evidence"]["source_removed"]

    assert (bucket.contents(), (site / "app.js").exists()) == ({"app.js": b"code"}, False)
    assert "--missing-ok" in settle.usage_error(*move)
    assert [warning["code"] for warning in settle.report(*move, "--missing-ok").warnings()] == ["SourceGone"]
    assert "does not exist" in settle.usage_error("s3", "put", "typo", bucket.url(), "--remove-source")


def test_the_last_matching_cache_header_wins(settle, bucket, mirror):
    settle.report(*mirror, "--cache-control-for=*=max-age=60", "--cache-control-for=*.html=no-cache")

    assert [bucket.head(key)["CacheControl"] for key in SITE] == ["max-age=60", "no-cache"]


def test_encryption_that_the_store_drops_is_a_failure(settle, proxy, bucket, site):
    proxy.inject(faults.request_headers(remove=["x-amz-server-side-encryption*"]), "PutObject")

    report = settle.report("s3", "put", site / "app.js", bucket.url(), "--sse=AES256", code=1)

    assert report.target()["error"]["code"] == "NotApplied"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--max-delete=1"], "--delete"),
        (["--delete", "--remove-source"], "--remove-source"),
        (["--cache-control-for=no-cache"], "GLOB=TEXT"),
        (["--sse-c"], "--sse-c-key"),
        ([f"--sse-c={KEY}"], "AES256"),
        (["--sse-c", f"--sse-c-key={KEY}x"], "32 bytes"),
        (["--sse-c", f"--sse-c-key={KEY}"], "https://"),
        (["--object-lock-mode=GOVERNANCE"], "--object-lock-retain-until-date"),
        (["--object-lock-mode=GOVERNANCE", "--object-lock-retain-until-date=2020-01-01T00:00:00Z"], "future"),
    ],
)
def test_bad_flags_are_named_before_any_call(settle, proxy, site, flags, cause):
    message = settle.usage_error("s3", "sync", site, "s3://bucket/", *flags)

    assert cause in message and KEY not in message
    assert proxy.calls() == []


@pytest.mark.parametrize(("flag", "action"), [("--delete", "s3:DeleteObject"), ("--object-lock", "Retention")])
def test_the_policy_has_the_new_actions_only_with_their_flag(settle, flag, action):
    assert action not in settle.run("iam-policy", "s3", "put").expect(0).stdout
    assert action in settle.run("iam-policy", "s3", "put", flag).expect(0).stdout


def test_an_exclusion_that_can_spare_nothing_is_refused(settle, proxy, mirror):
    assert 'write "old*"' in settle.usage_error(*mirror, "--exclude=/old*")
    assert proxy.calls() == []


def test_a_slash_after_a_link_does_not_move_what_it_leads_to(settle, bucket, site, tmp_path):
    (tmp_path / "current").symlink_to(site)

    settle.report("s3", "put", "current/", bucket.url("site/"), "--recursive", "--remove-source")

    assert sorted(path.name for path in site.iterdir()) == sorted(FILES)


def test_a_move_refuses_sources_that_overlap_or_would_replace_a_moved_one(settle, proxy, bucket, site):
    move = ("s3", "put", "--recursive", "--remove-source")

    assert "inside another" in settle.run(*move, site, site / "app.js", bucket.url("x/")).expect(2).stderr
    assert "moved there" in settle.run(*move, "gone/app.js", site / "app.js", bucket.url("x/")).expect(2).stderr
    assert proxy.calls() == []


def test_too_many_deletions_fail_no_upload(settle, mirror):
    assert set(settle.report(*mirror, "--max-delete=1", code=1).statuses().values()) == {"kept"}
