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
from ._errors import SettleError, UsageError, error_for, summary
from ._report import Event, Report, read_report
from ._scratch import scratch_file

_LOG = logging.getLogger("settle_aws")
# Without a handler, `logging` would print warnings and errors in a program that has asked for none.
_LOG.addHandler(logging.NullHandler())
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
        self._reader: threading.Thread | None = None
        self._text: list[bytes] = []
        self._last_line = b""
        self._is_asked_to_stop = False
        self._cleanup = ExitStack()
        self.exit_code: int | None = None

    def __enter__(self) -> "Child":
        invocation = self._invocation
        command, environment = [find_binary(invocation.environment), *invocation.options], invocation.environment
        with ExitStack() as cleanup:
            for flag, content in invocation.files.items():
                command.append(f"{flag}={scratch_file(flag.lstrip('-'), content, cleanup)}")
            for operand in invocation.operands:
                command.append(operand if isinstance(operand, str) else scratch_file("report", operand, cleanup))
            if invocation.loan is not None:
                environment = invocation.loan.environment(environment, cleanup)
            self._start(command, environment)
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
            self._reader = self._in_thread(self._read_stdout, self._process.stdout, progress)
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
        if error:
            self._pass_on_last_report()

    def _pass_on_last_report(self) -> None:
        invocation = self._invocation
        if self._reader is None or not (invocation.on_stopped or invocation.cleans_up):
            return
        self._reader.join(_SECONDS_TO_STOP)
        self._take_output(self._last_line)
        with suppress(SettleError):
            report = self.report()
            if report and invocation.on_stopped:
                invocation.on_stopped(report)
            # The caller gets its own exception, so only the log can say how the teardown went.
            if report and invocation.cleans_up and report.exit_code:
                _LOG.error("%s", summary(report))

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
            case _Output(line) if self._invocation.prints_text:
                self._text.append(line)
            case _Output(line):
                return self._take_output(line)
            case _Progress(text):
                self._stderr.append(text)
                if text.startswith("warning: "):
                    _LOG.warning("%s", text.removeprefix("warning: "))
                else:
                    _LOG.info("%s", text)
            case _Exit(code):
                self.exit_code = code
            case BaseException():
                raise message
        return None

    def outcome(self) -> Report:
        report = self.report()
        # A quiet binary leaves its warnings out of stderr.
        if report and any(self._invocation.keywords.get(name) for name in ("quiet", "only_show_errors")):
            warnings = [*report.warnings, *(warning for target in report.targets for warning in target.warnings)]
            for message in dict.fromkeys(warning.message for warning in warnings):
                _LOG.warning("%s", message)
        if report and self.exit_code == report.exit_code == 0:
            return report
        raise self._logged_error(report)

    def text(self) -> str:
        """The outcome of a command that prints no report."""
        if self.exit_code != 0:
            raise self._logged_error(None)
        return b"".join(self._text).decode()

    def report(self) -> Report | None:
        try:
            return read_report(self._document) if self._document else None
        except (KeyError, TypeError, AttributeError) as error:
            raise SettleError(f"settle exited with {self.exit_code} and an unreadable report: {error!r}") from error

    def _logged_error(self, report: Report | None) -> SettleError:
        assert self.exit_code is not None
        error = error_for(self.exit_code, report, "\n".join(self._stderr), self._invocation.keywords)
        _LOG.error("%s", error)
        return error

    def ask_to_stop(self) -> None:
        if not self._is_asked_to_stop:
            self._is_asked_to_stop = True
            self._process.terminate()

    def stop(self) -> None:
        """Returns once the process is gone. Only another exception, such as a second Ctrl-C, cuts a teardown short."""
        try:
            self.ask_to_stop()
            if self._invocation.cleans_up:
                self._process.wait()
        finally:
            self._end()

    def _end(self) -> None:
        try:
            if self._invocation.cleans_up:
                self._process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_SECONDS_TO_STOP)
        finally:
            self._process.kill()
            self._process.wait()

    def _spawn(self, command: list[str], environment: dict[str, str], stdin: int) -> "subprocess.Popen[bytes]":
        # A terminal's Ctrl-C, and then the signal that is sent for it here, could count as two.
        pipe, apart = subprocess.PIPE, self._invocation.cleans_up
        try:
            return subprocess.Popen(
                command, stdin=stdin, stdout=pipe, stderr=pipe, env=environment, start_new_session=apart
            )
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
                self._last_line = line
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
