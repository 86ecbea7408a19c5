"""An operand or a pattern of the S3 commands does what was meant, or is refused before any write."""

import pytest

from support.s3 import Bucket, write_tree
from support.waiting import wait_for


@pytest.fixture
def bucket(aws):
    return Bucket(aws, versioned=False)


def seed(bucket, *keys):
    for key in keys:
        bucket.put(key, b"stored")


def tree(folder, *names):
    return write_tree(folder, dict.fromkeys(names, b"local"))


def test_sync_downloads_into_no_unnamed_directory(settle, bucket, tmp_path):
    seed(bucket, "p/precious")
    tree(tmp_path, "precious")

    assert "unset variable" in settle.usage_error("s3", "sync", bucket.url("p"), "")
    assert (tmp_path / "precious").read_bytes() == b"local"


@pytest.mark.parametrize("end", ["-ext-s3alias", "--ol-s3", "--op-s3", "--usw2-az1--xa-s3"])
def test_rb_takes_no_alias_of_an_access_point(settle, end):
    assert "access point" in settle.usage_error("s3", "rb", f"s3://jobs{end}", "--force", "--yes", "--timeout=2s")


def test_no_report_follows_an_object_on_stdout(settle, bucket):
    seed(bucket, "k")

    assert settle.run("s3", "get", bucket.url("k"), "/proc/self/fd/1", "--output=json").expect(0).stdout == "stored"


@pytest.mark.parametrize("sources", [["empty"], ["empty", "one"]], ids=" ".join)
def test_any_empty_source_needs_whole_bucket_at_the_root(settle, bucket, tmp_path, sources):
    seed(bucket, "old")
    tree(tmp_path, "one/new")
    (tmp_path / "empty").mkdir()
    sync = ("s3", "sync", *sources, bucket.url(), "--delete", "--allow-empty")

    assert "--whole-bucket" in settle.report(*sync, code=1)["error"]["hint"]
    assert bucket.keys() == ["old"]
    settle.report(*sync, "--whole-bucket")
    assert bucket.keys("old") == []


def test_a_missing_mount_is_seen_through_a_link_and_two_dots(settle, bucket, tmp_path):
    tree(tmp_path, "real/current/a", *(f"real/site/{n}" for n in range(51)))
    (tmp_path / "real/site/mount").mkdir()
    (tmp_path / "current").symlink_to("real/current")
    seed(bucket, *(f"p/mount/{n}" for n in range(101)))

    report = settle.report("s3", "sync", "current/../site", bucket.url("p"), "--delete", code=1)

    assert report["error"]["code"] == "TooManyDeletions" and len(bucket.keys()) == 101


@pytest.mark.parametrize("source", ["h/.aws", "h/.aws/", "link", "link/", "inner/", "h/.docker", "cloud", "app"])
def test_secrets_stay_at_home_however_they_are_reached(settle, bucket, tmp_path, source):
    tree(tmp_path, "h/.aws/sso/token", "h/.docker/config.json", "cloud/.config/gcloud/credentials.db", "app/.env-prod")
    (tmp_path / "link").symlink_to("h/.aws")
    (tmp_path / "inner").symlink_to("h/.aws/sso")

    assert "--allow-secrets" in settle.usage_error("s3", "sync", source, bucket.url())
    assert bucket.keys() == []
    settle.report("s3", "sync", source, bucket.url(), "--allow-secrets")


def test_an_unfinished_download_is_no_part_of_a_tree(settle, bucket, tmp_path):
    tree(tmp_path / "data", ".settle-mine.part", f"deep/.settle-{'0a' * 16}.part")

    settle.report("s3", "sync", "data", bucket.url())
    settle.report("s3", "verify", "data", bucket.url())

    assert bucket.keys() == [".settle-mine.part"]


def test_waiting_for_a_move_waits_for_the_file_to_go(settle, bucket, tmp_path):
    tree(tmp_path, "a")
    put = ("s3", "put", "a", bucket.url())
    settle.report(*put)

    settle.report(*put, "--remove-source", "--wait-only", "--timeout=0", code=3)

    waiting = settle.start(*put, "--remove-source", "--wait-only", "--timeout=20s", "--output=jsonl")
    wait_for(lambda: '"confirmed"' in waiting.stdout, "the object to be seen")
    (tmp_path / "a").unlink()
    waiting.wait().expect(0)


NAMES = ["a/deep/x", "a/keep.db", "caf\u00e9/x", "index.html", "uploads/u"]


