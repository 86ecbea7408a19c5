"""Runs a job on spot instances, uploads its results, and always tears the instances down.

In an Airflow task, with this file beside the DAG:

    @task(retries=3, execution_timeout=timedelta(hours=1))
    def train(ti=None):
        workers = pipeline.Workers("ami-0abc", ["m5.xlarge", "m5.large"], ["subnet-0abc"], count=4)
        try:
            return pipeline.run(f"{ti.dag_id}/{ti.run_id}/{ti.task_id}", workers, fit_model, "s3://bucket/models/")
        except settle_aws.SettleError as error:
            if error.retryable:
                raise
            raise AirflowFailException(str(error)) from error

`execution_timeout` raises an exception in the task, so the teardown also runs then. If the process is killed, the retry
finds the same instances under the same name; and if no retry comes, `settle ec2 teardown --expired` removes them.
"""

import hashlib
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

import settle_aws

Job = Callable[[list[str], Path], None]
"""Is given the instances' private addresses, and a folder to fill with results."""


@dataclass(frozen=True)
class Workers:
    image: str
    instance_types: Sequence[str]
    subnets: Sequence[str]
    count: int = 1
    ttl: timedelta = timedelta(hours=6)
    """Longer than the job can take, as a sweep of expired launches does not ask whether it is still at work."""


def run(run_id: str, workers: Workers, job: Job, destination: str) -> list[str]:
    """Returns the uploaded objects' URLs. `run_id` must be the same for each retry, and differ between runs."""
    name = "pipeline-" + hashlib.sha256(run_id.encode()).hexdigest()[:16]
    with (
        settle_aws.ec2_launched(
            name,
            image=workers.image,
            instance_types=workers.instance_types,
            subnets=workers.subnets,
            count=workers.count,
            ttl=workers.ttl,
            on_demand_fallback=True,
            tag={"run": run_id},
        ) as launch,
        tempfile.TemporaryDirectory() as results,
    ):
        addresses = [address for target in launch.targets if (address := target.evidence.get("private_ip"))]
        job(addresses, Path(results))
        upload = settle_aws.s3_put(results, destination, recursive=True)
    return [target.id for target in upload.targets]
