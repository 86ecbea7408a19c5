"""How each tool is asked to upload, on its default settings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tools import measure, peer, settle_binary
from upload_sources import KEY, Source

from support.sealed import Endpoint, aws_environment

Command = list[str | Path]
# "rerun" is the tool's own way to skip unchanged files. "mirror" also deletes the keys that have no source.
Mode = Literal["upload", "rerun", "mirror"]

CRT = "aws-crt"
CRT_CONFIG = "[default]\ns3 =\n  preferred_transfer_client = crt\n"


@dataclass(frozen=True)
class Route:
    """How the tools reach a store."""

    home: Path
    endpoint: Endpoint
    trust: Path | None = None


@dataclass(frozen=True)
class Job:
    route: Route
    source: Source
    bucket: str
    mode: Mode = "upload"

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{KEY}"

    @property
    def origin(self) -> str | Path:
        return "-" if self.source.shape == "stream" else self.source.path

    @property
    def recursive(self) -> list[str]:
        return ["--recursive"] if self.source.shape == "tree" else []

    def if_mirror(self, *flags: str) -> tuple[str, ...]:
        return flags if self.mode == "mirror" else ()


def _settle(job: Job) -> Command:
    mirror = job.if_mirror("--delete", "--max-delete=1000000", "--yes")
    return [settle_binary(), "s3", "put", job.origin, job.url, *job.recursive, *mirror]


def _s5cmd(job: Job) -> Command:
    match job.source.shape:
        case "stream":
            return [peer("s5cmd"), "pipe", job.url]
        case "file":
            return [peer("s5cmd"), "cp", job.source.path, job.url]
        case "tree":
            verb = "cp" if job.mode == "upload" else "sync"
            return [peer("s5cmd"), verb, *job.if_mirror("--delete"), f"{job.source.path}/", f"{job.url}/"]


def _rclone(job: Job) -> Command:
    remote = f"store:{job.bucket}/{KEY}"
    match job.source.shape:
        case "stream":
            return [peer("rclone"), "rcat", remote]
        case "file":
            return [peer("rclone"), "copyto", job.source.path, remote]
        case "tree":
            return [peer("rclone"), "sync" if job.mode == "mirror" else "copy", job.source.path, remote]


def _aws(job: Job) -> Command:
    if job.mode == "upload":
        return [peer("aws"), "s3", "cp", job.origin, job.url, *job.recursive]
    return [peer("aws"), "s3", "sync", job.origin, job.url, *job.if_mirror("--delete")]


def _aws_crt(job: Job) -> Command:
    # The CRT client learns whether to use TLS from the flag alone, not from AWS_ENDPOINT_URL.
    return [*_aws(job), "--endpoint-url", job.route.endpoint.url]


COMMANDS: dict[str, Callable[[Job], Command]] = {
    "settle": _settle,
    "s5cmd": _s5cmd,
    "rclone": _rclone,
    "aws": _aws,
    CRT: _aws_crt,
}


def environment(tool: str, route: Route) -> dict[str, str]:
    env = aws_environment(route.home, route.endpoint) | {
        "S3_ENDPOINT_URL": route.endpoint.url,  # For s5cmd.
        "RCLONE_CONFIG_STORE_TYPE": "s3",
        "RCLONE_CONFIG_STORE_PROVIDER": "Minio",
        "RCLONE_CONFIG_STORE_ENV_AUTH": "true",
        "RCLONE_CONFIG_STORE_ENDPOINT": route.endpoint.url,
    }
    if route.trust:
        env["SSL_CERT_FILE" if tool in ("s5cmd", "rclone") else "AWS_CA_BUNDLE"] = str(route.trust)
    if tool == CRT:
        config = route.home / "crt-config"
        config.write_text(CRT_CONFIG)
        env["AWS_CONFIG_FILE"] = str(config)
    return env


def check_crt_is_used(job: Job) -> None:
    """The AWS CLI says only in its debug log which transfer client it chose."""
    result = measure([*_aws_crt(job), "--debug"], environment(CRT, job.route))
    if result.code != 0 or "s3transfer.crt" not in result.stderr or "s3transfer.tasks" in result.stderr:
        raise SystemExit(f"The AWS CLI did not upload with its CRT client\n{result.stderr[-2000:]}")
