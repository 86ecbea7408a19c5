"""Launch templates: the right error for an absent one, current tags, pages, and a way to age them."""

from datetime import timedelta

from moto.core.responses import ActionResult
from moto.ec2.models import ec2_backends
from moto.ec2.models.launch_templates import LaunchTemplateBackend
from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.responses.tags import TagResponse

from support.emulator.hooks import control, patch
from support.sealed import ACCOUNT, REGION


@patch(LaunchTemplateBackend)
def delete_launch_template(original, backend, name, template_id):
    template = backend.get_launch_template_by_name(name) if name else backend.get_launch_template(template_id)
    return original(backend, None, template.id)


@patch(TagResponse)
def create_tags(original, response):
    for resource in response._get_param("Resources", []):
        if resource.startswith("lt-"):
            response.ec2_backend.get_launch_template(resource)
    return original(response)


@patch(LaunchTemplates)
def describe_launch_templates(_original, response):
    backend, ids = response.ec2_backend, response._get_param("LaunchTemplateIds", [])
    response.error_on_dryrun()
    for template_id in ids:
        backend.get_launch_template(template_id)
    names = response._get_param("LaunchTemplateNames", [])
    templates = backend.describe_launch_templates(names, ids, response._filters_from_querystring())
    start = int(response._get_param("NextToken") or 0)
    end = start + response._get_int_param("MaxResults", 200)
    page = [_described(template) for template in templates[start:end]]
    return ActionResult({"LaunchTemplates": page, "NextToken": str(end) if end < len(templates) else None})


def _described(template):
    return {
        "CreateTime": template.create_time,
        "DefaultVersionNumber": template.default_version_number,
        "LatestVersionNumber": template.latest_version_number,
        "LaunchTemplateId": template.id,
        "LaunchTemplateName": template.name,
        "Tags": template.get_tags(),
    }


@control
def ec2_age_templates(seconds, region=REGION):
    for template in ec2_backends[ACCOUNT][region].launch_templates.values():
        for made in (template, *template.versions):
            made.create_time -= timedelta(seconds=seconds)
