"""Keeps every process that a test starts away from real credentials and from the network."""

import os
from dataclasses import dataclass
from pathlib import Path

ACCOUNT = "123456789012"
REGION = "us-east-1"
# In the User-Agent of `Aws`, so that the emulator can tell it from settle.
SECOND_CLIENT = "second-client"
ROOT = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Endpoint:
    """A server on loopback, and keys that it accepts."""

    port: int
    access_key: str = "AKIAFAKEFAKEFAKEFAKE"
    secret_key: str = "fake-secret-that-must-never-be-printed"
    scheme: str = "http"

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.address}"


def bare_environment(home: Path) -> dict[str, str]:
    """Inherits nothing but PATH."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "LANG": "C.UTF-8",
        "AWS_EC2_METADATA_DISABLED": "true",
    }


def aws_environment(home: Path, endpoint: Endpoint) -> dict[str, str]:
    return bare_environment(home) | {
        "AWS_ENDPOINT_URL": endpoint.url,
        "AWS_REGION": REGION,
        "AWS_ACCESS_KEY_ID": endpoint.access_key,
        "AWS_SECRET_ACCESS_KEY": endpoint.secret_key,
    }


def seal_this_process() -> None:
    """Hides the developer's AWS and proxy settings from boto3, and from any child that inherits them."""
    for name in list(os.environ):
        if name.startswith("AWS_") or name.lower().endswith("_proxy"):
            del os.environ[name]
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        BOTO_CONFIG=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
    )


def built_program(variable: str) -> Path:
    path = Path(os.environ.get(variable, ""))
    if not path.is_file():
        raise RuntimeError(f"{variable} must name a built program; the Makefile builds it and sets the variable")
    return path.resolve()
