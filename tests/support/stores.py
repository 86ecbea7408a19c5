"""S3 stores other than MinIO, each on loopback with its data and its log in one folder."""

import json
import random
import shutil
import socket
import subprocess
import sysconfig
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Self

from botocore.exceptions import BotoCoreError, ClientError

from support.aws import Aws
from support.sealed import REGION, ROOT, Endpoint, bare_environment
from support.waiting import PATIENCE, wait_for

CEPH_ROOT = ROOT / ".tools/ceph"


class Store:
    """A subclass starts its programs in `_start`. The store is ready once it has taken an object."""

    endpoint: Endpoint
    make_target = "test-real"

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._log = folder / "log"
        self._env = bare_environment(folder)
        self._processes: list[subprocess.Popen[bytes]] = []
        try:
            self._start()
            wait_for(self._takes_an_object, f"{type(self).__name__} to start")
        except BaseException as error:
            self.close()
            error.add_note(self._log.read_text(errors="replace")[-4000:] if self._log.exists() else "It has no log.")
            raise

    def _start(self) -> None:
        raise NotImplementedError

    def _spawn(self, program: str | Path, *arguments: str | Path) -> subprocess.Popen[bytes]:
        if not shutil.which(program, path=self._env["PATH"]):
            raise RuntimeError(f"{program} is missing; `make {self.make_target}` fetches it")
        with self._log.open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            return subprocess.Popen([program, *arguments], env=self._env, cwd=self._folder, **streams)

    def _serve(self, *command: str | Path) -> None:
        self._processes.append(self._spawn(*command))

    def _succeeds(self, *command: str | Path) -> bool:
        self._check_alive()
        process = self._spawn(*command)
        try:
            return process.wait(PATIENCE) == 0
        finally:
            process.kill()
            process.wait()

    def _run(self, *command: str | Path) -> None:
        if not self._succeeds(*command):
            raise RuntimeError(f"{command} failed")

    def _check_alive(self) -> None:
        for process in self._processes:
            if process.poll() is not None:
                raise RuntimeError(f"{process.args} exited with {process.returncode}")

    def _takes_an_object(self) -> bool:
        self._check_alive()
        s3 = Aws(self.endpoint).s3
        try:
            with suppress(s3.exceptions.BucketAlreadyExists, s3.exceptions.BucketAlreadyOwnedByYou):
                s3.create_bucket(Bucket="ready")
            s3.put_object(Bucket="ready", Key="ready", Body=b"ready")
        except (BotoCoreError, ClientError):
            return False
        return True

    def close(self) -> None:
        for process in self._processes:
            process.kill()
            process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class SeaweedFs(Store):
    def _start(self) -> None:
        roles = "s3", "master", "volume", "filer"
        names = [f"{role}.port{kind}" for role in roles for kind in ("", ".grpc")]
        ports = dict(zip(names, _free_ports(len(names)), strict=True))
        # No flag moves these, and a killed server leaves them behind.
        self._sockets = [Path(f"/tmp/seaweedfs-{role}-grpc-{ports[f'{role}.port.grpc']}.sock") for role in roles]
        self.endpoint = Endpoint(ports["s3.port"])
        keys = {"accessKey": self.endpoint.access_key, "secretKey": self.endpoint.secret_key}
        identities = self._folder / "identities.json"
        admin = {"name": "test", "credentials": [keys], "actions": ["Admin"]}
        identities.write_text(json.dumps({"identities": [admin]}))
        settings = ports | {
            "dir": self._folder,
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            # Each bucket takes volumes of its own.
            "master.volumeSizeLimitMB": 64,
            "volume.max": 1000,
            "filer.localSocket": "filer.sock",
            "s3": "true",
            "s3.config": identities,
            "s3.localSocket": "s3.sock",
            "s3.port.iceberg": 0,
        }
        self._serve("weed", "server", *(f"-{name}={value}" for name, value in settings.items()))

    def close(self) -> None:
        super().close()
        for path in self._sockets:
            path.unlink(missing_ok=True)


class Garage(Store):
    def _start(self) -> None:
        s3_port, rpc_port = _free_ports(2)
        # Garage takes only keys of this shape.
        self.endpoint = Endpoint(s3_port, access_key="GK" + "fa4e" * 6, secret_key="fa4e" * 16)
        settings = {
            "metadata_dir": str(self._folder / "metadata"),
            "data_dir": str(self._folder / "data"),
            "replication_factor": 1,
            "rpc_bind_addr": f"127.0.0.1:{rpc_port}",
            "rpc_public_addr": f"127.0.0.1:{rpc_port}",
            "rpc_secret": "0" * 64,
            "s3_api.api_bind_addr": self.endpoint.address,
            "s3_api.s3_region": REGION,
        }
        config = self._folder / "garage.toml"
        config.write_text(_assignments({name: json.dumps(value) for name, value in settings.items()}))
        self._env |= {"GARAGE_CONFIG_FILE": str(config), "RUST_LOG": "warn"}
        self._serve("garage", "server")
        wait_for(lambda: self._succeeds("garage", "status"), "Garage's node")
        node = (self._folder / "metadata/node_key.pub").read_bytes().hex()
        self._run("garage", "layout", "assign", "--zone=test", "--capacity=4G", node)
        self._run("garage", "layout", "apply", "--version=1")
        self._run("garage", "key", "import", "--yes", self.endpoint.access_key, self.endpoint.secret_key)
        self._run("garage", "key", "allow", "--create-bucket", self.endpoint.access_key)


