"""The job of `emr-serverless stop` and `delete`."""

from aws.account import TAG, Account, despite, until
from aws.scaffold import Scaffold

# Two of the smallest workers, on a sum that takes them longer than the job may run.
SPARK = {
    "entryPoint": "local:///usr/lib/spark/examples/jars/spark-examples.jar",
    "entryPointArguments": ["1000000"],
    "sparkSubmitParameters": "--class org.apache.spark.examples.SparkPi --conf spark.dynamicAllocation.enabled=false"
    " --conf spark.driver.cores=1 --conf spark.driver.memory=4g"
    " --conf spark.executor.cores=1 --conf spark.executor.memory=4g --conf spark.executor.instances=1",
}


def run(account: Account, scaffold: Scaffold) -> None:
    client, role = account.client("emr-serverless"), scaffold.role("serverless", "emr-serverless")
    new = {"name": account.name, "releaseLabel": "emr-7.5.0", "type": "SPARK", "tags": {TAG: account.name}}
    # Studio makes settle call ListSessions, though this release has no sessions.
    application = client.create_application(**new, interactiveConfiguration={"studioEnabled": True})["applicationId"]

    def state() -> str:
        try:
            return str(client.get_application(applicationId=application)["application"]["state"])
        except client.exceptions.ResourceNotFoundException:
            return "TERMINATED"

    until(lambda: state() == "CREATED", "the application to be created")
    work = {"executionRoleArn": role, "jobDriver": {"sparkSubmit": SPARK}, "executionTimeoutMinutes": 15}
    job = despite("ValidationException", lambda: client.start_job_run(applicationId=application, **work))["jobRunId"]

    def job_state() -> str:
        return str(client.get_job_run(applicationId=application, jobRunId=job)["jobRun"]["state"])

    until(lambda: job_state() in ("RUNNING", "SUCCESS", "FAILED"), "the job run to start")
    assert job_state() == "RUNNING", f"the job run is {job_state()}"

    stop, delete = ["emr-serverless", "stop"], ["emr-serverless", "delete"]
    assert account.settle(*stop, "00" + "a" * 14, code=1).target()["error"]["code"] == "NotFound"
    assert account.settle(*stop, application, code=1).target()["error"]["code"] == "JobsRunning"
    account.settle(*stop, application, "--cancel-jobs")
    assert (state(), job_state()) == ("STOPPED", "CANCELLED")

    sweep = [*delete, f"--match-name={account.name}", f"--match-tag={TAG}={account.name}", "--yes"]
    assert account.settle(*sweep, "--idle-for=1h").target(application)["reason"].startswith("idle for")
    account.settle(*sweep)
    assert state() == "TERMINATED", state()
    assert account.settle(*delete, application, "--missing-ok").target()["changed"] is False
