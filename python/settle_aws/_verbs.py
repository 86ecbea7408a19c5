"""For commands that take the arguments of another."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

from ._arguments import Invocation
from ._blocking import P, blocking, description
from ._report import Report


def with_verb(model: Callable[P, Report], verb: str, summary: str) -> Callable[P, Report]:
    """`summary` takes the place of the first line of `model`'s docstring."""
    describe_model = description(model)

    @wraps(describe_model)
    def describe(*arguments: P.args, **keywords: P.kwargs) -> Invocation:
        invocation = describe_model(*arguments, **keywords)
        service, _, *flags = invocation.options
        return replace(invocation, options=[service, verb, *flags])

    describe.__name__ = describe.__qualname__ = f"{model.__name__.rpartition('_')[0]}_{verb}"
    describe.__doc__ = "\n".join([summary, *(model.__doc__ or "").splitlines()[1:]])
    return blocking(describe)


def with_arguments_of(model: Callable[..., Report]) -> Callable[[Callable[P, Invocation]], Callable[P, Invocation]]:
    """Ends a docstring with the entries under "Args:" in `model`'s."""

    def document(describe: Callable[P, Invocation]) -> Callable[P, Invocation]:
        describe.__doc__ = (describe.__doc__ or "").rstrip() + (model.__doc__ or "").partition("Args:")[2]
        return describe

    return document
