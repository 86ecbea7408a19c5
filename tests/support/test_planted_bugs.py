"""The list of planted bugs keeps up with the source. Planting them takes a build each, so only the list is checked."""

import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/plant_bugs.py"


def check(*names: str, script: Path = SCRIPT) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, script, "--check", *names], capture_output=True, text=True, check=False)


def test_every_bug_fits_the_source():
    run = check()
    assert run.returncode == 0, run.stderr


def test_a_bug_whose_source_has_moved_is_named(tmp_path):
    script = tmp_path / "scripts" / SCRIPT.name
    script.parent.mkdir()
    script.write_bytes(SCRIPT.read_bytes())

    run = check("skip the last search", script=script)

    assert run.returncode == 1
    assert "skip the last search: src/teardown/driver.rs holds" in run.stderr


def test_a_name_that_matches_no_bug_is_refused():
    assert check("no such bug").returncode == 2
