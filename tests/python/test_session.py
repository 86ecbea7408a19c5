"""`session=`: the binary acts as a boto3 session and as nobody else, for as long as the call lasts."""

import asyncio
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import boto3
import pytest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError, EndpointConnectionError

import settle_aws
from settle_aws import AccessDenied, UsageError, aio
from settle_aws._key_server import KeyServer
from support import faults
from support.emr import UNKNOWN_CLUSTER
from support.proxy import Proxy
from support.sealed import ACCOUNT, REGION, ROOT

pytestmark = pytest.mark.usefixtures("sealed")

EXPIRED = faults.error(400, "ExpiredTokenException", "The security token included in the request is expired")
DENIED = ClientError({"Error": {"Code": "AccessDenied", "Message": "the role is gone"}}, "AssumeRole")
BUSY = ClientError({"Error": {"Code": "Throttling", "Message": "Rate exceeded"}}, "AssumeRole")


class Renewing:
    """A session whose keys the test changes. It first raises each of `errors`."""

    region_name = None

    def __init__(self):
        self.key, self.errors, self.threads = "ASIAOLD", [], []

    def get_credentials(self):
        self.threads.append(threading.current_thread())
        if self.errors:
            raise self.errors.pop()
        return Credentials(self.key, "session-secret", "session-token")


def look(**keywords):
    return settle_aws.emr_terminate(UNKNOWN_CLUSTER, missing_ok=True, **keywords)


@pytest.mark.parametrize("token", [None, "session-token"])
def test_the_session_outranks_every_other_identity(settle, proxy, monkeypatch, token):
    other = "aws_access_key_id = AKIAOTHER\naws_secret_access_key = fake\n"
    settle.write_aws_file("credentials", f"[default]\n{other}[other]\n{other}")
    monkeypatch.setenv("AWS_PROFILE", "other")
    monkeypatch.setenv("AWS_SESSION_TOKEN", "inherited")

    look(session=boto3.Session("AKIASESSION", "fake", token, "eu-west-1"))

    seen = {(call.access_key, call.headers.get("x-amz-security-token"), call.region) for call in proxy.calls()}
    assert seen == {("AKIASESSION", token, "eu-west-1")}


def test_a_region_that_the_call_gives_outranks_the_sessions():
    session = boto3.Session("AKIASESSION", "fake", region_name="eu-west-1")

    for keywords in ({"region": "us-west-2"}, {"env": {"AWS_REGION": "us-west-2"}}):
        assert look(session=session, **keywords).targets[0].region == "us-west-2"


@pytest.mark.parametrize("setting", ["endpoint_url = {url}", "services = local"])
def test_the_profiles_endpoint_holds_and_its_keys_are_not_copied(settle, stand_in, setting):
    url = settle.env["AWS_ENDPOINT_URL"]
    settle.write_aws_file(
        "config",
        f"[profile lab]\naws_access_key_id = AKIALAB\naws_secret_access_key = lab-secret\n{setting.format(url=url)}\n"
        f"s3 =\n  addressing_style = path\n[services local]\nemr =\n  endpoint_url = {url}\n",
    )
    stand_in('emit(REPORT | {"command": open(os.environ["AWS_CONFIG_FILE"]).read()})')

    copy = look(session=boto3.Session(profile_name="lab")).command

    assert f"endpoint_url = {url}\n" in copy
    assert "s3 =\n  addressing_style = path\n" in copy
    assert "lab-secret" not in copy


def test_the_binary_follows_the_endpoint_of_the_profiles_service(settle, upstream):
    with Proxy(upstream) as own:
        services = f"[services local]\nemr =\n  endpoint_url = {own.endpoint.url}\n"
        settle.write_aws_file("config", f"[profile lab]\nservices = local\nendpoint_url = {upstream.url}\n{services}")
        session = boto3.Session("AKIALAB", "fake", profile_name="lab")

        look(session=session, env={"AWS_ENDPOINT_URL": None})

        assert [call.access_key for call in own.calls("DescribeCluster")] == ["AKIALAB"]


def test_a_role_is_assumed_by_the_session_alone(settle, proxy):
    settle.write_aws_file("credentials", "[base]\naws_access_key_id = AKIABASE\naws_secret_access_key = fake\n")
    settle.write_aws_file("config", f"[default]\nsource_profile = base\nrole_arn = arn:aws:iam::{ACCOUNT}:role/ops\n")
    session = boto3.Session(profile_name="default", region_name=REGION)

    look(session=session)

    assert len(proxy.calls("AssumeRole")) == 1
    assert proxy.calls("DescribeCluster")[0].access_key == session.get_credentials().access_key != "AKIABASE"


