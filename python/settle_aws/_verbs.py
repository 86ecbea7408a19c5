"""Makes the function of a command that takes the same arguments as another of its service."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from ._arguments import Invocation
from ._blocking import P, blocking
from ._report import Report


def with_verb(model: Callable[P, Report], verb: str, summary: str) -> Callable[P, Report]:
    """`summary` takes the place of the first line of `model`'s docstring."""
    describe_model: Callable[P, Invocation] = vars(model)["__wrapped__"]

    @wraps(describe_model)
    def describe(*arguments: P.args, **keywords: P.kwargs) -> Invocation:
        invocation = describe_model(*arguments, **keywords)
        service, _, *flags = invocation.options
        return replace(invocation, options=[service, verb, *flags])

    describe.__name__ = describe.__qualname__ = f"{model.__name__.rpartition('_')[0]}_{verb}"
    describe.__doc__ = "\n".join([summary, *(model.__doc__ or "").splitlines()[1:]])
    return blocking(describe)
