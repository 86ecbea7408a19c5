"""A pattern does what it plainly means or is refused, and a tree's secrets stay at home."""

import re
import shlex

import pytest

from support.s3 import Bucket, write_tree

SITE = ["docs/index.html", "index.html", "lib/chart.js/README", "lib/node_modules/a", "logs-old/a", "logs/2026/a"]


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def site(tmp_path):
    return write_tree(tmp_path / "site", dict.fromkeys(SITE, b"x"))


@pytest.fixture
def sync(bucket, site):
    return ("s3", "sync", "site", bucket.url("www"))


def keys(bucket):
    return list(bucket.contents("www/"))


@pytest.mark.parametrize("spelling", ["{}", "{}/", "./{}", "{site}/{}", "**/{}"])
def test_a_folders_name_takes_what_is_under_it_on_both_sides(settle, bucket, site, sync, spelling):
    for key in ("www/uploads/2026/photo", "www/uploads-old/photo"):
        bucket.put(key, b"theirs")
    filters = [f"--exclude={spelling.format(name, site=site)}" for name in ("logs", "uploads")]

    settle.report(*sync, "--delete", *filters)

    assert keys(bucket) == [*SITE[:-1], "uploads/2026/photo"]


def test_two_stars_also_match_no_folder(settle, proxy, bucket, sync):
    settle.report(*sync, "--cache-control-for=**/*.html=no-cache", "--last=**/index.html", "--concurrency=1")

    assert [bucket.head(f"www/{name}").get("CacheControl") for name in SITE] == ["no-cache"] * 2 + [None] * 4
    assert {call.params["Key"] for call in proxy.writes()[-2:]} == {"www/docs/index.html", "www/index.html"}


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--exclude=*.{js,css}", "repeat the flag"),
        ("--exclude=*.js,*.css", "repeat the flag"),
        ("--exclude='*.html'", "quotes"),
        ("--exclude=/logs/*", '"logs/*"'),
        ("--exclude=../logs", "relative to the source"),
        ("--exclude=s3://shop/www/logs/*", "relative to the source"),
        ("--exclude=shop/www/logs/*", '"logs/*"'),
        ("--exclude=www/logs/*", '"logs/*"'),
        ("--exclude=site/logs/*", '"logs/*"'),
        ("--exclude=node_modules", '"**/node_modules"'),
        ("--exclude=*.js", '"*.js/*"'),
        ("--include=*.html", "--exclude '*'"),
        ("--last=/index.html", '"index.html"'),
        ("--last=README", '"**/README"'),
        ("--cache-control-for=*.{html,css}=no-cache", "repeat the flag"),
        ("--cache-control-for=/docs/*=no-cache", '"docs/*"'),
    ],
)
def test_a_pattern_that_would_be_ignored_is_refused_with_its_spelling(settle, proxy, site, flag, advice):
    assert advice in settle.usage_error("s3", "sync", "site", "s3://shop/www", "--remove-source", flag)
    assert proxy.calls() == []


@pytest.mark.parametrize(
    ("path", "named"),
    [
        (".env", ".env"),
        ("api/.env.production", "api/.env.production"),
        ("pages/[id]/.env", "pages/[id]/.env"),
        (".git/config", ".git"),
        (".ssh/id_rsa", ".ssh"),
        ("home/.aws/credentials", "home/.aws"),
    ],
)
def test_a_secret_stops_the_upload_and_the_advice_leaves_it_out(settle, proxy, bucket, site, sync, path, named):
    write_tree(site, {path: b"secret"})

    message = settle.usage_error(*sync)

    assert named in message and proxy.calls() == []
    settle.report(*sync, *shlex.split(re.search("with (--exclude .*), or", message)[1]))
    assert keys(bucket) == SITE


@pytest.mark.parametrize("target", [".env", ".aws", ".aws/credentials"])
def test_a_link_to_a_secret_is_one(settle, bucket, site, sync, tmp_path, target):
    write_tree(tmp_path, {".env": b"secret", ".aws/credentials": b"secret"})
    (site / "settings").symlink_to(tmp_path / target)

    assert "settings" in settle.usage_error(*sync)

    settle.report(*sync, "--no-follow-symlinks")
    assert keys(bucket) == SITE


def test_lookalikes_go_up_and_so_does_a_secret_that_is_named_or_allowed(settle, bucket, tmp_path):
    harmless = dict.fromkeys([".env.example", ".github/ci.yml", ".gitignore", ".well-known/a"], b"x")
    tree = write_tree(tmp_path / "tree", harmless)
    settle.report("s3", "sync", tree, bucket.url("harmless"))
    write_tree(tree, {".env": b"secret"})

    settle.report("s3", "put", tree / ".env", bucket.url("named/"))
    settle.report("s3", "sync", tree, bucket.url("allowed"), "--allow-secrets")

    assert (bucket.contents("harmless/"), bucket.contents("named/")) == (harmless, {".env": b"secret"})
    assert bucket.contents("allowed/") == harmless | {".env": b"secret"}
