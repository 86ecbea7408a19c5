"""Types into real shells that have loaded the files in completions/, and sees what Tab makes of it."""

import os
import pty
import select
import shlex
import shutil
import signal
import subprocess
import time

import pytest

from support.sealed import ROOT, bare_environment
from support.waiting import PATIENCE

COMPLETIONS = ROOT / "completions"
TYPED_AND_COMPLETED = {
    "emr te\t--dra\t": "emr terminate --drain",
    "emr-s\tst\t--canc\t": "emr-serverless stop --cancel-jobs",
    "s3 sy\t--max-d\t": "s3 sync --max-delete",
    "s3 put --no-overw\t--ca-bundle priv\t": "s3 put --no-overwrite --ca-bundle private.pem",
    "s3 put --acl bucket-owner-f\t": "s3 put --acl bucket-owner-full-control",
    "s3 put priv\ts3://bucket/ --recur\t": "s3 put private.pem s3://bucket/ --recursive",
    "eks teardown preprod --delete-vo\t": "eks teardown preprod --delete-volumes",
    "ec2 teardown --expi\t": "ec2 teardown --expired",
}
# For each shell: its command line, and how a user loads the completions.
SHELLS = {
    "bash": (["--norc", "--noprofile"], "source {}/settle.bash"),
    "zsh": (["--no-rcs"], "fpath=({} $fpath); autoload -U compinit; compinit -u -D"),
    "fish": (["--no-config"], "set fish_complete_path {}"),
}


def read_until(terminal, done):
    screen, deadline = b"", time.monotonic() + PATIENCE
    while not done():
        assert time.monotonic() < deadline, f"the shell did not run the line; it showed {screen!r}"
        if select.select([terminal], [], [], 0.05)[0]:
            screen += os.read(terminal, 4096)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_flags_values_and_files(shell, tmp_path):
    options, load = SHELLS[shell]
    program = shutil.which(shell)
    assert program, f"{shell} is not on PATH; make test-real installs it"
    (tmp_path / "private.pem").touch()
    # In place of settle, a program that records the line that it was given.
    record, recorder = tmp_path / "record", tmp_path / "bin/settle"
    record.touch()
    recorder.parent.mkdir()
    recorder.write_text(f'#!/bin/sh\necho "$*" >> {shlex.quote(str(record))}\n')
    recorder.chmod(0o755)
    environment = bare_environment(tmp_path) | {"TERM": "dumb", "PATH": f"{recorder.parent}:{os.environ['PATH']}"}
    lines = [
        load.format(shlex.quote(str(COMPLETIONS))) + "; settle loaded",
        *(f"settle {keys}" for keys in TYPED_AND_COMPLETED),
    ]

    terminal, device = pty.openpty()
    process = subprocess.Popen(
        [program, *options, "-i"], env=environment, cwd=tmp_path, preexec_fn=lambda: os.login_tty(device)
    )
    try:
        for count, line in enumerate(lines, 1):
            os.write(terminal, f"{line}\n".encode())
            read_until(terminal, lambda count=count: record.read_text().count("\n") == count)
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
        os.close(terminal)
        os.close(device)

    assert record.read_text().splitlines() == ["loaded", *TYPED_AND_COMPLETED.values()]
