"""Makes a public function out of one that only describes a run, so that each signature is written once."""

import inspect
from collections.abc import Callable
from functools import update_wrapper
from queue import SimpleQueue
from typing import Any, ParamSpec

from ._arguments import Invocation
from ._child import Child, Message
from ._report import Report

P = ParamSpec("P")


def blocking(describe: Callable[P, Invocation]) -> Callable[P, Report]:
    def run(*arguments: P.args, **keywords: P.kwargs) -> Report:
        return finished(checked(describe(*arguments, **keywords))).outcome()

    publish(run, describe, "settle_aws")
    return run


def blocking_text(describe: Callable[P, Invocation]) -> Callable[P, str]:
    def run(*arguments: P.args, **keywords: P.kwargs) -> str:
        return finished(describe(*arguments, **keywords)).text()

    publish(run, describe, "settle_aws", str)
    return run


def checked(invocation: Invocation) -> Invocation:
    if inspect.iscoroutinefunction(invocation.on_event):
        raise TypeError("on_event can be a coroutine function only in settle_aws.aio")
    return invocation


def finished(invocation: Invocation) -> Child:
    messages: SimpleQueue[Message] = SimpleQueue()
    with Child(invocation, messages.put) as child:
        while child.exit_code is None:
            event = child.take(messages.get())
            if event is not None and invocation.on_event is not None:
                invocation.on_event(event)
    return child


def description(function: Callable[P, object]) -> Callable[P, Invocation]:
    """What a public function was made from."""
    describe: Callable[P, Invocation] = vars(function)["__wrapped__"]
    return describe


def publish(function: Any, describe: Callable[..., Invocation], module: str, result: object = Report) -> None:
    """Gives `function` what help(), inspect.signature and pickle look for."""
    update_wrapper(function, describe)
    function.__module__ = module
    function.__annotations__ = {**describe.__annotations__, "return": result}
    function.__signature__ = inspect.signature(describe).replace(return_annotation=result)
