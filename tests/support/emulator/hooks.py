"""The tools with which the modules in `gaps/` patch moto. All run under the server's one lock."""

import functools
import time
from collections.abc import Callable
from typing import Any

from moto.core.exceptions import ServiceException
from moto.moto_api._internal.models import moto_api_backend

CONTROLS: dict[str, Callable[..., Any]] = {}
_SETTINGS: dict[str, "Setting"] = {}
_timers: list[tuple[float, Callable[[], object]]] = []


class Setting:
    """A value that a test can change with `emulator.configure(name=value)`."""

    def __init__(self, name: str, default: Any) -> None:
        self.default = self.value = default
        _SETTINGS[name] = self


def control(function: Callable[..., Any]) -> Callable[..., Any]:
    """Lets a test call `function` with `emulator.control(name, **arguments)`."""
    CONTROLS[function.__name__] = function
    return function


def patch(owner: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Puts a function in place of `owner`'s of the same name. It gets the old one, or None, as its first argument."""

    def install(replacement: Callable[..., Any]) -> Callable[..., Any]:
        original = getattr(owner, replacement.__name__, None)

        @functools.wraps(replacement)
        def patched(*args: Any, **kwargs: Any) -> Any:
            return replacement(original, *args, **kwargs)

        setattr(owner, replacement.__name__, patched)
        return replacement

    return install


def refusal(code: str, message: str) -> ServiceException:
    """An error to raise; moto writes it in the service's wire format."""
    return ServiceException(code, message)


def later(seconds: float, change: Callable[[], object]) -> None:
    """Makes `change` just before the first request that comes `seconds` from now or later."""
    _timers.append((time.monotonic() + seconds, change))


def run_timers(until: float) -> None:
    due = sorted((timer for timer in _timers if timer[0] <= until), key=lambda timer: timer[0])
    _timers[:] = [timer for timer in _timers if timer[0] > until]
    for _, change in due:
        change()


@control
def configure(**values: Any) -> None:
    for name, value in values.items():
        _SETTINGS[name].value = value


@control
def skip_ahead() -> None:
    run_timers(until=float("inf"))


@control
def reset() -> None:
    _timers.clear()
    for setting in _SETTINGS.values():
        setting.value = setting.default
    moto_api_backend.reset()
