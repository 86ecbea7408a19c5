"""Runs the binary in a sealed environment."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from support.sealed import Endpoint, aws_environment, built_program
from support.waiting import PATIENCE, wait_for

Json = dict[str, Any]
Argument = str | bytes | int | Path
Variables = Mapping[str, str | None]  # None removes a variable.


@dataclass(frozen=True)
class Result:
    command: list[str]
    code: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"{self.command}\nexit {self.code}\n--- stdout\n{self.stdout}\n--- stderr\n{self.stderr}"

    def expect(self, code: int) -> Result:
        assert self.code == code, f"expected exit {code}\n{self}"
        return self

    @property
    def events(self) -> list[Json]:
        """The lines of `--output jsonl`."""
        return [json.loads(line) for line in self.stdout.splitlines()]

    def report(self, code: int = 0) -> Report:
        """The report of `--output json`, which must agree with the exit code."""
        report = Report(json.loads(self.expect(code).stdout))
        assert report["exit_code"] == code, str(self)
        return report


class Report(Json):
    def targets(self, kind: str | None = None) -> list[Json]:
        return [target for target in self["targets"] if kind in (None, target["kind"])]

    def target(self, target_id: str | None = None) -> Json:
        """The one target with this id; with none, the only target."""
        found = [target for target in self.targets() if target_id in (None, target["id"])]
        assert len(found) == 1, f"expected one target {target_id or ''}, found {len(found)}: {self}"
        return found[0]

    def statuses(self, kind: str | None = None) -> dict[str, str]:
        return {target["id"]: target["status"] for target in self.targets(kind)}

    def errors(self) -> list[Json]:
        """The run's and its targets'."""
        return [owner["error"] for owner in (self, *self.targets()) if owner["error"]]

    def fatal_error(self) -> Json:
        """The error that stopped the whole run, which each target must repeat."""
        error: Json = self["error"]
        assert error and all(target["error"] == error for target in self.targets()), str(self)
        return error

    def warnings(self) -> list[Json]:
        """The run's and its targets'."""
        return [warning for owner in (self, *self.targets()) for warning in owner["warnings"]]


class Run:
    """A run in the background. Its output goes to files, so that it never blocks on a full pipe."""

    def __init__(self, command: list[str], env: Mapping[str, str], folder: Path, **popen: Any) -> None:
        self.command = command
        self._stdout, self._stderr = tempfile.TemporaryFile(), tempfile.TemporaryFile()  # noqa: SIM115
        streams: Json = {"stdin": subprocess.DEVNULL, "stdout": self._stdout, "stderr": self._stderr}
        self.process = subprocess.Popen(command, env=env, cwd=folder, start_new_session=True, **(streams | popen))

    @property
    def stdout(self) -> str:
        return _text_so_far(self._stdout)

    @property
    def stderr(self) -> str:
        return _text_so_far(self._stderr)

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def wait_for_stderr(self, text: str) -> None:
        wait_for(lambda: text in self.stderr or not self.is_running, f"{text!r} on stderr")
        assert text in self.stderr, f"it ended without printing {text!r}\n{self.wait()}"

    def wait(self, timeout: float = PATIENCE) -> Result:
        try:
            code = self.process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise TimeoutError(f"{self.command} still runs after {timeout:.0f} s\n{self.stderr}") from None
        result = Result(self.command, code, self.stdout, self.stderr)
        assert "panicked at" not in result.stderr, str(result)
        return result

    def stop(self, number: signal.Signals = signal.SIGKILL) -> Result:
        self.process.send_signal(number)
        return self.wait()

    def close(self) -> None:
        if self.is_running:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
        for stream in (self._stdout, self._stderr, self.process.stdin):
            with suppress(BrokenPipeError):
                if stream:
                    stream.close()


def _text_so_far(file: IO[bytes]) -> str:
    # The child shares the file's offset, which pread leaves alone.
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


class Settle:
    def __init__(self, endpoint: Endpoint, home: Path, folder: Path) -> None:
        self.binary = built_program("SETTLE_BIN")
        self.home = home
        self.folder = folder
        self.env = aws_environment(home, endpoint)
        self._runs: list[Run] = []

    def write_aws_file(self, name: str, text: str) -> None:
        """Writes `config` or `credentials` in ~/.aws."""
        (self.home / ".aws").mkdir(exist_ok=True)
        (self.home / ".aws" / name).write_text(text)

    def start(self, *arguments: Argument, env: Variables | None = None, **popen: Any) -> Run:
        """`popen` goes to `subprocess.Popen`: for example `stdin=subprocess.PIPE`, or `preexec_fn` to set a limit."""
        words = [str(word) if isinstance(word, int) else os.fsdecode(word) for word in arguments]
        variables = {name: value for name, value in {**self.env, **(env or {})}.items() if value is not None}
        self._runs.append(Run([str(self.binary), *words], variables, self.folder, **popen))
        return self._runs[-1]

    def run(self, *arguments: Argument, env: Variables | None = None, stdin: bytes = b"", **popen: Any) -> Result:
        with tempfile.TemporaryFile() as source:
            source.write(stdin)
            source.seek(0)
            return self.start(*arguments, env=env, stdin=source, **popen).wait()

    def report(self, *arguments: Argument, code: int = 0, env: Variables | None = None, stdin: bytes = b"") -> Report:
        """Runs with `--output json`, and checks the exit code."""
        return self.run("--output=json", *arguments, env=env, stdin=stdin).report(code)

    def usage_error(self, *arguments: Argument, env: Variables | None = None, stdin: bytes = b"") -> str:
        """The message of a run that must exit 2, with no report."""
        result = self.run("--output=json", *arguments, env=env, stdin=stdin).expect(2)
        assert result.stdout == "", str(result)
        return result.stderr

    def close(self) -> None:
        for run in self._runs:
            run.close()
