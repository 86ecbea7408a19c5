"""A launch that lasts as long as a `with` block."""

import copy
import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import wraps
from typing import Any

from . import _commands
from ._arguments import Invocation
from ._blocking import P, checked, description, finished, publish
from ._errors import SettleError, Unconfirmed, UsageError
from ._report import Report

# The teardown gets the flags that both commands have, but not `report`, whose file is the launch's.
_FOR_TEARDOWN = inspect.signature(_commands.ec2_teardown).parameters.keys() - {"report"}
_KINDS_THAT_HOLD_THE_NAME = ("ec2:launch-template", "ec2:security-group")
_INTERRUPTED = 130
_SUMMARY = """Launch instances for a `with` block, which gets the launch's `Report`, and tear them down when it ends.

    The teardown also follows an exception, Ctrl-C, a cancelled task, and a launch that stops half way. It never follows
    a dry run, and never takes a launch of this name that has other options. If it fails, its error is the one raised.
    `timeout` bounds the launch and the teardown, each on its own. `report` and `on_event` are the launch's alone.

    Args:"""


class Lease:
    """A launch, and the teardown that is owed once its name is known to be its own."""

    def __init__(self, launch: Invocation) -> None:
        if launch.keywords["wait_only"]:
            raise UsageError("ec2_launched launches and tears down, so it has no `wait_only`; use ec2_launch")
        self.launch = replace(launch, on_stopped=self._note)
        self._is_own: bool | None = None
        self._ids: list[str] = []
        shared: dict[str, Any] = {name: value for name, value in launch.keywords.items() if name in _FOR_TEARDOWN}
        teardown = description(_commands.ec2_teardown)(str(launch.operands[-1]), **shared)
        # The block may change `os.environ`, and with it the account or the region.
        self._teardown = replace(teardown, environment=launch.environment, loan=launch.loan)
        options = [word for word in launch.options if not word.startswith("--report=")]
        options += ["--dry-run", "--quiet", "--timeout=30s"]
        self._look = replace(launch, options=options, stdin=copy.copy(launch.stdin), on_event=None, only_reads=True)

    def begin(self, report: Report) -> Report:
        self._own(report)
        return report

    def end(self, error: BaseException | None) -> None:
        """`error` is what ended the launch or the block."""
        if self.launch.only_reads:
            return
        if self._is_own is None and isinstance(error, SettleError):
            self._note(error.report)
            if self._is_own is None and not isinstance(error, Unconfirmed):
                return
        try:
            self._tear_down()
        except BaseException as stop:
            # As in `ec2 run`, it takes a second interruption to give the teardown up.
            if isinstance(error, KeyboardInterrupt) or not _is_interruption(stop):
                raise
            self._tear_down()
            if not isinstance(stop, SettleError):
                raise

    def _tear_down(self) -> None:
        # The launch may have been cut short before it saw whose the name is, or another may have taken the name since.
        if self._is_own is not False:
            self._look_again()
        if self._is_own:
            finished(self._teardown).outcome()

    def _look_again(self) -> None:
        """A look that fails changes nothing: a teardown that is owed stays so."""
        try:
            look = finished(self._look)
            self._note(look.report())
        except SettleError:
            return
        if look.exit_code == _INTERRUPTED:
            look.outcome()

    def _own(self, report: Report) -> None:
        self._is_own = True
        self._ids = [target.id for target in report.targets]

    def _note(self, report: Report | None) -> None:
        if report is None:
            return
        if report.error and report.error.code == "OptionsDiffer":
            # It names one of this launch's own resources if the block has changed an input, such as `user_data`'s file.
            self._is_own = any(f"({own})" in report.error.message for own in self._ids)
        elif self._is_own is None and any(
            target.kind in _KINDS_THAT_HOLD_THE_NAME
            and target.status != "planned"
            and (target.action, target.status) != ("delete", "confirmed")
            for target in report.targets
        ):
            self._own(report)


def _is_interruption(stop: BaseException) -> bool:
    """A terminal's Ctrl-C ends the binary too, and that is all that a thread other than the main one sees of it."""
    return not isinstance(stop, SettleError) or (stop.report is not None and stop.report.exit_code == _INTERRUPTED)


def _for_a_block(model: Callable[P, Report]) -> Callable[P, AbstractContextManager[Report]]:
    @wraps(description(model))
    def describe(*arguments: P.args, **keywords: P.kwargs) -> Invocation:
        return description(model)(*arguments, **keywords)

    @contextmanager
    def launched(*arguments: P.args, **keywords: P.kwargs) -> Iterator[Report]:
        lease = Lease(checked(describe(*arguments, **keywords)))
        try:
            yield lease.begin(finished(lease.launch).outcome())
        except BaseException as error:
            lease.end(error)
            raise
        lease.end(None)

    describe.__name__ = describe.__qualname__ = "ec2_launched"
    describe.__doc__ = _SUMMARY + (model.__doc__ or "").partition("Args:")[2]
    publish(launched, describe, "settle_aws", AbstractContextManager[Report])
    return launched


ec2_launched = _for_a_block(_commands.ec2_launch)
