"""What the recorder and the tests must do alike: set the same scenes, and describe the Python package."""

import dataclasses
import hashlib
import http.client
import inspect
import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlencode

import settle_aws
from settle_aws import aio
from support.aws import Aws
from support.certificates import Authority
from support.ec2 import Network
from support.eks import Cluster
from support.emulator import Emulator
from support.proxy import Proxy
from support.s3 import PART, Bucket, content, write_file
from support.sealed import REGION
from support.settle import Json, Settle

FOLDER = Path(__file__).parent
IMAGE, GROUP = "ami-0000000000000000a", "sg-0000000000000000a"
SUBNETS = ["subnet-0000000000000000a", "subnet-0000000000000000b"]
KEY, DATA = "video.mp4", content(2 * PART + 1)


def recorded(name: str) -> Json:
    document: Json = json.loads((FOLDER / f"{name}.json").read_text())
    return document


def post(proxy: Proxy, service: str, path: str, headers: dict[str, str], body: str = "") -> str:
    """Sends a recorded request again. It goes through the proxy, which logs it."""
    scope = f"{proxy.endpoint.access_key}/20200131/{REGION}/{service}/aws4_request"
    signed = headers | {"authorization": f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"}
    with closing(http.client.HTTPConnection(proxy.endpoint.address, timeout=60)) as connection:
        connection.request("POST", path, body, signed)
        reply = connection.getresponse()
        text = reply.read().decode()
    assert reply.status == 200, text
    return text


def replay(proxy: Proxy, writes: list[Json]) -> None:
    for params in writes:
        post(proxy, "ec2", "/", {"content-type": "application/x-www-form-urlencoded"}, urlencode(params))


def replay_launch(emulator: Emulator, proxy: Proxy, launch: Json, writes: list[Json] | None = None) -> None:
    emulator.configure(ec2_next_ids=launch["made"], ec2_most_per_fleet=1)
    replay(proxy, writes or launch["writes"])


def launch_site(emulator: Emulator, settle: Settle) -> Network:
    """Its ids are fixed, since they go into a launch's `settle:options`."""
    aws = Aws(emulator.endpoint)
    aws.ec2.describe_vpcs()  # Makes the default VPC, which would take the ids.
    emulator.configure(ec2_pending_seconds=0, ec2_shutdown_seconds=0, ec2_next_ids=[IMAGE, *SUBNETS])
    network = Network(aws)
    emulator.configure(ec2_next_ids=[GROUP])
    network.security_group("office")
    write_file(settle.folder / "boot.sh", b"#!/bin/sh\n")
    return network


def used_cluster(emulator: Emulator, network: Network) -> Cluster:
    """With a security group that outlives the control plane."""
    emulator.configure(eks_deletion_seconds=0, ec2_next_ids=["sg-000000000000000c1", "sg-000000000000000c2"])
    cluster = Cluster(emulator, network, tags={"env": "ci", "team": "web"})
    emulator.control("eks_created_at", name=cluster.name, time="2020-01-31T12:00:00.250")
    cluster.interface([cluster.security_group()])
    return cluster


def upload_site(emulator: Emulator, settle: Settle, replaces: bool, key: str) -> Bucket:
    emulator.configure(s3_keeps_multipart_crc=True, s3_protects=True)
    bucket = Bucket(Aws(emulator.endpoint))
    if replaces:
        bucket.put(key, b"an older cut")
    write_file(settle.folder / key, DATA)
    return bucket


@contextmanager
def over_tls(emulator: Emulator, settle: Settle) -> Iterator[Proxy]:
    """Gives `settle` another proxy, as a customer's key is only sent over TLS."""
    authority = Authority()
    with Proxy(emulator.endpoint, tls=authority.issue(settle.home)) as proxy:
        bundle = authority.write_bundle(settle.home / "authority.pem")
        settle.env |= {"AWS_ENDPOINT_URL": proxy.endpoint.url, "AWS_CA_BUNDLE": str(bundle)}
        yield proxy


def resume_record(settle: Settle, bucket: Bucket, key: str) -> Path:
    """Where the release keeps it. The name holds a port and a path, so it cannot be recorded."""
    fields = [settle.env["AWS_ENDPOINT_URL"], bucket.name, key, str((settle.folder / key).resolve())]
    return settle.home / ".cache/settle/uploads" / f"{hashlib.sha256(chr(0).join(fields).encode()).hexdigest()}.json"


def python_surface() -> dict[str, list[str]]:
    """Each public name, and the ways in which a caller may use it."""
    modules = (settle_aws, aio)
    return {f"{module.__name__}.{name}": _uses(getattr(module, name)) for module in modules for name in module.__all__}


def _uses(public: object) -> list[str]:
    if inspect.isfunction(public):
        uses = ["await" if inspect.iscoroutinefunction(public) else "call"]
        for position, parameter in enumerate(inspect.signature(public).parameters.values()):
            if parameter.kind is parameter.VAR_POSITIONAL:
                uses.append(f"any number from {position}")
                continue
            if parameter.kind is not parameter.KEYWORD_ONLY:
                uses.append(f"{parameter.name} at {position}")
            if parameter.kind is not parameter.POSITIONAL_ONLY:
                uses.append(f"{parameter.name}=")
            if parameter.default is parameter.empty:
                uses.append(f"needs {parameter.name}")
        return uses
    if dataclasses.is_dataclass(public):
        return [f".{field.name}" for field in dataclasses.fields(public)]
    if isinstance(public, type) and issubclass(public, Exception):
        members = {*dir(public("message"))} - {*dir(Exception)}
        bases = [f"is {base.__name__}" for base in public.__mro__[1:-2]]
        return bases + sorted(f".{name}" for name in members if not name.startswith("_"))
    return []
