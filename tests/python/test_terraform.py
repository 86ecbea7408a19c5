"""A Terraform state, as bytes or a path, names the targets."""

from pathlib import Path

import pytest

from settle_aws import UsageError, _child
from support.eks import Cluster
from support.states import SECRET, eks_resource, emr_resource, state

pytestmark = pytest.mark.usefixtures("sealed")


def test_the_states_emr_cluster_ends_and_its_groups_go(package, emulator, aws, clusters, network):
    emulator.configure(emr_makes_groups=True)
    instances = {"KeepJobFlowAliveWhenNoSteps": True, "Ec2SubnetId": network.subnets[0]}
    cluster = aws.emr.run_job_flow(Name="etl", ReleaseLabel="emr-7.5.0", Instances=instances)["JobFlowId"]
    content = state(emr_resource(cluster))
    with pytest.raises(UsageError, match="`yes=True`"):
        package.emr_terminate(terraform_state=content)
    assert network.groups()

    plan = package.emr_terminate(terraform_state=content, delete_security_groups=True, dry_run=True)
    package.emr_terminate(terraform_state=content, delete_security_groups=True, plan=plan)

    assert (clusters.state(cluster), network.groups()) == ("TERMINATED", [])


def test_a_state_beside_other_content_is_never_put_in_a_file(package, clusters, monkeypatch):
    named, other = clusters.create(), clusters.create()
    written, write = [], _child.scratch_file
    monkeypatch.setattr(_child, "scratch_file", lambda *arguments: written.append(arguments[1]) or write(*arguments))
    contents = {"from_file": named.encode(), "terraform_state": state(emr_resource(other))}

    package.emr_terminate(**contents, plan=package.emr_terminate(**contents, dry_run=True))

    assert clusters.states() == {named: "TERMINATED", other: "WAITING"}
    assert written
    assert SECRET.encode() not in b"".join(written)


def test_an_eks_teardown_needs_only_a_state(package, emulator, aws, network):
    Cluster(emulator, network, "shop")
    Cluster(emulator, network, "other")
    Path("state.json").write_bytes(state(eks_resource(aws, "shop")))

    package.eks_teardown(terraform_state="state.json", yes=True, skip_kubernetes=True)

    assert aws.eks.list_clusters()["clusters"] == ["other"]
