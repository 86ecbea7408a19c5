"""Points the package at the test's proxy, and offers a stand-in for what the real binary never does."""

import asyncio
import os
import sys
import textwrap
from collections.abc import Callable
from pathlib import Path

import pytest

import settle_aws
from settle_aws import aio
from support.package import use_environment


@pytest.fixture
def sealed(settle, monkeypatch):
    use_environment(settle, monkeypatch)


class _InALoop:
    def __getattr__(self, name):
        return lambda *arguments, **keywords: asyncio.run(getattr(aio, name)(*arguments, **keywords))


@pytest.fixture(params=["blocking", "aio"])
def package(request):
    """The functions in each of their two forms."""
    return settle_aws if request.param == "blocking" else _InALoop()


@pytest.fixture
def bucket(sealed, aws):
    aws.s3.create_bucket(Bucket="results")
    return "results"


@pytest.fixture
def stand_in(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[[str], None]:
    """Replaces the binary with Python code, in which `REPORT` is a successful report and `emit` prints JSON."""
    prelude = f"""\
        #!{sys.executable} -IS
        import json, os, signal, sys
        REPORT = dict(type="report", schema=1, command="ec2 teardown", status="confirmed", exit_code=0,
                      elapsed_s=0.0, requests=0, retries=0, warnings=[], error=None, targets=[])
        def emit(document):
            print(json.dumps(document), flush=True)
        """

    def install(code: str) -> None:
        program = tmp_path / "stand-in"
        program.write_text(textwrap.dedent(prelude) + textwrap.dedent(code))
        program.chmod(0o755)
        monkeypatch.setenv("SETTLE_BIN", os.fspath(program))

    return install
