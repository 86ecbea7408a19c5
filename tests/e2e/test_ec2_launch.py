"""`ec2 launch` on a sound network: what each flag makes, and what a name means."""

import base64

import pytest

from support import faults
from support.ec2 import INSTANCE, tags_of
from support.emulator import NEVER

SPOT_STRATEGY = "SpotOptions.AllocationStrategy"


def test_a_clean_launch_is_one_fleet_and_ends_when_the_instances_run(settle, proxy, emulator, network):
    emulator.configure(ec2_pending_seconds=NEVER)

    run = settle.start(*network.launch("build-42"), "--count=2", "--output=json")
    run.wait_for_stderr("pending")
    assert run.is_running
    emulator.skip_ahead()
    report = run.wait().report()

    assert network.live() == dict.fromkeys(report.statuses(INSTANCE), "running")
    assert len(network.live()) == 2
    [fleet] = proxy.calls("CreateFleet")
    assert (fleet.params["Type"], fleet.params[SPOT_STRATEGY]) == ("instant", "price-capacity-optimized")
    for instance in network.instances():
        target = report.target(instance["InstanceId"])
        assert (target["status"], target["state"], target["changed"]) == ("confirmed", "running", True)
        seen = [target["evidence"][field] for field in ("type", "zone", "lifecycle", "private_ip")]
        assert seen == [instance["InstanceType"], "us-east-1a", "spot", instance["PrivateIpAddress"]]
        metadata = instance["MetadataOptions"]
        assert (metadata["HttpTokens"], metadata["HttpPutResponseHopLimit"]) == ("required", 2)


def test_the_flags_reach_the_instance(settle, proxy, aws, network, tmp_path):
    script = "#!/bin/sh\r\necho prêt\n".encode() + b"\x1f\x8b\xff"
    (tmp_path / "boot.sh").write_bytes(script)
    groups = [network.security_group("web"), network.security_group("admin")]
    flags = ["--instance-profile=builder", "--key-name=ci", "--user-data=boot.sh", "--disk-size=50", "--public-ip"]
    flags += ["--security-groups", ", ".join(groups), "--metadata-hop-limit=1", "--max-price=0.05"]

    report = settle.report(*network.launch("build"), *flags)

    [instance], template = network.instances(), network.template_data()
    assert (instance["ImageId"], instance["KeyName"]) == (network.image, "ci")
    assert {group["GroupId"] for group in instance["SecurityGroups"]} == set(groups)
    assert instance["MetadataOptions"]["HttpPutResponseHopLimit"] == 1
    assert report.target(instance["InstanceId"])["evidence"]["public_ip"] == instance["PublicIpAddress"]
    assert (base64.b64decode(template["UserData"]), template["IamInstanceProfile"]) == (script, {"Name": "builder"})
    [volume] = aws.ec2.describe_volumes()["Volumes"]
    assert (volume["Size"], volume["Attachments"][0]["Device"]) == (50, instance["RootDeviceName"])
    [fleet] = proxy.calls("CreateFleet")
    assert {float(value) for name, value in fleet.params.items() if name.endswith(".MaxPrice")} == {0.05}


def test_on_demand_with_a_profile_arn_user_data_from_stdin_and_no_public_ip(settle, network):
    profile = "arn:aws:iam::123456789012:instance-profile/ci/builder"
    flags = ["--on-demand", "--instance-profile", profile, "--user-data=-", "--no-public-ip"]

    [target] = settle.report(*network.launch("build"), *flags, stdin=b"x" * 16384).targets(INSTANCE)

    [instance], template = network.instances(), network.template_data()
    assert "InstanceLifecycle" not in instance
    assert (target["evidence"]["lifecycle"], target["evidence"]["public_ip"]) == ("on-demand", None)
    assert template["NetworkInterfaces"][0]["AssociatePublicIpAddress"] is False
    assert (base64.b64decode(template["UserData"]), template["IamInstanceProfile"]) == (b"x" * 16384, {"Arn": profile})


