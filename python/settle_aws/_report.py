"""The report of a run, field for field as in its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, Literal, TypeAlias, TypedDict

Event: TypeAlias = dict[str, Any]
"""One line of `--output jsonl`. Its "type" says which other keys it has."""


@dataclass(frozen=True, kw_only=True)
class WarningInfo:
    """Something worth knowing that did not stop the run."""

    code: str
    message: str


@dataclass(frozen=True, kw_only=True)
class ErrorInfo:
    """Why a goal was not observed. `hint` says what to do next, and `retryable` whether trying later may help."""

    code: str
    message: str
    hint: str
    retryable: bool
    operation: str | None = None
    """The call to AWS that the error came from, if any."""
    http_status: int | None = None
    request_id: str | None = None
    """What AWS Support asks for."""


class Evidence(TypedDict, total=False):
    """What was observed of a target. It is a plain dict, and which keys it has depends on the target's `kind`."""

    # A cluster, an application or another resource. Times are in RFC 3339.
    name: str
    reason: str | None
    created: str
    idle_since: str
    tags: dict[str, str]
    size_gib: int
    claim: str
    group: str
    holds: list[str]

    # An object, or the local file beside it.
    level: Literal["read-back", "receipt", "checksum", "etag", "download", "size"]
    size: int
    checksum: str
    etag: str | None
    version_id: str | None
    source_removed: bool
    path: str

    # What goes from a prefix, a bucket or a named key.
    objects: int
    versions: int
    markers: int
    uploads: int
    bytes: int
    first_keys: list[str]
    all_versions: bool
    filters: list[str]
    before: str
    hashes: list[int]

    # An instance.
    type: str
    zone: str
    lifecycle: Literal["spot", "on-demand"]
    private_ip: str | None
    public_ip: str | None
    ipv6: str | None
    private_dns: str | None
    public_dns: str | None
    ready: list[str]


@dataclass(frozen=True, kw_only=True)
class Target:
    """One resource that the run dealt with."""

    kind: str
    id: str
    region: str
    action: str
    status: Literal["confirmed", "planned", "kept", "failed", "unconfirmed"]
    changed: bool | None = None
    """Whether this run's write took effect; None when that is unknown."""
    state: str | None = None
    """The last state seen."""
    evidence: Evidence = field(default_factory=lambda: Evidence())
    """What was observed; the keys depend on `kind`."""
    reason: str | None = None
    """Why a kept target was left."""
    why: str | None = None
    """Why the resource is a target, when it was not named in the call."""
    owner: str | None = None
    """The cluster, launch or VPC that the resource belongs to."""
    warnings: list[WarningInfo] = field(default_factory=list)
    error: ErrorInfo | None = None


@dataclass(frozen=True, kw_only=True)
class Remnant:
    """Something that a run leaves behind. `hint` says how to remove it."""

    kind: str
    id: str
    region: str
    billing: Literal["hourly", "storage"] | None = None
    """How AWS charges for it; None if it is not known to cost anything by itself."""
    hint: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """The result of a run. `warnings` and `error` hold only what belongs to no one target."""

    schema: int
    command: str
    status: Literal["confirmed", "planned", "failed", "unconfirmed"]
    exit_code: int
    dry_run: bool = False
    """Only a report where this is true can serve as a `plan`."""
    started: str | None = None
    """When the run began, in RFC 3339."""
    elapsed_s: float
    requests: int
    retries: int
    account: str | None = None
    """The caller's account, unless the run did without asking for it."""
    warnings: list[WarningInfo] = field(default_factory=list)
    error: ErrorInfo | None = None
    targets: list[Target] = field(default_factory=list)
    command_exit_code: int | None = None
    """The exit code of the command of `ec2_run`, which is 128+N after signal N; None if it did not run."""
    remains: list[Remnant] = field(default_factory=list)
    """What the run leaves behind, or in a dry run would leave."""
    terraform_commands: list[str] | None = None
    """With `terraform_state`: the commands that make Terraform forget what lived inside the cluster."""
    terraform_doubtful: list[str] | None = None
    """With `terraform_state`: the addresses that could not be tied to this cluster alone."""


def read_report(document: Mapping[str, Any]) -> Report:
    members = _with_notes(Report, document)
    members["targets"] = [Target(**_with_notes(Target, target)) for target in document["targets"]]
    members["remains"] = [Remnant(**_known(Remnant, each)) for each in document.get("remains") or ()]
    return Report(**members)


def _with_notes(shape: type, document: Mapping[str, Any]) -> dict[str, Any]:
    error = document.get("error")
    return _known(shape, document) | {
        "warnings": [WarningInfo(**_known(WarningInfo, warning)) for warning in document.get("warnings", ())],
        "error": ErrorInfo(**_known(ErrorInfo, error)) if error else None,
    }


def _known(shape: type, document: Mapping[str, Any]) -> dict[str, Any]:
    """A newer binary may add fields."""
    return {name: document[name] for name in _field_names(shape) if name in document}


@cache
def _field_names(shape: type) -> list[str]:
    return [member.name for member in fields(shape)]
