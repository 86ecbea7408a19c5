"""What `eks teardown` leaves alone, and what it says about it."""

from support import faults
from support.ec2 import Network
from support.eks import AGE_SECONDS, Cluster, Leftovers, controller_mark, inventory, karpenter_mark, owned_by, tag_list
from support.eks_fixtures import *  # noqa: F403


def kept(report):
    return {target["id"]: target["reason"] for target in report.targets() if target["status"] == "kept"}


def test_a_neighbour_with_a_longer_name_is_untouched(settle, aws, emulator, network):
    Cluster(emulator, network, "shop-2").live_in()
    before = inventory(aws)
    emulator.configure(eks_deletion_seconds=0)
    cluster = Cluster(emulator, network, "shop")

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--delete-volumes", "--delete-logs")

    assert inventory(aws) == before
    assert not {target["id"] for target in report.targets()} & set(before)


def test_doubtful_marks_mean_keep(settle, aws, emulator, network):
    here, elsewhere = Leftovers(emulator, network), Leftovers(emulator, Network(aws))
    older = [here.volume(), here.launch_template()]
    emulator.control("ec2_age_volumes", seconds=2 * AGE_SECONDS)
    emulator.control("ec2_age_templates", seconds=2 * AGE_SECONDS)
    shared, twice = {"kubernetes.io/cluster/shop": "shared"}, controller_mark("shop") | owned_by("search")
    listed = [
        *older,
        here.security_group(shared | controller_mark("shop")),
        here.balancer(tags=twice),
        here.instance(tags=karpenter_mark("shop") | owned_by("search")),
    ]
    here.scaling_group(tags=shared)
    here.security_group({"Name": "shop", "karpenter.sh/discovery": "shop", "kubernetes.io/cluster/Shop": "owned"})
    here.volume({"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": "pvc-2"})
    here.instance_profile(karpenter_mark("shop") | {"topology.kubernetes.io/region": "eu-west-1"})
    here.instance_profile(karpenter_mark("shop"))
    elsewhere.classic_balancer([elsewhere.security_group()])
    elsewhere.balancer(target=elsewhere.target_group())
    elsewhere.scaling_group()
    elsewhere.instance()
    elsewhere.interface()
    aws.logs.create_log_group(logGroupName="/aws/eks/shop/cluster-audit")
    aws.iam.create_open_id_connect_provider(Url="https://oidc.eks.us-east-1.invalid/id/0", ThumbprintList=["a" * 40])
    aws.ec2.create_tags(
        Resources=[network.vpc, *network.subnets], Tags=[{"Key": "kubernetes.io/cluster/shop", "Value": "owned"}]
    )
    before = inventory(aws)
    cluster = Cluster(emulator, network)

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--delete-volumes", "--delete-logs")

    assert inventory(aws) == before
    assert len(aws.ec2.describe_subnets(SubnetIds=network.subnets)["Subnets"]) == 2
    assert set(kept(report)) >= set(listed)
    assert "search" in kept(report)[listed[-1]]


def test_what_a_shared_load_balancer_needs_stays(settle, aws, cluster):
    group, target = cluster.security_group(), cluster.target_group()
    balancer = cluster.balancer([group], target, tags=controller_mark("shop") | owned_by("search"))

    report = settle.report(*cluster.teardown, "--skip-kubernetes", code=1)

    assert {balancer, group, target} <= set(inventory(aws))
    assert set(kept(report)) == {balancer, target}
    assert balancer in report.target(group)["error"]["message"]


def test_a_marked_node_of_a_foreign_scaling_group_is_not_terminated(settle, proxy, aws, cluster):
    cluster.scaling_group(tags={"team": "data"})
    aws.ec2.create_tags(Resources=list(cluster.network.live()), Tags=tag_list(owned_by("shop")))

    settle.report(*cluster.teardown, "--skip-kubernetes")

    assert proxy.calls("TerminateInstances", "DeleteAutoScalingGroup") == []


def test_data_is_kept_and_listed_unless_asked_for(settle, aws, cluster):
    volume, logs = cluster.volume(), cluster.log_group()
    aws.ec2.attach_volume(VolumeId=volume, InstanceId=cluster.instance(), Device="/dev/xvdba")

    reasons = kept(settle.report(*cluster.teardown, "--skip-kubernetes"))

    assert "--delete-volumes" in reasons[volume] and "--delete-logs" in reasons[logs]
    assert cluster.data <= set(inventory(aws))
    again = settle.report("eks", "teardown", cluster.arn, "--yes")
    assert again["status"] == "confirmed", "kept kinds are not leftovers"


def test_a_volume_that_a_foreign_instance_uses_is_never_detached(settle, aws, cluster):
    volume, rescuer = cluster.volume(), cluster.instance(tags={"Name": "rescue"})
    aws.ec2.attach_volume(VolumeId=volume, InstanceId=rescuer, Device="/dev/xvdba")

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--delete-volumes")

    assert rescuer in kept(report)[volume]
    assert aws.ec2.describe_volumes(VolumeIds=[volume])["Volumes"][0]["State"] == "in-use"