def test_every_type_is_offered_in_every_subnet(settle, proxy, network):
    settle.report(*network.launch("build", "m5.xlarge, m5.large,"), "--subnets", network.subnets[1])

    [fleet] = proxy.calls("CreateFleet")
    types = {name.removesuffix("InstanceType"): value for name, value in fleet.params.items() if "InstanceType" in name}
    pools = [(kind, fleet.params[f"{override}SubnetId"]) for override, kind in types.items()]
    assert sorted(pools) == sorted((kind, subnet) for kind in ("m5.large", "m5.xlarge") for subnet in network.subnets)


def test_all_that_is_made_is_tagged_as_it_is_made(settle, proxy, aws, network):
    settle.report(
        *network.launch("build"), "--temporary-security-group", "--disk-size=8", "--tag=team=a=b", "--tag=ci="
    )

    made = [*network.instances(), *network.templates(), *network.groups(), *aws.ec2.describe_volumes()["Volumes"]]
    assert len(made) == 4
    for resource in made:
        assert tags_of(resource).items() >= {"settle:launch": "build", "team": "a=b", "ci": ""}.items(), resource
    tagged_later = {call.params["ResourceId.1"] for call in proxy.calls("CreateTags")}
    assert tagged_later <= {network.templates()[0]["LaunchTemplateId"]}


def test_a_temporary_group_is_closed_unless_it_is_opened(settle, network):
    settle.report(*network.launch("closed"), "--temporary-security-group")
    openings = ["--allow=22:10.0.0.0/8", "--allow=8000-8080:2001:db8::/32"]
    report = settle.report(*network.launch("open"), "--temporary-security-group", *openings)

    groups = {tags_of(group)["settle:launch"]: group for group in network.groups()}
    assert groups["closed"]["IpPermissions"] == []
    ssh, web = sorted(groups["open"]["IpPermissions"], key=lambda rule: rule["FromPort"])
    assert (ssh["IpProtocol"], ssh["FromPort"], ssh["ToPort"]) == ("tcp", 22, 22)
    assert (web["IpProtocol"], web["FromPort"], web["ToPort"]) == ("tcp", 8000, 8080)
    assert (ssh["IpRanges"][0]["CidrIp"], web["Ipv6Ranges"][0]["CidrIpv6"]) == ("10.0.0.0/8", "2001:db8::/32")
    assert report.statuses("ec2:security-group") == {groups["open"]["GroupId"]: "confirmed"}
    for instance in network.instances():
        own = groups[tags_of(instance)["settle:launch"]]
        assert [group["GroupId"] for group in instance["SecurityGroups"]] == [own["GroupId"]]
        assert own["VpcId"] == network.vpc


def test_a_rerun_from_another_machine_finds_the_same_instances(settle, proxy, network, tmp_path):
    first = settle.report(*network.launch("build", "m5.large,m5.xlarge"), "--tag=a=1", "--tag=b=2", "--ttl=1h")
    writes, templates = len(proxy.writes()), network.templates()

    again = network.launch("build", "m5.xlarge, m5.large")
    second = settle.report(*again, "--tag=b=2", "--tag=a=1", "--ttl=60m", env={"HOME": str(tmp_path)})

    assert second.statuses() == first.statuses()
    assert not any(target["changed"] for target in second.targets())
    [write] = proxy.writes()[writes:]
    assert network.is_proof(write, "build")
    assert network.templates() == templates


def test_other_options_under_a_live_name_change_nothing(settle, proxy, network):
    settle.report(*network.launch("build"))
    writes = len(proxy.writes())

    for other in (["--count=2"], ["--instance-types=c5.large"], ["--temporary-security-group"], ["--on-demand"]):
        [error] = settle.report(*network.launch("build"), *other, code=1).errors()
        assert "ec2 teardown build" in error["hint"]

    assert len(proxy.writes()) == writes


