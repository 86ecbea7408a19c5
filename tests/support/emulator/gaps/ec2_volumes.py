"""Volumes: an attachment says whether the volume ends with its instance, and a volume can be aged."""

from datetime import timedelta

from moto.ec2.models import ec2_backends
from moto.ec2.models.elastic_block_store import VolumeAttachment

from support.emulator.hooks import control
from support.sealed import ACCOUNT, REGION

VolumeAttachment.delete_on_termination = property(
    lambda attachment: bool(attachment.instance.block_device_mapping[attachment.device].delete_on_termination)
)


@control
def ec2_age_volumes(seconds, region=REGION):
    for volume in ec2_backends[ACCOUNT][region].volumes.values():
        volume.create_time -= timedelta(seconds=seconds)
