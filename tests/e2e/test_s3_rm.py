"""`s3 rm` and `s3 rb` delete what was agreed to and nothing else, and succeed only once it is seen gone."""

import json
from xml.sax.saxutils import escape

import pytest

from support import faults
from support.restores import begin_upload, exists, failures, fill, markers, save_plan
from support.s3 import Bucket
from support.terminal import Terminal

FOLDER = {"pr-4/index.html": b"page", "pr-4/img/logo": b"image", "pr-4/run.log": b"log"}
NEIGHBOURS = {"pr-4": b"a key", "pr-42/index.html": b"another", "pr-4.zip": b"packed"}


@pytest.fixture
def bucket(aws):
    bucket = Bucket(aws, versioned=False)
    fill(bucket, FOLDER | NEIGHBOURS)
    return bucket


@pytest.fixture
def versioned(aws):
    """Each key has two versions."""
    bucket = Bucket(aws)
    fill(bucket, dict.fromkeys(FOLDER | NEIGHBOURS, b"older"))
    fill(bucket, FOLDER | NEIGHBOURS)
    return bucket


def rm(bucket, *flags):
    return ("s3", "rm", bucket.url("pr-4"), "--recursive", *flags)


def rb(bucket, *flags):
    return ("s3", "rb", bucket.url(), *flags)


def batch_reply(*errors):
    """Each error is a key, a code and a message. Nothing is deleted."""
    entry = "<Error><Key>{}</Key><Code>{}</Code><Message>{}</Message></Error>"
    return faults.reply(200, f"<DeleteResult>{''.join(entry.format(*map(escape, it)) for it in errors)}</DeleteResult>")


@pytest.mark.parametrize("seed", range(2))
def test_a_storm_leaves_one_marker_a_key_and_every_version(settle, proxy, versioned, seed):
    lost = proxy.inject(faults.LOST_REPLY, "DeleteObjects", times=1)
    proxy.storm(0.3, seed)

    target = settle.report(*rm(versioned, "--yes")).target()

    assert (markers(versioned), versioned.versions(), versioned.contents()) == (sorted(FOLDER), 12, NEIGHBOURS)
    assert (target["changed"], target["evidence"]["objects"], lost.hits) == (True, 3, 1)


@pytest.mark.parametrize("seed", range(2))
def test_all_versions_outlasts_a_storm_and_spares_the_neighbours(settle, proxy, versioned, seed):
    for key in ("pr-4/run.log", "pr-4.zip"):
        versioned.delete(key)
        begin_upload(versioned, key)
    lost = proxy.inject(faults.LOST_REPLY, "DeleteObjects", times=1)
    proxy.storm(0.3, seed)

    settle.report(*rm(versioned, "--yes", "--all-versions"))

    assert (versioned.versions("pr-4/"), versioned.versions(), markers(versioned)) == (0, 6, ["pr-4.zip"])
    assert (len(versioned.uploads()), len(versioned.uploads("pr-4.zip")), lost.hits) == (1, 1, 1)


def test_the_versions_of_a_named_key_go_without_those_that_start_like_it(settle, versioned):
    begin_upload(versioned, "pr-4.zip")

    settle.report("s3", "rm", versioned.url("pr-4"), "--all-versions")

    assert (versioned.versions(), markers(versioned), len(versioned.uploads())) == (10, [], 1)
    assert versioned.keys() == sorted((FOLDER | NEIGHBOURS).keys() - {"pr-4"})


def test_a_role_that_may_not_ask_about_versioning_still_removes_versions(settle, proxy, versioned):
    proxy.inject(faults.DENY, "GetBucketVersioning")

    settle.report(*rm(versioned, "--yes", "--all-versions"))

    assert (versioned.versions("pr-4/"), markers(versioned)) == (0, [])


def test_a_latest_version_stays_while_an_older_one_is_refused(settle, proxy, versioned):
    key = "pr-4/index.html"
    proxy.inject(
        batch_reply((key, "AccessDenied", "Access Denied because object protected by object lock.")), "Delete*"
    )

    report = settle.report("s3", "rm", versioned.url(key), "--all-versions", code=1)

    assert set(failures(report, versioned).values()) == {"ObjectLocked"}
    assert len(proxy.writes()) == 1
    assert not any("bypass" in header for header in proxy.writes()[0].headers)


def test_mfa_delete_is_named_before_any_write(settle, proxy, versioned):
    with_mfa = faults.replace_text("</Status>", "</Status><MfaDelete>Enabled</MfaDelete>")
    proxy.inject(with_mfa, "GetBucketVersioning")

    for command in (rm(versioned), rb(versioned, "--force")):
        assert settle.report(*command, "--all-versions", "--yes", code=1).target()["error"]["code"] == "MfaDelete"
    assert proxy.writes() == []


