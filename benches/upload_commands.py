"""How each tool is asked to upload, on its default settings."""

from collections.abc import Callable
from pathlib import Path

from tools import peer, settle_binary
from upload_sources import KEY, Source

from support.sealed import Endpoint, aws_environment

Command = list[str | Path]


def _settle(source: Source, bucket: str, _rerun: bool) -> Command:
    what: Command = ["-"] if source.shape == "stream" else [source.path]
    return [settle_binary(), "s3", "put", *what, f"s3://{bucket}/{KEY}", *_recursive(source)]


def _s5cmd(source: Source, bucket: str, rerun: bool) -> Command:
    url = f"s3://{bucket}/{KEY}"
    match source.shape:
        case "stream":
            return [peer("s5cmd"), "pipe", url]
        case "file":
            return [peer("s5cmd"), "cp", source.path, url]
        case "tree":
            return [peer("s5cmd"), "sync" if rerun else "cp", f"{source.path}/", f"{url}/"]


def _rclone(source: Source, bucket: str, _rerun: bool) -> Command:
    remote = f"store:{bucket}/{KEY}"
    if source.shape == "stream":
        return [peer("rclone"), "rcat", remote]
    return [peer("rclone"), "copy" if source.shape == "tree" else "copyto", source.path, remote]


def _aws(source: Source, bucket: str, rerun: bool) -> Command:
    url = f"s3://{bucket}/{KEY}"
    if rerun:
        return [peer("aws"), "s3", "sync", source.path, url]
    return [peer("aws"), "s3", "cp", "-" if source.shape == "stream" else source.path, url, *_recursive(source)]


def _recursive(source: Source) -> list[str]:
    return ["--recursive"] if source.shape == "tree" else []


# A rerun uses the tool's own way to skip unchanged files.
COMMANDS: dict[str, Callable[[Source, str, bool], Command]] = {
    "settle": _settle,
    "s5cmd": _s5cmd,
    "rclone": _rclone,
    "aws": _aws,
}


def environment(home: Path, endpoint: Endpoint) -> dict[str, str]:
    return aws_environment(home, endpoint) | {
        "S3_ENDPOINT_URL": endpoint.url,  # For s5cmd.
        "RCLONE_CONFIG_STORE_TYPE": "s3",
        "RCLONE_CONFIG_STORE_PROVIDER": "Minio",
        "RCLONE_CONFIG_STORE_ENV_AUTH": "true",
        "RCLONE_CONFIG_STORE_ENDPOINT": endpoint.url,
    }
