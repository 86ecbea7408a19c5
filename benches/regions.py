"""What it costs to sweep seventeen empty regions in place of one: `make bench-regions`.

A server on loopback answers every call after 100 ms, with an empty list. Each sweep is a real run, with `--yes`.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import tools

from support.sealed import ACCOUNT, REGION, Endpoint, aws_environment

LATENCY_S = 0.1
MOST_RATIO = 2
# Those that a new account has enabled.
REGIONS = [
    *("us-east-1", "us-east-2", "us-west-1", "us-west-2", "ca-central-1", "sa-east-1"),
    *("eu-central-1", "eu-north-1", "eu-west-1", "eu-west-2", "eu-west-3"),
    *("ap-northeast-1", "ap-northeast-2", "ap-northeast-3", "ap-south-1", "ap-southeast-1", "ap-southeast-2"),
]
SWEEPS = ["emr terminate --match-tag env=ci", "eks teardown --match-tag env=ci", "ec2 teardown --expired"]
# How each form chooses its regions, and which it must then have searched.
FORMS = {
    "one": ([], {REGION}),
    "listed": (["--regions", ",".join(REGIONS)], set(REGIONS)),
    "all": (["--regions", "all"], set(REGIONS)),
}

JSON_REPLIES = {"elasticmapreduce": '{"Clusters": []}', "eks": '{"clusters": []}'}
XML_REPLIES = {
    "GetCallerIdentity": f"<GetCallerIdentityResult><Account>{ACCOUNT}</Account>"
    f"<Arn>arn:aws:iam::{ACCOUNT}:user/bench</Arn></GetCallerIdentityResult>",
    "DescribeRegions": "<regionInfo>"
    + "".join(f"<item><regionName>{name}</regionName></item>" for name in REGIONS)
    + "</regionInfo>",
    "DescribeInstances": "<reservationSet/>",
    "DescribeLaunchTemplates": "<launchTemplates/>",
    "DescribeSecurityGroups": "<securityGroupInfo/>",
}


class EmptyAccount(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.regions_asked: set[str] = set()


class Handler(BaseHTTPRequestHandler):
    server: EmptyAccount
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode())
        action = form.get("Action", [""])[0]
        region, service = re.findall(r"/([^/]+)/([^/]+)/aws4_request", self.headers["Authorization"])[0]
        self.server.regions_asked.add(region)
        time.sleep(LATENCY_S)
        if service in JSON_REPLIES:
            self.reply(200, "application/json", JSON_REPLIES[service])
        elif action in XML_REPLIES:
            self.reply(200, "text/xml", f"<{action}Response>{XML_REPLIES[action]}</{action}Response>")
        else:
            error = f"<Error><Code>InvalidAction</Code><Message>The benchmark lacks {action}</Message></Error>"
            self.reply(400, "text/xml", f"<Response><Errors>{error}</Errors></Response>")

    do_GET = do_POST

    def reply(self, status: int, content_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def sweep(server: EmptyAccount, env: dict[str, str], command: str, form: str) -> tuple[float, int]:
    """Returns the milliseconds and the requests that it took."""
    flags, regions = FORMS[form]
    words = [str(tools.settle_binary()), *command.split(), *flags, "--yes", "--output=json"]
    server.regions_asked.clear()
    started = time.perf_counter()
    result = subprocess.run(words, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    took = (time.perf_counter() - started) * 1000
    if result.returncode != 0 or server.regions_asked != regions:
        raise RuntimeError(f"{words} exited with {result.returncode} after {server.regions_asked}\n{result.stderr}")
    return took, json.loads(result.stdout)["requests"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=11)
    rounds = parser.parse_args().rounds
    rows, ratios = [], []
    with tempfile.TemporaryDirectory() as home, EmptyAccount() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = aws_environment(Path(home), Endpoint(server.server_port))
        for command in SWEEPS:
            samples = [{form: sweep(server, env, command, form) for form in FORMS} for _ in range(rounds)]
            medians = {form: statistics.median(sample[form][0] for sample in samples) for form in FORMS}
            cells = {form: f"{medians[form]:.0f} ms, {samples[0][form][1]} calls" for form in FORMS}
            listed, every = medians["listed"] / medians["one"], medians["all"] / medians["one"]
            rows.append((f"`{command}`", cells["one"], cells["listed"], f"{listed:.2f}", cells["all"], f"{every:.2f}"))
            ratios += [listed, every]
        server.shutdown()

    print(f"{tools.machine()}; replies take {LATENCY_S * 1000:.0f} ms; medians of {rounds} rounds\n")
    tools.print_table(["Sweep", "One region", f"{len(REGIONS)} listed", "Ratio", "`--regions all`", "Ratio"], rows)
    if max(ratios) > MOST_RATIO:
        tools.note(f"{len(REGIONS)} regions take more than {MOST_RATIO} times as long as one")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
