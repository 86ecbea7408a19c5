"""SSO with a cached token, against a portal on loopback."""

import hashlib
import json
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.sealed import ACCOUNT

START = "https://sso.invalid/start"
ROLE = f"[profile dev]\nsso_account_id = {ACCOUNT}\nsso_role_name = Ops\n"
PLACE = f"sso_start_url = {START}\nsso_region = eu-west-1\n"
SESSION = f"{ROLE}sso_session = corp\n[sso-session corp]\n{PLACE}"


class Handler(BaseHTTPRequestHandler):
    def answer(self, status, body, kind=""):
        data = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-length", str(len(data)))
        if kind:
            self.send_header("x-amzn-errortype", kind)
        self.end_headers()
        self.wfile.write(data)

    def is_down(self, call):
        self.server.calls.append(call)
        down = self.server.calls.count(call) <= self.server.outage.get(call, 0)
        if down:
            self.answer(503, {"message": "try later"}, "InternalServerException")
        return down

    def do_GET(self):
        if self.is_down("GetRoleCredentials"):
            return
        if self.headers["x-amz-sso_bearer_token"] != "live-token":
            return self.answer(401, {"message": "Session token not found or invalid"}, "UnauthorizedException")
        keys = {"accessKeyId": "ASIASSO", "secretAccessKey": "fake", "sessionToken": "fake"}
        self.answer(200, {"roleCredentials": keys | {"expiration": int(time.time() + 3600) * 1000}})

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        if not self.is_down("CreateToken"):
            self.answer(200, {"accessToken": "live-token", "expiresIn": 3600, "refreshToken": "next"})

    def log_message(self, *_):
        pass


@pytest.fixture
def portal(settle):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.outage = [], {}
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        settle.env |= {"AWS_ENDPOINT_URL_SSO": url, "AWS_ENDPOINT_URL_SSO_OIDC": url, "HTTPS_PROXY": url}
        yield server
        server.shutdown()


def sign_in(settle, config, key="corp", live=True, refreshable=False):
    def when(hours):
        return (datetime.now(UTC) + timedelta(hours=hours)).strftime("%Y-%m-%dT%H:%M:%SZ")

    settle.write_aws_file("config", config)
    token = {"accessToken": "live-token" if live else "old-token", "expiresAt": when(1 if live else -1)}
    if refreshable:
        token |= {"clientId": "c", "clientSecret": "s", "refreshToken": "r", "registrationExpiresAt": when(99)}
    cache = settle.home / ".aws/sso/cache"
    cache.mkdir(parents=True)
    (cache / f"{hashlib.sha1(key.encode()).hexdigest()}.json").write_text(json.dumps(token))


def terminate(settle, clusters, code=0):
    return settle.report("emr", "terminate", clusters.create(), "--profile=dev", code=code)


@pytest.mark.parametrize(("config", "key"), [(SESSION, "corp"), (ROLE + PLACE, START)], ids=["session", "legacy"])
def test_a_cached_token(settle, proxy, portal, clusters, config, key):
    sign_in(settle, config, key)
    terminate(settle, clusters)
    assert ({call.access_key for call in proxy.calls()}, portal.calls) == ({"ASIASSO"}, ["GetRoleCredentials"])


def test_an_expired_token_is_refreshed(settle, portal, clusters):
    sign_in(settle, SESSION, live=False, refreshable=True)
    terminate(settle, clusters)
    assert portal.calls == ["CreateToken", "GetRoleCredentials"]


def test_an_expired_sign_in(settle, proxy, portal, clusters):
    sign_in(settle, SESSION, live=False)
    error = terminate(settle, clusters, code=4).fatal_error()
    assert "aws sso login" in error["hint"]
    assert proxy.calls() == []


@pytest.mark.parametrize("call", ["GetRoleCredentials", "CreateToken"])
def test_an_outage_of_the_portal_is_waited_out(settle, portal, clusters, call):
    sign_in(settle, SESSION, live=False, refreshable=True)
    portal.outage[call] = 3
    terminate(settle, clusters)
    assert portal.calls.count(call) == 4
