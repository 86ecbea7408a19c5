"""Finds the binary that came in the same wheel. PATH is never searched: it may hold another version, or none."""

import os
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path

from ._errors import SettleError

_WINDOWS = sys.platform == "win32"
_NAME = "settle.exe" if _WINDOWS else "settle"


def find_binary(environment: Mapping[str, str]) -> str:
    if override := environment.get("SETTLE_BIN"):
        if not os.path.isfile(override):
            raise SettleError(f"SETTLE_BIN names {override!r}, which is not a file")
        return os.path.abspath(override)
    searched = []
    for folder in _script_folders():
        if (folder / _NAME).is_file():
            return str(folder / _NAME)
        searched.append(str(folder))
    folders = ", ".join(dict.fromkeys(searched))
    raise SettleError(f"{_NAME} is in none of {folders}; reinstall the settle-aws wheel, or set SETTLE_BIN")


def _script_folders() -> Iterator[Path]:
    """Those of the install that holds this package come first, as the interpreter may see several installs."""
    packages = Path(__file__).absolute().parent.parent
    yield packages / "bin"  # pip install --target
    if _WINDOWS and packages.match("Lib/site-packages"):
        yield packages.parents[1] / "Scripts"
    elif packages.match("lib*/*/*-packages"):
        yield packages.parents[2] / "bin"
    yield Path(sysconfig.get_path("scripts"))
    yield Path(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
