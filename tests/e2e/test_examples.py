"""The scripts, the pipeline and the workflow in examples/."""

import json
import os
import re
import runpy
import shutil
import signal
from types import SimpleNamespace

import pytest
import yaml

import settle_aws
from support import faults
from support.ec2 import Network
from support.eks import Cluster, inventory
from support.emr import Clusters
from support.package import use_environment
from support.s3 import write_tree
from support.sealed import ROOT
from support.settle import Run


@pytest.fixture
def runner(settle, tmp_path):
    """Starts a command in a folder, with settle on its PATH."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/settle").symlink_to(settle.binary)
    path = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{settle.env['PATH']}"}
    runs = []

    def start(command, folder, variables):
        runs.append(Run(command, settle.env | path | variables, folder))
        return runs[-1]

    yield start
    for run in runs:
        run.close()


@pytest.fixture
def ci(runner, tmp_path):
    def start(*arguments, **variables):
        return runner([str(ROOT / "examples/ci.sh"), *arguments], tmp_path, {"PAUSE": "0"} | variables)

    return start


def last_report(folder):
    return json.loads((folder / "settle-report.json").read_text())


def test_ci_reruns_what_was_unconfirmed_until_it_is_confirmed(ci, emulator, proxy, tmp_path):
    clusters = Clusters(emulator)
    cluster = clusters.create()
    outage = proxy.inject(faults.RESET)
    run = ci("emr", "terminate", cluster, "--timeout=1", ATTEMPTS="100")
    run.wait_for_stderr("ci: unconfirmed")
    outage.release()

    run.wait().expect(0)

    assert last_report(tmp_path)["targets"][0]["state"] == clusters.state(cluster) == "TERMINATED"


def test_ci_reruns_a_retryable_failure_and_then_gives_up(ci, aws, emulator):
    emulator.configure(ec2_spot_capacity=0)

    result = ci(*Network(aws).launch("build"), "--grace=0", ATTEMPTS="2").wait().expect(1)

    assert result.stderr.count("ci: failed for now") == 2
    assert "giving up after 2 attempts" in result.stderr


@pytest.mark.parametrize(
    ("code", "argument", "advice"),
    [
        (1, "--region=eu-west-1", "would not help"),
        (2, "--timeout=soon", "the command is wrong"),
        (2, "--from-file=-", "stdin cannot be read twice"),
        (4, "--expect-account=000000000000", "settle iam-policy"),
    ],
)
def test_ci_stops_at_once_where_a_rerun_cannot_help(ci, code, argument, advice):
    result = ci("emr", "terminate", "j-2AXXXXXXGAPLF", argument).wait().expect(code)

    assert advice in result.stderr
    assert result.stderr.count("ci: ") == 1


def test_ci_passes_a_cancellation_on_and_keeps_the_report(ci, proxy, tmp_path):
    held = proxy.inject(faults.HOLD)
    run = ci("emr", "terminate", "j-2AXXXXXXGAPLF")
    held.wait_held()

    result = run.stop(signal.SIGTERM).expect(143)

    assert "ci: cancelled" in result.stderr
    assert last_report(tmp_path)["exit_code"] == 143


@pytest.fixture
def pipeline(settle, aws, emulator, monkeypatch):
    use_environment(settle, monkeypatch)
    example = SimpleNamespace(**runpy.run_path(str(ROOT / "examples/pipeline.py")))
    network = Network(aws)
    aws.s3.create_bucket(Bucket="models")
    workers = example.Workers(network.image, ["m5.large"], network.subnets, count=2)

    def run(job):
        def long_job(addresses, results):
            # A teardown waits until the launch is --grace old.
            emulator.control("ec2_age_templates", seconds=3600)
            job(addresses, results)

        return example.run("train/manual__2030-01-31T12:00:00+00:00/fit", workers, long_job, "s3://models/run/")

    return SimpleNamespace(run=run, network=network)


def write_addresses(addresses, results):
    (results / "addresses.json").write_text(json.dumps(sorted(addresses)))


def test_the_pipeline_uploads_its_results_and_tears_down(pipeline, aws):
    running = []

    def job(addresses, results):
        running.extend(instance["PrivateIpAddress"] for instance in pipeline.network.instances())
        write_addresses(addresses, results)

    assert pipeline.run(job) == ["s3://models/run/addresses.json"]

    assert json.load(aws.s3.get_object(Bucket="models", Key="run/addresses.json")["Body"]) == sorted(running)
    assert len(running) == 2
    assert pipeline.network.everything() == []


def time_out(_addresses, _results):
    """Airflow's AirflowTaskTimeout is a BaseException too."""
    raise SystemExit


@pytest.mark.parametrize(("job", "raised"), [(time_out, SystemExit), (write_addresses, settle_aws.AccessDenied)])
def test_the_pipeline_tears_down_when_the_job_or_the_upload_fails(pipeline, proxy, job, raised):
    proxy.inject(faults.DENY, "PutObject")

    with pytest.raises(raised):
        pipeline.run(job)

    assert len(pipeline.network.instances()) == 2
    assert pipeline.network.everything() == []


