"""For tests that call the Python package in their own process."""

import pytest

from support.settle import Settle


def use_environment(settle: Settle, monkeypatch: pytest.MonkeyPatch) -> None:
    """The package's children then run as `settle`'s do."""
    for name, value in {**settle.env, "SETTLE_BIN": str(settle.binary)}.items():
        monkeypatch.setenv(name, value)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(settle.folder)