def test_after_teardown_the_name_is_free_again(settle, network):
    first = settle.report(*network.launch("build")).statuses(INSTANCE)
    settle.report("ec2", "teardown", "build", "--grace=0")

    second = settle.report(*network.launch("build")).statuses(INSTANCE)

    assert list(network.live()) == list(second) != list(first)


def test_a_rerun_replaces_an_instance_that_was_taken_back(settle, aws, network):
    launch = (*network.launch("build"), "--count=2")
    taken, survivor = settle.report(*launch).statuses(INSTANCE)
    aws.ec2.terminate_instances(InstanceIds=[taken])

    report = settle.report(*launch)

    assert set(report.statuses(INSTANCE)) == set(network.live()) > {survivor}
    assert len(network.instances()) == 3


def test_the_read_only_modes_make_nothing(settle, proxy, network):
    launch = (*network.launch("build"), "--temporary-security-group")

    plan = settle.report(*launch, "--dry-run")
    settle.report(*launch, "--wait-only", "--timeout=0", code=3)
    settle.report(*launch, "--expect-account=999999999999", code=4)

    assert plan["status"] == "planned"
    assert {target["kind"] for target in plan.targets()} == {INSTANCE, "ec2:security-group", "ec2:launch-template"}
    assert proxy.writes() == []


def test_wait_only_confirms_another_runs_launch(settle, proxy, network):
    launched = settle.report(*network.launch("build"))
    writes = proxy.inject(faults.WATCH, "Create*")

    watched = settle.report(*network.launch("build"), "--wait-only", "--timeout=0")

    assert (watched.statuses(INSTANCE), writes.hits) == (launched.statuses(INSTANCE), 0)


def test_many_instances_cost_requests_by_the_page(settle, network):
    report = settle.report(*network.launch("farm"), "--count=120")

    assert len(report.targets(INSTANCE)) == 120
    assert report["requests"] < 15


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--count=0"], "--count"),
        (["--max-price=cheap"], "cheap"),
        (["--max-price=0"], "price"),
        (["--disk-size=big"], "big"),
        (["--ttl=2"], "unit"),
        (["--tag=team"], "KEY=VALUE"),
        (["--tag=aws:team=a"], "aws:"),
        (["--tag=settle:launch=other"], "settle:"),
        (["--tag", "team=" + "x" * 257], "256"),
        (["--subnets=vpc-0abc"], "vpc-0abc"),
        (["--allow=22:10.0.0.0/8"], "--temporary-security-group"),
        (["--temporary-security-group", "--allow=22:10.0.0.0/33"], "10.0.0.0/33"),
        (["--temporary-security-group", "--allow=70000:10.0.0.0/8"], "70000"),
        (["--user-data=absent.sh"], "absent.sh"),
        (["--user-data=-"], "16 KiB"),
    ],
)
def test_bad_input_is_named_before_any_call(settle, proxy, flags, cause):
    launch = ("ec2", "launch", "build", "--image=ami-0abc", "--instance-types=m5.large", "--subnets=subnet-0abc")

    assert cause in settle.usage_error(*launch, *flags, stdin=b"x" * 16385)
    assert proxy.calls() == []


def test_a_name_that_could_match_others_or_not_be_stored_is_refused(settle, proxy):
    flags = ("--image=ami-0abc", "--instance-types=m5.large", "--subnets=subnet-0abc")

    for name in ("", "build-*", "build?", "two words", "x" * 200):
        assert "name" in settle.usage_error("ec2", "launch", name, *flags).lower()
        assert "name" in settle.usage_error("ec2", "teardown", name).lower()
    assert proxy.calls() == []


def test_wait_only_confirms_tagged_instances_that_have_no_template(settle, aws, network):
    settle.report(*network.launch("build"))
    aws.ec2.delete_launch_template(LaunchTemplateId=network.templates()[0]["LaunchTemplateId"])

    assert len(settle.report(*network.launch("build"), "--wait-only", "--timeout=0").targets("ec2:instance")) == 1
