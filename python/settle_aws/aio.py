"""The functions of `settle_aws` as coroutines, with the same arguments.

Cancelling one stops the binary, and waits until it is gone. For `ec2_run` and `ec2_launched` that includes the
teardown, which no cancellation cuts short. `on_event` runs on the event loop and may be a coroutine function.
"""

import asyncio
import contextvars
import inspect
from collections.abc import AsyncIterator, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from typing import Any

from . import _commands, _launched, _show
from ._arguments import Invocation
from ._blocking import P, description, publish
from ._child import Child, Message
from ._report import Report

__all__ = [
    "ec2_launch",
    "ec2_launched",
    "ec2_run",
    "ec2_teardown",
    "eks_teardown",
    "emr_serverless_delete",
    "emr_serverless_stop",
    "emr_terminate",
    "s3_get",
    "s3_put",
    "s3_rb",
    "s3_rm",
    "s3_sync",
    "s3_verify",
    "show",
]


async def _to_the_end(work: Callable[..., None], *arguments: object) -> None:
    """Runs `work` in a thread. A cancellation takes effect only once it has ended."""
    # Not the loop's own threads, which a few long teardowns would use up.
    threads = ThreadPoolExecutor(1, "settle_aws")
    ending = asyncio.wrap_future(threads.submit(contextvars.copy_context().run, work, *arguments))
    threads.shutdown(wait=False)
    cancellation = None
    while not ending.done():
        try:
            await asyncio.wait([ending])
        except asyncio.CancelledError as error:
            cancellation = error
    ending.result()
    if cancellation is not None:
        raise cancellation


async def _finished(invocation: Invocation) -> Child:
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
            await _to_the_end(child.abandon)
            raise
        if not child.has_used_its_input:
            await asyncio.to_thread(child.abandon)
    return child


def _awaitable(function: Callable[P, Report]) -> Callable[P, Coroutine[Any, Any, Report]]:
    describe = description(function)

    async def run(*arguments: P.args, **keywords: P.kwargs) -> Report:
        return (await _finished(describe(*arguments, **keywords))).outcome()

    publish(run, describe, __name__)
    return run


def _awaitable_text(function: Callable[P, str]) -> Callable[P, Coroutine[Any, Any, str]]:
    describe = description(function)

    async def run(*arguments: P.args, **keywords: P.kwargs) -> str:
        return (await _finished(describe(*arguments, **keywords))).text()

    publish(run, describe, __name__, str)
    return run


def _for_a_block(function: Callable[P, object]) -> Callable[P, AbstractAsyncContextManager[Report]]:
    describe = description(function)

    @asynccontextmanager
    async def launched(*arguments: P.args, **keywords: P.kwargs) -> AsyncIterator[Report]:
        lease = _launched.Lease(describe(*arguments, **keywords))
        try:
            yield lease.begin((await _finished(lease.launch)).outcome())
        except BaseException as error:
            await _to_the_end(lease.end, error)
            raise
        await _to_the_end(lease.end, None)

    publish(launched, describe, __name__, AbstractAsyncContextManager[Report])
    return launched


emr_terminate = _awaitable(_commands.emr_terminate)
emr_serverless_stop = _awaitable(_commands.emr_serverless_stop)
emr_serverless_delete = _awaitable(_commands.emr_serverless_delete)
s3_put = _awaitable(_commands.s3_put)
s3_get = _awaitable(_commands.s3_get)
s3_sync = _awaitable(_commands.s3_sync)
s3_verify = _awaitable(_commands.s3_verify)
s3_rm = _awaitable(_commands.s3_rm)
s3_rb = _awaitable(_commands.s3_rb)
eks_teardown = _awaitable(_commands.eks_teardown)
ec2_launch = _awaitable(_commands.ec2_launch)
ec2_launched = _for_a_block(_launched.ec2_launched)
ec2_run = _awaitable(_commands.ec2_run)
ec2_teardown = _awaitable(_commands.ec2_teardown)
show = _awaitable_text(_show.show)
