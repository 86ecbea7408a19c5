"""A plan that a release saved still applies, and its reports are still read and written whole.

tests/released/plans.json is the release's own output. If a test here fails, mend the code and leave it alone.
"""

import json
from dataclasses import asdict

import pytest
from jsonschema import Draft202012Validator

from released import plans, stage
from settle_aws._report import read_report

RECORDINGS = stage.recorded("plans")
# The release gave these on every sweep, for checks that it lacked. The changelog says what became of them.
RETIRED_WARNINGS = (".warnings.[None IdleIsNotUnused].", ".warnings.[None SessionsNotChecked].")


@pytest.fixture
def world(emulator, settle, proxy, name):
    return plans.WORLDS[name](plans.Site(emulator, settle, proxy))


@pytest.fixture
def recording(world, name):
    return plans.fitted(RECORDINGS[name], world)


def rows(report, *statuses):
    return {
        (target["region"], target["kind"], target["id"], target["action"])
        for target in report["targets"]
        if target["status"] in statuses
    }


@pytest.mark.parametrize("name", plans.TAKE_A_PLAN)
def test_a_released_plan_takes_what_it_lists_and_no_more_and_serves_a_rerun(settle, proxy, world, recording):
    plan, command = recording["report"], [*recording["command"].split(), "--plan=plan.json"]
    (settle.folder / "plan.json").write_text(json.dumps(plan))
    before = world.look()
    assert before != world.goal
    if world.add_latecomer:
        world.add_latecomer()
    latecomers = {resource: state for resource, state in world.look().items() if resource not in before}

    report = settle.report(*command)

    assert world.look() == {**world.goal, **latecomers}
    assert rows(plan, "planned") <= rows(report, "confirmed")
    writes = proxy.writes()
    assert settle.report(*command)["status"] == "confirmed"
    assert proxy.writes() == writes


def leaves(node, path=""):
    """Each value that is set, by its path. A list's entries are known by their kind and id, or their code."""
    if isinstance(node, dict):
        return {leaf: value for key, child in node.items() for leaf, value in leaves(child, f"{path}.{key}").items()}
    if isinstance(node, list) and all(isinstance(entry, dict) for entry in node):
        return leaves({f"[{entry.get('kind')} {entry.get('id', entry.get('code'))}]": entry for entry in node}, path)
    return {} if node is None else {path: node}


@pytest.mark.parametrize("name", plans.WORLDS)
def test_a_dry_run_still_has_each_released_row_and_field(settle, recording):
    released = recording["report"]

    current = settle.report(*recording["command"].split(), "--dry-run")

    lost = leaves(released).keys() - leaves(current).keys()
    assert sorted(path for path in lost if not path.startswith(RETIRED_WARNINGS)) == []
    assert rows(released, "planned") <= rows(current, "planned")
    assert rows(released, "kept") <= rows(current, "kept")


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_released_report_fits_the_schema_and_python_reads_it_whole(settle, name):
    report = RECORDINGS[name]["report"]

    Draft202012Validator(json.loads(settle.run("schema").expect(0).stdout)).validate(report)

    assert leaves(asdict(read_report(report))).items() >= leaves(report).items()
