"""An account has few regions enabled, and EMR takes its region from the signature, as the other services do."""

from moto.core.responses import BaseResponse
from moto.ec2.models.availability_zones_and_regions import RegionsAndZonesBackend
from moto.emr.responses import ElasticMapReduceResponse

from support.emulator.hooks import Setting, patch
from support.sealed import REGION

ENABLED = Setting("enabled_regions", [REGION, "eu-west-1", "ap-south-1"])


@patch(RegionsAndZonesBackend)
def describe_regions(original, backend, region_names=None):
    return original(backend, region_names or ENABLED.value)


@patch(ElasticMapReduceResponse)
def get_region_from_url(_original, response, request, full_url):
    return BaseResponse.get_region_from_url(response, request, full_url)
