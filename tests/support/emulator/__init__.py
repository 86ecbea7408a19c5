"""moto in a process of its own, with the patches in `gaps/` that bring it closer to what AWS documents."""

import sys
from pathlib import Path
from typing import Any

from support.sealed import ROOT, Endpoint, bare_environment
from support.server import Server

NEVER = 1e9


class Emulator(Server):
    def __init__(self, home: Path) -> None:
        env = bare_environment(home) | {
            "PYTHONPATH": str(ROOT / "tests"),
            # Loading the stock images would take a second after every reset.
            "MOTO_EC2_LOAD_DEFAULT_AMIS": "false",
            "MOTO_DISABLE_GLOBAL_CORS": "true",
        }
        super().__init__([sys.executable, "-m", "support.emulator.serve"], env)
        self.endpoint = Endpoint(self.port)

    def control(self, function: str, /, **arguments: object) -> Any:
        """Calls a function that is marked `@control` in the emulator's process."""
        return self._request("POST", f"/_control/{function}", arguments)

    def configure(self, **settings: object) -> None:
        """Changes values that `gaps/` declares with `Setting`, until the next reset."""
        self.control("configure", **settings)

    def skip_ahead(self) -> None:
        """Finishes every change that is under way, even one that was to take NEVER."""
        self.control("skip_ahead")

    def reset(self) -> None:
        self.control("reset")
