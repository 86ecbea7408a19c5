"""Instant fleets that honour their template and start in `pending`. Tokens and capacity are the proxy's part."""

from moto.core.responses import ActionResult
from moto.ec2.models.instances import InstanceState, StateReason
from moto.ec2.responses.fleets import Fleets
from moto.ec2.utils import convert_tag_spec, random_fleet_id

from support.emulator.gaps.ec2_instances import end_now
from support.emulator.hooks import Setting, later, patch, refusal

PENDING_SECONDS = Setting("ec2_pending_seconds", 0.3)
# The StateReason codes with which the next instances die instead of reaching `running`.
DEATHS = Setting("ec2_deaths", [])


@patch(Fleets)
def create_fleet(_original, response):
    backend = response.ec2_backend
    if response._get_param("Type") != "instant":
        raise refusal("Unsupported", "The emulator makes only instant fleets.")
    [config] = response._get_param("LaunchTemplateConfigs")
    capacity = response._get_param("TargetCapacitySpecification")
    spec = _template_data(backend, config["LaunchTemplateSpecification"]) | (config.get("Overrides") or [{}])[0]
    tags = convert_tag_spec(spec.get("TagSpecifications", []))
    for kind, added in convert_tag_spec(response._get_param("TagSpecifications", [])).items():
        tags[kind] = tags.get(kind, {}) | added
    response.error_on_dryrun()

    fleet_id, lifecycle = random_fleet_id(), capacity["DefaultTargetCapacityType"]
    tags.setdefault("instance", {})["aws:ec2:fleet-id"] = fleet_id
    instances = _run(backend, spec, capacity["TotalTargetCapacity"], tags)
    for instance in instances:
        instance.lifecycle = "spot" if lifecycle == "spot" else None
        instance.nics[0].add_tags(tags.get("network-interface", {}))
        _boot(instance)
    ids = [instance.id for instance in instances]
    launched = {"InstanceIds": ids, "InstanceType": spec["InstanceType"], "Lifecycle": lifecycle}
    return ActionResult({"FleetId": fleet_id, "Instances": [launched]})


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
