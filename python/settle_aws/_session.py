"""Lends a boto3 session's identity to the binary, without importing boto3.

Keys that never expire go in the child's environment. Temporary ones are served on loopback, as a container's are, so
that the binary can come back for renewed ones. No key is ever on a command line or in a file.
"""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Protocol, runtime_checkable

from ._errors import AccessDenied, UsageError
from ._scratch import scratch_file

# With one of these the binary would sign in by itself, perhaps as somebody else.
_IDENTITY_VARIABLES = frozenset(
    {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "SECRET_ACCESS_KEY"}
    | {"AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"}
    | {"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_CREDENTIAL_EXPIRATION"}
    | {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_ACCOUNT_ID"}
    | {"AWS_CONTAINER_AUTHORIZATION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"}
)
# What a profile says about where calls go, and how. Without these, a session for a local emulator would aim at AWS.
_PROFILE_SETTINGS = frozenset(
    {"endpoint_url", "services", "ignore_configured_endpoint_urls", "use_fips_endpoint", "use_dualstack_endpoint"}
    | {"sts_regional_endpoints", "ca_bundle", "s3", "request_checksum_calculation", "response_checksum_validation"}
)


@runtime_checkable
class Session(Protocol):
    """What is used of a `boto3.Session`."""

    @property
    def region_name(self) -> str | None: ...

    def get_credentials(self) -> Any: ...


class Loan:
    def __init__(self, session: Session, profile: object, env: Mapping[str, object]) -> None:
        rivals = [name for name in env if name in _IDENTITY_VARIABLES and env[name] is not None]
        if profile is not None or rivals:
            rival = f"{rivals[0]} in `env`" if rivals else "`profile`"
            raise UsageError(f"`session` and {rival} each choose an identity; give one of them")
        self._session = session
        self._gives_region = not {"AWS_REGION", "AWS_DEFAULT_REGION"} & env.keys()
        self._first_keys: Any = None

    def sign_in(self) -> Any:
        """The first call may wait for the network, or for an MFA code."""
        self._first_keys = self._first_keys or self._keys()
        return self._first_keys

    def _keys(self) -> Any:
        credentials = self._session.get_credentials()
        if credentials is None:
            raise AccessDenied("`session` has no credentials")
        return credentials.get_frozen_credentials()

    def environment(self, inherited: Mapping[str, str], cleanup: ExitStack) -> dict[str, str]:
        """Variables under which the binary is the session and nobody else, until `cleanup` closes."""
        keys, config = self.sign_in(), _config_file(self._session)
        variables = {name: value for name, value in inherited.items() if name not in _IDENTITY_VARIABLES}
        variables["AWS_CONFIG_FILE"] = scratch_file("config", config.encode(), cleanup) if config else os.devnull
        variables["AWS_SHARED_CREDENTIALS_FILE"] = os.devnull
        variables["AWS_EC2_METADATA_DISABLED"] = "true"
        if self._gives_region and self._session.region_name:
            variables["AWS_REGION"] = variables["AWS_DEFAULT_REGION"] = self._session.region_name
        if not keys.token:
            return variables | {"AWS_ACCESS_KEY_ID": keys.access_key, "AWS_SECRET_ACCESS_KEY": keys.secret_key}

        from ._key_server import HOST, KeyServer  # Its imports are slow, and most calls do without it.

        server = KeyServer(self._keys)
        cleanup.callback(server.stop)
        variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = server.url
        variables["AWS_CONTAINER_AUTHORIZATION_TOKEN"] = server.token
        unproxied = variables.get("NO_PROXY") or variables.get("no_proxy")
        if unproxied != "*":
            variables["NO_PROXY"] = variables["no_proxy"] = f"{unproxied},{HOST}" if unproxied else HOST
        return variables


def _config_file(session: Session) -> str:
    """The session's profile as the default one, less all that signs in; empty if nothing is left."""
    core = getattr(session, "_session", None)  # boto3 has no public way to its profile's settings.
    profile = core.get_scoped_config() if core else {}
    settings = {key: value for key, value in profile.items() if key in _PROFILE_SETTINGS}
    if not settings:
        return ""
    services = core.full_config.get("services", {}).get(settings.get("services")) if core else None
    if services is None:
        return _section("default", settings)
    return _section("default", settings | {"services": "session"}) + _section("services session", services)


def _section(title: str, settings: Mapping[str, object]) -> str:
    lines = [f"[{title}]"]
    for key, value in settings.items():
        if isinstance(value, Mapping):
            lines += [f"{key} =", *(f"  {inner} = {text}" for inner, text in value.items())]
        else:
            lines.append(f"{key} = {value}")
    return "\n".join(lines) + "\n"