def test_an_accepted_deletion_is_no_proof(settle, proxy, bucket):
    ignored = proxy.inject(batch_reply(), "DeleteObjects")

    report = settle.report(*rm(bucket, "--yes", "--timeout=3s"), code=3)

    assert (report.target()["status"], ignored.hits) == ("unconfirmed", 1)


def test_a_denied_key_gets_a_row_and_the_others_go(settle, proxy, bucket):
    proxy.inject(faults.DENY, "DeleteObjects")
    proxy.inject(faults.DENY, "DeleteObject", contains="logo")

    report = settle.report(*rm(bucket, "--yes"), code=4)

    assert failures(report, bucket) == {"pr-4/": "AccessDenied", "pr-4/img/logo": "AccessDenied"}
    assert bucket.keys() == sorted([*NEIGHBOURS, "pr-4/img/logo"])


def test_keys_that_are_told_to_slow_down_are_sent_again(settle, proxy, bucket):
    slow = proxy.inject(batch_reply(*((key, "SlowDown", "Slow down.") for key in FOLDER)), "DeleteObjects", times=2)

    target = settle.report(*rm(bucket, "--yes", "--max-delete=3")).target()

    assert (bucket.contents(), target["evidence"]["objects"], slow.hits) == (NEIGHBOURS, 3, 2)


def test_a_key_that_may_not_be_read_is_not_called_absent(settle, proxy, bucket):
    proxy.inject(faults.DENY, "HeadObject", "ListObjectsV2")

    assert settle.report("s3", "rm", bucket.url("pr-4.zip"), code=4).target()["status"] == "failed"


def test_a_listing_that_ignores_the_prefix_widens_nothing(settle, proxy, bucket):
    stray = "<Contents><Key>pr-42/index.html</Key><Size>7</Size></Contents></ListBucketResult>"
    proxy.inject(faults.replace_text("</ListBucketResult>", stray), "ListObjectsV2")

    settle.report(*rm(bucket, "--yes"))

    assert bucket.contents() == NEIGHBOURS


def test_a_listing_that_cannot_go_on_is_no_empty_folder(settle, proxy, bucket):
    cut_short = faults.reply(200, "<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>")
    proxy.inject(cut_short, "ListObjectsV2")

    assert settle.report(*rm(bucket, "--yes"), code=1).target()["error"]["code"] == "NoContinuation"


@pytest.mark.parametrize("key", ["", "/", "pr-4//", "//pr-4", "pr-4/..", "./pr-4"])
def test_one_suspect_url_stops_all_before_any_call(settle, proxy, bucket, key):
    settle.usage_error("s3", "rm", bucket.url("pr-42"), bucket.url(key), "--recursive", "--yes")

    assert proxy.calls() == []


@pytest.mark.parametrize("flags", [(), ("--yes", "--include=*.log"), ("--yes", "--exclude-from=absent")], ids=str)
def test_no_answer_and_filters_that_would_take_everything_delete_nothing(settle, proxy, bucket, flags):
    settle.usage_error(*rm(bucket, *flags))

    assert proxy.writes() == []


def test_max_delete_counts_the_versions_of_all_folders_together(settle, proxy, versioned):
    both = ("s3", "rm", versioned.url("pr-4"), versioned.url("pr-42"), "-r", "--yes", "--all-versions")

    assert settle.report(*both, "--max-delete=7", code=1)["error"]["code"] == "TooManyDeletions"
    assert proxy.writes() == []
    settle.report(*both, "--max-delete=8")
    assert versioned.versions() == 4


def test_max_delete_also_bounds_what_is_written_during_the_run(settle, proxy, bucket):
    deletion = proxy.inject(faults.HOLD, "DeleteObjects")
    run = settle.start("--output=json", *rm(bucket, "--yes", "--max-delete=3"))
    deletion.wait_held()

    bucket.put("pr-4/late", b"late")
    deletion.release()

    assert run.wait().report(1).target()["error"]["code"] == "TooManyDeletions"
    assert bucket.keys("pr-4/") == ["pr-4/late"]


def test_a_plan_spares_what_is_written_or_rewritten_after_it(settle, bucket):
    plan, later = save_plan(settle, *rm(bucket)), {"pr-4/late": b"late", "pr-4/run.log": FOLDER["pr-4/run.log"]}
    fill(bucket, later)

    report = settle.report(*rm(bucket, "--plan", plan), code=1)

    assert failures(report, bucket) == dict.fromkeys(["pr-4/", *later], "NotInPlan")
    assert bucket.contents() == NEIGHBOURS | later


def test_a_plan_spares_a_later_version(settle, versioned):
    plan = save_plan(settle, *rm(versioned, "--all-versions"))
    versioned.put("pr-4/run.log", b"later")

    report = settle.report(*rm(versioned, "--all-versions", "--plan", plan), code=1)

    assert set(failures(report, versioned).values()) == {"NotInPlan"}
    assert (versioned.contents("pr-4/"), versioned.versions("pr-4/")) == ({"run.log": b"later"}, 1)


