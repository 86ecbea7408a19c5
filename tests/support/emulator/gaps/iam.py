"""IAM: listings of instance profiles have no tags and obey PathPrefix, and an absent OIDC provider is an error."""

import copy

from moto.core.responses import ActionResult, PaginatedResult
from moto.iam.models import IAMBackend
from moto.iam.responses import IamResponse

from support.emulator.hooks import patch


@patch(IamResponse)
def list_instance_profiles(_original, response):
    prefix = response._get_param("PathPrefix", "/")
    profiles = [copy.copy(each) for each in response.backend.get_instance_profiles() if each.path.startswith(prefix)]
    for profile in profiles:
        profile.tags = None
    return PaginatedResult({"InstanceProfiles": profiles})


@patch(IamResponse)
def list_instance_profile_tags(_original, response):
    profile = response.backend.get_instance_profile(response._get_param("InstanceProfileName"))
    return ActionResult({"Tags": profile.tags, "IsTruncated": False})


@patch(IAMBackend)
def delete_open_id_connect_provider(original, backend, arn):
    backend.get_open_id_connect_provider(arn)
    original(backend, arn)
