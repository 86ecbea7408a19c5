"""Each command keeps its promises while a quarter of all calls are broken.

STORM_SEEDS=20 runs more storms. A seed fixes which calls in the order of arrival are struck, and how.
"""

import os

import pytest

from support import faults
from support.s3 import PART, SMALL_PARTS, Bucket, content
from support.scenes import SCENES, Ec2Run

SEEDS = range(int(os.environ.get("STORM_SEEDS", "1")))


def start_storm(proxy, seed, main_call):
    """Whatever the seed, the call that matters most loses its first reply."""
    return proxy.inject(faults.LOST_REPLY, main_call, times=1), proxy.storm(0.25, seed)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("scene_type", SCENES)
def test_the_job_is_done_once_and_a_rerun_changes_nothing(scene_type, seed, settle, proxy, emulator):
    scene = scene_type(emulator, settle)
    lost, storm = start_storm(proxy, seed, scene.main_call)

    report = settle.report(*scene.arguments)

    scene.check_true(report)
    scene.check_finished(report)
    assert all(target["changed"] is not None for target in report.targets()), "the look should settle what changed"
    writes = len(proxy.writes())

    # Without the flag, a cluster that is not there may be a wrong region.
    rerun = settle.report(*scene.arguments, *(["--missing-ok"] if scene.command == "eks teardown" else []))

    rewrites = proxy.writes()[writes:]
    if scene.command == "ec2 launch":
        # Its one write is sent until a reply arrives.
        assert all(scene.is_proof(write) for write in rewrites)
        assert [write.status for write in rewrites].count(200) == 1
    else:
        assert rewrites == []
    assert not any(target["changed"] for target in rerun.targets())
    assert lost.hits == 1
    assert seed > 0 or any(rule.hits for rule in storm), (
        "the seed of `make test` must strike; another may miss a short job"
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_command_runs_once_on_one_launch_which_then_goes(seed, settle, proxy, emulator):
    scene = Ec2Run(emulator, settle)
    lost, storm = start_storm(proxy, seed, scene.main_call)

    report = settle.report(*scene.arguments)

    scene.check_true(report)
    scene.check_finished(report)
    assert scene.ran_on() == [scene.touched()], "more instances were started"
    assert lost.hits == 1
    assert seed > 0 or any(rule.hits for rule in storm)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_stream_that_cannot_be_read_again_arrives_whole_and_once(seed, settle, proxy, aws):
    bucket, data = Bucket(aws), content(2 * PART + 1)
    # More often than the storm is likely to break the same call, so that a damaged part gets its 200.
    damaged = proxy.inject(faults.FLIP_BYTE, "UploadPart", times=3)
    lost, _ = start_storm(proxy, seed, "CompleteMultipartUpload")

    report = settle.report("s3", "put", "-", bucket.url("stream"), SMALL_PARTS, stdin=data)

    assert report.target()["changed"] is True
    assert bucket.get("stream") == data
    assert bucket.versions() == 1
    assert (damaged.hits, lost.hits) == (3, 1)
