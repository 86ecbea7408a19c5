"""A fleet's instances can be dialled on this machine, and spot capacity can be taken back."""

from moto.ec2.models import ec2_backends
from moto.ec2.models.instances import StateReason
from moto.ec2.responses.fleets import Fleets

from support.emulator.gaps.ec2_instances import end_now
from support.emulator.hooks import Setting, control, patch
from support.sealed import ACCOUNT, REGION

# moto invents addresses that may be somebody's. Set this in every test that waits for a port.
ON_LOOPBACK = Setting("ec2_on_loopback", False)


@patch(Fleets)
def create_fleet(original, response):
    result = original(response)
    if ON_LOOPBACK.value:
        for interface in response.ec2_backend.enis.values():
            interface.private_ip_address = "127.0.0.1"
            interface.public_ip = interface.public_ip and "127.0.0.1"
    return result


@control
def ec2_interrupt(instance_id, region=REGION):
    instance, code = ec2_backends[ACCOUNT][region].get_instance(instance_id), "Server.SpotInstanceTermination"
    end_now(instance)
    instance.state_reason = StateReason(f"{code}: Spot instance termination", code)
