"""What the proxy can do to a call. Pass one to `Proxy.inject`.

A fault strikes before the server sees the call. `applied(fault)` makes it strike after the server carried it out.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Fault:
    effect: Mapping[str, object]
    applied: bool = False


def _fault(kind: str, **fields: object) -> Fault:
    return Fault({"kind": kind, **fields})


def applied(fault: Fault) -> Fault:
    return replace(fault, applied=True)


WATCH = _fault("watch")  # Only counts, so that another rule can start `after` it.
RESET = _fault("reset")
LOST_REPLY = applied(RESET)
CUT_REPLY = _fault("cut_reply")  # The server carries the call out, and half of its reply arrives.
SILENCE = _fault("silence")
HOLD = _fault("hold")  # Until `Rule.release`.
DENY = _fault("deny")
THROTTLE = _fault("throttle")
FLIP_BYTE = _fault("flip_byte")  # In the request's body.


def delay(seconds: float) -> Fault:
    return _fault("delay", seconds=seconds)


def error(status: int, code: str, message: str = "injected", headers: Mapping[str, str] | None = None) -> Fault:
    """An AWS error in the wire format of the call's service."""
    return _fault("error", status=status, code=code, message=message, headers=headers or {})


def gateway_page(status: int = 502) -> Fault:
    return _fault("gateway", status=status)


def quota(burst: int, per_second: float) -> Fault:
    """One token bucket for all the calls that the rule selects."""
    return _fault("quota", burst=burst, per_second=per_second)


def reply(status: int, body: str = "", headers: Mapping[str, str] | None = None) -> Fault:
    return _fault("reply", status=status, body=body, headers=headers or {})


def request_headers(remove: Sequence[str] = (), add: Mapping[str, str] | None = None) -> Fault:
    """Names are in lower case; one to remove may end in `*`. A server that checks signatures will notice."""
    return _fault("request_headers", remove=remove, set=add or {})


def reply_headers(remove: Sequence[str] = (), add: Mapping[str, str] | None = None) -> Fault:
    return _fault("reply_headers", remove=remove, set=add or {})


def replace_text(old: str, new: str) -> Fault:
    """In the reply's body."""
    return _fault("replace_text", old=old, new=new)


def set_json(pointer: str, value: object) -> Fault:
    """Sets a field of the reply, such as `/cluster/endpoint`, if its parent exists."""
    return _fault("set_json", pointer=pointer, value=value)
