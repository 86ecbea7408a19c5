"""MinIO on loopback: a real S3 server, which checks signatures, checksums and conditions."""

import base64
import http.client
import json
import shutil
import socket
import ssl
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from support.aws import Aws
from support.certificates import Authority
from support.sealed import Endpoint, bare_environment
from support.waiting import wait_for

KMS_KEY = "test-key"
MEMORY_DISK = Path("/dev/shm")


class Minio:
    def __init__(
        self,
        folder: Path,
        program: str | Path = "minio",
        settings: Mapping[str, str] | None = None,
        authority: Authority | None = None,
    ) -> None:
        """Keeps its data and its log in `folder`. `settings` are MinIO's own environment variables.

        With an `authority` it speaks only HTTPS.
        """
        if not shutil.which(program):
            raise RuntimeError(f"{program} is missing; `make test-real` and `make bench` install it")
        self._data = folder / "data"
        self._data.mkdir(parents=True)
        self._log = folder / "minio.log"
        self.endpoint = Endpoint(_free_port(), scheme="https" if authority else "http")
        self._trust = ssl.create_default_context(cadata=authority.pem.decode()) if authority else None
        env = bare_environment(folder) | {
            "MINIO_ROOT_USER": self.endpoint.access_key,
            "MINIO_ROOT_PASSWORD": self.endpoint.secret_key,
            "MINIO_KMS_SECRET_KEY": f"{KMS_KEY}:{base64.b64encode(bytes(32)).decode()}",
            "MINIO_BROWSER": "off",
            "MINIO_UPDATE": "off",
            **(settings or {}),
        }
        command = [str(program), "server", "--quiet", "--address", self.endpoint.address, str(self._data)]
        if authority:
            certificate, key = authority.issue(folder)
            (folder / "certs").mkdir()
            certificate.rename(folder / "certs/public.crt")
            key.rename(folder / "certs/private.key")
            command[2:2] = ["--certs-dir", str(folder / "certs")]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            wait_for(self._is_ready, "MinIO to start")
        except BaseException:
            self.close()
            raise

    def _is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise RuntimeError(f"MinIO exited with {self._process.returncode}\n{self._log.read_text()}")
        connection = http.client.HTTPConnection(self.endpoint.address, timeout=10)
        if self._trust:
            connection = http.client.HTTPSConnection(self.endpoint.address, timeout=10, context=self._trust)
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        except OSError:
            return False
        finally:
            connection.close()

    def role(self, *actions: str) -> dict[str, str]:
        """The environment variables of temporary keys that are allowed these actions only, such as `s3:PutObject`."""
        statement = {"Effect": "Allow", "Action": actions, "Resource": "arn:aws:s3:::*"}
        keys = Aws(self.endpoint).sts.assume_role(
            RoleArn="arn:minio:iam:::role/test",
            RoleSessionName="test",
            Policy=json.dumps({"Version": "2012-10-17", "Statement": [statement]}),
        )["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def discard(self, bucket: str) -> None:
        """Frees a bucket's space at once. Through the API that takes minutes. The name must not be used again."""
        for folder in (self._data / bucket, *(self._data / ".minio.sys/tmp/.trash").glob("*")):
            shutil.rmtree(folder, ignore_errors=True)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._data, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])
