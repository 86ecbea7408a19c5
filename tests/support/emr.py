"""EMR clusters in the emulator."""

from collections.abc import Mapping

from support.aws import Aws
from support.emulator import Emulator
from support.sealed import ACCOUNT, REGION

UNKNOWN_CLUSTER = "j-0000000000000"


def cluster_arn(cluster: str, region: str = REGION, account: str = ACCOUNT) -> str:
    return f"arn:aws:elasticmapreduce:{region}:{account}:cluster/{cluster}"


class Clusters:
    def __init__(self, emulator: Emulator, region: str = REGION) -> None:
        self._emulator = emulator
        self._region = region
        self._emr = Aws(emulator.endpoint).client("emr", region)

    def create(
        self, name: str = "etl", tags: Mapping[str, str] | None = None, protected: bool = False, busy: bool = False
    ) -> str:
        cluster: str = self._emr.run_job_flow(
            Name=name,
            ReleaseLabel="emr-7.5.0",
            Instances={"KeepJobFlowAliveWhenNoSteps": True, "TerminationProtected": protected},
            Tags=[{"Key": key, "Value": value} for key, value in (tags or {}).items()],
        )["JobFlowId"]
        if busy:
            self.add_step(cluster)
        return cluster

    def add_step(self, cluster: str) -> None:
        self._emr.add_job_flow_steps(JobFlowId=cluster, Steps=[{"Name": "load", "HadoopJarStep": {"Jar": "load.jar"}}])

    def change(self, cluster: str, **changes: object) -> None:
        """Takes the arguments of `emr_change` in emulator/gaps/emr.py."""
        self._emulator.control("emr_change", cluster_id=cluster, region=self._region, **changes)

    def state(self, cluster: str) -> str:
        return str(self._emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]["State"])

    def states(self) -> dict[str, str]:
        pages = self._emr.get_paginator("list_clusters").paginate()
        return {cluster["Id"]: cluster["Status"]["State"] for cluster in pages.search("Clusters")}

    def step_states(self, cluster: str) -> list[str]:
        return [step["Status"]["State"] for step in self._emr.list_steps(ClusterId=cluster)["Steps"]]
