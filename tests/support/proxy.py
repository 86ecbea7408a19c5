"""The client of the fault proxy in tools/fault-proxy."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from support import faults
from support.faults import Fault
from support.sealed import Endpoint, built_program
from support.server import Server
from support.waiting import wait_for

_READS = ("Describe", "List", "Get", "Head")


@dataclass(frozen=True)
class Call:
    action: str
    service: str  # The signing name, such as "elasticmapreduce".
    region: str
    access_key: str
    method: str
    path: str
    params: dict[str, Any]  # Query, form or JSON fields; also Bucket and Key for S3, cluster and child for EKS.
    headers: dict[str, str]
    body_size: int
    at: float
    status: int | None  # What the client was told; None if it got no whole reply.
    applied: bool  # The server answered 2xx, whatever the client was told.
    rules: list[int]

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and not self.action.startswith(_READS)

    def is_named(self, pattern: str) -> bool:
        return fnmatchcase(self.action, pattern) or fnmatchcase(f"{self.service}:{self.action}", pattern)


@dataclass(frozen=True)
class Rule:
    proxy: Proxy
    id: int

    @property
    def hits(self) -> int:
        return self.proxy.rule_counts(self)["hits"]

    def wait(self, hits: int = 1) -> None:
        wait_for(lambda: self.hits >= hits, f"{hits} hits of rule {self.id}")

    def wait_held(self, calls: int = 1) -> None:
        """For HOLD: returns once that many calls are parked, and with `applied`, carried out."""
        wait_for(lambda: self.proxy.rule_counts(self)["held"] >= calls, f"rule {self.id} to hold {calls} calls")

    def release(self) -> None:
        """Ends the rule, and lets the calls that it holds go on."""
        self.proxy.release(self)


class LoggingProxy(Server):
    def __init__(self, *arguments: str) -> None:
        super().__init__([str(built_program("SETTLE_PROXY_BIN")), *arguments], env={})

    def calls(self, *actions: str) -> list[Call]:
        """The calls so far, in order of arrival. Actions are globs over `Action` or `service:Action`."""
        calls = [Call(**call) for call in self._request("GET", "/calls")]
        return [call for call in calls if not actions or any(map(call.is_named, actions))]


class Proxy(LoggingProxy):
    def __init__(self, upstream: Endpoint, tls: tuple[Path, Path] | None = None) -> None:
        """`tls` is a certificate and its key, as PEM files."""
        tls_arguments = [f"--tls-cert={tls[0]}", f"--tls-key={tls[1]}"] if tls else []
        super().__init__("forward", f"--upstream={upstream.address}", *tls_arguments)
        self.endpoint = replace(upstream, port=self.port, scheme="https" if tls else "http")

    def inject(
        self,
        fault: Fault,
        *actions: str,
        contains: str | None = None,
        header: str | None = None,
        skip: int = 0,
        times: int | None = None,
        seconds: float | None = None,
        probability: float | None = None,
        seed: int = 0,
        after: Rule | None = None,
    ) -> Rule:
        """Applies `fault` to the calls that `actions` name, or to all. tests/README.md explains the options."""
        selection = {"actions": actions, "contains": contains, "header": header, "after": after.id if after else None}
        schedule = {"skip": skip, "times": times, "seconds": seconds, "probability": probability, "seed": seed}
        rule = {"effect": fault.effect, "applied": fault.applied, **selection, **schedule}
        return Rule(self, self._request("POST", "/rules", rule))

    def storm(self, share: float = 0.25, seed: int = 0) -> list[Rule]:
        """Breaks about `share` of all calls, in every way that needs no timeout to notice."""
        kinds = [
            faults.RESET,
            faults.LOST_REPLY,
            faults.CUT_REPLY,
            faults.THROTTLE,
            faults.gateway_page(),
            faults.error(500, "InternalError"),
            faults.applied(faults.error(500, "InternalError")),
        ]
        each = 1 - (1 - share) ** (1 / len(kinds))
        return [self.inject(kind, probability=each, seed=seed * len(kinds) + n) for n, kind in enumerate(kinds)]

    def rule_counts(self, rule: Rule) -> dict[str, int]:
        return dict(self._request("GET", f"/rules/{rule.id}"))

    def release(self, rule: Rule) -> None:
        self._request("DELETE", f"/rules/{rule.id}")

    def heal(self) -> None:
        """Releases every rule."""
        self._request("DELETE", "/rules")

    def writes(self) -> list[Call]:
        return [call for call in self.calls() if call.is_write]

    def wait_for_calls(self, action: str, count: int = 1) -> None:
        wait_for(lambda: len(self.calls(action)) >= count, f"{count} calls of {action}")


class Tunnel(LoggingProxy):
    """For HTTPS_PROXY. It logs each tunnel as the action `Connect`, with the target as its path."""

    def __init__(self) -> None:
        super().__init__("tunnel")
        self.url = f"http://127.0.0.1:{self.port}"


class SlowLink(LoggingProxy):
    """Adds latency to each round trip and limits each connection's bandwidth. It parses and logs nothing."""

    def __init__(self, upstream: Endpoint, latency_ms: int, bytes_per_second: int) -> None:
        link = [f"--latency-ms={latency_ms}", f"--bytes-per-second={bytes_per_second}"]
        super().__init__("shape", f"--upstream={upstream.address}", *link)
        self.endpoint = replace(upstream, port=self.port)
