"""The one command that returns text, and calls no AWS service."""

from collections.abc import Iterable
from typing import Literal

from ._arguments import Invocation, Plan, Variables, showing
from ._blocking import blocking_text


@blocking_text
def show(
    *reports: Plan | Iterable[Plan],
    output: Literal["text", "markdown"] = "text",
    verbose: bool = False,
    env: Variables | None = None,
) -> Invocation:
    """Return reports or plans as one text for people. It needs no credentials.

    Args:
        reports: Each a `Report`, also as a dict, bytes or a path; one by one or in a list.
        output: "markdown" is for job summaries, pull requests and chat.
        verbose: List every target.
        env: Variables to set for this call, on top of `os.environ`; None removes one.
    """
    return showing(reports, {"output": output, "verbose": verbose}, env)
