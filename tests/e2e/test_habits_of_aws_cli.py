"""Command lines of people who come from the AWS CLI: each works, or says what to type."""

import base64
import json

import pytest

from support.ec2 import INSTANCE, tags_of
from support.emulator import NEVER
from support.s3 import Bucket, write_file, write_tree

PUT = ("s3", "put")
BY_NAME = ("ec2", "launch", "build", "--wait-only", "--grace=0")


@pytest.fixture
def bucket(aws):
    return Bucket(aws)


@pytest.fixture
def page(tmp_path):
    return write_file(tmp_path / "site" / "index.html", b"<h1>shop</h1>")


def codes(report):
    return [warning["code"] for warning in report.warnings()]


def test_everyday_flags_are_accepted_and_no_region_is_needed(settle, bucket, page):
    flags = "--metadata-directive REPLACE --checksum-algorithm CRC64NVME --expires 0 --no-guess-mime-type"
    flags += " --no-cli-pager --cli-read-timeout 0 --color off"

    report = settle.report(*PUT, page, bucket.url(), *flags.split(), env={"AWS_REGION": None})

    assert codes(report) == []
    assert bucket.head("index.html")["ContentType"].endswith("/octet-stream")


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("s3 cp a.txt s3://bucket/", "put"),
        ("eks delete-cluster --name shop", "teardown"),
        ("emr terminate-clusters --cluster-ids j-1", "ID..."),
        ("ec2 run-instances", "launch"),
        ("s3 put a.txt s3://bucket/ --grants read=id=1", "--acl"),
        ("s3 put a.txt s3://bucket/ --no-verify-ssl", "--ca-bundle"),
        ("s3 put s3://bucket/key --exec echo rows --dry-run", "COMMAND..."),
        ("ec2 launch build", "--image"),
        ("ec2 launch build --wait-only --ttl 1h", "--image"),
    ],
)
def test_what_is_refused_says_what_to_type(settle, proxy, line, advice):
    assert advice in settle.usage_error(*line.split())
    assert proxy.calls() == []


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--tag=Key=team,Value=web", "team=web"),
        ("--tag=a=1 b=2", "comma"),
        ("--tag=a=1&b=2", "comma"),
        ("--metadata=Cache-Control=no-cache", "--cache-control"),
        ("--expires=3600", "max-age=3600"),
        ("--checksum-algorithm=SHA256", "CRC64NVME"),
    ],
)
def test_a_flag_that_would_do_less_than_it_seems_to_is_refused(settle, proxy, page, flag, advice):
    assert advice in settle.usage_error(*PUT, page, "s3://bucket/", flag)
    assert proxy.calls() == []


def test_a_list_of_tags_and_a_prefixed_metadata_name_mean_what_they_say(settle, bucket, page):
    flags = ("--tag=a=1,b=2", r"--tag=c=3\ d=4", "--metadata=x-amz-meta-team=web")

    assert codes(settle.report(*PUT, page, bucket.url(), *flags)) == []

    tags = bucket.s3.get_object_tagging(Bucket=bucket.name, Key="index.html")["TagSet"]
    assert tags_of({"Tags": tags}) == {"a": "1", "b": "2", "c": "3 d=4"}
    assert bucket.head("index.html")["Metadata"] == {"team": "web"}


def test_types_are_todays(settle, bucket, tmp_path):
    types = {"a.woff": "font/woff", "a.rpm": "application/x-rpm", "a.mjs": "text/javascript"}
    write_tree(tmp_path / "site", dict.fromkeys(types, b"x"))

    settle.report(*PUT, "site", bucket.url(), "--recursive")

    assert {key: bucket.head(key)["ContentType"] for key in types} == types


@pytest.mark.parametrize("others", [0, 20])
def test_a_redeploy_mends_a_page_that_has_no_type(settle, bucket, page, others):
    write_tree(page.parent, {f"{number}.txt": b"x" for number in range(others)})
    bucket.put("index.html", page.read_bytes(), ContentType="binary/octet-stream")

    for _ in range(2):
        assert codes(settle.report(*PUT, "site", bucket.url(), "--recursive")) == []
        assert (bucket.head("index.html")["ContentType"], bucket.versions("index.html")) == ("text/html", 2)


def test_a_redeploy_warns_of_a_chosen_type_and_force_replaces_it(settle, bucket, page):
    bucket.put("index.html", page.read_bytes(), ContentType="text/plain")
    deploy = (*PUT, "site", bucket.url(), "--recursive")

    assert codes(settle.report(*deploy)) == ["ContentTypeDiffers"]
    assert bucket.versions("index.html") == 1
    settle.report(*deploy, "--force")
    assert codes(settle.report(*deploy)) == []