class Rclone(Store):
    """`rclone serve s3` over a local folder."""

    def _start(self) -> None:
        self.endpoint = Endpoint(*_free_ports(1))
        data = self._folder / "data"
        data.mkdir()
        keys = f"--auth-key={self.endpoint.access_key},{self.endpoint.secret_key}"
        self._serve("rclone", "serve", "s3", data, "--config=", f"--addr={self.endpoint.address}", keys)


class Ceph(Store):
    """A monitor, one OSD in memory and the gateway, from unpacked packages. Telemetry needs a manager; none runs."""

    make_target = "test-ceph"

    def _start(self) -> None:
        s3_port, monitor_port = _free_ports(2)
        self.endpoint = Endpoint(s3_port)
        programs, cluster = CEPH_ROOT / "usr/bin", str(uuid.uuid4())
        monitor = f"[v2:127.0.0.1:{monitor_port}]"
        self._configure(cluster, monitor)
        self._run(programs / "monmaptool", "--create", "--fsid", cluster, "--addv", "only", monitor, "monmap")
        self._run(programs / "ceph-mon", "--id=only", "--mkfs", "--monmap=monmap")
        self._serve(programs / "ceph-mon", "--id=only", "-d", f"--public-addr=127.0.0.1:{monitor_port}")
        # Its modules are built for the system's Python.
        self._run("/usr/bin/python3", "-B", programs / "ceph", "osd", "create")
        self._run(programs / "ceph-osd", "--id=0", "--mkfs")
        self._serve(programs / "ceph-osd", "--id=0", "-d")
        keys = f"--access-key={self.endpoint.access_key}", f"--secret-key={self.endpoint.secret_key}"
        self._run(programs / "radosgw-admin", "user", "create", "--uid=test", "--display-name=test", *keys)
        self._serve(programs / "radosgw", "--name=client.gateway", "-d")

    def _configure(self, cluster: str, monitor: str) -> None:
        architecture = sysconfig.get_config_var("MULTIARCH")
        libraries = CEPH_ROOT / "usr/lib" / architecture
        folders = {name: self._folder / name for name in ("mon_data", "osd_data", "rgw_data", "run_dir", "crash_dir")}
        for folder in folders.values():
            folder.mkdir()
        network = {
            "fsid": cluster,
            "mon_host": monitor,
            "public_addr": "127.0.0.1",
            "cluster_addr": "127.0.0.1",
            "ms_bind_msgr1": "false",
            "ms_mon_client_mode": "crc",
            "rgw_frontends": f"beast endpoint={self.endpoint.address}",
            **{f"auth_{party}_required": "none" for party in ("cluster", "service", "client")},
        }
        paths = {
            **folders,
            **dict.fromkeys(("admin_socket", "log_file", "mon_cluster_log_file", "keyring"), ""),
            "plugin_dir": libraries / "ceph",
            "erasure_code_dir": libraries / "ceph/erasure-code",
            "osd_class_dir": libraries / "rados-classes",
        }
        smallest = {
            "osd_objectstore": "memstore",
            "memstore_device_bytes": 4 << 30,
            "osd_crush_chooseleaf_type": 0,
            "osd_pool_default_size": 1,
            "osd_pool_default_pg_num": 4,
            "osd_pool_default_pgp_num": 4,
            "osd_pool_default_pg_autoscale_mode": "off",
            "mon_data_avail_crit": 1,
            "rgw_thread_pool_size": 32,
        }
        config = self._folder / "ceph.conf"
        config.write_text("[global]\n" + _assignments(network | paths | smallest))
        search = libraries, libraries / "ceph", CEPH_ROOT / "usr/lib", CEPH_ROOT / "lib" / architecture
        self._env |= {
            "CEPH_CONF": str(config),
            "LD_LIBRARY_PATH": ":".join(map(str, search)),
            "PYTHONPATH": str(CEPH_ROOT / "usr/lib/python3/dist-packages"),
        }


def _assignments(settings: Mapping[str, object]) -> str:
    return "".join(f"{name} = {value}\n" for name, value in settings.items())


def _free_ports(count: int) -> list[int]:
    """From below the range of outgoing connections, one of which could take a port while a store is still starting."""
    ports: set[int] = set()
    while len(ports) < count:
        with suppress(OSError), socket.socket() as probe:
            probe.bind(("127.0.0.1", random.SystemRandom().randrange(20_000, 32_000)))
            ports.add(probe.getsockname()[1])
    return list(ports)