def test_a_volume_stays_although_its_foreign_user_lets_go_during_the_run(settle, proxy, aws, cluster):
    volume, rescuer = cluster.volume(), cluster.instance(tags={"Name": "rescue"})
    aws.ec2.attach_volume(VolumeId=volume, InstanceId=rescuer, Device="/dev/xvdba")
    first_write = proxy.inject(faults.HOLD, "CreateTags")
    run = settle.start(*cluster.teardown, "--skip-kubernetes", "--delete-volumes", "--output=json")
    first_write.wait_held()

    aws.ec2.detach_volume(VolumeId=volume, InstanceId=rescuer, Device="/dev/xvdba")
    first_write.release()

    assert rescuer in kept(run.wait().report())[volume]
    assert volume in inventory(aws)


def test_a_node_that_the_first_search_missed_is_no_stranger(settle, proxy, aws, cluster):
    volume, interface, node = cluster.volume(), cluster.interface([cluster.group]), cluster.instance([cluster.group])
    aws.ec2.attach_volume(VolumeId=volume, InstanceId=node, Device="/dev/xvdba")
    aws.ec2.attach_network_interface(NetworkInterfaceId=interface, InstanceId=node, DeviceIndex=1)
    nothing = "<DescribeInstancesResponse><reservationSet/></DescribeInstancesResponse>"
    lag = proxy.inject(faults.reply(200, nothing), "DescribeInstances", times=1)

    settle.report(*cluster.teardown, "--skip-kubernetes", "--delete-volumes")

    assert lag.hits == 1
    assert not cluster.owned & set(inventory(aws))


def test_keep_skips_a_kind_and_what_it_depends_on(settle, aws, cluster):
    group, target = cluster.security_group(), cluster.target_group()
    balancer, template = cluster.balancer([group], target), cluster.launch_template()

    settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "elbv2:load-balancer")

    left = set(inventory(aws))
    assert {balancer, target, group} <= left
    assert not {cluster.name, template} & left


def test_keeping_instances_keeps_what_would_take_them_along(settle, cluster):
    cluster.nodegroup(with_node=True)
    cluster.scaling_group()
    nodes = cluster.network.live()

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "ec2:instance")

    assert cluster.network.live() == nodes
    assert set(kept(report)) >= set(nodes)


def test_a_kept_node_keeps_the_group_of_its_second_interface(settle, aws, cluster):
    node, group = cluster.instance([cluster.group]), cluster.security_group()
    interface = cluster.interface([group])
    aws.ec2.attach_network_interface(NetworkInterfaceId=interface, InstanceId=node, DeviceIndex=1)

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "ec2:instance")

    assert {node, interface, group} <= set(kept(report))


def test_auto_mode_keeps_the_cluster_when_its_kept_nodes_may_not_be_searched(settle, proxy, cluster):
    proxy.inject(faults.set_json("/cluster/computeConfig", {"enabled": True}), "DescribeCluster")
    proxy.inject(faults.DENY, "DescribeInstances")

    assert cluster.name in kept(settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "ec2:instance"))
    assert proxy.calls("DeleteCluster") == []


def test_what_auto_mode_would_take_along_keeps_the_cluster(settle, proxy, cluster):
    proxy.inject(faults.set_json("/cluster/computeConfig", {"enabled": True}), "DescribeCluster")
    balancer, provider = cluster.balancer(tags={"eks:eks-cluster-name": cluster.name}), cluster.oidc_provider()

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "elbv2:load-balancer")

    assert {balancer, cluster.name, provider} <= set(kept(report))
    assert proxy.calls("DeleteCluster") == []


def test_nodes_stay_when_their_kept_groups_may_not_be_searched(settle, proxy, cluster):
    nodegroup = cluster.nodegroup(with_node=True)
    nodes = cluster.network.live()
    proxy.inject(faults.DENY, "DescribeAutoScalingGroups")

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "autoscaling:group")

    assert cluster.network.live() == nodes
    assert {nodegroup, *nodes} <= set(kept(report))


def test_a_kept_node_group_keeps_its_cluster_working(settle, aws, cluster):
    cluster.nodegroup(with_node=True)
    cluster.oidc_provider()
    before = set(inventory(aws))

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "eks:nodegroup")

    assert set(inventory(aws)) == before
    assert set(kept(report)) >= cluster.owned


def test_a_kept_group_that_eks_deletes_is_reported_gone(settle, cluster):
    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "ec2:security-group")

    assert report.target(cluster.group)["state"] == "gone"


def test_keep_skips_a_search_that_is_denied(settle, proxy, aws, cluster):
    profile = cluster.instance_profile()
    proxy.inject(faults.DENY, "iam:*")

    settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "iam:instance-profile,iam:oidc-provider")

    assert cluster.owned & set(inventory(aws)) == {profile}


def test_kept_security_groups_need_no_search_for_rules_either(settle, proxy, aws, cluster):
    proxy.inject(faults.DENY, "DescribeSecurityGroups")

    settle.report(*cluster.teardown, "--skip-kubernetes", "--keep", "ec2:security-group")

    assert cluster.name not in inventory(aws)