def terminate_across_an_expiry(proxy, clusters, errors):
    session = Renewing()
    write = proxy.inject(faults.applied(faults.HOLD), "TerminateJobFlows")
    proxy.inject(EXPIRED, header="authorization: ASIAOLD", after=write)
    with ThreadPoolExecutor() as pool:
        call = pool.submit(settle_aws.emr_terminate, clusters.create(), session=session, timeout=60)
        write.wait_held()
        session.key, session.errors = "ASIANEW", errors
        write.release()
    return call.result()


@pytest.mark.parametrize(
    "errors", [[], [EndpointConnectionError(endpoint_url="sts"), BUSY] * 2], ids=["at once", "late"]
)
def test_a_call_lasts_through_renewed_credentials(proxy, clusters, errors):
    report = terminate_across_an_expiry(proxy, clusters, errors)

    assert (report.targets[0].state, errors) == ("TERMINATED", [])
    assert (proxy.calls()[0].access_key, proxy.calls()[-1].access_key) == ("ASIAOLD", "ASIANEW")


def test_a_renewal_that_is_refused_ends_the_call_and_says_why(proxy, clusters):
    with pytest.raises(settle_aws.SettleError, match="the role is gone") as raised:
        terminate_across_an_expiry(proxy, clusters, [DENIED] * 100)

    assert raised.value.report.elapsed_s < 60


def test_keys_go_only_to_the_holder_of_the_token_and_only_during_the_call(stand_in, capfd, monkeypatch):
    servers = []
    monkeypatch.setattr(KeyServer, "verify_request", lambda server, *_: servers.append(server) or True)
    stand_in("""
        import http.client, urllib.parse
        url = os.environ["AWS_CONTAINER_CREDENTIALS_FULL_URI"]
        def ask(token):
            connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)
            connection.request("GET", "/", headers={"Authorization": token})
            return connection.getresponse().read().decode()
        replies = [ask(token) for token in ("", "wrong", os.environ["AWS_CONTAINER_AUTHORIZATION_TOKEN"])]
        emit(REPORT | {"command": json.dumps([repr([sys.argv, os.environ]), *replies])})
    """)

    handed_over, *replies = json.loads(look(session=Renewing()).command)

    assert ["session-secret" in text for text in (handed_over, *replies)] == [False, False, False, True]
    assert capfd.readouterr() == ("", "")
    assert servers[0].fileno() == -1


@pytest.mark.parametrize("unproxied", [None, "internal.example"])
def test_keys_never_go_through_a_proxy(upstream, unproxied):
    with Proxy(upstream) as gateway:
        gateway.inject(faults.DENY)

        look(session=Renewing(), env={"HTTP_PROXY": gateway.endpoint.url, "no_proxy": unproxied})

        assert gateway.calls() == []


def test_a_coroutine_signs_in_off_the_event_loop(proxy):
    session = Renewing()

    asyncio.run(aio.emr_terminate(UNKNOWN_CLUSTER, missing_ok=True, session=session))

    assert threading.current_thread() not in session.threads
    assert {call.access_key for call in proxy.calls()} == {"ASIAOLD"}


def test_a_session_that_cannot_serve_never_leads_to_another_identity(proxy, aws):
    failing = Renewing()
    failing.errors = [DENIED]
    cases = [
        (AccessDenied, {"session": SimpleNamespace(region_name=None, get_credentials=lambda: None)}),
        (ClientError, {"session": failing}),
        (UsageError, {"session": Renewing(), "profile": "default"}),
        (UsageError, {"session": Renewing(), "env": {"AWS_PROFILE": "default"}}),
        (TypeError, {"session": aws.emr}),
    ]

    for kind, keywords in cases:
        with pytest.raises(kind):
            look(**keywords)

    assert proxy.calls() == []


def test_the_copy_of_the_profile_is_removed(settle, stand_in):
    settle.write_aws_file("config", "[default]\nuse_fips_endpoint = true\n")
    stand_in('emit(REPORT | {"command": os.environ["AWS_CONFIG_FILE"]})')

    copy = Path(look(session=boto3.Session("AKIASESSION", "fake")).command)

    assert (copy.name, copy.parent.exists()) == ("config", False)


def test_boto3_is_not_imported():
    program = "import sys, settle_aws.aio, settle_aws._key_server; print([m for m in sys.modules if 'boto' in m])"

    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONPATH": ROOT / "python"})

    assert printed == b"[]\n"
