"""Rewords the binary's errors, so that they name keyword arguments in place of flags."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import TypeVar

from ._report import Report, Target

_Owner = TypeVar("_Owner", Report, Target)

# The first four alternatives match what must stay as it is.
_FLAG = re.compile(
    r"""
      "(?:[^"\\\n]|\\.)*"                                   # A quoted value.
    | value\ '[^'\n]*'
    | --dry-run\ --output\ json                              # How the command line saves a plan.
    | \b(?:aws\ [a-z]|settle\ (?:ec2|eks|emr|s3|iam-policy)\b)  # A command to run, up to the end of its clause.
      .*?(?=[.;]\ |,\ then\ |\ would\ |$)
    | (?<![^\s(])(?P<quote>')?--(?P<name>[a-z][a-z0-9-]*)(?![\w/=]|\.\w)
      (?:(?:\ |\ \[|\[=)<[^>\n]+>\]?(?:\.\.\.)?)?           # The placeholder in a usage error.
      (?(quote)')
    """,
    re.VERBOSE | re.MULTILINE,
)


def in_keywords(text: str, keywords: Mapping[str, object]) -> str:
    """`keywords` are the call's, with their values. A flag that is none of them is left."""

    def keyword(match: re.Match[str]) -> str:
        name = (match["name"] or "").replace("-", "_")
        if name not in keywords:
            return match[0]
        return f"`{name}=True`" if isinstance(keywords[name], bool) else f"`{name}`"

    return _FLAG.sub(keyword, text)


def with_errors_in_keywords(report: Report, keywords: Mapping[str, object]) -> Report:
    def reworded(owner: _Owner) -> _Owner:
        if owner.error is None:
            return owner
        message, hint = (in_keywords(text, keywords) for text in (owner.error.message, owner.error.hint))
        return replace(owner, error=replace(owner.error, message=message, hint=hint))

    return replace(reworded(report), targets=[reworded(target) for target in report.targets])
