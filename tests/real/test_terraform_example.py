"""examples/terraform, run by the real Terraform."""

import shutil

from support import faults
from support.ec2 import Network
from support.emr import Clusters
from support.sealed import ROOT
from support.terraform import Terraform

FROM_SETTLE = "user-agent: aws-sdk-rust"


def test_destroy_goes_on_only_once_settle_has_seen_the_cluster_end(settle, proxy, aws, emulator):
    shutil.copy(ROOT / "examples/terraform/main.tf", settle.folder)
    terraform, clusters = Terraform(settle), Clusters(emulator)
    terraform.apply(subnet_id=Network(aws).subnets[0])
    [cluster] = [each["Id"] for each in aws.emr.list_clusters()["Clusters"]]

    denial = proxy.inject(faults.DENY, "TerminateJobFlows", header=FROM_SETTLE)
    refused = terraform.destroy().expect(1)

    assert "elasticmapreduce:TerminateJobFlows" in refused.stderr
    assert terraform.resources() == ["aws_emr_cluster.etl"]
    assert clusters.state(cluster) == "WAITING"

    denial.release()
    lost = proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", header=FROM_SETTLE, times=1)
    terraform.destroy().expect(0)

    first_termination = next(call for call in proxy.calls("TerminateJobFlows") if call.applied)
    assert lost.id in first_termination.rules
    assert clusters.state(cluster) == "TERMINATED"
    assert terraform.resources() == []
