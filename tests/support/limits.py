"""Resource limits for a child process. They bind root as they bind any user."""

import resource
from collections.abc import Callable


def capped(**limits: int) -> Callable[[], None]:
    """A `preexec_fn`: `capped(fsize=0)` sets RLIMIT_FSIZE."""

    def apply() -> None:
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name.upper()}"), (most, most))

    return apply
