"""How each tool uploads, mirrors and terminates, on its default settings. Only the endpoint and the keys are given."""

import json
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools import PEERS, peer, settle_binary

from support.sealed import REGION, Endpoint, aws_environment

Command = list[str | Path]

PROVIDER = """
provider "aws" {
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_requesting_account_id  = true
  s3_use_path_style           = true
}
"""


@dataclass(frozen=True)
class Place:
    """One run's own folder, which is also its home, and its own proxy."""

    folder: Path
    endpoint: Endpoint

    @property
    def env(self) -> dict[str, str]:
        return aws_environment(self.folder, self.endpoint) | {"CHECKPOINT_DISABLE": "1"}


@dataclass(frozen=True)
class Client:
    name: str
    # Puts a file at the bucket's key of the same name, or a folder's files at the bucket's top.
    upload: Callable[[Place, Path, str], Command]
    terminate: Callable[[Place, Sequence[str]], Command] | None = None
    # Uploads a folder to the bucket's top, and deletes the keys that have no source.
    mirror: Callable[[Place, Path, str], Command] | None = None


def settle_upload(_: Place, source: Path, bucket: str) -> Command:
    return [settle_binary(), "s3", "put", source, f"s3://{bucket}/", *["--recursive"] * source.is_dir()]


def settle_mirror(_: Place, source: Path, bucket: str) -> Command:
    return [settle_binary(), "s3", "sync", source, f"s3://{bucket}/", "--delete"]


def settle_terminate(_: Place, clusters: Sequence[str]) -> Command:
    return [settle_binary(), "emr", "terminate", *clusters]


def cli_upload(_: Place, source: Path, bucket: str) -> Command:
    return [peer("aws"), "s3", "cp", source, f"s3://{bucket}/", *["--recursive"] * source.is_dir()]


def cli_mirror(_: Place, source: Path, bucket: str) -> Command:
    return [peer("aws"), "s3", "sync", source, f"s3://{bucket}/", "--delete"]


def cli_terminate(_: Place, clusters: Sequence[str]) -> Command:
    script = """set -e; aws=$1; shift
        echo "$@" | xargs -n 10 "$aws" emr terminate-clusters --cluster-ids
        for cluster; do "$aws" emr wait cluster-terminated --cluster-id "$cluster"; done"""
    return ["sh", "-c", script, "sh", peer("aws"), *clusters]


def s5cmd_upload(place: Place, source: Path, bucket: str) -> Command:
    path = f"{source}/" if source.is_dir() else source
    return [peer("s5cmd"), "--endpoint-url", place.endpoint.url, "cp", path, f"s3://{bucket}/"]


def s5cmd_mirror(place: Place, source: Path, bucket: str) -> Command:
    return [peer("s5cmd"), "--endpoint-url", place.endpoint.url, "sync", "--delete", f"{source}/", f"s3://{bucket}/"]


def _rclone(verb: str, place: Place, source: Path, bucket: str) -> Command:
    store = ["--s3-provider=Minio", "--s3-env-auth", f"--s3-region={REGION}", f"--s3-endpoint={place.endpoint.url}"]
    return [peer("rclone"), verb, *store, source, f":s3:{bucket}"]


def _terraform(place: Place, resources: str, verb: str) -> Command:
    (place.folder / "main.tf").write_text(PROVIDER + resources)
    init: Command = [peer("terraform"), "init", f"-plugin-dir={PEERS / 'plugins'}"]
    subprocess.run(init, env=place.env, cwd=place.folder, check=True, stdout=subprocess.DEVNULL)
    return [peer("terraform"), verb, "-auto-approve", "-no-color"]


def terraform_upload(place: Place, source: Path, bucket: str) -> Command:
    folder, pattern = (source, "**") if source.is_dir() else (source.parent, source.name)
    objects = f"""
        resource "aws_s3_object" "file" {{
          for_each = fileset("{folder}", "{pattern}")
          bucket   = "{bucket}"
          key      = each.key
          source   = "{folder}/${{each.key}}"
        }}
    """
    return _terraform(place, objects, "apply")


def terraform_terminate(place: Place, clusters: Sequence[str]) -> Command:
    """The state holds only the ids; `destroy` reads the rest, as it always does first."""
    resource = {
        "mode": "managed",
        "type": "aws_emr_cluster",
        "name": "cluster",
        "provider": 'provider["registry.terraform.io/hashicorp/aws"]',
        "instances": [{"index_key": n, "attributes": {"id": cluster}} for n, cluster in enumerate(clusters)],
    }
    (place.folder / "terraform.tfstate").write_text(json.dumps({"version": 4, "resources": [resource]}))
    return _terraform(place, "", "destroy")


CLIENTS = [
    Client("settle", settle_upload, settle_terminate, settle_mirror),
    Client("AWS CLI", cli_upload, cli_terminate, cli_mirror),
    Client("Terraform", terraform_upload, terraform_terminate),
    Client("s5cmd", s5cmd_upload, mirror=s5cmd_mirror),
    Client("rclone", partial(_rclone, "copy"), mirror=partial(_rclone, "sync")),
]
