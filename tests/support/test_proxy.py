"""The proxy does what the other tests rely on, as seen by a client that is not settle."""

import http.client
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.exceptions import ClientError, ConnectionClosedError, ResponseStreamingError

from support import faults
from support.aws import Aws
from support.certificates import Authority
from support.ec2 import Network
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


def test_fleets_replay_tokens_run_short_and_lag(proxy, aws, through):
    network = Network(aws)
    aws.ec2.create_launch_template(LaunchTemplateName="builder", LaunchTemplateData={"ImageId": network.image})
    config = {
        "LaunchTemplateSpecification": {"LaunchTemplateName": "builder", "Version": "1"},
        "Overrides": [{"InstanceType": name, "SubnetId": network.subnets[0]} for name in ("m5.xlarge", "m5.large")],
    }

    def fleet(token, count):
        capacity = {"TotalTargetCapacity": count, "DefaultTargetCapacityType": "spot"}
        reply = through.ec2.create_fleet(
            Type="instant", ClientToken=token, LaunchTemplateConfigs=[config], TargetCapacitySpecification=capacity
        )
        ids = [instance for group in reply["Instances"] for instance in group["InstanceIds"]]
        return ids, [error["ErrorCode"] for error in reply["Errors"]]

    proxy.fleets(spot_capacity=2, unsold_types=["m5.xlarge"], search_lag=3600)
    ids, errors = fleet("first", 3)
    assert (len(ids), errors) == (2, ["InvalidFleetConfiguration", "InsufficientInstanceCapacity"])
    assert fleet("first", 3) == (ids, errors)
    assert code_of(fleet, token="first", count=1) == "IdempotentParameterMismatch"
    assert fleet("second", 1) == ([], errors)
    assert [instance["InstanceType"] for instance in network.instances()] == ["m5.large"] * 2
    assert through.ec2.describe_instances()["Reservations"] == []
    assert len(through.ec2.describe_instances(InstanceIds=ids)["Reservations"]) == 1
    by_id = [{"Name": "instance-id", "Values": ids}]
    assert len(through.ec2.describe_instances(Filters=by_id)["Reservations"]) == 1
    proxy.fleets(id_lag=3600)
    assert through.ec2.describe_instances(Filters=by_id)["Reservations"] == []
    assert code_of(through.ec2.describe_instances, InstanceIds=ids) == "InvalidInstanceID.NotFound"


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
