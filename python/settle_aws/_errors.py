"""The exceptions, one for each exit code."""

import re
from collections.abc import Mapping

from ._report import ErrorInfo, Report

_MOST_ERRORS_SHOWN = 5


class SettleError(Exception):
    """The base of the other exceptions. It is raised itself when the binary is missing or gives no usable answer."""

    report: Report | None
    """The run's report, if it wrote one."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        super().__init__(message)
        self.report = report

    @property
    def code(self) -> str:
        """The code of the first error in the message, such as "NoSuchBucket"; without a report, the class's name."""
        errors = _errors(self.report) if self.report else []
        return errors[0][1].code if errors else type(self).__name__

    @property
    def retryable(self) -> bool:
        """Whether the same call may succeed later, with nothing mended in between."""
        errors = _errors(self.report) if self.report else []
        return bool(errors) and all(error.retryable for _, error in errors)


class Failed(SettleError):
    """A definite failure (exit 1)."""

    report: Report
    """Never None: where the binary wrote no report, this one has no targets."""

    def __init__(self, message: str, report: Report | None = None) -> None:
        empty = Report(schema=1, command="", status="failed", exit_code=1, elapsed_s=0.0, requests=0, retries=0)
        super().__init__(message, report or empty)


class UsageError(SettleError):
    """Wrong arguments, no region, or a bad input list (exit 2). Nothing was changed, and there is no report."""


class Unconfirmed(SettleError):
    """The deadline passed (exit 3), or a signal ended the binary. AWS may still finish, and calling again is safe."""

    @property
    def retryable(self) -> bool:
        return True


class AccessDenied(SettleError):
    """No credentials, expired credentials, the wrong account, or a denied call (exit 4)."""


_BY_EXIT_CODE = {1: Failed, 2: UsageError, 4: AccessDenied} | dict.fromkeys((3, 129, 130, 143), Unconfirmed)


def error_for(exit_code: int, report: Report | None, stderr: str, keywords: Mapping[str, object]) -> SettleError:
    """`keywords` are the call's, with their values."""
    kind = Unconfirmed if exit_code < 0 else _BY_EXIT_CODE.get(exit_code, SettleError)
    # What follows the first paragraph is the command line's usage, which is no help in Python.
    complaint = ("\n" + stderr).rpartition("\nerror: ")[2].partition("\n\n")[0].strip()
    if report and report.exit_code == 0 and complaint:
        message = f"{summary(report)}, but {complaint}"
    elif report:
        message = summary(report)
    elif kind is UsageError:
        message = complaint
    else:
        ending = f"was killed by signal {-exit_code}" if exit_code < 0 else f"exited with {exit_code}"
        message = f"settle {ending} and wrote no report\n{stderr}".strip()
    return kind(message + keyword_note(message, keywords), report)


def keyword_note(message: str, keywords: Mapping[str, object]) -> str:
    """A last line that gives the keyword for each of the call's flags in `message`, if it names any."""
    notes = []
    for flag in dict.fromkeys(re.findall(r"(?<![\w/-])--[a-z][a-z0-9-]*", message)):
        name = flag.removeprefix("--").replace("-", "_")
        if name in keywords:
            notes.append(f"{flag} is `{name}=True`" if isinstance(keywords[name], bool) else f"{flag} is `{name}=`")
    return f"\nIn Python, {', '.join(notes)}." if notes else ""


def _errors(report: Report) -> list[tuple[str, ErrorInfo]]:
    """Each with its target's id as a prefix; definite failures first."""
    errors = [("", report.error)] if report.error else []
    errors += [(f"{target.id}: ", target.error) for target in report.targets if target.error]
    return sorted(errors, key=lambda entry: entry[1].retryable)


def summary(report: Report) -> str:
    errors = _errors(report)
    lines = [f"{report.command} {report.status}"]
    for prefix, error in errors[:_MOST_ERRORS_SHOWN]:
        line = f"{prefix}{error.code}: {error.message} {error.hint}"
        lines.append(f"{line} (request id {error.request_id})" if error.request_id else line)
    if len(errors) > _MOST_ERRORS_SHOWN:
        lines.append(f"and {len(errors) - _MOST_ERRORS_SHOWN} more, in the exception's .report")
    return (": " if len(errors) == 1 else "\n  ").join(lines)
