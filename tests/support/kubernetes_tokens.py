"""A token webhook for kube-apiserver that checks `k8s-aws-v1.` tokens as EKS's authenticator does.

The authenticator sends the presigned URL to STS. This one dials nothing: it computes the signature again with botocore.
"""

import base64
import hmac
import json
import re
import threading
import time
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from botocore.auth import SigV4QueryAuth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials

from support.sealed import REGION, Endpoint

PREFIX = "k8s-aws-v1."
CLUSTER_HEADER = "x-k8s-aws-id"
MOST_BYTES = 4096
LIFETIME = timedelta(minutes=15)
KNOWN_PARAMETERS = {"Action", "Version"} | {
    f"X-Amz-{name}"
    for name in ("Algorithm", "Credential", "Date", "Expires", "Security-Token", "Signature", "SignedHeaders")
}


class BadToken(Exception):
    pass


def _require(condition: object, why: str) -> None:
    if not condition:
        raise BadToken(why)


def verify(token: str, cluster: str, sts: Endpoint) -> dict[str, str]:
    """Returns the parameters of a token that was signed for `cluster` with the keys of `sts`."""
    _require(len(token) <= MOST_BYTES, "too long")
    _require(re.fullmatch(re.escape(PREFIX) + r"[A-Za-z0-9_-]+", token), "not the prefix and unpadded base64url")
    url = urlsplit(base64.urlsafe_b64decode(token.removeprefix(PREFIX) + "==").decode())
    origin = f"{url.scheme}://{url.netloc}"
    _require(origin in (f"https://sts.{REGION}.amazonaws.com", sts.url) and url.path == "/", "not STS's address")
    pairs = parse_qsl(url.query)
    query = dict(pairs)
    _require(len(query) == len(pairs) and set(query) <= KNOWN_PARAMETERS, "an unknown or repeated parameter")
    _require((query.get("Action"), query.get("Version")) == ("GetCallerIdentity", "2011-06-15"), "another call")
    _require(0 <= int(query["X-Amz-Expires"]) <= LIFETIME.total_seconds(), "X-Amz-Expires is out of range")
    signed_at = datetime.strptime(query["X-Amz-Date"], "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    _require(abs(datetime.now(UTC) - signed_at) < LIFETIME, "expired")
    _require(query["X-Amz-SignedHeaders"] == f"host;{CLUSTER_HEADER}", "the cluster's name is not signed")
    _require(query["X-Amz-Credential"].startswith(f"{sts.access_key}/"), "an unknown key")

    signature = query.pop("X-Amz-Signature")
    request = AWSRequest("GET", f"{origin}/", headers={CLUSTER_HEADER: cluster}, params=query)
    request.context["timestamp"] = query["X-Amz-Date"]
    signer = SigV4QueryAuth(Credentials(sts.access_key, sts.secret_key), "sts", REGION)
    expected = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
    _require(hmac.compare_digest(signature, expected), "the signature does not match")
    return query


class TokenWebhook(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Review)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.expect("", Endpoint(0))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, cluster: str, sts: Endpoint, groups: tuple[str, ...] = ("system:masters",)) -> None:
        """Accepts tokens for this cluster and these keys from now on, and forgets the tokens seen so far."""
        # Tokens that are signed in one second are alike, and kube-apiserver caches its verdict whatever its flags say.
        time.sleep(1.01 - time.time() % 1)
        self.cluster, self.sts, self.groups = cluster, sts, groups
        self.accepted: dict[str, dict[str, str]] = {}
        self.refusals: list[str] = []
        self.reviews = 0

    def review(self, token: str) -> dict[str, object]:
        self.reviews += 1
        try:
            self.accepted[token] = verify(token, self.cluster, self.sts)
        except (BadToken, KeyError, ValueError) as error:
            self.refusals.append(str(error))
            return {"authenticated": False}
        return {"authenticated": True, "user": {"username": "operator", "groups": self.groups}}

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Review(BaseHTTPRequestHandler):
    server: TokenWebhook

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body = json.dumps(review | {"status": self.server.review(review["spec"]["token"])}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass
