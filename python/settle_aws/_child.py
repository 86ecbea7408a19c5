"""A running binary. Threads keep its streams moving, and hand what they read to the caller as messages."""

import errno
import json
import logging
import os
import subprocess
import threading
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from . import _stdin
from ._arguments import Invocation
from ._binary import find_binary
from ._errors import SettleError, UsageError, error_for
from ._report import Event, Report, read_report
from ._scratch import scratch_file
from ._wording import in_keywords, with_errors_in_keywords

_LOG = logging.getLogger("settle_aws")
_STDERR_LINES_KEPT = 40
_LONGEST_STDERR_LINE = 1 << 16
# The binary promises to end within 2 s of a signal.
_SECONDS_TO_STOP = 5
_SECONDS_FOR_STDERR = 1


@dataclass(frozen=True)
class _Output:
    line: bytes


@dataclass(frozen=True)
class _Progress:
    line: str


@dataclass(frozen=True)
class _Exit:
    code: int


Message: TypeAlias = _Output | _Progress | _Exit | BaseException


class Child:
    """Pass each message that `deliver` gets, on any thread, to `take`. Leaving the `with` block ends the process."""

    def __init__(self, invocation: Invocation, deliver: Callable[[Message], object]) -> None:
        self._invocation = invocation
        self._deliver = deliver
        self._document: dict[str, Any] | None = None
        self._stderr: deque[str] = deque(maxlen=_STDERR_LINES_KEPT)
        self._source = None if invocation.stdin is None else _stdin.Source(invocation.stdin)
        self._feeder: threading.Thread | None = None
        self._cleanup = ExitStack()
        self.exit_code: int | None = None

    def __enter__(self) -> "Child":
        invocation = self._invocation
        command, environment = [find_binary(invocation.environment), *invocation.options], invocation.environment
        with ExitStack() as cleanup:
            if invocation.plan is not None:
                command.append("--plan=" + scratch_file("plan.json", invocation.plan, cleanup))
            if invocation.loan is not None:
                environment = invocation.loan.environment(environment, cleanup)
            self._start([*command, *invocation.operands], environment)
            self._cleanup = cleanup.pop_all()
        return self

    def _start(self, command: list[str], environment: dict[str, str]) -> None:
        channel = None if self._source is None else _stdin.Channel(_stdin.FRAMED in self._invocation.options)
        try:
            self._process = self._spawn(command, environment, channel.child_end if channel else subprocess.DEVNULL)
        except BaseException:
            if channel:
                channel.close()
            raise
        finally:
            if channel:
                os.close(channel.child_end)
        try:
            progress = self._in_thread(self._read_stderr, self._process.stderr)
            self._in_thread(self._read_stdout, self._process.stdout, progress)
            if channel:
                self._feeder = self._in_thread(self._feed, self._source, channel)
        except BaseException:
            self.stop()
            raise

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with self._cleanup:
            if error or not self.has_used_its_input:
                self.abandon()
            else:
                self.stop()

    @property
    def has_used_its_input(self) -> bool:
        return self._feeder is None or (self.exit_code == 0 and not self._invocation.only_reads)

    def abandon(self) -> None:
        """Stops the process, and gives its input back for another call."""
        feeder, self._feeder = self._feeder, None
        try:
            self.stop()
        finally:
            if self._source and feeder:
                self._source.put_back(feeder)

    def take(self, message: Message) -> Event | None:
        """Returns the event to pass to `on_event`, if the message is one."""
        match message:
            case _Output(line):
                return self._take_output(line)
            case _Progress(text):
                self._stderr.append(text)
                _LOG.info("%s", text)
            case _Exit(code):
                self.exit_code = code
            case BaseException():
                raise message
        return None

    def outcome(self) -> Report:
        assert self.exit_code is not None
        try:
            report = read_report(self._document) if self._document else None
        except (KeyError, TypeError, AttributeError) as error:
            raise SettleError(f"settle exited with {self.exit_code} and an unreadable report: {error!r}") from error
        if report and self.exit_code == report.exit_code == 0:
            return report
        keywords = self._invocation.keywords
        report = report and with_errors_in_keywords(report, keywords)
        raise error_for(self.exit_code, report, in_keywords("\n".join(self._stderr), keywords))

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def stop(self) -> None:
        """Returns once the process is gone."""
        try:
            self.ask_to_stop()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
        finally:
            self._process.kill()
            self._process.wait()

    def _spawn(self, command: list[str], environment: dict[str, str], stdin: int) -> "subprocess.Popen[bytes]":
        pipe = subprocess.PIPE
        try:
            return subprocess.Popen(command, stdin=stdin, stdout=pipe, stderr=pipe, env=environment)
        except ValueError as error:
            raise UsageError(f"an argument or a variable cannot be passed to settle: {error}") from error
        except OSError as error:
            if error.errno == errno.E2BIG:
                raise UsageError("the arguments are too long for a command line; use a file or a folder") from error
            raise SettleError(f"settle could not be started: {error}") from error

    def _take_output(self, line: bytes) -> Event | None:
        try:
            document = json.loads(line)
        except ValueError:
            # A line that a kill cut short. Without a whole report the outcome is never success.
            return None
        if not isinstance(document, dict):
            return None
        if document.get("type", "report") == "report":
            # Parsed anew if a handler gets the event, as it may change it.
            self._document = document if self._invocation.on_event is None else json.loads(line)
        return document

    def _in_thread(self, work: Callable[..., None], *arguments: object) -> threading.Thread:
        def run() -> None:
            try:
                work(*arguments)
            except BaseException as error:
                self._deliver(error)

        thread = threading.Thread(target=run, name="settle_aws", daemon=True)
        thread.start()
        return thread

    def _read_stderr(self, stderr: IO[bytes]) -> None:
        with stderr:
            while line := stderr.readline(_LONGEST_STDERR_LINE):
                self._deliver(_Progress(line.decode(errors="replace").rstrip()))

    def _read_stdout(self, stdout: IO[bytes], progress: threading.Thread) -> None:
        with stdout:
            for line in stdout:
                self._deliver(_Output(line))
        code = self._process.wait()
        # Bounded, because a daemon that an `exec` command started may hold stderr open for ever.
        progress.join(_SECONDS_FOR_STDERR)
        self._deliver(_Exit(code))

    def _feed(self, source: _stdin.Source, channel: _stdin.Channel) -> None:
        try:
            source.copy_to(channel)
        except BaseException as error:
            self._deliver(error)
        # After a failed read, the binary must be gone before its stdin closes, or it would use what it has.
        self._process.wait()
        channel.close()
