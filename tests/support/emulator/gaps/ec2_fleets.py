"""Instant fleets: client tokens, scarce capacity, errors inside a 200 reply, and instances that start in `pending`."""

import copy
import time

from moto.core.responses import ActionResult
from moto.ec2.models.instances import InstanceState, StateReason
from moto.ec2.responses.fleets import Fleets
from moto.ec2.utils import convert_tag_spec, random_fleet_id

from support.emulator.gaps.ec2_instances import end_now
from support.emulator.hooks import Setting, later, patch, refusal

PENDING_SECONDS = Setting("ec2_pending_seconds", 0.3)
# The StateReason codes with which the next instances die instead of reaching `running`.
DEATHS = Setting("ec2_deaths", [])
# How many more spot instances can be had. None means no limit.
SPOT_CAPACITY = Setting("ec2_spot_capacity", None)
MOST_PER_FLEET = Setting("ec2_most_per_fleet", None)
# Instance types that the zone does not sell: each is an error beside the other types' instances.
UNSOLD_TYPES = Setting("ec2_unsold_types", [])
# The code and message with which each of the next fleets comes back empty.
REFUSALS = Setting("ec2_fleet_refusals", [])


@patch(Fleets)
def create_fleet(_original, response):
    token = response._get_param("ClientToken", "")
    if len(token) > 64 or not token.isascii():
        raise refusal("InvalidParameterValue", "A client token has up to 64 ASCII characters.")
    if not token:
        return ActionResult(_create(response))
    # Each region has its own backend, which a reset replaces.
    tokens = vars(response.ec2_backend).setdefault("fleet_tokens", {})
    params = copy.deepcopy(response.params)
    if token not in tokens:
        tokens[token] = params, _create(response)
    first_params, reply = tokens[token]
    if params != first_params:
        raise refusal("IdempotentParameterMismatch", "The client token was used before with other parameters.")
    return ActionResult(reply)


def _create(response):
    backend = response.ec2_backend
    if response._get_param("Type") != "instant":
        raise refusal("Unsupported", "The emulator makes only instant fleets.")
    [config] = response._get_param("LaunchTemplateConfigs")
    capacity = response._get_param("TargetCapacitySpecification")
    template = _template_data(backend, config["LaunchTemplateSpecification"])
    tags = convert_tag_spec(template.get("TagSpecifications", []))
    for kind, added in convert_tag_spec(response._get_param("TagSpecifications", [])).items():
        tags[kind] = tags.get(kind, {}) | added
    response.error_on_dryrun()

    fleet_id, lifecycle = random_fleet_id(), capacity["DefaultTargetCapacityType"]
    count, override, errors = _allot(capacity["TotalTargetCapacity"], config.get("Overrides") or [{}], lifecycle)
    listed = [{"Lifecycle": lifecycle, "ErrorCode": code, "ErrorMessage": message} for code, message in errors]
    if count == 0:
        return {"FleetId": fleet_id, "Instances": [], "Errors": listed}

    spec = template | override
    tags.setdefault("instance", {})["aws:ec2:fleet-id"] = fleet_id
    instances = _run(backend, spec, count, tags)
    if lifecycle == "spot" and SPOT_CAPACITY.value is not None:
        SPOT_CAPACITY.value -= count
    for instance in instances:
        instance.lifecycle = "spot" if lifecycle == "spot" else None
        instance.nics[0].add_tags(tags.get("network-interface", {}))
        instance.ordered_at = time.monotonic()
        _boot(instance)
    ids = [instance.id for instance in instances]
    launched = {"InstanceIds": ids, "InstanceType": spec["InstanceType"], "Lifecycle": lifecycle}
    return {"FleetId": fleet_id, "Instances": [launched], "Errors": listed}


def _allot(wanted, overrides, lifecycle):
    """How many instances a fleet gets, from which override, and the codes and messages of its errors."""
    if REFUSALS.value:
        return 0, None, [REFUSALS.value.pop(0)]
    sold, errors = [], []
    for override in overrides:
        if (name := override.get("InstanceType")) in UNSOLD_TYPES.value:
            message = f"Your requested instance type ({name}) is not supported in this zone."
            errors.append(("InvalidFleetConfiguration", message))
        else:
            sold.append(override)
    if not sold:
        return 0, None, errors
    limits = (wanted, MOST_PER_FLEET.value, SPOT_CAPACITY.value if lifecycle == "spot" else None)
    count = min(limit for limit in limits if limit is not None)
    if count < wanted:
        errors.append(("InsufficientInstanceCapacity", "There is not enough capacity."))
    return count, sold[0], errors


def _template_data(backend, named):
    if "Version" not in named:
        raise refusal("MissingParameter", "A launch template specification needs a version.")
    if "LaunchTemplateId" in named:
        template = backend.get_launch_template(named["LaunchTemplateId"])
    else:
        template = backend.get_launch_template_by_name(named["LaunchTemplateName"])
    return template.get_version(named["Version"]).data


def _run(backend, spec, count, tags):
    [interface] = spec.get("NetworkInterfaces") or [{}]
    if interface and spec.get("SecurityGroupIds"):
        raise refusal("InvalidParameterCombination", "Network interfaces and instance-level groups exclude each other.")
    backend.describe_images(ami_ids=[spec["ImageId"]])
    subnet = backend.get_subnet(spec.get("SubnetId") or interface["SubnetId"])
    disks = {"block_device_mappings": spec["BlockDeviceMappings"]} if spec.get("BlockDeviceMappings") else {}
    reservation = backend.run_instances(
        spec["ImageId"],
        count,
        spec.get("UserData"),
        security_group_names=[],
        security_group_ids=interface.get("Groups") or spec.get("SecurityGroupIds") or [],
        instance_type=spec["InstanceType"],
        is_instance_type_default=True,  # Skips a slow search of moto's catalogue.
        region_name=backend.region_name,
        subnet_id=subnet.id,
        associate_public_ip=interface.get("AssociatePublicIpAddress"),
        key_name=spec.get("KeyName"),
        metadata_options=spec.get("MetadataOptions"),
        tags=tags,
        **disks,
    )
    return reservation.instances


def _boot(instance):
    death = DEATHS.value.pop(0) if DEATHS.value else None

    def finish():
        if instance.state != "pending":
            return
        instance._state = InstanceState("running", 16)
        if death:
            end_now(instance)
            instance.state_reason = StateReason(f"{death}: the instance did not start", death)

    instance._state = InstanceState("pending", 0)
    later(PENDING_SECONDS.value, finish)
