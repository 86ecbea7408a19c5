"""The EMR reads that Terraform's provider makes and moto lacks."""

from moto.core.responses import EmptyResult
from moto.emr.responses import ElasticMapReduceResponse

from support.emulator.hooks import patch


@patch(ElasticMapReduceResponse)
def list_instance_fleets(_original, _response):
    return EmptyResult()


@patch(ElasticMapReduceResponse)
def get_auto_termination_policy(_original, _response):
    return EmptyResult()
