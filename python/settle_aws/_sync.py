"""`s3_sync`, which like the command is `s3_put` with `recursive` under the name that people know."""

from collections.abc import Callable
from functools import wraps

from ._arguments import Invocation
from ._blocking import P, blocking
from ._commands import s3_put
from ._report import Report

_SUMMARY = "Upload a tree: `s3_put` with `recursive` always on. `help(settle_aws)` has the shared arguments."


def _always_recursive(put: Callable[P, Report]) -> Callable[P, Report]:
    describe_put: Callable[P, Invocation] = vars(put)["__wrapped__"]

    @wraps(describe_put)
    def describe(*arguments: P.args, **keywords: P.kwargs) -> Invocation:
        keywords["recursive"] = True
        return describe_put(*arguments, **keywords)

    describe.__name__ = describe.__qualname__ = "s3_sync"
    describe.__doc__ = "\n".join([_SUMMARY, *(put.__doc__ or "").splitlines()[1:]])
    return blocking(describe)


s3_sync = _always_recursive(s3_put)
