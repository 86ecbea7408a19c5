"""Serves temporary credentials on loopback, in the protocol of a container's role, to whoever has the token."""

import json
import secrets
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

HOST = "127.0.0.1"
# boto3 does not say when its keys end, but renews them ten minutes before. The binary asks again two minutes before
# this has passed, and at once if AWS calls the keys expired.
_STATED_LIFE = timedelta(minutes=3)
_SECONDS_FOR_A_REQUEST = 10


class KeyServer(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, keys: Callable[[], Any]) -> None:
        super().__init__((HOST, 0), _Handler)
        self.url = f"http://{HOST}:{self.server_address[1]}/"
        self.token = secrets.token_hex(32)
        self._keys = keys
        self._is_stopped = False
        self._thread = threading.Thread(target=self._serve, name="settle_aws", daemon=True)
        self._thread.start()

    def _serve(self) -> None:
        with self:
            while not self._is_stopped:
                self.handle_request()

    def stop(self) -> None:
        """`shutdown` would wait for the next poll; a connection wakes the thread at once."""
        self._is_stopped = True
        with suppress(OSError), socket.create_connection((HOST, self.server_address[1]), _SECONDS_FOR_A_REQUEST):
            self._thread.join()

    def answer(self, token: str) -> tuple[int, dict[str, str]]:
        if self._is_stopped or not secrets.compare_digest(token.encode(), self.token.encode()):
            return 403, {}
        try:
            keys = self._keys()
        except Exception as error:
            # The binary tries again after a 503, and takes an error in a 200 as final.
            return 503 if _may_pass(error) else 200, {"Code": type(error).__name__, "Message": str(error)}
        expiry = (datetime.now(timezone.utc) + _STATED_LIFE).strftime("%Y-%m-%dT%H:%M:%SZ")
        return 200, {
            "AccessKeyId": keys.access_key,
            "SecretAccessKey": keys.secret_key,
            "Token": keys.token,
            "Expiration": expiry,
        }

    def handle_error(self, request: object, client_address: object) -> None:
        """A binary that hangs up is no reason to print."""


class _Handler(BaseHTTPRequestHandler):
    server: KeyServer
    timeout = _SECONDS_FOR_A_REQUEST

    def do_GET(self) -> None:
        status, document = self.server.answer(self.headers.get("Authorization", ""))
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: object) -> None:
        """The package prints nothing."""


def _may_pass(error: Exception) -> bool:
    """Whether the network or a busy server was at fault. botocore's classes are known by name alone."""
    if {kind.__name__ for kind in type(error).__mro__} & {"ConnectionError", "HTTPClientError", "TimeoutError"}:
        return True
    reply = getattr(error, "response", None)
    if not isinstance(reply, dict):
        return False
    status = reply.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return bool(status >= 500 or status == 429 or "Throttl" in reply.get("Error", {}).get("Code", ""))
