"""A server that notes who signed each call, for which region, and to which endpoint it went.

An endpoint is told by the first part of its path. The server is also the HTTPS proxy, and opens no tunnel: a call that
is meant for AWS shows its host, and goes no further.
"""

import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from support.sealed import ACCOUNT, Endpoint, bare_environment

CLUSTER = "j-2AXXXXXXGAPLF"
MFA_CODE = "123456"
SSO_TOKEN = "live-token"
FAR_OFF = "2099-01-01T00:00:00Z"
# One look at a cluster that does not exist.
LOOK = ("emr", "terminate", CLUSTER, "--missing-ok", "--timeout=10s")


@dataclass(frozen=True)
class Seen:
    action: str
    endpoint: str
    access_key: str | None = None
    region: str | None = None
    token: str | None = None
    params: dict[str, str] = field(default_factory=dict)


class _Handler(BaseHTTPRequestHandler):
    server: "Witness"

    def do_CONNECT(self) -> None:
        self.server.seen.append(Seen("Connect", self.path))
        self.answer(407, "")

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode(errors="replace")
        params = dict(parse_qsl(url.query) + parse_qsl(body))
        action = params.pop("Action", None) or self.headers.get("x-amz-target", "").rpartition(".")[2]
        action = action or ("GetRoleCredentials" if "federation" in url.path else "S3")
        if action == "GetCallerIdentity":
            return self.answer_sts(action, f"<Account>{ACCOUNT}</Account>")
        # Each program makes up its own name, which ends in the time.
        if re.search(r"\d{10}$", params.get("RoleSessionName", "")):
            del params["RoleSessionName"]
        params.pop("Version", None)
        signed = re.search(r"Credential=([^/]*)/\d+/([^/]*)/", self.headers.get("authorization", ""))
        key, region = signed.groups() if signed else (None, None)
        token = self.headers["x-amz-security-token"]
        self.server.seen.append(Seen(action, url.path.split("/")[1], key, region, token, params))
        self.carry_out(action, params)

    do_POST = do_PUT = do_HEAD = do_GET

    def carry_out(self, action: str, params: dict[str, str]) -> None:
        if action.startswith("AssumeRole") and params.get("TokenCode", MFA_CODE) == MFA_CODE:
            key = f"ASIA{params['RoleArn'].rpartition('/')[2].upper()}"
            keys = {"AccessKeyId": key, "SecretAccessKey": "fake", "SessionToken": "role", "Expiration": FAR_OFF}
            fields = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
            self.answer_sts(action, f"<Credentials>{fields}</Credentials>")
        elif action == "GetRoleCredentials" and self.headers["x-amz-sso_bearer_token"] == SSO_TOKEN:
            keys = {"accessKeyId": "ASIASSO", "secretAccessKey": "fake", "sessionToken": "sso"}
            self.answer(200, json.dumps({"roleCredentials": {**keys, "expiration": 4070908800000}}))
        elif action == "GetRoleCredentials":
            self.answer(401, json.dumps({"__type": "UnauthorizedException", "message": "Session token not found"}))
        elif action == "DescribeCluster":
            message = f"Cluster id '{CLUSTER}' is not valid."
            self.answer(400, json.dumps({"__type": "InvalidRequestException", "Message": message}))
        else:
            error = "<Error><Code>AccessDenied</Code><Message>denied</Message></Error>"
            self.answer(403, error if action == "S3" else f"<ErrorResponse>{error}</ErrorResponse>")

    def answer_sts(self, action: str, result: str) -> None:
        self.answer(200, f"<{action}Response><{action}Result>{result}</{action}Result></{action}Response>")

    def answer(self, status: int, body: str) -> None:
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        self.send_header("connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


class Witness(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.seen: list[Seen] = []
        self.endpoint = Endpoint(self.server_port)
        self.url = self.endpoint.url

    def environment(self, home: Path) -> dict[str, str]:
        """Leaves keys, region and endpoint to the files."""
        return bare_environment(home) | {"HTTPS_PROXY": self.url, "HTTP_PROXY": self.url, "NO_PROXY": "127.0.0.1"}

    def take(self) -> list[Seen]:
        """The calls since the last time, each once."""
        seen, self.seen = self.seen, []
        return [call for index, call in enumerate(seen) if call not in seen[:index]]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


def cache_sso_token(home: Path, name: str, token: str = SSO_TOKEN, expires: str = FAR_OFF) -> None:
    """`name` is the session's, or the start URL of a profile that has no session."""
    folder = home / ".aws/sso/cache"
    folder.mkdir(parents=True, exist_ok=True)
    entry = json.dumps({"accessToken": token, "expiresAt": expires})
    (folder / f"{hashlib.sha1(name.encode()).hexdigest()}.json").write_text(entry)
