"""`emr_serverless_stop` and `emr_serverless_delete`."""

import asyncio
from datetime import timedelta

import pytest

import settle_aws
from settle_aws import Failed, UsageError, aio
from support.emr_serverless import APPLICATION, UNKNOWN_APPLICATION, Applications

pytestmark = pytest.mark.usefixtures("sealed")


def test_each_function_has_its_own_goal(applications):
    first, second = applications.create(), applications.create()

    stopped = settle_aws.emr_serverless_stop([first, second])
    deleted = settle_aws.emr_serverless_delete(from_file=f"id,team\n{first},data\n".encode(), column="id")

    assert applications.states() == {second: "STOPPED"}
    assert (stopped.command, deleted.command) == ("emr-serverless stop", "emr-serverless delete")
    assert [(target.kind, target.id, target.state) for target in deleted.targets] == [
        (APPLICATION, first, "TERMINATED")
    ]


def test_the_coroutines_run_side_by_side(applications):
    idle, busy = applications.create(), applications.create()
    job = applications.submit(busy)

    async def both():
        return await asyncio.gather(
            aio.emr_serverless_stop(idle, UNKNOWN_APPLICATION, drain=True, missing_ok=True),
            aio.emr_serverless_delete(busy, cancel_jobs=True),
        )

    _, deleted = asyncio.run(both())

    assert applications.states() == {idle: "STOPPED"}
    assert {target.id: target.state for target in deleted.targets} == {job: "CANCELLED", busy: "TERMINATED"}


def test_selectors_with_a_plan(emulator, applications):
    ireland, tags = Applications(emulator, "eu-west-1"), {"env": "ci"}
    chosen = ireland.create(tags=tags)
    spared = [ireland.create("etl-shared", tags), ireland.create(tags=tags | {"keep": ""}), ireland.create()]
    excluded = applications.create(tags=tags)
    selectors = {"match_name": "etl*", "match_tag": tags, "exclude_tag": {"keep": None}, "exclude_name": "*-shared"}
    limits = {"older_than": "10m", "idle_for": timedelta(minutes=10), "max_targets": 1}
    places = {"regions": "all", "exclude_regions": ["us-east-1"]}

    plan = settle_aws.emr_serverless_delete(**selectors, **limits, **places, dry_run=True)
    settle_aws.emr_serverless_delete(**selectors, **limits, **places, plan=plan)

    assert ireland.state(chosen) == "TERMINATED"
    assert ireland.states() | applications.states() == dict.fromkeys([*spared, excluded], "STARTED")


@pytest.mark.parametrize("function", [settle_aws.emr_serverless_stop, settle_aws.emr_serverless_delete])
def test_errors_name_keywords(applications, function):
    busy = applications.create(busy=True)

    with pytest.raises(Failed) as failed:
        function(busy)
    with pytest.raises(UsageError) as refused:
        function(busy, drain=True, cancel_jobs=True)

    assert failed.value.retryable
    for message in (str(failed.value), str(refused.value)):
        assert message.endswith("\nIn Python, --drain is `drain=True`, --cancel-jobs is `cancel_jobs=True`.")
