"""The emulator's fleets do what the other tests rely on, as seen by a client that is not settle."""

import pytest
from botocore.exceptions import ClientError

from support.aws import Aws
from support.emulator import NEVER

SHORT = "InsufficientInstanceCapacity"


@pytest.fixture
def ec2(upstream):
    return Aws(upstream, sees_lag=True).ec2


@pytest.fixture
def fleet(ec2, network):
    """Orders a fleet. Returns its instances' ids and its errors' codes."""
    ec2.create_launch_template(LaunchTemplateName="builder", LaunchTemplateData={"ImageId": network.image})
    config = {
        "LaunchTemplateSpecification": {"LaunchTemplateName": "builder", "Version": "1"},
        "Overrides": [{"InstanceType": name, "SubnetId": network.subnets[0]} for name in ("m5.xlarge", "m5.large")],
    }

    def fleet(token, count=1, market="spot"):
        capacity = {"TotalTargetCapacity": count, "DefaultTargetCapacityType": market}
        reply = ec2.create_fleet(
            Type="instant", ClientToken=token, LaunchTemplateConfigs=[config], TargetCapacitySpecification=capacity
        )
        ids = [instance for group in reply["Instances"] for instance in group["InstanceIds"]]
        return ids, [error["ErrorCode"] for error in reply["Errors"]]

    return fleet


def code_of(call, **arguments):
    with pytest.raises(ClientError) as caught:
        call(**arguments)
    return caught.value.response["Error"]["Code"]


def found(ec2, **arguments):
    reservations = ec2.describe_instances(**arguments)["Reservations"]
    return [instance["InstanceId"] for each in reservations for instance in each["Instances"]]


def test_fleets_replay_tokens_and_run_short(emulator, network, fleet):
    emulator.configure(ec2_spot_capacity=2, ec2_unsold_types=["m5.xlarge"])

    ids, errors = fleet("first", 3)

    assert (len(ids), errors) == (2, ["InvalidFleetConfiguration", SHORT])
    assert fleet("first", 3) == (ids, errors)
    assert code_of(fleet, token="first", count=1) == "IdempotentParameterMismatch"
    assert fleet("second") == ([], errors)
    assert [instance["InstanceType"] for instance in network.instances()] == ["m5.large"] * 2


def test_a_refusal_is_used_once_and_replayed_under_its_token(emulator, fleet):
    emulator.configure(ec2_fleet_refusals=[("Refused", "No <luck> & no instance.")], ec2_most_per_fleet=1)

    assert fleet("first") == fleet("first") == ([], ["Refused"])
    ids, errors = fleet("second", 2, "on-demand")
    assert (len(ids), errors) == (1, [SHORT])


@pytest.mark.parametrize("token", ["x" * 65, "é"], ids=["long", "not ASCII"])
def test_a_malformed_token_is_refused(fleet, token):
    assert code_of(fleet, token=token) == "InvalidParameterValue"


def test_reads_lag_behind_a_fleet_but_not_for_the_second_client(emulator, aws, ec2, network, fleet):
    emulator.configure(ec2_search_lag=NEVER)
    aws.ec2.run_instances(ImageId=network.image, MinCount=1, MaxCount=1)
    [other] = network.live()
    ids, _ = fleet("first", 2)
    by_id = [{"Name": "instance-id", "Values": ids}]

    assert found(ec2) == [other]
    assert found(ec2, InstanceIds=ids) == found(ec2, Filters=by_id) == ids
    assert found(aws.ec2) == [other, *ids]

    emulator.configure(ec2_search_lag=0, ec2_id_lag=NEVER)

    assert (found(ec2), found(ec2, Filters=by_id)) == ([other, *ids], [])
    assert code_of(ec2.describe_instances, InstanceIds=ids) == "InvalidInstanceID.NotFound"
    assert code_of(ec2.terminate_instances, InstanceIds=ids) == "InvalidInstanceID.NotFound"
    assert found(aws.ec2, InstanceIds=ids) == ids
