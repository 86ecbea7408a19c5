"""kube-apiserver and etcd on loopback. No controller runs, so only a test removes a finalizer."""

import base64
import http.client
import json
import shutil
import socket
import ssl
import subprocess
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from support.certificates import Authority
from support.kubernetes_tokens import TokenWebhook
from support.sealed import bare_environment
from support.waiting import wait_for

Json = dict[str, Any]

ADMIN_TOKEN = "admin-token-that-must-never-be-printed"


@dataclass(frozen=True)
class Type:
    api_version: str
    kind: str
    plural: str
    namespaced: bool = True

    def collection(self, namespace: str = "default") -> str:
        root = f"/apis/{self.api_version}" if "/" in self.api_version else f"/api/{self.api_version}"
        return f"{root}/namespaces/{namespace}/{self.plural}" if self.namespaced else f"{root}/{self.plural}"


NAMESPACE = Type("v1", "Namespace", "namespaces", namespaced=False)
SERVICE = Type("v1", "Service", "services")
CONFIG_MAP = Type("v1", "ConfigMap", "configmaps")
CLAIM = Type("v1", "PersistentVolumeClaim", "persistentvolumeclaims")
INGRESS = Type("networking.k8s.io/v1", "Ingress", "ingresses")
GATEWAY = Type("gateway.networking.k8s.io/v1", "Gateway", "gateways")
NODE_POOL = Type("karpenter.sh/v1", "NodePool", "nodepools", namespaced=False)
DEFINITION = Type("apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", namespaced=False)


class Kubernetes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._created: list[str] = []
        authority = Authority()
        self._trust = ssl.create_default_context(cadata=authority.pem.decode())
        self.authority_data = base64.b64encode(authority.pem).decode()
        self.webhook = TokenWebhook()
        self._port, client_port, peer_port = _free_ports(3)
        self.url = f"https://127.0.0.1:{self._port}"
        try:
            self._start_etcd(f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}")
            self._start_api_server(f"http://127.0.0.1:{client_port}", *authority.issue(folder))
            wait_for(self._is_ready, "kube-apiserver to start")
        except BaseException:
            self.close()
            raise

    def _start(self, program: str, **flags: object) -> None:
        if not shutil.which(program):
            raise RuntimeError(f"{program} is missing; `make test-real` installs it")
        command = [program, *(f"--{name.replace('_', '-')}={value}" for name, value in flags.items())]
        with (self._folder / f"{program}.log").open("wb") as log:
            self._processes[program] = subprocess.Popen(
                command, env=bare_environment(self._folder), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def _start_etcd(self, clients: str, peers: str) -> None:
        self._start(
            "etcd",
            data_dir=self._folder / "etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )

    def _start_api_server(self, etcd: str, certificate: Path, key: Path) -> None:
        tokens, webhook = self._folder / "tokens.csv", self._folder / "webhook.json"
        tokens.write_text(f"{ADMIN_TOKEN},admin,1,system:masters\n")
        config = {
            "clusters": [{"name": "webhook", "cluster": {"server": self.webhook.url}}],
            "contexts": [{"name": "webhook", "context": {"cluster": "webhook"}}],
            "current-context": "webhook",
        }
        webhook.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", **config}))
        self._start(
            "kube-apiserver",
            etcd_servers=etcd,
            bind_address="127.0.0.1",
            advertise_address="127.0.0.1",
            secure_port=self._port,
            endpoint_reconciler_type="none",
            tls_cert_file=certificate,
            tls_private_key_file=key,
            token_auth_file=tokens,
            authentication_token_webhook_config_file=webhook,
            authentication_token_webhook_version="v1",
            authentication_token_webhook_cache_ttl="0s",
            authorization_mode="RBAC",
            service_cluster_ip_range="10.0.0.0/24",
            service_account_issuer=self.url,
            service_account_key_file=certificate,
            service_account_signing_key_file=key,
        )

    def _is_ready(self) -> bool:
        for program, process in self._processes.items():
            if process.poll() is not None:
                raise RuntimeError(f"{program} has exited\n{(self._folder / f'{program}.log').read_text()}")
        try:
            return all(self.request("GET", path)[0] == 200 for path in ("/readyz", "/api/v1/namespaces/default"))
        except OSError:
            return False

    def request(self, method: str, path: str, body: object = None, token: str = ADMIN_TOKEN) -> tuple[int, str]:
        content_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        headers = {"Authorization": f"Bearer {token}", "Content-Type": content_type}
        connection = http.client.HTTPSConnection("127.0.0.1", self._port, timeout=60, context=self._trust)
        try:
            connection.request(method, path, None if body is None else json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, reply.read().decode()
        finally:
            connection.close()

    def create(self, type: Type, name: str, namespace: str = "default", spec: Json | None = None, **more: Any) -> str:
        """Returns the object's path. `more` goes into its metadata."""
        body = {"apiVersion": type.api_version, "kind": type.kind, "metadata": {"name": name, **more}, "spec": spec}
        status, text = self.request("POST", type.collection(namespace), body)
        assert status == 201, text
        self._created.append(f"{type.collection(namespace)}/{name}")
        return self._created[-1]

    def service(self, name: str, service_type: str = "LoadBalancer", namespace: str = "default", **more: Any) -> str:
        return self.create(SERVICE, name, namespace, {"type": service_type, "ports": [{"port": 80}]}, **more)

    def ingress(self, name: str, namespace: str = "default", **more: Any) -> str:
        spec = {"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}}
        return self.create(INGRESS, name, namespace, spec, **more)

    def claim(self, name: str) -> str:
        spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        return self.create(CLAIM, name, spec=spec)

    def install(self, type: Type) -> None:
        group, version = type.api_version.split("/")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": group,
            "scope": "Namespaced" if type.namespaced else "Cluster",
            "names": {"kind": type.kind, "plural": type.plural},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        approval = {"api-approved.kubernetes.io": "unapproved, for a test"}
        self.create(DEFINITION, f"{type.plural}.{group}", spec=spec, annotations=approval)
        ready = (type.collection(), f"/apis/{type.api_version}")
        wait_for(lambda: all(self.request("GET", path)[0] == 200 for path in ready), f"{type.plural} to be served")

    def state(self, path: str) -> str:
        """`gone`, `deleting` or `present`."""
        status, text = self.request("GET", path)
        if status == 404:
            return "gone"
        assert status == 200, text
        return "deleting" if "deletionTimestamp" in json.loads(text)["metadata"] else "present"

    def remove_finalizers(self, path: str) -> None:
        self.request("PATCH", path, {"metadata": {"finalizers": None}})

    def clear(self) -> None:
        """Removes what `create` made, but namespaces, which only a controller could."""
        while self._created:
            path = self._created.pop()
            if path.rpartition("/")[0] != NAMESPACE.collection():
                self.remove_finalizers(path)
                self.request("DELETE", path)
                wait_for(lambda path=path: self.state(path) == "gone", f"{path} to go")

    def close(self) -> None:
        for process in self._processes.values():
            process.kill()
            process.wait()
        self.webhook.close()
        shutil.rmtree(self._folder / "etcd", ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        probes = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]