@pytest.fixture
def run_job(runner, tmp_path, tmp_path_factory):
    """Runs a job of examples/plan-and-apply.yml as on a machine of its own, and returns its summary."""
    workflow = yaml.safe_load((ROOT / "examples/plan-and-apply.yml").read_text())

    def run(job):
        machine = tmp_path_factory.mktemp(job)
        (machine / "summary").touch()
        variables = workflow["env"] | {"HOME": str(machine), "GITHUB_STEP_SUMMARY": str(machine / "summary")}
        for step in workflow["jobs"][job]["steps"]:
            if "run" in step:
                runner(["bash", "-e", "-c", step["run"]], machine, variables).wait().expect(0)
                continue
            artifact = tmp_path / step["with"]["name"]
            if step["uses"].startswith("actions/upload-artifact@"):
                artifact.mkdir()
                shutil.copy(machine / step["with"]["path"], artifact)
            else:
                shutil.copytree(artifact, machine, dirs_exist_ok=True)
        return (machine / "summary").read_text()

    return run


def test_one_job_saves_a_plan_and_a_second_applies_no_more_than_that(run_job, emulator, network, aws, proxy):
    def age(cluster):
        emulator.control("eks_age", name=cluster.name, seconds=8 * 86400)

    emulator.configure(eks_deletion_seconds=0)
    young = Cluster(emulator, network, "pr-2", {"env": "preview"})
    spared = inventory(aws)
    old = Cluster(emulator, network, "pr-1", {"env": "preview"})
    volume = old.volume()
    age(old)

    summary = run_job("plan")

    deletion = f"- delete `ec2:volume` `{volume}` of `pr-1`"
    assert deletion in summary.partition("**Would change**")[2]
    assert "123456789012" in summary
    assert proxy.writes() == []

    age(young)
    summary = run_job("apply")

    assert deletion in summary.partition("**Changed**")[2]
    assert inventory(aws) == spared


def test_a_refused_apply_does_not_show_an_earlier_runs_report(runner, settle, tmp_path):
    steps = yaml.safe_load((ROOT / "examples/plan-and-apply.yml").read_text())["jobs"]["apply"]["steps"]
    settle.report("ec2", "teardown", "earlier", "--grace=0", "--report=report.json")
    script = "\n".join(step["run"] for step in steps if "run" in step)

    runner(["bash", "-c", script], tmp_path, {"SWEEP": "shop", "GITHUB_STEP_SUMMARY": "summary"}).wait().expect(2)

    assert (tmp_path / "summary").read_text() == ""


def test_a_preview_goes_with_its_prefix_bucket_and_cluster_and_its_neighbour_stays(
    runner, emulator, network, aws, tmp_path
):
    def preview(*arguments):
        return runner([str(ROOT / "examples/preview.sh"), *arguments], tmp_path, {"PREVIEWS": "previews"}).wait()

    emulator.configure(eks_deletion_seconds=0)
    write_tree(tmp_path / "site", {"index.html": b"<p>", "app.js": b"1"})
    Cluster(emulator, network, "pr-42")
    spared = inventory(aws)
    Cluster(emulator, network, "pr-4").volume()
    for bucket in ("previews", "previews-pr-4", "previews-pr-42"):
        aws.s3.create_bucket(Bucket=bucket)
    aws.s3.put_bucket_versioning(Bucket="previews-pr-4", VersioningConfiguration={"Status": "Enabled"})
    aws.s3.put_object(Bucket="previews-pr-4", Key="upload", Body=b"data")
    for number in ("4", "42"):
        preview("deploy", number, "site").expect(0)

    preview("remove", "").expect(2)
    for _ in range(2):
        preview("remove", "4").expect(0)

    keys = [each["Key"] for each in aws.s3.list_objects_v2(Bucket="previews")["Contents"]]
    assert keys == ["pr-42/app.js", "pr-42/index.html"]
    assert {each["Name"] for each in aws.s3.list_buckets()["Buckets"]} == {"previews", "previews-pr-42"}
    assert inventory(aws) == spared


@pytest.mark.parametrize(("ssh_code", "code"), [(0, 0), (7, 1)])
def test_the_spot_build_reaches_its_instance_and_always_tears_down(runner, aws, tmp_path, ssh_code, code):
    network, ssh = Network(aws), tmp_path / "bin/ssh"
    ssh.write_text(f'#!/bin/sh\necho "$@" > ssh-arguments\nexit {ssh_code}\n')
    ssh.chmod(0o755)
    variables = {
        "IMAGE": network.image,
        "SUBNETS": ",".join(network.subnets),
        "KEY_NAME": aws.ec2.create_key_pair(KeyName="builder")["KeyName"],
        "RUNNER_CIDR": "10.0.0.0/8",
        # The emulator makes up its addresses, so no port may be dialled.
        "WAIT_FOR": "status-checks",
    }

    runner([str(ROOT / "examples/spot-build.sh"), "build-42", "make all"], tmp_path, variables).wait().expect(code)

    assert re.search(r" ec2-user@[\d.]+ make all$", (tmp_path / "ssh-arguments").read_text())
    assert last_report(tmp_path)["command_exit_code"] == ssh_code
    assert network.everything() == []
