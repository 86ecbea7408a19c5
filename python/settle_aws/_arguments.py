"""Turns Python values into the words of a command line. Whether a value makes sense is for the binary to say."""

import io
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from typing import Any, Protocol, TypeAlias, runtime_checkable

from ._errors import UsageError
from ._flags import TAKES_CONTENT, TAKES_LIST
from ._report import Event, Report
from ._session import Loan, Session


@runtime_checkable
class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


StrPath: TypeAlias = str | os.PathLike[str]
Strings: TypeAlias = str | Iterable[str]
Pairs: TypeAlias = Mapping[str, str] | Strings
Duration: TypeAlias = timedelta | float | str
Bytes: TypeAlias = bytes | bytearray | memoryview
Variables: TypeAlias = Mapping[str, StrPath | None]
Plan: TypeAlias = Report | Mapping[str, Any] | StrPath | bytes
EventHandler: TypeAlias = Callable[[Event], object]

# In a tag from a mapping, these are text.
_TAG_ESCAPES = {ord(separator): "\\" + separator for separator in ",;& "}
# An empty list gives no flag at all, and without one of these the command would act on something else.
_NEVER_EMPTY = {
    "match_name": "more would match",
    "match_tag": "more would match",
    "regions": "the default region would be searched",
}


@dataclass(frozen=True)
class Invocation:
    """One run of the binary."""

    options: list[str]
    """The command and its flags."""
    operands: Sequence[str | bytes]
    """Bytes are the content of a file, whose path takes their place."""
    keywords: Mapping[str, object]
    """Those that stand for flags, as they were given."""
    environment: dict[str, str]
    only_reads: bool
    stdin: Readable | None = None
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Flags whose content must go in a file, because stdin is taken."""
    loan: Loan | None = None
    on_event: EventHandler | None = None
    on_stopped: Callable[[Report], object] | None = None
    """Gets the report of a run that an exception has stopped."""
    cleans_up: bool = False
    """Whether the first signal starts a teardown, which a second one would cut short."""
    prints_text: bool = False


def invocation(
    command: str, keywords: Mapping[str, Any], operands: Iterable[str], stdin: Readable | None = None
) -> Invocation:
    """Each of `keywords` but `env`, `session` and `on_event` is the flag of the same name."""
    flags = dict(keywords)
    env, session, on_event = flags.pop("env"), flags.pop("session"), flags.pop("on_event")
    environment, given = _environment(env), dict(flags)
    if session is not None and not isinstance(session, Session):
        raise _wrong_type("session", session)
    loan = None if session is None else Loan(session, flags["profile"], env or {})
    flags |= {f"no_{name}": True for name, value in given.items() if value is False and f"no_{name}" in given}
    # The last filter that matches decides, and keywords have no order.
    flags["include"] = flags.pop("include", None)
    flags["plan"] = None if flags.get("plan") is None else _saved_report("plan", flags["plan"])
    files = {}
    # The state comes first: it holds secrets, and so must never go in a file.
    for name in ("terraform_state", *sorted(TAKES_CONTENT - {"terraform_state"})):
        content = flags[name] = _path_or_content(name, flags.get(name))
        if isinstance(content, bytes) and stdin is None:
            flags[name], stdin = "-", io.BytesIO(content)
        elif isinstance(content, bytes):
            flags[name], files[_flag_name(name)] = None, content
    if on_event is not None and not callable(on_event):
        raise _wrong_type("on_event", on_event)
    flags["color"] = "never"
    # Last, so that a flag whose value is optional cannot take an operand for it.
    flags["output"] = "json" if on_event is None else "jsonl"
    words = [word for name, value in flags.items() for word in _flag(name, value)]
    only_reads = bool(flags["dry_run"] or flags["wait_only"])
    options = [*command.split(), *words]
    return Invocation(options, list(operands), given, environment, only_reads, stdin, files, loan, on_event)


def showing(reports: Iterable[object], flags: Mapping[str, object], env: object) -> Invocation:
    words = [word for name, value in flags.items() for word in _flag(name, value)]
    operands = [_saved_report("reports", report) for report in flattened(reports)]
    # The flags in its errors are those of the command that saves a report, so none is a keyword.
    return Invocation(["show", "--color=never", *words], operands, {}, _environment(env), True, prints_text=True)


def _saved_report(argument: str, value: object) -> str | bytes:
    """A path, or else the content."""
    if isinstance(value, Report):
        value = asdict(value)
    if isinstance(value, Mapping):
        return json.dumps(dict(value)).encode()
    if isinstance(value, str) and value.lstrip().startswith("{"):
        raise TypeError(f"{argument} takes a Report, a path, or content as bytes; this str is JSON, so .encode() it")
    saved = _path_or_content(argument, value)
    if saved is None:
        raise _wrong_type(argument, value)
    return saved


def flattened(values: Iterable[object]) -> list[object]:
    """Positional arguments may be given one by one, or in lists."""
    return [item for value in values for item in _items(value)]


def _items(value: object) -> list[object]:
    if isinstance(value, Iterable) and not isinstance(value, str | Bytes | Mapping | Readable):
        return list(value)
    return [value]


def names(argument: str, values: Iterable[object]) -> list[str]:
    """Operands, behind the `--` that keeps one which starts with `-` from being read as a flag."""
    words = ["--"]
    for value in values:
        if not isinstance(value, str):
            raise _wrong_type(argument, value)
        words.append(value)
    return words


def text(argument: str, value: object) -> str:
    match value:
        case str():
            # Not str(value), which gives the member's name for a string enum.
            return str.__str__(value)
        case os.PathLike():
            return os.fsdecode(value)
        case timedelta():
            return text(argument, value.total_seconds()) + "s"
        case date():
            return value.isoformat()
        case float():
            return f"{value:.9f}".rstrip("0").rstrip(".")
        case int() if not isinstance(value, bool):
            return str(int(value))
    raise _wrong_type(argument, value)


def path(argument: str, value: object) -> str:
    """A path that can be taken neither for a flag nor for stdin."""
    if not isinstance(value, str | os.PathLike):
        raise _wrong_type(argument, value)
    if value == "-":
        raise UsageError(f'{argument}: "-" means stdin, which is never inherited; pass the content itself')
    name = os.fsdecode(value)
    return os.path.join(os.curdir, name) if name.startswith("-") else name


def stream(argument: str, value: object) -> Readable:
    if isinstance(value, Bytes):
        return io.BytesIO(value)
    if isinstance(value, Readable) and not isinstance(value, io.TextIOBase):
        return value
    raise TypeError(f"{argument} must be bytes or a file opened in binary mode, not {type(value).__name__}")


def program(argument: str, value: object) -> list[str]:
    """A command's words, behind the `--` that ends settle's own."""
    if isinstance(value, str | bytes) or not isinstance(value, Sequence):
        raise TypeError(f"{argument} must be a list of a program and its arguments; no shell is used")
    return ["--", *(text(argument, word) for word in value)]


def _path_or_content(argument: str, value: object) -> str | bytes | None:
    if isinstance(value, Bytes):
        return bytes(value)
    if isinstance(value, str) and "\n" in value:
        # Taken for a path, it would be quoted in the error, secrets and all.
        raise TypeError(f"{argument} takes a path, or content as bytes; this str has several lines, so .encode() it")
    return None if value is None else path(argument, value)


def _flag_values(argument: str, value: object) -> list[str]:
    if isinstance(value, Mapping):
        return [_pair(argument, *pair) for pair in value.items()]
    return [text(argument, item) for item in _items(value)]


def _flag_name(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")


def _flag(name: str, value: object) -> list[str]:
    flag = _flag_name(name)
    if value is None or value is False:
        return []
    if value is True:
        return [flag]
    values = _flag_values(name, value) if name in TAKES_LIST else [text(name, value)]
    if not values and name in _NEVER_EMPTY:
        raise UsageError(f"{name} is empty, and without it {_NEVER_EMPTY[name]}")
    # Joined by "=", so that a value which starts with "-" stays a value.
    return [f"{flag}={word}" for word in values]


def _pair(argument: str, key: object, value: object) -> str:
    name = text(argument, key)
    if "=" in name:
        raise UsageError(f'{argument}: the key {name!r} cannot hold "="')
    pair = name if value is None else f"{name}={text(argument, value)}"
    return pair.translate(_TAG_ESCAPES) if argument.endswith("tag") else pair


def _environment(changes: object) -> dict[str, str]:
    if changes is not None and not isinstance(changes, Mapping):
        raise _wrong_type("env", changes)
    merged = {**os.environ, **(changes or {})}
    return {name: text(f"env[{name!r}]", value) for name, value in merged.items() if value is not None}


def _wrong_type(argument: str, value: object) -> TypeError:
    return TypeError(f"{argument} does not take a value of type {type(value).__name__}")