@pytest.fixture(params=["upload", "mirror", "get", "rm"])
def job(request, bucket, tmp_path):
    """A command that takes each of NAMES, from a source whose last name is `site`."""
    if request.param == "upload":
        return ("s3", "sync", tree(tmp_path / "site", *NAMES), bucket.url("www"))
    seed(bucket, *(f"www/site/{name}" for name in NAMES))
    url = bucket.url("www/site")
    return {
        "mirror": ("s3", "sync", tree(tmp_path / "site", "new"), url, "--delete"),
        "get": ("s3", "get", url, "out", "--recursive"),
        "rm": ("s3", "rm", url, "--recursive", "--yes"),
    }[request.param]


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        ("*/uploads/*", '"**/uploads/*"'),
        ("site/uploads/*", '"uploads/*"'),
        ("deep/", '"**/deep/" for any depth, or "./deep/"'),
        ("cafe\u0301", '"caf\u00e9"'),
        ("uploads\\u", '"uploads/u"'),
        ("uploads\u200b", '"uploads"'),
        ("*.log,uploads", "repeat the flag"),
    ],
)
def test_an_exclusion_that_only_another_spelling_would_serve_is_refused(settle, proxy, job, pattern, advice):
    assert advice in settle.usage_error(*job, f"--exclude={pattern}")
    assert proxy.writes() == []


def test_a_top_level_exclusion_stops_only_a_deletion_further_down(settle, bucket, tmp_path):
    sync = ("s3", "sync", tree(tmp_path / "site", "app/logs/a"), bucket.url("p"), "--exclude=logs/*")
    settle.report(*sync)
    seed(bucket, "p/app/logs/stale")

    assert '"**/logs/*"' in settle.usage_error(*sync, "--delete")
    assert '"**/logs/*"' in settle.usage_error("s3", "rm", bucket.url("p"), "-r", "--yes", "--exclude=logs/*")
    assert bucket.keys() == ["p/app/logs/a", "p/app/logs/stale"]


@pytest.mark.parametrize(
    "filters",
    [["--exclude=BUCKET/*/keep/*"], ["--exclude=site/keep/"], ["--exclude=*", "--include=site/*.tmp"]],
)
def test_rm_refuses_a_pattern_that_starts_above_its_folder(settle, proxy, bucket, filters):
    seed(bucket, "site/a.tmp", "site/b/keep/x")
    filters = [flag.replace("BUCKET", bucket.name) for flag in filters]

    assert "relative to" in settle.usage_error("s3", "rm", bucket.url("site"), "--recursive", "--yes", *filters)
    assert proxy.writes() == []


def test_a_source_may_hold_a_folder_of_its_own_name(settle, bucket, tmp_path):
    source = tree(tmp_path / "app", "app/main.py", "static/a.css")

    settle.report("s3", "sync", source, bucket.url(), "--exclude=app/static/*")

    assert bucket.keys() == ["app/main.py", "static/a.css"]


def test_an_exclusion_may_match_nothing(settle, job):
    harmless = ["*.tmp", "node_modules/*", "./deep/*", "./*/uploads/*", "*/*/*/*", "*,v", "./site/*", "site/absent/*"]

    settle.report(*job, *(f"--exclude={pattern}" for pattern in harmless))


@pytest.mark.parametrize("pattern", ["uploads", "uploads/*"])
def test_a_mirrors_exclusion_may_match_in_the_bucket_alone(settle, bucket, tmp_path, pattern):
    seed(bucket, "uploads/u")

    settle.report("s3", "sync", tree(tmp_path / "site", "js/uploads/a"), bucket.url(), "--delete", "--exclude", pattern)

    assert bucket.keys() == ["js/uploads/a", "uploads/u"]


def test_an_exclusion_that_names_one_of_the_folders_of_rm_is_refused(settle, proxy, bucket):
    seed(bucket, "site/a", "tmp/a")
    rm = ("s3", "rm", bucket.url("site"), bucket.url("tmp"), "--recursive", "--yes")

    assert '"./tmp/*"' in settle.usage_error(*rm, "--exclude=tmp/*")
    assert proxy.writes() == []


def test_a_pattern_may_start_with_the_bucket_if_that_is_a_folder_too(settle, bucket, tmp_path):
    kept, pattern = f"{bucket.name}/keep/x", f"--exclude={bucket.name}/keep/*"
    seed(bucket, kept, "keep/x")

    settle.report("s3", "get", bucket.url(), "out", "--recursive", pattern)
    settle.report("s3", "rm", bucket.url(), "--recursive", "--whole-bucket", "--yes", pattern)

    assert [path.name for path in (tmp_path / "out").iterdir()] == ["keep"]
    assert bucket.keys() == [kept]


@pytest.mark.parametrize("job", ["upload", "get"], indirect=True)
def test_an_include_that_would_give_an_empty_copy_is_refused(settle, job):
    assert '"**/keep.db"' in settle.usage_error(*job, "--exclude=*", "--include=keep.db")
    settle.report(*job, "--exclude=*", "--include=./keep.db", "--include=absent.db")


def test_rm_can_be_rerun_once_what_it_includes_is_gone(settle, bucket):
    seed(bucket, "p/a.db", "p/deep/a.db")

    for _ in range(2):
        settle.report("s3", "rm", bucket.url("p"), "--recursive", "--yes", "--exclude=*", "--include=a.db")

    assert bucket.keys() == ["p/deep/a.db"]
