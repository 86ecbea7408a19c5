"""Where the package looks for the binary. tests/real/test_wheel.py tries a real install."""

import shutil
import subprocess
import sys

import pytest

import settle_aws
from support.sealed import ROOT


def program_that_prints(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'#!/bin/sh\necho {text} "$@"\nexit 3\n')
    path.chmod(0o755)


def run_as_module(tmp_path, packages, **variables):
    shutil.copytree(ROOT / "python/settle_aws", tmp_path / packages / "settle_aws")
    program_that_prints(tmp_path / "on-path/settle", "from PATH")
    environment = {"PYTHONPATH": tmp_path / packages, "PATH": tmp_path / "on-path", "HOME": tmp_path, **variables}
    return subprocess.run([sys.executable, "-m", "settle_aws", "a b"], env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("packages", "scripts"),
    [
        ("prefix/lib/python3.12/site-packages", "prefix/bin"),
        ("usr/local/lib/python3.11/dist-packages", "usr/local/bin"),
        ("target", "target/bin"),
        ("checkout/python", ".local/bin"),
    ],
)
def test_the_binary_of_the_same_install_is_used(tmp_path, packages, scripts):
    program_that_prints(tmp_path / scripts / "settle", "bundled")
    if scripts != ".local/bin":
        program_that_prints(tmp_path / ".local/bin/settle", "another install")

    ran = run_as_module(tmp_path, packages)

    assert (ran.returncode, ran.stdout) == (3, "bundled a b\n")


def test_settle_bin_overrides_it(tmp_path):
    program_that_prints(tmp_path / "target/bin/settle", "bundled")
    program_that_prints(tmp_path / "chosen", "chosen")

    assert run_as_module(tmp_path, "target", SETTLE_BIN=tmp_path / "chosen").stdout == "chosen a b\n"


def test_path_is_never_searched(tmp_path):
    ran = run_as_module(tmp_path, "target")

    assert (ran.returncode, ran.stdout) == (1, "")
    assert str(tmp_path / "target/bin") in ran.stderr
    assert "SETTLE_BIN" in ran.stderr


def test_a_binary_that_cannot_run_is_a_settle_error(tmp_path):
    (tmp_path / "plain").touch()

    for name, message in (("missing", "is not a file"), ("plain", "could not be started")):
        with pytest.raises(settle_aws.SettleError, match=message):
            settle_aws.s3_put("s3://bucket/key", data=b"content", env={"SETTLE_BIN": tmp_path / name})
