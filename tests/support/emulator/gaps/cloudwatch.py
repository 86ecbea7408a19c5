"""CloudWatch: `GetMetricData` refuses what AWS refuses, and a cluster's YARN metrics can be given samples."""

import re
from datetime import timedelta

from moto.cloudwatch.models import CloudWatchBackend, cloudwatch_backends
from moto.core.utils import utcnow

from support.emulator.hooks import control, patch, refusal
from support.sealed import ACCOUNT, REGION

MOST_QUERIES = 500


@patch(CloudWatchBackend)
def get_metric_data(original, backend, queries, **window):
    ids = [query["Id"] for query in queries]
    if not 1 <= len(ids) <= MOST_QUERIES:
        raise refusal("ValidationError", f"MetricDataQueries must have between 1 and {MOST_QUERIES} members")
    if len(set(ids)) < len(ids) or not all(re.fullmatch(r"[a-z][a-zA-Z0-9_]*", each) for each in ids):
        raise refusal("ValidationError", "Each Id must be unique, and match ^[a-z][a-zA-Z0-9_]*$")
    return original(backend, queries=queries, **window)


@control
def emr_add_sample(cluster_id, metrics, age_seconds, region=REGION):
    common = {
        "Dimensions": [{"Name": "JobFlowId", "Value": cluster_id}],
        "Timestamp": utcnow() - timedelta(seconds=age_seconds),
    }
    data = [{"MetricName": name, "Value": value, **common} for name, value in metrics.items()]
    cloudwatch_backends[ACCOUNT][region].put_metric_data("AWS/ElasticMapReduce", data)
