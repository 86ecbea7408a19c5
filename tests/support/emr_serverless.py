"""EMR Serverless applications in the emulator."""

from collections.abc import Mapping

from support.aws import Aws
from support.emulator import Emulator
from support.sealed import ACCOUNT, REGION

STOP, DELETE = ("emr-serverless", "stop"), ("emr-serverless", "delete")
APPLICATION = "emr-serverless:application"
UNKNOWN_APPLICATION = "00zzzzzzzzzzzzzz"


def application_arn(application: str, region: str = REGION, account: str = ACCOUNT) -> str:
    return f"arn:aws:emr-serverless:{region}:{account}:/applications/{application}"


class Applications:
    def __init__(self, emulator: Emulator, region: str = REGION) -> None:
        self._emulator = emulator
        self._region = region
        self._client = Aws(emulator.endpoint).client("emr-serverless", region)

    def create(
        self,
        name: str | None = "etl",
        tags: Mapping[str, str] | None = None,
        state: str = "STARTED",
        busy: bool = False,
        age_seconds: int = 3600,
    ) -> str:
        application: str = self._emulator.control(
            "serverless_add", name=name, state=state, tags=tags or {}, age_seconds=age_seconds, region=self._region
        )
        if busy:
            self.submit(application)
        return application

    def submit(self, application: str, state: str = "RUNNING", age_seconds: int = 0) -> str:
        """The job has been in `state` for `age_seconds`, and stays so until it is changed or cancelled."""
        job: str = self._emulator.control(
            "serverless_submit", application_id=application, state=state, age_seconds=age_seconds, region=self._region
        )
        return job

    def add_session(self, application: str, state: str = "BUSY", age_seconds: int = 0) -> str:
        """The session has been in `state` for `age_seconds`."""
        session = {"application_id": application, "state": state, "age_seconds": age_seconds}
        return str(self._emulator.control("serverless_add_session", region=self._region, **session))

    def change(self, application: str, **changes: object) -> None:
        """Takes the arguments of `serverless_change` in emulator/gaps/emr_serverless.py."""
        self._emulator.control("serverless_change", application_id=application, region=self._region, **changes)

    def state(self, application: str) -> str:
        return str(self._client.get_application(applicationId=application)["application"]["state"])

    def states(self) -> dict[str, str]:
        """Of those that are listed, which a deleted one is not."""
        pages = self._client.get_paginator("list_applications").paginate()
        return {application["id"]: application["state"] for application in pages.search("applications")}

    def jobs(self, application: str) -> dict[str, str]:
        pages = self._client.get_paginator("list_job_runs").paginate(applicationId=application)
        return {job["id"]: job["state"] for job in pages.search("jobRuns")}
