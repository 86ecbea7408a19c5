"""EMR clusters in the emulator."""

from collections.abc import Mapping, Sequence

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
        self,
        name: str = "etl",
        tags: Mapping[str, str] | None = None,
        protected: bool = False,
        busy: bool = False,
        applications: Sequence[str] = ("Hadoop", "Spark"),
    ) -> str:
        cluster: str = self._emr.run_job_flow(
            Name=name,
            ReleaseLabel="emr-7.5.0",
            Applications=[{"Name": application} for application in applications],
            Instances={"KeepJobFlowAliveWhenNoSteps": True, "TerminationProtected": protected},
            Tags=[{"Key": key, "Value": value} for key, value in (tags or {}).items()],
        )["JobFlowId"]
        if busy:
            self.add_step(cluster)
        return cluster

    def add_step(self, cluster: str) -> None:
        self._emr.add_job_flow_steps(JobFlowId=cluster, Steps=[{"Name": "load", "HadoopJarStep": {"Jar": "load.jar"}}])

    def add_session(self, cluster: str, state: str = "BUSY", changed: int = 0, started: int | None = None) -> str:
        """Times are in seconds ago; `changed` is when it reached `state`."""
        return self._control("emr_add_session", cluster, state=state, changed=changed, started=started or changed)

    def add_notebook_run(
        self, cluster: str, state: str = "RUNNING", changed: int = 0, started: int | None = None
    ) -> str:
        """Times are in seconds ago; `changed` is when it reached `state`."""
        return self._control("emr_add_notebook_run", cluster, state=state, changed=changed, started=started or changed)

    def finish_work(self, cluster: str) -> None:
        """Ends its sessions and notebook runs."""
        self._control("emr_finish_work", cluster)

    def add_sample(self, cluster: str, age_seconds: int = 120, **metrics: int) -> None:
        """What YARN told CloudWatch: that it was idle, but for `metrics`."""
        idle = {"IsIdle": 1, "AppsRunning": 0, "AppsPending": 0}
        self._control("emr_add_sample", cluster, metrics=idle | metrics, age_seconds=age_seconds)

    def _control(self, function: str, cluster: str, **arguments: object) -> str:
        return str(self._emulator.control(function, cluster_id=cluster, region=self._region, **arguments))

    def change(self, cluster: str, **changes: object) -> None:
        """Takes the arguments of `emr_change` in emulator/gaps/emr.py."""
        self._control("emr_change", cluster, **changes)

    def state(self, cluster: str) -> str:
        return str(self._emr.describe_cluster(ClusterId=cluster)["Cluster"]["Status"]["State"])

    def states(self) -> dict[str, str]:
        pages = self._emr.get_paginator("list_clusters").paginate()
        return {cluster["Id"]: cluster["Status"]["State"] for cluster in pages.search("Clusters")}

    def step_states(self, cluster: str) -> list[str]:
        return [step["Status"]["State"] for step in self._emr.list_steps(ClusterId=cluster)["Steps"]]
