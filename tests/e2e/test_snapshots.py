"""What each command prints, against the files in snapshots/. SETTLE_REGENERATE=1 rewrites them."""

import difflib
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import pytest

from support import faults
from support.eks import Cluster
from support.s3 import Bucket, write_tree

SNAPSHOTS = Path(__file__).parent / "snapshots"
JOBS = ["emr_terminate", "s3_put", "eks_teardown", "ec2_launch", "ec2_teardown"]

# What differs from run to run, and what stands in for it.
VARYING = [
    (r'"(elapsed_s|requests|retries)": [\d.e-]+', r'"\1": "<number>"'),
    (r" in [\d.hms]+, \d+ requests?(, \d+ retr(y|ies))?", " in <duration>, <requests>"),
    (r"\d{4}-\d\d-\d\dT[\d:.]+Z", "<time>"),
    (r"\b(\d+[dhms] ?)+old\b", "<age> old"),
    (r"\b(eks-cluster-sg-[a-z]+|k8s-traffic)-[0-9a-f]+\b", r"\1-<suffix>"),
    (r'"request_id": "[^"]+"', '"request_id": "<id>"'),
    (r"127\.0\.0\.1:\d+", "<endpoint>"),
    (r"\b10[.-]0[.-]\d+[.-]\d+\b(?!/)", "<address>"),
    (r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b", "<uuid>"),
]
# Each becomes its prefix and a number, in order of appearance.
RANDOM_ID = re.compile(r"\b(j|bucket|ami|vpc|subnet|sg|lt|i|eni|vol)-(?:[0-9A-Z]{13}|[0-9a-f]{8,17})\b")


@dataclass
class Job:
    arguments: list[str]
    failing: list[str]
    code: int = 1


@pytest.fixture
def emr_terminate(clusters):
    failing = ["emr", "terminate", clusters.create("reports", protected=True)]
    return Job(["emr", "terminate", clusters.create()], failing)


@pytest.fixture
def s3_put(aws, tmp_path):
    bucket = Bucket(aws)
    write_tree(tmp_path / "site", {"current.txt": b"same", "new.html": b"<p>new</p>", "stale.css": b"p {}"})
    bucket.put("current.txt", b"same", ContentType="text/csv")
    bucket.put("stale.css", b"old")
    failing = ["s3", "put", "site/stale.css", bucket.url(), "--no-overwrite"]
    return Job(["s3", "put", "site", bucket.url(), "--recursive"], failing)


@pytest.fixture
def eks_teardown(emulator, network):
    # Rows of one kind are in the order of their ids.
    emulator.configure(eks_deletion_seconds=0, ec2_next_ids=[f"sg-{number:017}" for number in (1, 2)])
    cluster = Cluster(emulator, network)
    cluster.nodegroup()
    cluster.instance([cluster.security_group()])
    cluster.volume()
    Cluster(emulator, network, "prod").change(deletion_protection=True)
    return Job([*cluster.teardown, "--skip-kubernetes"], ["eks", "teardown", "prod", "--yes", "--skip-kubernetes"])


@pytest.fixture
def ec2_launch(emulator, network):
    emulator.configure(ec2_spot_capacity=0)
    arguments = network.launch("build", "m5.large")
    return Job([*arguments, "--on-demand", "--temporary-security-group"], [*arguments, "--grace=0"])


@pytest.fixture
def ec2_teardown(settle, proxy, network):
    settle.report(*network.launch("build", "m5.large"), "--temporary-security-group")
    proxy.inject(faults.DENY, "DescribeInstances", contains="=forbidden")
    return Job(["ec2", "teardown", "build", "--grace=0"], ["ec2", "teardown", "forbidden"], code=4)


@pytest.fixture(params=JOBS)
def job(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def snapshot(request, tmp_path):
    """Compares the text, less what varies, with this job's file of that name."""

    def check(name, text):
        text, seen = text.replace(str(tmp_path), "<folder>"), {}

        def numbered(match):
            ids = seen.setdefault(match[1], {})
            return f"{match[1]}-{ids.setdefault(match[0], len(ids) + 1)}"

        for pattern, stand_in in VARYING:
            text = re.sub(pattern, stand_in, text)
        compare(SNAPSHOTS / request.node.callspec.params["job"] / name, RANDOM_ID.sub(numbered, text))

    return check


def compare(path, text):
    if os.environ.get("SETTLE_REGENERATE") == "1":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    stored = path.read_text(encoding="utf-8") if path.exists() else ""
    diff = "".join(difflib.unified_diff(stored.splitlines(True), text.splitlines(True), str(path), "this run"))
    if stored != text:
        pytest.fail(f"{diff}\nIf the change is meant, rerun with SETTLE_REGENERATE=1.", pytrace=False)


def prompt(result):
    return f"$ settle {shlex.join(result.command[1:])}\n"


def laid_out(document):
    """The JSON in its own order, with a line for each target."""
    rows = ",\n".join(f"  {json.dumps(target)}" for target in document.get("targets", []))
    if not rows:
        return json.dumps(document) + "\n"
    return json.dumps(document | {"targets": "<rows>"}).replace('"<rows>"', f"[\n{rows}\n]") + "\n"


def steady(events):
    """What does not depend on when a look fell: the run's events, and then each target's, with only its last state."""
    of_run, of_targets = [], {}
    for event in events:
        if event["type"] in ("state", "target"):
            story = of_targets.setdefault((event["kind"], event["id"]), [])
            story[:] = [earlier for earlier in story if earlier["type"] != event["type"]]
            story.append(event | {"previous": "<state>"} if event["type"] == "state" else event)
        elif event["type"] == "progress":
            of_run = [*(earlier for earlier in of_run if earlier["type"] != "progress"), event]
        elif event["type"] != "retry":
            of_run.append(event)
    *of_run, report = of_run
    stories = [event for target in report["targets"] for event in of_targets.pop((target["kind"], target["id"]), [])]
    assert of_targets == {}, "events of something that the report does not list"
    return [*of_run, *stories, report | {"targets": []}]


def test_the_plan(settle, job, snapshot):
    result = settle.run(*job.arguments, "--dry-run").expect(0)

    snapshot("plan.txt", prompt(result) + result.stdout)


def test_the_report(settle, job, snapshot):
    result = settle.run(*job.arguments, "--output=json")

    snapshot("report.txt", prompt(result) + laid_out(result.report()))


def test_an_error(settle, job, snapshot):
    text = settle.run(*job.failing).expect(job.code)
    result = settle.run(*job.failing, "--output=json")

    # The lines before it are progress.
    error = re.search(r"^error: .*", text.stderr, re.M | re.S)
    assert error, str(text)
    shown = f"{prompt(text)}{text.stdout}--- stderr\n{error[0]}\n"
    snapshot("error.txt", shown + prompt(result) + laid_out(result.report(job.code)))


def test_the_events(settle, job, snapshot):
    result = settle.run(*job.arguments, "--output=jsonl").expect(0)

    *events, report = steady(result.events)

    assert (result.events[0]["type"], result.events[-1]["type"]) == ("start", "report")
    # report.txt has the values.
    ending = f"{report['type']}, with the fields {', '.join(report)}\n"
    snapshot("events.txt", prompt(result) + "".join(map(laid_out, events)) + ending)


def test_the_schema(settle):
    compare(SNAPSHOTS / "schema.json", settle.run("schema").expect(0).stdout)
