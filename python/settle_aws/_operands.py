"""Takes a call's operands out of its arguments. The rest are flags."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from . import _arguments as arguments
from ._arguments import Bytes, Invocation
from ._errors import UsageError


def describe(command: str, given: Mapping[str, Any]) -> Invocation:
    flags = dict(given)
    match command:
        case "s3 put" | "s3 sync":
            return _copying(command, flags)
        case "ec2 run":
            return _running(command, flags)
        case "emr terminate" | "emr-serverless stop" | "emr-serverless delete":
            operands = _several("ids", flags)
        case "eks teardown":
            operands = _several("clusters", flags)
        case "s3 rm":
            operands = _several("urls", flags)
        case "s3 rb":
            operands = _one("url", flags)
        case "s3 get":
            operands = [*_one("url", flags), _destination(flags.pop("destination"))]
        case "s3 verify":
            operands = [arguments.path("path", flags.pop("path")), *_one("url", flags)]
        case "ec2 teardown" if flags["name"] is None:
            operands = []
        case "ec2 launch" | "ec2 teardown":
            operands = _one("name", flags)
        case _:
            raise NotImplementedError(f"the operands of {command}")
    return arguments.invocation(command, flags, operands)


def _one(argument: str, flags: dict[str, Any]) -> list[str]:
    return arguments.names(argument, [flags.pop(argument)])


def _several(argument: str, flags: dict[str, Any]) -> list[str]:
    given = flags.pop(argument)
    values = arguments.flattened(given)
    # With no operand, a state or a selector would choose the targets. Beside a file of IDs, neither does.
    if given and not values and flags.get("from_file") is None:
        raise UsageError(f"{argument} is an empty list; give at least one, or skip the call")
    return arguments.names(argument, values)


def _destination(destination: object) -> str:
    names_of_stdout = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1")
    if destination == "-" or arguments.path("destination", destination) in names_of_stdout:
        raise UsageError("destination cannot be stdout, which carries the report; give a file or a named pipe")
    return arguments.path("destination", destination)


def _copying(command: str, flags: dict[str, Any]) -> Invocation:
    given, data = arguments.flattened(flags.pop("paths")), flags.pop("data")
    program, metadata = flags["exec"], flags["metadata"]
    if isinstance(metadata, Mapping):
        pairs = {arguments.text("metadata", key): arguments.text("metadata", value) for key, value in metadata.items()}
        flags["metadata"] = json.dumps(pairs) if pairs else None
    stdin = None if data is None else arguments.stream("data", data)
    if stdin is None:
        operands = [arguments.path("paths", path) for path in given]
    elif program is None and given and given[:-1] in ([], ["-"]):
        flags["framed_stdin"] = True
        operands = ["-", arguments.path("paths", given[-1])]
    else:
        raise UsageError("data is the source, so give only the s3:// destination, and no exec")
    # A stream that is empty may have lost its source, but bytes are all there is.
    if isinstance(data, Bytes):
        flags["allow_empty"] = True
    if program is not None:
        flags["exec"] = True
        operands += arguments.program("exec", program)
    return arguments.invocation(command, flags, operands, None if flags["dry_run"] else stdin)


def _running(command: str, flags: dict[str, Any]) -> Invocation:
    _, name = _one("name", flags)
    # The program takes the one `--`, so none can keep the name from being read as a flag.
    if name.startswith("-"):
        raise UsageError(f'name cannot start with "-", and is {name!r}')
    operands = [name, *arguments.program("command", flags.pop("command"))]
    return replace(arguments.invocation(command, flags, operands), cleans_up=True)
