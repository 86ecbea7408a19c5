"""Regions, profiles, endpoints, TLS and proxies, configured as for the AWS CLI."""

import pytest

from support.certificates import Authority
from support.emr import UNKNOWN_CLUSTER
from support.proxy import Proxy, Tunnel
from support.sealed import ACCOUNT

# One call to EMR, after the one to STS; both succeed in any region.
# A failure to connect is not retried, and is exit 3.
ONE_CALL = ("emr", "terminate", UNKNOWN_CLUSTER, "--missing-ok", "--timeout=0")
NO_KEYS = {"AWS_ACCESS_KEY_ID": None, "AWS_SECRET_ACCESS_KEY": None}
STS, EMR = "GetCallerIdentity", "DescribeCluster"


def actions(proxy):
    return [call.action for call in proxy.calls()]


@pytest.fixture
def authority():
    return Authority()


@pytest.fixture
def secure(upstream, authority, settle, tmp_path):
    """An HTTPS endpoint in place of the plain one. Its authority's certificate is in ca.pem."""
    authority.write_bundle(tmp_path / "ca.pem")
    with Proxy(upstream, tls=authority.issue(tmp_path)) as secure:
        settle.env["AWS_ENDPOINT_URL"] = secure.endpoint.url
        yield secure


def test_the_region_comes_from_the_flag_then_the_variables_then_the_profile(settle, proxy):
    settle.write_aws_file("config", "[default]\nregion = eu-west-3\n")
    variables = {"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "eu-west-2"}

    settle.report(*ONE_CALL, "--region=us-west-2", env=variables)
    settle.report(*ONE_CALL, env=variables)
    settle.report(*ONE_CALL, env=variables | {"AWS_REGION": None})
    settle.report(*ONE_CALL, env={"AWS_REGION": None})

    assert actions(proxy) == [STS, EMR] * 4
    for action in (STS, EMR):
        assert [call.region for call in proxy.calls(action)] == ["us-west-2", "eu-west-1", "eu-west-2", "eu-west-3"]


@pytest.mark.parametrize("variable", ["AWS_PROFILE", "AWS_DEFAULT_PROFILE"])
def test_a_profile_supplies_keys_region_and_endpoint(settle, proxy, variable):
    settle.write_aws_file("config", f"[profile ops]\nregion = eu-north-1\nendpoint_url = {proxy.endpoint.url}\n")
    settle.write_aws_file("credentials", "[ops]\naws_access_key_id = AKIAOPS\naws_secret_access_key = fake\n")

    # The flag outranks keys in the environment; the variable does not.
    settle.report(*ONE_CALL, "--profile=ops", env={"AWS_REGION": None})
    settle.report(*ONE_CALL, env={variable: "ops", "AWS_REGION": None})
    settle.report(*ONE_CALL, env={variable: "ops", "AWS_REGION": None, **NO_KEYS})

    assert actions(proxy) == [STS, EMR] * 3
    for action in (STS, EMR):
        assert [call.access_key for call in proxy.calls(action)] == ["AKIAOPS", proxy.endpoint.access_key, "AKIAOPS"]
    assert {call.region for call in proxy.calls()} == {"eu-north-1"}


def test_the_endpoint_comes_from_the_flag_then_the_services_variable(settle, proxy, upstream):
    with Proxy(upstream) as by_flag, Proxy(upstream) as by_service:
        variables = {"AWS_ENDPOINT_URL_EMR": by_service.endpoint.url}

        settle.report(*ONE_CALL, "--endpoint-url", by_flag.endpoint.url, env=variables)
        assert (actions(by_flag), actions(by_service), actions(proxy)) == ([STS, EMR], [], [])
        settle.report(*ONE_CALL, env=variables)
        assert (actions(by_flag), actions(by_service), actions(proxy)) == ([STS, EMR], [EMR], [STS])


@pytest.mark.parametrize(
    ("arguments", "variables", "cause"),
    [
        ([], {"AWS_REGION": None}, "--region"),
        (["--region=us east 1"], {}, "not a region"),
        (["--profile=absent"], {}, "absent"),
        ([], {"AWS_PROFILE": "absent"}, "absent"),
        (["--ca-bundle=absent.pem"], {}, "absent.pem"),
        (["--ca-bundle=/dev/null"], {}, "no PEM certificate"),
    ],
)
def test_bad_configuration_is_named(settle, proxy, arguments, variables, cause):
    assert cause in settle.usage_error(*ONE_CALL, *arguments, env=variables)
    assert proxy.calls() == []


def test_an_endpoint_needs_a_scheme(settle, proxy):
    assert "http://" in settle.usage_error(*ONE_CALL, "--endpoint-url", proxy.endpoint.address)


def test_a_damaged_config_file_is_named(settle):
    settle.write_aws_file("config", "[default\nregion = eu-west-1\n")

    assert "config" in settle.usage_error(*ONE_CALL)


def test_expect_account_is_checked_before_any_write(settle, proxy, clusters):
    cluster = clusters.create()

    report = settle.report("emr", "terminate", cluster, "--expect-account=999999999999", code=4)

    assert ACCOUNT in report["error"]["message"]
    assert [call.action for call in proxy.calls()] == ["GetCallerIdentity"]
    assert settle.report("emr", "terminate", cluster, "--expect-account", ACCOUNT)["account"] == ACCOUNT
    assert clusters.state(cluster) == "TERMINATED"


def test_https_with_a_private_authority(settle, secure, clusters):
    cluster = clusters.create()

    settle.report("emr", "terminate", cluster, "--ca-bundle=ca.pem")

    assert clusters.state(cluster) == "TERMINATED"
    assert len(secure.writes()) == 1


def test_the_bundle_can_come_from_the_variable_or_the_profile(settle, secure, tmp_path):
    settle.report(*ONE_CALL, env={"AWS_CA_BUNDLE": "ca.pem"})
    settle.write_aws_file("config", f"[default]\nca_bundle = {tmp_path}/ca.pem\n")
    settle.report(*ONE_CALL)

    assert actions(secure) == [STS, EMR] * 2


@pytest.mark.parametrize("arguments", [[], ["--ca-bundle=other.pem"]])
def test_an_untrusted_server_is_told_nothing(settle, secure, tmp_path, arguments):
    Authority().write_bundle(tmp_path / "other.pem")

    target = settle.report(*ONE_CALL, *arguments, code=3).target()

    assert "--ca-bundle" in target["error"]["message"]
    assert secure.calls() == []


def test_https_proxy_and_no_proxy(settle, secure, clusters):
    cluster = clusters.create()
    with Tunnel() as tunnel:
        variables = {"HTTPS_PROXY": tunnel.url, "AWS_CA_BUNDLE": "ca.pem"}

        settle.report(*ONE_CALL, env=variables | {"NO_PROXY": "localhost,127.0.0.1"})
        assert tunnel.calls() == []
        settle.report("emr", "terminate", cluster, env=variables)
        assert {call.path for call in tunnel.calls()} == {secure.endpoint.address}

    assert clusters.state(cluster) == "TERMINATED"
