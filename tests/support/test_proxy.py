"""The proxy does what the other tests rely on, as seen by a client that is not settle."""

import http.client
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError, ResponseStreamingError

from support import faults
from support.aws import Aws
from support.certificates import Authority
from support.proxy import Proxy, SlowLink, Tunnel


@pytest.fixture
def through(proxy):
    return Aws(proxy.endpoint)


def code_of(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    return caught.value.response["Error"]["Code"]


@pytest.mark.parametrize(("fault", "stored"), [(faults.RESET, 0), (faults.LOST_REPLY, 1)])
def test_a_broken_connection_hides_whether_the_write_landed(proxy, aws, through, fault, stored):
    aws.s3.create_bucket(Bucket="bucket")
    proxy.inject(fault, "s3:Put*", contains="a b")
    with pytest.raises(ConnectionClosedError):
        through.s3.put_object(Bucket="bucket", Key="a b", Body=b"data")
    assert aws.s3.list_objects_v2(Bucket="bucket")["KeyCount"] == stored
    assert [(call.action, call.applied, call.status) for call in proxy.calls()] == [("PutObject", bool(stored), None)]


def test_a_cut_reply_ends_in_the_body(proxy, aws, through):
    aws.s3.create_bucket(Bucket="bucket")
    aws.s3.put_object(Bucket="bucket", Key="key", Body=b"0123456789")
    assert through.s3.head_object(Bucket="bucket", Key="key")["ContentLength"] == 10
    proxy.inject(faults.CUT_REPLY)
    with pytest.raises((ResponseStreamingError, ConnectionClosedError)):
        through.s3.get_object(Bucket="bucket", Key="key")["Body"].read()


def test_errors_come_in_the_format_of_each_service(proxy, through):
    proxy.inject(faults.error(400, "Injected"))
    calls = [through.s3.list_buckets, through.ec2.describe_vpcs, through.emr.list_clusters, through.eks.list_clusters]
    assert {code_of(call) for call in [*calls, through.sts.get_caller_identity]} == {"Injected"}
    names = ["ListBuckets", "DescribeVpcs", "ListClusters", "ListClusters", "GetCallerIdentity"]
    assert [call.action for call in proxy.calls()] == names


def test_calls_that_have_only_a_path_are_named_and_refused_in_their_own_format(proxy, through):
    proxy.inject(faults.error(400, "Injected"))

    assert code_of(through.route53.get_hosted_zone, Id="Z1") == "Injected"
    assert code_of(through.client("emr-serverless").stop_application, applicationId="00a") == "Injected"
    assert [call.action for call in proxy.calls()] == ["GetHostedZone", "StopApplication"]


def test_a_held_call_goes_on_when_released(proxy, aws, through):
    hold, create = proxy.inject(faults.HOLD), through.s3.create_bucket
    with ThreadPoolExecutor() as pool:
        pool.submit(create, Bucket="bucket")
        hold.wait_held()
        buckets_while_held = aws.s3.list_buckets()["Buckets"]
        hold.release()
    assert (len(buckets_while_held), len(aws.s3.list_buckets()["Buckets"])) == (0, 1)


def test_replies_can_be_rewritten(proxy, through):
    proxy.inject(faults.set_json("/clusters", ["shop"]))
    proxy.inject(faults.replace_text("shop", "market"))
    assert through.eks.list_clusters()["clusters"] == ["market"]


def test_tls_through_a_tunnel(upstream, tmp_path):
    authority = Authority()
    with Proxy(upstream, tls=authority.issue(tmp_path)) as secure, Tunnel() as tunnel:
        trust = ssl.create_default_context(cadata=authority.pem.decode())
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        connection = http.client.HTTPSConnection("127.0.0.1", tunnel.port, context=trust)
        connection.set_tunnel("127.0.0.1", secure.port)
        connection.request("GET", "/")
        assert connection.getresponse().status == 200
        assert [call.path for call in tunnel.calls()] == [secure.endpoint.address]


def test_a_slow_link_delivers_every_byte(upstream):
    data = bytes(range(256)) * 4096
    with SlowLink(upstream, latency_ms=10, bytes_per_second=10_000_000) as link:
        s3 = Aws(link.endpoint).s3
        s3.create_bucket(Bucket="bucket")
        s3.put_object(Bucket="bucket", Key="key", Body=data)
        assert s3.get_object(Bucket="bucket", Key="key")["Body"].read() == data
