"""How each tool is asked to upload, download and remove, on its default settings."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tools import measure, peer
from upload_sources import KEY, Source

from support.sealed import Endpoint, aws_environment

Command = list[str | Path]
# "rerun" is the tool's own way to skip unchanged files. "mirror" also deletes the keys that have no source.
Mode = Literal["upload", "rerun", "mirror", "get", "rm"]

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
    quiet: bool = False

    @property
    def url(self) -> str:
        return f"s3://{self.bucket}/{KEY}"

    @property
    def origin(self) -> str | Path:
        return "-" if self.source.shape == "stream" else self.source.path

    @property
    def copy(self) -> Path:
        """Where a download goes."""
        return self.route.home / "copy"

    @property
    def recursive(self) -> list[str]:
        return ["--recursive"] if self.source.shape == "tree" else []

    def if_mirror(self, *flags: str) -> tuple[str, ...]:
        return flags if self.mode == "mirror" else ()

    def if_quiet(self, *flags: str) -> tuple[str, ...]:
        return flags if self.quiet else ()


def settle_command(binary: Path, job: Job) -> Command:
    s3: Command = [binary, "s3"]
    flags = [*job.recursive, *job.if_quiet("--quiet")]
    match job.mode:
        case "get":
            return [*s3, "get", job.url, job.copy, *flags]
        case "rm":
            return [*s3, "rm", job.url, *flags, "--yes"]
    return [*s3, "put", job.origin, job.url, *flags, *job.if_mirror("--delete", "--max-delete=1000000", "--yes")]


def _s5cmd(job: Job) -> Command:
    s5cmd: Command = [peer("s5cmd"), *job.if_quiet("--log=error")]
    match job.mode, job.source.shape:
        case "get", "tree":
            return [*s5cmd, "cp", f"{job.url}/*", f"{job.copy}/"]
        case "get", _:
            return [*s5cmd, "cp", job.url, job.copy]
        case "rm", _:
            return [*s5cmd, "rm", f"{job.url}/*"]
        case _, "stream":
            return [*s5cmd, "pipe", job.url]
        case _, "file":
            return [*s5cmd, "cp", job.source.path, job.url]
    verb = "cp" if job.mode == "upload" else "sync"
    return [*s5cmd, verb, *job.if_mirror("--delete"), f"{job.source.path}/", f"{job.url}/"]


def _rclone(job: Job) -> Command:
    remote = f"store:{job.bucket}/{KEY}"
    copy = "copy" if job.source.shape == "tree" else "copyto"
    match job.mode, job.source.shape:
        case "get", _:
            return [peer("rclone"), copy, remote, job.copy]
        case "rm", _:
            return [peer("rclone"), "delete", remote]
        case _, "stream":
            return [peer("rclone"), "rcat", remote]
    return [peer("rclone"), "sync" if job.mode == "mirror" else copy, job.source.path, remote]


def _aws(job: Job) -> Command:
    s3: Command = [peer("aws"), "s3"]
    quiet = job.if_quiet("--quiet")
    match job.mode:
        case "get":
            return [*s3, "cp", job.url, job.copy, *job.recursive, *quiet]
        case "rm":
            return [*s3, "rm", job.url, *job.recursive, *quiet]
        case "upload":
            return [*s3, "cp", job.origin, job.url, *job.recursive, *quiet]
    return [*s3, "sync", job.origin, job.url, *job.if_mirror("--delete"), *quiet]


def _aws_crt(job: Job) -> Command:
    # The CRT client learns whether to use TLS from the flag alone, not from AWS_ENDPOINT_URL.
    return [*_aws(job), "--endpoint-url", job.route.endpoint.url]


PEER_COMMANDS: dict[str, Callable[[Job], Command]] = {"s5cmd": _s5cmd, "rclone": _rclone, "aws": _aws, CRT: _aws_crt}


def peer_command(tool: str, job: Job) -> Command:
    """settle flushes what it downloads and no peer does, so a peer's download ends with `sync`."""
    command = PEER_COMMANDS[tool](job)
    return ["sh", "-c", '"$@" && sync -f "$0"', job.copy, *command] if job.mode == "get" else command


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
        raise SystemExit(f"The AWS CLI did not use its CRT client\n{result.stderr[-2000:]}")