def test_headers_come_from_file_urls(settle, bucket, page, tmp_path):
    write_tree(tmp_path, {"meta.json": b'{"team": "web"}', "cache": b"no-cache\n"})

    settle.report(*PUT, page, bucket.url(), "--metadata=file://meta.json", "--cache-control=file://cache")

    stored = bucket.head("index.html")
    assert (stored["Metadata"], stored["CacheControl"]) == ({"team": "web"}, "no-cache")


def test_exec_needs_no_dashes(settle, bucket):
    settle.report(*PUT, bucket.url("dump"), "--exec", "echo", "rows")

    assert bucket.get("dump") == b"rows\n"


def test_the_json_of_list_clusters_is_a_table(settle, clusters):
    listed, other = clusters.create(), clusters.create()
    listing = json.dumps({"Clusters": [{"Id": listed, "Name": other, "Status": {"State": "WAITING"}}]}).encode()
    command = ("emr", "terminate", "--from-file=-")

    assert "--column" in settle.usage_error(*command, stdin=listing)
    settle.report(*command, "--column=Id", stdin=listing)

    assert clusters.states() == {listed: "TERMINATED", other: "WAITING"}


def test_a_launch_reads_a_file_url_and_a_list_of_tags(settle, network, tmp_path):
    write_file(tmp_path / "boot.sh", b"#!/bin/sh\n")
    listed = r"--tag=a=1,b=2\,c=3,owners=ana, bo"

    report = settle.report(*network.launch("build"), "--user-data=file://boot.sh", listed)

    assert base64.b64decode(network.template_data()["UserData"]) == b"#!/bin/sh\n"
    tags = tags_of(network.instances()[0])
    assert (codes(report), tags["a"], tags["b"], tags["owners"]) == ([], "1", "2,c=3", "ana, bo")


@pytest.mark.parametrize(
    "saved",
    [b"\xef\xbb\xbf#!/bin/sh\nid\n", base64.encodebytes(b"#!/bin/sh\nid\n"), b"#!/bin/sh\r\nid\r\n"],
    ids=["byte order mark", "base64", "CRLF"],
)
def test_user_data_is_sent_so_that_it_runs(settle, network, tmp_path, saved):
    write_file(tmp_path / "boot.sh", saved)

    report = settle.report(*network.launch("build"), "--user-data=boot.sh")

    assert (codes(report), base64.b64decode(network.template_data()["UserData"])) == ([], b"#!/bin/sh\nid\n")


def test_teardown_refuses_an_instance_id(settle, network):
    settle.report(*network.launch("build"))
    [instance] = network.live()

    assert "settle:launch" in settle.usage_error("ec2", "teardown", instance, "--grace=0")
    assert network.live() == {instance: "running"}


def test_a_launch_that_is_named_like_an_id_can_be_torn_down(settle, network):
    assert codes(settle.report(*network.launch("ami-12345678"))) == ["NameIsAnId"]

    settle.report("ec2", "teardown", "ami-12345678", "--grace=0")

    assert network.live() == {}


def test_the_name_alone_gives_the_addresses(settle, proxy, network):
    settle.report(*BY_NAME, "--timeout=0", code=3)
    settle.report(*network.launch("build"), "--count=2")
    writes = len(proxy.writes())

    report = settle.report("--wait-only", "ec2", "launch", "build", "--grace=0")

    found = {target["id"]: target["evidence"]["private_ip"] for target in report.targets(INSTANCE)}
    assert found == {instance["InstanceId"]: instance["PrivateIpAddress"] for instance in network.instances()}
    settle.report(*BY_NAME, "--count=3", "--timeout=0", code=3)
    assert len(proxy.writes()) == writes


def test_the_name_alone_waits_for_a_launch_that_did_not(settle, emulator, network):
    emulator.configure(ec2_pending_seconds=NEVER)
    settle.report(*network.launch("build"), "--timeout=2", code=3)

    settle.report(*BY_NAME, "--timeout=0", code=3)
    emulator.skip_ahead()

    assert list(settle.report(*BY_NAME).statuses(INSTANCE).values()) == ["confirmed"]


def test_the_name_alone_does_not_confirm_a_launch_that_has_lost_an_instance(settle, aws, network):
    settle.report(*network.launch("build"), "--count=2")
    aws.client("ec2").terminate_instances(InstanceIds=[min(network.live())])

    settle.report(*BY_NAME, "--timeout=0", code=3)