def test_a_mistyped_kind_is_refused_with_the_known_ones(settle, proxy):
    result = settle.run("eks", "teardown", "shop", "--yes", "--keep", "ec2:securty-group").expect(2)

    assert "ec2:security-group" in result.stderr
    assert proxy.calls() == []


def test_a_cluster_that_would_take_a_shared_load_balancer_along_is_refused(settle, proxy, cluster):
    proxy.inject(faults.set_json("/cluster/computeConfig", {"enabled": True}), "DescribeCluster")
    shared = cluster.balancer(tags={"eks:eks-cluster-name": "shop", "kubernetes.io/cluster/shop": "shared"})
    cluster.nodegroup()

    report = settle.report(*cluster.teardown, code=1)

    assert (report.target(shared)["status"], report.target("shop")["error"]["code"]) == ("kept", "WouldTakeKept")
    cluster.change(deletion_protection=True)
    assert settle.report(*cluster.teardown, code=1).target("shop")["error"]["code"] == "DeletionProtected"
    assert proxy.writes() == []


def test_a_detached_auto_mode_volume_goes_before_the_control_plane(settle, proxy, cluster):
    proxy.inject(faults.set_json("/cluster/computeConfig", {"enabled": True}), "DescribeCluster")
    cluster.volume({"eks:eks-cluster-name": "shop"})

    settle.report(*cluster.teardown, "--delete-volumes")

    assert [call.action for call in proxy.calls("DeleteVolume", "DeleteCluster")] == ["DeleteVolume", "DeleteCluster"]


def test_a_marked_scaling_group_with_no_subnet_is_listed_as_kept(settle, aws, cluster):
    group = cluster.scaling_group(MinSize=0, VPCZoneIdentifier=None, AvailabilityZones=["us-east-1a"])

    assert settle.report(*cluster.teardown).target(group)["status"] == "kept"
    assert group in inventory(aws)


def test_an_empty_scaling_group_that_is_kept_keeps_the_security_groups(settle, aws, cluster):
    group = cluster.security_group()
    cluster.scaling_group([group], MinSize=0)

    assert settle.report(*cluster.teardown, "--keep=autoscaling:group").target(group)["status"] == "kept"
    assert group in inventory(aws)


def test_a_template_that_overrides_a_foreign_scaling_groups_own_is_kept(settle, aws, cluster):
    marked, base = cluster.launch_template(), cluster.launch_template({})
    template = {
        "LaunchTemplateSpecification": {"LaunchTemplateId": base, "Version": "1"},
        "Overrides": [{"InstanceType": "m5.large", "LaunchTemplateSpecification": {"LaunchTemplateId": marked}}],
    }
    mixed = {"LaunchConfigurationName": None, "MixedInstancesPolicy": {"LaunchTemplate": template}}
    cluster.scaling_group(tags={}, MinSize=0, **mixed)

    assert settle.report(*cluster.teardown).target(marked)["status"] == "kept"
    assert marked in inventory(aws)


def test_an_instance_profile_stays_only_if_a_foreign_instance_uses_it(settle, aws, emulator, cluster):
    lent, own = cluster.instance_profile(), cluster.instance_profile()
    stranger = Leftovers(emulator, Network(aws)).instance(tags={})
    for profile, user in ((lent, stranger), (own, cluster.instance())):
        aws.ec2.associate_iam_instance_profile(IamInstanceProfile={"Name": profile}, InstanceId=user)
    before = inventory(aws)

    report = settle.report(*cluster.teardown, "--skip-kubernetes")

    after = inventory(aws)
    assert (list(kept(report)), stranger in kept(report)[lent]) == ([lent], True)
    assert (cluster.owned & set(after), after[lent]) == ({lent}, before[lent])


def test_a_kept_scaling_group_keeps_its_warm_pool(settle, proxy, aws, cluster):
    group = cluster.scaling_group()
    # A warm instance has the group's tags, and is not among the instances that the group lists.
    warm = cluster.instance(tags=owned_by("shop") | {"aws:autoscaling:groupName": group})
    aws.ec2.stop_instances(InstanceIds=[warm])

    report = settle.report(*cluster.teardown, "--skip-kubernetes", "--keep=autoscaling:group")

    assert group in kept(report)[warm]
    assert (cluster.network.live()[warm], proxy.calls("TerminateInstances")) == ("stopped", [])


def test_what_a_foreign_scaling_group_registers_with_stays(settle, aws, cluster):
    target, unused = cluster.target_group(), cluster.target_group()
    classic = cluster.classic_balancer([cluster.security_group(tags={})])
    group = cluster.scaling_group(tags={"team": "data"}, TargetGroupARNs=[target], LoadBalancerNames=[classic])

    report = settle.report(*cluster.teardown, "--skip-kubernetes")

    assert {target, classic, unused} & set(inventory(aws)) == {target, classic}
    assert group in kept(report)[target] and group in kept(report)[classic]