def test_a_plan_spares_a_later_upload_whatever_time_it_bears(settle, versioned):
    """moto dates every upload in 2010."""
    plan = save_plan(settle, *rm(versioned, "--all-versions"))
    begin_upload(versioned, "pr-4/dump")

    settle.report(*rm(versioned, "--all-versions", "--plan", plan), code=1)

    assert len(versioned.uploads()) == 1


@pytest.mark.parametrize("key", ["pr-4/late", "pr-4/run.log"], ids=["new", "rewritten"])
def test_a_plan_notices_later_data_that_bears_an_earlier_time(settle, proxy, bucket, key):
    """A multipart object is dated by the start of its upload."""
    plan = save_plan(settle, *rm(bucket))
    saved = json.loads(plan.read_text())
    saved["targets"][0]["evidence"]["before"] = "2999-01-01T00:00:00Z"
    plan.write_text(json.dumps(saved))
    bucket.put(key, b"later and larger")

    assert settle.report(*rm(bucket, "--plan", plan), code=1).target()["error"]["code"] == "NotInPlan"
    assert proxy.writes() == []


def test_a_command_that_is_wider_than_its_plan_deletes_nothing(settle, proxy, versioned):
    plan = save_plan(settle, *rm(versioned, "--exclude=*.log"))
    wider = [
        rm(versioned),
        rm(versioned, "--exclude=*.log", "--all-versions"),
        ("s3", "rm", versioned.url(), "--recursive", "--whole-bucket", "--exclude=*.log"),
        ("s3", "rm", versioned.url("pr-4")),
        rb(versioned, "--force", "--all-versions"),
    ]

    for command in wider:
        result = settle.run(*command, "--plan", plan)
        assert (result.code in (1, 2), proxy.writes()) == (True, []), str(result)


def test_a_no_at_the_prompt_deletes_nothing(settle, proxy, versioned):
    with Terminal(settle, *rm(versioned, "--all-versions")) as terminal:
        terminal.wait_for("Delete for good 6 versions")
        terminal.type("n\n")
        terminal.wait().expect(2)

    assert proxy.writes() == []


@pytest.mark.parametrize(("flag", "code"), [("--dry-run", 0), ("--wait-only", 3)])
def test_the_modes_that_only_read_write_nothing(settle, proxy, versioned, flag, code):
    for command in (rm(versioned), rb(versioned, "--force"), ("s3", "rm", versioned.url("pr-4"))):
        settle.report(*command, "--all-versions", flag, *(["--timeout=0"] if code else []), code=code)

    assert proxy.writes() == []


def test_a_lost_reply_to_the_deletion_of_a_bucket_ends_in_a_look(settle, proxy, bucket):
    lost = proxy.inject(faults.LOST_REPLY, "DeleteBucket", times=1)

    target = settle.report(*rb(bucket, "--force", "--yes")).target()

    assert (exists(bucket), target["changed"], lost.hits, len(proxy.calls("DeleteBucket"))) == (False, True, 1, 1)


def test_a_bucket_that_is_made_anew_under_the_name_gets_no_write(settle, proxy, bucket):
    reply = proxy.inject(faults.applied(faults.HOLD), "DeleteBucket")
    run = settle.start("--output=json", *rb(bucket, "--force", "--yes", "--timeout=5s"))
    reply.wait_held()

    bucket.create()
    bucket.put("theirs", b"new")
    reply.release()

    run.wait().report(3)
    assert bucket.contents() == {"theirs": b"new"}


def test_a_denial_never_means_that_the_bucket_is_gone(settle, proxy, aws):
    bucket = Bucket(aws, versioned=False)
    denial = proxy.inject(faults.DENY, "DeleteBucket")
    assert "s3:DeleteBucket" in settle.report(*rb(bucket), code=4).target()["error"]["hint"]
    denial.release()

    proxy.inject(faults.DENY, "List*", "Head*", "Get*", after=proxy.inject(faults.WATCH, "DeleteBucket"))

    assert settle.report(*rb(bucket, "--timeout=5s"), code=3).target()["status"] == "unconfirmed"


def test_an_access_point_is_named_with_the_command_that_finds_it(settle, proxy, aws):
    proxy.inject(faults.error(400, "BucketHasAccessPointsAttached"), "DeleteBucket")

    error = settle.report(*rb(Bucket(aws)), code=1).target()["error"]

    assert "list-access-points" in error["hint"]


def test_the_plan_for_an_empty_bucket_does_not_let_force_empty_it(settle, aws):
    bucket = Bucket(aws, versioned=False)
    plan = save_plan(settle, *rb(bucket))
    bucket.put("late", b"late")

    settle.report(*rb(bucket, "--force", "--plan", plan), code=1)

    assert bucket.contents() == {"late": b"late"}


