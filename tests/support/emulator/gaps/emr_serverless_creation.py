"""EMR Serverless: the calls by which tests/aws makes an application and a job run. The job runs until it is ended."""

from moto.core.responses import ActionResult
from moto.emrserverless.responses import EMRServerlessResponse

from support.emulator.gaps.emr_serverless import serverless_add, serverless_change, serverless_submit
from support.emulator.hooks import patch


@patch(EMRServerlessResponse)
def create_application(_original, response):
    name, tags = response._get_param("name"), dict(response._get_param("tags") or {})
    application = serverless_add(name, "CREATED", tags, 0, response.region)
    if interactive := response._get_param("interactiveConfiguration"):
        serverless_change(application, response.region, interactive=dict(interactive))
    return ActionResult({"applicationId": application})


@patch(EMRServerlessResponse)
def start_job_run(_original, response):
    application = response._get_param("applicationId")
    job = serverless_submit(application, "RUNNING", 0, response.region)
    return ActionResult({"applicationId": application, "jobRunId": job})
