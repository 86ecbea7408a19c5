"""The account under trial, as boto3 and settle reach it with the caller's own configuration."""

import json
import subprocess
import time
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import boto3
from botocore.config import Config
from botocore.exceptions import ClientError

from support.sealed import built_program
from support.settle import Report, Result

T = TypeVar("T")

TAG = "settle-trial"
LONGEST_WAIT = 1800


class Account:
    def __init__(self, name: str, grace: str) -> None:
        """All that the trial makes has `name` in its own name, or as its tag."""
        self.name, self._grace = name, grace
        self._session = boto3.Session()
        self._clients: dict[tuple[str, str | None], Any] = {}
        self.region: str | None = self._session.region_name

    def client(self, service: str, region: str | None = None) -> Any:
        if (service, region) not in self._clients:
            config = Config(retries={"mode": "standard"}, connect_timeout=10)
            self._clients[service, region] = self._session.client(service, region, config=config)
        return self._clients[service, region]

    def known_regions(self, service: str) -> list[str]:
        """Those in which botocore knows the service to be offered, enabled or not."""
        return list(self._session.get_available_regions(service, self.partition))

    @cached_property
    def _identity(self) -> dict[str, str]:
        return dict(self.client("sts").get_caller_identity())

    @property
    def id(self) -> str:
        return self._identity["Account"]

    @property
    def partition(self) -> str:
        return self._identity["Arn"].split(":")[1]

    def find(self, service: str, listing: str, path: str, **arguments: object) -> list[Any]:
        """What the JMESPath `path` picks from every page of a listing."""
        pages = self.client(service).get_paginator(listing).paginate(**arguments)
        return [item for item in pages.search(path) if item is not None]

    def settle(self, *arguments: str, code: int | None = 0, stdin: bytes = b"") -> Report:
        """With no `code`, any exit code will do."""
        ended = self.run("--output=json", *arguments, stdin=stdin)
        result = Result(ended.args, ended.returncode, ended.stdout.decode(), "(above)")
        return result.report(ended.returncode if code is None else code)

    def run(self, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        """settle checks the account for itself, since it may not find the same credentials as boto3."""
        print(f"\n$ settle {' '.join(arguments)}", flush=True)
        pinned = [f"--expect-account={self.id}", f"--region={self.region}", f"--grace={self._grace}"]
        command = [str(built_program("SETTLE_BIN")), *pinned, *arguments]
        return subprocess.run(command, input=stdin, stdout=subprocess.PIPE)

    def apply(self, plan: Report, *arguments: str, code: int = 0) -> Report:
        return self.settle(*arguments, "--plan=-", code=code, stdin=json.dumps(plan).encode())


def until(condition: Callable[[], T], what: str) -> T:
    """Polls slowly enough for EMR's quotas."""
    began = time.monotonic()
    while not (result := condition()):
        waited = time.monotonic() - began
        if waited > LONGEST_WAIT:
            raise TimeoutError(f"waited {waited:.0f} s for {what}")
        time.sleep(min(15, 0.2 + waited / 5))
    return result


def despite(code: str, call: Callable[[], T], seconds: float = 120) -> T:
    """Repeats a call that AWS refuses with `code` while an earlier change spreads."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return call()
        except ClientError as error:
            if error.response["Error"]["Code"] != code or time.monotonic() > deadline:
                raise
            time.sleep(3)


def refusal(call: Callable[[], object]) -> str | None:
    """The code with which AWS refuses a call, if it does."""
    try:
        call()
    except ClientError as error:
        return str(error.response["Error"]["Code"])
    return None


def policy(**statement: object) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", **statement}]})
