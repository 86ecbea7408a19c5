"""Reports for people: the log, error codes, `report=` and `show`."""

import json
import logging
import os
import pickle
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import settle_aws
from settle_aws import Failed, UsageError
from support.sealed import ACCOUNT, ROOT

pytestmark = pytest.mark.usefixtures("sealed")

UNKNOWN_CLUSTER = "j-2AXXXXXXGAPLF"


def logged(caplog, level):
    return [record.getMessage() for record in caplog.records if (record.name, record.levelno) == ("settle_aws", level)]


@pytest.mark.parametrize("quiet", [False, True])
def test_a_warning_is_logged_once_as_one(package, caplog, quiet):
    report = package.ec2_teardown("build-42", grace=0, quiet=quiet, env={"CLICOLOR_FORCE": "1"})

    assert logged(caplog, logging.WARNING) == [report.warnings[0].message]
    assert logged(caplog, logging.ERROR) == []


def test_a_quiet_call_logs_its_targets_warnings_and_no_progress(caplog):
    with caplog.at_level(logging.INFO, "settle_aws"):
        report = settle_aws.emr_terminate(UNKNOWN_CLUSTER, missing_ok=True, quiet=True)

    assert caplog.messages == logged(caplog, logging.WARNING) == [report.targets[0].warnings[0].message]


@pytest.mark.parametrize(("keywords", "kind"), [({"quiet": True}, Failed), ({"timeout": "soon"}, UsageError)])
def test_a_failure_is_logged_once_as_an_error(package, caplog, keywords, kind):
    with pytest.raises(kind) as raised:
        package.emr_terminate(UNKNOWN_CLUSTER, **keywords)

    assert logged(caplog, logging.ERROR) == [str(raised.value)]


def test_nothing_is_printed_in_a_program_that_has_set_up_no_logging():
    program = f"""
import contextlib, settle_aws
settle_aws.ec2_teardown("build-42", grace=0)
with contextlib.suppress(settle_aws.Failed):
    settle_aws.emr_terminate("{UNKNOWN_CLUSTER}")
"""
    environment = {**os.environ, "PYTHONPATH": ROOT / "python"}

    assert subprocess.check_output([sys.executable, "-c", program], env=environment, stderr=subprocess.STDOUT) == b""


def test_an_error_has_a_code():
    with pytest.raises(Failed) as failed:
        settle_aws.s3_put("s3://missing/key", data=b"content", grace=0)
    with pytest.raises(UsageError) as misused:
        settle_aws.emr_terminate()

    assert pickle.loads(pickle.dumps(failed.value)).code == "NoSuchBucket"
    assert misused.value.code == "UsageError"


def test_a_failure_always_has_a_report(stand_in):
    stand_in("sys.exit('error: settle could not start')")

    with pytest.raises(Failed, match="could not start") as raised:
        settle_aws.ec2_teardown("name")

    assert (raised.value.report.status, raised.value.report.targets, raised.value.code) == ("failed", [], "Failed")


def test_the_report_of_a_failure_is_saved_too():
    with pytest.raises(Failed) as raised:
        settle_aws.emr_terminate(UNKNOWN_CLUSTER, report=Path("-report.json"))

    assert json.loads(Path("-report.json").read_text())["targets"][0]["error"]["code"] == raised.value.code


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="no device that is always full")
def test_a_report_that_cannot_be_saved_is_the_reason_given():
    with pytest.raises(UsageError, match="--report is `report=`"):
        settle_aws.ec2_teardown("name", report="missing/report.json")
    with pytest.raises(Failed, match=r"confirmed, but --report could not be written.*\n.*`report=`"):
        settle_aws.ec2_teardown("name", grace=0, report="/dev/full")


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_show_takes_a_report_in_each_form(package, clusters, settle, output):
    cluster = clusters.create()
    plan = package.emr_terminate(cluster, dry_run=True, expect_account=ACCOUNT, report="-plan.json")
    expected = settle.run("show", "./-plan.json", "--output", output).expect(0).stdout

    for form in (plan, asdict(plan), "-plan.json", Path("-plan.json").read_bytes()):
        assert package.show(form, output=output) == expected
    assert cluster in expected


def test_show_joins_reports_and_needs_no_credentials(clusters, proxy):
    plan = settle_aws.emr_terminate(clusters.create(), dry_run=True)
    with pytest.raises(Failed) as raised:
        settle_aws.emr_terminate(UNKNOWN_CLUSTER)
    calls = len(proxy.calls())

    text = settle_aws.show([plan, raised.value.report], env={"AWS_ACCESS_KEY_ID": None, "AWS_REGION": None})

    assert plan.targets[0].id in text
    assert UNKNOWN_CLUSTER in text
    assert len(proxy.calls()) == calls


@pytest.mark.parametrize(
    ("reports", "kind"), [([], UsageError), ([b"{}"], UsageError), (["missing"], UsageError), ([None], TypeError)]
)
def test_show_refuses_what_is_no_report(reports, kind):
    with pytest.raises(kind):
        settle_aws.show(*reports)
