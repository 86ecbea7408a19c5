"""CloudWatch: `GetMetricData` refuses what AWS refuses, and a cluster's YARN metrics can be given samples."""

import re
from datetime import timedelta

from moto.cloudwatch.models import CloudWatchBackend, cloudwatch_backends
from moto.core.utils import utcnow
from moto.emr.models import ElasticMapReduceBackend

from support.emulator.hooks import Setting, control, patch, refusal
from support.sealed import ACCOUNT, REGION

MOST_QUERIES = 500
# A new cluster has one sample, which shows it idle.
SENDS_SAMPLES = Setting("emr_sends_samples", False)


@patch(CloudWatchBackend)
def get_metric_data(original, backend, queries, **window):
    ids = [query["Id"] for query in queries]
    if not 1 <= len(ids) <= MOST_QUERIES:
        raise refusal("ValidationError", f"MetricDataQueries must have between 1 and {MOST_QUERIES} members")
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[a-z][a-zA-Z0-9_]*", each) for each in ids):
        raise refusal("ValidationError", "Each Id must be unique, and match ^[a-z][a-zA-Z0-9_]*$")
    return original(backend, queries=queries, **window)


@patch(ElasticMapReduceBackend)
def run_job_flow(original, backend, **request):
    cluster = original(backend, **request)
    if SENDS_SAMPLES.value:
        emr_add_sample(cluster.id, {"IsIdle": 1, "AppsRunning": 0, "AppsPending": 0}, 0, backend.region_name)
    return cluster


@control
def emr_add_sample(cluster_id, metrics, age_seconds, region=REGION):
    common = {
        "Dimensions": [{"Name": "JobFlowId", "Value": cluster_id}],
        "Timestamp": utcnow() - timedelta(seconds=age_seconds),
    }
    data = [{"MetricName": name, "Value": value, **common} for name, value in metrics.items()]
    cloudwatch_backends[ACCOUNT][region].put_metric_data("AWS/ElasticMapReduce", data)
