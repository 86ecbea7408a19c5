"""The functions of `settle_aws` as coroutines, with the same arguments.

Cancelling one stops the binary, and waits until it is gone. `on_event` runs on the event loop and may be a coroutine
function.
"""

import asyncio
import inspect
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from . import _commands
from ._arguments import Invocation
from ._blocking import P, publish
from ._child import Child, Message
from ._report import Report

__all__ = [
    "ec2_launch",
    "ec2_teardown",
    "eks_teardown",
    "emr_serverless_delete",
    "emr_serverless_stop",
    "emr_terminate",
    "s3_put",
    "s3_sync",
]


async def _run(invocation: Invocation) -> Report:
    loop = asyncio.get_running_loop()
    messages: asyncio.Queue[Message] = asyncio.Queue()

    def deliver(message: Message) -> None:
        with suppress(RuntimeError):  # The loop was closed after a cancellation.
            loop.call_soon_threadsafe(messages.put_nowait, message)

    if invocation.loan is not None:
        await asyncio.to_thread(invocation.loan.sign_in)
    with Child(invocation, deliver) as child:
        try:
            while child.exit_code is None:
                event = child.take(await messages.get())
                if event is not None and invocation.on_event is not None:
                    handled = invocation.on_event(event)
                    if inspect.isawaitable(handled):
                        await handled
        except (Exception, asyncio.CancelledError):
            # Leaving the block would stop it too, but would hold up the loop meanwhile.
            child.ask_to_stop()
            await asyncio.to_thread(child.abandon)
            raise
        if not child.has_used_its_input:
            await asyncio.to_thread(child.abandon)
    return child.outcome()


def _awaitable(function: Callable[P, Report]) -> Callable[P, Coroutine[Any, Any, Report]]:
    describe: Callable[P, Invocation] = vars(function)["__wrapped__"]

    async def run(*arguments: P.args, **keywords: P.kwargs) -> Report:
        return await _run(describe(*arguments, **keywords))

    publish(run, describe, __name__)
    return run


emr_terminate = _awaitable(_commands.emr_terminate)
emr_serverless_stop = _awaitable(_commands.emr_serverless_stop)
emr_serverless_delete = _awaitable(_commands.emr_serverless_delete)
s3_put = _awaitable(_commands.s3_put)
s3_sync = _awaitable(_commands.s3_sync)
eks_teardown = _awaitable(_commands.eks_teardown)
ec2_launch = _awaitable(_commands.ec2_launch)
ec2_teardown = _awaitable(_commands.ec2_teardown)
