"""Builds the wheel, installs it in a fresh environment, and uses it from outside the checkout."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from support import faults
from support.emr import Clusters
from support.sealed import ROOT
from support.settle import Run

# Long enough for a build that finds nothing cached.
pytestmark = pytest.mark.timeout(3600)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    maturin = Path(sys.executable).with_name("maturin")
    # These options leave cargo's own settings as `make build` has them, so that nothing is compiled twice.
    subprocess.run([maturin, "build", "--profile=dev", "--locked", f"--out={folder}"], cwd=ROOT, check=True)
    [built] = folder.glob("*.whl")
    yield built
    built.unlink()


@pytest.fixture(scope="module")
def scripts(wheel, tmp_path_factory):
    """The scripts folder of an environment that holds nothing but the wheel."""
    environment = tmp_path_factory.mktemp("venv")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", f"--python={environment / 'bin/python'}", "--disable-pip-version-check"]
    subprocess.run([*pip, "install", "--quiet", "--no-index", wheel], check=True)
    yield environment / "bin"
    (environment / "bin/settle").unlink()


def run(settle, *command):
    """With a PATH that leads nowhere, and no SETTLE_BIN."""
    started = Run(list(map(str, command)), settle.env | {"PATH": os.devnull}, settle.folder)
    try:
        return started.wait()
    finally:
        started.close()


def test_the_wheel_holds_one_program_and_the_typed_package(wheel):
    version = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
    sources = {f"settle_aws/{path.name}" for path in (ROOT / "python/settle_aws").iterdir() if path.is_file()}
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
        metadata = archive.read(f"settle_aws-{version}.dist-info/METADATA").decode()

    assert wheel.name.startswith(f"settle_aws-{version}-py3-none-")
    assert names == sources | {f"settle_aws-{version}.data/scripts/settle"}
    assert "settle_aws/py.typed" in names
    assert "Requires-Dist" not in metadata


def test_the_installed_command_terminates_a_cluster(scripts, settle, emulator, proxy):
    clusters = Clusters(emulator)
    cluster = clusters.create()
    lost = proxy.inject(faults.LOST_REPLY, "TerminateJobFlows", times=1)

    report = run(settle, scripts / "settle", "emr", "terminate", cluster, "--output=json").report()

    assert report.target()["state"] == clusters.state(cluster) == "TERMINATED"
    assert lost.hits == 1


def test_the_installed_package_finds_its_binary_and_uploads(scripts, settle, aws):
    aws.s3.create_bucket(Bucket="results")
    program = """
import asyncio, json, settle_aws.aio
first = settle_aws.s3_put("s3://results/first", data=b"one")
second = asyncio.run(settle_aws.aio.s3_put("s3://results/second", data=b"two"))
print(json.dumps([settle_aws.__file__, first.status, second.status]))
"""

    location, *statuses = json.loads(run(settle, scripts / "python", "-c", program).expect(0).stdout)

    assert Path(location).is_relative_to(scripts.parent)
    assert statuses == ["confirmed", "confirmed"]
    assert [aws.s3.get_object(Bucket="results", Key=key)["Body"].read() for key in ("first", "second")] == [
        b"one",
        b"two",
    ]