def test_versions_from_before_a_suspension_need_all_versions(settle, proxy, versioned):
    versioned.s3.put_bucket_versioning(Bucket=versioned.name, VersioningConfiguration={"Status": "Suspended"})

    error = settle.report(*rb(versioned, "--force", "--yes"), code=1).target()["error"]

    assert ("--all-versions" in error["hint"], proxy.writes()) == (True, [])


def test_a_refusal_to_tell_of_versioning_does_not_mean_that_there_are_no_versions(settle, proxy, versioned):
    proxy.inject(faults.error(400, "InvalidRequest"), "GetBucketVersioning")

    result = settle.run(*rm(versioned, "--yes", "--all-versions"))

    assert (result.code == 0) == (versioned.versions("pr-4/") == 0), str(result)


def test_a_plan_spares_other_content_of_the_same_size_and_an_earlier_time(settle, bucket):
    plan = save_plan(settle, *rm(bucket))
    saved = json.loads(plan.read_text())
    saved["targets"][0]["evidence"]["before"] = "2999-01-01T00:00:00Z"
    plan.write_text(json.dumps(saved))
    bucket.put("pr-4/run.log", b"LOG")

    report = settle.report(*rm(bucket, "--plan", plan), code=1)

    assert (set(failures(report, bucket).values()), bucket.contents("pr-4/")) == ({"NotInPlan"}, {"run.log": b"LOG"})


def test_a_rerun_of_a_plan_finishes_and_spares_an_undeleted_key(settle, versioned):
    hidden = {"Bucket": versioned.name, "Key": "pr-4/run.log"}
    marker = versioned.s3.delete_object(**hidden)["VersionId"]
    plan = save_plan(settle, *rm(versioned))
    versioned.delete("pr-4/index.html")
    versioned.s3.delete_object(**hidden, VersionId=marker)

    settle.report(*rm(versioned, "--plan", plan), code=1)

    assert versioned.keys("pr-4/") == ["pr-4/run.log"]


def test_a_dry_run_under_a_plan_fails_on_a_later_key(settle, bucket):
    plan = save_plan(settle, *rm(bucket))
    settle.report(*rm(bucket, "--plan", plan, "--dry-run"))
    bucket.put("pr-4/late", b"late")

    assert settle.report(*rm(bucket, "--plan", plan, "--dry-run"), code=1).target()["error"]["code"] == "NotInPlan"


@pytest.mark.parametrize(
    "words", [["pr-4/*"], ["pr-4/*", "-r", "-y"], ["pr-4.zip?versionId=1", "--all-versions"]], ids=str
)
def test_a_wildcard_or_a_version_in_the_url_is_no_success(settle, proxy, versioned, words):
    command = ("s3", "rm", versioned.url(words[0]), *words[1:])

    assert settle.report(*command, code=1).target()["error"]["code"] == "KeyTakenLiterally"
    settle.report(*command, "--missing-ok")
    assert proxy.writes() == []


def test_a_suspended_bucket_is_not_said_to_keep_what_goes(settle, versioned):
    versioned.s3.put_bucket_versioning(Bucket=versioned.name, VersioningConfiguration={"Status": "Suspended"})

    report = settle.report(*rm(versioned, "--dry-run"))

    assert [warning["code"] for warning in report.warnings()] == ["VersioningSuspended"]
    assert "keeps only" in report["remains"][0]["hint"]


def test_a_plan_warns_that_a_null_version_goes_without_a_condition(settle, proxy, bucket):
    proxy.inject(faults.DENY, "GetBucketVersioning")
    plan = save_plan(settle, *rm(bucket, "--all-versions"))

    report = settle.report(*rm(bucket, "--all-versions", "--plan", plan))

    assert [warning["code"] for warning in report.warnings()] == ["ConditionsDropped"]


def test_a_rerun_still_names_the_versions_that_bill(settle, versioned):
    for _ in range(2):
        assert [it["id"] for it in settle.report(*rm(versioned, "--yes"))["remains"]] == [versioned.url("pr-4/")]

    settle.report(*rm(versioned, "--yes", "--all-versions"))
    assert not settle.report(*rm(versioned, "--yes")).get("remains")


def test_a_folder_marker_that_outlasts_two_deletions_ends_the_run(settle, proxy, aws):
    bucket = Bucket(aws)
    bucket.put("pr-4/", b"")
    ignored = proxy.inject(batch_reply(), "DeleteObjects")

    report = settle.report(*rm(bucket, "--yes", "--grace=0", "--timeout=40s"), code=1)

    assert (report.target()["error"]["code"], ignored.hits) == ("FolderStays", 2)
